import fs from "node:fs";
import os from "node:os";
import { stateFolder } from "../config/locations.ts";
import type { Origins } from "../config/projects.ts";
import { checkoutAt } from "../config/repository.ts";
import { commandOperations } from "../effects/commands/operations.ts";
import { remotesOf, repositoryName } from "../effects/commands/repository.ts";
import type { FileView, ShellSetting } from "../effects/commands/setting.ts";

import type { CommandReader } from "../effects/tools/operations.ts";
import type { Operation } from "../kernel/operation.ts";
import { placesOf, realPath } from "./paths/resolve.ts";
import type { Workspace } from "./paths/workspace.ts";

const LARGEST_FILE = 1_000_000;

const withSlashes = (path: string): string => (process.platform === "win32" ? path.replaceAll("\\", "/") : path);

/** What cannot be looked at counts as absent: the command would fail on it too. */
function orAbsent<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

const statOf = (path: string): fs.Stats | undefined => orAbsent(() => fs.statSync(path, { throwIfNoEntry: false }));

const files: FileView = {
  kind(path: string): "file" | "folder" | undefined {
    const stats = statOf(path);
    return stats && (stats.isDirectory() ? "folder" : "file");
  },
  list: (folder: string): string[] => orAbsent(() => fs.readdirSync(folder)) ?? [],
  realPath: (path: string): string => withSlashes(realPath(path)),
  read(path: string): string | undefined {
    const stats = statOf(path);
    return stats?.isFile() && stats.size <= LARGEST_FILE ? orAbsent(() => fs.readFileSync(path, "utf8")) : undefined;
  },
};

/** This machine, as the shell analysis sees it from `folder`. */
export const shellSetting = (
  folder: string,
  project: string = folder,
  downloads = new Set<string>(),
): ShellSetting => ({
  folder: files.realPath(folder),
  project: files.realPath(project),
  home: files.realPath(os.homedir()),
  temporary: files.realPath(os.tmpdir()),
  state: files.realPath(stateFolder()),
  files,
  downloads,
});

/** Reads the shell commands that a server's tool takes, as the hook reads those of a host's own shell. */
export const commandReader =
  ({ cwd, home }: Workspace): CommandReader =>
  (line: string, field: string, folder = "."): Operation[] =>
    placesOf(folder, [cwd], home).flatMap(({ real }) =>
      commandOperations(line, "bash", shellSetting(real, cwd), field),
    );

/** The `origin` of the repository at each folder. Never a pattern. */
export const originsAt = (folders: readonly string[]): Origins =>
  Object.fromEntries(
    folders.map(checkoutAt).flatMap(({ root, main }) => {
      const addresses = files.kind(`${root}/.git`) ? remotesOf(withSlashes(root), files).get("origin") : undefined;
      const names = new Set(addresses?.flatMap((address) => repositoryName(address) ?? []));
      return names.size > 0 ? [[main, [...names].filter((name) => /^[\w.~-]+(?:\/[\w.~-]+)+$/.test(name))]] : [];
    }),
  );
