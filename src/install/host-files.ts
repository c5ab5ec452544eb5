import path from "node:path";
import which from "which";
import { checkoutAt } from "../config/repository.ts";
import { pathsOf } from "../discover/hosts.ts";
import { syntaxOf } from "../discover/syntax/syntax.ts";
import { realPath } from "../guard/paths/resolve.ts";
import type { AgentHost, HookedHost } from "../knowledge/hosts/host.ts";
import { HOOKED_HOSTS, HOSTS, loadedBy } from "../knowledge/hosts/index.ts";
import { isProjectPath, isUserPath, type Machine, resolveTemplate } from "../knowledge/paths.ts";
import { child } from "../surface/tree.ts";
import { isWithin } from "../text/within.ts";
import { readableDocuments } from "./change.ts";

/** Where `init`, `uninstall` and `doctor` look. */
export interface SetupTarget {
  readonly machine: Machine;
  readonly project: string | undefined;
  /** Only these hosts. A hook is then installed even if its host is not found. */
  readonly hosts?: readonly string[] | undefined;
}

export interface HostFile {
  readonly file: string;
  readonly host: string;
  readonly level: "project" | "user" | "system";
  readonly listsServers: boolean;
  /** Set where a host's hook belongs in it, with the keys that lead to the events. */
  readonly hook?: { readonly host: HookedHost; readonly under: readonly string[] } | undefined;
}

export const HOST_IDS = HOSTS.map(({ id }) => id);

/** Where a host keeps a user-level file, whether or not that exists. */
export const userFile = (template: string, host: AgentHost, machine: Machine): string =>
  resolveTemplate(template, machine, host.movedBy) as string;

/** The paths that exist for these templates of a host. */
export const pathsAt = (templates: readonly string[], { machine, project }: SetupTarget, host: AgentHost): string[] =>
  templates.flatMap((template) => pathsOf(template, host, machine, project));

/** The host's file that lists hooks: the first that already holds some, or else the first. */
function hookFileOf(host: HookedHost, { machine }: SetupTarget): HostFile[] {
  const files = Object.entries(host.hook.setup.settings?.files ?? {}).map(([template, under]) => ({
    file: userFile(template, host, machine),
    host: host.id,
    level: "user" as const,
    listsServers: false,
    hook: { host, under },
  }));
  const holdsHooks = ({ file, hook }: (typeof files)[number]): boolean =>
    readableDocuments([file]).some(({ root }) => child(root, ...hook.under));
  return [...files.filter(holdsHooks), ...files].slice(0, 1);
}

function isInUse(host: HookedHost, setup: SetupTarget): boolean {
  const { program, signs, settings } = host.hook.setup;
  return (
    pathsAt([...signs, ...Object.keys(settings?.files ?? {})], setup, host).length > 0 ||
    which.sync(program, { nothrow: true, path: setup.machine.env.PATH || path.delimiter }) !== null
  );
}

/** The hosts here that are to have the hook. */
export const hookedHosts = (setup: SetupTarget): HookedHost[] =>
  HOOKED_HOSTS.filter((host) => setup.hosts?.includes(host.id) ?? isInUse(host, setup));

function serverFiles(setup: SetupTarget): HostFile[] {
  return HOSTS.flatMap((host) =>
    Object.keys(host.servers).flatMap((template): HostFile[] => {
      if (setup.hosts && !setup.hosts.includes(host.id)) return [];
      const level = isProjectPath(template) ? "project" : isUserPath(template) ? "user" : "system";
      const files = pathsAt([template], setup, host).filter(syntaxOf);
      return files.map((file) => ({ file, host: host.id, level, listsServers: true }));
    }),
  );
}

/** The files that list servers, and those that hold or should hold the hook. A file with several links to it is listed once. */
export function hostFiles(setup: SetupTarget): HostFile[] {
  const hookFiles = hookedHosts(setup).flatMap((host) => hookFileOf(host, setup));
  const projectLast = ({ level }: HostFile): number => Number(level === "project");
  const found = new Map<string, HostFile>();
  for (const next of [...hookFiles, ...serverFiles(setup)].sort((a, b) => projectLast(a) - projectLast(b))) {
    const known = found.get(realPath(next.file));
    // A project's link does not make its target a list of servers.
    const lists = known?.listsServers || (next.listsServers && next.level === known?.level);
    found.set(realPath(next.file), known ? { ...known, listsServers: lists } : next);
  }
  return [...found.values()];
}

/** Why a file's servers are not ours to wrap, if they are not. */
export function whyOutOfReach({ file, level }: HostFile, { project = "" }: SetupTarget): string | undefined {
  if (level === "system") return "the file is an administrator's";
  return level === "project" && !isWithin(realPath(file), realPath(project))
    ? "the file is a link that leads out of the project"
    : undefined;
}

/** All that a host would load from the project. */
export const loadedFromProject = (setup: SetupTarget): string[] =>
  HOSTS.flatMap((host) => pathsAt(loadedBy(host).filter(isProjectPath), setup, host));

export const hostName = (id: string): string => HOSTS.find((host) => host.id === id)?.name ?? id;

/** A path as a person knows it. */
export function shortPath(file: string, { machine, project }: SetupTarget): string {
  if (project !== undefined && isWithin(file, project)) return path.relative(project, file);
  return isWithin(file, machine.home) ? path.join("~", path.relative(machine.home, file)) : file;
}

/** The working folder if it lists servers, or else the top of its repository. The home folder is no project. */
export function projectFolder(folder: string, machine: Machine): string | undefined {
  if (isWithin(realPath(machine.home), realPath(folder))) return undefined;
  const listsServers = serverFiles({ machine, project: folder }).some(({ level }) => level === "project");
  return listsServers ? folder : checkoutAt(folder).root;
}
