import { posix } from "node:path";
import { GIT_HOOKS, type GitSetting, settingsIn } from "../../knowledge/git.ts";
import { inHome } from "../../knowledge/paths.ts";
import { DEPENDENCY_FOLDERS, GIT_CONFIGS } from "../../knowledge/toolchains.ts";
import { isWithin } from "../../text/within.ts";
import { absolute, ancestors, type FileView, type ShellContext } from "./context.ts";
import { isTemporary } from "./routine-paths.ts";

/** A repository's address as a URL, if it is on another machine. */
export function repositoryUrl(address: string): URL | undefined {
  const scpLike = /^(?:[^@/]+@)?([^:/]{2,}):(?!\/\/)(.*)$/.exec(address);
  const url = URL.parse(scpLike ? `ssh://${scpLike[1]}/${scpLike[2]}` : address);
  return url?.hostname ? url : undefined;
}

/** How `scope.names` spells a repository: `owner/name` on GitHub, else `host/path`. */
export function repositoryName(address: string): string | undefined {
  const url = repositoryUrl(address);
  if (!url) return undefined;
  const path = url.pathname.replace(/^\/+|(?:\.git)?\/?$/g, "");
  return url.hostname.toLowerCase() === "github.com" ? path : `${url.hostname.toLowerCase()}/${path}`;
}

/** The top of the repository that holds `folder`. */
export const repositoryOf = (folder: string, files: FileView): string | undefined =>
  ancestors(folder).find((parent) => files.kind(absolute(parent, ".git")));

/** In a linked work tree or a submodule, `.git` is a file that names the real folder. */
const ownGitFolderOf = (top: string, files: FileView): string =>
  absolute(top, /^gitdir: (.*)/.exec(files.read(absolute(top, ".git")) ?? "")?.[1] ?? ".git");

/** The folder that all work trees of a repository share. */
const gitFolderOf = (top: string, files: FileView): string =>
  ownGitFolderOf(top, files).replace(/\/worktrees\/[^/]+$/, "");

/** The branch that is checked out, or an empty string. */
export function currentBranchOf(folder: string, files: FileView): string {
  const head = files.read(`${ownGitFolderOf(repositoryOf(folder, files) ?? folder, files)}/HEAD`) ?? "";
  return /^ref: refs\/heads\/(.*)/.exec(head)?.[1] ?? "";
}

function ownSettingsOf(folder: string, files: FileView): GitSetting[] {
  const top = repositoryOf(folder, files);
  return settingsIn(top && files.read(`${gitFolderOf(top, files)}/config`));
}

const INCLUDE = /^include\.path$/;
const INCLUDE_ON_ANY_CONDITION = /^include(?:if\..*)?\.path$/;

/** The repository's settings, and then the user's, with those of the files that the user's config includes. */
function settingsOf(folder: string, { files, home }: ShellContext, includes = INCLUDE): GitSetting[] {
  const users = GIT_CONFIGS.map((file) => inHome(file, home)).flatMap((config) =>
    settingsIn(files.read(config)).flatMap(([key, value]): GitSetting[] =>
      includes.test(key)
        ? settingsIn(files.read(absolute(posix.dirname(config), inHome(value, home))))
        : [[key, value]],
    ),
  );
  return [...ownSettingsOf(folder, files), ...users];
}

/** People often sign only at work, through a file that is included for one folder. */
export const maySignCommits = (folder: string, context: ShellContext): boolean =>
  settingsOf(folder, context, INCLUDE_ON_ANY_CONDITION).some(
    ([key, value]) => /^(?:commit|tag)\.gpgsign$/.test(key) && /^(?:true|yes|on|1)$/i.test(value),
  );

/** The value that holds for a key, whose section and name are in lower case. */
export const gitSetting = (key: string, folder: string, context: ShellContext): string | undefined =>
  settingsOf(folder, context).find(([name]) => name === key)?.[1];

