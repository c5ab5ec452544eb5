import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { fileURLToPath } from "node:url";

export const beside = (file: string): string => fileURLToPath(new URL(file, import.meta.url));
export const COMMAND = beside("../../dist/toolfence.cjs");
const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tf-bench-")));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));

export interface Place {
  readonly cwd: string;
  readonly env: { readonly PATH?: string; readonly HOME: string; readonly TOOLFENCE_HOME: string };
}

/** A project with an empty home and state folder of its own. */
export function place(files: Readonly<Record<string, string>> = {}): Place {
  const root = fs.mkdtempSync(path.join(scratch, "p"));
  const [cwd, home] = [path.join(root, "project"), path.join(root, "home")];
  for (const folder of [cwd, home]) fs.mkdirSync(folder);
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
    fs.writeFileSync(path.join(cwd, name), text);
  }
  return { cwd, env: { PATH: process.env.PATH, HOME: home, TOOLFENCE_HOME: path.join(root, "state") } };
}

/** Runs Node to its end. Status 1 means findings; anything else is a fault, whose time must not count. */
export function run(args: readonly string[], where: Place, input?: string): string {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    ...where,
    input,
    encoding: "utf8",
    maxBuffer: 1 << 29,
  });
  if (status !== 0 && status !== 1) throw new Error(`${args.join(" ")} ended with ${status}: ${stderr}`);
  return stdout;
}

export interface Connection {
  readonly pid: number;
  request(method: string, params: object): Promise<string>;
  call(tool: string, text: string): Promise<void>;
  close(): Promise<unknown>;
}

export async function connect(args: readonly string[], where: Place): Promise<Connection> {
  const child = spawn(process.execPath, args, { ...where, stdio: ["pipe", "pipe", "inherit"] });
  const waiting: ((line: string) => void)[] = [];
  let id = 0;
  readline.createInterface({ input: child.stdout }).on("line", (line) => waiting.shift()?.(line));
  const request = (method: string, params: object): Promise<string> => {
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: id++, method, params })}\n`);
    return new Promise((resolve) => waiting.push(resolve));
  };
  const call = async (name: string, text: string): Promise<void> => {
    const line = await request("tools/call", { name, arguments: { text } });
    if (!line.endsWith(`${text.slice(-20)}"}]}}`)) throw new Error(`the call did not run: ${line.slice(0, 300)}`);
  };
  await request("initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  });
  const close = (): Promise<unknown> => {
    child.stdin.end();
    return once(child, "close");
  };
  return { pid: child.pid as number, request, call, close };
}

export const median = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

/** Each arm's median in milliseconds. The arms take turns, so that the machine's moods fall on all; the first sixth warms up. */
export async function race(arms: readonly (() => unknown)[], rounds: number, turn = 1): Promise<number[]> {
  const times = arms.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, arm] of arms.entries()) {
      for (let step = 0; step < turn; step++) {
        const start = performance.now();
        await arm();
        if (round >= rounds / 6) times[index]?.push(performance.now() - start);
      }
    }
  }
  return times.map(median);
}

export function report(work: string, [ours = 0, baseline = 0]: readonly number[], against: string): void {
  const shown = (ms: number): string => `${ms.toFixed(ms < 10 ? 3 : 0)} ms`;
  console.log(`${work}: ${shown(ours)}; ${against}: ${shown(baseline)}; ${(ours / baseline).toFixed(2)}x`);
}
