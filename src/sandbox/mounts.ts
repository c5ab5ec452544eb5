import fs from "node:fs";
import path from "node:path";
import { credentialPaths } from "../knowledge/credentials.ts";
import { contentOf, hostPaths } from "../knowledge/hosts/index.ts";
import { type Machine, patternSource, resolveTemplate } from "../knowledge/paths.ts";
import {
  DATABASE_SOCKETS,
  HOME_SCRATCH,
  HOME_TOOLCHAINS,
  PACKAGE_CACHES,
  PROGRAM_CACHES,
  SYSTEM_PROGRAMS,
  SYSTEM_SETTINGS,
  TEMPORARY_SOCKETS,
} from "../knowledge/toolchains.ts";
import { isWithin } from "../text/within.ts";
import { agentSockets } from "./environment.ts";
import type { CommandGrant } from "./grant.ts";
import {
  existing,
  expand,
  type Mount,
  mountOver,
  mountsFor,
  orMissing,
  pinsFor,
  realPathOf,
  showsRealFiles,
  statOf,
} from "./profile.ts";

/** What a command's view of the file system is made from, besides its grant. */
export interface Surroundings {
  /** Its home folder is free of links. */
  readonly machine: Machine;
  /** Where the sandbox keeps caches of its own. */
  readonly ownCaches: string | undefined;
  /** Files that the sandbox supplies or has edited. */
  readonly supplied: readonly Mount[];
  readonly loginPaths: readonly string[];
  /** What runs later within the writable folders. */
  readonly readOnly: readonly string[];
}

const KERNEL_FOLDERS = /^\/(?:(?:proc|dev)(?:\/|$)|$)/;
const DATABASE_SOCKET = new RegExp(`^(?:${DATABASE_SOCKETS.map((one) => patternSource(one)).join("|")})(?:/|$)`);

/** `/tmp` is shared with the machine, since the agent's own tools read and write there too. */
export const temporaryFolders = ({ env }: Machine): string[] =>
  ["/tmp", env.TMPDIR ?? "/tmp"].flatMap((folder) => realPathOf(folder) ?? []);

/** A home folder that lies in `/tmp`, as in some containers, is not thereby scratch space. */
export const inTemporaryFolder = (file: string, machine: Machine): boolean =>
  temporaryFolders(machine).some(
    (folder) => isWithin(file, folder) && !(isWithin(machine.home, folder) && isWithin(file, machine.home)),
  );

/** Each folder on the PATH, or the whole installation if it is the `bin` of one. */
function programFolders(machine: Machine): string[] {
  const { env, home } = machine;
  const folders = [...(env.PATH ?? "").split(":"), path.dirname(process.execPath)].filter(path.isAbsolute);
  const shared = [home, path.join(home, ".local")];
  return folders
    .map((folder) => path.resolve(folder))
    .map((folder) => {
      const parent = path.dirname(folder);
      const isInstallation = ["lib", "libexec"].some((name) => fs.existsSync(path.join(parent, name)));
      return isInstallation && /\/(?:s?bin|shims)$/.test(folder) && !shared.some((one) => isWithin(one, parent))
        ? parent
        : folder;
    })
    .filter((folder) => !isWithin(home, folder) && !inTemporaryFolder(folder, machine));
}

/** The user's caches where they exist. The others lead to a folder of ours, so that none is made in the real home. */
function caches({ machine, ownCaches }: Surroundings): Mount[] {
  const paths = (templates: readonly string[]): string[] =>
    templates.flatMap((template) => resolveTemplate(template, machine) ?? []);
  const [real, missing] = [true, false].map((exists) =>
    paths(PACKAGE_CACHES).filter((one) => fs.existsSync(one) === exists),
  );
  const shared = mountsFor("write", real ?? []);
  if (ownCaches === undefined) return shared;
  const inside = path.join(machine.home, ".cache/toolfence");
  const made = orMissing(() => fs.readdirSync(ownCaches)) ?? [];
  const links = [...(missing ?? []), ...paths(PROGRAM_CACHES)]
    .filter((cache) => !cache.includes("/Library/"))
    .map((cache): Mount => {
      const name = path.relative(machine.home, cache).replaceAll("/", "-");
      if (!made.includes(name)) orMissing(() => fs.mkdirSync(path.join(ownCaches, name)));
      return { path: cache, access: "link", source: path.join(inside, name) };
    });
  return [...shared, { path: inside, access: "write", source: ownCaches }, ...links];
}

function nearestFolder(file: string): string {
  const folder = path.dirname(file);
  return fs.existsSync(folder) ? folder : nearestFolder(folder);
}

/** Only what exists can be mounted. A name with an ending is taken for a file. */
export function createIfMissing(file: string): void {
  const folder = nearestFolder(file);
  if (statOf(file) || realPathOf(folder) !== folder) return;
  const isFile = /\.[^/]*$/.test(path.basename(file)) && !/^\.\w+$/.test(path.basename(file));
  orMissing(() => {
    fs.mkdirSync(isFile ? path.dirname(file) : file, { recursive: true });
    if (isFile) fs.writeFileSync(file, "", { flag: "wx" });
  });
}

/**
 * Making, replacing or deleting a file takes the folder around it. A line that the guard could read whole gets that
 * folder; any other gets exactly what it named.
 */
