import { absolute, ancestors, type FileView } from "./setting.ts";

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

function configOf(folder: string, files: FileView): string {
  const top = repositoryOf(folder, files);
  if (!top) return "";
  const dotGit = absolute(top, ".git");
  // In a linked work tree or a submodule, `.git` is a file that names the real folder.
  const linked = /^gitdir: (.*)/.exec(files.read(dotGit) ?? "")?.[1]?.replace(/\/worktrees\/[^/]+$/, "");
  return files.read(`${linked ? absolute(top, linked) : dotGit}/config`) ?? "";
}

/** The addresses of each remote of the repository that holds `folder`. */
export function remotesOf(folder: string, files: FileView): Map<string, string[]> {
  const remotes = new Map<string, string[]>();
  let remote: string | undefined;
  for (const line of configOf(folder, files).split("\n")) {
    const text = line.trim();
    if (text.startsWith("[")) remote = /^\[remote "(.*)"\]/.exec(text)?.[1];
    const address = /^(?:push)?url\s*=\s*(\S+)/i.exec(text)?.[1];
    if (remote && address) remotes.set(remote, [...(remotes.get(remote) ?? []), address]);
  }
  return remotes;
}
