import fs from "node:fs";
import path from "node:path";
import type { HookedHost } from "../knowledge/hosts/host.ts";
import { writeLock } from "../registry/file.ts";
import type { Server } from "../surface/surface.ts";
import { digest } from "../text/digest.ts";
import { isWithin } from "../text/within.ts";
import { changesFile, type FileChange, type FileFault, orFault, writeChanges } from "./change.ts";
import type { Document, Traces } from "./edit/document.ts";
import { contentOf, documentOf, type FileContent, firstMissingFolder, readFile, requireWritable } from "./files.ts";
import { addHooks, hasOwnHook, installedHooks } from "./hooks.ts";
import { type HostFile, hookedHosts, hostFiles, type SetupTarget, whyOutOfReach } from "./host-files.ts";
import type { Installation } from "./installation.ts";
import { type Journal, type JournalEntry, readJournal, tracesOf, writeJournal } from "./journal.ts";
import {
  addCopies,
  approvalAdvice,
  type Override,
  overridesAmong,
  removeCopies,
  staleCopies,
} from "./local-overrides.ts";
import { hookFilesOf, type OwnFile, planOwnFile, sandboxFilesOf } from "./own-files.ts";
import { type InitScan, review } from "./review.ts";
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
import { planConfig } from "./user-config.ts";
import { type LockChange, lockBeside, type ProxiedServers, planPins } from "./user-lock.ts";

interface InitOptions {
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

interface InitChange extends FileChange, ProxiedServers, Pick<HostFile, "host" | "level"> {
  readonly note: JournalEntry;
  /** Whether it holds a hook whose commands run in the sandbox. */
  readonly sandboxed?: boolean;
}

/** All that `init` would do. Making it changes nothing. */
export interface InitPlan {
  readonly hosts: readonly InitChange[];
  readonly config: FileChange;
  readonly lock: LockChange;
  readonly review: InitScan;
  readonly journal: Journal;
  readonly faults: readonly FileFault[];
}

const wrapLine = (server: Server): string =>
  ownProxyOf(server)
    ? `update the proxy's paths for ${server.name.value}`
    : `wrap ${server.name.value}: ${describeTarget(server)}`;

const creationOf = ({ file, content }: FileContent, earlier?: JournalEntry): Partial<JournalEntry> | undefined =>
  content === undefined ? { created: true, folder: firstMissingFolder(file) } : earlier;

/** The hooks' scripts, and the sandbox's files for each host whose settings were planned. */
function planOwnFiles(
  settings: readonly InitChange[],
  { setup, installation }: InitOptions,
  journal: Journal,
  faults: FileFault[],
): InitChange[] {
  return hookedHosts(setup).flatMap((host) => {
    const plan = (own: OwnFile, wanted: boolean): InitChange[] =>
      orFault(own.file, faults, () => {
        const change = planOwnFile(own, wanted);
        const note = { traces: {}, ...creationOf(change.before, journal.files[own.file]) };
        return { ...change, file: own.file, host: host.id, level: "user", note, servers: [] };
      });
    const { sandboxed } = settings.find((one) => one.host === host.id && one.sandboxed !== undefined) ?? {};
    const sandboxFiles = sandboxed === undefined ? [] : sandboxFilesOf(host, installation, setup.machine);
    return [
      ...hookFilesOf(host, installation, setup.machine).flatMap((own) => plan(own, true)),
      ...sandboxFiles.flatMap((own) => plan(own, sandboxed === true)),
    ];
  });
}

/** A host's file while it is being edited. */
class FileEdit {
  readonly found: HostFile;
  readonly done: string[] = [];
  readonly left: string[] = [];
  readonly traces: Traces;
  readonly earlier: JournalEntry | undefined;
  readonly #before: FileContent;
  document: Document;

