import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { thisMachine } from "../../config/locations.ts";
import type { Origins } from "../../config/projects.ts";
import { type Checkout, checkoutAt, holdsHome, worktreesOf } from "../../config/repository.ts";
import type { AgentHost } from "../../knowledge/hosts/host.ts";
import { hostPaths, loadedBy, readableOf } from "../../knowledge/hosts/index.ts";
import { type Machine, type PathTemplate, patternSource } from "../../knowledge/paths.ts";
import { runsLater } from "../../knowledge/runs-later.ts";
import { digest } from "../../text/digest.ts";
import { remembered } from "../../text/lookup.ts";
import { realPath } from "./resolve.ts";

/** What a coding agent's session works on. It is fixed when the session starts, and is plain data. */
export interface Project extends Checkout {
  /** The folder in which the session started. */
  readonly start: string;
  /** Further folders that the user has added in the host. */
  readonly added: readonly string[];
  /** What `origin` named at the start, for the repository and each added one. */
  readonly origins: Origins;
  /** The variables that move the hosts' own folders, as the host had them. */
  readonly variables: Readonly<Record<string, string | undefined>>;
}

export const projectAt = (folder: string): Project => ({
  ...checkoutAt(folder),
  start: realPath(folder),
  added: [],
  origins: {},
  variables: {},
});

/** The project's folders now: its working trees, also those made since the start, and what the user has added. */
export const foldersOf = (project: Project): string[] =>
  [...new Set([project.root, project.main, ...worktreesOf(project), ...project.added])].filter(
    (one) => !holdsHome(one),
  );

export const machineOf = ({ variables }: Pick<Project, "variables">): Machine => ({
  ...thisMachine(),
  home: realPath(os.homedir()),
  env: { ...process.env, ...variables },
});

/** Matches real paths at or below those that `pick` takes from the hosts. Many people link these folders elsewhere. */
function patternOf(project: Project, pick: (host: AgentHost) => readonly PathTemplate[] | undefined): RegExp {
  const sources = hostPaths(machineOf(project), pick).flatMap((pattern) => {
    const fixed = pattern.includes("*") ? path.dirname(pattern.slice(0, pattern.indexOf("*") + 1)) : pattern;
    const real = realPath(fixed);
    return holdsHome(real) ? [] : [patternSource((real + pattern.slice(fixed.length)).replaceAll(path.sep, "/"))];
  });
  return new RegExp(`^(?:${sources.join("|")})(?:/|$)`);
}

const projectDataNamedAfter =
  (naming: "path" | "name") =>
  ({ projectData }: AgentHost): PathTemplate[] =>
    projectData?.namedAfter === naming ? [projectData.folder] : [];

const patternsOf = remembered((project: Project) => ({
  readable: patternOf(project, readableOf),
  plans: patternOf(project, (host) => host.plans),
  dataByPath: patternOf(project, projectDataNamedAfter("path")),
  dataByName: patternOf(project, projectDataNamedAfter("name")),
  loaded: patternOf(project, loadedBy),
  logins: patternOf(project, ({ logins = [], secretSettings = [] }) => [...logins, ...secretSettings]),
}));

/** Hosts differ in how they spell the marks in a path, and cut a long one short. */
const slugOf = (name: string): string => (name.toLowerCase().match(/[a-z\d]+/g) ?? []).join("-").slice(0, 150);

/** Whether a path lies in the folder that a host keeps for some other project. */
function isOtherProjects(file: string, project: Project): boolean {
  const { dataByPath, dataByName } = patternsOf(project);
  const [byPath, byName] = [dataByPath.exec(file)?.[0], dataByName.exec(file)?.[0]];
  const folder = byPath ?? byName;
  if (folder === undefined || !fs.existsSync(folder)) return false;
  const name = slugOf(path.basename(folder));
  // Of two projects with one name, the second gets a number. Older versions of Gemini CLI use a digest.
  const isNamedAfter = (own: string): boolean =>
    byPath
      ? name === slugOf(own)
      : name === digest(own) || [name, name.replace(/-\d+$/, "")].includes(slugOf(path.basename(own)));
  return ![project.start, ...foldersOf(project)].some(isNamedAfter);
}

/** What a real path is to the hosts. Its name alone does not tell where a link or a variable has moved their folders. */
export interface HostRoles {
  /** Skills, plugins and this project's saved output, which an agent may read. */
  readonly readable: boolean;
  /** A plan that a host has its agent write. */
  readonly plan: boolean;
  readonly loaded: boolean;
  readonly login: boolean;
}

export function hostRolesOf(real: string, project: Project): HostRoles {
  const [{ readable, plans, loaded, logins }, file] = [patternsOf(project), real.replaceAll(path.sep, "/")];
  // `CLAUDE.md` is no plan, even in that folder.
  const plan = plans.exec(file)?.[0] === file && !runsLater(path.basename(real));
  return {
    readable: readable.test(file) && !isOtherProjects(file, project),
    plan,
    loaded: loaded.test(file),
    login: logins.test(file),
  };
}
