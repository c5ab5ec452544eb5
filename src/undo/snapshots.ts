import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Failure, orAbsent } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";
import { gitRecords } from "./git.ts";
import { type Refs, readRefs } from "./refs.ts";
import { allMatch, type Stamp } from "./stamps.ts";
import { blobId, hasContent, type SnapshotEntry, type SnapshotState, sameEntry } from "./state.ts";
import { type FileUpdate, type SavedTree, type SnapshotStore, writeAtomically } from "./store.ts";
import { type ProjectListing, UNSAVED, walk } from "./walk.ts";
import { Watcher } from "./watcher.ts";

export interface Snapshot {
  /** Its name in the store. */
  readonly name: string;
  readonly state: SnapshotState;
}

interface LatestSnapshot extends SavedTree, ProjectListing {
  readonly refs: Refs;
}

/** The latest snapshot's stamps, which spare a new process from reading every file. It can be deleted at any time. */
interface CacheFile extends SavedTree {
  readonly state: [string, SnapshotEntry][];
  readonly stamps: [string, Stamp | null][];
  readonly refs: Refs;
}

const SLOW_FAILURE_MS = 500;
const RETRY_MS = 60_000;
const LIST_IGNORED = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
// The path may have become a link or a pipe since it was listed.
const READ_PLAIN_FILE = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

