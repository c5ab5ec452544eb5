import fs from "node:fs";
import path from "node:path";
import { LOGIN_SETTINGS } from "../knowledge/logins.ts";
import type { Machine } from "../knowledge/paths.ts";
import { configuresGuard, runsLater } from "../knowledge/runs-later.ts";
import { orAbsent } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";
import { type CommandGrant, isAlwaysOpen, type SearchPath, temporaryFolders } from "./grant.ts";
import {
  existing,
  KERNEL_FOLDERS,
  type Mount,
  mountOver,
  mountsFor,
  pinsFor,
  realPathOf,
  showsRealFiles,
  statOf,
} from "./profile.ts";
import { isReadOnly, type Protection } from "./protected-files.ts";
import type { Survey } from "./survey.ts";

/** What a command's view of the file system is made from, besides its grant. */
export interface MountContext extends Protection {
  /** Its home folder is free of links. */
  readonly machine: Machine;
  readonly survey: Survey;
  /** Files that the sandbox supplies or has edited. */
  readonly supplied: readonly Mount[];
  readonly loginPaths: readonly string[];
  readonly searchPath: SearchPath;
}

/** Each folder on the PATH, or the whole installation if it is the `bin` of one. */
function programFolders({ machine: { home }, searchPath }: MountContext): string[] {
  const shared = [home, path.join(home, ".local")];
  return [...searchPath.fixed, path.dirname(process.execPath)]
    .map((folder) => {
      const parent = path.dirname(folder);
      const isInstallation = ["lib", "libexec"].some((name) => fs.existsSync(path.join(parent, name)));
      return isInstallation && /\/(?:s?bin|shims)$/.test(folder) && !shared.some((one) => isWithin(one, parent))
        ? parent
        : folder;
    })
    .filter((folder) => !isWithin(home, folder));
}

