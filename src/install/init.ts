import { writeLock } from "../registry/file.ts";
import { digest } from "../text/digest.ts";
import { changesFile, type FileChange, type FileFault, orFault, writeChanges } from "./change.ts";
import { firstMissingFolder } from "./files.ts";
import { creationOf, type InitChange, type InitOptions, planOverride, planSettings } from "./host-edits.ts";
import { type HostFile, hookedHosts, hostFiles } from "./host-files.ts";
import type { Installation } from "./installation.ts";
import { type Journal, readJournal, writeJournal } from "./journal.ts";
import { overridesAmong } from "./local-overrides.ts";
import { hookFilesOf, type OwnFile, planOwnFile, sandboxFilesOf, writeHostFiles } from "./own-files.ts";
import { type InitScan, review } from "./review.ts";
import { ownProxyOf } from "./servers.ts";
import { planConfig } from "./user-config.ts";
import { type LockChange, lockBeside, planPins } from "./user-lock.ts";

/** All that `init` would do. Making it changes nothing. */
export interface InitPlan {
  readonly hosts: readonly InitChange[];
  readonly config: FileChange;
  readonly lock: LockChange;
  readonly review: InitScan;
  readonly journal: Journal;
  readonly faults: readonly FileFault[];
}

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
        const journalEntry = { traces: {}, ...creationOf(change.before, journal.files[own.file]) };
        return { ...change, file: own.file, host: host.id, level: "user", journalEntry, servers: [] };
      });
    const { launcher } = settings.find((one) => one.host === host.id && one.launcher) ?? {};
    const sandboxFiles = launcher
      ? sandboxFilesOf(host, installation, setup.machine, launcher === "masks" ? launcher : "confines")
      : [];
    return [
      ...hookFilesOf(host, installation, setup.machine).flatMap((own) => plan(own, true)),
      ...sandboxFiles.flatMap((own) => plan(own, launcher !== "none")),
    ];
  });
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
      .flatMap((found) => orFault(found.file, faults, () => planSettings(found, options, journal))),
    ...overrides.flatMap((one) => planOverride(one, options, journal, faults)),
  ];
  // A launcher is written before the settings that name it.
  const hosts = [...planOwnFiles(settings, options, journal, faults), ...settings];
  // A project that has moved needs no edit, but `uninstall` must learn its new place.
  const edited = hosts.filter((change) => changesFile(change) || change.servers.some(ownProxyOf));
  for (const { before, journalEntry } of edited) journal.files[before.file] = journalEntry;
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
  return writeHostFiles(hosts);
}
