// The room's chat: its latest lines, and a field for the next while it is open.

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Room } from "../view.js";
import { cssColour, IconButton, type PanelProps } from "./controls.js";

export function Chat({ viewer, translate, room }: PanelProps & { room: Room }): JSX.Element {
  const { chat, isChatOpen, toggleChat } = room;
  const lines = useRef<HTMLDivElement>(null);
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.focus(), [isChatOpen]);
  useLayoutEffect(() => lines.current?.scrollTo(0, lines.current.scrollHeight), [chat.length, chat.at(-1)?.text]);
  const send = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    viewer.inputs.push({ say: field.current?.value ?? "" });
    event.currentTarget.reset();
  };
  const closeOnEscape = ({ key }: KeyboardEvent): void => {
    if (key === "Escape") {
      viewer.inputs.push({ perform: toggleChat });
    }
  };
  return (
    <div class="chat" part="chat" data-open={isChatOpen}>
      <div ref={lines} class="lines" role="log" aria-label={translate("page-chat")}>
        {chat.map(({ speaker, colour, text }, index) => (
          <p key={index} class="panel" style={{ "--colour": cssColour(colour) }}>
            {speaker === null ? <i>{text}</i> : [<bdi key="speaker">{speaker}</bdi>, " ", text]}
          </p>
        ))}
      </div>
      {isChatOpen && (
        <form class="field" onSubmit={send}>
          <input
            ref={field}
            autocomplete="off"
            enterkeyhint="send"
            aria-label={translate("page-chat-hint")}
            placeholder={translate("page-chat-hint")}
            onKeyDown={closeOnEscape}
          />
          <IconButton type="submit" icon="send" label={translate("page-send")} />
        </form>
      )}
    </div>
  );
}
