import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { CONFIG_NAME } from "../../config/locations.ts";
import { TEST_SESSION, testVerdict } from "../../doors/hook/protocol.ts";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { openClient } from "../../mcp/client.ts";
import { envelope } from "../../mcp/message.ts";
import { messageWriter, readMessages } from "../../mcp/stdio.ts";
import { startStdioServer } from "../../mcp/upstream.ts";
import { runToEnd } from "../../process/run.ts";
import { describeExit } from "../../process/start.ts";
import { messageOf } from "../../text/failure.ts";
import { type Json, member } from "../../text/json.ts";
import type { OwnCommand } from "../own-command.ts";
import { broken, type Diagnosis, FIX_CAUSE, ok, RUN_INIT } from "./check.ts";

const TIMEOUT_MS = 30_000;
const HARMLESS_COMMAND = "pwd";
/** The guard must refuse this, and it would do no harm if it ran. */
const REFUSED_COMMAND = "toolfence approvals approve 0";

/** The hook's sentence, up to the end of its line or of the JSON string that a host's format puts it in. */
const VERDICT_SENTENCE = /Toolfence (?:would|blocked).*?(?=\.?(?:"[,}]|$))/m;

/** What a desktop app's PATH holds. */
const bareEnvironment = (): NodeJS.ProcessEnv =>
  process.platform === "win32" ? process.env : { ...process.env, PATH: "/usr/bin:/bin" };

type TestAnswer = { readonly verdict: "allow" | "ask" | "deny"; readonly said: string } | Diagnosis;

async function askHook(words: readonly string[], { hook }: HookedHost, line: string): Promise<TestAnswer> {
  const [command = "", ...args] = words;
  const event = hook.dialect.shellEvent(TEST_SESSION + randomUUID(), process.cwd(), line);
  const { exit, stdout, stderr } = await runToEnd(
    { command, args, env: bareEnvironment() },
    { signal: AbortSignal.timeout(TIMEOUT_MS), maxBytes: 1 << 16 },
    Buffer.from(JSON.stringify(event)),
  );
  const printed = `${stdout}${stderr}`;
  const said = VERDICT_SENTENCE.exec(printed)?.[0] ?? printed.trim().split("\n")[0] ?? "";
  if (exit.code !== 0 && exit.code !== 2)
    return broken(`the hook ${describeExit(exit)}, so tools run unguarded: ${said}`, RUN_INIT);
  const verdict = (["allow", "ask", "deny"] as const).find((one) => said.startsWith(testVerdict(one)));
  if (verdict) return { verdict, said };
  if (exit.code === 2 || said.startsWith("Toolfence blocked"))
    return broken(`the hook blocks every call: ${said.replace("Toolfence blocked this call: ", "")}`, FIX_CAUSE);
  return broken(stdout.length > 0 ? "the hook is another version's" : "the hook let a test call pass", RUN_INIT);
}

/** Hands the hook's own command a call that should pass, and one that must be refused. Both are only judged. */
export async function probeHook(words: readonly string[], host: HookedHost, observes: boolean): Promise<Diagnosis> {
  const harmless = await askHook(words, host, HARMLESS_COMMAND);
  if ("status" in harmless) return harmless;
  if (observes) return ok("the hook answers, and only observes");
  if (harmless.verdict === "deny")
    return broken(`the hook refuses even \`${HARMLESS_COMMAND}\`: ${harmless.said}`, FIX_CAUSE);
  const forbidden = await askHook(words, host, REFUSED_COMMAND);
  if ("status" in forbidden) return forbidden;
  if (forbidden.verdict !== "deny") return broken("the hook let a test call pass", RUN_INIT);
  const handled = harmless.verdict === "ask" ? "asked about" : "passed";
  return ok(`the hook ${handled} a harmless test call, and refused a hostile one`);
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
 * Puts the canary behind a wrapper's own proxy, and asks it to write a temporary file and then among the guard's state.
 * The config and the state are temporary ones, so that the user's lock, pins and log never hear of the canary.
 */
export async function probeProxy({ node, script }: OwnCommand): Promise<Diagnosis> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "toolfence-doctor-"));
  const config = path.join(folder, CONFIG_NAME);
  const state = path.join(folder, "state");
  fs.writeFileSync(config, "");
  const args = [script, "proxy", "--config", config, "--", node, script, "doctor", "canary"];
  const env = { ...bareEnvironment(), TOOLFENCE_HOME: state, TOOLFENCE_LEDGER_URL: undefined };
  let lastError = "";
  try {
    const client = await openClient(
      (events) => startStdioServer({ command: node, args, env }, events),
      (line) => {
        lastError = line;
      },
    );
    const refusalOf = async (file: string): Promise<Json | undefined> =>
      member(await client.callTool(CANARY_TOOL.name, new Map([["path", file]])), "_meta", "toolfence/refusal");
    const answers = Promise.all([path.join(folder, "canary"), path.join(state, "canary")].map(refusalOf));
    const [harmless, forbidden] = await answers.finally(client.close);
    const reason = member(harmless, "hint") ?? member(harmless, "code");
    if (harmless) return broken(`the proxy refuses even a harmless call: ${reason}`, FIX_CAUSE);
    const code = member(forbidden, "code");
    if (code === "POLICY_DENIED") return ok("the proxy passed a harmless test call, and refused a hostile one");
    return broken(`the proxy ${code ? `answered a test call with ${code}` : "let a test call pass"}`, RUN_INIT);
  } catch (error) {
    return broken(`the proxy does not work: ${lastError || messageOf(error)}`, RUN_INIT);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
