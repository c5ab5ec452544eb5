// The lock is committed, while the files that it pins may be kept out of the repository.
import { canonical, isArray, type Json, type JsonObject } from "../text/json.ts";
import type { Entry } from "./entry.ts";
import { normalDigest } from "./normal.ts";
import { redactedLaunch } from "./redact.ts";

/** How hosts name one person's own instructions, such as `CLAUDE.local.md`. */
const PERSONAL = /\.local\.\w+$/i;

function launchShown(key: string, value: Json): Json {
  if (key === "argv" && isArray(value)) return redactedLaunch(value.map(String));
  return typeof value === "string" && /url$|^uri$/i.test(key) ? redactedLaunch([value]).join("") : value;
}

function shownOf({ kind, file, content }: Entry): JsonObject {
  if (kind === "server") return new Map(Array.from(content, ([key, value]) => [key, launchShown(key, value)]));
  return content.has("text") && PERSONAL.test(file) ? new Map() : content;
}

/** Leaves what is private to the digest. An older lock is read through this too, so that it compares alike. */
export function withoutPrivate(entry: Entry): Entry {
  const content = shownOf(entry);
  if (canonical(content) === canonical(entry.content)) return entry;
  return { ...entry, content, digest: entry.digest ?? normalDigest(entry.content) };
}
