import { type Refused, refuse } from "./refusal.ts";

// Each stage's constructor demands a key that only its own file holds, and leaves a private field.
// A cast, a copy, a subclass or a proxy has no such field, so `is` tells them from the real thing.

export function assertStageKey(given: symbol, key: symbol): void {
  if (given !== key) throw new TypeError("only its own stage can construct this");
}

export const isNonNullObject = (value: unknown): value is object => typeof value === "object" && value !== null;

const MAX_NAME_LENGTH = 1024;

export const isName = (name: unknown): name is string =>
  typeof name === "string" && name.length > 0 && name.length <= MAX_NAME_LENGTH && name.isWellFormed();

export const forged = (what: string): Refused =>
  refuse("authorization", "FORGED", `the ${what} was not made by its own stage`);

export const malformed = (what: string): Refused =>
  refuse("authorization", "CLAIM_INVALID", `the host gave an invalid ${what}`);

export const mismatched = (what: string): Refused =>
  refuse("authorization", "BINDING_MISMATCH", `the ${what} is not the one that was bound`);

export const otherBoundary = (): Refused =>
  refuse("authorization", "BOUNDARY_MISMATCH", "every part of a call must come from one host boundary");
