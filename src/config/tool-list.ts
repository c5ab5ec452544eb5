import { Failure } from "../text/failure.ts";
import { isArray, isObject, type JsonObject, member } from "../text/json.ts";
import { JSON_LIMITS, parseJson } from "../text/parse-json.ts";
import { describeJsonFault } from "./json-fault.ts";
import { readTextFile } from "./read-file.ts";

/** A saved `tools/list`: the response, its result, or the bare array. */
export function readToolList(file: string): { name: string; definition: JsonObject }[] {
  const text = readTextFile(file, JSON_LIMITS.characters);
  const parsed = parseJson(text);
  if (!parsed.ok) throw new Failure(`${file}: ${describeJsonFault(text, parsed.fault)}`);
  const list = member(parsed.value, "result", "tools") ?? member(parsed.value, "tools") ?? parsed.value;
  if (!isArray(list)) throw new Failure(`${file}: expected a list of tools, or an object with "tools"`);
  return list.map((definition, index) => {
    const name = member(definition, "name");
    if (!isObject(definition) || typeof name !== "string")
      throw new Failure(`${file}: tool ${index + 1} has no "name"`);
    return { name, definition };
  });
}
