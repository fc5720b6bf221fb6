// Ties a form to a record that others may be changing too. A field follows the server until somebody touches it, and
// only touched fields are sent, so two people can edit different fields of one record.

import { edit } from "./api.js";
import { messageOf, part, write } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLSelectElement} Field */

export class Draft {
  /** What each field held when it last agreed with the server. @type {Map<Field, string>} */
  #agreed = new Map();
  /** @type {Record<string, unknown>} */
  #record = {};
  /** @type {string[]} */
  #path = [];
  #form;
  #fields;

  /**
   * @param {HTMLFormElement} form
   * @param {(draft: Draft) => Promise<string>} submit Returns the confirmation.
   */
  constructor(form, submit = (draft) => draft.#patch()) {
    this.#form = form;
    this.#fields = /** @type {Field[]} */ ([...form.querySelectorAll("input, select")]);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      attempt(form, () => submit(this));
    });
    form.addEventListener("reset", (event) => {
      event.preventDefault();
      this.revert();
    });
    form.addEventListener("input", () => write(part("[role=status]", form), ""));
  }

  get path() {
    return this.#path;
  }

  /** @type {(path: string[], record: Record<string, unknown>) => void} */
  follow(path, record) {
    const isAnother = JSON.stringify(path) !== JSON.stringify(this.#path);
    this.#path = path;
    this.#record = record;
    if (isAnother) this.revert();
    else this.#fill(this.#fields.filter((field) => !this.#isTouched(field) && field !== document.activeElement));
  }

  revert() {
    this.#fill(this.#fields);
    report(this.#form, "", "");
  }

  /** The fields' values as the API takes them, with `null` for an empty one. */
  values(fields = this.#fields) {
    return Object.fromEntries(fields.map((field) => [field.name, parse(field)]));
  }

  async #patch() {
    const path = this.#path;
    const touched = this.#fields.filter((field) => this.#isTouched(field));
    if (touched.length === 0) return "Nothing has changed.";
    const sent = touched.map(textOf);
    await edit("PATCH", path, this.values(touched));
    if (String(path) !== String(this.#path)) return "";
    for (const [i, field] of touched.entries()) this.#agreed.set(field, sent[i]);
    return "Saved.";
  }

  /** @param {Field} field */
  #isTouched(field) {
    return textOf(field) !== this.#agreed.get(field);
  }

  /** @param {Field[]} fields */
  #fill(fields) {
    for (const field of fields) {
      const value = this.#record[field.name];
      if (isCheckbox(field)) field.checked = Boolean(value);
      else field.value = Array.isArray(value) ? value.join(", ") : String(value ?? "");
      this.#agreed.set(field, textOf(field));
    }
  }
}

/**
 * Runs one action at a time for a part of the page, and reports there how it went.
 * @type {(where: HTMLElement, action: () => Promise<string>) => Promise<void>}
 */
export async function attempt(where, action) {
  if (where.hasAttribute("aria-busy")) return;
  where.setAttribute("aria-busy", "true");
  report(where, "", "");
  try {
    report(where, await action(), "");
  } catch (error) {
    report(where, "", messageOf(error));
  }
  where.removeAttribute("aria-busy");
}

/** @type {(where: HTMLElement, confirmation: string, problem: string) => void} */
function report(where, confirmation, problem) {
  write(part("[role=status]", where), confirmation);
  write(part("[role=alert]", where), problem);
}

/**
 * @param {Field} field
 * @returns {field is HTMLInputElement & {type: "checkbox"}}
 */
const isCheckbox = (field) => field.type === "checkbox";

/** @type {(field: Field) => string} */
const textOf = (field) => (isCheckbox(field) ? String(field.checked) : field.value);

/** @param {Field} field */
function parse(field) {
  if (isCheckbox(field)) return field.checked;
  const text = field.value.trim();
  if (text === "") return null;
  if (field.type === "number") return Number(text);
  if (!field.hasAttribute("data-list")) return text;
  return text.split(/\s*,\s*/).filter(Boolean);
}
