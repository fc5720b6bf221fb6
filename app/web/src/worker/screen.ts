// Chooses what draws, and replaces it when a graphics device is lost.

import { Display } from "enfilade:wasm";
import { problemOf } from "../problem.js";
import type { Backend } from "../protocol.js";
import { isTrap } from "./module.js";

/** After this many devices have been lost, the CPU draws. */
const MAX_LOST_DEVICES = 3;

export interface Screen {
  display: Display;
  /** What WebGPU draws on. The CPU needs none. */
  canvas?: OffscreenCanvas;
}

export async function openScreen(wanted: Backend | undefined, lostDevices: number): Promise<Screen> {
  if (wanted !== "cpu" && "gpu" in navigator && lostDevices < MAX_LOST_DEVICES) {
    try {
      const canvas = new OffscreenCanvas(1, 1);
      return { display: await Display.onGpu(canvas, wanted === "gpu"), canvas };
    } catch (error) {
      if (isTrap(error)) {
        throw error;
      }
      console.info(`Enfilade draws on the CPU, since ${problemOf(error).message}`);
    }
  }
  return { display: Display.onCpu() };
}
