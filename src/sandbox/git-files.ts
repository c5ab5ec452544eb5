import fs from "node:fs";
import path from "node:path";
import { settingsIn } from "../knowledge/git.ts";
import { orAbsent } from "../text/failure.ts";
import { realPathOf, statOf } from "./profile.ts";

/** The parts of a repository that decide what git runs. `.git` is a file that says where the repository is. */
export const GIT_PARTS = ["hooks", "config", "config.worktree", "commondir"] as const;
export type GitPart = (typeof GIT_PARTS)[number] | ".git";

const LARGEST_CONFIG = 100_000;
const SECTION = /^\[(\w+)(?: "[^"\\\]]*")?\]$/;
const SETTING = /^([\w-]+) = [^\\]*$/;
/** What git and its front ends write in everyday use. None of these names a program. */
const PLAIN_SETTING = new RegExp(
  `^(?:${[
    "core.(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|worktree|sparsecheckout\\w*)",
    "remote.(?:url|fetch|promisor|partialclonefilter|tagopt|mirror)",
    "branch.(?!mergeoptions)[\\w-]+",
    "(?:pull.(?:rebase|ff)|push.(?:default|autosetupremote)|fetch.prune|lfs.repositoryformatversion|remote.gh-resolved)",
    "submodule.(?:url|active)",
    "extensions.(?:objectformat|refstorage|worktreeconfig)",
    "user.(?:name|email)",
    "index.sparse",
  ].join("|")})$`,
  "i",
);

export function textOf(file: string): string | undefined {
  const stats = statOf(file);
  return stats?.isFile() && stats.size <= LARGEST_CONFIG ? orAbsent(() => fs.readFileSync(file, "utf8")) : undefined;
}

/**
 * The settings in a config that might run a program. A line that is not written the way git writes it counts as one,
 * so no second reading can hide a setting.
 */
export function riskySettings(text: string): string[] {
  let section = { header: "", name: "" };
  return text.split("\n").flatMap((written) => {
    const line = written.trim();
    const name = SECTION.exec(line)?.[1];
    if (line.startsWith("[")) section = { header: line, name: name ?? "" };
    const isPlain =
      line === "" || name !== undefined || PLAIN_SETTING.test(`${section.name}.${SETTING.exec(line)?.[1]}`);
    return isPlain ? [] : `${section.header}${line}`;
  });
}

/** Whether a new part of a repository is as git itself makes it, and so runs nothing. */
export function runsNothing(file: string, part: GitPart, root: string): boolean {
  if (part === "hooks") {
    const names = statOf(file)?.isDirectory() && orAbsent(() => fs.readdirSync(file));
    return Array.isArray(names) && names.every((name) => name.endsWith(".sample"));
  }
  const text = textOf(file);
  if (text === undefined) return false;
  if (part === "commondir") return text === "../..\n" && /\/\.git\/(?:.*\/)?worktrees\/[^/]+\/commondir$/.test(file);
  if (part !== ".git") return riskySettings(text).length === 0;
  // The repository that it names must be one whose own parts are watched.
  const target = realPathOf(path.resolve(path.dirname(file), /^gitdir: (.*)\n$/.exec(text)?.[1] ?? "/"));
  const [, holder] = /^(.*)\/\.git\/(?:worktrees|modules)\//.exec(target ?? "") ?? [];
  return holder !== undefined && `${path.dirname(file)}/`.startsWith(`${holder}/`) && holder.startsWith(root);
}

/** The values that a config gives to these keys, in lower case, in any section. */
export const valuesIn = (config: string, ...keys: string[]): string[] =>
  settingsIn(config).flatMap(([name, value]) => (value && keys.some((key) => name.endsWith(`.${key}`)) ? value : []));

/** The hooks folder and the included files that a repository's config names. */
export function namedByConfig(config: string): string[] {
  const [repository, text] = [path.dirname(config), textOf(config) ?? ""];
  return [
    ...valuesIn(text, "hookspath").map((folder) => path.resolve(repository, "..", folder)),
    ...valuesIn(text, "path").map((file) => path.resolve(repository, file)),
  ];
}
