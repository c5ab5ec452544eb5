// What the project's own repository says about the work that it holds, and the work that it does not hold yet.
import path from "node:path";
import { Failure, messageOf } from "../text/failure.ts";
import { type GitPlace, gitRecords, gitRecordsOrNone } from "./git.ts";

export interface Uncommitted {
  /** Absolute. An ignored folder or a nested repository stands for all that it holds. */
  readonly path: string;
  readonly how: "changed" | "untracked" | "ignored";
  /** Its blob in HEAD. */
  readonly committed?: string | undefined;
}

const STATUS = ["status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=all"];
const TRACKED = /^(?:1 .(?:\S+ ){5}(\w+) \w+|u (?:\S+ ){8}\w+) (.+)$/s;

const NO_REPOSITORY = /fatal: (?:not a git repository|cannot change to|this operation must be run in a work tree)/;

/**
 * One answer of `git rev-parse`, or `undefined` outside a repository. It rejects for a repository that this git cannot
 * read, such as one in a newer format, since the agent's own git may well be able to.
 */
async function locate(folder: string, what: "--git-dir" | "--show-toplevel"): Promise<string | undefined> {
  try {
    return (await gitRecords({ folder }, ["rev-parse", what]))[0];
  } catch (error) {
    if (NO_REPOSITORY.test(messageOf(error))) return undefined;
    throw error;
  }
}

export const isInRepository = async (folder: string): Promise<boolean> =>
  (await locate(folder, "--git-dir")) !== undefined;

/** To compare a file with the index, git would run the filters that the repository's config names. */
async function withoutFilters(folder: string): Promise<GitPlace> {
  const keys = await gitRecords({ folder }, ["config", "-z", "--list", "--name-only"]);
  const filters = keys.filter((key) => /^filter\..+\.(?:clean|process|required)$/is.test(key));
  // A name that is not UTF-8 cannot be passed back to git, so its filter could not be switched off.
  if (filters.some((key) => key.includes("\uFFFD")))
    throw new Failure(`git's config for ${folder} names a filter that is not text; remove it`);
  return { folder, config: Object.fromEntries(filters.map((key) => [key, ""])) };
}

/** What `git status` lists for these pathspecs, or `undefined` if the folder is in no repository. */
export async function uncommittedIn(folder: string, pathspecs: readonly string[]): Promise<Uncommitted[] | undefined> {
  const top = await locate(folder, "--show-toplevel");
  if (top === undefined) return undefined;
  const listing = [...STATUS, "--untracked-files=all", "--ignored=matching", "--", ...pathspecs];
  return (await gitRecords(await withoutFilters(folder), listing)).flatMap((record): Uncommitted[] => {
    const [, committed, tracked] = TRACKED.exec(record) ?? [];
    if (tracked) return [{ path: path.resolve(top, tracked), how: "changed", committed }];
    const how = ({ "?": "untracked", "!": "ignored" } as const)[record.charAt(0)];
    return how ? [{ path: path.resolve(top, record.slice(2)), how }] : [];
  });
}

export async function worktreesOf(folder: string): Promise<string[]> {
  const lines = await gitRecordsOrNone({ folder }, ["worktree", "list", "--porcelain"]);
  return lines.flatMap((line) => /^worktree (.+)/.exec(line)?.[1] ?? []).map((worktree) => path.resolve(worktree));
}

export const currentBranch = async (folder: string): Promise<string | undefined> =>
  (await gitRecordsOrNone({ folder }, ["symbolic-ref", "HEAD"]))[0]?.replace("refs/heads/", "");

export const branchesOf = (folder: string): Promise<string[]> =>
  gitRecordsOrNone({ folder }, ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]);

/** The commits that `tips` hold and `others` do not, and those that they build on. */
export async function commitsBeyond(
  folder: string,
  tips: readonly string[],
  others: readonly string[],
  most = -1,
): Promise<{ commits: Set<string>; bases: string[] }> {
  const listing = ["rev-list", "--ignore-missing", "--boundary", `--max-count=${most}`, "--stdin"];
  const listed = await gitRecords({ folder }, listing, [...tips, ...others.map((commit) => `^${commit}`)]);
  const commits = new Set(listed.filter((line) => !line.startsWith("-")));
  const boundary = listed.filter((line) => line.startsWith("-")).map((line) => line.slice(1));
  return { commits, bases: [...tips.filter((tip) => !commits.has(tip)), ...boundary] };
}

/** Those that the repository has, each as its id and a path that it is at. A partial clone lacks some, and cannot send them either. */
export const objectsOf = (folder: string, revisions: readonly string[]): Promise<string[]> =>
  gitRecords({ folder }, ["rev-list", "--objects", "--missing=allow-any", "--stdin"], revisions);

export interface BranchLoss {
  readonly branch: string;
  /** Only the commits that it shares with this one count. */
  readonly upTo: string;
  /** The branches that go or move, itself among them. */
  readonly leaving: readonly string[];
  /** Where it is reset to. */
  readonly keeping: readonly string[];
}

/** Arguments of `git rev-list` for the refs that stay when these branches go or move. */
export const refsBesides = (leaving: readonly string[]): string[] => [
  ...leaving.map((name) => `--exclude=${name}`),
  ...["--branches", "--remotes", "--tags"],
];

/** Whether a branch has commits that nothing would hold afterwards. A name that git does not know loses nothing. */
export async function losesCommits(folder: string, { branch, upTo, leaving, keeping }: BranchLoss): Promise<boolean> {
  const shared = await gitRecordsOrNone({ folder }, ["merge-base", `refs/heads/${branch}`, upTo]);
  const listing = ["rev-list", "-1", ...shared, "--not", ...refsBesides(leaving), "--end-of-options", ...keeping, "--"];
  return shared.length > 0 && (await gitRecordsOrNone({ folder }, listing)).length > 0;
}
