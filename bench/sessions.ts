// How often recorded coding sessions are interrupted, with the settings that `init` writes. No command is run.
// Usage: tsx bench/sessions.ts SESSIONS.jsonl [--no-sandbox] [--show]
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";

type RecordedEvent = { readonly cwd?: string } & (
  | { readonly type: "prompt"; readonly text: string }
  | { readonly type: "call"; readonly tool: string; readonly input: Record<string, unknown>; readonly output: unknown }
);

interface RecordedSession {
  readonly id: string;
  readonly remote: string | undefined;
  readonly files: readonly string[];
  readonly events: readonly RecordedEvent[];
}

interface HookAnswer {
  readonly permissionDecision?: string;
  readonly permissionDecisionReason?: string;
  readonly updatedInput?: object;
}

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { "no-sandbox": { type: "boolean" }, show: { type: "boolean" } },
});
const COMMAND = path.resolve(JSON.parse(fs.readFileSync("package.json", "utf8")).bin.toolfence);
// Not in the temporary folder, which is in every scope.
const ROOT = fs.realpathSync(fs.mkdtempSync("/var/tmp/toolfence-sessions-"));
const [PROJECT, HOME, TMP] = ["project", "home", "tmp"].map((name) => path.join(ROOT, name)) as [
  string,
  string,
  string,
];
Object.assign(process.env, {
  HOME,
  TMPDIR: TMP,
  TOOLFENCE_HOME: path.join(ROOT, "state"),
  CLAUDE_PROJECT_DIR: PROJECT,
});
// Loaded only now, since the home folder is read on loading.
const { userConfigFile } = await import("../src/config/locations.ts");
const { HookDoor } = await import("../src/doors/hook/door.ts");
const { invocationOf } = await import("../src/doors/hook/protocol.ts");

function create(file: string, content = ""): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
}

const fileOf = (event: RecordedEvent): string =>
  event.type === "call" ? path.resolve(PROJECT, event.cwd ?? ".", String(event.input.file_path ?? "/")) : "/";
const isProjectFile = (file: string): boolean => file.startsWith(`${PROJECT}/`) && !file.includes("/.git/");

/** A recording holds no files, so those that it opens before it writes them are committed, empty. */
function setUp({ files, events, remote }: RecordedSession): void {
  for (const name of fs.readdirSync(ROOT)) fs.rmSync(path.join(ROOT, name), { recursive: true });
  for (const folder of [PROJECT, TMP]) fs.mkdirSync(folder);
  create(path.join(HOME, ".gitconfig"), "[user]\nname = dev\nemail = dev@example.com\n");
  create(path.join(HOME, ".claude/settings.json"), "{}\n");
  const firstUse = new Map(events.toReversed().map((event) => [fileOf(event), event.type === "call" && event.tool]));
  const opened = [...firstUse].flatMap(([file, tool]) => (tool === "Write" ? [] : [file]));
  const all = [...files.map((name) => path.join(PROJECT, name)), ...opened].filter(isProjectFile);
  for (const file of all) if (!all.some((other) => other.startsWith(`${file}/`))) create(file);
  const run = (program: string, ...args: string[]): unknown =>
    execFileSync(program, args, { cwd: PROJECT, stdio: "pipe" });
  run("git", "init", "-qb", "main");
  run("git", "add", "-A");
  run("git", "commit", "-qm", "Start", "--allow-empty");
  if (remote) run("git", "remote", "add", "origin", `https://github.com/${remote}.git`);
  run(
    process.execPath,
    COMMAND,
    "init",
    "--yes",
    "--host",
    "claude-code",
    ...(flags["no-sandbox"] ? ["--no-sandbox"] : []),
  );
  Object.assign(process.env, JSON.parse(fs.readFileSync(path.join(HOME, ".claude/settings.json"), "utf8")).env);
}

/** Every recorded call did run, so each question is answered yes. Returns the stops. */
async function replay(session: RecordedSession): Promise<string[]> {
  const door = new HookDoor();
  const tell = async (hook_event_name: string, fields: object): Promise<HookAnswer> => {
    const event = { session_id: session.id, cwd: PROJECT, permission_mode: "default", hook_event_name, ...fields };
    const { status, stdout, stderr } = await door.answer(
      Buffer.from(JSON.stringify(event)),
      invocationOf({ host: "claude-code", config: userConfigFile() }),
    );
    if (status !== 0) return { permissionDecision: "deny", permissionDecisionReason: stderr };
    return JSON.parse(stdout || "{}").hookSpecificOutput ?? {};
  };
  const stops: string[] = [];
  await tell("SessionStart", { source: "startup" });
  for (const [index, event] of session.events.entries()) {
    if (event.type === "prompt") {
      await tell("UserPromptSubmit", { prompt: event.text });
      continue;
    }
    const call = {
      tool_name: event.tool,
      tool_input: event.input,
      tool_use_id: randomUUID(),
      cwd: event.cwd ?? PROJECT,
    };
    const {
      permissionDecision: decision,
      permissionDecisionReason: reason,
      updatedInput,
    } = await tell("PreToolUse", call);
    if (decision === "ask" || decision === "deny") {
      const shown = JSON.stringify(event.input.command ?? event.input.file_path ?? event.input).slice(0, 400);
      stops.push(
        `${session.id}:${index} ${event.tool} ${shown}\n    ${decision}: ${reason?.trim()}`.replaceAll(ROOT, ""),
      );
    }
    if (decision === "deny") continue;
    if (event.tool === "Write" && isProjectFile(fileOf(event)) && !fs.existsSync(fileOf(event))) create(fileOf(event));
    await tell("PostToolUse", { ...call, tool_input: updatedInput ?? event.input, tool_response: event.output });
  }
  await door.close();
  return stops;
}

const sessions = fs
  .readFileSync(positionals[0] ?? "sessions.jsonl", "utf8")
  .replaceAll("{PROJECT}", PROJECT)
  .replaceAll("{HOME}", HOME)
  .replaceAll("{TMP}", TMP)
  .split("\n")
  .filter(Boolean)
  .map((line): RecordedSession => JSON.parse(line));
const counts: number[] = [];
try {
  for (const session of sessions) {
    setUp(session);
    const stops = await replay(session);
    counts.push(stops.length);
    if (flags.show) for (const stop of stops) console.log(stop);
  }
} finally {
  fs.rmSync(ROOT, { recursive: true, force: true });
}
const calls = sessions.flatMap(({ events }) => events).filter(({ type }) => type === "call").length;
const stops = counts.reduce((sum, count) => sum + count, 0);
const quiet = counts.filter((count) => count === 0).length;
console.log(`${((100 * stops) / calls).toFixed(2)} stops in 100 calls (${stops} in ${calls})`);
console.log(`No stop in ${quiet} of ${sessions.length} sessions`);
