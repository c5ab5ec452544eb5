import fs from "node:fs";
import path from "node:path";
import { credentialPaths } from "../knowledge/credentials.ts";
import { contentOf, hostPaths } from "../knowledge/hosts/index.ts";
import { type Machine, patternSource } from "../knowledge/paths.ts";
import {
  DATABASE_SOCKETS,
  HOME_SCRATCH,
  HOME_TOOLCHAINS,
  PACKAGE_CACHES,
  PROGRAM_CACHES,
  privateTemporaryNames,
  SYSTEM_PROGRAMS,
  SYSTEM_SETTINGS,
  TEMPORARY_SOCKETS,
} from "../knowledge/toolchains.ts";
import { orAbsent } from "../text/failure.ts";
import { dotfilesOf } from "./dotfiles.ts";
import { temporaryFolders } from "./grant.ts";
import { agentSockets } from "./logins.ts";
import {
  existing,
  expand,
  KERNEL_FOLDERS,
  type Mount,
  mountsFor,
  realPathOf,
  statOf,
  toolchainPaths,
} from "./profile.ts";
import type { WorkFolder } from "./work-folder.ts";

/** What a sandbox must know of the machine, whatever its command was granted. It takes a thousand system calls to find. */
export interface Survey {
  /** The system, and a home folder with little but toolchains in it. */
  readonly mounts: readonly Mount[];
  readonly caches: readonly Mount[];
  /** The user's tool settings, without their tokens. */
  readonly dotfiles: readonly Mount[];
  /** The package registries that the user has set up. */
  readonly registries: readonly string[];
  /** The credentials and sockets that stay hidden unless they are granted. */
  readonly sensitive: readonly string[];
}

const DATABASE_SOCKET = new RegExp(`^(?:${DATABASE_SOCKETS.map((one) => patternSource(one)).join("|")})(?:/|$)`);

/** Made if they are missing, since only what exists can be mounted over. */
function privateTemporaryFolders(machine: Machine): string[] {
  const names = privateTemporaryNames(process.getuid?.() ?? 0);
  const folders = temporaryFolders(machine).flatMap((parent) => names.map((name) => path.join(parent, name)));
  for (const folder of folders) if (!statOf(folder)) orAbsent(() => fs.mkdirSync(folder, 0o700));
  return folders.filter((folder) => statOf(folder)?.isDirectory());
}

function usualMounts(machine: Machine): Mount[] {
  // Those in `/tmp` are in sight already, and a program could put a link to any folder under such a name.
  const databases = DATABASE_SOCKETS.filter((socket) => !socket.startsWith("/tmp/"));
  return [
    { path: machine.home, access: "hidden" },
    ...[...toolchainPaths(HOME_SCRATCH, machine), ...privateTemporaryFolders(machine)].map(
      (folder): Mount => ({ path: folder, access: "scratch" }),
    ),
    ...mountsFor("read", [
      ...existing([...SYSTEM_PROGRAMS, ...SYSTEM_SETTINGS, ...databases], machine),
      ...toolchainPaths(HOME_TOOLCHAINS, machine),
      ...hostPaths(machine, contentOf).filter((file) => !file.includes("*")),
    ]),
  ];
}

/** The user's caches where they exist. The others lead into `own`, so that none is made in the real home. */
function cacheMounts(machine: Machine, own: string | undefined): Mount[] {
  const caches = toolchainPaths(PACKAGE_CACHES, machine);
  const missing = caches.filter((cache) => !fs.existsSync(cache));
  const shared = mountsFor("write", caches);
  if (own === undefined) return shared;
  const inside = path.join(machine.home, ".cache/toolfence");
  const made = orAbsent(() => fs.readdirSync(own)) ?? [];
  const links = [...missing, ...toolchainPaths(PROGRAM_CACHES, machine)]
    .filter((cache) => !cache.includes("/Library/"))
    .map((cache): Mount => {
      const name = path.relative(machine.home, cache).replaceAll("/", "-");
      if (!made.includes(name)) orAbsent(() => fs.mkdirSync(path.join(own, name)));
      return { path: cache, access: "link", source: path.join(inside, name) };
    });
  return [...shared, { path: inside, access: "write", source: own }, ...links];
}

/** A socket can be connected to even on a read-only mount, and whatever listens there is outside the sandbox. */
function listeningSockets(): string[] {
  const table = orAbsent(() => fs.readFileSync("/proc/net/unix", "utf8")) ?? "";
  const paths = Array.from(table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm), ([, file = ""]) => file);
  // The table has the name that a socket was made under. SSH makes a shared connection's under a longer one.
  const names = new Set(paths.flatMap((file) => [file, file.replace(/\.\w{16}$/, "")]));
  return [...names].filter((file) => !DATABASE_SOCKET.test(file));
}

function sensitivePaths(machine: Machine): string[] {
  const sockets = [...existing([...TEMPORARY_SOCKETS, "/etc/ssh/ssh_host_*_key"], machine), ...listeningSockets()];
  return [
    ...credentialPaths(machine).flatMap((file) => (KERNEL_FOLDERS.test(file) ? [] : expand(file))),
    ...sockets.filter((file) => statOf(file)?.isSymbolicLink() === false),
    ...agentSockets(machine),
  ].flatMap((file) => realPathOf(file) ?? []);
}

export function surveyOf(machine: Machine, work: WorkFolder | undefined): Survey {
  const { mounts: dotfiles, registries } = dotfilesOf(machine, work);
  const caches = cacheMounts(machine, work?.caches);
  return { mounts: usualMounts(machine), caches, dotfiles, registries, sensitive: sensitivePaths(machine) };
}
