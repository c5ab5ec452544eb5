// What `init` does to one of a host's settings files.
import fs from "node:fs";
import path from "node:path";
import { type LauncherUse, onlyMasks } from "../doors/exec/launcher.ts";
import type { HookedHost } from "../knowledge/hosts/host.ts";
import { bashPath } from "../sandbox/back-end.ts";
import type { Server } from "../surface/surface.ts";
import { child } from "../surface/tree.ts";
import { Failure } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";
import { type FileChange, type FileFault, orFault } from "./change.ts";
import type { Document, Keys, UndoLog } from "./edit/document.ts";
import { contentOf, documentOf, type FileContent, firstMissingFolder, isWritable, readFile } from "./files.ts";
import { addHooks, hasHandwrittenHook, installedHooks } from "./hooks.ts";
import { type HostFile, type SetupTarget, whyOutOfReach } from "./host-files.ts";
import type { Installation } from "./installation.ts";
import { type Journal, type JournalEntry, undoLogOf } from "./journal.ts";
import { addCopies, approvalAdvice, type Override, removeCopies, staleCopies } from "./local-overrides.ts";
import {
  configsOf,
  describeTarget,
  isProxied,
  ownProxyOf,
  type ServerEdits,
  serversOf,
  unwrapServers,
  type WrapOptions,
  wrapServers,
} from "./servers.ts";
import { addPrefix, conflictIn, removePrefix } from "./shell-prefix.ts";
import type { ProxiedServers } from "./user-lock.ts";

export interface InitOptions {
  readonly setup: SetupTarget;
  readonly installation: Installation;
  readonly remote: boolean;
  /** Whether commands are to run in the sandbox. The caller has seen that it works here. */
  readonly sandbox?: boolean;
  /** For a config that does not exist yet. */
  readonly observe: boolean;
  /** The names of servers to pin in spite of a critical finding. */
  readonly trusted?: readonly string[] | undefined;
}

export interface InitChange extends FileChange, ProxiedServers, Pick<HostFile, "host" | "level"> {
  readonly journalEntry: JournalEntry;
  /** Set if it holds a hook: what the launcher is to do to that host's commands. */
  readonly launcher?: LauncherUse | "none";
}

const wrapLine = (server: Server): string =>
  ownProxyOf(server)
    ? `update the proxy's paths for ${server.name.value}`
    : `wrap ${server.name.value}: ${describeTarget(server)}`;

/** What the journal must know to delete a file that `init` makes. For one that exists, that is what it knew before. */
export const creationOf = (
  { file, content }: FileContent,
  earlier: Partial<JournalEntry> = {},
): Partial<JournalEntry> => (content === undefined ? { created: true, folder: firstMissingFolder(file) } : earlier);

/** A host's file while it is being edited. */
class FileEdit {
  readonly found: HostFile;
  readonly done: string[] = [];
  readonly left: string[] = [];
  readonly undoLog: UndoLog;
  readonly earlier: JournalEntry | undefined;
  readonly #before: FileContent;
  document: Document;

