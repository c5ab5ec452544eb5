// JSON files that a person may have saved or edited.

import { positionOf } from "../surface/source.ts";
import { Failure } from "../text/failure.ts";
import { isArray, isObject, type JsonObject, member } from "../text/json.ts";
import { JSON_LIMITS, parseJson } from "../text/parse-json.ts";
import { readTextFile } from "./read-file.ts";

interface JsonFault {
  readonly offset: number;
  readonly message: string;
}

export function causeOfJsonFault(content: string, { offset, message }: JsonFault): string {
  if (content.trim() === "") return "it is empty";
  if (/^<{7} /m.test(content)) return "it holds an unresolved merge conflict";
  if (content.includes("\0")) return "it is not saved as UTF-8";
  const next = content.slice(offset, offset + 2);
  if (/^\/[/*]/.test(next)) return "it holds a comment, which JSON does not allow";
  const isTrailingComma = /^[\]}]/.test(next) && content.slice(0, offset).trimEnd().endsWith(",");
  return isTrailingComma ? "it holds a comma after the last item, which JSON does not allow" : message;
}

/** Why a file that a person may have edited is not JSON, and where. */
export const describeJsonFault = (content: string, fault: JsonFault): string =>
  `${causeOfJsonFault(content, fault)} (line ${positionOf({ path: "", content }, fault.offset).line})`;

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
