import { decimal, LONGEST_NUMBER, scale } from "../contract/decimal.ts";
import { digest } from "../text/digest.ts";
import { canonical, isArray, isObject, type Json, JsonNumber, type JsonObject } from "../text/json.ts";

/** A number's exact value in one spelling: its significant digits and a power of ten. */
function exactly(text: string): string {
  const exact = decimal(text);
  if (exact.sign === 0) return "0";
  return `${exact.sign < 0 ? "-" : ""}${exact.digits}${scale(exact) === 0n ? "" : `e${scale(exact)}`}`;
}

function normalNumber(number: JsonNumber): JsonNumber {
  const { text, value } = number;
  const usual = String(value);
  if (usual === text || text.length > LONGEST_NUMBER) return number;
  const exact = exactly(text);
  return new JsonNumber(Number.isFinite(value) && exactly(usual) === exact ? usual : exact);
}

/** The same value with sorted keys and one spelling for each number, so that formatting makes no difference. */
export function normal(json: Json): Json {
  if (json instanceof JsonNumber) return normalNumber(json);
  if (isArray(json)) return json.map(normal);
  if (!isObject(json)) return json;
  return new Map([...json].sort(([a], [b]) => (a < b ? -1 : 1)).map(([key, value]) => [key, normal(value)]));
}

export const normalDigest = (json: Json): string => digest(canonical(normal(json)));

/** Covers the whole definition, unknown keys included: a model may read any of it. */
export const toolDigest = (definition: JsonObject): string => normalDigest(definition);
