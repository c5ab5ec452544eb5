import { Failure } from "../text/failure.ts";
import { type ProjectHistory, type RecordedCall, shortIdOf } from "./history.ts";
import { branchAt, branchesElsewhere, HEAD, isStash, unfinishedOperation } from "./refs.ts";
import type { Snapshot } from "./snapshots.ts";
import {
  type Change,
  changesBetween,
  isUnder,
  leftOutAt,
  type SnapshotEntry,
  type SnapshotState,
  sameEntry,
} from "./state.ts";

export interface UndoRequest {
  /** A call's id, or the end of one. By default, the last call that changed the project. */
  readonly id?: string | undefined;
  /** Only these paths, relative to the project, and what they hold. */
  readonly paths?: readonly string[] | undefined;
  /** Also take back what changed between calls, which is otherwise the person's own work. */
  readonly force?: boolean | undefined;
}

export interface Kept {
  readonly path: string;
  readonly reason: string;
}

export interface UndoPlan {
  readonly call: RecordedCall;
  /** The calls after it, which are undone with it. */
  readonly later: readonly RecordedCall[];
  /** Earlier calls that were undone, and whose changes this brings back by taking back that undo. */
  readonly redone: readonly RecordedCall[];
  /** Set if it is for some paths only. */
  readonly partial: boolean;
  /** From what is there now to what will be. */
  readonly steps: readonly Change[];
  readonly kept: readonly Kept[];
}

/** The project as it is, and as it was before the call. */
type States = Readonly<Record<"now" | "earlier", SnapshotState>>;

export const EDITED_SINCE = "it was changed afterwards";
const MAY_BE_EDITED = `${EDITED_SINCE}, by you or by a call whose end was not reported`;
const NOT_SAVED = "no snapshot holds it";
const IN_OTHER_WORKTREE = "another worktree is on that branch";

const isUnsaved = ({ before, after }: Change): boolean => before?.kind === "unsaved" || after?.kind === "unsaved";

const isDeletion = ({ after }: Change): boolean => after === undefined;

function namedCall(calls: readonly RecordedCall[], id: string): RecordedCall {
  const [found, another] = calls.filter((call) => call.id.endsWith(id));
  if (found && !another) return found;
  throw new Failure(`${found ? "more than one" : "no"} call has that id; \`toolfence undo --list\` shows them`);
}

/** The last call that has something to take back, by `changesOf`. */
function lastCall(calls: readonly RecordedCall[], changesOf: (call: RecordedCall) => readonly Change[]): RecordedCall {
  const ran = calls.filter(({ tentative }) => !tentative);
  const last = ran.findLast((call) => changesOf(call).some((change) => !isUnsaved(change)));
  if (last) return last;
  const unreported = ran.findLast(({ after }) => !after);
  throw new Failure(
    unreported
      ? `the last call's end was not reported, so what changed since may be yours; to take that back, run \`toolfence undo ${shortIdOf(unreported.id)}\``
      : "there is nothing to undo: no recorded call has changed these files; see `toolfence undo --list`",
  );
}

/** An undo that is killed while it turns a folder into a file, or the reverse, leaves neither. */
const isHalfRestored = (entry: SnapshotEntry | undefined, { before, after }: Change): boolean =>
  !entry && !!before && !!after && (before.kind === "folder") !== (after.kind === "folder");

/** Follows each path back through the calls, and stops where someone else changed it in between. */
function traceBack(now: SnapshotState, calls: readonly (readonly Change[])[]): { steps: Change[]; kept: Kept[] } {
  const earliest = new Map<string, SnapshotEntry | undefined>();
  const edited = new Set<string>();
  for (const change of calls.toReversed().flat()) {
    const { path, before, after } = change;
    const entry = earliest.has(path) ? earliest.get(path) : now.get(path);
    // Calls that overlap record the same change twice.
    if (edited.has(path) || sameEntry(entry, before)) continue;
    if (sameEntry(entry, after) || isHalfRestored(entry, change)) earliest.set(path, before);
    else edited.add(path);
  }
  const steps = Array.from(earliest, ([path, after]) => ({ path, before: now.get(path), after }));
  return {
    steps: steps.filter(({ before, after }) => !sameEntry(before, after)),
    kept: Array.from(edited, (path) => ({ path, reason: EDITED_SINCE })),
  };
}

