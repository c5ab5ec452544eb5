import { isDeepStrictEqual } from "node:util";
import type { HookCommand } from "../knowledge/hosts/hook.ts";
import type { HookedHost } from "../knowledge/hosts/host.ts";
import { child, entriesOf, itemsOf, type Node, type StringNode, scalarOf, textsOf } from "../surface/tree.ts";
import { type Container, quote, remove } from "./edit/containers.ts";
import { type Document, type Keys, type UndoLog, undoKey } from "./edit/document.ts";
import { add, restoreIfEmpty, withObject, without, withoutEmpty } from "./edit/members.ts";
import type { Installation } from "./installation.ts";
import { hookCommand, hookWords, type OwnCommand, ownCommandIn, wordsOfHook } from "./own-command.ts";

/** A hook in a host's settings that runs a command. */
interface ListedHook {
  /** The keys that lead to the events. */
  readonly under: Keys;
  readonly event: string;
  readonly start: HookCommand;
  readonly command: StringNode;
  /** The tools that it is limited to. */
  readonly matcher: unknown;
  /** The element to remove with it: its whole group, or only the hook if the user has added others to the group. */
  readonly list: Container;
  readonly index: number;
}

function hooksIn(list: Node | undefined, place: Pick<ListedHook, "under" | "event">, outer?: unknown): ListedHook[] {
  if (list?.kind !== "list") return [];
  return list.items.flatMap((item, index) => {
    const matcher = scalarOf(child(item, "matcher")) ?? outer;
    const command = child(item, "command") ?? child(item, "exec");
    if (command?.kind === "string") {
      const args = child(item, "args");
      const start = { command: command.value, ...(args && { args: textsOf(args).map(({ value }) => value) }) };
      return [{ ...place, command, start, matcher, list, index }];
    }
    const inner = hooksIn(child(item, "hooks"), place, matcher);
    return itemsOf(child(item, "hooks")).length === 1 ? inner.map((hook) => ({ ...hook, list, index })) : inner;
  });
}

/** A file has its events under `hooks`, or at its top. */
const listedHooks = ({ root }: Document): ListedHook[] =>
  [["hooks"], []].flatMap((under) =>
    entriesOf(child(root, ...under)).flatMap(({ key, value }) => hooksIn(value, { under, event: key.value })),
  );

/** The hooks that `init` wrote. */
export const installedHooks = (document: Document): (ListedHook & { readonly ownCommand: OwnCommand })[] =>
  listedHooks(document).flatMap((hook) => {
    const ownCommand = ownCommandIn(wordsOfHook(hook.start), "hook");
    return ownCommand ? [{ ...hook, ownCommand }] : [];
  });

/** Whether a person has registered the hook by hand. A second one would ask each question twice. */
export function hasHandwrittenHook(document: Document): boolean {
  const runsHook = ({ command, args = [] }: HookCommand): boolean =>
    /\btoolfence(?:\.\w+)?["']? hook\b/.test([command, ...args].join(" "));
  return listedHooks(document).some(({ start }) => runsHook(start) && !ownCommandIn(wordsOfHook(start), "hook"));
}

/** The names of the events that the hook is registered for. */
export const eventsOf = ({ hook }: HookedHost): string[] =>
  Object.values(hook.setup.events).flatMap((names) => names.split(" "));

/** Registers the hook for each of a host's events, under these keys, and brings earlier ones up to date. */
export function addHooks(
  given: Document,
  host: HookedHost,
  under: Keys,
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
  const firstStale = (): ListedHook | undefined =>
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
