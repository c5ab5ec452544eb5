// What a git command would throw away, as the repository stands now.
import path from "node:path";
import type { Discard } from "../../effects/facts.ts";
import { stashesOf } from "../../undo/refs.ts";
import {
  branchesOf,
  currentBranch,
  losesCommits,
  type Uncommitted,
  uncommittedIn,
  worktreesOf,
} from "../../undo/repository.ts";
import { realPath } from "../paths/resolve.ts";
import type { FolderLosses, Loss } from "./folder-losses.ts";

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

async function lostStashes({ folder, targets }: Discard, project: FolderLosses | undefined): Promise<Loss[]> {
  const losses: Loss[] = [];
  for (const [index, commit] of (await stashesOf({ folder })).entries()) {
    // A stash that is named in any other way than by its number could be any of them.
    const isNamed = (target: string): boolean => Number(/^(?:stash@\{)?(\d+)\}?$/.exec(target)?.[1] ?? index) === index;
    if ((targets.length === 0 || targets.some(isNamed)) && !(await project?.ownsStash(commit)))
      losses.push({ kind: "stash", name: `stash@{${index}}` });
  }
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
