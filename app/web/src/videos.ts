// Plays the videos of a world's objects, with no sound, for as long as the engine asks for their frames.

import { problemOf, UNSUPPORTED } from "./problem.js";
import type { Download } from "./protocol.js";

/** The longest side of a frame, as on the desktop. */
const MAX_SIDE = 1280;
/** A video that is further than this from the world's time seeks. */
const MAX_DRIFT_SECONDS = 1;
/** A video whose frames have not been asked for in this long is out of sight, and pauses. */
const IDLE_MILLIS = 1000;
const OPENING_MILLIS = 20_000;

interface Player {
  video: HTMLVideoElement;
  isAwaitingFrame: boolean;
  pauseTimer?: ReturnType<typeof setTimeout>;
}

export class Videos {
  readonly #players = new Map<string, Player>();

  /** Gets a video ready to play, and gives its first frame as a PNG file. */
  async open(url: string, file: Blob): Promise<Download> {
    const video = Object.assign(document.createElement("video"), { muted: true, loop: true, playsInline: true });
    this.#close(url);
    this.#players.set(url, { video, isAwaitingFrame: false });
    try {
      await new Promise((resolve, reject) => {
        const refuse = (): void => reject({ code: UNSUPPORTED, message: "this browser cannot play it" });
        video.onloadeddata = resolve;
        video.onerror = refuse;
        setTimeout(refuse, OPENING_MILLIS);
        // A phone loads nothing of a video until that is played.
        video.src = URL.createObjectURL(file);
        video.play().catch(() => {});
      });
      video.pause();
      const frame = await frameOf(video);
      const canvas = new OffscreenCanvas(frame.width, frame.height);
      canvas.getContext("2d")?.drawImage(frame, 0, 0);
      return { foundAt: url, blob: await canvas.convertToBlob() };
    } catch (error) {
      this.#close(url);
      return { problem: problemOf(error) };
    }
  }

  /** Keeps a video playing at this time of its loop, and passes on its next frame. */
  want(url: string, seconds: number, onFrame: (frame: ImageBitmap) => void): void {
    const player = this.#players.get(url);
    if (!player) {
      return;
    }
    const { video } = player;
    const { duration } = video;
    const drift = Math.abs((seconds % duration) - video.currentTime);
    // A file that was recorded live has no length until it has played through.
    if (Number.isFinite(duration) && !video.seeking && Math.min(drift, duration - drift) > MAX_DRIFT_SECONDS) {
      video.currentTime = seconds % duration;
    }
    if (video.paused) {
      video.play().catch(() => {});
    }
    clearTimeout(player.pauseTimer);
    player.pauseTimer = setTimeout(() => video.pause(), IDLE_MILLIS);
    if (!player.isAwaitingFrame) {
      player.isAwaitingFrame = true;
      video.requestVideoFrameCallback(async () => {
        await frameOf(video).then(onFrame, () => {});
        player.isAwaitingFrame = false;
      });
    }
  }

  clear(): void {
    for (const url of this.#players.keys()) {
      this.#close(url);
    }
  }

  #close(url: string): void {
    const video = this.#players.get(url)?.video;
    this.#players.delete(url);
    if (video) {
      URL.revokeObjectURL(video.src);
      video.removeAttribute("src");
      video.load();
    }
  }
}

function frameOf(video: HTMLVideoElement): Promise<ImageBitmap> {
  const scale = Math.min(MAX_SIDE / Math.max(video.videoWidth, video.videoHeight), 1);
  const resizeWidth = Math.ceil(scale * video.videoWidth);
  return createImageBitmap(video, { resizeWidth, resizeHeight: Math.ceil(scale * video.videoHeight) });
}
