import type { JsonObject } from "../../src/text/json.ts";
import { parseJson } from "../../src/text/parse-json.ts";

/** JSON text, or a plain value, as the lossless tree. */
export function lossless(value: unknown) {
  const parsed = parseJson(typeof value === "string" ? value : JSON.stringify(value));
  if (!parsed.ok) throw new Error(parsed.fault.message);
  return parsed.value as JsonObject;
}
