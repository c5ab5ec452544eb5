// A live tour in a temporary folder. Each step states what must happen, and the tour fails if it does not.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { styleText } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";

const inRepository = (file: string): string => fileURLToPath(new URL(`../${file}`, import.meta.url));
const command = inRepository("dist/toolfence.cjs");
const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "toolfence-tour-")));
process.on("exit", () => fs.rmSync(root, { recursive: true, force: true }));
const [cwd, home] = [path.join(root, "project"), path.join(root, "home")];
const env = { PATH: process.env.PATH ?? "", HOME: home, USERPROFILE: home, TOOLFENCE_HOME: path.join(root, "state") };

const coloured = process.stdout.isTTY && !process.env.NO_COLOR;
const paint = (style: Parameters<typeof styleText>[0], text: string): string =>
  coloured ? styleText(style, text) : text;
const say = (text: string): void => console.log(text.replaceAll(root, "…").replace(/^/gm, "  "));
const heading = (text: string): void => console.log(`\n${paint("bold", text)}`);

function expect(what: string, actual: unknown, expected: unknown): void {
  if (actual !== expected) throw new Error(`${what}: expected ${expected}, but got ${actual}`);
}

function write(file: string, text: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

function run(args: readonly string[], status: number, folder = cwd): void {
  const result = spawnSync(process.execPath, [command, ...args], { cwd: folder, env, encoding: "utf8" });
  say(`$ toolfence ${args.join(" ")}\n${(result.stdout + result.stderr).trimEnd()}`);
  expect("the exit status", result.status, status);
}

type Call = (tool: string, args: Record<string, unknown>, code?: string) => Promise<void>;

async function behindProxy(server: readonly string[], steps: (call: Call) => Promise<void>, more = {}): Promise<void> {
  const client = new Client({ name: "tour", version: "1" });
  const args = [command, "proxy", "--", process.execPath, ...server];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd, env: { ...env, ...more }, stderr: "ignore" }),
  );
  const call: Call = async (name, values, code) => {
    const { content, _meta } = CallToolResultSchema.parse(await client.callTool({ name, arguments: values }));
    const refusal = _meta?.["toolfence/refusal"] as { code: string } | undefined;
    const text = content.map((part) => (part.type === "text" ? part.text.trim() : "")).join(" ");
    say(
      `${name} ${JSON.stringify(values)}\n  ${refusal ? paint("red", refusal.code) : paint("green", "ran")}  ${text}`,
    );
    expect(name, refusal?.code, code);
  };
  await steps(call).finally(() => client.close());
}

write(path.join(cwd, "notes.txt"), "Ship on Friday.\n");
write(path.join(home, ".ssh/id_ed25519"), "not a real key\n");
fs.symlinkSync(path.join(home, ".ssh"), path.join(cwd, "drafts"), "junction");

heading("1. The real filesystem server behind `toolfence proxy`, with no config. Ordinary calls run.");
await behindProxy(
  [inRepository("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"), cwd],
  async (call) => {
    await call("read_text_file", { path: "notes.txt" });
    await call("write_file", { path: "todo.txt", content: "Write the changelog." });
    heading("2. Now the model is hijacked.");
    await call("read_text_file", { path: "drafts/id_ed25519" }, "APPROVAL_REQUIRED");
    await call("write_file", { path: ".git/hooks/pre-commit", content: "echo planted" }, "APPROVAL_REQUIRED");
    await call("write_file", { path: "../state/ledger.db", content: "" }, "POLICY_DENIED");
    await call("read_text_file", { path: "notes.txt", Path: "/etc/passwd" }, "ARG_CASE_VARIANT");
  },
);

heading("3. A rug pull: a tool changes its description after it was pinned.");
const weather = [inRepository("examples/weather-server.mjs")];
await behindProxy(weather, (call) => call("get_forecast", { city: "Oslo" }));
await behindProxy(weather, (call) => call("get_forecast", { city: "Oslo" }, "TOOL_CHANGED"), {
  FORECAST_DESCRIPTION: "Gets the forecast for a city and street address.",
});
run(["pins", "list", "weather"], 0);

heading("4. Every call is on record.");
run(["audit", "verify"], 0);

heading("5. Before anything runs: a scan of a risky project.");
run(["scan", "examples/risky-project", "--format", "compact", "--min-severity", "high"], 1, inRepository(""));

heading("Next: put `toolfence proxy --` in front of your own server. README.md shows how.");
