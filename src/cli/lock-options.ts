import path from "node:path";
import type { Command } from "commander";
import { settingsFor } from "../config/tool-table.ts";
import { entriesFor } from "../registry/build.ts";
import type { Found } from "../registry/entry.ts";
import { LOCK_NAME } from "../registry/file.ts";
import { discoverTargets, type TargetFlags, type Targets, withTargetOptions } from "./scan-options.ts";

export interface LockFlags extends TargetFlags {
  readonly lock?: string;
}

export const withLockOptions = (command: Command): Command =>
  withTargetOptions(command).option("--lock <file>", `the lock file (default: ${LOCK_NAME} above all the paths)`);

/** What is there now, in the lock's terms, and the file that the lock belongs in. */
export async function currentEntries(
  paths: readonly string[],
  flags: LockFlags,
): Promise<Targets & { readonly file: string; readonly entries: readonly Found[] }> {
  const targets = await discoverTargets(paths, flags);
  const { root, surface, settings } = targets;
  const file = flags.lock ?? path.relative(".", path.join(root, LOCK_NAME));
  // The lock cannot pin itself, not even where it stands in a skill's folder.
  const isLock = (...steps: string[]): boolean => path.resolve(root, ...steps) === path.resolve(file);
  const skills = surface.skills.map((skill) => ({
    ...skill,
    files: skill.files.filter((shipped) => !isLock(skill.source.path, "..", shipped.path)),
  }));
  const entries = entriesFor(
    { ...surface, skills },
    (server, tool) => settingsFor(settings.tools ?? {}, server, tool).effects,
  );
  const unread = surface.unread.filter(({ isCompiled }) => !isCompiled);
  return { ...targets, surface: { ...surface, unread }, file, entries: entries.filter((entry) => !isLock(entry.file)) };
}
