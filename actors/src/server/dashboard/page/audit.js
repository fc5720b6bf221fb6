// The audit trail, newest first. Polling brings the newest page, and the button adds older ones beneath it.

import { get } from "./api.js";
import { html, keyedList, messageOf, part, write } from "./dom.js";

const PAGE = 50;
const MAX_KEPT = 2000;
const TIME = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

const older = part("#older");
/** @type {AuditEntry[]} */
let entries = [];

/** @type {(before?: number) => Promise<AuditEntry[]>} */
export const loadAudit = (before) =>
  get(["audit"], { limit: `${PAGE}`, ...(before !== undefined && { before: `${before}` }) });

/** @param {AuditEntry[]} newest */
export function showAudit(newest) {
  // Without an overlap there may be a gap, so the trail starts afresh from the newest page.
  const overlap = entries.findIndex(({ id }) => id === newest.at(-1)?.id);
  const merged = overlap < 0 ? newest : [...newest, ...entries.slice(overlap + 1)];
  const kept = Math.max(MAX_KEPT, entries.length);
  if (overlap < 0 || merged.length > kept) older.hidden = merged.length < PAGE;
  entries = merged.slice(0, kept);
  listEntries(entries);
}

older.addEventListener("click", async () => {
  const alert = part("#audit [role=alert]");
  const before = entries.at(-1)?.id;
  write(alert, "");
  try {
    const page = await loadAudit(before);
    if (entries.at(-1)?.id !== before) return;
    entries.push(...page);
    older.hidden = page.length < PAGE;
    listEntries(entries);
  } catch (error) {
    write(alert, messageOf(error));
  }
});

/** @type {(entries: AuditEntry[]) => void} */
const listEntries = keyedList(
  part("#audit ol"),
  ({ id }) => id,
  ({ id, at, by, action, subject, detail }) => ({
    element: html(
      "li",
      { "data-entry": id, "data-action": action },
      html("time", { datetime: new Date(at).toISOString() }, TIME.format(at)),
      html("p", {}, html("code", {}, action), " ", html("b", {}, subject), " by ", html("bdi", {}, by)),
      html("small", {}, detail),
    ),
  }),
);
