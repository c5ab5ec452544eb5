import fs from "node:fs";
import { writeLock } from "../registry/file.ts";
import type { Server } from "../surface/surface.ts";
import { digest } from "../text/digest.ts";
import { isWithin } from "../text/within.ts";
import { type Change, changesFile, type Fault, orFault, writeChanges } from "./change.ts";
import { contentOf, documentOf, firstMissingFolder, type Reading, readFile, requireWritable } from "./files.ts";
import { addHooks, hasOwnHook, installedHooks } from "./hooks.ts";
import { type HostFile, hookedHosts, hostFiles, type Site, whyOutOfReach } from "./host-files.ts";
import { type Journal, type Note, readJournal, writeJournal } from "./journal.ts";
import { ownFilesOf, planOwnFile } from "./own-files.ts";
import { type LockChange, type Proxied, planPins } from "./pins.ts";
import { type Review, review } from "./review.ts";
import { configsOf, describeTarget, doorOf, isProxied, serversOf, wrapServers } from "./servers.ts";
import { planConfig } from "./user-config.ts";
import { lockBeside } from "./user-lock.ts";
import type { Installation } from "./wrapper.ts";

interface InitOptions {
  readonly site: Site;
  readonly installation: Installation;
  readonly remote: boolean;
  /** For a config that does not exist yet. */
  readonly observe: boolean;
  /** The names of servers to pin in spite of a critical finding. */
  readonly trusted?: readonly string[] | undefined;
}

interface HostChange extends Change, Proxied, Pick<HostFile, "host" | "level"> {
  readonly note: Note;
}

/** All that `init` would do. Making it changes nothing. */
export interface InitPlan {
  readonly hosts: readonly HostChange[];
  readonly config: Change;
  readonly lock: LockChange;
  readonly review: Review;
  readonly journal: Journal;
  readonly faults: readonly Fault[];
}

const wrapLine = (server: Server): string =>
  doorOf(server)
    ? `update the proxy's paths for ${server.name.value}`
    : `wrap ${server.name.value}: ${describeTarget(server)}`;

const madeOrKept = ({ file, content }: Reading, earlier?: Note): Partial<Note> | undefined =>
  content === undefined ? { created: true, folder: firstMissingFolder(file) } : earlier;

function planOwnFiles({ site, installation }: InitOptions, journal: Journal, faults: Fault[]): HostChange[] {
  return hookedHosts(site).flatMap((host) =>
    ownFilesOf(host, installation, site.machine).flatMap((own) =>
      orFault(own.file, faults, (): HostChange => {
        const change = planOwnFile(own, host);
        const note = { traces: {}, ...madeOrKept(change.before, journal.files[own.file]) };
        return { ...change, file: own.file, host: host.id, level: "user", note, servers: [] };
      }),
    ),
  );
}

function planHostFile(found: HostFile, { site, installation, remote }: InitOptions, earlier?: Note): HostChange {
  const { file, level, hook, listsServers } = found;
  const before = readFile(file);
  const traces = new Map(Object.entries(earlier?.traces ?? {}));
  const [done, left]: [string[], string[]] = [[], []];
  let document = documentOf(before);
  const outOfReach = whyOutOfReach(found, site);
  if (outOfReach) left.push(...serversOf(document).map(({ name }) => `${name.value}: ${outOfReach}`));
  else if (listsServers) {
    // A wrapper that came with a cloned repository must not choose its own config.
    const keepsConfig = (config: string): boolean =>
      level === "user" && fs.existsSync(config) && !(site.project && isWithin(config, site.project));
    const edits = wrapServers(document, { installation, remote, keepsConfig }, traces);
    document = edits.document;
    for (const server of level === "project" ? serversOf(document) : []) {
      const config = doorOf(server) ? undefined : configsOf(server).at(-1);
      if (config) left.push(`${server.name.value}: the project chooses its proxy's config, ${config}`);
    }
    done.push(...edits.changed.map(wrapLine));
    left.push(...edits.left.map(({ server, reason }) => `${server.name.value}: ${reason}`));
  }
  if (hook && hasOwnHook(document)) left.push("the hook, which init did not write");
  else if (hook) {
    const hooked = addHooks(document, hook.host, hook.under, installation, traces);
    const verb = installedHooks(document).length > 0 ? "update" : "add";
    if (hooked.text !== document.text) done.push(`${verb} the hook for ${hook.host.name}'s own tools`);
    document = hooked;
  }
  if (done.length > 0) requireWritable(before);
  return {
    ...found,
    before,
    after: done.length > 0 ? contentOf(document, before) : before.content,
    done,
    left,
    note: { ...madeOrKept(before, earlier), traces: Object.fromEntries(traces) },
    servers: listsServers ? serversOf(document).filter(isProxied) : [],
  };
}

export async function planInit(options: InitOptions): Promise<InitPlan> {
  const journal = readJournal(options.installation.state);
  const faults: Fault[] = [];
  const hosts = hostFiles(options.site).flatMap((found) =>
    orFault(found.file, faults, () => planHostFile(found, options, journal.files[found.file])),
  );
  hosts.push(...planOwnFiles(options, journal, faults));
  for (const { before, note } of hosts.filter(changesFile)) journal.files[before.file] = note;
  const config = await planConfig(options.installation.config, options, journal);
  const { file, content } = config.before;
  if (content === undefined) journal.config = { digest: digest(config.after ?? ""), folder: firstMissingFolder(file) };
  else if (journal.config?.digest === digest(content)) journal.config.digest = digest(config.after ?? "");
  const { site, installation, trusted = [] } = options;
  const found = review(site);
  const lock = planPins(lockBeside(installation.config), hosts, { home: site.machine.home, review: found, trusted });
  return { hosts, config, lock, review: found, journal, faults };
}

export const changesAnything = ({ hosts, config, lock }: InitPlan): boolean =>
  [...hosts, config].some(changesFile) || lock.done.length > 0;

/** Host files come last: if this is cut off, no wrapper lacks its config or lock, and no edit its record. */
export function applyInit({ hosts, config, lock, journal }: InitPlan, { state }: Installation): Fault[] {
  writeJournal(state, journal);
  const faults = writeChanges([config]);
  if (faults.length > 0) return faults;
  if (lock.done.length > 0) writeLock(lock.file, lock.entries);
  return writeChanges(hosts);
}
