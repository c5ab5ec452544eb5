// Adding members to a JSON file, so that they can be taken out again to the byte.
import { child } from "../../surface/tree.ts";
import { Failure } from "../../text/failure.ts";
import type { Plain } from "../../text/json.ts";
import { append, type Container, laidOut, quote, remove, sizeOf } from "./containers.ts";
import { Document, type Traces, traceKey } from "./document.ts";

const WHOLE_FILE = traceKey("");

/** The document with an object at `keys`. A file that is missing or holds no value gets one at its top. */
export function withObject(given: Document, keys: readonly string[], traces: Traces): Document {
  const { path, text, newline } = given;
  if (!given.root) traces.set(WHOLE_FILE, String(text.length));
  const rooted = given.root
    ? given
    : new Document(path, `${text}${text === "" || text.endsWith("\n") ? "" : newline}{}${newline}`);
  return keys.reduce((document, key, depth) => {
    const above = keys.slice(0, depth);
    return child(document.root, ...above, key) ? document : add(document, above, key, {}, traces);
  }, rooted);
}

/** Adds a value to the container at `keys`, under `key` if that is a map. */
export function add(
  document: Document,
  keys: readonly string[],
  key: string | undefined,
  value: Plain,
  traces: Traces,
): Document {
  const container = child(document.root, ...keys);
  if (container?.kind !== (key === undefined ? "list" : "map"))
    throw new Failure(`${keys.join(".") || "the file"} is not ${key === undefined ? "a list" : "an object"}`);
  const trace = traceKey(...keys);
  if (sizeOf(container) === 0 && traces.get(trace) !== null) traces.set(trace, spaceIn(document, container));
  if (key !== undefined) traces.set(traceKey(...keys, key), null);
  const label = key === undefined ? "" : `${quote(key)}: `;
  return document.with(append(document, container, (lead) => label + laidOut(document, value, lead)));
}

/** The space before the closing bracket. */
function spaceIn({ text }: Document, { span }: Container): string {
  const inside = text.slice(span.start + 1, span.end - 1);
  return inside.slice(inside.trimEnd().length);
}

/** Takes out a container that was added and is empty again, or gives it back the space that it had. */
export function tidy(document: Document, keys: readonly string[], traces: Traces): Document {
  const [node, trace] = [child(document.root, ...keys), traces.get(traceKey(...keys))];
  if ((node?.kind !== "map" && node?.kind !== "list") || sizeOf(node) > 0) return document;
  const end = node.span.end - 1;
  if (typeof trace === "string")
    return document.with([{ start: end - spaceIn(document, node).length, end, text: trace }]);
  const isBlank = document.text.slice(node.span.start + 1, end).trim() === "";
  return keys.length > 0 && isBlank && (trace === null || traces.size === 0) ? without(document, keys) : document;
}

export function without(document: Document, keys: readonly string[]): Document {
  const map = child(document.root, ...keys.slice(0, -1));
  if (map?.kind !== "map") return document;
  const index = map.entries.findLastIndex(({ key }) => key.value === keys.at(-1));
  return index < 0 ? document : document.with(remove(document, map, index));
}

/** The inverse of `withObject`, as far as the objects are empty again. */
export function withoutEmpty(given: Document, keys: readonly string[], traces: Traces): Document {
  const document = tidy(given, keys, traces);
  if (keys.length > 0) return withoutEmpty(document, keys.slice(0, -1), traces);
  const length = traces.get(WHOLE_FILE);
  const isBare = length && document.text.slice(Number(length)).trim() === "{}";
  return isBare ? new Document(document.path, document.text.slice(0, Number(length))) : document;
}
