import fs from "node:fs";
import path from "node:path";
import { credentialPaths } from "../knowledge/credentials.ts";
import { contentOf, hostPaths } from "../knowledge/hosts/index.ts";
import { LOGIN_SETTINGS } from "../knowledge/logins.ts";
import { type Machine, patternSource, resolveTemplate } from "../knowledge/paths.ts";
import { configuresGuard, runsLater } from "../knowledge/runs-later.ts";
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
import { type CommandGrant, isAlwaysOpen, temporaryFolders } from "./grant.ts";
import { agentSockets } from "./logins.ts";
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
export interface MountContext {
  /** Its home folder is free of links. */
  readonly machine: Machine;
  /** Where the sandbox keeps caches of its own. */
  readonly ownCaches: string | undefined;
  /** Files that the sandbox supplies or has edited. */
  readonly supplied: readonly Mount[];
  readonly loginPaths: readonly string[];
  /** The folders on the PATH that no command can have changed. */
  readonly searchPath: readonly string[];
  /** What runs later within the writable folders. */
  readonly readOnly: readonly string[];
}

const KERNEL_FOLDERS = /^\/(?:(?:proc|dev)(?:\/|$)|$)/;
const DATABASE_SOCKET = new RegExp(`^(?:${DATABASE_SOCKETS.map((one) => patternSource(one)).join("|")})(?:/|$)`);

/** Each folder on the PATH, or the whole installation if it is the `bin` of one. */
function programFolders({ machine: { home }, searchPath }: MountContext): string[] {
  const shared = [home, path.join(home, ".local")];
  return [...searchPath, path.dirname(process.execPath)]
    .map((folder) => {
      const parent = path.dirname(folder);
      const isInstallation = ["lib", "libexec"].some((name) => fs.existsSync(path.join(parent, name)));
      return isInstallation && /\/(?:s?bin|shims)$/.test(folder) && !shared.some((one) => isWithin(one, parent))
        ? parent
        : folder;
    })
    .filter((folder) => !isWithin(home, folder));
}