function granted(grant: CommandGrant): Mount[] {
  const isPlain = (file: string): boolean => !KERNEL_FOLDERS.test(file) && realPathOf(file) === file;
  const inRoots = (file: string): boolean => grant.roots.some((root) => isWithin(file, root));
  const outside = (files: readonly string[]): string[] => files.filter((file) => !inRoots(file));
  const written = grant.fullyKnown
    ? [
        ...outside(grant.write).map((file) => (statOf(file)?.isDirectory() ? file : nearestFolder(file))),
        ...outside(grant.delete).map(nearestFolder),
      ]
    : outside([...grant.write, ...grant.delete]);
  const read = outside(grant.read).filter((file) => !written.some((folder) => isWithin(file, folder)));
  return [...mountsFor("read", read.filter(isPlain)), ...mountsFor("write", written.filter(isPlain))];
}

/** A socket can be connected to even on a read-only mount, and whatever listens there is outside the sandbox. */
function listeningSockets(): string[] {
  const table = orMissing(() => fs.readFileSync("/proc/net/unix", "utf8")) ?? "";
  const paths = Array.from(table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm), ([, file = ""]) => file);
  return [...new Set(paths)].filter((file) => !DATABASE_SOCKET.test(file));
}

/** The credentials and sockets that the mounts would show, and that the command was not granted. */
function closed(grant: CommandGrant, { machine, loginPaths }: Surroundings, mounts: readonly Mount[]): string[] {
  const candidates = [
    ...credentialPaths(machine).flatMap((file) => (KERNEL_FOLDERS.test(file) ? [] : expand(file))),
    ...existing([...TEMPORARY_SOCKETS, "/etc/ssh/ssh_host_*_key"], machine),
    ...listeningSockets(),
    ...agentSockets(machine),
  ].flatMap((file) => realPathOf(file) ?? []);
  const named = [...grant.read, ...grant.write, ...grant.delete, ...granted(grant).map((mount) => mount.path)];
  const opened = [
    ...named.filter((file) => candidates.includes(file)),
    ...loginPaths.flatMap((one) => realPathOf(one) ?? []),
  ];
  const dotfiles = mounts.filter(({ path: file, access }) => access === "read" && file.startsWith(`${machine.home}/.`));
  return candidates.filter(
    (file) =>
      showsRealFiles(mountOver(mounts, file)) &&
      !opened.some((one) => isWithin(file, one)) &&
      !dotfiles.some((mount) => mount.path === file && statOf(file)?.isFile()),
  );
}

/** The file system as one command sees it. */
export function commandMounts(grant: CommandGrant, surroundings: Surroundings): Mount[] {
  const { machine, supplied, loginPaths, readOnly } = surroundings;
  const temporary = temporaryFolders(machine);
  const scratch = HOME_SCRATCH.flatMap((template) => resolveTemplate(template, machine) ?? []);
  const opened = granted(grant);
  const isOpened = ({ path: file }: Pick<Mount, "path">): boolean =>
    [...grant.roots, ...opened.map((mount) => mount.path)].some((folder) => isWithin(file, folder));
  const usual: Mount[] = [
    { path: machine.home, access: "hidden" },
    ...scratch.map((folder): Mount => ({ path: folder, access: "scratch" })),
    ...mountsFor("read", [
      ...existing([...SYSTEM_PROGRAMS, ...SYSTEM_SETTINGS, ...HOME_TOOLCHAINS, ...DATABASE_SOCKETS], machine),
      ...hostPaths(machine, contentOf).filter((file) => !file.includes("*")),
      ...programFolders(machine).filter((folder) => !isOpened({ path: folder })),
    ]),
    ...caches(surroundings),
  ];
  const protectedPaths = [...readOnly, grant.guardCode, realPathOf(process.execPath) ?? process.execPath];
  const mounts: Mount[] = [
    ...mountsFor("write", temporary),
    ...usual.filter((mount) => !isOpened(mount)),
    ...supplied.filter((mount) => !isOpened(mount) || !isWithin(mount.path, machine.home)),
    ...mountsFor("write", grant.roots),
    ...opened,
    // A program refreshes its token in place, which only a line with none of the project's code may do.
    ...mountsFor(grant.fullyKnown ? "write" : "read", loginPaths),
    ...mountsFor("read", protectedPaths),
    // What was asked for by name within a protected folder.
    ...mountsFor(
      "write",
      grant.write.filter((file) => readOnly.some((folder) => isWithin(file, folder)) && realPathOf(file) === file),
    ),
  ].filter((mount) => !grant.guardPaths.some((guarded) => isWithin(mount.path, guarded)));
  const guarded = grant.guardPaths.filter((file) => showsRealFiles(mountOver(mounts, file)));
  const isTracked = (file: string): boolean => Boolean(statOf(file)?.isFile()) && isWithin(file, grant.project);
  const sealed = [
    ...mounts,
    ...mountsFor("hidden", [...closed(grant, surroundings, mounts), ...guarded]),
    ...mountsFor("read", guarded.filter(isTracked)),
  ];
  const repositories = mountsFor(
    "write",
    grant.roots.map((root) => `${root}/.git`),
  ).filter(({ path: folder }) => statOf(folder)?.isDirectory() && readOnly.includes(`${folder}/hooks`));
  const pinned = [...grant.roots, ...guarded, grant.guardCode, machine.home];
  return [...pinsFor(sealed, pinned), ...repositories, ...sealed];
}
