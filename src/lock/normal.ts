import { digest } from "../text/digest.ts";
import { canonical, isArray, isObject, type Json, JsonNumber, type JsonObject } from "../text/json.ts";

const NUMBER_PARTS = /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i;

/** A number's exact value in one spelling: its significant digits and a power of ten. */
function exactly(text: string): string {
  const [, sign = "", whole = "", fraction = "", exponent = "0"] = NUMBER_PARTS.exec(text) ?? [];
  const digits = (whole + fraction).replace(/^0+/, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  if (end === 0) return "0";
  const power = BigInt(exponent) + BigInt(digits.length - end - fraction.length);
  return `${sign}${digits.slice(0, end)}${power === 0n ? "" : `e${power}`}`;
}

function normalNumber({ text, value }: JsonNumber): JsonNumber {
  const [usual, exact] = [String(value), exactly(text)];
  return new JsonNumber(usual === text || (Number.isFinite(value) && exactly(usual) === exact) ? usual : exact);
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
