import { wipesData } from "../../data-loss.ts";
import { UNKNOWN } from "../../shell/command.ts";
import { type CallHandler, type LibraryCall, type LibraryEntry, neutral } from "./call.ts";

/** Code that uses a database in a file, or in memory, is left to the snapshots. */
const EMBEDDED = /sqlite|duckdb|pglite/i;

/** Records a wipe where `wipes` says so, and leaves the call's result to the other tables. */
const wipesIf =
  (wipes: (call: LibraryCall) => boolean): CallHandler =>
  (call): undefined => {
    if (wipes(call) && !EMBEDDED.test(call.trace.source)) call.trace.record({ kind: "wipes-database" });
  };

export const DATABASES: readonly LibraryEntry[] = [
  neutral(
    "*.{execute,executescript,exec_driver_sql,query,raw,unsafe,$executeRawUnsafe} sqlalchemy.text",
    // A piece that cannot be told may be the condition.
    wipesIf(({ args }) => args[0]?.texts.some((text) => wipesData(text.replaceAll(UNKNOWN, "x where x"))) ?? false),
  ),
  neutral(
    "*.{flushall,flushdb,flushAll,flushDb,dropDatabase,drop_database,drop_all}",
    wipesIf(() => true),
  ),
  neutral(
    "*.{deleteMany,delete_many}",
    wipesIf(
      ({ args: [filter], named }) =>
        named.size === 0 && (!filter || (filter.items?.length === 0 && !filter.fields?.size)),
    ),
  ),
];
