// Adding members to a JSON file, so that they can be taken out again to the byte.
import { child } from "../../surface/tree.ts";
import { Failure } from "../../text/failure.ts";
import type { Plain } from "../../text/json.ts";
import { append, type Container, laidOut, quote, remove, sizeOf } from "./containers.ts";
import { Document, type Keys, type UndoLog, undoKey } from "./document.ts";

const WHOLE_FILE = undoKey("");

/** The document with an object at `keys`. A file that is missing or holds no value gets one at its top. */
export function withObject(given: Document, keys: Keys, undoLog: UndoLog): Document {
  const { path, text, newline } = given;
  if (!given.root) undoLog.set(WHOLE_FILE, String(text.length));
  const rooted = given.root
    ? given
    : new Document(path, `${text}${text === "" || text.endsWith("\n") ? "" : newline}{}${newline}`);
  return keys.reduce((document, key, depth) => {
    const above = keys.slice(0, depth);
    return child(document.root, ...above, key) ? document : add(document, above, key, {}, undoLog);
  }, rooted);
}

/** Adds a value to the container at `keys`, under `key` if that is a map. */
export function add(document: Document, keys: Keys, key: string | undefined, value: Plain, undoLog: UndoLog): Document {
  const container = child(document.root, ...keys);
  if (container?.kind !== (key === undefined ? "list" : "map"))
    throw new Failure(`${keys.join(".") || "the file"} is not ${key === undefined ? "a list" : "an object"}`);
  const place = undoKey(...keys);
  if (sizeOf(container) === 0 && undoLog.get(place) !== null) undoLog.set(place, spaceIn(document, container));
  if (key !== undefined) undoLog.set(undoKey(...keys, key), null);
  const label = key === undefined ? "" : `${quote(key)}: `;
  return document.with(append(document, container, (separator) => label + laidOut(document, value, separator)));
}

/** The space before the closing bracket. */
function spaceIn({ text }: Document, { span }: Container): string {
  const inside = text.slice(span.start + 1, span.end - 1);
  return inside.slice(inside.trimEnd().length);
}

/** Takes out a container that was added and is empty again, or gives it back the space that it had. */
export function restoreIfEmpty(document: Document, keys: Keys, undoLog: UndoLog): Document {
  const node = child(document.root, ...keys);
  const original = undoLog.get(undoKey(...keys));
  if ((node?.kind !== "map" && node?.kind !== "list") || sizeOf(node) > 0) return document;
  const end = node.span.end - 1;
  if (typeof original === "string")
    return document.with([{ start: end - spaceIn(document, node).length, end, text: original }]);
  const isBlank = document.text.slice(node.span.start + 1, end).trim() === "";
  return keys.length > 0 && isBlank && (original === null || undoLog.size === 0) ? without(document, keys) : document;
}

export function without(document: Document, keys: Keys): Document {
  const map = child(document.root, ...keys.slice(0, -1));
  if (map?.kind !== "map") return document;
  const index = map.entries.findLastIndex(({ key }) => key.value === keys.at(-1));
  return index < 0 ? document : document.with(remove(document, map, index));
}

/** The inverse of `withObject`, as far as the objects are empty again. */
export function withoutEmpty(given: Document, keys: Keys, undoLog: UndoLog): Document {
  const document = restoreIfEmpty(given, keys, undoLog);
  if (keys.length > 0) return withoutEmpty(document, keys.slice(0, -1), undoLog);
  const length = undoLog.get(WHOLE_FILE);
  const isBare = length && document.text.slice(Number(length)).trim() === "{}";
  return isBare ? new Document(document.path, document.text.slice(0, Number(length))) : document;
}
