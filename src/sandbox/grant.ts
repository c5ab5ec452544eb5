import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { FullLaunch } from "../process/start.ts";
import { isWithin } from "../text/within.ts";
import type { HostRules } from "./network/rules.ts";
import { orMissing } from "./profile.ts";

/** What one command's authorization opens, on top of the system and the toolchains. Paths are absolute and free of links. */
export interface CommandGrant {
  /** Commands of one project can reach each other's servers and processes. */
  readonly project: string;
  /** Folders that it may change, less what runs later. */
  readonly roots: readonly string[];
  readonly read: readonly string[];
  readonly write: readonly string[];
  readonly delete: readonly string[];
  readonly hosts: HostRules;
  /** Names for `loginAccess`. */
  readonly logins: readonly string[];
  /** The secret variables that it keeps. */
  readonly variables: readonly string[];
  /** Whether the guard could read all that it does. Only then may it have the folder around a file that it names. */
  readonly fullyKnown: boolean;
  /** Whether only git writes files. A checkout must be able to change what runs later. */
  readonly onlyGit: boolean;
  /** The guard's state and config, which no grant opens. */
  readonly guardPaths: readonly string[];
  /** The guard's own program, which it may read and never change. */
  readonly guardCode: string;
  /** Folders that the host reloads its settings from while it runs, and that must not come into being. */
  readonly reserved: readonly string[];
}

/** What known programs start in their turn. */
const HELPERS = /^(?:git|git-.*|ssh|gpg2?|gh|less|(?:ba)?sh|docker-credential-.*)$/;

/**
 * The guard knows a program by its name. If a folder on the PATH that commands can write, such as an active virtual
 * environment, holds that name, the line runs the project's code after all, and loses what only known programs get.
 */
export function unlessShadowed(grant: CommandGrant, line: string, { cwd, env }: FullLaunch): CommandGrant {
  if (!grant.fullyKnown) return grant;
  const words = new Set(line.replace(/['"\\]/g, "").split(/[^\w.+-]+/));
  const isWritable = (folder: string): boolean =>
    grant.roots.some((root) => isWithin(folder, root)) ||
    (["/tmp", os.tmpdir()].some((root) => isWithin(folder, root)) && !isWithin(folder, os.homedir()));
  const isShadowed = (env.PATH ?? "")
    .split(":")
    .map((folder) => path.resolve(cwd, folder))
    .filter(isWritable)
    .flatMap((folder) => orMissing(() => fs.readdirSync(folder)) ?? [])
    .some((name) => words.has(name) || HELPERS.test(name));
  return isShadowed ? { ...grant, read: [], logins: [], fullyKnown: false, onlyGit: false } : grant;
}
