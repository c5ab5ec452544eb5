import type { HookHostId } from "../doors/hook/hosts.ts";
import { HOOK_SETTINGS } from "../doors/hook/settings.ts";
import {
  child,
  childrenOf,
  entriesOf,
  itemsOf,
  type MapNode,
  type Node,
  type StringNode,
  scalarOf,
  textsOf,
} from "../surface/tree.ts";
import { Failure } from "../text/failure.ts";
import type { Plain } from "../text/json.ts";
import { append, type Container, laidOut, quote, remove, sizeOf } from "./edit/containers.ts";
import { Document } from "./edit/document.ts";
import { type Traces, traceKey } from "./edit/traces.ts";
import { type Door, doorIn, hookLine, type Installation, wordsOfLine } from "./wrapper.ts";

/** A hook that `init` wrote. */
interface InstalledHook {
  readonly event: string;
  readonly door: Door;
  readonly command: StringNode;
  /** The tools that it is limited to. */
  readonly matcher: unknown;
  /** The element that holds nothing else: a whole group, or one hook in a group that the user has added to. */
  readonly list: Container;
  readonly index: number;
}

function hooksUnder(list: Node | undefined, event: string, outer?: unknown): InstalledHook[] {
  if (list?.kind !== "list") return [];
  return list.items.flatMap((item, index) => {
    const command = child(item, "command");
    const door = command?.kind === "string" && doorIn(wordsOfLine(command.value), "hook");
    const matcher = scalarOf(child(item, "matcher")) ?? outer;
    if (door) return [{ event, door, command, matcher, list, index }];
    const inner = hooksUnder(child(item, "hooks"), event, matcher);
    return itemsOf(child(item, "hooks")).length === 1 ? inner.map((hook) => ({ ...hook, list, index })) : inner;
  });
}

export const installedHooks = ({ root }: Document): InstalledHook[] =>
  entriesOf(child(root, "hooks")).flatMap(({ key, value }) => hooksUnder(value, key.value));

/** Whether a person has registered the hook in words of their own. A second one would ask each question twice. */
export function hasOwnHook({ root }: Document): boolean {
  const commandsIn = (node: Node): Node[] =>
    itemsOf(node).flatMap((item) => [...childrenOf(item, "command"), ...childrenOf(item, "hooks").flatMap(commandsIn)]);
  return entriesOf(child(root, "hooks"))
    .flatMap(({ value }) => commandsIn(value).flatMap(textsOf))
    .some(({ value }) => /\btoolfence(?:\.\w+)?["']? hook\b/.test(value) && !doorIn(wordsOfLine(value), "hook"));
}

const WHOLE_FILE = traceKey("");

/** What stands for a file that is missing or holds no value. */
const withRoot = ({ path, text, newline }: Document): Document =>
  new Document(path, `${text}${text === "" || text.endsWith("\n") ? "" : newline}{}${newline}`);

/** Adds a value to the container at `keys`, under `key` if that is a map. */
function add(document: Document, keys: string[], key: string | undefined, value: Plain, traces: Traces): Document {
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

/** Registers the hook for each of a host's events, and brings earlier ones up to date. */
export function addHooks(given: Document, host: HookHostId, installation: Installation, traces: Traces): Document {
  const line = hookLine(installation, host);
  const { required, entries } = HOOK_SETTINGS[host];
  if (!given.root) traces.set(WHOLE_FILE, String(given.text.length));
  let document = given.root ? given : withRoot(given);
  const renewed = (old: string): string =>
    hookLine(
      installation,
      host,
      wordsOfLine(old).filter((word) => word === "--no-daemon"),
    );
  const stale = installedHooks(document).filter(({ command }) => !command.value.startsWith(line));
  document = document.with(stale.map(({ command }) => document.replacing(command, quote(renewed(command.value)))));
  for (const [key, value] of Object.entries({ ...required, hooks: {} })) {
    if (!child(document.root, key)) document = add(document, [], key, value, traces);
  }
  for (const [event, entry] of Object.entries(entries(line))) {
    if (installedHooks(document).some((hook) => hook.event === event)) continue;
    if (!child(document.root, "hooks", event)) document = add(document, ["hooks"], event, [], traces);
    document = add(document, ["hooks", event], undefined, entry, traces);
  }
  return document;
}

/** Takes out a container that was added and is empty again, or gives it back the space that it had. */
function tidy(document: Document, keys: readonly string[], traces: Traces): Document {
  const [node, trace] = [child(document.root, ...keys), traces.get(traceKey(...keys))];
  if ((node?.kind !== "map" && node?.kind !== "list") || sizeOf(node) > 0) return document;
  const end = node.span.end - 1;
  if (typeof trace === "string")
    return document.with([{ start: end - spaceIn(document, node).length, end, text: trace }]);
  const isBlank = document.text.slice(node.span.start + 1, end).trim() === "";
  return keys.length > 0 && isBlank && (trace === null || traces.size === 0) ? without(document, keys) : document;
}

function without(document: Document, keys: readonly string[]): Document {
  const map = child(document.root, ...keys.slice(0, -1)) as MapNode;
  const index = map.entries.findLastIndex(({ key }) => key.value === keys.at(-1));
  return index < 0 ? document : document.with(remove(document, map, index));
}

export function removeHooks(given: Document, traces: Traces): Document {
  let document = given;
  for (let [hook] = installedHooks(document); hook; [hook] = installedHooks(document)) {
    document = tidy(document.with(remove(document, hook.list, hook.index)), ["hooks", hook.event], traces);
  }
  if (document === given) return given;
  document = tidy(document, ["hooks"], traces);
  // Hooks that the user has added since still need their file's version.
  const needsVersion = entriesOf(child(document.root, "hooks")).length > 0 && traces.get(traceKey("hooks")) === null;
  if (traces.get(traceKey("version")) === null && !needsVersion) document = without(document, ["version"]);
  document = tidy(document, [], traces);
  const length = traces.get(WHOLE_FILE);
  const isBare = length && document.text.slice(Number(length)).trim() === "{}";
  return isBare ? new Document(document.path, document.text.slice(0, Number(length))) : document;
}
