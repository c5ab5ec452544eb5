import { spawn } from "node:child_process";
import { once } from "node:events";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Exit, Launch } from "./start.ts";
import { ProcessTree } from "./tree.ts";

const FORWARDED = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGWINCH", "SIGCONT"] as const;
const DRAIN_MS = 200;

export interface AttachedExit extends Exit {
  /** The signals that we got, and passed on. */
  readonly forwarded: ReadonlySet<NodeJS.Signals>;
}

/**
 * Runs a program on our own streams, passes our signals on to it, and ends it if we die. With `onStderr`, its standard
 * error goes through us, and is heard on the way.
 */
export async function runAttached(
  { command, args, cwd, env }: Launch,
  onStderr?: (chunk: Buffer) => void,
): Promise<AttachedExit> {
  const child = spawn(command, args, { cwd, env, detached: true, stdio: [0, 1, onStderr ? "pipe" : 2] });
  const exited = new Promise<Exit>((resolve) => child.once("exit", (code, signal) => resolve({ code, signal })));
  await once(child, "spawn");
  const tree = new ProcessTree(child.pid as number, exited);
  const forwarded = new Set<NodeJS.Signals>();
  for (const signal of FORWARDED) {
    process.on(signal, () => {
      forwarded.add(signal);
      void tree.signalInnerGroup(signal);
    });
  }
  // A process in a session of its own ignores the terminal's stop signal.
  process.on("SIGTSTP", () => void tree.signalInnerGroup("SIGSTOP").then(() => process.kill(process.pid, "SIGSTOP")));
  if (onStderr) child.stderr?.on("data", onStderr).pipe(process.stderr);
  const exit = await exited;
  if (child.stderr) await Promise.race([finished(child.stderr), sleep(DRAIN_MS, undefined, { ref: false })]);
  return { ...exit, forwarded };
}
