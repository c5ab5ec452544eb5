// What a git command would throw away, as the repository stands now.
import path from "node:path";
import { type Discard, type Fact, factsOfKind } from "../../effects/facts.ts";
import { branchKey, saveCommits, stashesOf } from "../../undo/refs.ts";
import {
  branchesOf,
  currentBranch,
  losesCommits,
  refsBesides,
  type Uncommitted,
  uncommittedIn,
  worktreesOf,
} from "../../undo/repository.ts";
import { realPath } from "../paths/resolve.ts";
import type { FolderLosses, Loss } from "./folder-losses.ts";
import { type SavedFolder, savedAt } from "./project-work.ts";

const LISTED_AS: Readonly<Partial<Record<Discard["what"], Uncommitted["how"]>>> = {
  changes: "changed",
  untracked: "untracked",
  ignored: "ignored",
};

async function inWorktrees({ folder, targets }: Discard): Promise<Uncommitted[]> {
  // Git also takes the end of a worktree's path for its name.
  const isNamed = (worktree: string): boolean =>
    targets.some(
      (target) => worktree === realPath(path.resolve(folder, target)) || worktree.endsWith(path.sep + target),
    );
  const worktrees = (await worktreesOf(folder)).filter(isNamed);
  return (await Promise.all(worktrees.map((worktree) => uncommittedIn(worktree, [])))).flatMap((files) => files ?? []);
}

/** The uncommitted files that git would reset or remove. */
export async function discardedFiles(discard: Discard): Promise<string[]> {
  if (discard.what === "worktree") return (await inWorktrees(discard)).map((file) => file.path);
  const how = LISTED_AS[discard.what];
  const listed = (how && (await uncommittedIn(discard.folder, discard.targets))) ?? [];
  return listed.filter((file) => file.how === how).map((file) => file.path);
}

/** The stashes that go, by their numbers. One that is named in any other way could be any of them. */
async function stashesLeaving({ folder, targets }: Discard): Promise<[index: number, commit: string][]> {
  const numbers = targets.map((target) => Number(/^(?:stash@\{)?(\d+)\}?$/.exec(target)?.[1]));
  const isNamed = (index: number): boolean =>
    numbers.length === 0 || numbers.includes(index) || numbers.includes(Number.NaN);
  return [...(await stashesOf({ folder })).entries()].filter(([index]) => isNamed(index));
}

async function lostStashes(discard: Discard, project: FolderLosses | undefined): Promise<Loss[]> {
  const losses: Loss[] = [];
  for (const [index, commit] of await stashesLeaving(discard))
    if (!(await project?.ownsStash(commit))) losses.push({ kind: "stash", name: `stash@{${index}}` });
  return losses;
}

/** The branches that go or move. Git refuses to delete the current one. */
async function branchesLeaving({ what, folder, targets, branch }: Discard): Promise<readonly string[]> {
  if (what === "commits") return [branch ?? (await currentBranch(folder)) ?? "HEAD"];
  if (targets.length > 0) return targets;
  const current = await currentBranch(folder);
  return (await branchesOf(folder)).filter((name) => name !== current);
}

async function lostCommits(discard: Discard, project: FolderLosses | undefined): Promise<Loss[]> {
  const { what, folder, targets } = discard;
  const isReset = what === "commits";
  const leaving = await branchesLeaving(discard);
  const losses: Loss[] = [];
  for (const branch of leaving) {
    const upTo = project ? project.tipBeforeSession(branch) : `refs/heads/${branch}`;
    if (upTo && (await losesCommits(folder, { branch, upTo, leaving, keeping: isReset ? targets : [] })))
      losses.push({ kind: "branch", name: branch });
  }
  return losses;
}

/** The stashes and commits that would go, less those that the session made. */
export async function lostRefs(discard: Discard, project: FolderLosses | undefined): Promise<Loss[]> {
  if (discard.what === "stash") return lostStashes(discard, project);
  return discard.what === "branch" || discard.what === "commits" ? lostCommits(discard, project) : [];
}

async function saveDropped(discard: Discard, { history, snapshot }: SavedFolder): Promise<void> {
  const branches = discard.what === "branch" || discard.what === "commits" ? await branchesLeaving(discard) : [];
  const stashes = discard.what === "stash" ? await stashesLeaving(discard) : [];
  const tips = branches.flatMap((name) => snapshot?.state.get(branchKey(name))?.id ?? []);
  const others = [...refsBesides(branches), "--end-of-options", ...(discard.what === "commits" ? discard.targets : [])];
  for (const commit of [...tips, ...stashes.map(([, id]) => id)]) await saveCommits(history, commit, others);
}

/** Saves the commits that a call would drop, whoever made them. Where that fails, git still keeps them for a while. */
export async function saveDroppedCommits(facts: readonly Fact[], saved: readonly SavedFolder[]): Promise<void> {
  for (const discard of factsOfKind(facts, "discard")) {
    const holder = savedAt(saved, realPath(discard.folder));
    if (holder) await saveDropped(discard, holder).catch(() => {});
  }
}
