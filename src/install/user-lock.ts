import path from "node:path";
import { serverEntry } from "../registry/build.ts";
import type { Entry, Found } from "../registry/entry.ts";
import { LOCK_NAME } from "../registry/file.ts";
import type { Server } from "../surface/surface.ts";

/** The lock that a proxy enforces. The user's holds the servers of all their hosts and projects. */
export const lockBeside = (config: string): string => path.join(path.dirname(config), LOCK_NAME);

/** How the lock names a file: from the home folder, as `lock --hosts` does. */
const lockedAs = (file: string, home: string): string => path.relative(home, file).replaceAll(path.sep, "/");

export const lockEntryOf = (server: Server, file: string, home: string): Found => ({
  ...serverEntry(server),
  file: lockedAs(file, home),
});

/** Parts a lock into the servers of these files, and all else. */
export function partLock(entries: readonly Entry[], files: readonly string[], home: string): [Entry[], Entry[]] {
  const names = new Set(files.map((file) => lockedAs(file, home)));
  const isTheirs = ({ kind, file }: Entry): boolean => kind === "server" && names.has(file);
  return [entries.filter(isTheirs), entries.filter((entry) => !isTheirs(entry))];
}
