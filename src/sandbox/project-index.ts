import fs from "node:fs";
import path from "node:path";
import { configuresGuard, runsLater } from "../knowledge/runs-later.ts";
import { DEPENDENCY_FOLDERS } from "../knowledge/toolchains.ts";
import { orAbsent } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";
import { GIT_PARTS, type GitPart } from "./git-files.ts";
import { type Submodules, submodulesOf } from "./git-index.ts";
import { realPathOf, statOf } from "./profile.ts";

/** A file or folder that something runs or obeys later. */
export interface RunsLaterEntry {
  readonly path: string;
  /** Stays the same when the file is edited or the folder that it serves is moved, and changes when that is replaced. */
  readonly id: string;
  readonly gitPart?: GitPart | undefined;
  /** For a host's folder, the folder within it that holds worktrees. That is looked into like the project itself. */
  readonly worktrees?: string | undefined;
  /** The id of the nearest checkout that holds it, other than the project's own. */
  readonly checkout?: string | undefined;
}

interface Listing {
  readonly changedAt: number;
  readonly id: string;
  readonly isCheckout: boolean;
  /** Whether its own name is part of what makes the files in it run, as with `.github`. */
  readonly isSettings: boolean;
  readonly folders: readonly string[];
  readonly entries: readonly RunsLaterEntry[];
}

/** A folder that is still to be looked into. */
interface Visit {
  readonly folder: string;
  readonly checkout?: string | undefined;
  /** For a settings folder, the id of the folder that it serves. */
  readonly serves?: string | undefined;
}

/**
 * The shallowest folders come first, so what this leaves out is deep in a large tree. Settings folders and those of the
 * last look are never left out, or a program could crowd them out with new ones.
 */
const MOST_FOLDERS = 10_000;
/** A folder's time is coarse, so one that changed this recently may change again unseen. */
const CLOCK_STEP_MS = 50;
const IN_GIT_FOLDER = /(?:^|\/)\.git(?:\/|$)/;

/** A program may take away the owner's right to list a folder, to hide what it has put there. */
function list(folder: string, stats: fs.Stats): fs.Dirent[] {
  if (!(stats.mode & 0o400)) orAbsent(() => fs.chmodSync(folder, stats.mode | 0o500));
  return orAbsent(() => fs.readdirSync(folder, { withFileTypes: true })) ?? [];
}

function worktreesIn(hostFolder: string): string | undefined {
  const folder = path.join(hostFolder, "worktrees");
  return !runsLater(`${folder}/-`) && realPathOf(folder) === folder ? folder : undefined;
}

/** Finds what runs later in one folder tree. A folder that has not changed since the last look costs one `lstat`. */
export class ProjectIndex {
  readonly #root: string;
  readonly #mostFolders: number;
  #listings = new Map<string, Listing>();
  readonly #submodules = new Map<string, Submodules>();

  constructor(root: string, mostFolders = MOST_FOLDERS) {
    this.#root = root;
    this.#mostFolders = mostFolders;
  }

  scan(): { entries: RunsLaterEntry[]; checkouts: string[]; complete: boolean } {
    const listings = new Map<string, Listing>();
    const queue: Visit[] = [{ folder: this.#root }];
    let complete = true;
    const [entries, checkouts]: [RunsLaterEntry[], string[]] = [[], []];
    for (const { folder, checkout: outer, serves } of queue) {
      const fits = listings.size < this.#mostFolders || this.#listings.has(folder) || this.#isSettings(folder);
      complete &&= fits;
      const listing = fits && !listings.has(folder) && this.#listingOf(folder);
      if (!listing) continue;
      listings.set(folder, listing);
      const checkout = listing.isCheckout && folder !== this.#root ? listing.id : outer;
      if (checkout !== outer) checkouts.push(listing.id);
      const place = listing.isSettings ? `${serves}/` : "";
      for (const entry of listing.entries) {
        const worktrees = entry.gitPart ? undefined : worktreesIn(entry.path);
        entries.push({ ...entry, id: place + entry.id, checkout, worktrees });
        if (worktrees) queue.push({ folder: worktrees, checkout });
      }
      for (const inner of listing.folders) queue.push({ folder: inner, checkout, serves: place + listing.id });
      // Git obeys a submodule's config at every `git status`, even in a folder that is otherwise passed over.
      if (listing.isCheckout) for (const inner of this.#submodulesOf(folder)) queue.push({ folder: inner, checkout });
    }
    this.#listings = listings;
    return { entries, checkouts, complete };
  }

  #isSettings(folder: string): boolean {
    return folder !== this.#root && runsLater(`/${path.relative(this.#root, folder)}`);
  }

  #submodulesOf(checkout: string): string[] {
    const found = submodulesOf(checkout, this.#submodules.get(checkout));
    this.#submodules.set(checkout, found);
    return found.folders.filter((folder) => isWithin(folder, checkout) && realPathOf(folder) === folder);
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
      const link = child.isSymbolicLink() ? orAbsent(() => fs.readlinkSync(file)) : "";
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
    const isSettings = this.#isSettings(folder);
    // Only so many entries are mounted, and those of `.git` and `.github` must be among them.
    const first = new Set(folders.filter((inner) => this.#isSettings(inner)));
    return {
      isCheckout: has(".git") && !isSettings,
      isSettings,
      folders: [...new Set([...first, ...folders])],
      entries,
    };
  }

  /** A folder such as `.github` holds ordinary files too, so it is looked into and not protected whole. */
  #runsLater(relative: string, child: fs.Dirent): boolean {
    return configuresGuard(relative) || runsLater(child.isDirectory() ? `/${relative}/-` : `/${relative}`);
  }
}
