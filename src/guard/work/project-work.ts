import { setTimeout as sleep } from "node:timers/promises";
import type { Effect, Operation } from "../../kernel/operation.ts";
import type { CanonicalRequest } from "../../kernel/request.ts";
import { digest } from "../../text/digest.ts";
import { messageOf } from "../../text/failure.ts";
import { inert } from "../../text/terminal.ts";
import { isWithin } from "../../text/within.ts";
import type { CallStart, ProjectHistory } from "../../undo/history.ts";
import { trustFirstTips, trustSearched } from "../../undo/outgoing.ts";
import type { Snapshot } from "../../undo/snapshots.ts";
import type { Change } from "../../undo/state.ts";
import { realPath } from "../paths/resolve.ts";
import { type RegisteredTool, runsCommands } from "../tools/tool.ts";
import { historyOf, relativeTo, rootHolding } from "./roots.ts";

/** One of the project's folders just before a call: its snapshot, or why there is none. */
export interface SavedFolder {
  readonly history: ProjectHistory;
  readonly snapshot?: Snapshot;
  readonly failure?: string;
  /** Set if the snapshot is only late, so that the same call would soon have one. */
  readonly pending?: boolean;
}

export const savedAt = (saved: readonly SavedFolder[], file: string): SavedFolder | undefined =>
  saved.find(({ history }) => isWithin(file, history.root));

/** Well inside the hook's deadline. A first snapshot that takes longer goes on, and serves a later call. */
const SNAPSHOT_WAIT_MS = 8_000;
const WARM_UP_MS = 300;
const MOST_NAMED_PATHS = 200;
const CHANGING: readonly Effect[] = ["write", "delete", "execute"];

class Timeout extends Error {}

/** Rejects if the work takes longer, and lets it go on. */
async function withTimeout<T>(ms: number, work: Promise<T>): Promise<T> {
  const timer = new AbortController();
  const late = sleep(ms, undefined, { signal: timer.signal }).then(() =>
    Promise.reject(new Timeout("it is still being taken")),
  );
  return Promise.race([work, late]).finally(() => timer.abort());
}

async function snapshotOf(history: ProjectHistory, thorough: boolean): Promise<Snapshot> {
  const snapshot = await history.snapshots.take({ thorough });
  await trustFirstTips(history.root, history.store);
  return snapshot;
}

async function endIn(history: ProjectHistory, call: string): Promise<readonly Change[]> {
  const changes = await history.end(call);
  trustSearched(history.store, call);
  return changes;
}

export const changesFiles = ({ effects }: Operation): boolean => effects.some((effect) => CHANGING.includes(effect));

export const changedPaths = ({ operations }: CanonicalRequest): string[] =>
  operations
    .filter(changesFiles)
    .flatMap(({ destinations }) => destinations.filter(({ kind }) => kind === "path").map(({ value }) => value));

/** Nothing can tell all that a command or a manifest's program will change, nor where a server makes its changes. */
export function mayChangeFiles(tool: RegisteredTool, { scope: { effects } }: CanonicalRequest): boolean {
  if (runsCommands(tool) || tool.source.manifest) return true;
  return effects.some((effect) => (tool.source.derive ? CHANGING.includes(effect) : effect !== "read"));
}

/** Snapshots the project around the calls of one session, so that each can be undone. */
export class ProjectWork {
  readonly #roots: readonly string[];
  readonly #log: (line: string) => void;
  #lastFailure: string | undefined;

  /** The first root is the project itself. */
  constructor(roots: readonly string[], log: (line: string) => void) {
    this.#roots = roots;
    this.#log = log;
  }

  /** Starts the first snapshot, which reads every file, before a call has to wait for it. */
  async warmUp(): Promise<void> {
    const [root] = this.#roots;
    if (root) await withTimeout(WARM_UP_MS, historyOf(root).snapshots.take({ thorough: false })).catch(() => {});
  }

  /** Snapshots the folders that a call may change. Never rejects. */
  async save(tool: RegisteredTool, request: CanonicalRequest, cwd: string, thorough: boolean): Promise<SavedFolder[]> {
    if (!mayChangeFiles(tool, request)) return [];
    const places = [this.#roots[0] ?? "", realPath(cwd), ...changedPaths(request)];
    const roots = new Set(places.flatMap((place) => rootHolding(this.#roots, place) ?? []));
    return Promise.all(
      Array.from(roots, historyOf).map((history) =>
        withTimeout(SNAPSHOT_WAIT_MS, snapshotOf(history, thorough)).then(
          (snapshot) => ({ history, snapshot }),
          (error: unknown) => ({ history, failure: this.#report(error), pending: error instanceof Timeout }),
        ),
      ),
    );
  }

  /** Records that a call starts from the snapshots that were saved for it. */
  start(
    { request, saved }: { request: CanonicalRequest; saved: readonly SavedFolder[] },
    call: Pick<CallStart, "session" | "summary" | "tentative">,
    changesOnlyNamed: boolean,
  ): void {
    const named = changedPaths(request);
    for (const { history, snapshot } of saved) {
      if (!snapshot) continue;
      const only = changesOnlyNamed ? named.map((file) => relativeTo(history.root, file)) : undefined;
      try {
        history.start(
          { ...call, id: request.proposalId, only, named: named.slice(0, MOST_NAMED_PATHS).map(digest) },
          snapshot,
        );
      } catch (error) {
        this.#report(error);
      }
    }
  }

  /** What a call has changed. Never rejects: without this record, the call counts as lasting until the next. */
  async end(id: string): Promise<Change[]> {
    const ends = this.#roots.map((root) =>
      withTimeout(SNAPSHOT_WAIT_MS, endIn(historyOf(root), id)).catch((error: unknown) => void this.#report(error)),
    );
    return (await Promise.all(ends)).flatMap((changes) => changes ?? []);
  }

  /** For a call that the host says never ran. */
  forget(id: string): void {
    for (const root of this.#roots) historyOf(root).forget(id);
  }

  #report(error: unknown): string {
    const reason = inert(messageOf(error), 200);
    if (reason !== this.#lastFailure) this.#log(`no snapshot could be taken: ${reason}`);
    this.#lastFailure = reason;
    return reason;
  }
}