/** Why some steps of refs must not be taken, by their keys: git itself would refuse to leave a working tree so. */
function refObstacles(
  steps: readonly Change[],
  { now, earlier }: States,
  elsewhere: ReadonlySet<string>,
): Map<string, string> {
  const obstacles = new Map(Array.from(elsewhere, (key) => [key, IN_OTHER_WORKTREE]));
  const planned = (key: string): SnapshotEntry | undefined => {
    const step = steps.find(({ path }) => path === key && !obstacles.has(key));
    return step ? step.after : now.get(key);
  };
  // Before a repository's first commit, HEAD rightly names a branch that does not exist.
  const isLost = (key: string): boolean => !planned(key) && (earlier.has(key) || key !== branchAt(earlier.get(HEAD)));
  const target = branchAt(planned(HEAD));
  if (target && elsewhere.has(target)) obstacles.set(HEAD, IN_OTHER_WORKTREE);
  else if (target && isLost(target)) obstacles.set(HEAD, "its earlier branch is gone");
  const current = branchAt(planned(HEAD));
  if (current && isLost(current)) obstacles.set(current, "it is checked out");
  return obstacles;
}

/** What may differ from before although no step shows it. */
async function beyondReach(root: string, { now, earlier }: States): Promise<Kept[]> {
  const hidden = [...earlier]
    .filter(([path, { kind }]) => kind !== "generated" && now.get(path)?.kind === "generated")
    .map(([path]) => ({ path, reason: "it now counts as build output; once git does not ignore it, use --force" }));
  // With the files put back, a commit would record a merge that holds none of the other side's changes.
  const operation = await unfinishedOperation(root);
  if (!operation) return hidden;
  return [...hidden, { path: ".git", reason: `a ${operation} is unfinished; \`git ${operation} --abort\` ends it` }];
}

/** The calls whose changes the project holds after all of these. */
function standingAfter(calls: readonly RecordedCall[]): Set<RecordedCall> {
  const standing = new Set<RecordedCall>();
  for (let index = calls.length - 1; index >= 0; index--) {
    const call = calls[index] as RecordedCall;
    if (call.undoes === undefined) standing.add(call);
    else index = calls.findIndex(({ id }) => id === call.undoes);
  }
  return standing;
}

/** What it takes to put the project back as it was before a call. It changes nothing. */
export async function planUndo(history: ProjectHistory, now: Snapshot, request: UndoRequest): Promise<UndoPlan> {
  const isChosen = (path: string): boolean => !request.paths || request.paths.some((chosen) => isUnder(path, chosen));
  const calls = await history.calls(now);
  // A host reports no end of a call that the person turned down, and all that they did next then counts as that call's.
  // Unless they name it, only what it deleted comes back, which takes nothing from them.
  const isSure = (one: RecordedCall): boolean =>
    Boolean(one.after || request.force || (request.id !== undefined && one.id.endsWith(request.id)));
  const sureChanges = (one: RecordedCall): readonly Change[] =>
    one.changes.filter((change) => isChosen(change.path) && (isSure(one) || isDeletion(change)));
  // All working trees share their branches, so what another agent commits during a call shows among its changes.
  const elsewhere = await branchesElsewhere(history.root, now.state);
  const changesHere = (one: RecordedCall): Change[] => sureChanges(one).filter(({ path }) => !elsewhere.has(path));
  const call = request.id === undefined ? lastCall(calls, changesHere) : namedCall(calls, request.id);
  const states = { now: now.state, earlier: await history.store.read(call.before) };
  const since = calls.slice(calls.indexOf(call) + 1).filter(({ tentative }) => !tentative);
  const later = since.filter(isSure);
  const doubtful = [
    ...(isSure(call) ? [] : call.changes.filter((change) => !isDeletion(change))),
    ...since.filter((one) => !isSure(one)).flatMap(({ changes }) => changes),
  ];
  const { steps, kept } = request.force
    ? { steps: changesBetween(states.now, states.earlier), kept: [] }
    : traceBack(now.state, [call, ...later].map(sureChanges));
  // A stash is brought back, but never dropped: it may be the only copy of something.
  const wanted = steps.filter(({ path, after }) => isChosen(path) && (after || !isStash(path)));
  const obstacles = refObstacles(wanted, states, elsewhere);
  // What is there now is overwritten only if the snapshot that undoes this undo will hold it.
  const obstacleTo = (step: Change): string | undefined =>
    isUnsaved(step) || leftOutAt(now.state, step.path) ? NOT_SAVED : obstacles.get(step.path);
  const unsafe = wanted.flatMap((step) => {
    const reason = obstacleTo(step);
    return reason ? { path: step.path, reason } : [];
  });
  const left = new Map(kept.map((one) => [one.path, one]));
  for (const { path } of doubtful) left.set(path, { path, reason: MAY_BE_EDITED });
  const standing = standingAfter(calls);
  const redone = [...standingAfter(calls.slice(0, calls.indexOf(call)))].filter((one) => !standing.has(one));
  return {
    call,
    later,
    redone,
    partial: request.paths !== undefined,
    steps: wanted.filter((step) => !obstacleTo(step)),
    kept: [...left.values(), ...unsafe, ...(await beyondReach(history.root, states))].filter(({ path }) =>
      isChosen(path),
    ),
  };
}
