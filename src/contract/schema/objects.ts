import { isArray, isObject, type Json, type JsonObject, member } from "../../text/json.ts";
import { type ArgumentFault, fault, listed, within } from "../fault.ts";
import type { Keywords } from "./keywords.ts";
import type { SchemaNode, Validation } from "./node.ts";
import { compileSize, equalityKey } from "./scalars.ts";

const MISSING = fault("ARG_MISSING", "this argument is required");
const BAD_NAME = fault("ARG_UNDECLARED", "the schema does not allow this name");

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

export function undeclared(key: string, declared: readonly string[]): ArgumentFault {
  const folded = foldCase(key);
  if (declared.some((name) => name !== key && foldCase(name) === folded)) return caseVariant(key);
  return within(key, fault("ARG_UNDECLARED", `leave this out, and send only declared arguments${listed(declared)}`));
}

function onObjects(node: SchemaNode, check: (object: JsonObject, run: Validation) => ArgumentFault | undefined): void {
  node.checks.push((value, run) => (isObject(value) ? check(value, run) : undefined));
}

function firstMissing(
  names: readonly string[],
  object: JsonObject,
  mayLack?: (name: string) => boolean,
): ArgumentFault | undefined {
  const name = names.find((wanted) => !object.has(wanted) && !mayLack?.(wanted));
  return name === undefined ? undefined : within(name, MISSING);
}

function defaultsIn(keywords: Keywords): Map<string, Json> {
  const defaults = new Map<string, Json>();
  for (const [key, schema] of keywords.entries("properties") ?? []) {
    const value = member(schema, "default");
    if (value !== undefined) defaults.set(key, value);
  }
  return defaults;
}

function compileMembers(keywords: Keywords, node: SchemaNode, defaults: ReadonlyMap<string, Json>): void {
  const listing = keywords.entries("properties");
  const named = new Map(Array.from(listing ?? [], ([key, schema]) => [key, keywords.child(schema, "properties", key)]));
  const patterned = Array.from(keywords.entries("patternProperties") ?? [], ([source, schema]) => ({
    matches: keywords.at("patternProperties", () => keywords.compiler.pattern(source)),
    schema: keywords.child(schema, "patternProperties", source),
  }));
  const others = keywords.schema("additionalProperties");
  const forbidden = keywords.get("additionalProperties") === false;
  const declared = [...named.keys()];
  for (const key of declared) {
    node.properties.add(key);
    node.names.add(key);
  }
  node.keyPatterns.push(...patterned.map(({ matches }) => matches));
  // Generators write `properties: {}` for a free-form object. Only at the top does it mean "no arguments".
  node.closes = named.size > 0 || (listing !== undefined && keywords.pointer === "");
  node.takesOtherKeys = others !== undefined && !forbidden;
  if (named.size === 0 && patterned.length === 0 && !others) return;

  const defaultKeys = new Map(Array.from(defaults, ([key, value]) => [key, equalityKey(value)]));
  const isDefault = (key: string, value: Json, run: Validation): boolean =>
    defaultKeys.has(key) && run.takesDefault(key) && defaultKeys.get(key) === equalityKey(value, run.budget);

  onObjects(node, (object, run) => {
    run.budget.spend(object.size * patterned.length);
    for (const [key, value] of object) {
      const own = named.get(key);
      let judged = own !== undefined;
      let found = own && !isDefault(key, value, run) ? run.apply(own, value) : undefined;
      for (const { matches, schema } of patterned) {
        if (found || !matches(key, run.budget)) continue;
        judged = true;
        found = run.apply(schema, value);
      }
      if (!judged && forbidden) {
        run.budget.spend(declared.length);
        return undeclared(key, declared);
      }
      if (!judged && others) found = run.apply(others, value);
      if (found) return within(key, found);
    }
    return undefined;
  });
}

function compileDependencies(keywords: Keywords, node: SchemaNode): void {
  for (const keyword of ["dependencies", "dependentRequired", "dependentSchemas"]) {
    for (const [key, demand] of keywords.entries(keyword) ?? []) {
      node.names.add(key);
      if (isArray(demand)) {
        const names = keywords.names(keyword, demand);
        for (const name of names) node.names.add(name);
        onObjects(node, (object, run) => {
          run.budget.spend(1 + Math.min(names.length, object.size));
          return object.has(key) ? firstMissing(names, object) : undefined;
        });
      } else {
        const schema = keywords.child(demand, keyword, key);
        node.inPlace.push(schema);
        onObjects(node, (object, run) => {
          run.budget.spend(1);
          return object.has(key) ? run.apply(schema, object) : undefined;
        });
      }
    }
  }
}

export function compileObject(keywords: Keywords, node: SchemaNode): void {
  const defaults = defaultsIn(keywords);
  compileMembers(keywords, node, defaults);
  // Draft 3's `required: true`, on the property itself, is still published. It asserts nothing in later drafts.
  const list = typeof keywords.get("required") === "boolean" ? [] : (keywords.list("required") ?? []);
  const required = [...new Set(keywords.names("required", list))];
  for (const name of required) node.names.add(name);
  if (required.length > 0)
    onObjects(node, (object, run) => {
      run.budget.spend(defaults.size);
      return firstMissing(required, object, (name) => defaults.has(name) && run.takesDefault(name));
    });
  compileDependencies(keywords, node);
  compileSize(keywords, node, ["Properties", "members"], (value) => (isObject(value) ? value.size : undefined));
  const keySchema = keywords.schema("propertyNames");
  if (!keySchema) return;
  onObjects(node, (object, run) => {
    for (const key of object.keys()) if (run.apply(keySchema, key)) return within(key, BAD_NAME);
    return undefined;
  });
}

/** Must come after every keyword that applies a schema in place. */
export function compileUnevaluatedProperties(keywords: Keywords, node: SchemaNode): void {
  const rest = keywords.schema("unevaluatedProperties");
  if (!rest || node.takesOtherKeys) return;
  const forbidden = keywords.get("unevaluatedProperties") === false;
  node.takesOtherKeys = !forbidden;
  onObjects(node, (object, run) => {
    const beneath = run.beneath(node, object);
    for (const [key, value] of object) {
      if (node.properties.has(key) || node.keyPatterns.some((matches) => matches(key, run.budget))) continue;
      if (beneath.some((schema) => run.judges(schema, key))) continue;
      if (forbidden) return undeclared(key, []);
      const found = run.apply(rest, value);
      if (found) return within(key, found);
    }
    return undefined;
  });
}