  constructor(found: HostFile, { files }: Journal) {
    this.found = found;
    this.earlier = files[found.file];
    this.undoLog = undoLogOf(this.earlier);
    this.#before = readFile(found.file);
    this.document = documentOf(this.#before);
  }

  leave(servers: ServerEdits["left"]): void {
    this.left.push(...servers.map(({ server, reason }) => `${server.name.value}: ${reason}`));
  }

  finish(servers: readonly Server[]): InitChange {
    const { done, left } = this;
    const before = this.#before;
    if (done.length > 0 && !isWritable(before)) throw new Failure("it is read-only");
    const after = done.length > 0 ? contentOf(this.document, before) : before.content;
    const journalEntry = { ...creationOf(before, this.earlier), traces: Object.fromEntries(this.undoLog) };
    return { ...this.found, before, after, done, left, journalEntry, servers };
  }
}

function wrapOptions({ level }: HostFile, { setup, installation, remote }: InitOptions): WrapOptions {
  // A wrapper that came with a cloned repository must not choose its own config.
  const keepsConfig = (config: string): boolean =>
    level === "user" && fs.existsSync(config) && !(setup.project && isWithin(config, setup.project));
  return { installation, remote, keepsConfig };
}

function noteChosenConfigs(edit: FileEdit): void {
  for (const server of edit.found.level === "project" ? serversOf(edit.document) : []) {
    const config = ownProxyOf(server) ? undefined : configsOf(server).at(-1);
    if (config) edit.left.push(`${server.name.value}: the project chooses its proxy's config, ${config}`);
  }
}

/** Turns the launcher on or off in the file that holds a host's hook. */
function planLauncher(edit: FileEdit, host: HookedHost, { sandbox, installation }: InitOptions): LauncherUse | "none" {
  const conflict = conflictIn(edit.document, host);
  const mayLaunch = !conflict && !hasHandwrittenHook(edit.document);
  if (sandbox && conflict) edit.left.push(`commands run without the sandbox: ${conflict}`);
  // Only on Linux can the file be masked in which the host collects a command's output.
  const canMask = host.hook.sandbox?.prefix && installation.platform === "linux" && fs.existsSync(bashPath());
  const use = mayLaunch && sandbox ? "confines" : mayLaunch && canMask ? "masks" : "none";
  const edited = (use === "none" ? removePrefix : addPrefix)(edit.document, host, edit.undoLog);
  if (edited !== edit.document || (use !== "none" && onlyMasks(host) !== (use === "masks")))
    edit.done.push(`run its commands ${use === "confines" ? "in" : "without"} the sandbox`);
  edit.document = edited;
  return use;
}

function planHostFile(edit: FileEdit, options: InitOptions): InitChange {
  const { hook, listsServers } = edit.found;
  const outOfReach = whyOutOfReach(edit.found, options.setup);
  if (outOfReach) edit.leave(serversOf(edit.document).map((server) => ({ server, reason: outOfReach })));
  else if (listsServers) {
    const edits = wrapServers(edit.document, wrapOptions(edit.found, options), edit.undoLog);
    edit.document = edits.document;
    noteChosenConfigs(edit);
    edit.done.push(...edits.changed.map(wrapLine));
    edit.leave(edits.left);
  }
  if (hook && hasHandwrittenHook(edit.document)) edit.left.push("the hook, which init did not write");
  else if (hook) {
    const hooked = addHooks(edit.document, hook.host, hook.under, options.installation, edit.undoLog);
    const verb = installedHooks(edit.document).length > 0 ? "update" : "add";
    if (hooked.text !== edit.document.text) edit.done.push(`${verb} the hook for ${hook.host.name}'s own tools`);
    edit.document = hooked;
  }
  const launcher = hook && planLauncher(edit, hook.host, options);
  return { ...edit.finish(listsServers ? serversOf(edit.document).filter(isProxied) : []), launcher };
}

/** A copy stays while its original is approved, also one that only an earlier `--remote` could wrap. */
function copyServers(
  local: FileEdit,
  keys: Keys,
  { approved, wrappable }: Record<"approved" | "wrappable", readonly Server[]>,
  from: string,
): void {
  const stale = staleCopies(local.document, keys, approved, local.undoLog);
  const kept = removeCopies(local.document, local.undoLog, stale);
  local.document = addCopies(kept, keys, wrappable, local.undoLog);
  local.done.push(...stale.map(({ name }) => `drop the earlier copy of ${name.value}`));
  if (local.document !== kept)
    local.done.push(`copy the servers that you approved from ${from}, which stays as your team has it`);
}

/** Leaves a tracked file as the team has it, and guards its servers in the user's own file. */
export function planOverride(
  { keys, answerFor, ...files }: Override,
  options: InitOptions,
  journal: Journal,
  faults: FileFault[],
): InitChange[] {
  const [shared] = orFault(files.shared.file, faults, () => new FileEdit(files.shared, journal));
  const [local] = orFault(files.local.file, faults, () => new FileEdit(files.local, journal));
  if (!local) return [];
  if (!shared) return orFault(files.local.file, faults, () => planHostFile(local, options));
  const plain = unwrapServers(shared.document, shared.undoLog);
  if (shared.earlier) {
    shared.document = plain.document;
    shared.done.push(...plain.changed.map(({ name }) => `unwrap ${name.value}, since the repository tracks this file`));
  }
  const trial = wrapServers(plain.document, wrapOptions(files.shared, options), new Map());
  noteChosenConfigs(shared);
  const isApproved = ({ name }: Server): boolean => answerFor(name.value) === "approved";
  const originals = {
    approved: serversOf(plain.document).filter(isApproved),
    wrappable: trial.changed.filter(isApproved),
  };
  const copies = orFault(files.local.file, faults, () => {
    copyServers(local, keys, originals, path.basename(files.shared.file));
    return { ...planHostFile(local, options), copiedFrom: files.shared.file };
  });
  shared.leave(trial.left.filter(({ server }) => !child(local.document.root, ...keys, server.name.value)));
  const reason = `you have not approved it yet; ${approvalAdvice(files.shared.host)}`;
  shared.leave(trial.changed.filter(({ name }) => !answerFor(name.value)).map((server) => ({ server, reason })));
  const handWrapped = serversOf(plain.document).filter(isProxied);
  return [...orFault(files.shared.file, faults, () => shared.finish(handWrapped)), ...copies];
}

export const planSettings = (found: HostFile, options: InitOptions, journal: Journal): InitChange =>
  planHostFile(new FileEdit(found, journal), options);
