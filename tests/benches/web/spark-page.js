// The least page that shows a scene in Spark. `scene.json` has the files, their transform and the camera.

import { SparkRenderer, SplatMesh } from "@sparkjsdev/spark";
import { Group, PerspectiveCamera, Scene, WebGLRenderer } from "three";

const { files, transform, camera: view } = await (await fetch("scene.json")).json();
const renderer = new WebGLRenderer({ antialias: false });
renderer.setSize(innerWidth, innerHeight);
document.body.append(renderer.domElement);
const camera = new PerspectiveCamera(view.fov, innerWidth / innerHeight, 0.1, 1000);
camera.position.fromArray(view.eye);
camera.lookAt(...view.target);

const meshes = files.map((url) => new SplatMesh({ url }));
const capture = new Group().add(...meshes);
capture.position.fromArray(transform.position);
capture.quaternion.fromArray(transform.quaternion);
capture.scale.fromArray(transform.scale);
const scene = new Scene().add(new SparkRenderer({ renderer }), capture);

/** Draws a frame and waits for it. Returns whether the middle of it is lit. */
globalThis.drawFrame = () => {
  renderer.render(scene, camera);
  const gl = renderer.getContext();
  const pixel = new Uint8Array(4);
  gl.readPixels(innerWidth / 2, innerHeight / 2, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
  return pixel[0] + pixel[1] + pixel[2] > 0;
};

// Spark's frames are empty until its worker has sorted the splats.
await Promise.all(meshes.map((mesh) => mesh.initialized));
while (!globalThis.drawFrame()) {
  await new Promise(requestAnimationFrame);
}
globalThis.firstFrameAt = performance.now();
