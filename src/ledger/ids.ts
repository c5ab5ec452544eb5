import { randomInt, randomUUID } from "node:crypto";

/** Unique and in time order, so that an index on it grows only at its end. */
export function newId(): string {
  const random = randomUUID();
  return `${Date.now().toString(16).padStart(12, "0")}${random.slice(0, 8)}${random.slice(24)}`;
}

// Without the letters and digits that are taken for each other.
const TYPEABLE = "abcdefghjkmnpqrstuvwxyz23456789";

export const shortId = (): string => Array.from({ length: 8 }, () => TYPEABLE[randomInt(TYPEABLE.length)]).join("");
