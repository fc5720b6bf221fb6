// The buttons at the top of the viewer.

import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { linkTo } from "../source.js";
import { changePreferences, readPreferences } from "../storage.js";
import type { PageView } from "../view.js";
import { IconButton, type PanelProps } from "./controls.js";

const COPIED_MILLIS = 2500;

export function Toolbar({ viewer, translate, view }: PanelProps & { view: PageView }): JSX.Element {
  const perform = (action: number | null) => () => viewer.inputs.push({ perform: action ?? 0 });
  const isMuted = readPreferences().isMuted === true;
  const toggleSound = (): void => {
    changePreferences({ isMuted: !isMuted });
    viewer.inputs.push({ mute: !isMuted });
    viewer.render();
  };
  const toggleFullScreen = (): Promise<void> =>
    viewer.host.matches(":fullscreen") ? document.exitFullscreen() : viewer.host.requestFullscreen();
  const { overview, room } = view;
  return (
    <div class="toolbar" part="toolbar">
      <IconButton icon="menu" label={translate("panel-menu")} onClick={perform(view.toggleMenu)} />
      {viewer.isPage && viewer.source?.src.match(/^(https?:|demo$)/) && (
        <CopyLink viewer={viewer} translate={translate} />
      )}
      {room && (
        <IconButton
          icon="chat"
          label={translate("page-chat")}
          isOn={room.isChatOpen}
          onClick={perform(room.toggleChat)}
        />
      )}
      {overview && (
        <IconButton icon="overview" label={overview.label} isOn={overview.isOn} onClick={perform(overview.action)} />
      )}
      {viewer.visit?.audio.hasSounds && (
        <IconButton
          icon={isMuted ? "muted" : "sound"}
          label={translate("page-mute")}
          isOn={isMuted}
          onClick={toggleSound}
        />
      )}
      {document.fullscreenEnabled && (
        <IconButton icon="fullScreen" label={translate("page-full-screen")} onClick={toggleFullScreen} />
      )}
    </div>
  );
}

/** Copies a link to the present view. A page without HTTPS has no clipboard, and shows the link to be copied by hand. */
function CopyLink({ viewer, translate }: PanelProps): JSX.Element {
  const [isCopied, setIsCopied] = useState(false);
  const [uncopied, setUncopied] = useState<string>();
  const copy = async (): Promise<void> => {
    const link = viewer.state ? linkTo(viewer.state) : location.href;
    try {
      await navigator.clipboard.writeText(link);
      setIsCopied(true);
      setTimeout(() => setIsCopied(false), COPIED_MILLIS);
    } catch {
      setUncopied(link);
    }
  };
  return (
    <div class="copy">
      <IconButton icon={isCopied ? "done" : "link"} label={translate("page-copy-link")} onClick={copy} />
      <div role="status">{isCopied && <span class="panel">{translate("page-link-copied")}</span>}</div>
      {uncopied && <LinkField link={uncopied} label={translate("page-link")} onDone={() => setUncopied(undefined)} />}
    </div>
  );
}

function LinkField({ link, label, onDone }: { link: string; label: string; onDone: () => void }): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    field.current?.focus();
    field.current?.select();
  }, []);
  return <input ref={field} class="panel" readOnly value={link} aria-label={label} onBlur={onDone} />;
}
