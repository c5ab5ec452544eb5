import fs from "node:fs";
import path from "node:path";
import type { Config } from "../../config/config.ts";
import { normalHost, plainUrl } from "../../effects/destinations/normal-form.ts";
import type { RecordedDestination } from "../../ledger/api/records.ts";
import { inScope } from "../../lineage/scope.ts";
import { isWithin } from "../../text/within.ts";

export const SCOPE_KEYS = ["extra_paths", "hosts", "fetch", "emails", "names"] as const;

/** One value in one list of the scope. */
export interface ScopeEntry {
  readonly key: (typeof SCOPE_KEYS)[number];
  readonly value: string;
}

/** No pattern, nothing invisible, and nothing that the log has redacted or cut. */
const LITERAL = /^[\w#@.+:/\\~ -]{1,200}$/;

/** A file's folder, unless that would take in the home folder, a hidden part of it, or a top folder of the system. */
function folderFor(file: string, home: string): string | undefined {
  const isNarrow = (place: string): boolean =>
    !isWithin(home, place) &&
    path.dirname(path.dirname(place)) !== path.dirname(place) &&
    !(path.dirname(place) === home && path.basename(place).startsWith("."));
  const isFolder = fs.existsSync(file) && fs.statSync(file).isDirectory();
  return (isFolder ? [file] : [path.dirname(file), file]).find(isNarrow);
}

function entryOfKind({ kind, value, fetchOnly }: RecordedDestination, home: string): Partial<ScopeEntry> {
  const hostList = fetchOnly ? "fetch" : "hosts";
  switch (kind) {
    case "path":
      return { key: "extra_paths", value: folderFor(value, home) };
    case "url":
      return { key: hostList, value: normalHost(plainUrl(value)?.host ?? "") };
    case "host":
      return { key: hostList, value: normalHost(value) };
    case "email":
      return { key: "emails", value };
    default:
      return { key: "names", value };
  }
}

/** The narrowest entry that would have vouched for a destination, and for its like. */
export function entryFor(destination: RecordedDestination, home: string): ScopeEntry | undefined {
  const { key, value } = entryOfKind(destination, home);
  return key && value && LITERAL.test(value) ? { key, value } : undefined;
}

/** Whether today's config vouches for it already. */
export function isCovered({ scope }: Config, destination: RecordedDestination): boolean {
  if (destination.kind !== "path") return inScope(scope, destination, destination.fetchOnly === true);
  return [...(scope.paths ?? []), ...(scope.extra_paths ?? [])].some((root) => isWithin(destination.value, root));
}

export const covers = (wide: ScopeEntry, narrow: ScopeEntry): boolean =>
  wide.key === "extra_paths"
    ? narrow.key === wide.key && isWithin(narrow.value, wide.value)
    : wide.value === narrow.value && (wide.key === narrow.key || (wide.key === "hosts" && narrow.key === "fetch"));
