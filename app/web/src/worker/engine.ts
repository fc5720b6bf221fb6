// The engine's worker. It draws a frame whenever the page asks for one, and keeps a session alive when the page does not.

import { Engine, Guest } from "enfilade:wasm";
import { problemOf, USAGE } from "../problem.js";
import type { Backend, Call, DrawnFrame, EngineOptions, FrameRequest, GuestOptions, ToEngine } from "../protocol.js";
import { EngineHost } from "./host.js";
import { isTrap, post } from "./module.js";
import { openScreen, type Screen } from "./screen.js";

const GRAPHICS = "E501";
/** How often a shared world ticks while the page is hidden. */
const BACKGROUND_TICK_MILLIS = 200;

export class EngineWorker {
  readonly #host = new EngineHost();
  readonly #backend: Backend | undefined;
  #engine: Engine | undefined;
  #screen: Screen | undefined;
  #lostDevices = 0;
  #lastState: string | undefined;

  constructor(options: EngineOptions, guest: GuestOptions | undefined, backend: Backend | undefined) {
    this.#backend = backend;
    this.#openScreen();
    if (guest) {
      this.#join(JSON.stringify(options), guest);
    } else {
      this.#engine = Engine.alone(JSON.stringify(options), this.#host);
    }
  }

  async handle(message: Exclude<ToEngine, { type: "startEngine" }>): Promise<void> {
    switch (message.type) {
      case "frame": {
        const frame = await this.#frame(message.request);
        return post({ type: "frame", frame }, frame?.scene ? [frame.scene] : []);
      }
      case "call":
        return this.#answer(message.id, message.call);
      case "videoFrame":
        return this.#host.keepVideoFrame(message.url, message.frame);
      case "reportLoad":
        return this.#engine?.reportLoad(message.id, message.progress);
      case "reportDownload":
        return this.#engine?.reportDownload(message.id, message.share);
      case "finishLoad":
        return this.#engine?.finishLoad(message.id, message.arrays);
      case "failLoad":
        return this.#engine?.failLoad(message.id, message.problem);
    }
  }

  #join(options: string, guestOptions: GuestOptions): void {
    const guest = new Guest(JSON.stringify(guestOptions), this.#host);
    const onEvent = (): void => {
      if (guest.poll()) {
        this.#engine ??= Engine.joined(options, this.#host, guest);
      }
    };
    this.#host.session = { server: guestOptions.server, guest, onEvent };
    onEvent();
    setInterval(() => {
      onEvent();
      this.#engine?.tick();
      this.#postState();
    }, BACKGROUND_TICK_MILLIS);
  }

  async #openScreen(): Promise<void> {
    this.#screen?.display.free();
    this.#screen = undefined;
    this.#screen = await openScreen(this.#backend, this.#lostDevices);
  }

  async #frame(request: FrameRequest): Promise<DrawnFrame | undefined> {
    if (!this.#engine || !this.#screen) {
      // The world goes on loading while the device opens.
      this.#engine?.tick();
      return undefined;
    }
    const { display, canvas } = this.#screen;
    const text = this.#draw(this.#engine, display, request);
    if (text === undefined) {
      return undefined;
    }
    this.#postState();
    const reply = JSON.parse(text);
    const { pixels } = this.#host;
    this.#host.pixels = undefined;
    const scene =
      reply.drawing !== "drawn" ? undefined : pixels ? createImageBitmap(pixels) : canvas?.transferToImageBitmap();
    return { reply, backend: canvas ? "gpu" : "cpu", pictures: this.#host.pictures.splice(0), scene: await scene };
  }

  #draw(engine: Engine, display: Screen["display"], request: FrameRequest): string | undefined {
    try {
      return engine.frame(display, JSON.stringify(request));
    } catch (error) {
      if (isTrap(error) || problemOf(error).code !== GRAPHICS) {
        throw error;
      }
      console.warn(`${problemOf(error).message}; starting the renderer again`);
      this.#lostDevices += 1;
      this.#openScreen();
      return undefined;
    }
  }

  async #answer(id: number, call: Call): Promise<void> {
    try {
      const value = await this.#perform(call);
      this.#postState();
      post({ type: "answer", id, value });
    } catch (error) {
      if (isTrap(error)) {
        throw error;
      }
      post({ type: "answer", id, problem: problemOf(error) });
    }
  }

  async #perform(call: Call): Promise<unknown> {
    if (!this.#engine) {
      throw { code: USAGE, message: "the server has not been joined yet" };
    }
    if (call === "log") {
      return this.#engine.log();
    }
    if ("check" in call) {
      return Engine.checkScript(JSON.stringify(call.check ?? null));
    }
    if ("inject" in call) {
      return this.#engine.inject(JSON.stringify(call.inject));
    }
    return JSON.parse(await this.#engine.run(JSON.stringify(call.run ?? null)));
  }

  #postState(): void {
    const state = this.#engine?.state();
    if (state !== undefined && state !== this.#lastState) {
      this.#lastState = state;
      post({ type: "state", state: JSON.parse(state) });
    }
  }
}
