// Defines the element `<enfilade-viewer>`.

import { EnfiladeViewer } from "./element.js";

export type { Problem } from "./problem.js";
export type { RunSummary, Step, ViewerState } from "./results.js";
export type * from "./view.js";
export { EnfiladeViewer };

declare global {
  interface HTMLElementTagNameMap {
    "enfilade-viewer": EnfiladeViewer;
  }
}

if (globalThis.customElements && !customElements.get("enfilade-viewer")) {
  customElements.define("enfilade-viewer", EnfiladeViewer);
}
