import fs from "node:fs";
import path from "node:path";
import { isGeneratedFile, isGeneratedFolder, listsOnlyGenerated } from "../knowledge/generated.ts";
import { Failure, orAbsent } from "../text/failure.ts";
import { matches, type Stamp, type Stamps, stampOf, statusOf } from "./stamps.ts";
import type { SnapshotEntry, SnapshotState } from "./state.ts";

export interface ProjectListing {
  readonly state: SnapshotState;
  readonly stamps: Stamps;
}

export interface WalkOptions {
  readonly root: string;
  /** The state folder, which may lie in the project. */
  readonly exclude: string;
  readonly previous: ProjectListing | undefined;
  /** The absolute paths that git ignores in a folder that is the project or a repository inside it. */
  readonly ignoredIn: (folder: string) => Promise<ReadonlySet<string>>;
}

/** What `undo` writes to before it renames. One that a killed run left behind is no file of the project. */
export const RESTORING = ".toolfence-restoring";

const MIB = 1024 * 1024;
const LARGEST_FILE = 32 * MIB;
const PROJECT_LIMIT = { paths: 200_000, bytes: 1024 * MIB };
const IGNORED_FOLDER_LIMIT = { paths: 2_000, bytes: 64 * MIB };
const PERMISSIONS = 0o7777;

const GENERATED: SnapshotEntry = { kind: "generated" };
export const UNSAVED: SnapshotEntry = { kind: "unsaved" };

/** How much more may be listed. */
interface WalkBudget {
  paths: number;
  bytes: number;
}

interface FolderContext {
  readonly ignored: ReadonlySet<string>;
  /** Set inside an ignored folder, which is saved whole or not at all. */
  readonly budget?: WalkBudget | undefined;
}

const isSpent = ({ paths, bytes }: WalkBudget): boolean => paths < 0 || bytes < 0;

class Walk {
  readonly found: { path: string; file: string; entry: SnapshotEntry; stamp?: Stamp | undefined }[] = [];
  readonly #options: WalkOptions;
  readonly #budget: WalkBudget = { ...PROJECT_LIMIT };

  constructor(options: WalkOptions) {
    this.#options = options;
  }

  /** The earlier stamp itself if it still holds. */
  stamp(file: string, status: fs.Stats): Stamp {
    const earlier = this.#options.previous?.stamps.get(file);
    return earlier && matches(earlier, status) ? earlier : stampOf(status);
  }

  async children(prefix: string, folder: string, names: readonly string[], context: FolderContext): Promise<void> {
    for (const name of names) {
      const [relative, file] = [prefix + name, folder + path.sep + name];
      if (name === RESTORING || file === this.#options.exclude) continue;
      const status = statusOf(file);
      const ignored = context.budget !== undefined || context.ignored.has(file);
      const leftOut = whyLeftOut(name, status, ignored);
      if (leftOut || !status) this.found.push({ path: relative, file, entry: leftOut ?? UNSAVED });
      else if (status.isDirectory()) await this.#folder(relative, file, status, context, ignored);
      else this.#file(relative, file, status, context);
      if (context.budget && isSpent(context.budget)) return;
      if (isSpent(this.#budget)) throw new Failure("the project has more than 200,000 files or 1 GiB to save");
    }
  }

  #file(relative: string, file: string, status: fs.Stats, { budget = this.#budget }: FolderContext): void {
    const { previous } = this.#options;
    const stamp = this.stamp(file, status);
    const tooLarge = status.size > LARGEST_FILE;
    let entry = stamp === previous?.stamps.get(file) ? previous.state.get(relative) : undefined;
    if (tooLarge) entry = { kind: "unsaved", id: `${status.size} ${status.mtimeMs}` };
    entry ??= status.isSymbolicLink() ? { kind: "link" } : { kind: "file", mode: status.mode & PERMISSIONS };
    this.found.push({ path: relative, file, entry, stamp });
    budget.paths--;
    budget.bytes -= tooLarge ? 0 : status.size;
  }

  async #folder(
    relative: string,
    file: string,
    status: fs.Stats,
    context: FolderContext,
    ignored: boolean,
  ): Promise<void> {
    const stamp = this.stamp(file, status);
    const names = orAbsent(() => fs.readdirSync(file));
    // A marker that turns up in a folder which was saved before does not take it out of the snapshots.
    const marked = listsOnlyGenerated(names ?? []) && this.#options.previous?.state.get(relative)?.kind !== "folder";
    if (!names || marked)
      return void this.found.push({ path: relative, file, entry: names ? GENERATED : UNSAVED, stamp });

    const start = this.found.length;
    this.found.push({ path: relative, file, entry: { kind: "folder", mode: status.mode & PERMISSIONS }, stamp });
    (context.budget ?? this.#budget).paths--;
    const budget = context.budget ?? (ignored ? { ...IGNORED_FOLDER_LIMIT } : undefined);
    const inside = names.includes(".git") ? { ignored: await this.#options.ignoredIn(file) } : { ...context, budget };
    await this.children(`${relative}/`, file, names, inside);
    if (budget && budget !== context.budget && isSpent(budget))
      this.found.splice(start, Number.POSITIVE_INFINITY, { path: relative, file, entry: UNSAVED, stamp });
  }
}

/** Decided by name and type alone, so that no later change to the path matters. */
function whyLeftOut(name: string, status: fs.Stats | undefined, ignored: boolean): SnapshotEntry | undefined {
  // It has just gone, or its name is not valid UTF-8.
  if (!status) return UNSAVED;
  // In a worktree or a submodule, `.git` is a file that only names the repository.
  if (name.toLowerCase() === ".git") return status.isDirectory() ? UNSAVED : GENERATED;
  if (status.isDirectory()) return isGeneratedFolder(name, ignored) ? GENERATED : undefined;
  const isPipeOrDevice = !status.isFile() && !status.isSymbolicLink();
  return isPipeOrDevice || isGeneratedFile(name, ignored) ? GENERATED : undefined;
}

/** Lists the project without reading a file. A file or link that may have changed gets an entry with no `id`. */
export async function walk(
  options: WalkOptions,
): Promise<{ state: Map<string, SnapshotEntry>; stamps: Map<string, Stamp | null> }> {
  const { root, ignoredIn } = options;
  const walker = new Walk(options);
  const status = statusOf(root);
  const stamps = new Map([[root, status ? walker.stamp(root, status) : null]]);
  if (status) await walker.children("", root, fs.readdirSync(root), { ignored: await ignoredIn(root) });
  for (const { file, stamp } of walker.found) if (stamp) stamps.set(file, stamp);
  return { state: new Map(walker.found.map(({ path: relative, entry }) => [relative, entry])), stamps };
}
