// Everything that is painted over the scene. Each part is the fallback of a slot, so a host can replace it.

import type { JSX } from "preact";
import { isTouchScreen } from "../device.js";
import { readPreferences } from "../storage.js";
import type { PageView } from "../view.js";
import { Chat } from "./chat.js";
import { ActionButtons, type PanelProps } from "./controls.js";
import { Failure } from "./failure.js";
import { Joystick, WButtons } from "./joystick.js";
import { Marks } from "./marks.js";
import { Menu } from "./menu.js";
import { ObjectWindow } from "./object-window.js";
import { Toolbar } from "./toolbar.js";

export function Overlay(props: PanelProps): JSX.Element {
  const { viewer } = props;
  const { view, hasPicture, failure, source } = viewer;
  const hasFailed = failure !== undefined || !!view?.prompts.some((prompt) => prompt.isFailure);
  const isWalking = hasPicture && !hasFailed;
  const poster = viewer.host.getAttribute("poster");
  return (
    <>
      <div class="poster" part="poster" data-covers={!hasPicture} aria-hidden={hasPicture}>
        {source?.hasPoster !== false && <slot name="poster">{poster && <img src={poster} alt="" />}</slot>}
      </div>
      {view && view.darkness > 0 && <div class="fade" style={{ opacity: view.darkness }} />}
      {view && isWalking && <Walking {...props} view={view} />}
      {source && !hasFailed && (!hasPicture || view?.loading) && (
        <slot name="loading">
          <Loading {...props} />
        </slot>
      )}
      {hasFailed && (
        <slot name="error">
          <Failure {...props} />
        </slot>
      )}
    </>
  );
}

function Loading({ viewer, translate }: PanelProps): JSX.Element {
  const loading = viewer.view?.loading;
  const stage = loading?.stage ?? translate("page-starting");
  return (
    <div class="loading panel" part="panel loading">
      <strong>{loading?.name || viewer.view?.world || viewer.host.getAttribute("aria-label")}</strong>
      <span>{stage}</span>
      <progress aria-label={stage} value={0.1 + 0.9 * (loading?.fraction ?? 0)} />
    </div>
  );
}

function Walking(props: PanelProps & { view: PageView }): JSX.Element {
  const { viewer, translate, view } = props;
  const isFree = !view.isCinematic && !view.menu && !view.window;
  // A tap plans no walk in a 4D space.
  const hasJoystick = view.compass !== null || readPreferences().hasJoystick;
  return (
    <>
      {view.isCinematic && <div class="letterbox" />}
      <div class="layer" inert={!!view.menu}>
        <slot name="marks">
          <Marks viewer={viewer} marks={view.marks} />
        </slot>
        <div class="top" hidden={view.isCinematic}>
          <slot name="title">
            <div class="title" part="title">
              {view.world !== view.space && <span>{view.world}</span>}
              <h1 aria-live="polite">{view.space}</h1>
              {view.room && <small>{view.room.headCount}</small>}
            </div>
          </slot>
          <slot name="toolbar">
            <Toolbar {...props} />
          </slot>
        </div>
        <div class="foot">
          <slot name="hint">
            {isFree && !view.compass && !viewer.visit?.isTouched && (
              <p class="hint panel" part="panel hint">
                {translate(isTouchScreen() ? "page-hint-touch" : "page-hint-mouse")}
              </p>
            )}
          </slot>
          <slot name="prompts">
            <Prompts {...props} />
          </slot>
          <slot name="subtitles">
            <Subtitles view={view} />
          </slot>
          <slot name="chat">{view.room && <Chat viewer={viewer} translate={translate} room={view.room} />}</slot>
          <slot name="controls">
            <div class="controls">
              {isFree && hasJoystick && <Joystick {...props} />}
              {isFree && view.compass && <WButtons viewer={viewer} compass={view.compass} />}
              <ActionButtons viewer={viewer} buttons={view.actions} />
            </div>
          </slot>
        </div>
      </div>
      {view.window && (
        <slot name="window">
          <ObjectWindow viewer={viewer} translate={translate} window={view.window} />
        </slot>
      )}
      {view.menu && (
        <slot name="menu">
          <Menu {...props} menu={view.menu} />
        </slot>
      )}
    </>
  );
}

function Prompts({ viewer, translate, view }: PanelProps & { view: PageView }): JSX.Element {
  return (
    <div class="prompts" role="status" hidden={view.isCinematic}>
      {view.prompts.map(({ rubric, title, detail, choices }, index) => (
        <div key={index} class="prompt panel" part="panel prompt">
          {rubric && <small>{rubric}</small>}
          <strong>{title}</strong>
          {detail && <p>{detail}</p>}
          <div class="choices">
            <ActionButtons viewer={viewer} buttons={choices} />
          </div>
        </div>
      ))}
      {view.room?.isConnected === false && (
        <button type="button" part="button" onClick={() => viewer.open()}>
          {translate("try-again")}
        </button>
      )}
    </div>
  );
}

function Subtitles({ view }: { view: PageView }): JSX.Element {
  return (
    <div class="subtitles" aria-live="polite">
      {view.caption && <p part="subtitle">{view.caption}</p>}
      {view.subtitle && (
        <p part="subtitle">
          {view.subtitle.speaker && <b>{view.subtitle.speaker} </b>}
          {view.subtitle.text}
        </p>
      )}
    </div>
  );
}
