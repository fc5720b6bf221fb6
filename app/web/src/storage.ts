// What the browser keeps between visits. Where storage is forbidden or full, a visit goes on without it.

const PREFIX = "enfilade:";
const PROGRESS = "progress:";

export interface Preferences {
  language?: string;
  /** The name that other visitors see. */
  name?: string;
  isMuted?: boolean;
  hasJoystick?: boolean;
}

function read(key: string): string | null {
  try {
    return localStorage.getItem(PREFIX + key);
  } catch {
    return null;
  }
}

function write(key: string, value: string): void {
  try {
    localStorage.setItem(PREFIX + key, value);
  } catch {
    console.warn("This browser keeps nothing for the next visit");
  }
}

export function readPreferences(): Preferences {
  try {
    return { ...JSON.parse(read("preferences") ?? "{}") };
  } catch {
    return {};
  }
}

export function changePreferences(change: Preferences): void {
  write("preferences", JSON.stringify({ ...readPreferences(), ...change }));
}

/** The visitor's progress in every world of this origin, since a script may open any of them. */
export function readProgress(): Record<string, string> {
  try {
    const entries = Object.entries(localStorage).filter(([key]) => key.startsWith(PREFIX + PROGRESS));
    return Object.fromEntries(entries.map(([key, value]) => [key.slice((PREFIX + PROGRESS).length), value]));
  } catch {
    return {};
  }
}

export function writeProgress(world: string, progress: string): void {
  write(PROGRESS + world, progress);
}

/** The secret by which a server knows a visitor again. Each name in a link has its own, so two tabs can be two people. */
export function secretFor(server: string, name: string): string {
  const key = `secret:${server}#${name}`;
  const fresh = (): string => crypto.getRandomValues(new BigUint64Array(3)).join("-");
  const secret = read(key) ?? fresh();
  write(key, secret);
  return secret;
}
