import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import which from "which";
import { Failure, messageOf } from "../text/failure.ts";
import { runToEnd } from "./run.ts";
import type { Launch } from "./start.ts";

/** All that a confined program may reach, besides the system's own programs and libraries. */
export interface Sandbox {
  /** Absolute files and folders. */
  readonly read: readonly string[];
  readonly write: readonly string[];
  readonly network: boolean;
}

// Not all of /etc, which holds credentials.
const LINUX_SYSTEM = [
  ..."usr bin sbin lib lib32 lib64 nix/store".split(" ").map((name) => `/${name}`),
  ..."alternatives ld.so.cache localtime passwd group nsswitch.conf hosts resolv.conf services protocols"
    .split(" ")
    .map((name) => `/etc/${name}`),
  ..."ssl/certs ssl/openssl.cnf ca-certificates pki/tls/certs pki/ca-trust".split(" ").map((name) => `/etc/${name}`),
];
const MAC_SYSTEM = ["/usr", "/bin", "/sbin", "/System/Library", "/System/Cryptexes", "/Library/Apple", "/opt/homebrew"];
const MAC_SETTINGS = [
  "/private/etc/ssl",
  "/private/etc/hosts",
  "/private/var/db/timezone",
  "/private/var/select",
  "/dev",
];
const SCRATCH = "/run/scratch";
const PROBE_MS = 10_000;

const sameOnBothSides = (flag: string, paths: readonly string[]): string[] => paths.flatMap((at) => [flag, at, at]);

function bubblewrap(launch: Launch, { read, write, network }: Sandbox): Launch {
  const cwd = launch.cwd ?? process.cwd();
  // A later mount covers an earlier one, so outer folders go first, and a read-only part of a writable one holds.
  const mounts = [...read.map((at) => ["--ro-bind", at] as const), ...write.map((at) => ["--bind", at] as const)].sort(
    ([, a], [, b]) => a.length - b.length,
  );
  const args = [
    ...["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"],
    ...(network ? ["--share-net"] : []),
    ...sameOnBothSides("--ro-bind-try", LINUX_SYSTEM),
    ...["--dir", cwd],
    ...mounts.flatMap(([flag, at]) => [flag, at, at]),
    ...["--proc", "/proc", "--dev", "/dev", "--tmpfs", SCRATCH, "--setenv", "TMPDIR", SCRATCH],
    ...["--remount-ro", "/", "--chdir", cwd],
  ];
  return { ...launch, command: "bwrap", args: [...args, "--", launch.command, ...launch.args] };
}

/** Paths are passed as parameters, so no name can change the profile. */
export function seatbelt(launch: Launch, { read, write, network }: Sandbox): Launch {
  const readable = [...MAC_SYSTEM, ...MAC_SETTINGS, ...read];
  const paths = [...readable, ...write];
  const profile = [
    "(version 1) (deny default) (allow process-exec process-fork sysctl-read file-read-metadata)",
    '(allow signal (target same-sandbox)) (allow file-read-data (literal "/")) (allow file-write-data (literal "/dev/null"))',
    ...paths.map(
      (_, at) => `(allow file-read* ${at < readable.length ? "" : "file-write* "}(subpath (param "P${at}")))`,
    ),
    ...(network
      ? ['(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder")) (allow system-socket)']
      : []),
  ].join("\n");
  const parameters = paths.flatMap((at, index) => ["-D", `P${index}=${at}`]);
  return {
    ...launch,
    command: "/usr/bin/sandbox-exec",
    args: [...parameters, "-p", profile, launch.command, ...launch.args],
  };
}

const WRAPPERS: Partial<Record<NodeJS.Platform, typeof bubblewrap>> = { linux: bubblewrap, darwin: seatbelt };

async function probe(): Promise<typeof bubblewrap> {
  const unavailable = (why: string): Failure => new Failure(`a sandbox was asked for, so nothing runs: ${why}`);
  const wrap = WRAPPERS[os.platform()];
  if (!wrap) throw unavailable("it needs bubblewrap on Linux or Seatbelt on macOS");
  const trial = wrap({ command: "/bin/sh", args: ["-c", ":"], cwd: "/" }, { read: [], write: [], network: false });
  const { exit, stderr } = await runToEnd(trial, { signal: AbortSignal.timeout(PROBE_MS), maxBytes: 1024 }).catch(
    (error: unknown) => Promise.reject(unavailable(`install bubblewrap (${messageOf(error)})`)),
  );
  if (exit.code !== 0) throw unavailable(`this system cannot make one: ${stderr.toString().trim()}`);
  return wrap;
}

let probed: ReturnType<typeof probe> | undefined;

/** Each path as it was written and as it really is, so that it works by either name. */
function existing(paths: readonly string[]): string[] {
  const missing = paths.find((at) => !fs.existsSync(at));
  if (missing !== undefined) throw new Failure(`the sandbox is to include ${missing}, which does not exist`);
  return [...new Set(paths.flatMap((at) => [at, fs.realpathSync(at)]))];
}

/** The same launch, confined. Throws if this system cannot confine it. */
export async function confine(launch: Launch, { read, write, network }: Sandbox): Promise<Launch> {
  probed ??= probe();
  const wrap = await probed;
  const named = launch.command.includes("/") ? path.resolve(launch.cwd ?? "", launch.command) : launch.command;
  const found = await which(named, { path: launch.env?.PATH, nothrow: true });
  if (!found) throw new Failure(`cannot start ${JSON.stringify(launch.command)}: there is no such command`);
  // Node is included because many servers and scripts start with `#!/usr/bin/env node`.
  const programs = [found, process.execPath].map((file) => fs.realpathSync(file));
  const command = LINUX_SYSTEM.some((folder) => found.startsWith(`${folder}/`)) ? found : fs.realpathSync(found);
  // Whatever starts the sandbox runs outside it, so it is found on our own PATH and not on the launch's.
  const confined = wrap(
    { ...launch, command },
    { read: existing([...programs, ...read]), write: existing(write), network },
  );
  return { ...confined, command: await which(confined.command) };
}
