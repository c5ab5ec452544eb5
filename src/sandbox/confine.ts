import fs from "node:fs";
import path from "node:path";
import which from "which";
import { isLoopback } from "../knowledge/endpoints.ts";
import { SYSTEM_BASICS, SYSTEM_PROGRAMS } from "../knowledge/toolchains.ts";
import { runToEnd } from "../process/run.ts";
import type { Launch } from "../process/start.ts";
import { Failure, messageOf } from "../text/failure.ts";
import { Recent } from "../text/recent.ts";
import { isWithin } from "../text/within.ts";
import { backEnd } from "./back-end.ts";
import type { Block } from "./blocks.ts";
import { userProxyIn } from "./network/dial.ts";
import { literalAddresses, openEgress, openTransparentProxy } from "./network/egress.ts";
import { forwardPorts } from "./network/loopback.ts";
import { Namespaces } from "./network/namespaces.ts";
import type { Route } from "./network/networks.ts";
import { type Mount, mountsFor, type Profile, realPathOf } from "./profile.ts";
import { WorkFolder } from "./work-folder.ts";

/** All that a server or a manifest's program may reach, besides the system's own programs and libraries. */
export interface Confinement {
  /** Absolute files and folders. */
  readonly read: readonly string[];
  readonly write: readonly string[];
  /** The only hosts that it may connect to. */
  readonly hosts?: readonly string[] | undefined;
  /** The whole network, whatever `hosts` says. */
  readonly network: boolean;
}

const SCRATCH = "/run/scratch";
const PROBE_MS = 10_000;

const system = (): Mount[] => mountsFor("read", [...SYSTEM_PROGRAMS, ...SYSTEM_BASICS]);

/** Python finds a virtual environment by this file, above the name that it was started under. */
const ENVIRONMENT_MARKER = "pyvenv.cfg";

/** What a program in a `bin` folder loads from the rest of its installation, as with conda and pyenv. */
function installedWith(program: string): string[] {
  const folder = path.dirname(program);
  if (path.basename(folder) !== "bin") return [];
  const parts = ["lib", "libexec", ENVIRONMENT_MARKER].map((name) => path.join(folder, "..", name));
  // A link could have been planted there, to have something else opened.
  return parts.filter((part) => realPathOf(part) === part);
}

async function probe(): Promise<void> {
  try {
    const trial = backEnd()({ command: "/bin/sh", args: ["-c", ":"], cwd: "/" }, { mounts: system(), network: "none" });
    const { exit, stderr } = await runToEnd(trial, { signal: AbortSignal.timeout(PROBE_MS), maxBytes: 1024 });
    if (exit.code !== 0) throw new Failure(`this system cannot make one: ${stderr.toString().trim()}`);
  } catch (error) {
    throw new Failure(`a sandbox was asked for, so nothing runs: ${messageOf(error)}`);
  }
}

let probed: Promise<void> | undefined;

/** One for each list of hosts. They last as long as this process does. */
const routes = new Recent<Promise<Route>>();

const report = ({ target, reason }: Block): void =>
  void process.stderr.write(`toolfence: the sandbox ${reason}; to allow it, add ${target} to its hosts\n`);

async function openRoute(hosts: readonly string[], folder: string): Promise<Route> {
  const observer = { contacted: (): void => {}, blocked: report };
  const options = { rules: { send: hosts, fetch: [] }, userProxy: userProxyIn(process.env), observer };
  if (process.platform !== "linux") return openEgress(options);
  const work = new WorkFolder(folder);
  process.once("exit", () => work.remove());
  const namespaces = await Namespaces.create(work.emptyFolder, literalAddresses(options.rules));
  const local = hosts.map((host) => URL.parse(`tcp://${host}`)).filter((url) => url?.port && isLoopback(url.hostname));
  await forwardPorts(
    namespaces,
    local.map((url) => Number(url?.port)),
  );
  const { mounts } = await openTransparentProxy(options, namespaces, work);
  return { namespaces, mounts, ...(await openEgress(options, namespaces, "127.77.0.1")) };
}

/** The same launch, confined. Throws if this system cannot confine it. `folder` is for the sandbox's own files. */
export async function confine(launch: Launch, confinement: Confinement, folder: string): Promise<Launch> {
  const { read, write, hosts = [], network } = confinement;
  probed ??= probe();
  await probed;
  const named = launch.command.includes("/") ? path.resolve(launch.cwd ?? "", launch.command) : launch.command;
  const found = await which(named, { path: launch.env?.PATH, nothrow: true });
  if (!found) throw new Failure(`cannot start ${JSON.stringify(launch.command)}: there is no such command`);
  const missing = [...read, ...write].find((file) => !fs.existsSync(file));
  if (missing !== undefined)
    throw new Failure(`the sandbox is to include ${missing}, which does not exist; create it, or leave it out`);
  const route =
    network || hosts.length === 0 ? undefined : await routes.open(hosts.join(), () => openRoute(hosts, folder));
  const keepsName =
    SYSTEM_PROGRAMS.some((shared) => isWithin(found, shared)) ||
    installedWith(found).some((part) => part.endsWith(ENVIRONMENT_MARKER));
  const command = keepsName ? found : fs.realpathSync(found);
  // Node is included because many servers and scripts start with `#!/usr/bin/env node`.
  const programs = [command, ...[found, process.execPath].map((file) => fs.realpathSync(file))];
  const profile: Profile = {
    mounts: [
      ...system(),
      { path: SCRATCH, access: "scratch" },
      ...mountsFor("read", [...programs, ...programs.flatMap(installedWith), ...read]),
      ...mountsFor("write", write),
      ...(route?.mounts ?? []),
    ],
    network: network ? "open" : route ? "proxied" : "none",
  };
  const scratch = process.platform === "linux" && { TMPDIR: SCRATCH };
  const env = { ...(launch.env ?? process.env), ...scratch, ...route?.env };
  const confined = backEnd()({ ...launch, command, env }, profile);
  return route?.namespaces?.enter(confined, false) ?? confined;
}
