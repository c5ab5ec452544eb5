import fs from "node:fs";
import path from "node:path";
import { configuresGuard, runsLater } from "../knowledge/runs-later.ts";
import { DEPENDENCY_FOLDERS } from "../knowledge/toolchains.ts";
import { orMissing, statOf } from "./profile.ts";

/** The parts of a repository that decide what git runs. `.git` is a file that says where the repository is. */
const GIT_PARTS = ["hooks", "config", "config.worktree", "commondir"] as const;
export type GitPart = (typeof GIT_PARTS)[number] | ".git";

/** A file or folder that something runs or obeys later. */
export interface RunsLaterEntry {
  readonly path: string;
  /** Stays the same when the file is edited or its folder is moved, and changes when its folder is replaced. */
  readonly id: string;
  readonly gitPart?: GitPart | undefined;
  /** The id of the nearest checkout that holds it, other than the project's own. */
  readonly checkout?: string | undefined;
}

interface Listing {
  readonly changedAt: number;
  readonly id: string;
  readonly isCheckout: boolean;
  readonly folders: readonly string[];
  readonly entries: readonly RunsLaterEntry[];
}

/** The shallowest folders come first, so what this leaves out is deep in a large tree. */
export const MOST_FOLDERS = 10_000;
/** A folder's time is coarse, so one that changed this recently may change again unseen. */
const CLOCK_STEP_MS = 50;
const IN_GIT_FOLDER = /(?:^|\/)\.git(?:\/|$)/;

/** A program may take away the owner's right to list a folder, to hide what it has put there. */
function list(folder: string, stats: fs.Stats): fs.Dirent[] {
  if (!(stats.mode & 0o400)) orMissing(() => fs.chmodSync(folder, stats.mode | 0o500));
  return orMissing(() => fs.readdirSync(folder, { withFileTypes: true })) ?? [];
}

/** Finds what runs later in one folder tree. A folder that has not changed since the last look costs one `lstat`. */
export class ProjectIndex {
  readonly #root: string;
  #listings = new Map<string, Listing>();

  constructor(root: string) {
    this.#root = root;
  }

  scan(): { entries: RunsLaterEntry[]; checkouts: string[]; complete: boolean } {
    const listings = new Map<string, Listing>();
    const queue: { folder: string; checkout?: string | undefined }[] = [{ folder: this.#root }];
    const [entries, checkouts]: [RunsLaterEntry[], string[]] = [[], []];
    for (const { folder, checkout: outer } of queue) {
      const listing = listings.size < MOST_FOLDERS && this.#listingOf(folder);
      if (!listing) continue;
      listings.set(folder, listing);
      const checkout = listing.isCheckout && folder !== this.#root ? listing.id : outer;
      if (checkout !== outer) checkouts.push(listing.id);
      for (const entry of listing.entries) entries.push({ ...entry, checkout });
      for (const inner of listing.folders) queue.push({ folder: inner, checkout });
    }
    this.#listings = listings;
    return { entries, checkouts, complete: queue.length <= MOST_FOLDERS };
  }

  #listingOf(folder: string): Listing | undefined {
    const stats = statOf(folder);
    if (!stats?.isDirectory()) return undefined;
    const id = `${stats.ino}@${stats.birthtimeMs}`;
    const earlier = this.#listings.get(folder);
    if (earlier?.id === id && earlier.changedAt === stats.ctimeMs) return earlier;
    const changedAt = Date.now() - stats.ctimeMs > CLOCK_STEP_MS ? stats.ctimeMs : Number.NaN;
    return { changedAt, id, ...this.#sort(folder, id, list(folder, stats)) };
  }

  #sort(folder: string, id: string, children: readonly fs.Dirent[]): Omit<Listing, "changedAt" | "id"> {
    const has = (name: string): boolean => children.some((child) => child.name === name);
    const here = path.relative(this.#root, folder);
    const inGit = IN_GIT_FOLDER.test(here);
    const isRepository = path.basename(folder) === ".git" || (has("HEAD") && (has("objects") || has("commondir")));
    const [folders, entries]: [string[], RunsLaterEntry[]] = [[], []];
    for (const child of children) {
      const { name } = child;
      const [file, relative] = [path.join(folder, name), path.join(here, name)];
      // A link cannot be mounted over, so one that is replaced counts as new.
      const link = child.isSymbolicLink() ? orMissing(() => fs.readlinkSync(file)) : "";
      const entry = { path: file, id: `${id}/${name}>${link}` };
      const gitPart = isRepository ? GIT_PARTS.find((part) => part === name) : undefined;
      if (gitPart) entries.push({ ...entry, gitPart });
      else if (inGit) {
        if (child.isDirectory() && (!isRepository || name === "modules" || name === "worktrees")) folders.push(file);
      } else if (name === ".git") {
        if (child.isDirectory()) folders.push(file);
        else entries.push({ ...entry, gitPart: name });
      } else if (this.#runsLater(relative, child)) entries.push(entry);
      else if (child.isDirectory() && !DEPENDENCY_FOLDERS.includes(name)) folders.push(file);
    }
    return { isCheckout: has(".git"), folders, entries };
  }

  /** A folder such as `.github` holds ordinary files too, so it is looked into and not protected whole. */
  #runsLater(relative: string, child: fs.Dirent): boolean {
    return configuresGuard(relative) || runsLater(child.isDirectory() ? `${relative}/-` : relative);
  }
}
