import { type ChildProcess, execFile, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const GRACE_MS = 1000;
const POLL_MS = 20;

const output = (command: string, args: readonly string[]): Promise<string> =>
  new Promise((resolve) => execFile(command, args, { windowsHide: true }, (_error, stdout) => resolve(stdout)));

/** Whether the group was there to be signalled. */
function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** The root's group, and the groups of descendants that left it, as browsers do. */
async function groupsUnder(root: number): Promise<number[]> {
  const table = await output("/bin/ps", ["-A", "-o", "pid=,ppid=,pgid="]);
  const rows = table.split("\n").map((row) => row.trim().split(/\s+/).map(Number) as [number, number, number]);
  const members = new Set(rows.filter(([, , group]) => group === root).map(([pid]) => pid));
  for (const member of members) for (const [pid, parent] of rows) if (parent === member) members.add(pid);
  return [...new Set([root, ...rows.filter(([pid]) => members.has(pid)).map(([, , group]) => group)])];
}

/** Ends the group if we die without doing so, even by SIGKILL: the system then closes this shell's input. */
function startWatchdog(group: number): ChildProcess {
  const script = 'read _; kill -s TERM -- "-$0" || exit; sleep 1; kill -s KILL -- "-$0"';
  const watchdog = spawn("/bin/sh", ["-c", script, String(group)], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // An image with no shell goes without; an orderly end still reaches the whole tree.
  watchdog.on("error", () => {}).unref();
  (watchdog.stdin as Socket).unref();
  return watchdog;
}

/** A process that leads its own group, with everything that it starts. */
export class ProcessTree {
  readonly #root: number;
  readonly #exited: Promise<unknown>;
  readonly #watchdog: ChildProcess | undefined;
  #running = true;

  constructor(root: number, exited: Promise<unknown>) {
    this.#root = root;
    this.#exited = exited.then(() => {
      this.#running = false;
      // An empty group's number may be given to a stranger.
      if (!signalGroup(root, 0)) this.#watchdog?.kill();
    });
    this.#watchdog = process.platform === "win32" ? undefined : startWatchdog(root);
  }

  /** Signals the root's group or, with `inner`, the first group that a descendant started, as a sandbox does. */
  async signal(signal: NodeJS.Signals, inner: boolean): Promise<void> {
    const [, group = this.#root] = inner ? await groupsUnder(this.#root) : [];
    signalGroup(group, signal);
  }

  /** Lets what is left of the tree outlive us. */
  release(): void {
    this.#watchdog?.kill();
  }

  async end(askToLeave: () => void, patience: number): Promise<void> {
    if (this.#watchdog?.killed) return;
    // Descendants are listed first: once their parent has gone, nothing ties them to it.
    let groups = this.#watchdog ? await groupsUnder(this.#root) : [];
    askToLeave();
    await Promise.race([this.#exited, sleep(patience, undefined, { ref: false })]);
    if (!this.#watchdog && this.#running) await output("taskkill", ["/pid", String(this.#root), "/T", "/F"]);
    groups = groups.filter((group) => signalGroup(group, "SIGTERM"));
    for (let waited = 0; groups.length > 0 && waited < GRACE_MS; waited += POLL_MS) {
      await sleep(POLL_MS);
      groups = groups.filter((group) => signalGroup(group, 0));
    }
    for (const group of groups) signalGroup(group, "SIGKILL");
    this.#watchdog?.kill();
  }
}
