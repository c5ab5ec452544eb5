import type { Config } from "../../config/config.ts";
import { folderAround, mayOpen } from "../../guard/paths/folders.ts";
import type { RecordedDestination } from "../../ledger/api/records.ts";
import { grantFor } from "../../lineage/grants.ts";
import { inScope } from "../../lineage/scope.ts";
import { isWithin } from "../../text/within.ts";
import type { PastQuestion } from "./history.ts";

export const SCOPE_KEYS = ["extra_paths", "read", "hosts", "fetch", "emails", "names"] as const;

/** One value in one list of the scope. */
export interface ScopeEntry {
  readonly key: (typeof SCOPE_KEYS)[number];
  readonly value: string;
}

type Use = Pick<PastQuestion, "changesFiles" | "project">;

/** No pattern, nothing invisible, and nothing that the log has redacted or cut. */
const LITERAL = /^[\w#@.+:/\\~ -]{1,200}$/;
/** For each list that only lets something be read, the one that holds it and more. */
const WIDER: Partial<Record<ScopeEntry["key"], ScopeEntry["key"]>> = { read: "extra_paths", fetch: "hosts" };

function entryOfKind(destination: RecordedDestination, use: Use, home: string): Partial<ScopeEntry> {
  const { changesFiles, project } = use;
  const { kind, value, fetchOnly } = destination;
  if (kind === "email") return { key: "emails", value };
  if (kind === "name" || kind === "account") return { key: "names", value };
  if (kind === "path") {
    const folder = mayOpen(value, home) ? (folderAround(value, home, project ?? home) ?? value) : undefined;
    return { key: changesFiles ? "extra_paths" : "read", value: folder };
  }
  // A host that many owners share has no entry, as it has no grant.
  const grant = grantFor(fetchOnly ? "fetch" : "send", destination, { server: "", tool: "" });
  return { key: fetchOnly ? "fetch" : "hosts", value: grant?.kind === "host" ? grant.value : undefined };
}

/** The entry that covers for good what a yes to this destination covers for a session. */
export function entryFor(destination: RecordedDestination, use: Use, home: string): ScopeEntry | undefined {
  const { key, value } = entryOfKind(destination, use, home);
  return key && value && LITERAL.test(value) ? { key, value } : undefined;
}

/** Whether today's config vouches for it already. */
export function isCovered({ scope }: Config, destination: RecordedDestination, { changesFiles }: Use): boolean {
  if (destination.kind !== "path") return inScope(scope, destination, destination.fetchOnly === true);
  const roots = [scope.paths, scope.extra_paths, changesFiles ? [] : scope.read];
  return roots.some((list = []) => list.some((root) => isWithin(destination.value, root)));
}

export function covers(wide: ScopeEntry, narrow: ScopeEntry): boolean {
  const isPath = wide.key === "extra_paths" || wide.key === "read";
  const holds = isPath ? isWithin(narrow.value, wide.value) : wide.value === narrow.value;
  return holds && (wide.key === narrow.key || wide.key === WIDER[narrow.key]);
}
