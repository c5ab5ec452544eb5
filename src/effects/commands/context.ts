import { posix } from "node:path";
import { windowsPath } from "../../knowledge/paths.ts";

/** The little that the analysis asks of the file system. Paths are absolute, with `/` between segments. */
export interface FileView {
  kind(path: string): "file" | "folder" | undefined;
  list(folder: string): readonly string[];
  /** With links resolved as far as the path exists. */
  realPath(path: string): string;
  /** The text of a small file. */
  read(path: string): string | undefined;
}

/** Where a command would run. */
export interface ShellContext {
  readonly folder: string;
  /** The folder that the agent was started in. */
  readonly project: string;
  readonly home: string;
  readonly temporary: string;
  readonly state: string;
  readonly files: FileView;
  /** Files that were downloaded or decoded, and not yet run. The analysis brings it up to date. */
  readonly downloads: Set<string>;
  /** Set only when the guard knows that the command will run in the sandbox. */
  readonly sandboxed?: boolean | undefined;
  readonly session?: SessionState | undefined;
  /** Set while the analysis relies on what files such as `VERSION` hold now. */
  readonly numberIn?: ((file: string) => string | undefined) | undefined;
}

/** What the guard knows of the session that the command belongs to. */
export interface SessionState {
  /** Whether this session made or changed the file. */
  changed(path: string): boolean;
  /** The project's env files. */
  envFiles(): readonly string[];
  /** Whether known secrets are masked in the result of a command that succeeds. */
  readonly masksResults: boolean;
}

/** A machine whose files cannot be looked at: a server, a container, or wherever a scanned extension will run. */
export const unknownMachine = (): ShellContext => ({
  folder: "/project",
  project: "/project",
  home: "/~",
  temporary: "/tmp",
  state: "/~/.local/state/toolfence",
  files: { kind: () => undefined, list: () => [], realPath: (path) => path, read: () => undefined },
  downloads: new Set(),
});

export const isAbsolute = (path: string): boolean => /^(?:[a-z]:)?\//i.test(path);

/** Keeps `..`, because only the file system knows where it leads after a link. */
export function absolute(folder: string, written: string): string {
  // Only on Windows does a folder start with a drive, or with the two slashes of a share.
  const onWindows = /^(?:[a-z]:|\/\/)/i.test(folder);
  const path = onWindows ? windowsPath(written, folder) : written;
  const joined = isAbsolute(path) ? path : `${folder}/${path}`;
  const isShare = onWindows && joined.startsWith("//");
  const segments = joined.split("/").filter((segment, index) => index === 0 || (segment !== "" && segment !== "."));
  return (isShare ? "/" : "") + (segments.join("/") || "/");
}

/** One spelling for each path, as far as its text tells. */
export const resolved = (folder: string, path: string): string => posix.normalize(absolute(folder, path));

/** `folder` and each folder above it. */
export function ancestors(folder: string): string[] {
  const segments = folder.split("/");
  return segments.map((_, index) => segments.slice(0, segments.length - index).join("/") || "/");
}
