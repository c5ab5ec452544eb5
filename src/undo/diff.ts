import { isUtf8 } from "node:buffer";
import { structuredPatch } from "diff";
import { refName } from "./refs.ts";
import { type Change, hasContent, isRef, parentsOf, type SnapshotEntry } from "./state.ts";
import type { SnapshotStore } from "./store.ts";

/** A change as a person is told of it. Both texts are untrusted. */
export interface ChangeSummary {
  /** A folder's ends in `/`, and a ref's reads "branch main". */
  readonly path: string;
  readonly status: "added" | "modified" | "deleted";
}

/** Hides the secrets in a file's text, given its path. */
export type Mask = (text: string, path: string) => string;

const MOST_FILES = 200;
const LARGEST_TEXT = 1024 * 1024;
const MOST_EDITS = 5_000;

const isFolder = ({ before, after }: Change): boolean => (after ?? before)?.kind === "folder";

function summaryOf(change: Change): ChangeSummary {
  const { path, before, after } = change;
  const status = before && after ? "modified" : after ? "added" : "deleted";
  return { path: isRef(path) ? refName(path) : isFolder(change) ? `${path}/` : path, status };
}

/** A folder that comes or goes with its files needs no line of its own. */
function worthShowing(changes: readonly Change[]): Change[] {
  const parents = new Set(changes.flatMap(({ path }) => parentsOf(path)));
  return changes
    .filter((change) => !isFolder(change) || !parents.has(change.path) || (change.before && change.after))
    .sort((a, b) => Number(isRef(a.path)) - Number(isRef(b.path)) || (a.path < b.path ? -1 : 1));
}

export const summarize = (changes: readonly Change[]): ChangeSummary[] => worthShowing(changes).map(summaryOf);

function described(entry: SnapshotEntry | undefined): string {
  if (entry?.kind === "ref") return entry.id?.replace(/^refs\/heads\/|(?<=^[\da-f]{7})[\da-f]+$/, "") ?? "";
  if (entry?.kind === "unsaved") return "not saved";
  return entry ? [entry.kind, entry.mode?.toString(8)].join(" ").trim() : "nothing";
}

function hunks(before: Buffer, after: Buffer, mask: (text: string) => string): string[] {
  const isText = (content: Buffer): boolean =>
    content.length <= LARGEST_TEXT && isUtf8(content) && !content.includes(0);
  if (!isText(before) || !isText(after)) return [`(${before.length} bytes -> ${after.length} bytes)`];
  const [from, to] = [mask(String(before)), mask(String(after))];
  if (from === to) return ["(only a secret's value differs)"];
  const patch = structuredPatch("", "", from, to, "", "", { context: 3, maxEditLength: MOST_EDITS });
  if (!patch) return ["(too many lines differ to show)"];
  return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
}

/** The changes as the lines of a unified diff, which are untrusted text. */
export async function diffLines(store: SnapshotStore, changes: readonly Change[], mask: Mask): Promise<string[]> {
  const all = worthShowing(changes);
  const shown = all.slice(0, MOST_FILES);
  const blobs = shown.flatMap(({ before, after }) => [before, after].filter(hasContent));
  const contents = await store.contents(blobs.map(({ id }) => id));
  const contentOf = (entry: SnapshotEntry | undefined): Buffer =>
    (hasContent(entry) && contents.get(entry.id)) || Buffer.alloc(0);
  const lines = shown.flatMap((change) => {
    const { path, status } = summaryOf(change);
    const [from, to] = [described(change.before), described(change.after)];
    const [before, after] = [contentOf(change.before), contentOf(change.after)];
    return [
      `--- ${status === "added" ? "/dev/null" : path}`,
      `+++ ${status === "deleted" ? "/dev/null" : path}`,
      ...(status === "modified" && from !== to ? [`(${from} -> ${to})`] : []),
      ...(before.equals(after) ? [] : hunks(before, after, (text) => mask(text, change.path))),
    ];
  });
  return all.length > shown.length ? [...lines, `(and ${all.length - shown.length} more files)`] : lines;
}

/** What the changed files held before and after. */
export async function textsIn(store: SnapshotStore, changes: readonly Change[]): Promise<string[]> {
  const blobs = changes.flatMap(({ before, after }) => [before, after].filter(hasContent));
  const contents = await store.contents(blobs.map(({ id }) => id));
  return [...contents.values()].filter(({ length }) => length <= LARGEST_TEXT).map(String);
}
