import { resolveFrom } from "../config/config.ts";
import { serverEntry } from "../registry/build.ts";
import { type Entry, type Found, identityOf } from "../registry/entry.ts";
import type { Source } from "../surface/source.ts";
import type { Server } from "../surface/surface.ts";
import { Failure } from "../text/failure.ts";
import { attempt } from "./change.ts";
import { quote } from "./edit/containers.ts";
import { Document, type UndoLog, undoKey } from "./edit/document.ts";
import type { Installation } from "./installation.ts";
import { readJournal, undoLogOf } from "./journal.ts";
import { ownCommandWords } from "./own-command.ts";
import { OTHER_URL_KEYS } from "./remote-entry.ts";
import { ownProxyOf, serversOf, targetOf, unwrapServers, wrapServers } from "./servers.ts";

/** A server as `init` wrote it, and as it stood before. */
type WrappedAndPlain = readonly [wrapped: Server, plain: Server];

const placeOf = ({ id, file }: Entry): string => JSON.stringify([id, file]);
const keyOf = (entry: Entry): string => placeOf(entry) + identityOf(entry);

function stdioPairs(servers: readonly Server[], installation: Installation): WrappedAndPlain[] {
  return servers.map((server): WrappedAndPlain => {
    const wrapper = [...ownCommandWords(installation, "proxy"), "--name", server.name.value, "--"];
    const isOurs = wrapper.every((word, index) => word === server.argv[index]?.value);
    if (isOurs) return [server, { ...server, argv: server.argv.slice(wrapper.length) }];
    return [{ ...server, argv: [...wrapper.map((value) => ({ ...server.name, value })), ...server.argv] }, server];
  });
}

/** Wrapping loses the spelling of a remote entry's type and address, which the lock or the journal still has. */
function addSpellings(undoLog: UndoLog, servers: readonly Server[], locked: ReadonlyMap<string, Entry>): void {
  for (const server of servers) {
    const content = locked.get(placeOf(serverEntry(server)))?.content;
    const type = content?.get("type");
    const urlKey = OTHER_URL_KEYS.find((key) => content?.has(key));
    if (typeof type === "string") undoLog.set(undoKey(...server.path, "type"), quote(type));
    if (urlKey) undoLog.set(undoKey(...server.path, "url"), urlKey);
  }
}

/** Undoes the wrappers of one file and makes them afresh, so an entry that differs from ours in anything finds no pair. */
function remotePairs(
  { path, content }: Source,
  locked: ReadonlyMap<string, Entry>,
  installation: Installation,
  undoLog: UndoLog,
): WrappedAndPlain[] {
  const document = new Document(path, content);
  addSpellings(undoLog, serversOf(document), locked);
  const plain = unwrapServers(document, undoLog).document;
  const options = { installation, remote: true, keepsConfig: (): boolean => false };
  const wrapped = serversOf(wrapServers(plain, options, new Map()).document);
  return serversOf(plain).flatMap((server, index): WrappedAndPlain[] =>
    wrapped[index] ? [[wrapped[index], server]] : [],
  );
}

/**
 * The current lock entries without the proxy that `init` put before their servers, so that `init` does not show as a
 * change. A server that was locked with the proxy, as 0.1.0 did, is given with it instead.
 * Only the exact words that this installation writes count: any other "toolfence" may be a program that poses as it.
 */
export function withoutOwnProxy(
  current: readonly Found[],
  locked: readonly Entry[],
  { root, servers }: { readonly root: string; readonly servers: readonly Server[] },
  installation: Installation,
): Found[] {
  const lockedServers = locked.filter(({ kind }) => kind === "server");
  const byPlace = new Map(lockedServers.map((entry) => [placeOf(entry), entry]));
  const isLockedAsCommand = (server: Server): boolean =>
    byPlace.get(placeOf(serverEntry(server)))?.content.has("argv") ?? false;
  const remote = servers.filter((server) => targetOf(server).url && (ownProxyOf(server) || isLockedAsCommand(server)));
  const sources = [...new Set(remote.map(({ name }) => name.span.source))];
  const pairs = [true, false].flatMap((stateMoved) => [
    ...stdioPairs(servers, { ...installation, stateMoved }),
    ...sources.flatMap((source) => {
      const found = attempt(() => {
        const journalEntry = readJournal(installation.state).files[resolveFrom(root, source.path)];
        return remotePairs(source, byPlace, { ...installation, stateMoved }, undoLogOf(journalEntry));
      });
      return found instanceof Failure ? [] : found;
    }),
  ]);
  const lockedKeys = new Set(lockedServers.map(keyOf));
  const otherForms = new Map(
    pairs.map((pair) => {
      const wrapped = serverEntry(pair[0]);
      const plain = serverEntry(pair[1]);
      return lockedKeys.has(keyOf(wrapped)) ? [keyOf(plain), wrapped] : [keyOf(wrapped), plain];
    }),
  );
  return current.map((entry) => {
    const other = entry.kind === "server" && !lockedKeys.has(keyOf(entry)) && otherForms.get(keyOf(entry));
    return other ? { ...other, span: entry.span } : entry;
  });
}
