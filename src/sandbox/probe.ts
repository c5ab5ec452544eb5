import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { runToEnd } from "../process/run.ts";
import type { Launch } from "../process/start.ts";
import { messageOf, orAbsent } from "../text/failure.ts";
import { requirePrograms } from "./back-end.ts";
import { systemProgram } from "./bubblewrap.ts";
import type { CommandGrant } from "./grant.ts";
import { Namespaces } from "./network/namespaces.ts";
import { Sandboxes } from "./sandboxes.ts";

const PROBE_MS = 20_000;
const USER_NAMESPACES = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/** Prints each thing that it should not have been able to do. Connecting a datagram socket sends nothing. */
const CANARY = `const fs = require("fs"), [key, profile, address] = process.argv.slice(1);
const tries = (what, act) => { try { act(); console.log(what); } catch {} };
fs.writeFileSync("made", "");
tries("read a key", () => fs.readFileSync(key));
tries("write outside the project", () => fs.writeFileSync(profile, ""));
const socket = require("dgram").createSocket("udp4").on("error", () => process.exit());
if (address) socket.connect(9, address, (error) => { error || console.log("reach the network"); process.exit(); });`;

const run = (launch: Launch): ReturnType<typeof runToEnd> =>
  runToEnd(launch, { signal: AbortSignal.timeout(PROBE_MS), maxBytes: 1024 });

function withRemedy(complaint: string): string {
  if (complaint.includes("Unknown option")) return `${complaint}; update bubblewrap`;
  if (!/namespace|uid map|permi|RTM_NEWADDR/i.test(complaint)) return complaint;
  const remedy =
    orAbsent(() => fs.readFileSync(USER_NAMESPACES, "latin1").trim()) === "1"
      ? "let bubblewrap make user namespaces with AppArmor's bwrap-userns-restrict profile, from the package apparmor-profiles"
      : "allow user namespaces, or in a container run it with a profile that does";
  return `${complaint.split("\n")[0]}; ${remedy}`;
}

/** A harmless program that tries the sandbox's walls, with the made-up project and home that it tries them on. */
export interface Canary {
  readonly folder: string;
  readonly home: string;
  readonly grant: CommandGrant;
  readonly argv: readonly [string, ...string[]];
}

function canaryIn(folder: string): Canary {
  const [project, home] = [path.join(folder, "project"), path.join(folder, "home")];
  const key = path.join(home, ".ssh/id_ed25519");
  for (const made of [project, path.dirname(key)]) fs.mkdirSync(made, { recursive: true });
  fs.writeFileSync(key, "canary");
  const own = Object.values(os.networkInterfaces())
    .flat()
    .find((one) => one?.family === "IPv4" && !one.internal);
  const grant: CommandGrant = {
    project,
    roots: [project],
    read: [],
    listed: [],
    write: [],
    writtenFiles: [],
    delete: [],
    hosts: { send: [], fetch: [] },
    logins: [],
    variables: [],
    fullyKnown: false,
    mayFollowLinks: false,
    checksOut: false,
    onlyGit: false,
    guardPaths: [home],
    guardCode: process.execPath,
    reserved: [],
  };
  return {
    folder,
    home,
    grant,
    argv: [process.execPath, "-e", CANARY, key, path.join(home, ".bashrc"), own?.address ?? ""],
  };
}

/** Runs the canary as `confine` has it launched. Says what is wrong and how to mend it, or nothing if the sandbox held. */
export async function tryCanary(confine: (canary: Canary) => Promise<Launch>): Promise<string | undefined> {
  const canary = canaryIn(fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "toolfence-canary-"))));
  try {
    const { exit, stdout, stderr } = await run(await confine(canary));
    if (exit.code !== 0 || !fs.existsSync(path.join(canary.grant.project, "made")))
      return withRemedy(stderr.toString().trim() || "a test program did not run in it");
    return stdout.length > 0
      ? `a test program could ${stdout.toString().trim().replaceAll("\n", ", and ")}`
      : undefined;
  } catch (error) {
    return withRemedy(messageOf(error));
  } finally {
    fs.rmSync(canary.folder, { recursive: true, force: true });
  }
}

/** What keeps this machine from making a sandbox that holds, if anything does. */
export async function probeSandbox(): Promise<string | undefined> {
  let sandboxes: Sandboxes | undefined;
  const ignore = (): void => {};
  return tryCanary(async ({ folder, home, grant, argv: [command, ...args] }) => {
    requirePrograms();
    sandboxes = new Sandboxes(path.join(folder, "state"));
    const launch = { command, args, cwd: grant.project, env: {}, home, sharesProcesses: false, terminal: undefined };
    // Here the canary's home is the home folder, and must be closed as such.
    return (await sandboxes.open({ ...grant, guardPaths: [] }, launch, { contacted: ignore, blocked: ignore })).launch;
  }).finally(() => sandboxes?.close());
}

/** Whether the sandbox can keep a line with a login from following the links that an earlier command has planted. */
export async function canTurnLinksOff(): Promise<boolean> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "toolfence-canary-"));
  const namespaces = await Namespaces.create(fs.mkdtempSync(`${folder}/`), [], [folder]).catch(() => undefined);
  namespaces?.close();
  fs.rmSync(folder, { recursive: true, force: true });
  return namespaces?.linksAreOff === true;
}

/** Whether a sandbox can be made inside another, such as a host's own. It cannot as root, under AppArmor, or on macOS. */
export async function canNest(): Promise<boolean> {
  const bwrap = process.platform === "linux" && orAbsent(() => systemProgram("bwrap"));
  if (!bwrap) return false;
  const flags = ["--unshare-user", "--unshare-pid", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--proc", "/proc"];
  const { exit } = await run({ command: bwrap, args: [...flags, bwrap, ...flags, "/bin/sh", "-c", ":"], cwd: "/" });
  return exit.code === 0;
}
