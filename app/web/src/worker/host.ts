// What the engine calls. Most of it is passed on to the page. Each array is a view of the module's memory, and is copied.

import type { Guest } from "enfilade:wasm";
import { fail, post } from "./module.js";

export class EngineHost {
  /** The picture that the CPU has drawn in this frame. */
  pixels: ImageData | undefined;
  /** The pictures of an object's window, if they have changed in this frame. */
  pictures: ImageData[] = [];
  /** The server's session, and what is called after each of its socket's events. */
  session: { server: string; guest: Guest; onEvent: () => void } | undefined;
  #socket: WebSocket | undefined;
  /** The newest frame of each video, until the engine takes it. */
  readonly #videoFrames = new Map<string, ImageBitmap>();

  startLoad(id: number, job: Uint8Array, isWorld: boolean): void {
    post({ type: "startLoad", id, job: job.slice(), isWorld });
  }

  cancelLoad(id: number): void {
    post({ type: "cancelLoad", id });
  }

  /** Says that a space has scripts or props, which this module cannot run. */
  needFull(): void {
    post({ type: "needFull" });
  }

  emit(event: string): void {
    post({ type: "event", event: JSON.parse(event) });
  }

  warn(warning: string): void {
    console.warn(warning);
  }

  openLink(url: string): void {
    post({ type: "openLink", url });
  }

  showPixels(pixels: Uint8Array, width: number): void {
    this.pixels = new ImageData(new Uint8ClampedArray(pixels), width);
  }

  addPicture(pixels: Uint8Array, width: number): void {
    this.pictures.push(new ImageData(new Uint8ClampedArray(pixels), width));
  }

  addSound(file: number, contents: Uint8Array): void {
    const bytes = contents.slice().buffer;
    post({ type: "addSound", file, bytes }, [bytes]);
  }

  removeSound(file: number): void {
    post({ type: "removeSound", file });
  }

  keepVideoFrame(url: string, frame: ImageBitmap): void {
    this.#videoFrames.get(url)?.close();
    this.#videoFrames.set(url, frame);
  }

  /** Gives a video's frame if there is a new one, and asks the page for the next. */
  takeVideoFrame(url: string, seconds: number): ImageData | undefined {
    post({ type: "wantVideo", url, seconds });
    const frame = this.#videoFrames.get(url);
    if (!frame) {
      return undefined;
    }
    const { width, height } = frame;
    const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    context?.drawImage(frame, 0, 0);
    frame.close();
    this.#videoFrames.delete(url);
    return context?.getImageData(0, 0, width, height);
  }

  timer(seconds: number): Promise<void> {
    return new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  }

  /** Opens a socket to the server, in place of any other. */
  connect(): void {
    this.disconnect();
    if (!this.session) {
      return;
    }
    const { server, guest, onEvent } = this.session;
    const socket = new WebSocket(`${server.replace(/^http/, "ws")}socket`);
    const deliver = (tell: () => void): void => {
      try {
        if (socket === this.#socket) {
          tell();
          onEvent();
        }
      } catch (error) {
        fail(error);
      }
    };
    socket.binaryType = "arraybuffer";
    socket.onopen = () => deliver(() => guest.opened());
    socket.onmessage = ({ data }) => deliver(() => guest.received(new Uint8Array(data)));
    socket.onclose = ({ code, reason }) => deliver(() => guest.closed(code, reason));
    this.#socket = socket;
  }

  transmit(message: Uint8Array): void {
    if (this.#socket?.readyState === WebSocket.OPEN) {
      this.#socket.send(message.slice());
    }
  }

  /** Closes the socket, and reports nothing more of it. */
  disconnect(): void {
    this.#socket?.close(1000);
    this.#socket = undefined;
  }
}
