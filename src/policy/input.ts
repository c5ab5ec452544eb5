import type { CedarValueJson, Type } from "@cedar-policy/cedar-wasm/nodejs";
import { isArray, isObject, type Json, type JsonLike, JsonNumber, member, pointerTo, toJson } from "../text/json.ts";
import { isMisspelling } from "../text/spelling.ts";
import type { FactType, FactTypes } from "./facts.ts";
import { type Reads, readsUnder } from "./reads.ts";

/** An argument that a policy reads has no exact Cedar value. */
export class NoCedarValue extends Error {}

const MAX_DEPTH = 24;
// Cedar reads an object with one of these keys as an entity or a function call.
const RESERVED_KEYS = ["__entity", "__extn", "__expr"];

/** The one schema that describes a value, looking through local references and "this or null". */
function plainSchema(schema: Json | undefined, root: Json | undefined, hops = 0): Json | undefined {
  if (hops > MAX_DEPTH) return undefined;
  const reference = member(schema, "$ref");
  if (typeof reference === "string") return plainSchema(member(root, ...reference.split("/").slice(1)), root, hops + 1);
  const options = member(schema, "anyOf") ?? member(schema, "oneOf") ?? member(schema, "allOf");
  if (member(schema, "type") !== undefined || !isArray(options)) return schema;
  const real = options.filter((option) => member(option, "type") !== "null");
  return real.length === 1 ? plainSchema(real[0], root, hops + 1) : undefined;
}

function typeName(schema: Json | undefined): Json | undefined {
  const [type, choices] = [member(schema, "type"), member(schema, "enum")];
  const names = (isArray(type) ? type : [type]).filter((name) => name !== "null");
  if (type === undefined && isArray(choices) && choices.every((choice) => typeof choice === "string")) return "string";
  return type === undefined && member(schema, "properties") ? "object" : names.length === 1 ? names[0] : undefined;
}

