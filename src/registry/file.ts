import fs from "node:fs";
import path from "node:path";
import { describeJsonFault } from "../config/json-files.ts";
import { isMissing, readTextFile } from "../config/read-file.ts";
import type { Source } from "../surface/source.ts";
import { Failure } from "../text/failure.ts";
import { isArray, isObject, type Json, JsonNumber, member, toJson } from "../text/json.ts";
import { JSON_LIMITS, parseJson } from "../text/parse-json.ts";
import { type Entry, identityOf, KINDS } from "./entry.ts";
import { withoutPrivate } from "./private.ts";
import { withoutCredentials } from "./redact.ts";
import { writeJson } from "./write-json.ts";

export const LOCK_NAME = "toolfence.lock.json";
const TOOLWARD_LOCK_NAME = ".toolward.lock.json";
const LOCK_VERSION = 1;
const REPAIR = "Restore it from version control, or delete it, review what is loaded and run `toolfence lock`.";

export interface Lock {
  readonly entries: readonly Entry[];
  /** False in a lock of 0.1.0, which holds only the scripts that a command names. */
  readonly pinsAllScripts: boolean;
  /** The file as it was read. */
  readonly source: Source;
}

export function writeLock(file: string, entries: readonly Entry[]): void {
  const keyed = entries.map((entry) => ({
    entry,
    key: [entry.file, entry.kind, entry.id, identityOf(entry)].join("\0"),
  }));
  const sorted = keyed
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ entry: { kind, id, file, content, digest } }) => ({ kind, id, file, content, digest }));
  writeJson(file, toJson({ version: LOCK_VERSION, pinsAllScripts: true, entries: sorted }));
}

function entryOf(json: Json): Entry | undefined {
  const kind = KINDS.find((known) => known === member(json, "kind"));
  const { id, file, content, digest } = Object.fromEntries(isObject(json) ? json : []);
  if (!kind || typeof id !== "string" || typeof file !== "string" || !isObject(content)) return undefined;
  if (digest !== undefined && typeof digest !== "string") return undefined;
  // A lock of 0.1.0 holds the passwords that did not look random.
  return withoutPrivate({ kind, id, file, content: kind === "server" ? withoutCredentials(content) : content, digest });
}

function parseLock(file: string, content: string): Lock {
  const source = { path: path.basename(file), content };
  const broken = (cause: string): Failure => new Failure(`${file} cannot be used: ${cause}. ${REPAIR}`);
  const parsed = parseJson(content);
  if (!parsed.ok) throw broken(describeJsonFault(content, parsed.fault));
  const { version, entries: listed, pinsAllScripts } = Object.fromEntries(isObject(parsed.value) ? parsed.value : []);
  if (version instanceof JsonNumber && version.value > LOCK_VERSION)
    throw new Failure(`${file} has format version ${version.value}, which needs a newer Toolfence`);
  if (!(version instanceof JsonNumber && version.value === LOCK_VERSION && isArray(listed)))
    throw broken(`it needs "version": ${LOCK_VERSION} and a list of "entries"`);
  const entries = listed.map((json, index) => {
    const entry = entryOf(json);
    if (!entry) throw broken(`entry ${index + 1} needs a known "kind", an "id", a "file" and a "content"`);
    return entry;
  });
  return { entries, source, pinsAllScripts: pinsAllScripts === true };
}

/** The lock, or `undefined` if there is no such file. One that is there and cannot be read is a `Failure`. */
export function readLock(file: string): Lock | undefined {
  return isMissing(file) ? undefined : parseLock(file, readTextFile(file, JSON_LIMITS.characters));
}

/** How to move on from Toolward's lock, if `file` is one or has one beside it. */
export function toolwardAdvice(file: string): string | undefined {
  if (!fs.existsSync(path.join(path.dirname(file), TOOLWARD_LOCK_NAME))) return undefined;
  return `${TOOLWARD_LOCK_NAME} is Toolward's, and does not hold whole definitions. Check that \`toolward verify\` passes, run \`toolfence lock\`, commit ${LOCK_NAME}, and delete the old file.`;
}

/** The lock that `verify` needs. */
export function requireLock(file: string): Lock {
  const lock = path.basename(file) === TOOLWARD_LOCK_NAME ? undefined : readLock(file);
  if (lock) return lock;
  throw new Failure(
    toolwardAdvice(file) ?? `there is no ${file}. Review with \`toolfence scan\`, then run \`toolfence lock\`.`,
  );
}