  constructor(found: HostFile, { files }: Journal) {
    this.found = found;
    this.earlier = files[found.file];
    this.traces = tracesOf(this.earlier);
    this.#before = readFile(found.file);
    this.document = documentOf(this.#before);
  }

  leave(servers: ServerEdits["left"]): void {
    this.left.push(...servers.map(({ server, reason }) => `${server.name.value}: ${reason}`));
  }

  finish(servers: readonly Server[]): InitChange {
    const [before, { done, left }] = [this.#before, this];
    if (done.length > 0) requireWritable(before);
    const after = done.length > 0 ? contentOf(this.document, before) : before.content;
    const note = { ...creationOf(before, this.earlier), traces: Object.fromEntries(this.traces) };
    return { ...this.found, before, after, done, left, note, servers };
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

/** Turns the sandbox on or off in the file that holds a host's hook, and says whether it is on. */
function planSandbox(edit: FileEdit, host: HookedHost, wanted: boolean): boolean {
  const conflict = wanted ? conflictIn(edit.document, host) : undefined;
  if (conflict) edit.left.push(`commands run without the sandbox: ${conflict}`);
  const isOn = wanted && !conflict;
  const edited = (isOn ? addPrefix : removePrefix)(edit.document, host, edit.traces);
  if (edited !== edit.document) edit.done.push(`run its commands ${isOn ? "in" : "without"} the sandbox`);
  edit.document = edited;
  return isOn;
}

function planHostFile(edit: FileEdit, options: InitOptions): InitChange {
  const { hook, listsServers } = edit.found;
  const outOfReach = whyOutOfReach(edit.found, options.setup);
  if (outOfReach) edit.leave(serversOf(edit.document).map((server) => ({ server, reason: outOfReach })));
  else if (listsServers) {
    const edits = wrapServers(edit.document, wrapOptions(edit.found, options), edit.traces);
    edit.document = edits.document;
    noteChosenConfigs(edit);
    edit.done.push(...edits.changed.map(wrapLine));
    edit.leave(edits.left);
  }
  if (hook && hasOwnHook(edit.document)) edit.left.push("the hook, which init did not write");
  else if (hook) {
    const hooked = addHooks(edit.document, hook.host, hook.under, options.installation, edit.traces);
    const verb = installedHooks(edit.document).length > 0 ? "update" : "add";
    if (hooked.text !== edit.document.text) edit.done.push(`${verb} the hook for ${hook.host.name}'s own tools`);
    edit.document = hooked;
  }
  const sandboxed = hook && planSandbox(edit, hook.host, options.sandbox === true && !hasOwnHook(edit.document));
  return { ...edit.finish(listsServers ? serversOf(edit.document).filter(isProxied) : []), sandboxed };
}

function copyServers(local: FileEdit, keys: readonly string[], originals: readonly Server[], from: string): void {
  const stale = staleCopies(local.document, keys, originals, local.traces);
  const kept = removeCopies(local.document, local.traces, stale);
  local.document = addCopies(kept, keys, originals, local.traces);
  local.done.push(...stale.map(({ name }) => `drop the earlier copy of ${name.value}`));
  if (local.document !== kept)
    local.done.push(`copy the servers that you approved from ${from}, which stays as your team has it`);
}

/** Leaves a tracked file as the team has it, and guards its servers in the user's own file. */
function planOverride(
  { keys, declined, isApproved, ...files }: Override,
  options: InitOptions,
  journal: Journal,
  faults: FileFault[],
): InitChange[] {
  const [shared, local] = [files.shared, files.local].map(
    (one) => orFault(one.file, faults, () => new FileEdit(one, journal))[0],
  );
  if (!local) return [];
  if (!shared) return orFault(files.local.file, faults, () => planHostFile(local, options));
  const plain = unwrapServers(shared.document, shared.traces);
  if (shared.earlier) {
    shared.document = plain.document;
    shared.done.push(...plain.changed.map(({ name }) => `unwrap ${name.value}, since the repository tracks this file`));
  }
  const trial = wrapServers(plain.document, wrapOptions(files.shared, options), new Map());
  noteChosenConfigs(shared);
  shared.leave(trial.left);
  const wanted = trial.changed.filter(({ name }) => !declined.includes(name.value));
  const originals = wanted.filter(({ name }) => isApproved(name.value));
  const reason = `you have not approved it yet; ${approvalAdvice(files.shared.host)}`;
  shared.leave(wanted.filter((server) => !originals.includes(server)).map((server) => ({ server, reason })));
  const handWrapped = serversOf(plain.document).filter(isProxied);
  return [
    ...orFault(files.shared.file, faults, () => shared.finish(handWrapped)),
    ...orFault(files.local.file, faults, () => {
      copyServers(local, keys, originals, path.basename(files.shared.file));
      return { ...planHostFile(local, options), copiedFrom: files.shared.file };
    }),
  ];
}

export async function planInit(options: InitOptions): Promise<InitPlan> {
  const journal = readJournal(options.installation.state);
  const faults: FileFault[] = [];
  const files = hostFiles(options.setup);
  const overrides = await overridesAmong(files, options.setup);
  const isOverride = ({ file }: HostFile): boolean =>
    overrides.some(({ shared, local }) => [shared.file, local.file].includes(file));
  const settings = [
    ...files
      .filter((found) => !isOverride(found))
      .flatMap((found) => orFault(found.file, faults, () => planHostFile(new FileEdit(found, journal), options))),
    ...overrides.flatMap((one) => planOverride(one, options, journal, faults)),
  ];
  const own = planOwnFiles(settings, options, journal, faults);
  // Settings must never name a launcher that is not there, so it is written before them and removed after them.
  const hosts = [
    ...own.filter(({ after }) => after !== undefined),
    ...settings,
    ...own.filter(({ after }) => after === undefined),
  ];
  for (const { before, note } of hosts.filter(changesFile)) journal.files[before.file] = note;
  const config = await planConfig(options.installation.config, options, journal);
  const { file, content } = config.before;
  if (content === undefined) journal.config = { digest: digest(config.after ?? ""), folder: firstMissingFolder(file) };
  else if (journal.config?.digest === digest(content)) journal.config.digest = digest(config.after ?? "");
  const { setup, installation, trusted = [] } = options;
  const found = review(setup);
  const lock = planPins(lockBeside(installation.config), hosts, { home: setup.machine.home, review: found, trusted });
  return { hosts, config, lock, review: found, journal, faults };
}

export const changesAnything = ({ hosts, config, lock }: InitPlan): boolean =>
  [...hosts, config].some(changesFile) || lock.done.length > 0;

/** Host files come last: if this is cut off, no wrapper lacks its config or lock, and no edit its record. */
export function applyInit({ hosts, config, lock, journal }: InitPlan, { state }: Installation): FileFault[] {
  writeJournal(state, journal);
  const faults = writeChanges([config]);
  if (faults.length > 0) return faults;
  if (lock.done.length > 0) writeLock(lock.file, lock.entries);
  return writeChanges(hosts);
}
