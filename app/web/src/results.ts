// What a viewer tells its host about the visitor and about a script. `docs/scripts.md` describes the steps.

export interface ViewerState {
  /** The key of the visitor's layer. */
  space: string;
  /** The visitor's feet, in metres. A 4D space adds W. */
  position: number[];
  /** The way that the visitor faces, in degrees: 0 is +Z, and 90 is +X. */
  yaw: number;
  /** Degrees above the horizon. */
  pitch: number;
}

/** One step of a script, such as `{ walkTo: [2, 3] }`. */
export type Step = Record<string, unknown>;

/** What `enfilade run --json` prints. */
export interface RunSummary {
  space: string;
  position: number[];
  yaw: number;
  grounded: boolean;
  ticks: number;
  hash: string;
  flags: string[];
  objects: Record<string, unknown>[];
  steps: { outcome: string; space: string; position: number[]; yaw: number; collided: boolean; length?: number }[];
  events: ({ tick: number; type: string } & Record<string, unknown>)[];
}
