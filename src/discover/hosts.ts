import fs from "node:fs";
import path from "node:path";
import { globSync } from "tinyglobby";
import type { AgentHost } from "../knowledge/hosts/host.ts";
import { HOSTS, loadedBy } from "../knowledge/hosts/index.ts";
import { isProjectPath, type Machine, type PathTemplate, resolveTemplate } from "../knowledge/paths.ts";
import type { ScanTarget } from "./walk.ts";

/** The files and folders that exist under a path with `*` in it, or the path itself if it exists. */
function existingPaths(pattern: string): string[] {
  const star = pattern.indexOf("*");
  if (star < 0) return fs.existsSync(pattern) ? [pattern] : [];
  const cwd = path.dirname(pattern.slice(0, star + 1));
  const rest = path.relative(cwd, pattern).replaceAll(path.sep, "/");
  const options = { cwd, absolute: true, dot: true, onlyFiles: false, expandDirectories: false };
  return globSync(rest, options)
    .map((found) => path.resolve(found))
    .sort();
}

/** What exists of one of a host's paths, on this machine or in this project. */
export function pathsOf(template: PathTemplate, { movedBy }: AgentHost, machine: Machine, project?: string): string[] {
  const place = isProjectPath(template)
    ? project && path.join(project, template)
    : resolveTemplate(template, machine, movedBy);
  return place === undefined ? [] : existingPaths(place);
}

export interface FoundHost {
  readonly id: string;
  readonly name: string;
  /** Every user-level and system path that was tried. */
  readonly paths: readonly string[];
  readonly targets: readonly ScanTarget[];
}

/** A host that the user's config adds. */
export interface ExtraHost {
  readonly name: string;
  readonly paths: readonly string[];
}

export function findHosts(machine: Machine, extra: readonly ExtraHost[] = []): FoundHost[] {
  const known = HOSTS.map((host): FoundHost => {
    const places = loadedBy(host).flatMap((template) => {
      const place = resolveTemplate(template, machine, host.movedBy);
      return place === undefined ? [] : [{ template, place }];
    });
    const targets = places.flatMap(({ template, place }) =>
      existingPaths(place).map((found) => ({
        path: found,
        usualName: template.includes("*") ? template.replace(/[^/]*$/, () => path.basename(found)) : template,
        followsLinks: true,
      })),
    );
    return { id: host.id, name: host.name, paths: places.map(({ place }) => place), targets };
  });
  const added = extra.map(({ name, paths: written }): FoundHost => {
    const paths = written.map((one) => (one.startsWith("~/") ? path.join(machine.home, one.slice(2)) : one));
    const targets = paths.flatMap(existingPaths).map((found) => ({ path: path.resolve(found), followsLinks: true }));
    return { id: name.toLowerCase().replace(/\W+/g, "-"), name, paths, targets };
  });
  return [...known, ...added];
}
