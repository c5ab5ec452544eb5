/** A JSON number as it was written, so that no digit is lost on the way through. */
export class JsonNumber {
  readonly text: string;
  constructor(text: string) {
    this.text = text;
  }
  /** The nearest double. */
  get value(): number {
    return Number(this.text);
  }
}

/** Objects are maps: they keep key order, even for keys like "2", and have no prototype to confuse. */
export type JsonObject = ReadonlyMap<string, Json>;
export type Json = null | boolean | string | JsonNumber | readonly Json[] | JsonObject;

/** JSON as `JSON.parse` gives it. */
export type Plain = null | boolean | string | number | readonly Plain[] | PlainObject;
export type PlainObject = { readonly [key: string]: Plain };

export const isObject = (json: Json | undefined): json is JsonObject => json instanceof Map;
export const isArray = (json: Json | undefined): json is readonly Json[] => Array.isArray(json);

/** The value under a chain of keys, if every step is an object that has it. */
export function member(json: Json | undefined, ...keys: readonly string[]): Json | undefined {
  let found = json;
  for (const key of keys) found = isObject(found) ? found.get(key) : undefined;
  return found;
}

/** A copy with one member set, in its old place if it had one. */
export const withMember = (object: JsonObject, key: string, value: Json): JsonObject => new Map(object).set(key, value);

/** A copy in which the value at `keys`, if there is one, is replaced. */
export function withReplaced(json: JsonObject, [key = "", ...rest]: readonly string[], value: Json): JsonObject {
  const inner = json.get(key);
  if (inner === undefined) return json;
  if (rest.length === 0) return withMember(json, key, value);
  return isObject(inner) ? withMember(json, key, withReplaced(inner, rest, value)) : json;
}

/** Extends a JSON Pointer (RFC 6901) by one step. */
export function pointerTo(parent: string, step: string | number): string {
  const plain = typeof step === "number" || !(step.includes("~") || step.includes("/"));
  return `${parent}/${plain ? step : step.replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

// Some line readers split at these, which would turn one message into two.
const LINE_SEPARATORS = /[\u0085\u2028\u2029]/g;
const PLAIN = /^[ !#-[\]-~]*$/;
const quote = (text: string): string =>
  text.length < 200 && PLAIN.test(text)
    ? `"${text}"`
    : JSON.stringify(text).replace(
        LINE_SEPARATORS,
        (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
      );

/** Digests carry this, so that a later form can never be mistaken for this one. */
export const CANONICAL_VERSION = 1;

/** The canonical form: one line, no spaces, one spelling for each string; order and number text as written. */
export function canonical(json: Json): string {
  if (typeof json === "string") return quote(json);
  if (json === null || typeof json === "boolean") return String(json);
  if (json instanceof JsonNumber) return json.text;
  if (isArray(json)) return `[${json.map(canonical).join(",")}]`;
  // Joined, not added up: a sum of strings keeps all its parts alive, which a large message pays for in collections.
  const members: string[] = [];
  json.forEach((value, key) => void members.push(`${quote(key)}:${canonical(value)}`));
  return `{${members.join(",")}}`;
}

/** Rounds numbers and may reorder keys: fit for reading, never for forwarding. */
export function toPlain(json: Json): Plain {
  if (json === null || typeof json !== "object") return json;
  if (json instanceof JsonNumber) return json.value;
  if (isArray(json)) return json.map(toPlain);
  return Object.fromEntries(Array.from(json, ([key, value]) => [key, toPlain(value)]));
}

/** What `toJson` takes: plain values and parsed ones, in any mix. Members that are `undefined` are left out. */
export type JsonLike = Json | number | readonly JsonLike[] | { readonly [key: string]: JsonLike | undefined };

/** For values that our own code builds. Anything from outside goes through `parseJson`. */
export function toJson(value: JsonLike): Json {
  if (typeof value === "number") return Number.isFinite(value) ? new JsonNumber(String(value)) : null;
  if (value === null || typeof value !== "object" || value instanceof JsonNumber || value instanceof Map) return value;
  if (Array.isArray(value)) return value.map(toJson);
  const object = new Map<string, Json>();
  for (const [key, item] of Object.entries(value)) if (item !== undefined) object.set(key, toJson(item));
  return object;
}

/** Whether any string value passes `test`. It stops at the first that does. */
export function someString(json: Json, test: (text: string) => boolean): boolean {
  if (typeof json === "string") return test(json);
  if (isArray(json) || isObject(json)) for (const item of json.values()) if (someString(item, test)) return true;
  return false;
}

/** Calls `visit` with every string, number, boolean and null, and the pointer to it. */
export function forEachLeaf(
  json: Json,
  visit: (leaf: Exclude<Json, JsonObject | readonly Json[]>, pointer: string) => void,
  pointer = "",
): void {
  if (isArray(json)) for (const [index, item] of json.entries()) forEachLeaf(item, visit, `${pointer}/${index}`);
  else if (isObject(json)) for (const [key, item] of json) forEachLeaf(item, visit, pointerTo(pointer, key));
  else visit(json, pointer);
}
