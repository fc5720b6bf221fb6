// Errors, under the same codes as on the desktop. `docs/errors.md` lists them.

export interface Problem {
  code: string;
  message: string;
  /** The URL of the file at fault, if there is one. */
  file?: string;
}

export const USAGE = "E001";
export const UNREADABLE = "E100";
export const TOO_LARGE = "E105";
export const UNSUPPORTED = "E107";
export const REFUSED = "E109";
export const STALLED = "E300";
export const CANCELLED = "E301";
export const CRASHED = "E302";
export const INTERRUPTED = "E304";

export const OUT_OF_MEMORY: Problem = {
  code: TOO_LARGE,
  message: "there is too little memory for it on this device; close other tabs, or use the desktop program",
};

/** The problem that an exception stands for. The module throws each of its own as JSON. */
export function problemOf(error: unknown): Problem {
  if (typeof error === "string") {
    return JSON.parse(error);
  }
  if (error instanceof Error) {
    return error instanceof RangeError ? OUT_OF_MEMORY : { code: CRASHED, message: error.message };
  }
  return error as Problem;
}

/** A problem as the module reads it. */
export function toJson(problem: Problem): string {
  return JSON.stringify({ severity: "error", file: "", path: "", ...problem });
}
