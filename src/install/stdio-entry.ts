import type { Server } from "../surface/surface.ts";
import { child, itemsOf, type ListNode, type MapEntry, type MapNode, type Node } from "../surface/tree.ts";
import { Failure } from "../text/failure.ts";
import { addMember, emptied, quote, removeMember, replaceFirst } from "./edit/containers.ts";
import { type Document, type Splice, type UndoLog, undoKey } from "./edit/document.ts";

/** Where an entry keeps its command line. */
interface CommandFields {
  readonly map: MapNode;
  readonly command: MapEntry;
  readonly args: MapEntry | undefined;
}

export const entryAt = (map: MapNode, ...keys: readonly string[]): MapEntry | undefined =>
  map.entries.find(({ key }) => keys.includes(key.value));

function commandFieldsOf({ node, argv }: Server): CommandFields {
  for (const map of [node, child(node, "transport"), child(node, "command")]) {
    const command = map?.kind === "map" ? entryAt(map, "command", "cmd", ...(map === node ? [] : ["path"])) : undefined;
    if (map?.kind !== "map" || !command || command.value.kind === "map") continue;
    const args = entryAt(map, "args");
    const lists = [command, args].flatMap((entry) => (entry?.value.kind === "list" ? [entry.value] : []));
    const count = Number(command.value.kind === "string") + (lists[0]?.items.length ?? 0);
    if (count === argv.length && (!args || args.value === lists[0])) return { map, command, args };
  }
  throw new Failure("its arguments are not one list of words");
}

/** Whether a YAML anchor or alias ties an entry, or these values in it, to another place, which an edit would change too. */
export function isShared(document: Document, map: MapNode, values: readonly Node[]): boolean {
  if (document.syntax !== "yaml") return false;
  const isAnchored = ({ span }: Node): boolean =>
    /&\S+$/.test(document.text.slice(Math.max(0, span.start - 200), span.start).trimEnd());
  return [map, ...values].some((node) => isAnchored(node) || node.span.start < map.span.start);
}

/** Quotes a bare YAML word that would mean something else inside a bracketed list. */
function movable(document: Document, word: Node): string {
  const written = document.textOf(word);
  return word.kind === "string" && !/^["']/.test(written) && /[,[\]{}]/.test(written) ? quote(word.value) : written;
}

/** Puts `words` in the place of the first `count` words of a server's command line. The rest stay as written. */
export function replaceWords(
  document: Document,
  server: Server,
  count: number,
  words: readonly string[],
  undoLog: UndoLog,
): Splice[] {
  const { map, command, args } = commandFieldsOf(server);
  const written = [command.value, ...(args ? [args.value, ...itemsOf(args.value)] : [])];
  if (count === 0 && isShared(document, map, written))
    throw new Failure("it shares its command line through an anchor or an alias");
  const added = words.map(quote);
  if (command.value.kind === "list") return [replaceFirst(document, command.value, count, added)];

  const argsKey = undoKey(...server.path, "args");
  const commandKey = undoKey(...server.path, "command");
  const list = args?.value as ListNode | undefined;
  if (added.length === 0 && args && list) {
    const program = list.items[count - 1] as Node;
    const bare = program.kind === "string" && undoLog.has(commandKey) && document.syntax === "yaml";
    const restored = document.replacing(command.value, bare ? program.value : document.textOf(program));
    if (list.items.length > count) return [restored, replaceFirst(document, list, count, [])];
    return undoLog.get(argsKey) === null
      ? [restored, ...removeMember(document, map, args)]
      : [restored, emptied(document, args.key, list)];
  }

  const [first = "", ...rest] = added;
  if (count === 0) {
    const program = movable(document, command.value);
    rest.push(program);
    undoLog.delete(argsKey);
    undoLog.delete(commandKey);
    if (program !== document.textOf(command.value)) undoLog.set(commandKey, "bare");
  }
  const started = document.replacing(command.value, first);
  if (list) return [started, replaceFirst(document, list, Math.max(0, count - 1), rest)];
  undoLog.set(argsKey, null);
  return [started, ...addMember(document, map, command, "args", `[${rest.join(", ")}]`)];
}
