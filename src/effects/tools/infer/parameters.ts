import { isArray, isObject, type Json, type JsonObject, member } from "../../../text/json.ts";
import { singular, wordsOf } from "./vocabulary.ts";

/** An argument, or a member of one, as its schema declares it. */
export interface Parameter {
  /** The keys that lead to it. Arrays add no step. */
  readonly keys: readonly string[];
  /** The last key's words in the singular, joined by `_`. */
  readonly name: string;
  /** A boolean, or one of a fixed list of values: it cannot name something of the caller's choice. */
  readonly isFixedChoice: boolean;
  readonly numeric: boolean;
  readonly hasMembers: boolean;
  readonly choices: readonly string[];
  readonly format: string;
  readonly description: string;
}

const LIMITS = { depth: 4, schemas: 2000, description: 200 } as const;

export const textOf = (json: Json | undefined): string => (typeof json === "string" ? json : "");
const listOf = (json: Json | undefined): readonly Json[] => (isArray(json) ? json : json === undefined ? [] : [json]);

export function parametersOf(root: Json | undefined): Parameter[] {
  const parameters: Parameter[] = [];
  let budget = LIMITS.schemas;

  /** The schema with all that it refers to, offers as an alternative, or holds as items. */
  function formsOf(schema: Json): JsonObject[] {
    const forms = new Set<JsonObject>(isObject(schema) ? [schema] : []);
    for (const form of forms) {
      if (budget-- < 0) break;
      const reference = textOf(form.get("$ref"));
      const target = reference.startsWith("#/") ? member(root, ...reference.split("/").slice(1, 8)) : undefined;
      if (isObject(target)) forms.add(target);
      for (const key of ["anyOf", "oneOf", "allOf", "items"]) {
        for (const inner of listOf(form.get(key))) if (isObject(inner)) forms.add(inner);
      }
    }
    return [...forms];
  }

  // Breadth first, so that a deep schema cannot use up the budget before the top level is read.
  const queue = [{ forms: formsOf(root ?? null), keys: [] as readonly string[] }];
  for (const parent of queue) {
    if (budget < 0 && parent.keys.length > 0) break;
    for (const form of parent.forms) {
      const properties = form.get("properties");
      for (const [key, schema] of isObject(properties) ? properties : []) {
        const next = { forms: formsOf(schema), keys: [...parent.keys, key] };
        const descends = next.keys.length < LIMITS.depth && budget > 0;
        const parameter = describe(next.keys, next.forms, descends);
        parameters.push(parameter);
        if (parameter.hasMembers) queue.push(next);
      }
    }
  }
  return parameters;
}

function describe(keys: readonly string[], forms: readonly JsonObject[], descends: boolean): Parameter {
  const all = (key: string): string[] => forms.flatMap((form) => listOf(form.get(key))).map(textOf);
  const types = all("type").filter((type) => type !== "null" && type !== "array");
  const only = (...names: string[]): boolean => types.length > 0 && types.every((type) => names.includes(type));
  const choices = [...all("enum"), ...all("const")];
  const free = forms.some((form) => form.get("type") === "string" && !form.has("enum") && !form.has("const"));
  return {
    keys,
    name: wordsOf(keys.at(-1) ?? "")
      .map(singular)
      .join("_"),
    isFixedChoice: only("boolean") || (choices.length > 0 && !free),
    numeric: only("number", "integer"),
    hasMembers: descends && forms.some((form) => form.has("properties")),
    choices,
    format: all("format")[0] ?? "",
    description: (all("description")[0] ?? "").slice(0, LIMITS.description).toLowerCase(),
  };
}
