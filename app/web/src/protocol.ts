// The messages between the page and its workers.

import type { Problem } from "./problem.js";
import type { Step, ViewerState } from "./results.js";
import type { ActionId, PageView } from "./view.js";

export type Pair = [number, number];

/** One gesture, key or click. The explorer's `page/input.rs` describes each. */
export type PageInput =
  | { key: { code: string; isDown: boolean } }
  | { drag: Pair }
  | { pan: Pair }
  | { pinch: number }
  | { wheel: number }
  | { tilt: Pair }
  | { tap: Pair }
  | { point: Pair }
  | { perform: ActionId }
  | { say: string }
  | { mute: boolean }
  | "blur";

/** A gamepad's state, in the standard layout. */
export interface Pad {
  axes: [number, number, number, number];
  buttons: number[];
}

/** The space, and perhaps the viewpoint, that a link names. */
export interface Start {
  space: string;
  pose?: { position: number[]; yaw: number; pitch: number };
}

export interface EngineOptions {
  /** The world's absolute URL, the name of a dropped file, or `demo`. */
  src: string;
  /** The tags of the visitor's languages, in order of preference. */
  languages: string[];
  /** The most splats that are drawn at once. */
  maxSplats: number;
  /** The memory that loaded spaces may take. */
  memoryMb: number;
  /** Whether detail and resolution give way while the view moves. */
  hasGovernor: boolean;
  isMuted: boolean;
  /** Whether walking to a point or after a guide leaves the camera facing as it is. */
  prefersReducedMotion: boolean;
  isRecorded: boolean;
  /** Whether the first script opens the world, as it does in `enfilade run`. */
  waitsForScript: boolean;
  /** The visitor's progress in each world, which only the module reads. */
  progress: Record<string, string>;
  start: Start | undefined;
}

export interface GuestOptions {
  /** The server's URL, which ends with a slash. */
  server: string;
  room: string;
  token: string | null;
  secret: string;
  name: string;
  seed: number;
}

export interface FrameRequest {
  pixels: Pair;
  pixelRatio: number;
  inputs: PageInput[];
  pad: Pad;
}

export interface PageSound {
  /** What tells this sound from others, from one frame to the next. One that is played once, to its end, has none. */
  id: string | null;
  file: number;
  gain: number;
  /** From -1 on the left to 1 on the right. */
  pan: number;
  isLooping: boolean;
  /** Whether the sound fades in and out slowly, as music does. */
  fades: boolean;
  /** How long ago the sound began. */
  seconds: number;
}

/** The client's `presenter.rs` describes each field. */
export interface FrameReply {
  view: PageView;
  drawing: "unchanged" | "waiting" | "drawn";
  hasNewPictures: boolean;
  sounds: PageSound[];
  isPaused: boolean;
  isBusy: boolean;
  isComplete: boolean;
  failure: Problem | null;
}

export interface EngineState extends ViewerState {
  /** The live world, which a script may have changed. */
  src: string;
  /** The key that the world's progress is kept under. */
  world: string;
  progress: string;
}

export type Backend = "cpu" | "gpu";

/** A question to the engine, which has one answer. */
export type Call = { run: Step[] } | { check: Step[] } | { inject: object } | "log";

export type ToEngine =
  | {
      type: "startEngine";
      module: WebAssembly.Module;
      options: EngineOptions;
      guest: GuestOptions | undefined;
      backend: Backend | undefined;
    }
  | { type: "frame"; request: FrameRequest }
  | { type: "call"; id: number; call: Call }
  | { type: "videoFrame"; url: string; frame: ImageBitmap }
  | { type: "reportLoad"; id: number; progress: string }
  | { type: "reportDownload"; id: number; share: number }
  | { type: "finishLoad"; id: number; arrays: Uint8Array[] }
  | { type: "failLoad"; id: number; problem: string };

export interface DrawnFrame {
  reply: FrameReply;
  backend: Backend;
  scene: ImageBitmap | undefined;
  /** The pictures of an object's window. */
  pictures: ImageData[];
}

export type FromEngine =
  // A frame is missing while the engine is starting or a script is running.
  | { type: "frame"; frame: DrawnFrame | undefined }
  | { type: "state"; state: EngineState }
  | { type: "event"; event: { type: string } }
  | { type: "answer"; id: number; value?: unknown; problem?: Problem }
  | { type: "startLoad"; id: number; job: Uint8Array; isWorld: boolean }
  | { type: "cancelLoad"; id: number }
  | { type: "needFull" }
  | { type: "wantVideo"; url: string; seconds: number }
  | { type: "openLink"; url: string }
  | { type: "addSound"; file: number; bytes: ArrayBuffer }
  | { type: "removeSound"; file: number }
  | { type: "failed"; problem: Problem; isTrap: boolean };

/** A file that has been fetched, with its URL after redirects, or else the reason why it could not be. */
export type Download = { foundAt: string; blob: Blob } | { problem: Problem };

export type ToLoader =
  | { type: "startLoader"; module: WebAssembly.Module }
  | { type: "attempt"; job: Uint8Array; files: Map<string, Download> };

/** How one attempt at a load has ended. The client's `loader.rs` describes each way. */
export type Attempt = "done" | "needsObjects" | "needsFull" | { failed: Problem } | { lacks: string[] };

export type FromLoader =
  | { type: "progress"; progress: string }
  | { type: "ended"; attempt: Attempt; arrays: Uint8Array[] }
  | { type: "failed"; problem: Problem; isTrap: boolean };
