// The element `<enfilade-viewer>`, which is all that a host sees. `docs/web.md` describes it.

import { byPath } from "./dropped.js";
import type { RunSummary, Step, ViewerState } from "./results.js";
import type { ActionId, PageView } from "./view.js";
import { Viewer } from "./viewer.js";

// A server that renders a page imports this module too, and has no DOM.
const Base: typeof HTMLElement = globalThis.HTMLElement ?? Object;

export class EnfiladeViewer extends Base {
  static readonly observedAttributes = [
    "src",
    "join",
    "room",
    "name",
    "token",
    "backend",
    "governor",
    "lang",
    "space",
    "view",
    "record",
  ];

  readonly #viewer = new Viewer(this);

  /** The world: a URL of any target that `enfilade` opens, or `demo`. With the attribute `join`, it is a server's. */
  get src(): string {
    return this.getAttribute("src") ?? "";
  }

  set src(url: string) {
    this.setAttribute("src", url);
  }

  /** Is kept once the visitor has spawned and a frame is shown, or broken with a `Problem`. Each opening has its own. */
  get ready(): Promise<void> {
    return this.#viewer.ready;
  }

  /** Where the visitor is now, once they have spawned. */
  get state(): ViewerState | null {
    return this.#viewer.state;
  }

  /** What is shown over the scene, for a host that paints that itself. The event `viewer:overlay` says when it changes. */
  get overlay(): PageView | null {
    return this.#viewer.view ?? null;
  }

  /** What has drawn the last picture, whether that has all its detail, and how many pictures there have been. */
  get drawing(): { backend: "cpu" | "gpu" | null; isComplete: boolean; frames: number } {
    return { ...this.#viewer.drawing };
  }

  /** Runs a script's steps as fast as they will go, and gives what `enfilade run --json` prints. */
  async run(steps: Step[]): Promise<RunSummary> {
    return (await this.#viewer.readyVisit()).run(steps);
  }

  /** Presses a button of the `overlay`. */
  perform(action: ActionId): void {
    this.#viewer.inputs.push({ perform: action });
  }

  /** Says a line of chat, in a shared world. */
  say(text: string): void {
    this.#viewer.inputs.push({ say: text });
  }

  /** Opens files as if they had been dropped on the viewer. */
  openFiles(files: Iterable<File>): void {
    this.#viewer.openFiles(byPath(files));
  }

  /** Opens the world again, as after a failure. */
  retry(): void {
    this.#viewer.open();
  }

  /** Injects a fault into an actor, as `enfilade run --faults` does. */
  async inject(fault: { actor: string; fault: string; at?: number; ticks?: number }): Promise<void> {
    await (await this.#viewer.readyVisit()).call({ inject: fault });
  }

  /** The log of the visit so far, for `enfilade replay`. It needs the attribute `record`. */
  async log(): Promise<Uint8Array> {
    return (await (await this.#viewer.readyVisit()).call("log")) as Uint8Array;
  }

  connectedCallback(): void {
    // A host may have set the property before this element was defined, which hides the setter.
    const early = Object.getOwnPropertyDescriptor(this, "src");
    if (early && Reflect.deleteProperty(this, "src")) {
      this.src = early.value;
    }
    this.#viewer.connect();
  }

  disconnectedCallback(): void {
    this.#viewer.disconnect();
  }

  attributeChangedCallback(_name: string, before: string | null, after: string | null): void {
    if (before !== after) {
      this.#viewer.openFiles(new Map());
    }
  }
}