/** Where the links lead that the user has put on the PATH in the home folder, as a dotfile manager does. */
function linkedPrograms({ machine: { home }, searchPath }: MountContext): string[] {
  return [path.join(home, "bin"), path.join(home, ".local/bin")]
    .filter((folder) => searchPath.fixed.includes(folder))
    .flatMap((folder) => orAbsent(() => fs.readdirSync(folder, { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isSymbolicLink())
    .flatMap(({ parentPath, name }) => {
      const link = path.join(parentPath, name);
      const target = orAbsent(() => path.resolve(parentPath, fs.readlinkSync(link))) ?? "";
      // A second link may be one that a program has planted.
      return realPathOf(target) === target && statOf(target)?.isFile() ? target : [];
    });
}

function nearestFolder(file: string): string {
  const folder = path.dirname(file);
  return fs.existsSync(folder) ? folder : nearestFolder(folder);
}

const NAMES_FILE = /.\.|rc$/;

/** Only what exists can be mounted. Where the line does not say whether it means a file or a folder, the name decides. */
export function createIfMissing(file: string, { writtenFiles }: CommandGrant): void {
  const folder = nearestFolder(file);
  if (statOf(file) || realPathOf(folder) !== folder) return;
  const isFile = writtenFiles.includes(file) || NAMES_FILE.test(path.basename(file));
  orAbsent(() => {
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

/**
 * Whether the command sees more than it was allowed to use: a login, a folder that it only lists, or the folder around
 * a file that it writes. The guard has read the whole line, but a planted link could lead any of its programs there.
 */
export function seesMoreThanItNames(grant: CommandGrant, machine: Machine, survey: Survey): boolean {
  const isOutside = (file: string): boolean => !KERNEL_FOLDERS.test(file) && !isAlwaysOpen(file, grant, machine);
  const listed = grant.listed.filter((file) => !showsRealFiles(mountOver([...survey.mounts, ...survey.caches], file)));
  return grant.fullyKnown && (grant.logins.length > 0 || [...listed, ...grant.write, ...grant.delete].some(isOutside));
}

/** The credentials and sockets that the mounts would show, and that the command was not granted. */
function closed(mounts: readonly Mount[], named: readonly string[], { survey, loginPaths }: MountContext): string[] {
  const opened = [
    ...named.filter((file) => survey.sensitive.includes(file)),
    ...loginPaths.flatMap((one) => realPathOf(one) ?? []),
  ];
  return survey.sensitive.filter(
    (file) => showsRealFiles(mountOver(mounts, file)) && !opened.some((one) => isWithin(file, one)),
  );
}

/** The parts of the granted logins that can name a program or let someone in. No token is kept there. */
function loginSettings({ write }: CommandGrant, { machine, loginPaths }: MountContext): string[] {
  return existing(LOGIN_SETTINGS, machine).filter(
    (file) => loginPaths.some((login) => isWithin(file, login)) && !write.some((asked) => isWithin(asked, file)),
  );
}

/** The folders on the PATH where one step of a line with a login could put a program in the place of a later one. */
function programsInReach(grant: CommandGrant, { machine, searchPath }: MountContext): string[] {
  if (!grant.fullyKnown || grant.logins.length === 0 || grant.onlyGit) return [];
  const isInside = (folder: string): boolean =>
    isAlwaysOpen(path.dirname(folder), grant, machine) && !grant.roots.includes(folder);
  return searchPath.open.filter((folder) => isInside(folder) && realPathOf(folder) === folder);
}

/** What runs later is read-only, except what was asked for by name, and so is the guard's own program. */
function protectedMounts(grant: CommandGrant, protection: Protection): Mount[] {
  const { readOnly, worktrees } = protection;
  const isProtected = (file: string): boolean => isReadOnly(file, protection);
  // As a mount point, a repository cannot be swapped for another.
  const repositories = grant.roots.map((root) => `${root}/.git`).filter((folder) => isProtected(`${folder}/hooks`));
  const asked = grant.write.filter((file) => isProtected(file) && realPathOf(file) === file);
  return [
    ...mountsFor("write", [...repositories, ...worktrees]),
    ...mountsFor("read", [...readOnly, grant.guardCode, process.execPath]),
    ...mountsFor("write", asked),
  ];
}

/** The file system as one command sees it. Of two mounts on one path, the later holds. */
export function commandMounts(grant: CommandGrant, context: MountContext): Mount[] {
  const { machine, survey, supplied, loginPaths } = context;
  const programs = [...programFolders(context), ...linkedPrograms(context)].filter(
    (file) => !isAlwaysOpen(file, grant, machine),
  );
  const shadowing = programsInReach(grant, context);
  const opened = [...mountsFor("write", grant.roots), ...granted(grant, machine)];
  // Within a folder that is open as it really is, nothing needs standing in for. A cache there stays writable.
  const isNeeded = (mount: Mount): boolean =>
    !opened.some((folder) => isWithin(mount.path, folder.path)) || (mount.access === "write" && showsRealFiles(mount));
  const mounts: Mount[] = [
    ...mountsFor("write", temporaryFolders(machine)),
    ...[...survey.mounts, ...mountsFor("read", programs), ...survey.caches].filter(isNeeded),
    ...supplied.filter((mount) => isNeeded(mount) || !isWithin(mount.path, machine.home)),
    ...opened,
    // A program refreshes its token in place, which only a line with none of the project's code may do.
    ...mountsFor(grant.fullyKnown ? "write" : "read", loginPaths),
    ...mountsFor("read", [...loginSettings(grant, context), ...shadowing]),
    ...protectedMounts(grant, context),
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
    ...mountsFor("hidden", [...closed(mounts, named, context), ...guarded]),
    ...mountsFor("read", guarded.filter(isProjects)),
  ];
  // What only a link or git's config names would not be known by its name if another took its place.
  const pointedAt = context.readOnly.filter((file) => !runsLater(file) && !configuresGuard(file));
  const pinned = [...grant.roots, ...guarded, ...pointedAt, ...shadowing, grant.guardCode, machine.home];
  return [...pinsFor(sealed, pinned), ...sealed];
}
