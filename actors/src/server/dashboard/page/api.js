// Talks to the admin API. Every address is relative, so a host may mount the dashboard under any prefix.

const TOKEN_KEY = `enfilade-admin-token:${location.pathname}`;
const TIMEOUT_MILLIS = 15_000;

/** The room is part of the page's address, so nothing shown or typed in one room can carry over to another. */
export const room = new URLSearchParams(location.search).get("room") || "main";

/** Announces "edit" after each accepted change. */
export const events = new EventTarget();

export const token = {
  get: () => sessionStorage.getItem(TOKEN_KEY),
  set: (/** @type {string} */ value) => sessionStorage.setItem(TOKEN_KEY, value),
  clear: () => sessionStorage.removeItem(TOKEN_KEY),
};

export class ApiError extends Error {
  /**
   * @param {number} status 0 when there was no answer.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @type {(error: unknown, ...statuses: number[]) => boolean} */
export const hasStatus = (error, ...statuses) => error instanceof ApiError && statuses.includes(error.status);

/** @type {(path: string[], query?: Record<string, string>) => Promise<any>} */
export const get = async (path, query) => JSON.parse(await request("GET", path, { query }));

/** @type {(method: "POST" | "PATCH" | "DELETE", path: string[], body?: object) => Promise<void>} */
export async function edit(method, path, body) {
  await request(method, path, { body });
  events.dispatchEvent(new Event("edit"));
}

/**
 * @param {string} method
 * @param {string[]} path The segments after `api/`, not yet encoded.
 * @param {{query?: Record<string, string>, body?: object}} options
 */
export async function request(method, path, { query, body } = {}) {
  // Browsers resolve these even when encoded, which would aim the request at the parent.
  if (path.includes(".") || path.includes("..")) throw new Error("A key of only dots cannot be used in an address.");
  const url = `api/${path.map(encodeURIComponent).join("/")}?${new URLSearchParams({ room, ...query })}`;

  const headers = new Headers(body && { "Content-Type": "application/json" });
  const secret = token.get();
  if (secret && /[^ -~]/.test(secret)) throw new ApiError(401, "A token holds only printable ASCII characters.");
  if (secret) headers.set("Authorization", `Bearer ${secret}`);

  const signal = AbortSignal.timeout(TIMEOUT_MILLIS);
  const [response, text] = await fetch(url, { method, headers, body: JSON.stringify(body), cache: "no-store", signal })
    .then((response) => Promise.all([response, response.text()]))
    .catch(() => Promise.reject(new ApiError(0, "The server cannot be reached.")));
  if (response.ok) return text;
  throw new ApiError(response.status, messageIn(text) ?? `The server answered with status ${response.status}.`);
}

/** @type {(body: string) => string | undefined} */
function messageIn(body) {
  try {
    return JSON.parse(body).message;
  } catch {
    return undefined; // A proxy's error page, say.
  }
}
