import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { orAbsent } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";
import type { Observer } from "./blocks.ts";
import { namedByConfig, riskySettings, runsNothing, textOf } from "./git-files.ts";
import { isInIndex } from "./git-index.ts";
import type { CommandGrant } from "./grant.ts";
import { realPathOf, statOf } from "./profile.ts";
import { ProjectIndex, type RunsLaterEntry } from "./project-index.ts";

const QUARANTINE_SUFFIX = ".blocked-by-toolfence";
/** Each costs a mount at every command. The shallowest come first. */
export const MOST_PROTECTED = 300;
const MOST_REMEMBERED = 100;

/** One running command, as far as the files that run later are concerned. */
interface Watch {
  readonly since: number;
  /** The paths that run later, and that its authorization lets it write. */
  readonly opened: readonly string[];
  readonly onlyGit: boolean;
  readonly observer: Observer;
  /** Entries that were not mounted, because it said that it would delete them or because there are too many. */
  readonly unmounted: readonly RunsLaterEntry[];
}

/** How the files that run later are mounted. */
export interface Protection {
  readonly readOnly: readonly string[];
  /** Folders within those that stay writable, since a host keeps worktrees there. */
  readonly worktrees: readonly string[];
}

export function isReadOnly(file: string, { readOnly, worktrees }: Protection): boolean {
  const deepest = (folders: readonly string[]): number =>
    Math.max(0, ...folders.filter((folder) => isWithin(file, folder)).map(({ length }) => length));
  return deepest(readOnly) > deepest(worktrees);
}

const overlaps = (one: string, other: string): boolean => isWithin(one, other) || isWithin(other, one);

/** Works through a file's open folder, so that a program cannot put a link in its place and have another file changed. */
function inFolderOf(file: string, change: (at: (name: string) => string) => void): void {
  const folder = path.dirname(file);
  orAbsent(() => {
    const descriptor = fs.openSync(folder, fs.constants.O_RDONLY | fs.constants.O_DIRECTORY);
    try {
      const opened = process.platform === "linux" ? `/proc/self/fd/${descriptor}` : folder;
      if (fs.realpathSync.native(opened) !== folder) return;
      const { mode } = fs.fstatSync(descriptor);
      if (!(mode & 0o200)) fs.fchmodSync(descriptor, mode | 0o200);
      change((name) => `${opened}/${name}`);
    } finally {
      fs.closeSync(descriptor);
    }
  });
}

function changedSince(file: string, time: number): boolean {
  const stats = statOf(file);
  const inside = (stats?.isDirectory() && orAbsent(() => fs.readdirSync(file))) || [];
  return Number(stats?.ctimeMs) > time || inside.some((name) => changedSince(path.join(file, name), time));
}

/**
 * Keeps programs from planting what runs later in one folder tree. What exists is mounted read-only. A mount cannot
 * protect a name that is not there, and a placeholder for each would confuse git and other tools, so what appears
 * while a command runs is renamed instead.
 */
export class ProtectedFiles {
  readonly #root: string;
  readonly #index: ProjectIndex;
  readonly #watches = new Set<Watch>();
  readonly #placeholders = new Set<string>();
  /** The text of each repository's config, as it was last accepted. */
  readonly #configs = new Map<string, string>();
  /** The ids of the entries and checkouts that no sandboxed program planted. */
  #accepted = new Set<string>();
  /** The newest files in quarantine, with the name that each has now. */
  #quarantined: [path: string, name: string][] = [];

  constructor(root: string) {
    this.#root = root;
    this.#index = new ProjectIndex(root);
  }

  get isWatched(): boolean {
    return this.#watches.size > 0;
  }

