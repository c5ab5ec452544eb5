import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { finished, pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { type Exit, type Launch, startProcess } from "./start.ts";

export interface RunLimits {
  /** Aborting it ends the program and all that it started. */
  readonly signal: AbortSignal;
  /** Of standard output. A program that writes more is ended. */
  readonly maxBytes: number;
}

export interface Finished {
  readonly exit: Exit;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
  /** Why we ended it, if we did. */
  readonly cutOff: "aborted" | "overflow" | undefined;
}

/** The rest of standard error is dropped. */
export const STDERR_BYTES = 64 * 1024;
const DRAIN_MS = 500;

/** Keeps the start of a stream and reads on, so that the writer never blocks. */
function keep(stream: Readable, limit: number, onOverflow?: () => void): () => Buffer {
  const chunks: Buffer[] = [];
  let size = 0;
  stream.on("data", (chunk: Buffer) => {
    if (size < limit) chunks.push(chunk);
    size += chunk.length;
    if (size > limit) onOverflow?.();
  });
  return () => Buffer.concat(chunks, Math.min(size, limit));
}

/** Runs a program to its end. Nothing that it started outlives it. */
export async function runToEnd(launch: Launch, { signal, maxBytes }: RunLimits, input?: Buffer): Promise<Finished> {
  const child = await startProcess(launch);
  let cutOff: Finished["cutOff"];
  const cut = (why: Finished["cutOff"]): void => {
    cutOff ??= why;
    void child.stop();
  };
  const abort = (): void => cut("aborted");
  const stdout = keep(child.stdout, maxBytes, () => cut("overflow"));
  const stderr = keep(child.stderr, STDERR_BYTES);
  const drained = Promise.allSettled([finished(child.stdout), finished(child.stderr)]);
  child.stdin.end(input);
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  const exit = await child.exited;
  signal.removeEventListener("abort", abort);
  await child.stop();
  // A descendant that escaped the tree may hold the pipes open for ever.
  await Promise.race([drained, sleep(DRAIN_MS, undefined, { ref: false })]);
  child.stdout.destroy();
  child.stderr.destroy();
  return { exit, stdout: stdout(), stderr: stderr(), cutOff };
}

const TIME_LIMIT_MS = 5 * 60_000;

/**
 * Runs a trusted program that starts nothing lasting and ends with its input, so that it needs no watchdog. The input
 * is read only as fast as the program takes it. Rejects only if the program cannot be started.
 */
export async function runPlainly(
  { command, args, cwd, env }: Launch,
  input: Iterable<string | Buffer>,
): Promise<{ succeeded: boolean; stdout: Buffer; stderr: string }> {
  const child = spawn(command, args, { cwd, env, windowsHide: true });
  await once(child, "spawn");
  const timer = setTimeout(() => child.kill(), TIME_LIMIT_MS);
  // A closed input means that it has failed, which its status says.
  const written = pipeline(input, child.stdin).catch(() => {});
  const [[code], stdout, stderr] = await Promise.all([
    once(child, "close"),
    buffer(child.stdout),
    text(child.stderr),
    written,
  ]);
  clearTimeout(timer);
  return { succeeded: code === 0, stdout, stderr };
}
