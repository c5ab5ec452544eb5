import { decimal, LONGEST_NUMBER, scale } from "../contract/decimal.ts";
import { HOLDS_DATA, HOLDS_NAMES } from "../contract/schema/references.ts";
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

/** `enumNames` and the like explain an `enum` by position, so its order then matters. */
function isSet(keyword: string, schema: JsonObject): boolean {
  if (keyword === "enum")
    return ![...schema].some(([key, value]) => key !== "enum" && /enum/i.test(key) && isArray(value));
  return keyword === "required" || keyword === "type";
}

const sorted = (items: readonly Json[]): Json[] =>
  items
    .map((item) => [canonical(item), item] as const)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, item]) => item);

const mapValues = (object: JsonObject, change: (value: Json, key: string) => Json): JsonObject =>
  new Map(Array.from(object, ([key, value]) => [key, change(value, key)]));

function sortSetsInSchema(schema: Json): Json {
  if (isArray(schema)) return schema.map(sortSetsInSchema);
  if (!isObject(schema)) return schema;
  return mapValues(schema, (value, keyword) => {
    if (isArray(value) && isSet(keyword, schema)) return sorted(value);
    if (HOLDS_NAMES.has(keyword) && isObject(value)) return mapValues(value, sortSetsInSchema);
    return HOLDS_DATA.has(keyword) ? value : sortSetsInSchema(value);
  });
}

/** Of a tool's definition, or of a lock entry that holds one. */
function sortSets(json: Json): Json {
  if (!isObject(json)) return json;
  return mapValues(json, (value, key) => {
    if (key === "inputSchema" || key === "outputSchema") return sortSetsInSchema(value);
    return key === "definition" ? sortSets(value) : value;
  });
}

/** `normal`, with a tool's `required`, `enum` and `type` lists sorted: many servers write a set in a new order each time. */
export const comparable = (json: Json): Json => sortSets(normal(json));

/** Covers the whole definition, unknown keys included: a model may read any of it. */
export const toolDigest = (definition: Json): string => digest(canonical(comparable(definition)));
