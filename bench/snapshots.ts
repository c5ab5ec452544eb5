// What snapshots add to a hook call when nothing has changed, as the ratio to the same call in an empty repository.
// Run `npm run build` first. Arguments: the numbers of files, by default 5000 and 50000.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const ROUNDS = 41;
const FILES_IN_A_FOLDER = 20;

const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tf-bench-")));
const env = { PATH: process.env.PATH, HOME: path.join(root, "home"), TOOLFENCE_HOME: path.join(root, "state") };
const launcher = path.resolve(import.meta.dirname, "../dist/toolfence.cjs");
fs.mkdirSync(env.HOME);

function repository(files: number): string {
  const cwd = path.join(root, `project-${files}`);
  execFileSync("git", ["init", "-q", cwd], { env });
  for (let index = 0; index < files; index++) {
    const folder = Math.floor(index / FILES_IN_A_FOLDER);
    const file = path.join(cwd, `src/part-${folder % 25}/module-${folder}/file-${index}.ts`);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, `export const value = ${index};\n`.repeat(100));
  }
  execFileSync("git", ["add", "-A"], { cwd, env });
  return cwd;
}

/** The times of the hook before and after one command, with `change` in between. */
function call(cwd: string, change = (): void => {}): number[] {
  const common = {
    session_id: cwd,
    cwd,
    tool_name: "Bash",
    tool_input: { command: "npm test" },
    tool_use_id: crypto.randomUUID(),
  };
  const hook = (event: object): number => {
    const start = performance.now();
    execFileSync(process.execPath, [launcher, "hook", "--host", "claude-code"], {
      cwd,
      env,
      input: JSON.stringify({ ...common, ...event }),
    });
    return performance.now() - start;
  };
  const before = hook({ hook_event_name: "PreToolUse" });
  change();
  return [before, hook({ hook_event_name: "PostToolUse", tool_response: { stdout: "ok" } })];
}

const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] as number;
const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

try {
  const empty = repository(0);
  call(empty);
  for (const files of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [5_000, 50_000]) {
    const cwd = repository(files);
    const first = sum(call(cwd));
    const rounds = Array.from({ length: ROUNDS }, () => [call(cwd), call(empty)] as const);
    const added = (pick: (times: number[]) => number): string =>
      `${(100 * (median(rounds.map(([full, bare]) => pick(full) / pick(bare))) - 1)).toFixed(0)}% (${median(rounds.map(([full]) => pick(full))).toFixed(0)} ms)`;
    const edits = Array.from({ length: 7 }, () =>
      sum(call(cwd, () => fs.appendFileSync(path.join(cwd, "notes.md"), "x"))),
    );
    console.log(
      `${files} files, nothing changed: before ${added(([ms = 0]) => ms)}, after ${added(([, ms = 0]) => ms)}, both ${added(sum)}`,
    );
    console.log(
      `  both hooks of the first call: ${first.toFixed(0)} ms; of one that changes a file: ${median(edits).toFixed(0)} ms`,
    );
  }
  console.log(`Node ${process.version}, ${os.availableParallelism()} cores, load ${os.loadavg()[0]?.toFixed(1)}`);
} finally {
  execFileSync(process.execPath, [launcher, "daemon", "stop"], { env });
  fs.rmSync(root, { recursive: true, force: true });
}
