// Which part of a layer the plan shows: fitting, zooming, dragging and the scale bar. +X is right and +Z is down.

import { count, part, write } from "./dom.js";

const FILL = 0.82;
const MAX_ZOOM = 256;

export class Viewport {
  /**
   * The middle of the layer. SVG is drawn in single precision, so survey coordinates are made relative to this.
   * @type {Point}
   */
  origin = [0, 0];
  #extent = [1, 1];
  #size = [1, 1];
  #pan = [0, 0];
  #zoom = 1;

  /**
   * @param {SVGElement} sheet
   * @param {() => void} redraw
   */
  constructor(sheet, redraw) {
    const changed = () => {
      this.#drawScale();
      redraw();
    };
    /** @type {(factor: number, about?: number[]) => void} */
    const zoomBy = (factor, about = [0, 0]) => {
      const zoom = Math.min(MAX_ZOOM, Math.max(0.25, this.#zoom * factor));
      this.#pan = this.#pan.map((pan, axis) => about[axis] + ((pan - about[axis]) * zoom) / this.#zoom);
      this.#zoom = zoom;
      changed();
    };

    new ResizeObserver(([{ contentRect }]) => {
      this.#size = [contentRect.width, contentRect.height];
      changed();
    }).observe(sheet.parentElement ?? sheet);
    part("#zoom-in").addEventListener("click", () => zoomBy(1.6));
    part("#zoom-out").addEventListener("click", () => zoomBy(1 / 1.6));
    part("#zoom-fit").addEventListener("click", () => {
      this.#reset();
      redraw();
    });
    sheet.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // A plain wheel scrolls the page. A pinch sets ctrlKey.
      event.preventDefault();
      const { x, y, width, height } = sheet.getBoundingClientRect();
      zoomBy(2 ** (-event.deltaY / 200), [event.clientX - x - width / 2, event.clientY - y - height / 2]);
    });
    sheet.addEventListener("pointerdown", (event) => sheet.setPointerCapture(event.pointerId));
    sheet.addEventListener("pointermove", (event) => {
      if (!sheet.hasPointerCapture(event.pointerId)) return;
      this.#pan = [this.#pan[0] + event.movementX, this.#pan[1] + event.movementY];
      redraw();
    });
  }

  get pixelsPerMetre() {
    const fits = this.#size.map((size, axis) => Math.max(size * FILL, 1) / this.#extent[axis]);
    return Math.min(...fits) * this.#zoom;
  }

  /** @param {{min: Point, max: Point}} bounds */
  fit({ min, max }) {
    this.origin = [(min[0] + max[0]) / 2, (min[1] + max[1]) / 2];
    this.#extent = [0, 1].map((axis) => Math.max(max[axis] - min[axis], 1));
    this.#reset();
  }

  /** Returns the function from the layer's metres to the sheet's pixels. @returns {(point: Point) => Point} */
  projection() {
    const scale = this.pixelsPerMetre;
    const [left, top] = this.#size.map((size, axis) => size / 2 + this.#pan[axis]);
    return ([x, z]) => [left + (x - this.origin[0]) * scale, top + (z - this.origin[1]) * scale];
  }

  #reset() {
    this.#pan = [0, 0];
    this.#zoom = 1;
    this.#drawScale();
  }

  #drawScale() {
    const longest = 120 / this.pixelsPerMetre;
    const decade = 10 ** Math.floor(Math.log10(longest));
    const metres = decade * ([5, 2].find((step) => step * decade <= longest) ?? 1);
    const bar = part("#scale");
    bar.style.width = `${metres * this.pixelsPerMetre}px`;
    write(bar, metres < 1000 ? `${count(metres)} m` : `${count(metres / 1000)} km`);
  }
}
