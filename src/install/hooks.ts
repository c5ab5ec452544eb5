import { isDeepStrictEqual } from "node:util";
import type { HookCommand } from "../knowledge/hosts/hook.ts";
import type { HookedHost } from "../knowledge/hosts/host.ts";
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
import { type Door, doorIn, hookCommand, hookWords, type Installation, wordsOfHook } from "./wrapper.ts";

/** A hook that `init` wrote. */
interface InstalledHook {
  /** The keys that lead to the events. */
  readonly under: readonly string[];
  readonly event: string;
  readonly door: Door;
  readonly start: HookCommand;
  readonly command: StringNode;
  /** The tools that it is limited to. */
  readonly matcher: unknown;
  /** The element that holds nothing else: a whole group, or one hook in a group that the user has added to. */
  readonly list: Container;
  readonly index: number;
}

function commandIn(item: Node): Pick<InstalledHook, "start" | "command"> | undefined {
  const [command, args] = [child(item, "command") ?? child(item, "exec"), child(item, "args")];
  if (command?.kind !== "string") return undefined;
  return { command, start: { command: command.value, ...(args && { args: textsOf(args).map(({ value }) => value) }) } };
}

type Place = Pick<InstalledHook, "under" | "event">;

function hooksIn(list: Node | undefined, place: Place, outer?: unknown): InstalledHook[] {
  if (list?.kind !== "list") return [];
  return list.items.flatMap((item, index) => {
    const found = commandIn(item);
    const door = found && doorIn(wordsOfHook(found.start), "hook");
    const matcher = scalarOf(child(item, "matcher")) ?? outer;
    if (door) return [{ ...place, ...found, door, matcher, list, index }];
    const inner = hooksIn(child(item, "hooks"), place, matcher);
    return itemsOf(child(item, "hooks")).length === 1 ? inner.map((hook) => ({ ...hook, list, index })) : inner;
  });
}

/** A file has its events under `hooks`, or at its top. */
const eventsIn = ({ root }: Document): (Place & { readonly list: Node })[] =>
  [["hooks"], []].flatMap((under) =>
    entriesOf(child(root, ...under)).map(({ key, value }) => ({ under, event: key.value, list: value })),
  );

export const installedHooks = (document: Document): InstalledHook[] =>
  eventsIn(document).flatMap(({ list, ...place }) => hooksIn(list, place));

/** Whether a person has registered the hook in words of their own. A second one would ask each question twice. */
export function hasOwnHook(document: Document): boolean {
  const startsIn = (node: Node): HookCommand[] =>
    itemsOf(node).flatMap((item) => commandIn(item)?.start ?? childrenOf(item, "hooks").flatMap(startsIn));
  const runsHook = ({ command, args = [] }: HookCommand): boolean =>
    /\btoolfence(?:\.\w+)?["']? hook\b/.test([command, ...args].join(" "));
  return eventsIn(document)
    .flatMap(({ list }) => startsIn(list))
    .some((start) => runsHook(start) && !doorIn(wordsOfHook(start), "hook"));
}

/** The names of the events that the hook is registered for. */
export const eventsOf = ({ hook }: HookedHost): string[] =>
  Object.values(hook.setup.events).flatMap((names) => names.split(" "));

const WHOLE_FILE = traceKey("");

/** What stands for a file that is missing or holds no value. */
const withRoot = ({ path, text, newline }: Document): Document =>
  new Document(path, `${text}${text === "" || text.endsWith("\n") ? "" : newline}{}${newline}`);

/** Adds a value to the container at `keys`, under `key` if that is a map. */
function add(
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

/** Registers the hook for each of a host's events, under these keys, and brings earlier ones up to date. */
export function addHooks(
  given: Document,
  host: HookedHost,
  under: readonly string[],
  installation: Installation,
  traces: Traces,
): Document {
  const { settings } = host.hook.setup;
  if (!settings) return given;
  if (!given.root) traces.set(WHOLE_FILE, String(given.text.length));
  let document = given.root ? given : withRoot(given);
  const flags = installedHooks(document).some(({ start }) => wordsOfHook(start).includes("--no-daemon"))
    ? ["--no-daemon"]
    : [];
  const start = hookCommand(hookWords(installation, host, flags), host, installation.platform);
  const firstStale = (): InstalledHook | undefined =>
    installedHooks(document).find((hook) => !isDeepStrictEqual(hook.start, start));
  for (let stale = firstStale(); stale; stale = firstStale()) {
    // A line is changed where it stands, which keeps what the user has set beside it.
    const isLine = !start.args && !stale.start.args;
    document = document.with(
      isLine ? [document.replacing(stale.command, quote(start.command))] : remove(document, stale.list, stale.index),
    );
  }
  for (const [key, value] of Object.entries({
    ...settings.required,
    ...Object.fromEntries(under.map((key) => [key, {}])),
  })) {
    if (!child(document.root, key)) document = add(document, [], key, value, traces);
  }
  for (const event of eventsOf(host)) {
    if (installedHooks(document).some((hook) => hook.event === event)) continue;
    if (!child(document.root, ...under, event)) document = add(document, under, event, [], traces);
    document = add(document, [...under, event], undefined, settings.entry(start, event), traces);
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
    document = tidy(document.with(remove(document, hook.list, hook.index)), [...hook.under, hook.event], traces);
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
