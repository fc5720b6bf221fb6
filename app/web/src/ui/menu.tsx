// The menu: where to go, and the few things that a visitor can set.

import type { ComponentChildren, JSX } from "preact";
import { isTouchScreen } from "../device.js";
import { Tilt } from "../input/tilt.js";
import { changePreferences, readPreferences } from "../storage.js";
import type { Menu as Contents, PageView } from "../view.js";
import { ActionButton, ActionButtons, type PanelProps, Sheet } from "./controls.js";

const MAX_NAME_LETTERS = 32;

export function Menu({ viewer, translate, view, menu }: PanelProps & { view: PageView; menu: Contents }): JSX.Element {
  const close = (): void => viewer.inputs.push({ perform: view.toggleMenu });
  const setJoystick = (hasJoystick: boolean): void => changePreferences({ hasJoystick });
  const setTilt = (isOn: boolean): Promise<void> | void => (isOn ? viewer.tilt.start() : viewer.tilt.stop());
  const toggle = (id: string, isOn: boolean, set: (isOn: boolean) => unknown): JSX.Element => {
    const change = async (event: JSX.TargetedEvent<HTMLInputElement>): Promise<void> => {
      await set(event.currentTarget.checked);
      viewer.render();
    };
    return (
      <label class="toggle">
        {translate(id)}
        <input type="checkbox" checked={isOn} onChange={change} />
      </label>
    );
  };
  return (
    <>
      <div class="backdrop" aria-hidden="true" onClick={close} />
      <Sheet kind="menu" title={view.world ?? ""} closeLabel={translate("close")} viewer={viewer} onClose={close}>
        <Section title={translate("page-rooms")}>
          <ActionButtons viewer={viewer} buttons={menu.layers} />
          <ActionButton viewer={viewer} button={menu.toStart} />
        </Section>
        {menu.waypoints.length > 0 && (
          <Section title={translate("menu-waypoints")}>
            <ActionButtons viewer={viewer} buttons={menu.waypoints} />
          </Section>
        )}
        {viewer.source?.server && viewer.source.server.name === null && (
          <Section title={translate("page-name")}>
            <NameForm viewer={viewer} translate={translate} />
          </Section>
        )}
        <Section title={translate("page-controls")}>
          {toggle("page-joystick", readPreferences().hasJoystick === true, setJoystick)}
          {isTouchScreen() && Tilt.isOffered && toggle("page-tilt", viewer.tilt.isOn, setTilt)}
          <p>
            {translate(isTouchScreen() ? "page-hint-touch" : "page-hint-mouse")}{" "}
            {!isTouchScreen() && translate("page-keys")} {viewer.source?.server && translate("page-point-hint")}
          </p>
        </Section>
        <Section title={translate("settings-language")}>
          <div class="choices">
            <ActionButtons viewer={viewer} buttons={menu.languages} />
          </div>
        </Section>
      </Sheet>
    </>
  );
}

function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

function NameForm({ viewer, translate }: PanelProps): JSX.Element {
  const rename = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    changePreferences({ name: new FormData(event.currentTarget).get("name")?.toString() ?? "" });
    viewer.open();
  };
  return (
    <form class="field" onSubmit={rename}>
      <input
        name="name"
        aria-label={translate("page-name")}
        maxLength={MAX_NAME_LETTERS}
        defaultValue={readPreferences().name}
      />
      <button type="submit" part="button">
        {translate("page-change")}
      </button>
    </form>
  );
}
