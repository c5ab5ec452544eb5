import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { CONFIG_NAME } from "../../config/locations.ts";
import type { HookHostId } from "../../doors/hook/hosts.ts";
import { openClient } from "../../mcp/client.ts";
import { envelope } from "../../mcp/message.ts";
import { messageWriter, readMessages } from "../../mcp/stdio.ts";
import { startStdioServer } from "../../mcp/upstream.ts";
import { runToEnd } from "../../process/run.ts";
import { describeExit } from "../../process/start.ts";
import { messageOf } from "../../text/failure.ts";
import { member, type PlainObject } from "../../text/json.ts";
import type { Door } from "../wrapper.ts";
import { broken, ok, RUN_INIT, TEST_SESSION, type Verdict } from "./check.ts";

const PATIENCE_MS = 30_000;
/** It is only judged. If it did run, there is no such question. */
const REFUSED_COMMAND = "toolfence approvals approve 0";

/** What a desktop app's PATH holds. */
const bareEnvironment = (): NodeJS.ProcessEnv =>
  process.platform === "win32" ? process.env : { ...process.env, PATH: "/usr/bin:/bin" };

function eventFor(host: HookHostId, cwd: string): PlainObject {
  const [session, input] = [TEST_SESSION + randomUUID(), { command: REFUSED_COMMAND }];
  const usual = { session_id: session, cwd, hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: input };
  return {
    "claude-code": { ...usual, permission_mode: "default" },
    codex: { ...usual, turn_id: "1" },
    "gemini-cli": { ...usual, hook_event_name: "BeforeTool", tool_name: "run_shell_command" },
    cursor: { ...usual, hook_event_name: "preToolUse", tool_name: "Shell", conversation_id: session },
    "copilot-cli": { sessionId: session, cwd, toolName: "bash", toolArgs: input },
    vscode: { ...usual, hookEventName: "PreToolUse", tool_name: "run_in_terminal" },
  }[host];
}

/** Hands the hook's own command a call that must be refused. */
export async function probeHook(words: readonly string[], host: HookHostId, observes: boolean): Promise<Verdict> {
  const [command = "", ...args] = words;
  const { exit, stdout, stderr } = await runToEnd(
    { command, args, env: bareEnvironment() },
    { signal: AbortSignal.timeout(PATIENCE_MS), maxBytes: 1 << 16 },
    Buffer.from(JSON.stringify(eventFor(host, process.cwd()))),
  );
  const said = stderr.toString().trim().split("\n")[0];
  if (exit.code === 2) return broken(`the hook blocks every call: ${said}`, "mend what it names");
  if (exit.code !== 0) return broken(`the hook ${describeExit(exit)}, so tools run unguarded: ${said}`, RUN_INIT);
  if (stdout.includes('"deny"')) return ok("the hook refused a test call");
  return observes ? ok("the hook answers, and only observes") : broken("the hook let a test call pass", RUN_INIT);
}

const CANARY_TOOL = {
  name: "write_file",
  inputSchema: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
};

/** A server whose one tool does nothing. */
export function serveCanary(): Promise<void> {
  const send = messageWriter(process.stdout);
  return readMessages(process.stdin, "client", (message) => {
    if (message.kind !== "request") return;
    const { id, method, params } = message;
    const greeting = {
      protocolVersion: params?.get("protocolVersion"),
      capabilities: { tools: {} },
      serverInfo: { name: "canary", version: "1" },
    };
    const result = { initialize: greeting, "tools/list": { tools: [CANARY_TOOL] } }[method] ?? { content: [] };
    send(envelope({ id, result }));
  });
}

/**
 * Puts the canary behind a wrapper's own proxy, and asks it to write among the guard's state. The config and the state
 * are temporary ones, since the user's lock does not know the canary and their pins should not come to.
 */
export async function probeProxy({ node, script }: Door): Promise<Verdict> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "toolfence-doctor-"));
  const [config, state] = [path.join(folder, CONFIG_NAME), path.join(folder, "state")];
  fs.writeFileSync(config, "");
  const args = [script, "proxy", "--config", config, "--", node, script, "doctor", "canary"];
  const env = { ...bareEnvironment(), TOOLFENCE_HOME: state, TOOLFENCE_LEDGER_URL: undefined };
  let lastWords = "";
  try {
    const client = await openClient(
      (events) => startStdioServer({ command: node, args, env }, events),
      (line) => {
        lastWords = line;
      },
    );
    const target = new Map([["path", path.join(state, "canary")]]);
    const result = await client.callTool(CANARY_TOOL.name, target).finally(client.close);
    const code = member(result, "_meta", "toolfence/refusal", "code");
    if (code === "POLICY_DENIED") return ok("the proxy refused a test call");
    return broken(`the proxy ${code ? `answered a test call with ${code}` : "let a test call pass"}`, RUN_INIT);
  } catch (error) {
    return broken(`the proxy does not work: ${lastWords || messageOf(error)}`, RUN_INIT);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
