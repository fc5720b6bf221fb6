// One viewer's state: the visit, the frames that it shows, and what it has to tell the visitor.

import type { DroppedFiles } from "./dropped.js";
import { FrameLoop } from "./frame-loop.js";
import { Inputs } from "./input/inputs.js";
import { listenToKeys } from "./input/keyboard.js";
import { listenToPointers } from "./input/pointer.js";
import { Tilt } from "./input/tilt.js";
import { chooseLanguage } from "./messages.js";
import { CANCELLED, type Problem, problemOf, UNREADABLE } from "./problem.js";
import type { Backend, DrawnFrame, FrameRequest } from "./protocol.js";
import { Readiness } from "./readiness.js";
import type { ViewerState } from "./results.js";
import { droppedSource, type Source, sourceOf } from "./source.js";
import { changePreferences, readPreferences } from "./storage.js";
import { Stage } from "./ui/stage.js";
import type { PageView } from "./view.js";
import { Visit } from "./visit.js";

export class Viewer {
  readonly host: HTMLElement;
  readonly inputs = new Inputs(() => this.#loop.wake());
  readonly tilt = new Tilt(this.inputs);
  readonly drawing: { backend: Backend | null; isComplete: boolean; frames: number };
  source: Source | undefined;
  visit: Visit | undefined;
  view: PageView | undefined;
  /** The pictures of the object's window. */
  pictures: ImageData[] = [];
  /** Why there is no engine. The engine shows its own failures, in the view. */
  failure: Problem | undefined;
  hasPicture = false;
  /** The link that the visitor has just clicked, which the engine will also ask to have opened. */
  clickedLink: string | undefined;
  /** The token that the visitor has typed, after the server had refused them. */
  typedToken: string | undefined;
  readonly #stage: Stage;
  readonly #loop = new FrameLoop(() => this.#frame());
  readonly #readiness = new Readiness();
  #dropped: DroppedFiles = new Map();
  #viewText = "";
  #isOnScreen = true;
  #isOpenQueued = false;
  #connection: AbortController | undefined;

  constructor(host: HTMLElement) {
    this.host = host;
    this.drawing = { backend: null, isComplete: false, frames: 0 };
    this.#stage = new Stage(this);
    listenToPointers(this.#stage.scene, this.inputs, () => this.hasFocus);
    listenToKeys(host, this.#stage.scene, this.inputs);
    for (const type of ["pointerup", "keydown"]) {
      host.addEventListener(type, () => this.visit?.audio.allow());
    }
  }

  get ready(): Promise<void> {
    return this.#readiness.promise;
  }

  get state(): ViewerState | null {
    const state = this.visit?.state;
    return state ? { space: state.space, position: [...state.position], yaw: state.yaw, pitch: state.pitch } : null;
  }

  get isPage(): boolean {
    return this.host.hasAttribute("standalone");
  }

  get language(): string {
    return this.view?.language ?? chooseLanguage(this.#languages());
  }

  get hasFocus(): boolean {
    return this.isPage || this.host.matches(":focus-within");
  }

  async readyVisit(): Promise<Visit> {
    if (this.host.isConnected) {
      await this.ready;
    }
    if (!this.visit) {
      throw this.failure ?? { code: CANCELLED, message: "the viewer is not in a page" };
    }
    return this.visit;
  }

  connect(): void {
    this.#connection = new AbortController();
    const { signal } = this.#connection;
    const onScreen = new IntersectionObserver((entries) => {
      this.#isOnScreen = entries.at(-1)?.isIntersecting ?? true;
      this.#updateLoop();
    });
    const onResize = new ResizeObserver(() => this.#loop.wake());
    for (const observer of [onScreen, onResize]) {
      observer.observe(this.host);
      signal.addEventListener("abort", () => observer.disconnect());
    }
    document.addEventListener("visibilitychange", () => this.#updateLoop(), { signal });
    addEventListener("pagehide", () => this.visit?.save(), { signal });
    // A token that is pasted into the address changes only the fragment, and so does not load the page again.
    addEventListener("hashchange", () => this.isPage && this.source?.server && this.open(), { signal });
    this.open();
  }

  disconnect(): void {
    this.#connection?.abort();
    this.tilt.stop();
    this.open();
  }

  get hasDroppedFiles(): boolean {
    return this.#dropped.size > 0;
  }

  /** Opens dropped files or, given none, what the attributes name. */
  openFiles(files: DroppedFiles | Promise<DroppedFiles>): void {
    if (files instanceof Promise) {
      files.then(
        (listed) => this.openFiles(listed),
        () => this.#fail({ code: UNREADABLE, message: "the folder that was dropped cannot be read" }),
      );
    } else {
      this.#dropped = files;
      this.open();
    }
  }

  /** Ends any visit, and begins another once the host has finished changing attributes. */
  open(): void {
    this.visit?.end();
    this.visit = undefined;
    this.#readiness.renew();
    if (!this.#isOpenQueued) {
      this.#isOpenQueued = true;
      queueMicrotask(() => this.#openNow());
    }
  }

  render(): void {
    this.#stage.render();
  }

  #openNow(): void {
    this.#isOpenQueued = false;
    this.view = undefined;
    this.#viewText = "";
    this.failure = undefined;
    this.hasPicture = false;
    this.drawing.isComplete = false;
    try {
      const own = this.host.isConnected ? sourceOf(this.host) : undefined;
      this.source = this.hasDroppedFiles && this.host.isConnected ? droppedSource([...this.#dropped.keys()], own) : own;
      if (this.source?.server && this.typedToken) {
        this.source.server.token = this.typedToken;
      }
      this.visit = this.source && this.#startVisit(this.source);
    } catch (error) {
      this.#fail(problemOf(error));
    }
    this.#updateLoop();
    this.render();
  }

  #startVisit(source: Source): Visit {
    return new Visit({
      source,
      dropped: this.#dropped,
      isRecorded: this.host.hasAttribute("record"),
      languages: () => this.#languages(),
      onEvent: (type, detail) => this.#dispatch(type, detail),
      onLink: (url) => {
        if (url !== this.clickedLink) {
          open(url, "_blank", "noopener,noreferrer");
        }
        this.clickedLink = undefined;
      },
      onChange: () => this.#loop.wake(),
      onFailure: (problem) => this.#fail(problem),
    });
  }

  #languages(): string[] {
    const chosen = [this.view?.language, this.source?.language, readPreferences().language];
    return [...chosen.filter((tag) => typeof tag === "string"), ...navigator.languages];
  }

  #fail(problem: Problem): void {
    this.visit?.end(problem);
    this.visit = undefined;
    this.view = undefined;
    this.failure = problem;
    this.#breakReady(problem);
    this.#updateLoop();
    this.render();
  }

  #breakReady({ code, message, file }: Problem): void {
    const name = file?.split(/[?#]/)[0]?.split("/").pop();
    const problem = { code, message: name ? `${name}: ${message}` : message };
    this.#readiness.reject(problem);
    this.#dispatch("viewer:error", problem);
  }

  #dispatch(type: string, detail: object): void {
    this.host.dispatchEvent(new CustomEvent(type, { detail }));
  }

  /** A viewer that is off the screen draws only its first picture, which `ready` waits for. */
  #updateLoop(): void {
    const isSeen = !document.hidden && (this.#isOnScreen || !this.hasPicture);
    this.#loop.isEnabled = isSeen && this.visit !== undefined;
    if (!isSeen) {
      this.visit?.audio.follow([]);
      this.visit?.save();
    }
  }

  async #frame(): Promise<boolean> {
    const { visit } = this;
    let request: FrameRequest | undefined;
    const frame = await visit?.frame(() => {
      request = { ...this.#stage.size(), inputs: this.inputs.take(), pad: this.inputs.pad(this.hasFocus) };
      return request;
    });
    if (!frame || !visit || visit !== this.visit || !request) {
      this.inputs.putBack(request?.inputs ?? []);
      return !this.hasPicture;
    }
    const { inputs, pad } = request;
    if (inputs.some((input) => input !== "blur") || [...pad.axes, ...pad.buttons].some((it) => Math.abs(it) > 0.3)) {
      this.#touch(visit);
    }
    this.#show(frame);
    visit.audio.follow(frame.reply.isPaused || document.hidden ? [] : frame.reply.sounds);
    return frame.reply.isBusy;
  }

  /** The hint about the controls goes once they have been used. */
  #touch(visit: Visit): void {
    if (!visit.isTouched) {
      visit.isTouched = true;
      this.render();
    }
  }

  #show({ reply, backend, scene, pictures }: DrawnFrame): void {
    const isFirstPicture = scene !== undefined && !this.hasPicture;
    if (scene) {
      this.#stage.show(scene);
      this.hasPicture = true;
      this.drawing.backend = backend;
      this.drawing.frames += 1;
    }
    this.drawing.isComplete = reply.isComplete;
    if (reply.hasNewPictures) {
      this.pictures = pictures;
    }
    const viewText = JSON.stringify(reply.view);
    if (viewText !== this.#viewText || isFirstPicture || reply.hasNewPictures) {
      if (this.view && this.view.language !== reply.view.language) {
        changePreferences({ language: reply.view.language });
      }
      this.#viewText = viewText;
      this.view = reply.view;
      this.render();
      this.#dispatch("viewer:overlay", reply.view);
    }
    this.#stage.stepThroughMenu(reply.view.menuSteps);

    if (isFirstPicture) {
      this.#readiness.resolve();
      this.#updateLoop();
    } else if (!this.hasPicture && !reply.failure) {
      // The visitor may have asked the engine to try again.
      this.#readiness.renew();
    } else if (!this.hasPicture && reply.failure && this.#readiness.isPending) {
      this.#breakReady(reply.failure);
    }
  }
}
