import fs from "node:fs";
import path from "node:path";
import { orMissing, realPathOf, statOf } from "./profile.ts";
import type { GitPart } from "./project-index.ts";

const LARGEST_CONFIG = 100_000;
const SECTION = /^\[(\w+)(?: "[^"\\\]]*")?\]$/;
const SETTING = /^([\w-]+) = [^\\]*$/;
/** What `git init`, `clone`, `worktree` and `submodule` write. None of these names a program. */
const PLAIN_SETTING = new RegExp(
  `^(?:${[
    "core.(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|worktree|sparsecheckout\\w*)",
    "remote.(?:url|fetch|promisor|partialclonefilter|tagopt|mirror)",
    "branch.(?:remote|merge|rebase)",
    "submodule.(?:url|active)",
    "extensions.(?:objectformat|refstorage|worktreeconfig)",
    "user.(?:name|email)",
    "index.sparse",
  ].join("|")})$`,
  "i",
);

function textOf(file: string): string | undefined {
  const stats = statOf(file);
  return stats?.isFile() && stats.size <= LARGEST_CONFIG ? orMissing(() => fs.readFileSync(file, "utf8")) : undefined;
}

/** Anything that is not written the way git writes it counts as not plain, so no second reading can hide a setting. */
function isPlainConfig(text: string): boolean {
  let section = "";
  return text.split("\n").every((written) => {
    const line = written.trim();
    const header = SECTION.exec(line)?.[1];
    section = header ?? section;
    return line === "" || header !== undefined || PLAIN_SETTING.test(`${section}.${SETTING.exec(line)?.[1]}`);
  });
}

/** Whether a new part of a repository is as git itself makes it, and so runs nothing. */
export function runsNothing(file: string, part: GitPart, root: string): boolean {
  if (part === "hooks") {
    const names = statOf(file)?.isDirectory() && orMissing(() => fs.readdirSync(file));
    return Array.isArray(names) && names.every((name) => name.endsWith(".sample"));
  }
  const text = textOf(file);
  if (text === undefined) return false;
  if (part === "commondir") return text === "../..\n" && /\/\.git\/(?:.*\/)?worktrees\/[^/]+\/commondir$/.test(file);
  if (part !== ".git") return isPlainConfig(text);
  // The repository that it names must be one whose own parts are watched.
  const target = realPathOf(path.resolve(path.dirname(file), /^gitdir: (.*)\n$/.exec(text)?.[1] ?? "/"));
  const [, holder] = /^(.*)\/\.git\/(?:worktrees|modules)\//.exec(target ?? "") ?? [];
  return holder !== undefined && `${path.dirname(file)}/`.startsWith(`${holder}/`) && holder.startsWith(root);
}

/** The hooks folder and the included files that a repository's config names. */
export function namedByConfig(config: string): string[] {
  const repository = path.dirname(config);
  return Array.from(
    (textOf(config) ?? "").matchAll(/^\s*(hooksPath|path)\s*=\s*"?([^"\n]+?)"?\s*$/gim),
    ([, key, value]) => path.resolve(repository, key?.toLowerCase() === "path" ? "." : "..", value ?? ""),
  );
}
