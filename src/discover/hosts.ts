import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { globSync } from "tinyglobby";
import { HOSTS, type Host } from "./host-table.ts";
import type { Target } from "./walk.ts";

/** What decides where a host's files are. */
export interface Machine {
  readonly home: string;
  readonly platform: NodeJS.Platform;
  readonly env: NodeJS.ProcessEnv;
  /** Where paths that begin with `/` start. */
  readonly systemRoot: string;
}

export const thisMachine = (): Machine => ({
  home: os.homedir(),
  platform: process.platform,
  env: process.env,
  systemRoot: "/",
});

export const isProjectPath = (template: string): boolean => !/^(?:~|APP|C:)?\//.test(template);

function applicationFolder({ home, platform, env }: Machine): string {
  if (platform === "darwin") return path.join(home, "Library/Application Support");
  if (platform === "win32") return env.APPDATA || path.join(home, "AppData/Roaming");
  return env.XDG_CONFIG_HOME || path.join(home, ".config");
}

/** Where a user-level or system path of the table is on this machine, if this platform has it. */
export function resolveHostPath(template: string, machine: Machine, movedBy: Host["movedBy"] = {}): string | undefined {
  for (const [variable, usual] of Object.entries({ ...movedBy, XDG_CONFIG_HOME: "~/.config" })) {
    const moved = machine.env[variable];
    if (!moved) continue;
    if (`${template}/`.startsWith(`${usual}/`)) return path.join(moved, template.slice(usual.length));
    // `~/.claude.json` moves into the folder that takes the place of `~/.claude`.
    if (template === `${usual}.json`) return path.join(moved, path.basename(template));
  }
  if (template.startsWith("~/")) return path.join(machine.home, template.slice(2));
  if (template.startsWith("APP/")) return path.join(applicationFolder(machine), template.slice(4));
  if (template.startsWith("C:/") !== (machine.platform === "win32")) return undefined;
  if (template.startsWith("/Library/") && machine.platform !== "darwin") return undefined;
  return template.startsWith("/") ? path.join(machine.systemRoot, template) : template;
}

/** The files and folders that exist under a path with `*` in it, or the path itself if it exists. */
export function existingPaths(pattern: string): string[] {
  const star = pattern.indexOf("*");
  if (star < 0) return fs.existsSync(pattern) ? [pattern] : [];
  const cwd = path.dirname(pattern.slice(0, star + 1));
  const rest = path.relative(cwd, pattern).replaceAll(path.sep, "/");
  const options = { cwd, absolute: true, dot: true, onlyFiles: false, expandDirectories: false };
  return globSync(rest, options)
    .map((found) => path.resolve(found))
    .sort();
}

export interface FoundHost {
  readonly id: string;
  readonly name: string;
  /** Every user-level and system path that was tried. */
  readonly paths: readonly string[];
  readonly targets: readonly Target[];
}

/** A host that the user's config adds. */
export interface ExtraHost {
  readonly name: string;
  readonly paths: readonly string[];
}

export function findHosts(machine: Machine, extra: readonly ExtraHost[] = []): FoundHost[] {
  const known = HOSTS.map(({ id, name, servers, movedBy, launch: _, ...lists }): FoundHost => {
    const templates = [...Object.keys(servers), ...Object.values(lists).flat()].filter((one) => !isProjectPath(one));
    const places = templates.flatMap((template) => {
      const place = resolveHostPath(template, machine, movedBy);
      return place === undefined ? [] : [{ template, place }];
    });
    const targets = places.flatMap(({ template, place }) =>
      existingPaths(place).map((found) => ({
        path: found,
        usualName: template.includes("*") ? template.replace(/[^/]*$/, () => path.basename(found)) : template,
        followsLinks: true,
      })),
    );
    return { id, name, paths: places.map(({ place }) => place), targets };
  });
  const added = extra.map(({ name, paths: written }): FoundHost => {
    const paths = written.map((one) => (one.startsWith("~/") ? path.join(machine.home, one.slice(2)) : one));
    const targets = paths.flatMap(existingPaths).map((found) => ({ path: path.resolve(found), followsLinks: true }));
    return { id: name.toLowerCase().replace(/\W+/g, "-"), name, paths, targets };
  });
  return [...known, ...added];
}
