import { Recent } from "../text/recent.ts";
import type { ProjectHistory, RecordedCall } from "./history.ts";
import { commitsBeyond, objectsOf } from "./repository.ts";
import { blobId, type Change, hasContent, isRef, type SnapshotEntry, type SnapshotState, sameEntry } from "./state.ts";

interface SessionCall {
  readonly call: RecordedCall;
  /** By path. */
  readonly changes: ReadonlyMap<string, Change>;
}

const commitsIn = (state: SnapshotState): string[] =>
  [...state.values()].flatMap(({ kind, id = "" }) => (kind === "ref" && !id.startsWith("refs/") ? id : []));

/** By snapshot, and the commits that the branches point to now. */
const oldBlobs = new Recent<Promise<Set<string>>>(4);

/**
 * The files of an earlier snapshot, and of the commits that existed then and that the branches now build on. Each is
 * a blob's id and its path, since a script that is copied to where a test runner loads it is the copier's work.
 */
export function blobsAround(
  { root, store }: ProjectHistory,
  snapshot: string,
  now: SnapshotState,
): Promise<Set<string>> {
  const tips = commitsIn(now);
  return oldBlobs.obtain(`${snapshot} ${tips}`, async () => {
    const earlier = await store.read(snapshot);
    const bases = tips.length > 0 ? (await commitsBeyond(root, tips, commitsIn(earlier))).bases : [];
    const trees = bases.map((commit) => `${commit}^{tree}`);
    const committed = trees.length > 0 ? await objectsOf(root, trees) : [];
    return new Set([...committed, ...Array.from(earlier, ([file, { id }]) => `${id} ${file}`)]);
  });
}

/** Tells one session's own work from everyone else's, by what its calls were seen to change. */
export class Authorship {
  readonly #history: ProjectHistory;
  readonly #session: string;
  #read: readonly SessionCall[] | undefined;

  constructor(history: ProjectHistory, session: string) {
    this.#history = history;
    this.#session = session;
  }

  /** Newest first. A call whose end was not reported has no changes, since they may be the person's. */
  get #calls(): readonly SessionCall[] {
    this.#read ??= this.#history
      .recorded()
      .filter((call) => call.session === this.#session)
      .map((call) => ({ call, changes: new Map(call.changes.map((change) => [change.path, change])) }))
      .reverse();
    return this.#read;
  }

  /** Whether all that sets `entry` apart from the `committed` blob, or from nothing, is the session's doing. */
  async made(path: string, entry: SnapshotEntry | undefined, committed?: string, from = 0): Promise<boolean> {
    const versions = this.#versions(path, entry, from);
    if (versions.at(-1) === undefined) return true;
    if (committed === undefined || versions.length === 1) return false;
    const ids = versions.filter(hasContent).map(({ id }) => id);
    if (ids.includes(committed)) return true;
    // Git may have given the file other line endings than its blob has.
    const contents = [...(await this.#history.store.contents(ids)).values()];
    return contents.some((content) => blobId(Buffer.from(String(content).replaceAll("\r\n", "\n"))) === committed);
  }

  /** What was there before the session's own changes led to `entry`. */
  found(path: string, entry: SnapshotEntry): SnapshotEntry | undefined {
    return this.#versions(path, entry, 0).at(-1);
  }

  /** Whether the session made a stash, and put in it only its own work, or work that is back in the project. */
  async stashed(key: string, now: SnapshotState): Promise<boolean> {
    const index = this.#calls.findIndex(({ changes }) => changes.get(key)?.after);
    for (const { path, before, after } of this.#calls[index]?.call.changes ?? []) {
      if (isRef(path) || !hasContent(before) || sameEntry(before, now.get(path))) continue;
      if (!(await this.made(path, before, after?.id, index + 1))) return false;
    }
    return index >= 0;
  }

  /** From `entry` back to what the session found there, or to where someone else changed it. */
  #versions(start: string, entry: SnapshotEntry | undefined, from: number): (SnapshotEntry | undefined)[] {
    const versions = [entry];
    let path = start;
    const calls = this.#calls.slice(from);
    for (const [index, { call, changes }] of calls.entries()) {
      const [current, change] = [versions.at(-1), changes.get(path)];
      if (!current) break;
      if (!change || sameEntry(change.before, current)) continue;
      // What the session put away and brought back, as with a stash, is still what it was before.
      const hadIt = (older: SessionCall): boolean => sameEntry(older.changes.get(path)?.before, current);
      if (calls.slice(index + 1).some(hadIt)) continue;
      if (!sameEntry(change.after, current)) break;
      // A file that was only moved is not thereby the session's.
      const isSource = ({ before, after }: Change): boolean => !after && hasContent(before) && before.id === current.id;
      const source = change.before ? change : (call.changes.find(isSource) ?? change);
      versions.push(source.before);
      path = source.path;
    }
    return versions;
  }
}
