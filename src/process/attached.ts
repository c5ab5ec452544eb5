import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Transform } from "node:stream";
import { pipeline } from "node:stream/promises";
import { withDescriptors } from "./descriptors.ts";
import type { Exit, Launch } from "./start.ts";
import { ProcessTree } from "./tree.ts";

const FORWARDED = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGWINCH", "SIGCONT"] as const;

export interface AttachedLaunch extends Launch {
  /** Whether it starts the real command in a process group of its own, which signals must then go to. */
  readonly isWrapper?: boolean;
  /** Whether what it leaves running may live on. */
  readonly leavesJobs?: boolean;
}

export interface AttachedExit extends Exit {
  /** The signals that we got, and passed on. */
  readonly forwarded: ReadonlySet<NodeJS.Signals>;
}

/** Runs a program on our own streams, or through these filters. It gets our signals, and ends if we die. */
export async function runAttached(
  { command, args, cwd, env, descriptors, isWrapper = false, leavesJobs }: AttachedLaunch,
  filters: Readonly<Partial<Record<"stdout" | "stderr", Transform>>>,
): Promise<AttachedExit> {
  const stdio = [0, filters.stdout ? "pipe" : 1, filters.stderr ? "pipe" : 2] as const;
  const child = withDescriptors(descriptors, (more) =>
    spawn(command, args, { cwd, env, detached: true, stdio: [...stdio, ...more] }),
  );
  const exited = new Promise<Exit>((resolve) => child.once("exit", (code, signal) => resolve({ code, signal })));
  await once(child, "spawn");
  const tree = new ProcessTree(child.pid as number, exited);
  const forwarded = new Set<NodeJS.Signals>();
  for (const signal of FORWARDED) {
    process.on(signal, () => {
      forwarded.add(signal);
      void tree.signal(signal, isWrapper);
    });
  }
  // A process in a session of its own ignores the terminal's stop signal.
  process.on("SIGTSTP", () => void tree.signal("SIGSTOP", isWrapper).then(() => process.kill(process.pid, "SIGSTOP")));
  const copies = (["stdout", "stderr"] as const).map((name) => {
    const [from, filter] = [child[name], filters[name]];
    const flush = (): Promise<unknown> => new Promise((resolve) => process[name].write("", resolve));
    return from && filter && pipeline(from, filter, process[name], { end: false }).then(flush);
  });
  const copied = Promise.allSettled(copies);
  const exit = await exited;
  if (leavesJobs) tree.release();
  else await tree.end(() => {}, 0);
  await copied;
  return { ...exit, forwarded };
}
