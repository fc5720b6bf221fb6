// Starts, pans and stops Web Audio's sources, so that they match the sounds that the engine says are playing.

import type { PageSound } from "./protocol.js";

/** The time constants of a fade of music, and of any other change. */
const FADE_SECONDS = 0.4;
const SMOOTHING_SECONDS = 0.015;
/** A sound that was begun less than this long ago is played from its start, so that none loses its attack. */
const MAX_LATENESS_SECONDS = 0.25;

interface Voice {
  source: AudioBufferSourceNode;
  gain: GainNode;
  panner: StereoPannerNode;
  sound: PageSound;
}

export class Audio {
  #context: AudioContext | undefined;
  /** Each file's bytes until there is a context, then nothing while it is decoded, and then its samples. */
  readonly #files = new Map<number, ArrayBuffer | AudioBuffer | undefined>();
  readonly #voices = new Map<string, Voice>();
  #isAllowed = false;

  /** Whether the world has had anything to play. */
  get hasSounds(): boolean {
    return this.#files.size > 0;
  }

  /** Notes that the visitor has touched the viewer. A browser plays nothing before that. */
  allow(): void {
    this.#isAllowed = true;
    this.#open()?.resume();
  }

  add(file: number, bytes: ArrayBuffer): void {
    this.#files.set(file, bytes);
  }

  remove(file: number): void {
    this.#files.delete(file);
  }

  follow(sounds: PageSound[]): void {
    const context = this.#open();
    if (!context) {
      return;
    }
    for (const [id, voice] of this.#voices) {
      if (!sounds.some((sound) => sound.id === id)) {
        const seconds = voice.sound.fades ? FADE_SECONDS : SMOOTHING_SECONDS;
        voice.gain.gain.setTargetAtTime(0, context.currentTime, seconds);
        voice.source.stop(context.currentTime + 6 * seconds);
        this.#voices.delete(id);
      }
    }
    for (const sound of sounds) {
      const voice = sound.id === null ? undefined : this.#voices.get(sound.id);
      if (!voice) {
        this.#start(context, sound);
      } else if (voice.sound.gain !== sound.gain || voice.sound.pan !== sound.pan) {
        voice.gain.gain.setTargetAtTime(sound.gain, context.currentTime, SMOOTHING_SECONDS);
        voice.panner.pan.setTargetAtTime(sound.pan, context.currentTime, SMOOTHING_SECONDS);
        voice.sound = sound;
      }
    }
  }

  /** Stops every sound and forgets every file, since another engine will number its own afresh. */
  reset(): void {
    this.#context?.close();
    this.#context = undefined;
    this.#voices.clear();
    this.#files.clear();
  }

  #open(): AudioContext | undefined {
    if (this.#isAllowed && this.hasSounds) {
      this.#context ??= new AudioContext();
    }
    return this.#context;
  }

  /** Starts a sound at the point that it should have reached, or else has its file decoded for a later frame. */
  #start(context: AudioContext, sound: PageSound): void {
    const buffer = this.#files.get(sound.file);
    if (buffer instanceof ArrayBuffer) {
      this.#decode(context, sound, buffer);
    }
    if (!(buffer instanceof AudioBuffer)) {
      return;
    }
    const played = sound.seconds < MAX_LATENESS_SECONDS ? 0 : sound.seconds;
    const source = new AudioBufferSourceNode(context, { buffer, loop: sound.isLooping });
    const gain = new GainNode(context, { gain: sound.fades ? 0 : sound.gain });
    const panner = new StereoPannerNode(context, { pan: sound.pan });
    gain.gain.setTargetAtTime(sound.gain, context.currentTime, FADE_SECONDS);
    source.connect(gain).connect(panner).connect(context.destination);
    source.start(0, sound.isLooping ? played % buffer.duration : played);
    if (sound.id !== null) {
      this.#voices.set(sound.id, { source, gain, panner, sound });
    }
  }

  async #decode(context: AudioContext, sound: PageSound, bytes: ArrayBuffer): Promise<void> {
    this.#files.set(sound.file, undefined);
    const buffer = await context.decodeAudioData(bytes).catch(() => console.warn("This browser cannot play a sound"));
    if (buffer && context === this.#context && this.#files.has(sound.file)) {
      this.#files.set(sound.file, buffer);
      // A sound that is played once is in only one frame, which has passed.
      if (sound.id === null) {
        this.#start(context, sound);
      }
    }
  }
}
