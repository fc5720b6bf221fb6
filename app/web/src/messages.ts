// The messages that the page shows by itself, from the same catalogues as the explorer's.

export type Translate = (id: string) => string;

/** The first of these languages that there is a catalogue for. */
export function chooseLanguage(tags: readonly string[]): string {
  return tags.map((tag) => tag.toLowerCase().split("-")[0] ?? "").find((tag) => Object.hasOwn(CATALOGUES, tag)) ?? "en";
}

export function translator(language: string): Translate {
  return (id) => CATALOGUES[language]?.[id] ?? CATALOGUES.en?.[id] ?? "";
}
