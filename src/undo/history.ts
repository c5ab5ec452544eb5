import fs from "node:fs";
import path from "node:path";
import { digest } from "../text/digest.ts";
import { orAbsent } from "../text/failure.ts";
import { Recent } from "../text/recent.ts";
import { type Snapshot, Snapshots } from "./snapshots.ts";
import { ageOf, DAY_MS, namesIn, statusOf, TICK_MS } from "./stamps.ts";
import { type Change, changesBetween, isUnder, type SnapshotState } from "./state.ts";
import { SnapshotStore, writeAtomically } from "./store.ts";

/** What the guard says of a call that may change the project. */
export interface CallStart {
  /** Its id in the audit log. */
  readonly id: string;
  /** Absent for the person's own `undo`. */
  readonly session?: string | undefined;
  /** For an `undo` of the whole project: the call that it went back to before. */
  readonly undoes?: string | undefined;
  /** For a person, with no secret in it. */
  readonly summary: string;
  /** Set if it can change only these paths, so that what else changes meanwhile is someone else's work. */
  readonly only?: readonly string[] | undefined;
  /** Digests of the absolute paths that it says it will change, which the snapshots may not hold. */
  readonly named?: readonly string[] | undefined;
  /** Set if it may well not run, as when the person has yet to answer. It then counts only once its end is reported. */
  readonly tentative?: boolean | undefined;
}

export interface RecordedCall extends CallStart {
  readonly at: number;
  /** The snapshots around it. There is none after a call whose end was not reported. */
  readonly before: string;
  readonly after?: string | undefined;
  readonly changes: readonly Change[];
}

/** A call during which the watcher had no event. */
interface QuietCall {
  readonly call: RecordedCall;
  readonly before: SnapshotState;
  readonly endedAt: number;
}

const KEPT_MS = 14 * DAY_MS;
const MOST_CALLS = 5_000;
const LARGEST_STORE = 2 * 1024 ** 3;
const PRUNE_EVERY_MS = 15 * 60_000;
const PAUSE_MS = 1_000;
const MOST_OPEN_PROJECTS = 32;

const STARTED = ".started";
const ENDED = ".json";

const storesIn = (stateFolder: string): string => path.join(stateFolder, "snapshots");
const storeOf = (root: string, stateFolder: string): string =>
  path.join(storesIn(stateFolder), digest(root).slice(0, 32));

/** Names the project. It is written again at each pruning, so its age tells when the store was last used. */
const projectFile = (store: string): string => path.join(store, "project");

/** The start of an id is a time, so its end is what tells calls apart. */
export const shortIdOf = (id: string): string => id.slice(-8);

function changesOf({ only }: RecordedCall, before: SnapshotState, after: SnapshotState): Change[] {
  const changes = changesBetween(before, after);
  // A file's new folders are made with it.
  const isNamed = (file: string): boolean =>
    !only || only.some((named) => isUnder(file, named) || isUnder(named, file));
  return changes.filter(({ path: file }) => isNamed(file));
}

/** The calls that changed one project, each with the snapshots around it. Each call is a file of its own. */
export class ProjectHistory {
  static readonly #open = new Recent<ProjectHistory>(MOST_OPEN_PROJECTS);

  readonly root: string;
  readonly store: SnapshotStore;
  readonly snapshots: Snapshots;
  readonly #calls: string;
  /** Each file is read once. */
  #read = new Map<string, RecordedCall>();
  #lastStart = 0;
  readonly #quietCalls: QuietCall[] = [];
  #pause: NodeJS.Timeout | undefined;

  private constructor(root: string, stateFolder: string) {
    this.root = root;
    this.store = new SnapshotStore(storeOf(root, stateFolder));
    this.snapshots = new Snapshots(root, stateFolder, this.store);
    this.#calls = path.join(this.store.folder, "calls");
  }

  /** `root` must be free of links. Nothing is written until a snapshot is taken. */
  static of(root: string, stateFolder: string): ProjectHistory {
    const key = storeOf(root, stateFolder);
    const history = ProjectHistory.#open.take(key) ?? new ProjectHistory(root, stateFolder);
    ProjectHistory.#open.set(key, history)?.snapshots.close();
    return history;
  }

  /** The projects that have a history. */
  static roots(stateFolder: string): string[] {
    const files = namesIn(storesIn(stateFolder)).map((name) => projectFile(path.join(storesIn(stateFolder), name)));
    return files.filter((file) => fs.existsSync(file)).map((file) => fs.readFileSync(file, "utf8"));
  }

