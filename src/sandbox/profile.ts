import fs from "node:fs";
import path from "node:path";
import { type Machine, type PathTemplate, patternSource, resolveTemplate } from "../knowledge/paths.ts";
import { TOOLCHAINS_MOVED_BY } from "../knowledge/toolchains.ts";
import { orAbsent } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";

/** How a confined program sees one file or folder. The deepest mount over a path decides, and of equals the last. */
export interface Mount {
  /** Absolute. Only a `link` may end in a symbolic link, and none passes through one. */
  readonly path: string;
  /** A `scratch` folder starts empty and is thrown away. A `hidden` path shows nothing and takes nothing. */
  readonly access: "read" | "write" | "scratch" | "hidden" | "link";
  /** What appears there in place of the real thing, or where the link leads. */
  readonly source?: string | undefined;
}

/** All that a confined program may reach. It says what, and each platform's back end says how. */
export interface Profile {
  readonly mounts: readonly Mount[];
  /** `proxied` reaches loopback, where the egress proxy listens, and nothing else. */
  readonly network: "none" | "proxied" | "open";
  /** Whether it sees and may signal the session's other commands. What it leaves running then lives on. */
  readonly sharesProcesses?: boolean | undefined;
  /** The device of the terminal that it runs in. */
  readonly terminal?: string | undefined;
}

/** The root folder and what the kernel supplies, which each sandbox has its own of. */
export const KERNEL_FOLDERS = /^\/(?:(?:proc|dev)(?:\/|$)|$)/;

export const statOf = (file: string): fs.Stats | undefined =>
  orAbsent(() => fs.lstatSync(file, { throwIfNoEntry: false }));

export const realPathOf = (file: string): string | undefined =>
  fs.existsSync(file) ? orAbsent(() => fs.realpathSync.native(file)) : undefined;

/** The paths that exist for one with `*` in it. */
export function expand(pattern: string): string[] {
  const [, folder, name, rest] = /^([^*]*)\/([^/]*\*[^/]*)(.*)$/s.exec(pattern) ?? [];
  if (name === undefined) return fs.existsSync(pattern) ? [pattern] : [];
  const matches = new RegExp(`^${patternSource(name)}$`);
  return (orAbsent(() => fs.readdirSync(`${folder}/`)) ?? [])
    .filter((found) => matches.test(found) && !found.includes("*"))
    .flatMap((found) => expand(`${folder}/${found}${rest}`));
}

const resolved = (templates: readonly PathTemplate[], machine: Machine): string[] =>
  templates.flatMap((template) => resolveTemplate(template, machine) ?? []);

export const existing = (templates: readonly PathTemplate[], machine: Machine): string[] =>
  resolved(templates, machine).flatMap(expand);

/**
 * Where toolchains and caches usually are, and where the user's variables have moved them. A variable may lead into a
 * project, where a program can have planted a link, so none is followed.
 */
export function toolchainPaths(templates: readonly PathTemplate[], machine: Machine): string[] {
  const isPlain = (folder = ""): boolean => path.isAbsolute(folder) && realPathOf(folder) === path.resolve(folder);
  const moves = Object.entries(TOOLCHAINS_MOVED_BY).filter(([name]) => isPlain(machine.env[name]));
  if (moves.length === 0) return resolved(templates, machine);
  const movedBy = Object.fromEntries(moves);
  const moved = templates
    .flatMap((template) => resolveTemplate(template, machine, movedBy) ?? [])
    .map((file) => path.resolve(file))
    .filter((file) => (realPathOf(file) ?? file) === file && !isWithin(machine.home, file));
  return [...new Set([...resolved(templates, machine), ...moved])];
}

/** In a sandbox, root has no power over other users' folders, and bubblewrap fails on a path that leads through one. */
function isReachable(file: string): boolean {
  const folder = path.dirname(file);
  if (process.getuid?.() !== 0 || folder === file) return true;
  const { uid = 0, mode = 0 } = statOf(folder) ?? {};
  return (uid === 0 || (mode & 0o001) !== 0) && isReachable(folder);
}

/** Mounts each path where it really is, with a link so that it also works by the name that it was given. */
export const mountsFor = (access: Mount["access"], paths: readonly string[]): Mount[] =>
  paths.flatMap((named): Mount[] => {
    const real = realPathOf(named);
    if (real === undefined || (!isReachable(real) && access !== "write")) return [];
    if (real === named || access === "hidden") return [{ path: real, access }];
    return [
      { path: real, access },
      { path: named, access: "link", source: real },
    ];
  });

/** Outer folders first, and one mount for each path. */
export function inOrder(mounts: readonly Mount[]): Mount[] {
  const last = new Map(mounts.map((mount) => [mount.path, mount]));
  return [...last.values()].sort((a, b) => a.path.length - b.path.length);
}

/** The mount that decides how a path is seen. */
export function mountOver(mounts: readonly Mount[], file: string): Mount | undefined {
  let deepest: Mount | undefined;
  for (const mount of mounts)
    if (isWithin(file, mount.path) && mount.path.length >= (deepest?.path.length ?? 0)) deepest = mount;
  return deepest;
}

export const showsRealFiles = (mount: Mount | undefined): boolean =>
  (mount?.access === "read" || mount?.access === "write") && mount.source === undefined;

/**
 * A mount point cannot be renamed, but a folder above it can, and another could then take its place. These mounts make
 * a mount point of each writable folder above the paths.
 */
export function pinsFor(mounts: readonly Mount[], paths: readonly string[]): Mount[] {
  return paths.flatMap((file) => {
    const folder = path.dirname(file);
    const over = mountOver(mounts, folder);
    if (over?.access !== "write" || over.source !== undefined || over.path === folder) return [];
    return [{ path: folder, access: "write" as const }, ...pinsFor(mounts, [folder])];
  });
}
