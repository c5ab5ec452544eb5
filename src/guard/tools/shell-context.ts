import fs from "node:fs";
import os from "node:os";
import { stateFolder } from "../../config/locations.ts";
import type { Origins } from "../../config/projects.ts";
import { checkoutAt } from "../../config/repository.ts";
import { commandFacts } from "../../effects/commands/analyse.ts";
import type { FileView, ShellContext } from "../../effects/commands/context.ts";
import { operationsFrom } from "../../effects/commands/operations.ts";
import { remotesOf, repositoryName } from "../../effects/commands/repository.ts";
import { isTemporary } from "../../effects/commands/routine-paths.ts";
import { orAbsent } from "../../text/failure.ts";
import { KnownSecrets } from "../content/known-secrets.ts";
import { candidatePaths, realPath, smallText } from "../paths/resolve.ts";
import type { Workspace } from "../paths/workspace.ts";
import { changedByAgent, changedRecently } from "../work/roots.ts";
import { type Analysis, type CommandAnalysis, combined } from "./analysis.ts";

const withSlashes = (path: string): string => (process.platform === "win32" ? path.replaceAll("\\", "/") : path);

const statOf = (path: string): fs.Stats | undefined => orAbsent(() => fs.statSync(path, { throwIfNoEntry: false }));

const files: FileView = {
  kind(path: string): "file" | "folder" | undefined {
    const stats = statOf(path);
    return stats && (stats.isDirectory() ? "folder" : "file");
  },
  list: (folder: string): string[] => orAbsent(() => fs.readdirSync(folder)) ?? [],
  realPath: (path: string): string => withSlashes(realPath(path)),
  read: (path: string): string | undefined => smallText(path),
};

/** This machine, as the shell analysis sees it from `folder`. */
export const shellContext = (
  folder: string,
  project: string = folder,
  downloads = new Set<string>(),
): ShellContext => ({
  folder: files.realPath(folder),
  project: files.realPath(project),
  home: files.realPath(os.homedir()),
  temporary: files.realPath(os.tmpdir()),
  state: files.realPath(stateFolder()),
  files,
  downloads,
});

/** The same, with what the guard knows of a session that works in `roots`. */
export function inSession(
  context: ShellContext,
  roots: readonly string[],
  session: string,
  masksResults: boolean,
): ShellContext {
  const changed = (file: string): boolean =>
    changedByAgent(roots, session, realPath(file)) || (isTemporary(file, context) && changedRecently(file));
  const envFiles = (): string[] => new KnownSecrets(roots, {}).envFiles().map(withSlashes);
  return { ...context, session: { changed, envFiles, masksResults } };
}

/** Reads the shell commands that a server's tool takes, as the hook reads those of a host's own shell. */
export const commandAnalysis =
  (workspace: Workspace): CommandAnalysis =>
  (line, field, folder = "."): Analysis =>
    combined(
      candidatePaths(folder, [workspace.cwd], workspace.home).map(({ real }) => {
        const context = inSession(shellContext(real, workspace.cwd), workspace.workFolders, "", true);
        const facts = commandFacts(line, "bash", context);
        return { facts, operations: operationsFrom(facts, context, field) };
      }),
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
