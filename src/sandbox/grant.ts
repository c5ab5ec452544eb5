import fs from "node:fs";
import path from "node:path";
import type { Machine } from "../knowledge/paths.ts";
import { PACKAGE_CACHES } from "../knowledge/toolchains.ts";
import { orAbsent } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";
import type { HostRules } from "./network/rules.ts";
import { realPathOf, toolchainPaths } from "./profile.ts";

/** What one command's authorization opens, on top of the system and the toolchains. Paths are absolute and free of links. */
export interface CommandGrant {
  /** Commands of one project can reach each other's servers and processes. */
  readonly project: string;
  /** Folders that it may change, less what runs later. */
  readonly roots: readonly string[];
  readonly read: readonly string[];
  /** Those among `read` that the line only lists. They are opened whole, as there is no other way to show their names. */
  readonly listed: readonly string[];
  readonly write: readonly string[];
  /** Those among `write` that are known to be files and not folders. */
  readonly writtenFiles: readonly string[];
  readonly delete: readonly string[];
  readonly hosts: HostRules;
  /** Names for `loginAccess`. */
  readonly logins: readonly string[];
  /** The secret variables that it keeps. */
  readonly variables: readonly string[];
  /** Whether the guard could read all that it does. Only then may it have the folder around a file that it names. */
  readonly fullyKnown: boolean;
  /** Whether a link could lead one of its programs to what another was granted. */
  readonly mayFollowLinks: boolean;
  /** Whether git may change the checked-out files or its config. */
  readonly checksOut: boolean;
  /** Whether it does, and nothing else writes files. A checkout must be able to change what runs later. */
  readonly onlyGit: boolean;
  /** The guard's state and config, which no grant opens. */
  readonly guardPaths: readonly string[];
  /** The guard's own program, which it may read and never change. */
  readonly guardCode: string;
  /** Folders that the host reloads its settings from while it runs, and that must not come into being. */
  readonly reserved: readonly string[];
}

/** `/tmp` is shared with the machine, since the agent's own tools read and write there too. */
export const temporaryFolders = ({ env }: Machine): string[] =>
  ["/tmp", env.TMPDIR ?? "/tmp"].flatMap((folder) => realPathOf(folder) ?? []);

/** Whether a path is in the scope or a temporary folder. A home folder in `/tmp`, as in some containers, is not thereby so. */
export function isAlwaysOpen(file: string, { roots }: CommandGrant, machine: Machine): boolean {
  const isScratch = (folder: string): boolean =>
    isWithin(file, folder) && !(isWithin(machine.home, folder) && isWithin(file, machine.home));
  return roots.some((root) => isWithin(file, root)) || temporaryFolders(machine).some(isScratch);
}

/** The folders on the PATH. A command could fill an `open` one, or put a link in its place. */
export interface SearchPath {
  readonly fixed: readonly string[];
  readonly open: readonly string[];
}

export function pathFolders(grant: CommandGrant, machine: Machine, cwd: string): SearchPath {
  const temporary = temporaryFolders(machine);
  const caches = toolchainPaths(PACKAGE_CACHES, machine).flatMap((cache) => realPathOf(cache) ?? []);
  const isOpen = (folder: string): boolean => {
    const real = realPathOf(folder) ?? folder;
    if ([...grant.roots, ...caches].some((root) => isWithin(real, root))) return true;
    if (isWithin(real, machine.home) && real === folder) return false;
    return temporary.some((root) => isWithin(real, root)) || (real !== folder && isOpen(path.dirname(folder)));
  };
  // The user's shell runs the line, and a login profile can have taken its folder off the PATH.
  const { PATH = "", SHELL = "/bin/sh" } = machine.env;
  const named = [...new Set([...PATH.split(":"), path.dirname(SHELL)])];
  const resolved = (folders: string[]): string[] => folders.map((folder) => path.resolve(cwd, folder));
  const open = resolved(named).filter(isOpen);
  return { fixed: resolved(named.filter(path.isAbsolute)).filter((folder) => !open.includes(folder)), open };
}

/** What known programs start in their turn. */
const HELPERS = /^(?:git|git-.*|ssh|gpg2?|gh|less|(?:ba)?sh|docker-credential-.*)$/;

/**
 * The guard knows a program by its name. If a folder on the PATH that commands can write, such as an active virtual
 * environment, holds that name, the line runs the project's code after all, and loses what only known programs get.
 */
export function unlessShadowed(grant: CommandGrant, line: string, openFolders: readonly string[]): CommandGrant {
  if (!grant.fullyKnown) return grant;
  const words = new Set(line.replace(/['"\\]/g, "").split(/[^\w.+-]+/));
  const isShadowed = openFolders
    .flatMap((folder) => orAbsent(() => fs.readdirSync(folder)) ?? [])
    .some((name) => words.has(name) || HELPERS.test(name));
  return isShadowed ? { ...grant, read: [], logins: [], fullyKnown: false, onlyGit: false } : grant;
}
