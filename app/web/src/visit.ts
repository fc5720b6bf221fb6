// One visit to a world, through any number of engines: a trap, a script or a need for Lua starts another.

import { Audio } from "./audio.js";
import { cheapestVariant, moduleOf, type Variant } from "./code.js";
import { deviceBudget, prefersReducedMotion } from "./device.js";
import { Engine, type EngineNews } from "./engine.js";
import { Files } from "./files.js";
import { LoaderPool } from "./loader-pool.js";
import { CANCELLED, type Problem } from "./problem.js";
import type { Call, DrawnFrame, EngineState, FrameRequest, GuestOptions } from "./protocol.js";
import type { RunSummary, Step } from "./results.js";
import type { Source } from "./source.js";
import { readPreferences, readProgress, secretFor, writeProgress } from "./storage.js";

/** More traps than this within a minute are not worth another restart. */
const MAX_RESTARTS_A_MINUTE = 3;
const SAVE_MILLIS = 500;
const NEEDS_SCRIPTS: Problem = {
  code: CANCELLED,
  message: "the viewer had to start again to run this world's scripts or props; give it the attribute `scripts`",
};

export interface VisitSetup {
  source: Source;
  dropped: Map<string, Blob>;
  isRecorded: boolean;
  languages: () => string[];
  onEvent: (type: string, detail: object) => void;
  onLink: (url: string) => void;
  /** Is called when the picture would change, though there has been no input. */
  onChange: () => void;
  /** Is called when the visit cannot go on, and must be ended. */
  onFailure: (problem: Problem) => void;
}

export class Visit {
  readonly audio = new Audio();
  state: EngineState | undefined;
  readonly #setup: VisitSetup;
  readonly #files = new Files();
  readonly #pool = new LoaderPool();
  readonly #progress = readProgress();
  #variant: Variant;
  #engine: Engine;
  #guest: GuestOptions | undefined;
  /** Whether the visitor or a script has done anything. Until then there is no progress to keep. */
  isTouched = false;
  /** Whether the visit began anywhere but at the world's own start. */
  #isResumed: boolean;
  #restarts: number[] = [];
  #saveTimer: ReturnType<typeof setTimeout> | undefined;
  #lastRun: Promise<unknown> = Promise.resolve();

  constructor(setup: VisitSetup) {
    const { source } = setup;
    this.#setup = setup;
    this.#files.dropped = setup.dropped;
    this.#variant = source.hasScripts || setup.isRecorded ? "full" : cheapestVariant();
    this.#isResumed = source.start !== undefined || source.server !== undefined;
    if (source.server) {
      const { url, room, token } = source.server;
      const name = source.server.name ?? readPreferences().name ?? "";
      const seed = Math.floor(Math.random() * 2 ** 32);
      this.#guest = { server: url, room, token, name, secret: secretFor(url, source.server.name ?? ""), seed };
    }
    this.#engine = this.#startEngine(false);
    // The code has the line to itself, so that the engine can start while these files come.
    const preload = (): unknown => source.preloads.map((url) => this.#files.fetch(url, url === source.src));
    moduleOf(this.#variant).then(preload, () => {});
  }

  frame(request: () => FrameRequest): Promise<DrawnFrame | undefined> {
    return this.#engine.frame(request);
  }

  call(call: Call): Promise<unknown> {
    return this.#engine.call(call);
  }

  /** Runs a script, after any that came before it. */
  run(steps: Step[]): Promise<RunSummary> {
    const run = this.#lastRun.then(() => this.#runNow(steps));
    this.#lastRun = run.catch(() => {});
    return run as Promise<RunSummary>;
  }

  save(): void {
    clearTimeout(this.#saveTimer);
    this.#saveTimer = undefined;
    // A server keeps its guests' progress, and a dropped file's name does not tell it from another.
    if (this.state && this.isTouched && !this.#guest && this.#setup.dropped.size === 0) {
      writeProgress(this.state.world, this.state.progress);
    }
  }

  end(reason: Problem = { code: CANCELLED, message: "the viewer has been closed, or has opened another world" }): void {
    this.save();
    this.#engine.end(reason);
    this.#pool.clear();
    this.#files.videos.clear();
    this.audio.reset();
  }

  /** If nothing has happened yet, the world is opened afresh, so that the result is just that of `enfilade run`. */
  async #runNow(steps: Step[]): Promise<unknown> {
    if (this.isTouched || this.#isResumed) {
      this.isTouched = true;
      return this.#engine.call({ run: steps });
    }
    // A script that does not parse would leave a fresh engine with no world.
    await this.#engine.call({ check: steps });
    for (;;) {
      this.#restart({ code: CANCELLED, message: "a script has opened the world again" }, true);
      try {
        const summary = await this.#engine.call({ run: steps });
        this.isTouched = true;
        this.save();
        return summary;
      } catch (problem) {
        if (problem !== NEEDS_SCRIPTS) {
          throw problem;
        }
      }
    }
  }

  #startEngine(waitsForScript: boolean): Engine {
    const { source, isRecorded, languages } = this.#setup;
    const isUnderWay = this.state !== undefined && this.isTouched;
    return new Engine({
      variant: this.#variant,
      options: {
        ...deviceBudget(),
        src: isUnderWay && this.state ? this.state.src : source.src,
        languages: languages(),
        hasGovernor: source.hasGovernor,
        isMuted: readPreferences().isMuted === true,
        prefersReducedMotion: prefersReducedMotion(),
        isRecorded,
        waitsForScript,
        progress: this.#progress,
        start: isUnderWay ? undefined : source.start,
      },
      guest: this.#guest,
      backend: source.backend,
      files: this.#files,
      pool: this.#pool,
      onMessage: (message) => this.#handle(message),
    });
  }

  #restart(reason: Problem, waitsForScript = false): void {
    this.#engine.end(reason);
    this.audio.reset();
    this.#engine = this.#startEngine(waitsForScript);
  }

  #handle(message: EngineNews): void {
    switch (message.type) {
      case "state":
        this.#takeState(message.state);
        break;
      case "event": {
        const { type, ...detail } = message.event;
        this.#setup.onEvent(type, detail);
        break;
      }
      case "needFull":
        this.#variant = "full";
        this.#restart(NEEDS_SCRIPTS);
        break;
      case "wantVideo":
        this.#files.videos.want(message.url, message.seconds, (frame) => {
          this.#engine.showVideoFrame(message.url, frame);
          this.#setup.onChange();
        });
        break;
      case "openLink":
        this.#setup.onLink(message.url);
        break;
      case "addSound":
        this.audio.add(message.file, message.bytes);
        break;
      case "removeSound":
        this.audio.remove(message.file);
        break;
      case "failed":
        this.#recover(message.problem, message.isTrap);
        break;
    }
  }

  #takeState(state: EngineState): void {
    this.#isResumed ||= this.state === undefined && state.world in this.#progress;
    this.state = state;
    if (this.isTouched) {
      this.#progress[state.world] = state.progress;
      this.#saveTimer ??= setTimeout(() => this.save(), SAVE_MILLIS);
    }
  }

  #recover(problem: Problem, isTrap: boolean): void {
    const now = performance.now();
    this.#restarts = [...this.#restarts.filter((time) => now - time < 60_000), now];
    if (!isTrap || this.#restarts.length > MAX_RESTARTS_A_MINUTE) {
      this.#setup.onFailure(problem);
      return;
    }
    console.warn(`Enfilade is starting again: ${problem.message}`);
    if (this.state) {
      this.#progress[this.state.world] = this.state.progress;
    }
    this.#restart(problem);
    this.#setup.onEvent("viewer:restarted", problem);
  }
}
