import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { Failure, messageOf } from "../text/failure.ts";
import { canonical, isArray, isObject, type Json } from "../text/json.ts";
import { parseJson } from "../text/parse-json.ts";
import { inertJson } from "../text/terminal.ts";

export function indented(json: Json, margin: string): string {
  if (!isArray(json) && !isObject(json)) return canonical(json);
  const inner = `${margin}  `;
  const lines = isArray(json)
    ? json.map((item) => indented(item, inner))
    : Array.from(json, ([key, value]) => `${canonical(key)}: ${indented(value, inner)}`);
  const body = lines.length === 0 ? "" : `\n${inner}${lines.join(`,\n${inner}`)}\n${margin}`;
  return isArray(json) ? `[${body}]` : `{${body}}`;
}

/**
 * Writes JSON for review: a value on each line, and invisible characters as escapes.
 * The file is replaced whole, so a failure leaves the old one, and a link in its place is not followed.
 */
export function writeJson(file: string, json: Json): void {
  const text = `${inertJson(indented(json, ""))}\n`;
  const parsed = parseJson(text);
  if (!parsed.ok)
    throw new Failure(`${file} was not written, because it could not be read back: ${parsed.fault.message}`);
  const draft = `${file}.${randomUUID()}`;
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(draft, text);
    fs.renameSync(draft, file);
  } catch (error) {
    if (fs.existsSync(draft)) fs.rmSync(draft);
    throw new Failure(`cannot write ${file}: ${messageOf(error).replaceAll(draft, file)}`);
  }
}
