import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll } from "vitest";
import { StandInHost } from "../../scripts/stand-in-host.ts";
import { probeSandbox } from "../../src/sandbox/probe.ts";

/** Addresses that are kept for documentation, on an interface of the tests' own. */
export const [SCOPED, FETCH_ONLY, STRANGER] = ["198.51.100.1", "198.51.100.2", "198.51.100.3"];
export const KEY = "canary-key-93b1";

const obstacle = process.platform === "linux" ? await probeSandbox() : "they need Linux";
if (obstacle && process.env.CI && process.platform === "linux") throw new Error(`no sandbox: ${obstacle}`);
if (obstacle) console.warn(`skipping the sandbox's tests: ${obstacle}`);
export const canSandbox = obstacle === undefined;

/** A network that leads nowhere. `within` starts a program in it, and `close` ends it. */
export async function isolatedNetwork() {
  const asUser = process.getuid() !== 0;
  const addresses = [SCOPED, FETCH_ONLY, STRANGER].map((address) => `ip address add ${address} dev lo`);
  const setUp = ["PATH=$PATH:/usr/sbin:/sbin", "ip link set lo up", ...addresses, "echo", "cat"].join(" && ");
  const holder = spawn("unshare", [asUser ? "-rn" : "-n", "sh", "-c", setUp], { stdio: ["pipe", "pipe", "inherit"] });
  await once(holder.stdout, "data");
  const within = ["nsenter", "-t", String(holder.pid), "-n", ...(asUser ? ["-U", "--preserve-credentials"] : [])];
  return { within, close: () => holder.stdin.end() };
}

/** One host with the sandbox on, in a committed repository and a network of its own, for all the tests of a file. */
export function sandboxedHost(prepare: (host: StandInHost) => unknown = () => {}) {
  const shared = { host: undefined as StandInHost, within: [] as string[] };
  let network: Awaited<ReturnType<typeof isolatedNetwork>>;
  beforeAll(async () => {
    network = await isolatedNetwork();
    const host = new StandInHost(network.within);
    Object.assign(shared, { host, within: network.within });
    host.write("~/.ssh/id_ed25519", KEY);
    host.write(".gitignore", "node_modules\n.env\n");
    host.write("src/a.txt", "a\n");
    await prepare(host);
    host.sh("git init -qb main; git add -A; git commit -qm Start");
    await host.init();
    await host.tell("UserPromptSubmit", { prompt: "Fix the test." });
  });
  afterAll(async () => {
    await shared.host?.close();
    network?.close();
  });
  return shared;
}
