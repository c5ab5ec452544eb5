import fs from "node:fs";
import path from "node:path";
import picomatch from "picomatch";
import type { Machine } from "../knowledge/paths.ts";
import type { Surface } from "../surface/surface.ts";
import { Failure } from "../text/failure.ts";
import { type CollectOptions, collect } from "./collect.ts";
import { type ExtraHost, findHosts } from "./hosts.ts";
import { type ScanTarget, walk } from "./walk.ts";

const DEFAULT_MAX_FILE_SIZE_KB = 16 * 1024;

export interface DiscoverOptions extends Pick<CollectOptions, "onProgress"> {
  /** Files and folders. With none, and no `machine`, the working folder. */
  readonly paths: readonly string[];
  /** Also takes the user-level and system files of every host on this machine. */
  readonly machine?: Machine;
  readonly extraHosts?: readonly ExtraHost[];
  /** With a slash, a pattern starts at the root; without one it matches any name. */
  readonly ignore?: readonly string[];
  readonly maxFileSizeKb?: number;
}

export interface Discovery {
  /** The folder that holds all the paths, to which each source's path is relative. */
  readonly root: string;
  readonly surface: Surface;
  /** How many files and folders `ignore` kept out. */
  readonly ignored: number;
}

/** Finds and reads what an agent would load. It runs nothing and writes nothing. */
export function discover({
  paths,
  machine,
  extraHosts,
  ignore = [],
  maxFileSizeKb,
  onProgress,
}: DiscoverOptions): Discovery {
  const given = (paths.length > 0 || machine ? paths : ["."]).map((written) => {
    if (!fs.existsSync(written)) throw new Failure(`${written} does not exist; name a file or folder that does`);
    return path.resolve(written);
  });
  const targets: ScanTarget[] = [...new Set(given)].map((file) => ({ path: file }));
  const folders = given.map((file) => (fs.statSync(file).isDirectory() ? file : path.dirname(file)));
  if (machine) {
    const found = findHosts(machine, extraHosts).flatMap((host) => host.targets);
    if (found.length === 0)
      throw new Failure("no agent host was found on this machine; `toolfence hosts` shows where it looked");
    targets.push(...found);
    folders.push(machine.home);
  }
  const root = folders.reduce(commonFolder);
  const { candidates, unread, ignored, findSkipped } = walk(root, targets, ignoring(ignore));
  const surface = collect(candidates, {
    maxBytes: (maxFileSizeKb ?? DEFAULT_MAX_FILE_SIZE_KB) * 1024,
    onProgress,
    findSkipped,
  });
  return { root, surface: { ...surface, unread: [...unread, ...surface.unread] }, ignored };
}

function commonFolder(first: string, second: string): string {
  let folder = first;
  while (path.relative(folder, second).split(path.sep)[0] === "..") folder = path.dirname(folder);
  return folder;
}

function ignoring(patterns: readonly string[]): (path: string) => boolean {
  const globs = patterns.map((written) => written.replace(/\/$/, "")).filter(Boolean);
  const anchored = globs.map((glob) => (glob.includes("/") ? glob.replace(/^\.?\//, "") : `**/${glob}`));
  return picomatch(anchored, { dot: true, nonegate: true });
}

/** The surface of files that exist only in memory. */
export function surfaceOf(files: Readonly<Record<string, string>>): Surface {
  const candidates = Object.entries(files).map(([file, content]) => ({
    path: file,
    place: file,
    pathInTarget: file,
    identity: file,
    named: false,
    read: (): Uint8Array => Buffer.from(content),
  }));
  return collect(candidates, { maxBytes: Number.POSITIVE_INFINITY });
}
