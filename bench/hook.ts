// A hook call's time from spawn to exit, beside that of a bare Node start. Run `npm run build` first.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const ROUNDS = 61;
const COMMANDS = { passes: "git status && npm test 2>&1 | tail -20", asks: "cat ~/.ssh/id_rsa" };

const root = fs.mkdtempSync(path.join(os.tmpdir(), "tf-bench-"));
const [cwd, HOME, TOOLFENCE_HOME] = ["project", "home", "state"].map((name) => path.join(root, name));
fs.mkdirSync(cwd as string);
const launcher = path.resolve(import.meta.dirname, "../dist/toolfence.cjs");

function timed(args: readonly string[], input?: string): number {
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, args, { cwd, input, env: { HOME, TOOLFENCE_HOME } });
  if (status !== 0) throw new Error(String(stderr));
  return performance.now() - start;
}

function hook(command: string, ...flags: string[]): number {
  const event = { session_id: "s", cwd, hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command } };
  return timed([launcher, "hook", "--host", "claude-code", ...flags], JSON.stringify(event));
}

const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] as number;

function report(name: string, rounds: number, call: () => number): void {
  const pairs = Array.from({ length: rounds }, () => [call(), timed(["-e", "0"])] as const);
  const ratio = median(pairs.map(([ours, bare]) => ours / bare));
  console.log(`${name}: ${ratio.toFixed(2)} times node -e 0 (${median(pairs.map(([ours]) => ours)).toFixed(0)} ms)`);
}

const stop = (): number => timed([launcher, "daemon", "stop"]);
try {
  report("first call", 5, () => {
    stop();
    return hook(COMMANDS.passes);
  });
  for (const [name, command] of Object.entries(COMMANDS)) report(`warm call that ${name}`, ROUNDS, () => hook(command));
  report("--no-daemon", 5, () => hook(COMMANDS.passes, "--no-daemon"));
  console.log(`Node ${process.version}, ${os.availableParallelism()} cores, load ${os.loadavg()[0]?.toFixed(1)}`);
} finally {
  stop();
  fs.rmSync(root, { recursive: true, force: true });
}
