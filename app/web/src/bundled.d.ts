// The constants that `bundle.js` defines.

/** Each language's messages, by id. */
declare const CATALOGUES: Record<string, Record<string, string>>;
declare const STYLE_SHEET: string;
declare const PLAIN_WORKER: string;
declare const PLAIN_MODULE: string;
declare const FULL_WORKER: string;
declare const FULL_MODULE: string;
declare const OBJECTS_WORKER: string;
declare const OBJECTS_MODULE: string;
