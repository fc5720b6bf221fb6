// The world's name and totals, the choice of room, and the download.

import { request } from "./api.js";
import { count, find, html, keyedList, messageOf, part, write } from "./dom.js";

const roomSelect = find("#room", HTMLSelectElement);
const download = part("#download");

/** @type {(rooms: Overview["rooms"]) => void} */
const listRooms = keyedList(
  roomSelect,
  (room) => room.name,
  ({ name }) => {
    const element = html("option", { value: name });
    return { element, update: ({ visitors }) => write(element, `Room ${name} · ${count(visitors)}`) };
  },
);

/** @param {Overview} overview */
export function showHeader({ name, room, rooms, edits }) {
  document.title = `${name} · Enfilade`;
  write(part("#world-name"), name);
  write(part("#edits"), count(edits));
  if (document.activeElement === roomSelect) return; // Changing the options would disturb an open menu.
  listRooms(rooms);
  roomSelect.value = room;
}

/** @param {number} visitors */
export function showOnline(visitors) {
  write(part("#online"), count(visitors));
}

roomSelect.addEventListener("change", () => location.assign(`?${new URLSearchParams({ room: roomSelect.value })}`));

// A plain link could not carry the token.
download.addEventListener("click", async () => {
  const alert = part(".masthead [role=alert]");
  write(alert, "");
  try {
    const href = URL.createObjectURL(new Blob([await request("GET", ["world"])], { type: "application/json" }));
    html("a", { href, download: "world.json" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    write(alert, `The download failed. ${messageOf(error)}`);
  }
});
