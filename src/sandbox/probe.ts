import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { runToEnd } from "../process/run.ts";
import type { Launch } from "../process/start.ts";
import { messageOf } from "../text/failure.ts";
import { systemProgram } from "./bubblewrap.ts";
import type { CommandGrant } from "./grant.ts";
import { orMissing } from "./profile.ts";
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
  if (!/namespace|uid map|permi|RTM_NEWADDR/i.test(complaint)) return complaint;
  const remedy =
    orMissing(() => fs.readFileSync(USER_NAMESPACES, "latin1").trim()) === "1"
      ? "let bubblewrap make user namespaces with AppArmor's bwrap-userns-restrict profile, from the package apparmor-profiles"
      : "allow user namespaces, or in a container run it with a profile that does";
  return `${complaint.split("\n")[0]}; ${remedy}`;
}

async function runCanary(folder: string, sandboxes: Sandboxes): Promise<string | undefined> {
  const [project, home] = [path.join(folder, "project"), path.join(folder, "home")];
  const key = path.join(home, ".ssh/id_ed25519");
  for (const made of [project, path.dirname(key)]) fs.mkdirSync(made, { recursive: true });
  fs.writeFileSync(key, "canary");
  const own = Object.values(os.networkInterfaces())
    .flat()
    .find((one) => one?.family === "IPv4" && !one.internal);
  const grant: CommandGrant = {
    ...{ project, roots: [project], read: [], write: [], delete: [], logins: [], variables: [], reserved: [] },
    ...{ hosts: { send: [], fetch: [] }, fullyKnown: false, onlyGit: false },
    ...{ guardPaths: [path.join(folder, "state")], guardCode: process.execPath },
  };
  const args = ["-e", CANARY, key, path.join(home, ".bashrc"), own?.address ?? ""];
  const command = { command: process.execPath, args, cwd: project, env: { HOME: home }, home };
  const ignore = (): void => {};
  const { launch } = await sandboxes.open(
    grant,
    { ...command, sharesProcesses: false, terminal: undefined },
    { contacted: ignore, blocked: ignore },
  );
  const { exit, stdout, stderr } = await run(launch);
  if (exit.code !== 0 || !fs.existsSync(path.join(project, "made")))
    return stderr.toString().trim() || "a test program did not run in it";
  return stdout.length > 0 ? `a test program could ${stdout.toString().trim().replaceAll("\n", ", and ")}` : undefined;
}

/** Runs a canary in a sandbox of its own. Says what is wrong and how to mend it, or nothing if the sandbox holds. */
export async function probeSandbox(): Promise<string | undefined> {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "toolfence-probe-")));
  const sandboxes = new Sandboxes(path.join(folder, "state"));
  try {
    const problem = await runCanary(folder, sandboxes).catch(messageOf);
    return problem && withRemedy(problem);
  } finally {
    sandboxes.close();
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/** Whether a sandbox can be made inside another, such as a host's own. It cannot as root, under AppArmor, or on macOS. */
export async function canNest(): Promise<boolean> {
  const bwrap = process.platform === "linux" && orMissing(() => systemProgram("bwrap"));
  if (!bwrap) return false;
  const flags = ["--unshare-user", "--unshare-pid", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--proc", "/proc"];
  const { exit } = await run({ command: bwrap, args: [...flags, bwrap, ...flags, "/bin/sh", "-c", ":"], cwd: "/" });
  return exit.code === 0;
}
