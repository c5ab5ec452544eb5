// The lock is committed, while the files that it pins may be kept out of the repository.
import { affectsOtherPrograms, loadsCode } from "../effects/commands/environment.ts";
import { isEnvFile } from "../knowledge/credentials.ts";
import { variablesIn } from "../knowledge/env-file.ts";
import type { ShippedFile } from "../surface/surface.ts";
import { canonical, isArray, type Json, type JsonObject } from "../text/json.ts";
import type { Entry } from "./entry.ts";
import { normalDigest } from "./normal.ts";
import { redactedLaunch } from "./redact.ts";

/** How hosts name one person's own instructions, such as `CLAUDE.local.md`. */
const PERSONAL = /\.local\.md$/i;

/** Line after line, to the first that is neither one plain assignment nor a comment. */
const ASSIGNMENTS =
  /(?:(?:export )?\w+=(?:'[^']*'|"[^"`\\]*"|[^\s;&|<>()`'"\\]*))?[ \t]*(?:(?<!\S)#[^\n]*)?\r?(?:\n|$)/gy;
const COMPUTES = /\$(?:[([]|\{\w*[^\w}])/;

const choosesCode = (name: string, value: string): boolean =>
  loadsCode(name, value) || (affectsOtherPrograms(name) && /(?:PATH|COMMAND)$/.test(name));

/** An env file that a script sources differs from person to person, so it is not pinned while it runs nothing. */
export const onlySetsVariables = ({ path, content }: ShippedFile): boolean =>
  typeof content === "string" &&
  isEnvFile(path) &&
  content.replace(ASSIGNMENTS, "") === "" &&
  !COMPUTES.test(content) &&
  !variablesIn(content).some(([name, value]) => choosesCode(name, value));

function launchShown(key: string, value: Json): Json {
  if (key === "argv" && isArray(value)) return redactedLaunch(value.map(String));
  return typeof value === "string" && /url$|^uri$/i.test(key) ? redactedLaunch([value]).join("") : value;
}

function shownOf({ kind, file, content }: Entry): JsonObject {
  if (kind === "server") return new Map(Array.from(content, ([key, value]) => [key, launchShown(key, value)]));
  return kind !== "script" && content.has("text") && PERSONAL.test(file) ? new Map() : content;
}

/** Leaves what is private to the digest. An older lock is read through this too, so that it compares alike. */
export function withoutPrivate(entry: Entry): Entry {
  const content = shownOf(entry);
  if (canonical(content) === canonical(entry.content)) return entry;
  return { ...entry, content, digest: entry.digest ?? normalDigest(entry.content) };
}
