import { randomInt, randomUUID } from "node:crypto";
import { digest } from "../text/digest.ts";

/** Unique and in time order, so that an index on it grows only at its end. */
export function newId(): string {
  const random = randomUUID();
  return `${Date.now().toString(16).padStart(12, "0")}${random.slice(0, 8)}${random.slice(24)}`;
}

// Without the letters and digits that are taken for each other.
const TYPEABLE = "abcdefghjkmnpqrstuvwxyz23456789";

export const shortId = (): string => Array.from({ length: 8 }, () => TYPEABLE[randomInt(TYPEABLE.length)]).join("");

/** A proxy's sessions are named after a folder and a day, which nobody wants to type. */
export const listedId = (session: string): string =>
  /^\w[\w.-]{0,47}$/.test(session) ? session : digest(JSON.stringify(session)).slice(0, 12);

/** Whether it may stand for a longer name, so that the records do not hold it. */
export const mayBeShortened = (session: string): boolean => /^[\da-f]{12}$/.test(session);
