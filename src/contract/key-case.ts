import { type ArgumentFault, fault, within } from "./fault.ts";

const NON_ASCII = /\P{ASCII}/u;

// Simple folding never changes the number of characters: "ß" is not "SS".
const single = (changed: string, original: string): string => ([...changed].length === 1 ? changed : original);

function foldCharacter(character: string): string {
  const lower = single(character.toLowerCase(), character);
  return single(lower.toUpperCase(), lower);
}

/** Equal for two keys that Go's `encoding/json` reads into one field, such as `k`, `K` and the Kelvin sign. */
export const foldCase = (key: string): string =>
  NON_ASCII.test(key) ? Array.from(key, foldCharacter).join("") : key.toUpperCase();

const VARIANT = "this name differs from another only in case; spell it exactly as declared, once";

export const caseVariant = (key: string): ArgumentFault => within(key, fault("ARG_CASE_VARIANT", VARIANT));
