// Passes on the keys that are pressed while the focus is in the viewer, unless a control has a use for them.

import type { Inputs } from "./inputs.js";

/** The keys with which a browser presses a button or scrolls. */
const BROWSER_KEYS = /^(Space|Enter|NumpadEnter|Arrow\w+)$/;

export function listenToKeys(root: HTMLElement, scene: HTMLElement, inputs: Inputs): void {
  root.addEventListener("keydown", (event) => {
    const [target] = event.composedPath();
    const { code } = event;
    const isTyped =
      target instanceof HTMLElement &&
      (target.matches("input:not([type=checkbox]), textarea, select") || target.isContentEditable);
    const isForControl = target !== scene && BROWSER_KEYS.test(code);
    if (isTyped || isForControl || event.ctrlKey || event.metaKey || event.altKey) {
      return;
    }
    // The letter that opens the chat must not be typed into it.
    if (BROWSER_KEYS.test(code) || code === "KeyT") {
      event.preventDefault();
    }
    if (!event.repeat && code !== "Tab") {
      inputs.push({ key: { code, isDown: true } });
    }
  });
  root.addEventListener("keyup", ({ code }) => {
    // macOS reports no release of a key that was pressed with ⌘.
    inputs.push(code.startsWith("Meta") ? "blur" : { key: { code, isDown: false } });
  });
  root.addEventListener("focusout", () => inputs.push("blur"));
}
