import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Transform, Writable } from "node:stream";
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

/** Resolves once all has been written. If our reader leaves, the program finds that its own has. */
function copy(from: Readable, filter: Transform, to: Writable): Promise<unknown> {
  return new Promise((resolve) => {
    for (const stream of [from, filter, to]) stream.on("error", () => resolve(from.destroy()));
    filter.once("end", () => (to.writableLength > 0 ? to.write("", resolve) : resolve(undefined)));
    from.pipe(filter).pipe(to, { end: false });
  });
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
  const copied = (["stdout", "stderr"] as const).map((name) => {
    const [from, filter] = [child[name], filters[name]];
    return from && filter && copy(from, filter, process[name]);
  });
  const exit = await exited;
  if (leavesJobs) tree.release();
  else await tree.end(() => {}, 0);
  await Promise.all(copied);
  return { ...exit, forwarded };
}
