// Keeps the page in touch with the server: signing in and out, polling, and saying when either fails.

import { events, hasStatus, room, token } from "./api.js";
import { find, html, messageOf, part, write } from "./dom.js";

const RETRY_MILLIS = 2000;

const form = part("#sign-in");
const input = find("#token", HTMLInputElement);
const dashboard = part("#dashboard");
const signOut = part("#sign-out");
const trouble = part("#trouble");

/** What is wrong, for each poll whose last round failed. @type {Map<object, unknown>} */
const failures = new Map();
/** Counts sign-ins and edits. An answer asked for before the latest of them is out of date. */
let generation = 0;

/**
 * Loads and shows over and over, one request at a time, while the tab is visible and nobody needs to sign in.
 * @template T
 * @param {number} pauseMillis
 * @param {() => Promise<T>} load
 * @param {(loaded: T) => void} show
 */
export async function poll(pauseMillis, load, show) {
  let wake = () => {};
  events.addEventListener("wake", () => wake());
  for (;;) {
    const asked = generation;
    if (!document.hidden && form.hidden) {
      try {
        const loaded = await load();
        if (asked !== generation) continue;
        failures.delete(load);
        show(loaded);
      } catch (error) {
        if (asked !== generation) continue;
        if (hasStatus(error, 401, 403)) askForToken(error);
        else failures.set(load, error);
      }
      showTrouble();
    }
    await new Promise((resolve) => {
      wake = () => resolve(undefined);
      setTimeout(resolve, failures.has(load) ? RETRY_MILLIS : pauseMillis);
    });
  }
}

/** Shows the dashboard, once there is something on it. */
export function reveal() {
  dashboard.hidden = false;
  signOut.hidden = !token.get();
}

function refresh() {
  generation++;
  events.dispatchEvent(new Event("wake"));
}

function showTrouble() {
  const [error] = failures.values();
  const text = error
    ? `${messageOf(error)} ${dashboard.hidden ? "Trying again…" : "Showing the last view and trying again…"}`
    : "";
  if ((trouble.firstChild?.textContent ?? "") === text) return;
  write(trouble, text);
  if (hasStatus(error, 404) && room !== "main") trouble.append(html("a", { href: "?" }, "Open the main room"));
}

/** @param {unknown} error */
function askForToken(error) {
  const isFirstVisit = dashboard.hidden && hasStatus(error, 401);
  const withoutToken = isFirstVisit ? "" : messageOf(error);
  write(part("[role=alert]", form), token.get() ? `That token was refused. ${messageOf(error)}` : withoutToken);
  token.clear();
  failures.clear();
  generation++;
  dashboard.hidden = true;
  form.hidden = false;
  input.focus();
}

/** @param {string} secret */
function signIn(secret) {
  token.set(secret.trim());
  input.value = "";
  form.hidden = true;
  refresh();
}

function signInFromFragment() {
  // URLSearchParams would turn the "+" of a base64 token into a space.
  const secret = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (secret === null) return;
  history.replaceState(null, "", location.pathname + location.search);
  signIn(secret);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(input.value);
});
signOut.addEventListener("click", () => {
  token.clear();
  location.reload(); // Leaves nothing of the world in the page.
});
events.addEventListener("edit", refresh);
document.addEventListener("visibilitychange", refresh);
window.addEventListener("hashchange", signInFromFragment);
signInFromFragment();
