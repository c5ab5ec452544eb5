import path from "node:path";
import { realPath } from "../guard/paths/resolve.ts";
import { serverEntry } from "../registry/build.ts";
import { driftBetween } from "../registry/drift.ts";
import { lockedServer } from "../registry/enforce.ts";
import type { Entry, Found } from "../registry/entry.ts";
import { LOCK_NAME, readLock } from "../registry/file.ts";
import type { Finding } from "../scan/report.ts";
import { type Server, serverSubject } from "../surface/surface.ts";
import { Failure } from "../text/failure.ts";
import { inert } from "../text/terminal.ts";
import type { FileChange } from "./change.ts";
import type { InitScan } from "./review.ts";
import { targetOf } from "./servers.ts";

/** The lock that a proxy enforces. The user's holds the servers of all their hosts and projects. */
export const lockBeside = (config: string): string => path.join(path.dirname(config), LOCK_NAME);

/** How the lock names a file: from the home folder, as `lock --hosts` does. */
const lockedAs = (file: string, home: string): string => path.relative(home, file).replaceAll(path.sep, "/");

const lockEntryOf = (server: Server, file: string, home: string): Found => ({
  ...serverEntry(server),
  file: lockedAs(file, home),
});

/** Splits a lock into the servers of these files, and all else. */
export function splitLock(entries: readonly Entry[], files: readonly string[], home: string): [Entry[], Entry[]] {
  const names = new Set(files.map((file) => lockedAs(file, home)));
  const isTheirs = ({ kind, file }: Entry): boolean => kind === "server" && names.has(file);
  return [entries.filter(isTheirs), entries.filter((entry) => !isTheirs(entry))];
}

/** The servers of one host file that stand behind the proxy. */
export interface ProxiedServers {
  readonly file: string;
  readonly servers: readonly Server[];
  /** The tracked file that some of them are copies from. What was found there counts against them. */
  readonly copiedFrom?: string;
}

export interface LockChange extends Pick<FileChange, "done" | "left"> {
  readonly file: string;
  readonly entries: readonly Entry[];
}

interface PinOptions {
  readonly home: string;
  readonly review: InitScan;
  /** The names of servers to pin whatever was found in them. */
  readonly trusted: readonly string[];
}

/** These rules are about the user's own settings, such as a token in the entry, and not about the server. */
const ABOUT_SETTINGS = ["TW301", "TW303", "TW402", "TW403", "TW406"];

/** A critical finding which says that this server of this file may be hostile. */
const findingAgainst = (server: Server, file: string, { serious }: InitScan): Finding | undefined =>
  serious.find(
    (finding) =>
      finding.severity === "critical" &&
      !ABOUT_SETTINGS.includes(finding.ruleId) &&
      finding.subject === serverSubject(server) &&
      realPath(finding.file) === realPath(file),
  );

/** Pins each server as it is now. One that looks hostile is not pinned, and so the proxy does not start it. */
export function planPins(
  file: string,
  hosts: readonly ProxiedServers[],
  { home, review, trusted }: PinOptions,
): LockChange {
  const unknown = trusted.find((name) => !hosts.some(({ servers }) => servers.some((one) => one.name.value === name)));
  if (unknown !== undefined)
    throw new Failure(
      `--trust names ${inert(unknown, 100)}, which is no server behind the proxy; --dry-run lists them`,
    );
  const lock = readLock(file);
  const files = hosts.map((host) => host.file);
  const [old, others] = splitLock(lock?.entries ?? [], files, home);
  const left: string[] = [];
  const isPinned = (server: Server, { file: source, copiedFrom = source }: ProxiedServers): boolean => {
    const name = server.name.value;
    const finding = trusted.includes(name)
      ? undefined
      : (findingAgainst(server, source, review) ?? findingAgainst(server, copiedFrom, review));
    if (!finding || lockedServer(path.dirname(file), { name, ...targetOf(server) })?.launch === "locked") return true;
    left.push(
      `${name} is not pinned, so it will not start: ${finding.ruleId}, ${finding.title}. To allow it, pass --trust ${name}`,
    );
    return false;
  };
  const current = hosts.flatMap((host) =>
    host.servers.filter((server) => isPinned(server, host)).map((server) => lockEntryOf(server, host.file, home)),
  );
  const done = driftBetween(old, current).map((drift) => {
    if (drift.type === "changed") return `pin ${drift.entry.id} again, which changed: ${drift.change}`;
    const hasMoved = drift.type === "removed" && current.some(({ id }) => id === drift.entry.id);
    if (hasMoved) return `forget the ${drift.entry.id} of ${drift.entry.file}`;
    return `${drift.type === "added" ? "pin" : "forget"} ${drift.entry.id}`;
  });
  // With no lock at all, the proxy starts any server.
  if (!lock && done.length === 0 && left.length > 0) done.push("create it");
  return { file, entries: [...others, ...current], done: [...new Set(done)], left };
}
