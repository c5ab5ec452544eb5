import fs from "node:fs";
import path from "node:path";
import which from "which";
import { existingPaths } from "../discover/hosts.ts";
import { syntaxOf } from "../discover/syntax/syntax.ts";
import { HOOK_HOST_IDS, type HookHostId } from "../doors/hook/hosts.ts";
import { HOOK_SETTINGS } from "../doors/hook/settings.ts";
import { realPath } from "../guard/paths/resolve.ts";
import type { Host } from "../knowledge/hosts/host.ts";
import { HOSTS, loadedBy } from "../knowledge/hosts/index.ts";
import { isProjectPath, isUserPath, type Machine, resolveTemplate } from "../knowledge/paths.ts";
import { isWithin } from "../text/within.ts";

/** Where `init`, `uninstall` and `doctor` look. */
export interface Site {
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
  /** The host whose hook belongs in it. */
  readonly hook?: HookHostId | undefined;
}

export const HOST_IDS = [...new Set([...HOSTS.map(({ id }) => id), ...HOOK_HOST_IDS])];

/** Beside its list of servers, what shows that a host is in use. */
const SIGNS: Readonly<Record<HookHostId, { readonly program: string; readonly paths: readonly string[] }>> = {
  "claude-code": { program: "claude", paths: ["~/.claude", "~/.claude.json", ".claude", ".mcp.json"] },
  codex: { program: "codex", paths: ["~/.codex", ".codex"] },
  "gemini-cli": { program: "gemini", paths: ["~/.gemini", ".gemini"] },
  cursor: { program: "cursor-agent", paths: ["~/.cursor", ".cursor"] },
  "copilot-cli": { program: "copilot", paths: ["~/.copilot/*.json"] },
  vscode: { program: "code", paths: ["APP/Code/User", "APP/Code - Insiders/User", ".vscode/mcp.json"] },
};

const tableRowOf = (id: HookHostId): Host | undefined => HOSTS.find((host) => host.id === id);

function pathsAt(template: string, { machine, project }: Site, host: Host | undefined): string[] {
  const place = isProjectPath(template)
    ? project && path.join(project, template)
    : resolveTemplate(template, machine, host?.movedBy);
  return place === undefined ? [] : existingPaths(place);
}

const hookFileOf = (id: HookHostId, machine: Machine): string =>
  resolveTemplate(HOOK_SETTINGS[id].file, machine, tableRowOf(id)?.movedBy) as string;

function isInUse(id: HookHostId, site: Site): boolean {
  const { program, paths } = SIGNS[id];
  return (
    fs.existsSync(hookFileOf(id, site.machine)) ||
    paths.some((template) => pathsAt(template, site, tableRowOf(id)).length > 0) ||
    which.sync(program, { nothrow: true, path: site.machine.env.PATH || path.delimiter }) !== null
  );
}

function serverFiles(site: Site): HostFile[] {
  return HOSTS.flatMap((host) =>
    Object.keys(host.servers).flatMap((template): HostFile[] => {
      if (site.hosts && !site.hosts.includes(host.id)) return [];
      const level = isProjectPath(template) ? "project" : isUserPath(template) ? "user" : "system";
      const files = pathsAt(template, site, host).filter(syntaxOf);
      return files.map((file) => ({ file, host: host.id, level, listsServers: true }));
    }),
  );
}

/** The files that list servers, and those that hold or should hold the hook. Each stands once, whatever links to it. */
export function hostFiles(site: Site): HostFile[] {
  const hookFiles = HOOK_HOST_IDS.filter((id) => site.hosts?.includes(id) ?? isInUse(id, site)).map(
    (id): HostFile => ({ file: hookFileOf(id, site.machine), host: id, level: "user", listsServers: false, hook: id }),
  );
  const isProjects = ({ level }: HostFile): number => Number(level === "project");
  const found = new Map<string, HostFile>();
  for (const next of [...hookFiles, ...serverFiles(site)].sort((a, b) => isProjects(a) - isProjects(b))) {
    const known = found.get(realPath(next.file));
    // A project's link does not make its target a list of servers.
    const lists = known?.listsServers || (next.listsServers && next.level === known?.level);
    found.set(realPath(next.file), known ? { ...known, listsServers: lists } : next);
  }
  return [...found.values()];
}

/** Why a file's servers are not ours to wrap, if they are not. */
export function whyOutOfReach({ file, level }: HostFile, { project = "" }: Site): string | undefined {
  if (level === "system") return "the file is an administrator's";
  return level === "project" && !isWithin(realPath(file), realPath(project))
    ? "the file is a link that leads out of the project"
    : undefined;
}

/** All that a host would load from the project. */
export const loadedFromProject = (site: Site): string[] =>
  HOSTS.flatMap((host) =>
    loadedBy(host)
      .filter(isProjectPath)
      .flatMap((template) => pathsAt(template, site, undefined)),
  );

export const hostName = (id: string): string =>
  HOOK_SETTINGS[id as HookHostId]?.name ?? HOSTS.find((host) => host.id === id)?.name ?? id;

/** A path as a person knows it. */
export function shortPath(file: string, { machine, project }: Site): string {
  if (project !== undefined && isWithin(file, project)) return path.relative(project, file);
  return isWithin(file, machine.home) ? path.join("~", path.relative(machine.home, file)) : file;
}

/** The working folder counts as a project unless it is the home folder or lies above it. */
export const projectAt = (folder: string, { home }: Machine): string | undefined =>
  isWithin(realPath(home), realPath(folder)) ? undefined : folder;