  /** Starts watching over one command. It must get the paths mounted as they say, and call `end` when it is over. */
  watch(grant: CommandGrant, opened: readonly string[], observer: Observer): Protection & { end(): void } {
    const { onlyGit, fullyKnown } = grant;
    if (!onlyGit) this.#reserve(grant.reserved);
    const entries = this.sweep();
    const isDeleted = (entry: RunsLaterEntry): boolean =>
      grant.delete.some((deleted) => isWithin(entry.path, deleted) && deleted !== this.#root);
    const isOpen = ({ path: file, gitPart }: RunsLaterEntry): boolean =>
      (onlyGit && gitPart !== "hooks") ||
      opened.some((one) => isWithin(file, one) || (fullyKnown && isWithin(one, file)));
    const closed = entries.filter((entry) => !isOpen(entry));
    const kept = closed.filter((entry) => !isDeleted(entry));
    const unmounted = fullyKnown ? [] : [...closed.filter(isDeleted), ...kept.slice(MOST_PROTECTED)];
    const watch = { since: Date.now(), opened, onlyGit, observer, unmounted };
    this.#watches.add(watch);
    const paths = kept
      .slice(0, MOST_PROTECTED)
      .flatMap(({ path: file, gitPart }) => (gitPart === "config" ? [file, ...namedByConfig(file)] : [file]));
    const readOnly = paths.flatMap((file) => realPathOf(file) ?? []).filter((file) => isWithin(file, this.#root));
    const worktrees = kept.flatMap((entry) => entry.worktrees ?? []);
    return { readOnly: readOnly.filter((file) => file !== this.#root), worktrees, end: (): void => this.#end(watch) };
  }

  /** Quarantines what has been planted since the last sweep, and returns what is left. */
  sweep(): RunsLaterEntry[] {
    const { entries, checkouts, complete } = this.#index.scan();
    const watches = [...this.#watches];
    const since = Math.min(...watches.map((watch) => watch.since));
    const isOpened = (file: string): boolean => watches.some(({ opened }) => opened.some((one) => overlaps(one, file)));
    const [isGitRunning, isGitAlone] = [
      watches.some(({ onlyGit }) => onlyGit),
      watches.every(({ onlyGit }) => onlyGit),
    ];
    const mayStay = ({ id, path: file, gitPart, checkout }: RunsLaterEntry): boolean =>
      watches.length === 0 ||
      this.#accepted.has(id) ||
      isOpened(file) ||
      // While a program runs beside git, only what git says that it wrote is git's.
      (isGitRunning && (isGitAlone || (!gitPart && isInIndex(file, this.#root)))) ||
      // A clone or a worktree brings its own workflows and instructions along.
      (!gitPart && checkout !== undefined && !this.#accepted.has(checkout)) ||
      // In a tree too large to see whole, an old file may just have come into view.
      (!complete && !changedSince(file, since));
    const staying = new Set(entries.filter(mayStay));
    // These stay unaccepted, and so are read again at each sweep, while the program that made them can change them.
    const isHarmless = ({ path: file, gitPart }: RunsLaterEntry): boolean =>
      gitPart !== undefined && runsNothing(file, gitPart, this.#root);
    const remaining = new Set(entries.filter((entry) => staying.has(entry) || isHarmless(entry)));
    for (const entry of entries) if (!remaining.has(entry)) this.#quarantine(entry.path);
    for (const { path: file, gitPart } of staying)
      if (gitPart === "config" || gitPart === "config.worktree") this.#checkConfig(file, isGitAlone || isOpened(file));
    // A checkout that is still being filled stays new until the commands that were running have ended.
    const settled = watches.length === 0 ? checkouts : checkouts.filter((id) => this.#accepted.has(id));
    this.#accepted = new Set([...settled, ...Array.from(staying, ({ id }) => id)]);
    return [...remaining];
  }

  /** For files that the agent's own tools have just written, and that the guard allowed. */
  accept(files: readonly string[]): void {
    if (!this.isWatched) return;
    const isNamed = (file: string): boolean => files.some((one) => isWithin(one, file));
    for (const [file, name] of this.#quarantined) {
      if (isNamed(file) && !statOf(file)) inFolderOf(file, (at) => fs.renameSync(at(name), at(path.basename(file))));
    }
    for (const { path: file, id } of this.#index.scan().entries) if (isNamed(file)) this.#accepted.add(id);
  }

  /** A host reloads its settings at once, so its folder cannot wait for a sweep. Git does not see an empty folder. */
  #reserve(folders: readonly string[]): void {
    const missing = folders.filter((folder) => isWithin(folder, this.#root) && !statOf(folder));
    // Tools that start a project refuse a folder that is not empty.
    if (missing.length === 0 || orAbsent(() => fs.readdirSync(this.#root))?.every((name) => name === ".git")) return;
    for (const folder of missing) {
      orAbsent(() => fs.mkdirSync(folder));
      this.#placeholders.add(folder);
    }
    this.accept(missing);
  }

  /** Git replaces its config whenever it changes it, and a job that was already running then loses the mount over it. */
  #checkConfig(file: string, mayChange: boolean): void {
    const [earlier, text] = [this.#configs.get(file), textOf(file)];
    if (text === earlier) return;
    const known = riskySettings(earlier ?? "");
    const isHarmless = text !== undefined && riskySettings(text).every((setting) => known.includes(setting));
    if (earlier !== undefined && !mayChange && !isHarmless) this.#quarantine(file, earlier);
    else if (text !== undefined) this.#configs.set(file, text);
  }

  #quarantine(file: string, earlier?: string): void {
    const plain = path.basename(file) + QUARANTINE_SUFFIX;
    const name = statOf(file + QUARANTINE_SUFFIX) ? `${plain}-${randomUUID().slice(0, 8)}` : plain;
    let outcome = "could not rename it";
    inFolderOf(file, (at) => {
      fs.renameSync(at(path.basename(file)), at(name));
      outcome = `renamed it to ${name}`;
      if (earlier !== undefined) fs.writeFileSync(at(path.basename(file)), earlier, { flag: "wx" });
    });
    this.#quarantined = [[file, name], ...this.#quarantined.slice(0, MOST_REMEMBERED)];
    const reason = `found ${file}, which runs later and was not asked for, and ${outcome}`;
    for (const { observer } of this.#watches) observer.blocked({ kind: "write", target: file, reason });
  }

  #end(watch: Watch): void {
    for (const { id, path: file } of watch.unmounted) if (changedSince(file, watch.since)) this.#accepted.delete(id);
    this.sweep();
    this.#watches.delete(watch);
    if (this.isWatched) return;
    for (const folder of this.#placeholders) orAbsent(() => fs.rmdirSync(folder));
    this.#placeholders.clear();
    this.#quarantined = [];
  }
}