function contentOf(file: string, { kind }: SnapshotEntry): Buffer {
  if (kind === "link") return fs.readlinkSync(file, "buffer");
  const descriptor = fs.openSync(file, READ_PLAIN_FILE);
  try {
    return fs.readFileSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Reads the files that may have changed, one at a time, and completes their entries in `state`. */
function* updatesOf(root: string, earlier: SnapshotState, state: Map<string, SnapshotEntry>): Generator<FileUpdate> {
  for (const [file, entry] of earlier) if (hasContent(entry) && !hasContent(state.get(file))) yield { path: file };
  for (const [file, listed] of state) {
    if (!hasContent(listed) || listed.id) continue;
    const content = orAbsent(() => contentOf(path.join(root, file), listed));
    const entry = content ? { ...listed, id: blobId(content) } : UNSAVED;
    state.set(file, entry);
    if (!sameEntry(entry, earlier.get(file))) yield { path: file, ...(content && { saved: { entry, content } }) };
  }
}

const sameState = (a: SnapshotState, b: SnapshotState): boolean =>
  a.size === b.size && [...a].every(([file, entry]) => sameEntry(entry, b.get(file)));

function* chain<T>(first: T, rest: Iterable<T>): Generator<T> {
  yield first;
  yield* rest;
}

/** Takes snapshots of one project, reading only what changed since the last. */
export class Snapshots {
  readonly #root: string;
  readonly #stateFolder: string;
  readonly #store: SnapshotStore;
  readonly #cacheFile: string;
  readonly #watcher = new Watcher();
  readonly #ignored = new Map<string, Set<string>>();
  #top: string | undefined;
  #latest: LatestSnapshot | undefined;
  #failed: { error: unknown; until: number } | undefined;
  #taken = 0;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(root: string, stateFolder: string, store: SnapshotStore) {
    this.#root = root;
    this.#stateFolder = stateFolder;
    this.#store = store;
    this.#cacheFile = path.join(store.folder, "cache.json");
  }

  get latest(): Snapshot | undefined {
    if (!this.#latest || !this.#store.has(this.#latest.name)) this.#latest = orAbsent(() => this.#cached());
    return this.#latest;
  }

  /**
   * The project as it is now, which is the last snapshot again if nothing changed. `thorough` looks at every file even
   * if the system has reported no activity.
   */
  take({ thorough }: { readonly thorough: boolean }): Promise<Snapshot> {
    const taken = this.#queue.then(async () => {
      const previous = this.latest && this.#latest;
      // A process that serves one call would spend more on watching than it saves.
      const polls = thorough || this.#taken++ === 0;
      if (previous && (polls ? allMatch(previous.stamps) : await this.#watcher.unchanged(previous.stamps)))
        return previous;
      const latest = await this.#attempt(previous);
      this.#latest = latest;
      const cache: CacheFile = { ...latest, state: [...latest.state], stamps: [...latest.stamps] };
      writeAtomically(this.#cacheFile, JSON.stringify(cache));
      return latest;
    });
    this.#queue = taken.catch(() => {});
    return taken;
  }

  /** Whether the system has reported no activity since that snapshot was last found to be current. */
  async isQuietSince(name: string): Promise<boolean> {
    return this.#latest?.name === name && this.#watcher.isQuiet(this.#latest.stamps);
  }

  close(): void {
    this.#watcher.close();
  }

  #cached(): LatestSnapshot | undefined {
    const { name, tree, state, stamps, refs } = JSON.parse(fs.readFileSync(this.#cacheFile, "utf8")) as CacheFile;
    return this.#store.has(name) ? { name, tree, state: new Map(state), stamps: new Map(stamps), refs } : undefined;
  }

  /** Finding a project too large takes seconds, which not every call should spend again. */
  async #attempt(previous: LatestSnapshot | undefined): Promise<LatestSnapshot> {
    const start = performance.now();
    if (this.#failed && start < this.#failed.until) throw this.#failed.error;
    try {
      return await this.#takeAfter(previous);
    } catch (error) {
      if (performance.now() - start > SLOW_FAILURE_MS) this.#failed = { error, until: performance.now() + RETRY_MS };
      throw error;
    }
  }

  async #takeAfter(previous: LatestSnapshot | undefined): Promise<LatestSnapshot> {
    const root = this.#root;
    this.#store.create();
    if (isWithin(fs.realpathSync(os.homedir()), root)) throw new Failure("the project holds the whole home folder");
    // What git ignores changes only with the folders' listings and the `.gitignore` files.
    const layout = [...(previous?.stamps ?? [])].filter(
      ([file, stamp]) => (stamp?.watch === "self" && file !== root) || /(?:\.gitignore|exclude)$/.test(file),
    );
    // The top folder is compared by its listing, since the sandbox's placeholder changes its times at every command.
    const top = JSON.stringify(
      orAbsent(() => fs.readdirSync(root, { withFileTypes: true }))?.map((one) => [one.name, one.isDirectory()]),
    );
    if (!previous || top !== this.#top || !allMatch(layout)) this.#ignored.clear();
    this.#top = top;
    const ignoredIn = (folder: string): Promise<Set<string>> => this.#ignoredIn(folder);
    const [{ state, stamps }, refs] = await Promise.all([
      walk({ root, exclude: this.#stateFolder, previous, ignoredIn }),
      previous && allMatch(previous.refs.stamps) ? previous.refs : readRefs(root),
    ]);
    for (const [key, entry] of refs.entries) state.set(key, entry);
    for (const [file, stamp] of refs.stamps) stamps.set(file, stamp);

    const updates = updatesOf(root, previous?.state ?? new Map(), state);
    const first = updates.next();
    if (first.done && previous && sameState(previous.state, state)) return { ...previous, stamps, refs };
    const all = first.done ? [] : chain(first.value, updates);
    // If the last snapshot is damaged, as by a power cut, nothing can be built on it.
    const written = await this.#store
      .write(previous?.tree, all, state)
      .catch((error: unknown) => (previous ? this.#takeAfter(undefined) : Promise.reject(error)));
    return { state, stamps, refs, ...written };
  }

  async #ignoredIn(folder: string): Promise<Set<string>> {
    const known = this.#ignored.get(folder);
    if (known) return known;
    const standIn = this.#store.standInFor(folder);
    const ignored = await gitRecords({ folder }, LIST_IGNORED).catch(() => gitRecords(standIn, LIST_IGNORED));
    const paths = new Set(ignored.map((file) => path.resolve(folder, file)));
    this.#ignored.set(folder, paths);
    return paths;
  }
}