/** With any of these, a schema may let in keys that its `properties` do not list. */
const MORE_KEYS = ["additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "if", "dependentSchemas"];

export interface UndeclaredKey {
  readonly key: string;
  /** The keys that the schema does declare in its place. */
  readonly declared: readonly string[];
}

/** The first step of a path into the arguments that the schema rules out. Arrays are looked through. */
export function undeclaredKey(
  declared: Json | undefined,
  path: readonly string[],
  root = declared,
): UndeclaredKey | undefined {
  const outer = plainSchema(declared, root);
  const schema = typeName(outer) === "array" ? plainSchema(member(outer, "items"), root) : outer;
  const [properties, [key, ...rest]] = [member(schema, "properties"), path];
  if (key === undefined || !isObject(properties) || properties.has(path.join("."))) return undefined;
  if (properties.has(key)) return undeclaredKey(properties.get(key), rest, root);
  const keys = [...properties.keys()];
  const isOpen = MORE_KEYS.some((keyword) => (member(schema, keyword) ?? false) !== false);
  return isOpen && !keys.some((name) => isMisspelling(key, name)) ? undefined : { key, declared: keys };
}

/** The host's facts as one schema, so that they become Cedar values just as arguments do. */
export function factsSchema(types: FactTypes): Json {
  const schemaOf = (type: FactType): JsonLike =>
    type === "strings" ? { type: "array", items: { type: "string" } } : { type };
  const properties = Object.fromEntries(Object.entries(types).map(([name, type]) => [name, schemaOf(type)]));
  return toJson({ type: "object", properties, required: Object.keys(types) });
}

/** For a tool with no schema: that of what policies read of one call. A whole number is what they take it for. */
export function schemaOfValue(value: Json, reads: Reads): JsonLike {
  if (value instanceof JsonNumber)
    return { type: reads.some(({ asDecimal }) => asDecimal) || scaled(value, 0) === undefined ? "number" : "integer" };
  if (isArray(value)) return { type: "array", items: schemaOfValue(value[0] ?? "", reads) };
  if (!isObject(value)) return { type: typeof value };
  const read = [...value].filter(([key, item]) => item !== null && readsUnder(reads, key).length > 0);
  const properties = Object.fromEntries(read.map(([key, item]) => [key, schemaOfValue(item, readsUnder(reads, key))]));
  return { type: "object", properties, required: Object.keys(properties) };
}

const SCALARS: Readonly<Record<string, Type<string>>> = {
  string: { type: "String" },
  integer: { type: "Long" },
  boolean: { type: "Boolean" },
  number: { type: "Extension", name: "decimal" },
};

/** The Cedar type of what policies read of a value, or `undefined` where its schema gives it no single type. */
export function cedarType(
  declared: Json | undefined,
  reads: Reads,
  root = declared,
  budget = { nodes: 2000 },
  depth = 0,
): Type<string> | undefined {
  const schema = plainSchema(declared, root);
  const name = typeName(schema);
  if (typeof name !== "string" || depth > MAX_DEPTH || budget.nodes-- < 0) return undefined;
  if (name === "array") {
    const element = cedarType(member(schema, "items"), reads, root, budget, depth + 1);
    return element && { type: "Set", element };
  }
  if (name !== "object") return Object.hasOwn(SCALARS, name) ? SCALARS[name] : undefined;
  const [properties, required] = [member(schema, "properties"), member(schema, "required")];
  const attributes = [...(isObject(properties) ? properties : [])].flatMap(([key, property]) => {
    const wanted = readsUnder(reads, key);
    const type = wanted.length > 0 && cedarType(property, wanted, root, budget, depth + 1);
    return type ? [[key, { ...type, required: isArray(required) && required.includes(key) }] as const] : [];
  });
  return { type: "Record", attributes: Object.fromEntries(attributes) };
}

/** The number with its point moved by `shift` places, if that is a whole number of sane size. */
function scaled({ text }: JsonNumber, shift: number): bigint | undefined {
  const [, sign, whole, fraction = "", exponent = "0"] =
    (text.length < 60 && /^(-?)(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(text)) || [];
  const power = Number(exponent) + shift - fraction.length;
  if (whole === undefined || Math.abs(power) > 60) return undefined;
  const [digits, factor] = [BigInt(`${sign}${whole}${fraction}`), 10n ** BigInt(Math.abs(power))];
  return power >= 0 ? digits * factor : digits % factor === 0n ? digits / factor : undefined;
}

function cedarNumber(number: JsonNumber, asDecimal: boolean, pointer: string): CedarValueJson {
  const whole = asDecimal ? undefined : scaled(number, 0);
  if (whole !== undefined && Number.isSafeInteger(Number(whole))) return Number(whole);
  // Rounding could carry a value across a policy's limit.
  const units = scaled(number, 4);
  if (units === undefined || BigInt.asIntN(64, units) !== units) {
    throw new NoCedarValue(`a policy reads ${pointer}, which has too many digits: use at most four decimal places`);
  }
  const digits = (units < 0n ? -units : units).toString().padStart(5, "0");
  return { __extn: { fn: "decimal", arg: `${units < 0n ? "-" : ""}${digits.slice(0, -4)}.${digits.slice(-4)}` } };
}

/** The parts of the arguments that policies read, as Cedar values. A null counts as absent. */
export function cedarValue(
  value: Json,
  declared: Json | undefined,
  reads: Reads,
  root = declared,
  pointer = "",
  depth = 0,
): CedarValueJson {
  if (depth > MAX_DEPTH)
    throw new NoCedarValue(`a policy reads an argument that nests deeper than ${MAX_DEPTH} levels`);
  if (!isObject(value) && reads.every((read) => read.presenceOnly && read.path.length === 0)) return true;
  if (value === null || typeof value !== "object") return value;
  const schema = plainSchema(declared, root);
  if (value instanceof JsonNumber) return cedarNumber(value, typeName(schema) === "number", pointer);
  if (isArray(value)) {
    return value
      .filter((item) => item !== null)
      .map((item) => cedarValue(item, member(schema, "items"), reads, root, pointer, depth + 1));
  }
  const attributes = [...value].flatMap(([key, item]) => {
    const wanted = readsUnder(reads, key);
    if (item === null || wanted.length === 0) return [];
    if (RESERVED_KEYS.includes(key)) throw new NoCedarValue(`a policy reads an argument with the reserved key ${key}`);
    const property = member(schema, "properties", key);
    return [
      [key, cedarValue(item, property, wanted, root, property ? pointerTo(pointer, key) : pointer, depth + 1)] as const,
    ];
  });
  return Object.fromEntries(attributes);
}
