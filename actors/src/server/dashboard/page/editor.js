// The forms for the selected layer and its waypoints, or for the selected corridor.

import { edit } from "./api.js";
import { find, keyedList, part, set, write } from "./dom.js";
import { attempt, Draft } from "./forms.js";

const layerForm = find("#layer-form", HTMLFormElement);
const corridorForm = find("#corridor-form", HTMLFormElement);
const removal = part("#waypoints > [role=status]");

const layerDraft = new Draft(layerForm);
const corridorDraft = new Draft(corridorForm);
const waypointDraft = new Draft(find("#waypoint-form", HTMLFormElement), addWaypoint);

/** @type {(status: LayerStatus, corridor?: Corridor) => void} */
export function showEditor({ layer, name, problem }, corridor) {
  part("#layer-editor").hidden = Boolean(corridor);
  corridorForm.hidden = !corridor;
  if (corridor) {
    const { key, fromLayer, toLayer, bidirectional } = corridor;
    write(part("h2", corridorForm), key);
    write(part(".hint", corridorForm), `${fromLayer} ${bidirectional ? "↔" : "→"} ${toLayer}`);
    corridorDraft.follow(["corridors", key], corridor);
    return;
  }

  if (layerDraft.path[1] !== layer.key) write(removal, "");
  write(part("h2", layerForm), name);
  write(part(".hint", layerForm), `${layer.key} · ${layer.map}`);
  write(part(".problem", layerForm), problem ?? "");
  layerDraft.follow(["layers", layer.key], layer);

  const path = ["layers", layer.key, "waypoints"];
  const [x, y, z] = layer.spawn?.position ?? [];
  waypointDraft.follow(path, { x, y, z, radius: 2 });
  listWaypoints((layer.waypoints ?? []).map((waypoint) => ({ path: [...path, waypoint.key], waypoint })));
}

/** @param {Draft} draft */
async function addWaypoint(draft) {
  const { x, y, z, name, ...rest } = draft.values();
  await edit("POST", draft.path, { ...rest, name: name ?? undefined, position: [x, y, z] });
  draft.revert();
  return `Added ${rest.key}.`;
}

/** @type {(rows: {path: string[], waypoint: Waypoint}[]) => void} */
const listWaypoints = keyedList(
  part("#waypoint-list"),
  ({ path }) => JSON.stringify(path),
  ({ path, waypoint: { key } }) => {
    const template = find("#waypoint-template", HTMLTemplateElement);
    const element = set(part("details", document.importNode(template.content, true)), { "data-waypoint": key });
    const form = find("form", HTMLFormElement, element);
    const draft = new Draft(form);
    confirmFirst(part(".remove", form), () =>
      attempt(form, async () => {
        await edit("DELETE", path);
        write(removal, `Removed ${key}.`); // The waypoint's own form is about to go.
        return "";
      }),
    );
    return {
      element,
      update({ waypoint }) {
        const traits = [`${waypoint.radius} m`, waypoint.unlockedByDefault && "unlocked", waypoint.global && "global"];
        write(part("summary b", element), waypoint.name ?? key);
        write(part("summary .hint", element), traits.filter(Boolean).join(" · "));
        set(part("summary", element), { title: `${key} at ${waypoint.position.join(", ")}` });
        draft.follow(path, waypoint);
      },
    };
  },
);

/** Makes a button act on its second click. @type {(button: HTMLElement, action: () => void) => void} */
function confirmFirst(button, action) {
  const label = button.textContent ?? "";
  const arm = (/** @type {boolean} */ isArmed) =>
    write(set(button, { "data-armed": isArmed }), isArmed ? `${label} for good?` : label);
  button.addEventListener("blur", () => arm(false));
  button.addEventListener("click", () => {
    const wasArmed = button.hasAttribute("data-armed");
    arm(!wasArmed);
    if (wasArmed) action();
  });
}
