import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { systemCopyOf } from "../process/environment.ts";
import { orAbsent } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";

/** Where a folder stands in a Git repository. Every path is free of links. */
export interface Checkout {
  /** The top of the working tree, or the folder itself outside a repository. */
  readonly root: string;
  /** The repository's first working tree, which names the project for all the others. */
  readonly main: string;
  /** The folder that all its working trees share, usually `.git` in `main`. */
  readonly gitFolder?: string;
}

export const realFolder = (folder: string): string =>
  orAbsent(() => fs.realpathSync.native(folder)) ?? path.resolve(folder);

/** The home folder is never a project, and nor is one above it. */
export const holdsHome = (folder: string): boolean => isWithin(realFolder(os.homedir()), folder);

/** Where one of Git's one-line files points. */
const targetOf = (file: string): string | undefined =>
  orAbsent(() => {
    if (!fs.lstatSync(file).isFile()) return undefined;
    const written = fs
      .readFileSync(file, "utf8")
      .replace(/^gitdir: /, "")
      .trim();
    return path.resolve(path.dirname(file), written);
  });

/**
 * The working tree that an entry under `worktrees/` stands for. The two must name each other: whoever can write only
 * one of them could otherwise claim any folder.
 */
function worktreeOf(entry: string): string | undefined {
  const dotGit = targetOf(path.join(entry, "gitdir"));
  const folder = dotGit && realFolder(path.dirname(dotGit));
  const back = folder && targetOf(path.join(folder, ".git"));
  return back && realFolder(back) === entry && !holdsHome(folder) ? folder : undefined;
}

export function checkoutAt(given: string): Checkout {
  const start = realFolder(given);
  let root = start;
  while (!fs.existsSync(path.join(root, ".git")) && root !== path.dirname(root)) root = path.dirname(root);
  // A repository of dotfiles does not make the whole home folder a project.
  if (holdsHome(root) || root === realFolder(os.tmpdir()) || root === path.dirname(root))
    return { root: start, main: start };
  const pointer = targetOf(path.join(root, ".git"));
  if (pointer === undefined) return { root, main: root, gitFolder: path.join(root, ".git") };
  const entry = realFolder(pointer);
  // A submodule is a repository of its own.
  if (worktreeOf(entry) !== root) return { root, main: root };
  const gitFolder = path.dirname(path.dirname(entry));
  const main = path.basename(gitFolder) === ".git" ? path.dirname(gitFolder) : gitFolder;
  return holdsHome(main) ? { root, main: root } : { root, main, gitFolder };
}

/** The repository's linked working trees as they are now. */
export function worktreesOf({ gitFolder }: Checkout): string[] {
  if (gitFolder === undefined) return [];
  const entries = path.join(gitFolder, "worktrees");
  return (orAbsent(() => fs.readdirSync(entries)) ?? []).flatMap((name) => worktreeOf(path.join(entries, name)) ?? []);
}

const GIT_TIMEOUT_MS = 5_000;

/** Whether a repository shares this file with its other users. Where Git cannot say, it may. */
export async function isTracked(file: string): Promise<boolean> {
  const cwd = path.dirname(file);
  if (!fs.existsSync(path.join(checkoutAt(cwd).root, ".git"))) return false;
  const { runToEnd } = await import("../process/run.ts");
  // A repository's config can name a program as its file monitor.
  const args = ["-c", "core.fsmonitor=false", "-C", cwd, "ls-files", "--", path.basename(file)];
  const limits = { signal: AbortSignal.timeout(GIT_TIMEOUT_MS), maxBytes: 4096 };
  const listed = await runToEnd(
    { command: systemCopyOf("git") ?? "git", args, env: { ...process.env, LC_ALL: "C" } },
    limits,
  ).catch(() => undefined);
  if (listed?.stderr.includes("not a git repository")) return false;
  return listed?.exit.code !== 0 || listed.stdout.length > 0;
}
