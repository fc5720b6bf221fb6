// The few controls that every panel is made of.

import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { Translate } from "../messages.js";
import type { Button, Colour } from "../view.js";
import type { Viewer } from "../viewer.js";

export interface PanelProps {
  viewer: Viewer;
  translate: Translate;
}

const ICONS = {
  menu: "M4 7h16M4 12h16M4 17h16",
  close: "M6 6l12 12M18 6L6 18",
  link: "M9.5 14.5l5-5M11 7l1.5-1.5a4.24 4.24 0 016 6L17 13M13 17l-1.5 1.5a4.24 4.24 0 01-6-6L7 11",
  done: "M5 12.5l4.5 4.5L19 7.5",
  chat: "M5 5h14a1 1 0 011 1v9a1 1 0 01-1 1h-8l-4 4v-4H5a1 1 0 01-1-1V6a1 1 0 011-1z",
  send: "M12 19V5M6 11l6-6 6 6",
  sound: "M4 9.5h3.5L12 6v12l-4.5-3.5H4zM15.5 9.5a4 4 0 010 5M18 7a7.5 7.5 0 010 10",
  muted: "M4 9.5h3.5L12 6v12l-4.5-3.5H4zM16 9.5l5 5M21 9.5l-5 5",
  overview: "M12 3.5l7.5 4.2v8.6L12 20.5l-7.5-4.2V7.7zM4.5 7.7L12 12l7.5-4.3M12 12v8.5",
  fullScreen: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
};

interface IconButtonProps {
  icon: keyof typeof ICONS;
  label: string;
  isOn?: boolean;
  type?: "button" | "submit";
  onClick?: () => void;
}

export function IconButton({ icon, label, isOn, type = "button", onClick }: IconButtonProps): JSX.Element {
  return (
    <button
      type={type}
      class="icon"
      part="button"
      aria-label={label}
      title={label}
      aria-pressed={isOn}
      onClick={onClick}
    >
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <path d={ICONS[icon]} />
      </svg>
    </button>
  );
}

/** A button that the engine has offered. */
export function ActionButton({ viewer, button }: { viewer: Viewer; button: Button }): JSX.Element {
  const { label, note, action, isOn } = button;
  const perform = (): void => viewer.inputs.push({ perform: action ?? 0 });
  return (
    <button type="button" part="button" disabled={action === null} aria-current={isOn} onClick={perform}>
      <span>{label}</span>
      {note && <small>{note}</small>}
    </button>
  );
}

export function ActionButtons({ viewer, buttons }: { viewer: Viewer; buttons: Button[] }): JSX.Element {
  return (
    <>
      {buttons.map((button, index) => (
        <ActionButton key={index} viewer={viewer} button={button} />
      ))}
    </>
  );
}

interface SheetProps {
  kind: string;
  title: string;
  closeLabel: string;
  viewer: Viewer;
  onClose: () => void;
  children: ComponentChildren;
}

/** A dialog: at the foot of a phone's screen, and otherwise at the side. It takes the focus if the viewer has that. */
export function Sheet({ kind, title, closeLabel, viewer, onClose, children }: SheetProps): JSX.Element {
  const sheet = useRef<HTMLDivElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    if (viewer.hasFocus) {
      sheet.current?.focus({ preventScroll: true });
    }
  }, [viewer]);
  return (
    <div
      ref={sheet}
      class={`sheet panel ${kind}`}
      part={`panel ${kind}`}
      role="dialog"
      aria-labelledby={titleId}
      tabIndex={-1}
    >
      <header>
        <h2 id={titleId}>{title}</h2>
        <IconButton icon="close" label={closeLabel} onClick={onClose} />
      </header>
      <div class="contents">{children}</div>
    </div>
  );
}

export function cssColour(colour: Colour | null): string | undefined {
  return colour ? `rgb(${colour.map((share) => Math.round(255 * share)).join(" ")})` : undefined;
}
