// How much a device is asked to hold. The governor lowers the detail further while the view moves.

import type { EngineOptions } from "./protocol.js";

export function isTouchScreen(): boolean {
  return matchMedia("(pointer: coarse)").matches;
}

export function prefersReducedMotion(): boolean {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

export function deviceBudget(): Pick<EngineOptions, "maxSplats" | "memoryMb"> {
  // Only Chromium tells its memory, and a phone's browser ends a tab that takes much over a gigabyte.
  const gigabytes = (navigator as { deviceMemory?: number }).deviceMemory ?? 8;
  if (gigabytes <= 2) {
    return { maxSplats: 500_000, memoryMb: 192 };
  }
  return isTouchScreen() || gigabytes <= 4
    ? { maxSplats: 1_200_000, memoryMb: 384 }
    : { maxSplats: 4_000_000, memoryMb: 1536 };
}
