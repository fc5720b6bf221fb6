// How each viewer is opened and timed. Every function here runs in the page.

/** Each viewer is given this budget when its frames are timed. It is Enfilade's for a device with 4 GB. */
const MILLION_SPLATS = 1.2;

const enfilade = {
  async firstFrame() {
    await customElements.whenDefined("enfilade-viewer");
    await document.querySelector("enfilade-viewer").ready;
    return performance.now();
  },
  async loadDetail() {
    const viewer = document.querySelector("enfilade-viewer");
    for (let checks = 0; checks < 10; checks = viewer.drawing.isComplete ? checks + 1 : 0) {
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  },
  // The time is from one picture on the page to the next, while a gamepad turns the view slightly to and fro.
  async timeFrames(count) {
    const viewer = document.querySelector("enfilade-viewer");
    const turn = () => (viewer.drawing.frames % 2 === 0 ? 0.2 : -0.2);
    navigator.getGamepads = () => [{ mapping: "standard", axes: [0, 0, turn(), 0], buttons: [] }];
    const shownAt = async (frames) => {
      while (viewer.drawing.frames < frames) {
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
      return performance.now();
    };
    const first = viewer.drawing.frames + 3;
    const began = await shownAt(first);
    const millis = ((await shownAt(first + count)) - began) / count;
    navigator.getGamepads = () => [];
    return millis;
  },
};

const superSplat = {
  beforeLoad() {
    globalThis.finishDrawing = async () => {
      const { gl, wgpu } = globalThis.app.graphicsDevice;
      gl?.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
      await wgpu?.queue.onSubmittedWorkDone();
      return performance.now();
    };
    globalThis.firstFrameAt = new Promise((resolve) => {
      globalThis.firstFrame = () => resolve(globalThis.finishDrawing());
    });
  },
  firstFrame: () => globalThis.firstFrameAt,
  async loadDetail() {
    const { app } = globalThis;
    await new Promise((resolve) => {
      const handle = app.systems.gsplat.on("frame:ready", (_camera, _layer, isReady, loading) => {
        if (isReady && loading === 0) {
          resolve(handle.off());
        }
      });
      // The event comes only with a frame.
      app.autoRender = true;
    });
    app.autoRender = false;
  },
  // The camera is still, which saves this viewer from sorting.
  async timeFrames(count) {
    const { app } = globalThis;
    const began = await globalThis.finishDrawing();
    for (let frame = 0; frame < count; frame += 1) {
      app.renderNextFrame = true;
      await new Promise((resolve) => app.once("postrender", () => app.once("frameend", resolve)));
      await globalThis.finishDrawing();
    }
    return (performance.now() - began) / count;
  },
};

const spark = {
  async firstFrame() {
    while (!globalThis.firstFrameAt) {
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    return globalThis.firstFrameAt;
  },
  loadDetail() {},
  timeFrames(count) {
    const began = performance.now();
    for (let frame = 0; frame < count; frame += 1) {
      globalThis.drawFrame();
    }
    return (performance.now() - began) / count;
  },
};

/** The viewers of a scene. `framesQuery` is added to `path` when frames are timed. */
export function viewersOf({ content, packedSet }) {
  const ours = { ...enfilade, framesQuery: "&governor=off" };
  const theirs = { ...superSplat, framesQuery: `&budget=${MILLION_SPLATS}`, frames: 2 };
  const viewer = "supersplat/?noui&noanim&content=";
  return [
    { ...ours, name: "Enfilade, CPU", path: "enfilade/?backend=cpu", frames: 20 },
    { ...theirs, name: "SuperSplat, WebGL2", path: `${viewer}${content}&webgl` },
    { ...theirs, name: "SuperSplat, WebGL2, our packed set", path: `${viewer}${packedSet}&webgl`, frames: 0 },
    { ...spark, name: "Spark, WebGL2", path: "spark/?", framesQuery: "", frames: 2 },
    { ...ours, name: "Enfilade, WebGPU", path: "enfilade/?backend=gpu", hasWebGpu: true, frames: 4 },
    { ...theirs, name: "SuperSplat, WebGPU", path: `${viewer}${content}`, hasWebGpu: true },
  ];
}
