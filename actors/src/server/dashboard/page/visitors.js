// The list of visitors who are online.

import { edit } from "./api.js";
import { count, find, html, keyedList, part, set, write } from "./dom.js";
import { attempt } from "./forms.js";

const MAX_LISTED = 50;

const panel = part("#visitors");
const search = find("input", HTMLInputElement, panel);

/** @type {(visitors: Visitor[], layers: LayerStatus[]) => void} */
export function showVisitors(visitors, layers) {
  const names = new Map(layers.map(({ layer, name }) => [layer.key, name]));
  const wanted = search.value.trim().toLowerCase();
  const found = visitors
    .map((visitor) => ({ visitor, place: names.get(visitor.layer) ?? visitor.layer }))
    .filter(({ visitor, place }) => `${visitor.name}\n${place}`.toLowerCase().includes(wanted))
    // A steady order keeps the wrong visitor's button from sliding under the pointer.
    .sort((a, b) => (a.visitor.id < b.visitor.id ? -1 : 1));
  listRows(found.slice(0, MAX_LISTED));

  const nobody = visitors.length ? "Nobody matches." : "Nobody is online.";
  const more = found.length > MAX_LISTED ? `The first ${MAX_LISTED} of ${count(found.length)}.` : "";
  write(part(":scope > .hint", panel), found.length ? more : nobody);
}

/** @type {(rows: {visitor: Visitor, place: string}[]) => void} */
const listRows = keyedList(
  part("ul", panel),
  ({ visitor }) => visitor.id,
  ({ visitor: { id } }) => {
    const [name, detail] = [html("b"), html("small")];
    const button = html("button", { type: "button", class: "quiet remove" }, "Send away");
    button.addEventListener("click", () =>
      attempt(panel, async () => {
        await edit("DELETE", ["visitors", String(id)]);
        return `Sent ${name.textContent} away.`;
      }),
    );
    const element = html("li", { "data-online": id }, name, detail, button);
    return {
      element,
      update({ visitor, place }) {
        set(element, { title: `${visitor.name}\nUnlocked: ${visitor.unlocked.join(", ") || "nothing"}` });
        set(button, { "aria-label": `Send away ${visitor.name}` });
        write(name, visitor.name);
        write(detail, visitor.isGuide ? `Guide · ${place}` : place);
      },
    };
  },
);
