// What is shown over the scene, as the explorer's `page/view.rs` works it out. All text is in the visitor's language.

/** Pass one to the viewer's `perform`. */
export type ActionId = number;

export interface PageView {
  language: string;
  /** The names of the world and of the visitor's space, once there are any. */
  world: string | null;
  space: string | null;
  /** How far the world that is being opened has got. */
  loading: { name: string; stage: string; fraction: number } | null;
  /** Questions and notices, the most pressing first. */
  prompts: Prompt[];
  marks: Mark[];
  /** The window that an object has opened. */
  window: ObjectWindow | null;
  caption: string | null;
  subtitle: Line | null;
  /** The buttons that suit the moment, such as one to skip a cinematic. */
  actions: Button[];
  isCinematic: boolean;
  /** How much of the picture a fade hides, from 0 to 1. */
  darkness: number;
  /** The visitor's W and the names of its two directions, in a 4D space. */
  compass: { w: number; kata: string; ana: string } | null;
  /** The other visitors, in a shared world. */
  room: Room | null;
  /** The button that shows the space from outside. */
  overview: Button | null;
  toggleMenu: ActionId;
  menu: Menu | null;
  /** The gamepad's presses in the menu: -1 or 1 moves the focus, and 0 clicks. */
  menuSteps: number[];
}

export interface Button {
  label: string;
  /** Why the button is disabled, or what it is waiting for. */
  note: string | null;
  /** A button with no action is disabled. */
  action: ActionId | null;
  /** Whether what the button stands for is on, or a gamepad is on the button. */
  isOn: boolean;
}

export interface Prompt {
  isFailure: boolean;
  /** A small heading over the title. */
  rubric: string | null;
  title: string;
  detail: string | null;
  choices: Button[];
}

/** Red, green and blue in sRGB, each from 0 to 1. */
export type Colour = [number, number, number];

/** A label at a point of the scene. */
export interface Mark {
  kind: "portal" | "person" | "pin" | "object" | "goal";
  /** Shares of the viewer's width and height, from the top left. */
  at: [number, number];
  opacity: number;
  text: string;
  colour: Colour | null;
  action: ActionId | null;
}

export interface ObjectWindow {
  title: string;
  text: string;
  /** The web page that the first choice opens. */
  link: string | null;
  choices: Button[];
  close: Button;
}

/** A line of chat or of subtitles. */
export interface Line {
  speaker: string | null;
  colour: Colour | null;
  text: string;
}

export interface Room {
  headCount: string;
  isConnected: boolean;
  /** The whole chat while it is open, and otherwise its latest lines. */
  chat: Line[];
  isChatOpen: boolean;
  toggleChat: ActionId;
}

export interface Menu {
  layers: Button[];
  waypoints: Button[];
  languages: Button[];
  toStart: Button;
}
