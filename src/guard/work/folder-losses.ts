import path from "node:path";
import picomatch from "picomatch";
import type { FileAccess } from "../../effects/facts.ts";
import { isEnvFile } from "../../knowledge/credentials.ts";
import { variablesIn } from "../../knowledge/env-file.ts";
import { isGeneratedFolder, isLeftover } from "../../knowledge/generated.ts";
import { Recent } from "../../text/recent.ts";
import { withParents } from "../../text/within.ts";
import { Authorship } from "../../undo/authorship.ts";
import { branchKey, stashKey } from "../../undo/refs.ts";
import { type Uncommitted, uncommittedIn } from "../../undo/repository.ts";
import { statusOf } from "../../undo/stamps.ts";
import { isRef, isUnder, leftOutAt, parentsOf, type SnapshotEntry, type SnapshotState } from "../../undo/state.ts";
import { smallText } from "../paths/resolve.ts";
import type { SavedFolder } from "./project-work.ts";
import { relativeTo } from "./roots.ts";

export interface Loss {
  readonly kind: "unsaved" | "changed" | "untracked" | "env" | "stash" | "branch";
  readonly name: string;
  /** Why there is no snapshot. */
  readonly failure?: string | undefined;
}

export type Deletion = Pick<FileAccess, "path" | "anyDepth">;

const EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

/** The files among an untracked set that nobody would miss. */
export function isDisposable(relative: string): boolean {
  const names = relative.split("/");
  return isLeftover(names.at(-1) ?? "") || names.slice(0, -1).some((name) => isGeneratedFolder(name, true));
}

const holdsWork = ({ kind, id }: SnapshotEntry): boolean =>
  kind === "unsaved" || (kind === "file" && id !== EMPTY_BLOB);

/** The entries that hold work at or below the paths. An unsaved folder above one stands in for it. */
function workAt(state: SnapshotState, root: string, targets: readonly Deletion[]): [string, SnapshotEntry][] {
  const whole = new Set(targets.filter(({ anyDepth }) => !anyDepth).map(({ path: file }) => relativeTo(root, file)));
  const searches = targets
    .filter(({ anyDepth }) => anyDepth)
    .map(({ path: file }) => ({
      folder: relativeTo(root, path.dirname(file)),
      matches: picomatch(path.basename(file), { dot: true }),
    }));
  const isTarget = (relative: string): boolean =>
    whole.has(relative) ||
    searches.some(({ folder, matches }) => isUnder(relative, folder) && matches(path.posix.basename(relative)));
  const held = [...state].filter(
    ([relative, entry]) =>
      holdsWork(entry) && !isRef(relative) && ["", ...parentsOf(relative), relative].some(isTarget),
  );
  const inUnsaved = [...whole].filter(
    (relative) =>
      !state.has(relative) && leftOutAt(state, relative)?.kind === "unsaved" && statusOf(path.join(root, relative)),
  );
  return [...held, ...inUnsaved.map((relative): [string, SnapshotEntry] => [relative, { kind: "unsaved" }])];
}

/** Finds the losses of one call in one snapshotted folder. */
export class FolderLosses {
  readonly root: string;
  readonly #state: SnapshotState;
  readonly #authorship: Authorship;
  readonly #statuses = new Recent<Promise<Map<string, Uncommitted> | undefined>>();

  constructor({ history }: SavedFolder, state: SnapshotState, session: string) {
    this.root = history.root;
    this.#state = state;
    this.#authorship = new Authorship(history, session);
  }

  /** What goes with these paths. Outside a repository, nothing counts as uncommitted, so only what no snapshot holds is lost. */
  async at(targets: readonly Deletion[]): Promise<Loss[]> {
    const losses: Loss[] = [];
    for (const [name, entry] of targets.length > 0 ? workAt(this.#state, this.root, targets) : []) {
      // The repository's own files are guarded as what runs later, and a stale lock may go.
      if (parentsOf(name).some((parent) => path.posix.basename(parent) === ".git")) continue;
      const uncommitted = await this.#uncommitted(name);
      if (uncommitted === "committed" || (uncommitted?.how !== "changed" && isDisposable(name))) continue;
      if (await this.#made(name, entry, uncommitted?.committed)) continue;
      if (entry.kind === "unsaved") losses.push({ kind: "unsaved", name });
      else if (uncommitted) losses.push({ kind: uncommitted.how === "changed" ? "changed" : "untracked", name });
    }
    return losses;
  }

  async ofOverwriting(file: string): Promise<Loss[]> {
    const name = relativeTo(this.root, file);
    const entry = leftOutAt(this.#state, name) ?? this.#state.get(name);
    if (entry?.kind === "unsaved") return statusOf(file)?.isFile() ? this.at([{ path: file }]) : [];
    return isFilledEnvFile(file) && !(entry && (await this.#made(name, entry))) ? [{ kind: "env", name }] : [];
  }

  /** Whether a file exists, and was left out of the snapshot as something that a tool makes again. */
  skips(file: string): boolean {
    return leftOutAt(this.#state, relativeTo(this.root, file))?.kind === "generated" && statusOf(file) !== undefined;
  }

  ownsStash(commit: string): Promise<boolean> {
    return this.#authorship.stashed(stashKey(commit), this.#state);
  }

  /** The last commit of a branch that the session did not make, or `undefined` if it made the branch. */
  tipBeforeSession(branch: string): string | undefined {
    const entry = this.#state.get(branchKey(branch));
    return entry ? this.#authorship.found(branchKey(branch), entry)?.id : `refs/heads/${branch}`;
  }

  /** What lies in an unsaved folder is the session's if the folder is. */
  #made(name: string, entry: SnapshotEntry, committed?: string): Promise<boolean> {
    const holder = parentsOf(name).find((parent) => this.#state.get(parent)?.kind === "unsaved");
    return this.#authorship.made(holder ?? name, entry, committed);
  }

  /** By the innermost repository that holds the path, or `undefined` if there is none. */
  async #uncommitted(name: string): Promise<Uncommitted | "committed" | undefined> {
    if (path.posix.basename(name) === ".git") return undefined;
    const repository = parentsOf(name).findLast((parent) => this.#state.has(`${parent}/.git`)) ?? "";
    const folder = path.join(this.root, repository);
    const status = await this.#statuses.obtain(folder, () =>
      uncommittedIn(folder, []).then((all) => all && new Map(all.map((one) => [one.path, one]))),
    );
    if (!status) return undefined;
    const holder = withParents(path.join(this.root, name)).find((file) => status.has(file));
    return holder === undefined ? "committed" : status.get(holder);
  }
}

export const isFilledEnvFile = (file: string): boolean =>
  isEnvFile(file) && variablesIn((smallText(file) ?? "").replace(/^\s*#.*/gm, "")).some(([, value]) => value !== "");
