// The viewer's shadow tree: the canvas that shows each picture, and the overlay that is painted over it.

import { render } from "preact";
import { readDrop } from "../dropped.js";
import { translator } from "../messages.js";
import type { FrameRequest } from "../protocol.js";
import type { Viewer } from "../viewer.js";
import { Overlay } from "./overlay.js";

export class Stage {
  /** The element that takes gestures and keys. */
  readonly scene = document.createElement("canvas");
  readonly #viewer: Viewer;
  readonly #root: ShadowRoot;
  readonly #overlay = document.createElement("div");

  constructor(viewer: Viewer) {
    this.#viewer = viewer;
    this.#root = viewer.host.attachShadow({ mode: "open" });
    // A style sheet that is made by a script needs nothing of a Content-Security-Policy.
    const styles = new CSSStyleSheet();
    styles.replaceSync(STYLE_SHEET);
    this.#root.adoptedStyleSheets = [styles];
    this.scene.tabIndex = 0;
    this.scene.setAttribute("role", "application");
    this.scene.className = "scene";
    this.scene.part.add("scene");
    this.#overlay.className = "overlay";
    this.#root.append(this.scene, this.#overlay);
    this.#listenForDrops();
  }

  size(): Pick<FrameRequest, "pixels" | "pixelRatio"> {
    const pixels = (points: number): number => Math.max(Math.round(points * devicePixelRatio), 1);
    return { pixels: [pixels(this.scene.clientWidth), pixels(this.scene.clientHeight)], pixelRatio: devicePixelRatio };
  }

  show(picture: ImageBitmap): void {
    if (this.scene.width !== picture.width || this.scene.height !== picture.height) {
      this.scene.width = picture.width;
      this.scene.height = picture.height;
    }
    this.scene.getContext("bitmaprenderer", { alpha: false })?.transferFromImageBitmap(picture);
  }

  render(): void {
    const viewer = this.#viewer;
    const hadFocus = this.#root.activeElement !== null;
    const translate = translator(viewer.language);
    this.scene.setAttribute("aria-label", translate("page-scene"));
    this.scene.lang = viewer.language;
    this.scene.tabIndex = viewer.view?.menu ? -1 : 0;
    this.#overlay.lang = viewer.language;
    render(<Overlay viewer={viewer} translate={translate} />, this.#overlay);
    // The focus goes back to the scene when its control has gone, so that the keys go on working.
    const isUnclaimed = hadFocus || (viewer.isPage && self === top && document.activeElement === document.body);
    if (isUnclaimed && this.#root.activeElement === null) {
      this.scene.focus({ preventScroll: true });
    }
  }

  /** Moves the focus through the menu, or clicks, as a gamepad has asked. */
  stepThroughMenu(steps: number[]): void {
    for (const step of steps) {
      const controls = [...this.#root.querySelectorAll<HTMLElement>(".menu :is(button, input):enabled")];
      const index = controls.indexOf(this.#root.activeElement as HTMLElement);
      const control = controls.at((index + step) % controls.length);
      control?.focus();
      if (step === 0 && index >= 0) {
        control?.click();
      }
    }
  }

  #listenForDrops(): void {
    const { host } = this.#viewer;
    const isWanted = (event: DragEvent): boolean =>
      this.#viewer.isPage && !!event.dataTransfer?.types.includes("Files");
    host.addEventListener("dragover", (event) => {
      if (isWanted(event)) {
        event.preventDefault();
        this.#overlay.dataset.drop = translator(this.#viewer.language)("drop-here");
      }
    });
    host.addEventListener("dragleave", () => delete this.#overlay.dataset.drop);
    host.addEventListener("drop", (event) => {
      delete this.#overlay.dataset.drop;
      if (isWanted(event) && event.dataTransfer) {
        event.preventDefault();
        this.#viewer.openFiles(readDrop(event.dataTransfer));
      }
    });
  }
}
