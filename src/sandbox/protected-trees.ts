import path from "node:path";
import type { Machine } from "../knowledge/paths.ts";
import { configuresGuard, runsLater } from "../knowledge/runs-later.ts";
import { isWithin } from "../text/within.ts";
import type { Observer } from "./blocks.ts";
import { type CommandGrant, isAlwaysOpen, temporaryFolders } from "./grant.ts";
import { createIfMissing } from "./mounts.ts";
import { statOf } from "./profile.ts";
import { isReadOnly, ProtectedFiles, type Protection } from "./protected-files.ts";

/** A sweep of a large tree is slow, so it is repeated only after this many times as long as it took. */
const PAUSE_FACTOR = 50;
const LEAST_PAUSE_MS = 500;

/** The paths that run later, and that the command was allowed to change. */
function openedBy({ roots, write, delete: deleted }: CommandGrant): string[] {
  return [...write, ...deleted].filter((file) => {
    const innermost = roots.toSorted().findLast((root) => isWithin(file, root));
    const name = `/${path.relative(innermost ?? "/", file)}`;
    return runsLater(name) || configuresGuard(name);
  });
}

/** The protected files of every folder that a command has been able to write. */
export class ProtectedTrees {
  readonly #trees = new Map<string, ProtectedFiles>();
  #nextSweep = 0;

  /** Watches the folders that a command can write, until `end` is called. */
  watch(grant: CommandGrant, machine: Machine, observer: Observer): Protection & { end(): void } {
    const isGuarded = (file: string): boolean => grant.guardPaths.some((guarded) => isWithin(file, guarded));
    const outside = grant.fullyKnown
      ? []
      : grant.write.filter((file) => !isAlwaysOpen(file, grant, machine) && !isGuarded(file));
    for (const file of outside) createIfMissing(file, grant);
    const [temporary, opened] = [temporaryFolders(machine), openedBy(grant)];
    const watches = [...grant.roots.filter((root) => !temporary.includes(root)), ...outside]
      .filter((folder) => statOf(folder)?.isDirectory())
      .map((folder) => this.#treeAt(folder).watch(grant, opened, observer));
    const readOnly = watches.flatMap((watch) => watch.readOnly);
    const worktrees = watches.flatMap((watch) => watch.worktrees);
    for (const file of grant.write) if (isReadOnly(file, { readOnly, worktrees })) createIfMissing(file, grant);
    const end = (): void => {
      for (const watch of watches) watch.end();
    };
    return { readOnly, worktrees, end };
  }

  /** For files that the agent's own tools have just written, so that a command which is still running is not blamed. */
  accept(files: readonly string[]): void {
    for (const [root, tree] of this.#trees) if (files.some((file) => isWithin(file, root))) tree.accept(files);
  }

  /** Quarantines what the running commands have planted. */
  sweep(): void {
    const started = Date.now();
    for (const tree of this.#trees.values()) if (tree.isWatched) tree.sweep();
    this.#nextSweep = Date.now() + Math.max(LEAST_PAUSE_MS, (Date.now() - started) * PAUSE_FACTOR);
  }

  sweepIfDue(): void {
    if (Date.now() >= this.#nextSweep) this.sweep();
  }

  #treeAt(folder: string): ProtectedFiles {
    const tree = this.#trees.get(folder) ?? new ProtectedFiles(folder);
    this.#trees.set(folder, tree);
    return tree;
  }
}
