// The branches, stashes and HEAD of the project's repository.
import fs from "node:fs";
import path from "node:path";
import { asLines, type GitPlace, git, gitRecords, gitRecordsOrNone } from "./git.ts";
import { type Stamp, stampOf, statusOf } from "./stamps.ts";
import type { Change, SnapshotEntry, SnapshotState } from "./state.ts";
import type { SnapshotStore } from "./store.ts";

interface StoredProject {
  readonly root: string;
  readonly store: SnapshotStore;
}

export interface Refs {
  readonly entries: readonly (readonly [string, SnapshotEntry])[];
  /** Of the files in which git keeps them. */
  readonly stamps: readonly (readonly [string, Stamp | null])[];
}

export const HEAD = "/HEAD";
const BRANCH = "/branch/";
const STASH = "/stash/";

export const isStash = (key: string): boolean => key.startsWith(STASH);
export const branchKey = (name: string): string => BRANCH + name;
export const stashKey = (commit: string): string => STASH + commit;

/** The key of the branch that this entry for HEAD names, unless it is detached. */
export const branchAt = (head: SnapshotEntry | undefined): string | undefined =>
  head?.id?.startsWith("refs/heads/") ? head.id.replace("refs/heads/", BRANCH) : undefined;

/** As a person would name it: "branch main", "stash 1a2b3c4". */
export const refName = (key: string): string =>
  isStash(key) ? `stash ${key.slice(STASH.length).slice(0, 7)}` : key.slice(1).replace("/", " ");

/** Newest first, as `git stash list` numbers them. */
export const stashesOf = (place: GitPlace): Promise<string[]> =>
  gitRecordsOrNone(place, ["rev-list", "--walk-reflogs", "refs/stash", "--"]);

/** Git changes a ref by renaming a file, which changes that file's folder. */
function refFiles(own: string, shared: string): string[] {
  const heads = path.join(shared, "refs/heads");
  const below = statusOf(heads)?.isDirectory() ? fs.readdirSync(heads, { recursive: true, withFileTypes: true }) : [];
  return [
    ...["HEAD", "reftable"].map((name) => path.join(own, name)),
    ...["packed-refs", "reftable", "refs/heads", "logs/refs/stash", "info/exclude"].map((name) =>
      path.join(shared, name),
    ),
    ...below.filter((entry) => entry.isDirectory()).map((entry) => path.join(entry.parentPath, entry.name)),
  ];
}

/** Nothing, unless `root` is the top of a repository. */
export async function readRefs(root: string): Promise<Refs> {
  const place = { folder: root };
  const locate = ["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"];
  const dotGit = path.join(root, ".git");
  const [own, shared] = statusOf(dotGit) ? await gitRecordsOrNone(place, locate) : [];
  const stamps = (own && shared ? refFiles(own, shared) : [dotGit]).map((file) => {
    const status = statusOf(file);
    return [file, status ? stampOf(status, "poll") : null] as const;
  });
  if (!own) return { entries: [], stamps };

  const [branches, stashes, [head]] = await Promise.all([
    gitRecordsOrNone(place, ["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads"]),
    stashesOf(place),
    gitRecords(place, ["symbolic-ref", "HEAD"]).catch(() => gitRecordsOrNone(place, ["rev-parse", "HEAD"])),
  ]);
  const pointers = [
    ...branches.map((line) => line.split(" ")).map(([id = "", name = ""]) => [branchKey(name), id] as const),
    ...stashes.toReversed().map((id) => [stashKey(id), id] as const),
    ...(head ? [[HEAD, head] as const] : []),
  ];
  return { entries: pointers.map(([key, id]) => [key, { kind: "ref", id }]), stamps };
}

/** The keys of the branches that the repository's other working trees have checked out. */
export async function branchesElsewhere(root: string, now: SnapshotState): Promise<Set<string>> {
  const format = `--format=%(if)%(worktreepath)%(then)${BRANCH}%(refname:lstrip=2)%(end)`;
  const keys = await gitRecordsOrNone({ folder: root }, ["for-each-ref", format, "refs/heads"]);
  return new Set(keys.filter((key) => key !== branchAt(now.get(HEAD))));
}

const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

/** The command of git's that has stopped half way, as at a conflict. */
export async function unfinishedOperation(root: string): Promise<string | undefined> {
  const [own] = await gitRecordsOrNone({ folder: root }, ["rev-parse", "--absolute-git-dir"]);
  return Object.entries(OPERATIONS).find(([name]) => own && statusOf(path.join(own, name)))?.[1];
}

/** Points a ref at `after`, provided that a branch still points at `before`. */
export async function setRef(root: string, { path: key, before, after }: Change): Promise<void> {
  const run = (...args: string[]): Promise<Buffer> => git({ folder: root }, args);
  const [from = "", to] = [before?.id, after?.id];
  if (key.startsWith(BRANCH)) {
    const ref = `refs/heads/${key.slice(BRANCH.length)}`;
    await run("update-ref", "-m", "toolfence undo", ...(to ? [ref, to, from] : ["-d", ref, from]));
  } else if (to && isStash(key)) {
    const [, subject = "restored"] = String(await run("rev-list", "-1", "--format=%s", to)).split("\n");
    await run("update-ref", "--create-reflog", "-m", subject, "refs/stash", to);
  } else if (to) await run(...(to.startsWith("refs/") ? ["symbolic-ref"] : ["update-ref", "--no-deref"]), "HEAD", to);
}

/** If `move` leaves HEAD at another commit, the index follows, and keeps what is staged. It touches no file. */
export async function withIndexFollowing(root: string, move: () => Promise<void>): Promise<void> {
  const place = { folder: root };
  const headCommit = (): Promise<string[]> => gitRecordsOrNone(place, ["rev-parse", "--verify", "HEAD"]);
  const [from] = await headCommit();
  await move();
  const [to] = await headCommit();
  // Where something staged is in the way, the index stays as it is, which loses nothing.
  if (from && to && from !== to) await gitRecordsOrNone(place, ["read-tree", "-i", "-m", from, to]);
}

/**
 * Packs what only `commit` holds, since git may prune a dropped ref's commits even in the call that drops it. `others`
 * are arguments of `git rev-list` for the refs that stay.
 */
export async function saveCommits(
  { root, store }: StoredProject,
  commit: string,
  others: readonly string[],
): Promise<void> {
  const place = { folder: root };
  const objects = await gitRecords(place, ["rev-list", "--objects", commit, "--not", ...others, "--"]);
  if (objects.length === 0) return;
  const pack = await git(place, ["pack-objects", "--quiet", "--stdout"], [asLines(objects)]);
  store.savePack(commit, pack);
}

/** Gives the repository back what was saved, if it has lost a part of this commit, which may build on any of the packs. */
export async function restoreCommits({ root, store }: StoredProject, commit: string): Promise<void> {
  const place = { folder: root };
  const isWhole = await git(place, ["rev-list", "--quiet", "--objects", commit, "--not", "--all", "--"]).then(
    () => true,
    () => false,
  );
  for (const pack of isWhole ? [] : store.packs()) await git(place, ["unpack-objects", "-q"], [fs.readFileSync(pack)]);
}
