import { isDeepStrictEqual } from "node:util";
import type { HookCommand } from "../knowledge/hosts/hook.ts";
import type { HookedHost } from "../knowledge/hosts/host.ts";
import {
  child,
  childrenOf,
  entriesOf,
  itemsOf,
  type Node,
  type StringNode,
  scalarOf,
  textsOf,
} from "../surface/tree.ts";
import { type Container, quote, remove } from "./edit/containers.ts";
import { type Document, type UndoLog, undoKey } from "./edit/document.ts";
import { add, restoreIfEmpty, withObject, without, withoutEmpty } from "./edit/members.ts";
import type { Installation } from "./installation.ts";
import { hookCommand, hookWords, type OwnCommand, ownCommandIn, wordsOfHook } from "./own-command.ts";

/** A hook that `init` wrote. */
interface InstalledHook {
  /** The keys that lead to the events. */
  readonly under: readonly string[];
  readonly event: string;
  readonly ownCommand: OwnCommand;
  readonly start: HookCommand;
  readonly command: StringNode;
  /** The tools that it is limited to. */
  readonly matcher: unknown;
  /** The element that holds nothing else: a whole group, or one hook in a group that the user has added to. */
  readonly list: Container;
  readonly index: number;
}

function commandIn(item: Node): Pick<InstalledHook, "start" | "command"> | undefined {
  const command = child(item, "command") ?? child(item, "exec");
  const args = child(item, "args");
  if (command?.kind !== "string") return undefined;
  return { command, start: { command: command.value, ...(args && { args: textsOf(args).map(({ value }) => value) }) } };
}

type EventKeys = Pick<InstalledHook, "under" | "event">;

function hooksIn(list: Node | undefined, place: EventKeys, outer?: unknown): InstalledHook[] {
  if (list?.kind !== "list") return [];
  return list.items.flatMap((item, index) => {
    const found = commandIn(item);
    const ownCommand = found && ownCommandIn(wordsOfHook(found.start), "hook");
    const matcher = scalarOf(child(item, "matcher")) ?? outer;
    if (ownCommand) return [{ ...place, ...found, ownCommand, matcher, list, index }];
    const inner = hooksIn(child(item, "hooks"), place, matcher);
    return itemsOf(child(item, "hooks")).length === 1 ? inner.map((hook) => ({ ...hook, list, index })) : inner;
  });
}

/** A file has its events under `hooks`, or at its top. */
const eventsIn = ({ root }: Document): (EventKeys & { readonly list: Node })[] =>
  [["hooks"], []].flatMap((under) =>
    entriesOf(child(root, ...under)).map(({ key, value }) => ({ under, event: key.value, list: value })),
  );

export const installedHooks = (document: Document): InstalledHook[] =>
  eventsIn(document).flatMap(({ list, ...place }) => hooksIn(list, place));

/** Whether a person has registered the hook by hand. A second one would ask each question twice. */
export function hasHandwrittenHook(document: Document): boolean {
  const startsIn = (node: Node): HookCommand[] =>
    itemsOf(node).flatMap((item) => commandIn(item)?.start ?? childrenOf(item, "hooks").flatMap(startsIn));
  const runsHook = ({ command, args = [] }: HookCommand): boolean =>
    /\btoolfence(?:\.\w+)?["']? hook\b/.test([command, ...args].join(" "));
  return eventsIn(document)
    .flatMap(({ list }) => startsIn(list))
    .some((start) => runsHook(start) && !ownCommandIn(wordsOfHook(start), "hook"));
}

/** The names of the events that the hook is registered for. */
export const eventsOf = ({ hook }: HookedHost): string[] =>
  Object.values(hook.setup.events).flatMap((names) => names.split(" "));

/** Registers the hook for each of a host's events, under these keys, and brings earlier ones up to date. */
export function addHooks(
  given: Document,
  host: HookedHost,
  under: readonly string[],
  installation: Installation,
  undoLog: UndoLog,
): Document {
  const { settings } = host.hook.setup;
  if (!settings) return given;
  let document = withObject(given, [], undoLog);
  const noDaemon = installedHooks(document).some(({ start }) => wordsOfHook(start).includes("--no-daemon"));
  const start = hookCommand(
    hookWords(installation, host, noDaemon ? ["--no-daemon"] : []),
    host,
    installation.platform,
  );
  const firstStale = (): InstalledHook | undefined =>
    installedHooks(document).find((hook) => !isDeepStrictEqual(hook.start, start));
  for (let stale = firstStale(); stale; stale = firstStale()) {
    // A line is changed where it stands, which keeps what the user has set beside it.
    const isLine = !start.args && !stale.start.args;
    document = document.with(
      isLine ? [document.replacing(stale.command, quote(start.command))] : remove(document, stale.list, stale.index),
    );
  }
  for (const [key, value] of Object.entries(settings.required ?? {})) {
    if (!child(document.root, key)) document = add(document, [], key, value, undoLog);
  }
  document = withObject(document, under, undoLog);
  for (const event of eventsOf(host)) {
    if (installedHooks(document).some((hook) => hook.event === event)) continue;
    if (!child(document.root, ...under, event)) document = add(document, under, event, [], undoLog);
    document = add(document, [...under, event], undefined, settings.entry(start, event), undoLog);
  }
  return document;
}

export function removeHooks(given: Document, undoLog: UndoLog): Document {
  let document = given;
  for (let [hook] = installedHooks(document); hook; [hook] = installedHooks(document)) {
    document = restoreIfEmpty(
      document.with(remove(document, hook.list, hook.index)),
      [...hook.under, hook.event],
      undoLog,
    );
  }
  if (document === given) return given;
  document = restoreIfEmpty(document, ["hooks"], undoLog);
  // Hooks that the user has added since still need their file's version.
  const needsVersion = entriesOf(child(document.root, "hooks")).length > 0 && undoLog.get(undoKey("hooks")) === null;
  if (undoLog.get(undoKey("version")) === null && !needsVersion) document = without(document, ["version"]);
  return withoutEmpty(document, [], undoLog);
}
