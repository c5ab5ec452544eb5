// Plays Claude Code's part after a real `init`, in a home and a project of its own: the hooks, and the shell prefix.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { shellWord } from "../src/text/words.ts";

export const TOOLFENCE = path.resolve(import.meta.dirname, "../dist/toolfence.cjs");

export interface Ran {
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface Outcome extends Ran {
  /** The hook's question or refusal, if it had one. */
  readonly stopped?: string | undefined;
}

export class StandInHost {
  readonly root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tf-")));
  readonly cwd = path.join(this.root, "project");
  readonly home = path.join(this.root, "home");
  readonly session = randomUUID();
  readonly env: NodeJS.ProcessEnv;
  /** Goes before every program that is started, as `nsenter` would. */
  readonly #within: readonly string[];
  #hook = "";

  constructor(within: readonly string[] = [], env: NodeJS.ProcessEnv = {}) {
    this.#within = within;
    this.env = { PATH: process.env.PATH, HOME: this.home, CLAUDE_PROJECT_DIR: this.cwd, NO_COLOR: "1", ...env };
    fs.mkdirSync(this.cwd);
    this.write("~/.gitconfig", "[user]\nname = dev\nemail = dev@example.com\n");
  }

  path(name: string): string {
    return path.resolve(this.cwd, name.replace(/^~/, this.home));
  }

  write(name: string, content: string, mode = 0o644): void {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content, { mode });
  }

  read(name: string): string | undefined {
    return fs.existsSync(this.path(name)) ? fs.readFileSync(this.path(name), "utf8") : undefined;
  }

  /** As the person would run it, outside any sandbox. */
  sh(line: string): string {
    const [program, ...args] = [...this.#within, "sh", "-ec", line];
    return execFileSync(program as string, args, { cwd: this.cwd, env: this.env, encoding: "utf8", stdio: "pipe" });
  }

  start(argv: readonly string[], input = ""): ChildProcess & { readonly ran: Promise<Ran> } {
    const [program, ...args] = [...this.#within, ...argv];
    const child = spawn(program as string, args, { cwd: this.cwd, env: this.env });
    child.stdin.on("error", () => {}).end(input);
    const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return Object.assign(child, { ran: ended.then(([stdout, stderr, [status]]) => ({ stdout, stderr, status })) });
  }

  toolfence(...args: string[]): Promise<Ran> {
    return this.start([process.execPath, TOOLFENCE, ...args]).ran;
  }

  async init(...flags: string[]): Promise<Ran> {
    const ran = await this.toolfence("init", "--yes", "--host", "claude-code", ...flags);
    const { env, hooks } = JSON.parse(this.read("~/.claude/settings.json") ?? "{}");
    Object.assign(this.env, { CLAUDE_CODE_SHELL_PREFIX: undefined, CLAUDE_CODE_SESSION_ID: this.session }, env);
    this.#hook = hooks.PreToolUse[0].hooks[0].command;
    return ran;
  }

  /** Claude Code starts hooks, servers and the agent's commands alike in this way. */
  shell(line: string, input?: string): ReturnType<StandInHost["start"]> {
    const prefix = this.env.CLAUDE_CODE_SHELL_PREFIX;
    return this.start(prefix ? [prefix, line] : ["bash", "--norc", "-c", line], input);
  }

  async tell(event: string, fields: object): Promise<Record<string, string | undefined>> {
    const common = { session_id: this.session, cwd: this.cwd, permission_mode: "default", hook_event_name: event };
    const { status, stdout, stderr } = await this.shell(this.#hook, JSON.stringify({ ...common, ...fields })).ran;
    if (status !== 0) throw new Error(`the hook ended with ${status}: ${stderr}`);
    return JSON.parse(stdout || "{}").hookSpecificOutput ?? {};
  }

  /** Has a command judged, and runs it unless it is stopped. With `yes`, the person approves it if asked. */
  async bash(command: string, { yes = false } = {}): Promise<Outcome> {
    const call = { tool_name: "Bash", tool_input: { command }, tool_use_id: randomUUID() };
    const { permissionDecision, permissionDecisionReason: stopped } = await this.tell("PreToolUse", call);
    if (stopped && !(yes && permissionDecision === "ask")) return { stopped, status: null, stdout: "", stderr: "" };
    const { status, stdout, stderr } = await this.shell(command).ran;
    if (status === 0) await this.tell("PostToolUse", { ...call, tool_response: { stdout, stderr } });
    else await this.tell("PostToolUseFailure", { ...call, error: `Exit code ${status}\n${stdout}${stderr}` });
    return { stopped, status, stdout, stderr };
  }

  /** Runs a script that the guard has had no way to read. */
  program(script: string, ...words: string[]): Promise<Outcome> {
    const name = `program-${randomUUID().slice(0, 8)}`;
    const encoded = Buffer.from(script).toString("base64");
    this.write(`node_modules/${name}`, `#!/bin/sh\neval "$(echo ${encoded} | base64 -d)"\n`, 0o755);
    return this.bash([`node_modules/${name}`, ...words.map(shellWord)].join(" "));
  }

  async close(): Promise<void> {
    await this.toolfence("daemon", "stop");
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