/** The remote, by name or address, that a push or a fetch from a branch uses if it names none. */
export function defaultRemoteOf(
  branch: string,
  pushes: boolean,
  folder: string,
  context: ShellContext,
): string | undefined {
  const keys = [...(pushes ? [`branch.${branch}.pushremote`, "remote.pushdefault"] : []), `branch.${branch}.remote`];
  const names = [...remotesOf(folder, context.files).keys()];
  const usual = names.length === 1 ? names[0] : names.find((name) => name === "origin");
  return keys.map((key) => gitSetting(key, folder, context)).find(Boolean) ?? usual;
}

/** A line of a hook that does nothing, or that Git LFS wrote. */
const INERT_HOOK_LINE = /^(?:#.*|command -v git-lfs >.*exit 2; \}|git lfs [\w-]+ "\$@")?$/;

/** Whether a git command runs one of the repository's hooks, or the commands in a rebase that it takes up again. */
export function runsHooks(folder: string, subcommand: string, context: ShellContext): boolean {
  const { files, home } = context;
  const top = repositoryOf(folder, files);
  const names = GIT_HOOKS.get(subcommand);
  if (!top || !names) return false;
  const gitFolder = gitFolderOf(top, files);
  const rebases = ["", ...files.list(`${gitFolder}/worktrees`).map((name) => `/worktrees/${name}`)];
  const todo = rebases.map((part) => files.read(`${gitFolder}${part}/rebase-merge/git-rebase-todo`) ?? "").join("\n");
  if (subcommand === "rebase" && /^[ \t]*(?:x|exec)\s/m.test(todo)) return true;
  // Husky has a stub for every hook in `_`, which runs the file of the same name in the folder above.
  const named = gitSetting("core.hookspath", folder, context)?.replace(/\/_$/, "");
  const hooks = named ? absolute(top, inHome(named, home)) : `${gitFolder}/hooks`;
  const isActive = (hook: string): boolean =>
    files.kind(hook) === "file" &&
    !files
      .read(hook)
      ?.split("\n")
      .every((line) => INERT_HOOK_LINE.test(line.trim()));
  return [...names].some((name) => isActive(`${hooks}/${name}`));
}

/** Whether git would obey a config that any program can have written: the sandbox protects none in such a place. */
export function isUnprotected(folder: string, context: ShellContext): boolean {
  const { files, project } = context;
  const isTop = (parent: string): boolean => files.kind(absolute(parent, ".git")) !== undefined;
  const top = ancestors(files.realPath(folder)).find(
    (one) => isTop(one) || files.kind(absolute(one, "HEAD")) === "file",
  );
  if (top === undefined) return false;
  const gitFolder = files.realPath(isTop(top) ? gitFolderOf(top, files) : top);
  if (gitFolder === gitFolderOf(project, files)) return false;
  if (!isWithin(gitFolder, project)) return isTemporary(gitFolder, context);
  const parts = gitFolder.slice(project.length).split("/");
  return parts.some((part) => DEPENDENCY_FOLDERS.includes(part));
}

/** Whether a push to a repository on this machine may run a program of that repository's choosing. */
export function runsOnReceiving(target: string, files: FileView): boolean {
  return ["", "/.git", ".git", ".git/.git"].some((ending) => {
    const gitFolder = target + ending;
    return (
      [gitFolder, `${gitFolder}/commondir`].some((pointer) => files.kind(pointer) === "file") ||
      files.list(`${gitFolder}/hooks`).some((name) => !name.endsWith(".sample")) ||
      (files.kind(`${gitFolder}/config`) !== undefined &&
        /hook|include|fsmonitor|command|filter|worktreeconfig/i.test(files.read(`${gitFolder}/config`) ?? "hook"))
    );
  });
}

/** The addresses of each remote of the repository that holds `folder`. */
export function remotesOf(folder: string, files: FileView): Map<string, string[]> {
  const remotes = new Map<string, string[]>();
  for (const [key, value] of ownSettingsOf(folder, files).reverse()) {
    const [, remote] = /^remote\.(.*)\.(?:push)?url$/.exec(key) ?? [];
    if (remote) remotes.set(remote, [...(remotes.get(remote) ?? []), value]);
  }
  return remotes;
}