/** The user's caches where they exist. The others lead to a folder of ours, so that none is made in the real home. */
function caches({ machine, ownCaches }: MountContext): Mount[] {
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
function granted(grant: CommandGrant, machine: Machine): Mount[] {
  const isPlain = (file: string): boolean => !KERNEL_FOLDERS.test(file) && realPathOf(file) === file;
  const outside = (files: readonly string[]): string[] => files.filter((file) => !isAlwaysOpen(file, grant, machine));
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
  // The table has the name that a socket was made under. SSH makes a shared connection's under a longer one.
  const names = new Set(paths.flatMap((file) => [file, file.replace(/\.\w{16}$/, "")]));
  return [...names].filter((file) => !DATABASE_SOCKET.test(file));
}

/** The credentials and sockets that the mounts would show, and that the command was not granted. */
function closed(mounts: readonly Mount[], named: readonly string[], { machine, loginPaths }: MountContext): string[] {
  const isNoLink = (file: string): boolean => statOf(file)?.isSymbolicLink() === false;
  const candidates = [
    ...credentialPaths(machine).flatMap((file) => (KERNEL_FOLDERS.test(file) ? [] : expand(file))),
    ...[...existing([...TEMPORARY_SOCKETS, "/etc/ssh/ssh_host_*_key"], machine), ...listeningSockets()].filter(
      isNoLink,
    ),
    ...agentSockets(machine),
  ].flatMap((file) => realPathOf(file) ?? []);
  const opened = [
    ...named.filter((file) => candidates.includes(file)),
    ...loginPaths.flatMap((one) => realPathOf(one) ?? []),
  ];
  return candidates.filter(
    (file) => showsRealFiles(mountOver(mounts, file)) && !opened.some((one) => isWithin(file, one)),
  );
}

/** What every command sees outside its scope: the system, and a home folder with little but toolchains in it. */
function usual(grant: CommandGrant, surroundings: MountContext): Mount[] {
  const { machine } = surroundings;
  const scratch = HOME_SCRATCH.flatMap((template) => resolveTemplate(template, machine) ?? []);
  return [
    { path: machine.home, access: "hidden" },
    ...scratch.map((folder): Mount => ({ path: folder, access: "scratch" })),
    ...mountsFor("read", [
      ...existing([...SYSTEM_PROGRAMS, ...SYSTEM_SETTINGS, ...HOME_TOOLCHAINS], machine),
      // Those in `/tmp` are in sight already, and a program could put a link to any folder under such a name.
      ...existing(
        DATABASE_SOCKETS.filter((socket) => !socket.startsWith("/tmp/")),
        machine,
      ),
      ...hostPaths(machine, contentOf).filter((file) => !file.includes("*")),
      ...programFolders(surroundings).filter((folder) => !isAlwaysOpen(folder, grant, machine)),
    ]),
    ...caches(surroundings),
  ];
}

/** The parts of the granted logins that can name a program or let someone in. No token is kept there. */
function loginSettings({ write }: CommandGrant, { machine, loginPaths }: MountContext): string[] {
  return existing(LOGIN_SETTINGS, machine).filter(
    (file) => loginPaths.some((login) => isWithin(file, login)) && !write.some((asked) => isWithin(asked, file)),
  );
}

/** What runs later is read-only, except what was asked for by name, and so is the guard's own program. */
function protectedMounts(grant: CommandGrant, { readOnly }: MountContext): Mount[] {
  const isProtected = (file: string): boolean => readOnly.some((folder) => isWithin(file, folder));
  // As a mount point, a repository cannot be swapped for another.
  const repositories = grant.roots.map((root) => `${root}/.git`).filter((folder) => isProtected(`${folder}/hooks`));
  const asked = grant.write.filter((file) => isProtected(file) && realPathOf(file) === file);
  return [
    ...mountsFor("write", repositories),
    ...mountsFor("read", [...readOnly, grant.guardCode, process.execPath]),
    ...mountsFor("write", asked),
  ];
}

/** The file system as one command sees it. Of two mounts on one path, the later holds. */
export function commandMounts(grant: CommandGrant, surroundings: MountContext): Mount[] {
  const { machine, supplied, loginPaths } = surroundings;
  const opened = [...mountsFor("write", grant.roots), ...granted(grant, machine)];
  // Within a folder that is open as it really is, nothing needs standing in for. A cache there stays writable.
  const isNeeded = (mount: Mount): boolean =>
    !opened.some((folder) => isWithin(mount.path, folder.path)) || (mount.access === "write" && showsRealFiles(mount));
  const mounts: Mount[] = [
    ...mountsFor("write", temporaryFolders(machine)),
    ...usual(grant, surroundings).filter(isNeeded),
    ...supplied.filter((mount) => isNeeded(mount) || !isWithin(mount.path, machine.home)),
    ...opened,
    // A program refreshes its token in place, which only a line with none of the project's code may do.
    ...mountsFor(grant.fullyKnown ? "write" : "read", loginPaths),
    ...mountsFor("read", loginSettings(grant, surroundings)),
    ...protectedMounts(grant, surroundings),
  ].filter((mount) => !grant.guardPaths.some((guarded) => isWithin(mount.path, guarded)));
  const harmless = supplied.filter(isNeeded);
  const named = [
    ...grant.read,
    ...grant.write,
    ...grant.delete,
    ...[...opened, ...harmless].map((mount) => mount.path),
  ];
  const guarded = grant.guardPaths.filter((file) => showsRealFiles(mountOver(mounts, file)));
  // Git would report a hidden file of the project as changed.
  const isProjects = (file: string): boolean => Boolean(statOf(file)?.isFile()) && isWithin(file, grant.project);
  const sealed = [
    ...mounts,
    ...mountsFor("hidden", [...closed(mounts, named, surroundings), ...guarded]),
    ...mountsFor("read", guarded.filter(isProjects)),
  ];
  // What only a link or git's config names would not be known by its name if another took its place.
  const pointedAt = surroundings.readOnly.filter((file) => !runsLater(file) && !configuresGuard(file));
  return [...pinsFor(sealed, [...grant.roots, ...guarded, ...pointedAt, grant.guardCode, machine.home]), ...sealed];
}
