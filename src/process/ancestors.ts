import fs from "node:fs/promises";
import { runToEnd } from "./run.ts";

export interface RunningCommand {
  readonly words: readonly string[];
  /** False where the words were split at spaces, so that one argument may pass for several. */
  readonly isExact: boolean;
}

type Described = RunningCommand & { readonly parent: number };

async function fromProc(pid: number): Promise<Described> {
  const [line, status] = [
    await fs.readFile(`/proc/${pid}/cmdline`, "utf8"),
    await fs.readFile(`/proc/${pid}/status`, "utf8"),
  ];
  return { words: line.split("\0"), isExact: true, parent: Number(/^PPid:\s*(\d+)/m.exec(status)?.[1]) };
}

async function fromPs(pid: number): Promise<Described> {
  const launch = { command: "/bin/ps", args: ["-ww", "-o", "ppid=,args=", "-p", String(pid)] };
  const { stdout } = await runToEnd(launch, { signal: AbortSignal.timeout(2_000), maxBytes: 1 << 20 });
  const [parent, ...words] = stdout.toString().trim().split(/\s+/);
  return { words, isExact: false, parent: Number(parent) };
}

/** The command lines of a process and of those above it, nearest first, as far as the system shows them. */
export async function commandsAbove(pid: number, count: number, platform: NodeJS.Platform): Promise<RunningCommand[]> {
  if (count === 0 || !(pid > 0) || platform === "win32") return [];
  const found = await (platform === "linux" ? fromProc(pid) : fromPs(pid)).catch(() => undefined);
  return found ? [found, ...(await commandsAbove(found.parent, count - 1, platform))] : [];
}
