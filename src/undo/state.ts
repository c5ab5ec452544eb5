import { createHash } from "node:crypto";

/** What a snapshot knows of one path or git ref. */
export interface SnapshotEntry {
  /** `generated` is left out because a tool makes it again, and `unsaved` because it is too large or cannot be read. */
  readonly kind: "file" | "link" | "folder" | "ref" | "generated" | "unsaved";
  /** The permission bits of a file or folder. */
  readonly mode?: number;
  /** The blob of a file or link, or what a ref points to. */
  readonly id?: string;
}

/**
 * A project at one moment. Keys are relative paths with `/` between names. A ref's key starts with `/`, as no such path
 * does: `/HEAD`, `/branch/NAME`, `/stash/COMMIT`.
 */
export type SnapshotState = ReadonlyMap<string, SnapshotEntry>;

export interface Change {
  readonly path: string;
  readonly before: SnapshotEntry | undefined;
  readonly after: SnapshotEntry | undefined;
}

export const isRef = (path: string): boolean => path.startsWith("/");

export const hasContent = (entry: SnapshotEntry | undefined): entry is SnapshotEntry & { readonly id: string } =>
  entry?.kind === "file" || entry?.kind === "link";

export const sameEntry = (a: SnapshotEntry | undefined, b: SnapshotEntry | undefined): boolean =>
  a?.kind === b?.kind && a?.mode === b?.mode && a?.id === b?.id;

/** The name that git gives to this content. */
export const blobId = (content: Uint8Array): string =>
  createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");

/** The folders that hold a path, outermost first. */
export const parentsOf = (path: string): string[] =>
  Array.from(path.matchAll(/(?<=.)\//gs), ({ index }) => path.slice(0, index));

/** Whether a path is `folder` or lies in it. The empty path is the project. */
export const isUnder = (path: string, folder: string): boolean =>
  folder === "" || path === folder || path.startsWith(`${folder}/`);

/** The entry that stands for a path of which the snapshot holds no content: its own, or that of a folder above it. */
export function leftOutAt(state: SnapshotState, path: string): SnapshotEntry | undefined {
  return [...parentsOf(path), path]
    .map((one) => state.get(one))
    .find((entry) => entry?.kind === "generated" || entry?.kind === "unsaved");
}

export function changesBetween(earlier: SnapshotState, later: SnapshotState): Change[] {
  if (earlier === later) return [];
  const changes: Change[] = [];
  for (const path of new Set([...earlier.keys(), ...later.keys()])) {
    const [before, after] = [earlier.get(path), later.get(path)];
    if (sameEntry(before, after) || before?.kind === "generated" || after?.kind === "generated") continue;
    // A file in a folder that one snapshot left out was not thereby made or deleted.
    const unseen = (!before && leftOutAt(earlier, path)) || (!after && leftOutAt(later, path));
    if (!unseen) changes.push({ path, before, after });
  }
  return changes;
}