  /** Records that a call starts from `snapshot`. */
  start(call: CallStart, snapshot: Snapshot): void {
    // Two calls in one millisecond keep their order.
    this.#lastStart = Math.max(Date.now(), this.#lastStart + 1);
    const started: RecordedCall = { ...call, at: this.#lastStart, before: snapshot.name, changes: [] };
    fs.mkdirSync(this.#calls, { recursive: true, mode: 0o700 });
    writeAtomically(path.join(this.#calls, call.id + STARTED), JSON.stringify(started));
    if (ageOf(projectFile(this.store.folder)) > PRUNE_EVERY_MS) {
      writeAtomically(projectFile(this.store.folder), this.root);
      // No call waits for this, and what fails now is tried again later.
      this.prune().catch(() => {});
    }
  }

  /** Records what a call has changed, if it was started here. One that changed nothing is forgotten. */
  async end(id: string): Promise<readonly Change[]> {
    const call = this.#parse(id + STARTED);
    if (!call) return [];
    const known = this.snapshots.latest;
    const isQuiet = known !== undefined && (await this.snapshots.isQuietSince(call.before));
    const after = isQuiet ? known : await this.snapshots.take({ thorough: true });
    const changes = changesOf(call, await this.#stateOf(call.before, known), after.state);
    this.#record(call, after, changes);
    if (isQuiet) this.#verifyLater({ call, before: known.state, endedAt: Date.now() });
    return changes;
  }

  /** For a call that was started here, and then did not run. */
  forget(id: string): void {
    fs.rmSync(path.join(this.#calls, id + STARTED), { force: true });
  }

  /** Oldest first. A call whose end was not reported has no changes here. */
  recorded(): RecordedCall[] {
    return this.#files().map(([, call]) => call);
  }

  /** The calls that changed something, oldest first. One whose end was not reported lasts until the next, or until `now`. */
  async calls(now: Snapshot): Promise<RecordedCall[]> {
    const recorded = this.recorded();
    const calls: RecordedCall[] = [];
    for (const [index, call] of recorded.entries()) {
      const until = recorded[index + 1]?.before ?? now.name;
      if (call.changes.length > 0) calls.push(call);
      else if (!call.after && until !== call.before) {
        const changes = changesOf(call, await this.#stateOf(call.before, now), await this.#stateOf(until, now));
        if (changes.length > 0) calls.push({ ...call, changes });
      }
    }
    return calls;
  }

  /** Drops calls by age, by number and, half at a time, by the store's size. Stores that nobody uses go too. */
  async prune(largestStore = LARGEST_STORE): Promise<void> {
    const tooLarge = (await this.store.bytes()) > largestStore;
    const files = this.#files();
    const most = tooLarge ? Math.ceil(files.length / 2) : MOST_CALLS;
    for (const [index, [name, { at }]] of files.entries())
      if (index < files.length - most || Date.now() - at > KEPT_MS)
        fs.rmSync(path.join(this.#calls, name), { force: true });
    for (const pack of this.store.packs()) if (ageOf(pack) > KEPT_MS) fs.rmSync(pack, { force: true });
    const wanted = this.recorded().flatMap(({ before, after = before }) => [before, after]);
    await this.store.keepOnly(new Set([...wanted, this.snapshots.latest?.name ?? ""]));

    const stores = path.dirname(this.store.folder);
    for (const store of namesIn(stores).map((name) => path.join(stores, name)))
      if (store !== this.store.folder && Math.min(ageOf(store), ageOf(projectFile(store))) > KEPT_MS)
        fs.rmSync(store, { recursive: true, force: true });
  }

  #record(call: RecordedCall, after: Snapshot, changes: readonly Change[]): void {
    const ended: RecordedCall = { ...call, tentative: undefined, after: after.name, changes };
    if (changes.length > 0 || call.named?.length)
      writeAtomically(path.join(this.#calls, call.id + ENDED), JSON.stringify(ended));
    this.#read.delete(call.id + ENDED);
    this.forget(call.id);
  }

  /** Some writes raise no event. So once the agent pauses, the calls that raised none are checked against every file. */
  #verifyLater(quiet: QuietCall): void {
    this.#quietCalls.push(quiet);
    clearTimeout(this.#pause);
    const verify = async (calls: readonly QuietCall[]): Promise<void> => {
      const after = await this.snapshots.take({ thorough: true });
      for (const { call, before, endedAt } of calls) {
        const wasDuringCall = ({ path: file }: Change): boolean => {
          const changedAt = statusOf(path.join(this.root, file))?.ctimeMs ?? 0;
          return changedAt > call.at - TICK_MS && changedAt < endedAt - TICK_MS;
        };
        this.#record(call, after, changesOf(call, before, after.state).filter(wasDuringCall));
      }
    };
    this.#pause = setTimeout(() => verify(this.#quietCalls.splice(0)).catch(() => {}), PAUSE_MS).unref();
  }

  async #stateOf(snapshot: string, known: Snapshot | undefined): Promise<SnapshotState> {
    return snapshot === known?.name ? known.state : this.store.read(snapshot);
  }

  #files(): [name: string, call: RecordedCall][] {
    const names = new Set(namesIn(this.#calls).filter((name) => name.endsWith(STARTED) || name.endsWith(ENDED)));
    const files = [...names].flatMap((name): [string, RecordedCall][] => {
      const call = this.#read.get(name) ?? this.#parse(name);
      // A process that is killed as a call ends leaves both of its files.
      return call && (call.after || !names.has(call.id + ENDED)) ? [[name, call]] : [];
    });
    this.#read = new Map(files);
    return files.sort(([, a], [, b]) => a.at - b.at);
  }

  /** Another process may have just removed the file, or a power cut left it empty. */
  #parse(name: string): RecordedCall | undefined {
    return orAbsent(() => JSON.parse(fs.readFileSync(path.join(this.#calls, name), "utf8")) as RecordedCall);
  }
}
