import fs from "node:fs";
import { syntaxOf } from "../discover/syntax/syntax.ts";
import { realPath } from "../guard/paths/resolve.ts";
import { HOOKED_HOSTS } from "../knowledge/hosts/index.ts";
import { readLock, writeLock } from "../registry/file.ts";
import { digest } from "../text/digest.ts";
import { Failure } from "../text/failure.ts";
import { changesFile, type FileChange, type FileFault, noChange, orFault, writeChanges } from "./change.ts";
import { contentOf, documentOf, isWritable, readFile, removeEmptyFolders } from "./files.ts";
import { removeHooks } from "./hooks.ts";
import { hostFiles, type SetupTarget, whyOutOfReach } from "./host-files.ts";
import type { Installation } from "./installation.ts";
import { type Journal, type JournalEntry, readJournal, removeJournal, undoLogOf, writeJournal } from "./journal.ts";
import { removeCopies } from "./local-overrides.ts";
import { hookFilesOf, isOwnFile, removesLauncher, sandboxFilesOf, writeHostFiles } from "./own-files.ts";
import { isProxied, serversOf, unwrapServers } from "./servers.ts";
import { removePrefix } from "./shell-prefix.ts";
import { lockBeside, splitLock } from "./user-lock.ts";

interface UninstallChange extends FileChange {
  /** Whether a server in it still goes through the proxy, and so needs the lock. */
  readonly stillProxied: boolean;
  readonly isUndone: boolean;
}

interface UninstallPlan {
  readonly hosts: readonly UninstallChange[];
  readonly config: FileChange;
  readonly journal: Journal;
  readonly faults: readonly FileFault[];
}

const DELETE = "delete the file, which init made";

/** A script or a plugin that is Toolfence's alone. If the user has put their own in its place, that stays. */
function planDeletion(file: string): UninstallChange {
  const before = readFile(file);
  const deletion = isOwnFile(before) && { after: undefined, done: [DELETE] };
  return { ...noChange(before), ...deletion, stillProxied: false, isUndone: true };
}

function planHostFile(file: string, journalEntry: JournalEntry | undefined): UninstallChange {
  const before = readFile(file);
  const undoLog = undoLogOf(journalEntry);
  const found = documentOf(before);
  const own = removeCopies(found, undoLog);
  const { document: unwrapped, changed, left: stuck } = unwrapServers(own, undoLog);
  const unprefixed = HOOKED_HOSTS.reduce((edited, host) => removePrefix(edited, host, undoLog), unwrapped);
  const document = unwrapped.syntax === "json" ? removeHooks(unprefixed, undoLog) : unwrapped;
  const done = [
    ...(own === found ? [] : ["remove the copies of a project's servers"]),
    ...changed.map(({ name }) => `unwrap ${name.value}`),
    ...(document === unwrapped ? [] : ["remove the hook"]),
  ];
  const isGone = done.length > 0 && journalEntry?.created && document.text === "";
  if (isGone) done.push(DELETE);
  if (done.length > 0 && !isWritable(before)) throw new Failure("it is read-only");
  const proxied = serversOf(document).filter(isProxied);
  const left = proxied.map(({ name }) => {
    const reason = stuck.find(({ server }) => server.name.value === name.value)?.reason;
    return `${name.value}: ${reason ?? "init did not write its proxy command"}`;
  });
  if (journalEntry && !journalEntry.created && before.content === undefined)
    left.push("it is gone; if its project has moved, run `toolfence uninstall` there too");
  const after = done.length === 0 ? before.content : isGone ? undefined : contentOf(document, before);
  const stillProxied = proxied.length > 0;
  return { before, after, done, left, stillProxied, isUndone: stuck.length === 0 || !stillProxied };
}

function planConfig(file: string, { config }: Journal, isNeeded: boolean): FileChange {
  const [before = { file, content: undefined }] = orFault(file, [], () => readFile(file));
  if (before.content === undefined) return noChange(before);
  if (isNeeded) return noChange(before, "it is still needed");
  if (digest(before.content) !== config?.digest) return noChange(before, "it holds settings of yours");
  return { before, after: undefined, done: [DELETE], left: [] };
}

/** Covers every project in which `init` was run. Edits are taken out of each file as it is now. */
export function planUninstall(setup: SetupTarget, installation: Installation): UninstallPlan {
  const { state, config } = installation;
  const journal = readJournal(state);
  const found = hostFiles(setup).filter((one) => !whyOutOfReach(one, setup));
  const noted = new Set(Object.keys(journal.files).map((file) => realPath(file)));
  const own = HOOKED_HOSTS.flatMap((host) =>
    [hookFilesOf, sandboxFilesOf].flatMap((filesOf) => filesOf(host, installation, setup.machine)),
  );
  const others = [...found, ...own].map(({ file }) => file).filter((file) => !noted.has(realPath(file)));
  // A host's settings may quote the notice that marks our own files, so that alone must not have them deleted.
  const plan = (file: string, journalEntry?: JournalEntry): UninstallChange =>
    own.some((one) => one.file === file) || !syntaxOf(file) ? planDeletion(file) : planHostFile(file, journalEntry);
  const faults: FileFault[] = [];
  const hosts = [
    ...Object.entries(journal.files).flatMap(([file, entry]) => orFault(file, faults, () => plan(file, entry))),
    // A file that init never touched is no obstacle for being unreadable.
    ...others.flatMap((file) => orFault(file, [], () => plan(file))),
  ];
  const isNeeded = faults.length > 0 || hosts.some(({ isUndone }) => !isUndone);
  // Settings that could not be edited may still name a launcher, and every command would fail without it.
  const planned = faults.length > 0 ? hosts.filter((change) => !removesLauncher(change)) : hosts;
  return { hosts: planned, config: planConfig(config, journal, isNeeded), journal, faults };
}

function unlock(file: string, files: readonly string[], home: string): void {
  const [theirs, others] = splitLock(readLock(file)?.entries ?? [], files, home);
  if (others.length === 0) fs.rmSync(file, { force: true });
  else if (theirs.length > 0) writeLock(file, others);
}

export function applyUninstall(plan: UninstallPlan, { machine }: SetupTarget, installation: Installation): FileFault[] {
  const { hosts, config, journal } = plan;
  const faults = writeHostFiles(hosts);
  const written = hosts.filter(({ before }) => !faults.some(({ file }) => file === before.file));
  const undone = written.filter(({ isUndone }) => isUndone).map(({ before }) => before.file);
  const folders = undone.flatMap((file) => journal.files[file]?.folder ?? []);
  const made = undone.filter((file) => journal.files[file]?.created);
  for (const file of undone) delete journal.files[file];

  const lock = lockBeside(installation.config);
  // The lock goes with the config: without that, no proxy reads it.
  const losesConfig = faults.length === 0 && changesFile(config);
  const freed = written.filter(({ stillProxied }) => losesConfig || !stillProxied).map(({ before }) => before.file);
  orFault(lock, faults, () => unlock(lock, freed, machine.home));
  if (losesConfig) {
    faults.push(...writeChanges([config]));
    made.push(installation.config);
    if (journal.config?.folder) folders.push(journal.config.folder);
  }
  for (const file of made) for (const folder of folders) removeEmptyFolders(file, folder);
  if (Object.keys(journal.files).length === 0) removeJournal(installation.state);
  else writeJournal(installation.state, journal);
  return faults;
}
