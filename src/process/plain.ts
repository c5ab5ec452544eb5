import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer, text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Launch } from "./start.ts";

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
