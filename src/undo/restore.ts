import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { codeOf, Failure, messageOf } from "../text/failure.ts";
import { type ProjectHistory, shortIdOf } from "./history.ts";
import { EDITED_SINCE, type Kept, type UndoPlan } from "./plan.ts";
import { restoreCommits, setRef, withIndexFollowing } from "./refs.ts";
import { statusOf } from "./stamps.ts";
import { type Change, hasContent, isRef, parentsOf, type SnapshotEntry, sameEntry } from "./state.ts";
import { RESTORING } from "./walk.ts";

export interface UndoResult {
  /** The id under which this undo can itself be undone. */
  readonly id: string;
  /** What changed while the person read the plan, and folders that hold something new. */
  readonly kept: readonly Kept[];
  readonly failed: readonly Kept[];
}

const OWNER = 0o700;

/** The absolute path, once every folder above it is a real one: through a link, a write would leave the project. */
function reach(root: string, relative: string, makeFolders: boolean): string {
  for (const parent of parentsOf(relative)) {
    const status = statusOf(path.join(root, parent));
    if (status && !status.isDirectory()) throw new Failure(`${parent} is no longer a folder`);
    if (!status && makeFolders) fs.mkdirSync(path.join(root, parent));
  }
  return path.join(root, relative);
}

/** `chmod` would follow a link that has taken the folder's place. */
function setFolderMode(root: string, relative: string, mode: number): void {
  if (statusOf(path.join(root, relative))?.isDirectory()) fs.chmodSync(reach(root, relative, false), mode);
}

function remove(file: string, { kind }: SnapshotEntry): void {
  if (kind === "folder") {
    fs.rmSync(path.join(file, RESTORING), { force: true });
    fs.rmdirSync(file);
  } else fs.unlinkSync(file);
}

/** A rename replaces the file in one step, and follows no link that stands in its place. */
function write(file: string, { kind, mode = 0o600 }: SnapshotEntry, content: Buffer | undefined): void {
  if (!content) throw new Failure("its content is no longer in the snapshots");
  const temporary = path.join(path.dirname(file), RESTORING);
  fs.rmSync(temporary, { force: true });
  if (kind === "link") fs.symlinkSync(content, temporary);
  else {
    fs.writeFileSync(temporary, content, { flag: "wx", mode: 0o600 });
    fs.chmodSync(temporary, mode);
  }
  fs.renameSync(temporary, file);
}

/** Makes one change to a path. One that cannot be made does not stop the others. */
type Attempt = (file: string, change: () => unknown) => Promise<void>;

async function restoreFiles(
  { root, store }: ProjectHistory,
  steps: readonly Change[],
  attempt: Attempt,
): Promise<void> {
  const outermostFirst = steps.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const folders = outermostFirst.filter(({ after }) => after?.kind === "folder");
  const isReplacedInOneStep = ({ before, after }: Change): boolean =>
    !!after && (before?.kind === "folder") === (after.kind === "folder");

  // Nothing can be put back in a folder that the call made read-only.
  for (const { path: file, before } of outermostFirst) {
    const mode = before?.kind === "folder" ? before.mode : undefined;
    if (mode !== undefined && (mode & OWNER) !== OWNER)
      await attempt(file, () => setFolderMode(root, file, mode | OWNER));
  }
  for (const step of outermostFirst.toReversed()) {
    const { path: file, before } = step;
    if (before && !isReplacedInOneStep(step)) await attempt(file, () => remove(reach(root, file, false), before));
  }
  for (const { path: file, before, after } of folders)
    if (before?.kind !== "folder")
      await attempt(file, () => fs.mkdirSync(reach(root, file, true), (after?.mode ?? 0) | OWNER));

  const files = outermostFirst.flatMap(({ path: file, after }) => (hasContent(after) ? [{ file, after }] : []));
  const contents = await store.contents(files.map(({ after }) => after.id));
  for (const { file, after } of files)
    await attempt(file, () => write(reach(root, file, true), after, contents.get(after.id)));

  // Last, since a folder may be read-only.
  for (const { path: file, after } of folders.toReversed())
    await attempt(file, () => setFolderMode(root, file, after?.mode ?? OWNER));
}

async function restoreRefs(history: ProjectHistory, steps: readonly Change[], attempt: Attempt): Promise<void> {
  if (steps.length === 0) return;
  const { root } = history;
  // A branch is deleted only once HEAD has left it.
  const ordered = steps.toSorted((a, b) => Number(!a.after) - Number(!b.after));
  const restore = async (step: Change): Promise<void> => {
    const target = step.after?.id;
    if (target && !target.startsWith("refs/")) await restoreCommits(history, target);
    await setRef(root, step);
  };
  await withIndexFollowing(root, async () => {
    for (const step of ordered) await attempt(step.path, () => restore(step));
  });
}

/**
 * Carries out a plan. The project is snapshotted first, so a run that is killed loses nothing, and running it again
 * finishes the job.
 */
export async function applyUndo(history: ProjectHistory, { call, steps, partial }: UndoPlan): Promise<UndoResult> {
  const now = await history.snapshots.take({ thorough: true });
  const isCurrent = ({ path: file, before }: Change): boolean => sameEntry(now.state.get(file), before);
  const current = steps.filter(isCurrent);
  const id = randomUUID();
  history.start(
    { id, undoes: partial ? undefined : call.id, summary: `toolfence undo ${shortIdOf(call.id)}`, tentative: true },
    now,
  );

  const kept = steps.filter((step) => !isCurrent(step)).map(({ path: file }) => ({ path: file, reason: EDITED_SINCE }));
  const failed: Kept[] = [];
  const attempt: Attempt = async (file, change) => {
    try {
      await change();
    } catch (error) {
      if (codeOf(error) === "ENOTEMPTY") kept.push({ path: file, reason: "it holds other files" });
      else failed.push({ path: file, reason: messageOf(error) });
    }
  };
  const [files, refs] = [current.filter((step) => !isRef(step.path)), current.filter((step) => isRef(step.path))];
  await restoreFiles(history, files, attempt);
  await restoreRefs(history, refs, attempt);
  await history.end(id);
  return { id, kept, failed };
}
