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
export interface ShellSetting {
  readonly folder: string;
  /** The folder that the agent was started in. */
  readonly project: string;
  readonly home: string;
  readonly temporary: string;
  readonly state: string;
  readonly files: FileView;
  /** Whether a file's name says that it holds credentials, wherever it lies. */
  readonly namesCredentials: (path: string) => boolean;
  /** Files that were downloaded or decoded, and not yet run. The analysis brings it up to date. */
  readonly downloads: Set<string>;
}

export const isAbsolute = (path: string): boolean => /^(?:[a-z]:)?\//i.test(path);

/** Keeps `..`, because only the file system knows where it leads after a link. */
export function absolute(folder: string, path: string): string {
  const joined = isAbsolute(path) ? path : `${folder}/${path}`;
  const segments = joined.split("/").filter((segment, index) => index === 0 || (segment !== "" && segment !== "."));
  return segments.join("/") || "/";
}

/** `folder` and each folder above it. */
export function ancestors(folder: string): string[] {
  const segments = folder.split("/");
  return segments.map((_, index) => segments.slice(0, segments.length - index).join("/") || "/");
}
