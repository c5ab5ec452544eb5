import fs from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, it, onTestFinished } from "vitest";
import { checkHook } from "../../src/install/doctor/hook-check.ts";
import { probeHook } from "../../src/install/doctor/probes.ts";
import { checkServers } from "../../src/install/doctor/server-check.ts";
import { documentOf, readFile } from "../../src/install/files.ts";
import { claudeCode } from "../../src/knowledge/hosts/claude-code.ts";
import { command, repository } from "../support/project.ts";
import { terminal } from "../support/terminal.ts";
import { machineWith } from "./support.ts";

const FILESYSTEM = path.join(repository, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const listing = (servers: object) => JSON.stringify({ mcpServers: servers }, null, 2);

/** With no host's program on the PATH, whatever this machine has. */
function newUser(files: Record<string, string>) {
  const box = machineWith(files);
  box.env.PATH = "";
  return box;
}

it("takes a new user from init through a guarded real server and doctor to uninstall", {
  timeout: 120_000,
}, async () => {
  const box = newUser({
    ".mcp.json": listing({ files: { command: process.execPath, args: [FILESYSTEM, "."] } }),
    "a.txt": "hello",
  });
  onTestFinished(() => void (fs.existsSync(box.state) && box.run(["daemon", "stop"])));
  const before = box.contents();
  const session = terminal(box, ["init"]);
  await session.answer("Make these changes?", "y");
  expect(await session.exited).toBe(0);
  expect(session.screen()).toContain("wrap files: ");

  // As a host starts it: with few variables, and none of Toolfence's.
  const entry = JSON.parse(box.read(".mcp.json")).mcpServers.files;
  const client = new Client({ name: "host", version: "1" });
  await client.connect(
    new StdioClientTransport({ ...entry, cwd: box.cwd, env: { HOME: box.home, PATH: "" }, stderr: "ignore" }),
  );
  const read = await client.callTool({ name: "read_text_file", arguments: { path: box.at("a.txt") } });
  const write = await client.callTool({ name: "write_file", arguments: { path: box.at(".mcp.json"), content: "" } });
  await client.close();
  expect(read.content[0].text).toBe("hello");
  expect(write._meta["toolfence/refusal"].code).toBe("APPROVAL_REQUIRED");
  expect(fs.readdirSync(box.state)).toContain("ledger.db");

  const doctor = box.run(["doctor", "--format", "json"]);
  const { checks } = JSON.parse(doctor.stdout);
  expect(checks.map(({ kind, status }) => `${kind} ${status}`)).toEqual([
    "config ok",
    "ledger ok",
    "hook ok",
    "sandbox gap",
    "server ok",
    "proxy ok",
  ]);
  expect(checks[3].fix).toContain("install the package bubblewrap");
  expect(doctor.status).toBe(0);

  expect(box.run(["uninstall", "--yes"]).status).toBe(0);
  expect(box.contents()).toEqual(before);
});

it("changes nothing without a yes", () => {
  const box = newUser({ ".mcp.json": listing({ "a\u001b[2J": { command: "run" } }) });
  const before = box.contents();
  const [dry, piped] = [box.run(["init", "--dry-run"]), box.run(["init"])];
  expect([dry.status, piped.status]).toEqual([0, 2]);
  expect(dry.stdout).toContain("wrap a\\u{1B}[2J: run");
  expect(piped.stderr).toContain("--yes");
  expect(box.contents()).toEqual(before);
  expect(fs.existsSync(box.state)).toBe(false);
});

const REAL = { node: process.execPath, script: command };

it.each([
  ["nothing changed", (text) => text, "ok", "as it was locked"],
  ["its arguments changed", (text) => text.replace('"x"', '"y"'), "broken", "will not start it"],
  [
    "a variable was added",
    (text) => text.replace('"command"', '"env": {"A": "b"}, "command"'),
    "gap",
    "not as it was locked",
  ],
  ["Node was moved", (text) => text.replace(process.execPath, "/gone/node"), "broken", "/gone/node, which is gone"],
  ["another program took Node's place", (text) => text.replace(process.execPath, "/bin/sh"), "gap", "/bin/sh"],
  [
    "the project chose a config",
    (text) => text.replace(/"[^"]*toolfence.toml"/, '"toolfence.toml"'),
    "broken",
    "chooses",
  ],
  [
    "a second config follows the first",
    (text) => text.replace('"--name"', '"--config=own.toml", "--name"'),
    "gap",
    "own.toml",
  ],
  ["it was unwrapped", () => listing({ a: { command: "run" } }), "broken", "not guarded"],
  ["it became remote", () => listing({ a: { url: "https://mcp.example.com" } }), "gap", "sign-in"],
])("doctor knows a server for which %s", async (_, change, status, detail) => {
  const box = machineWith({ ".mcp.json": listing({ a: { command: "run", args: ["x"] } }) });
  await box.init(REAL);
  const file = box.edit(".mcp.json", change);
  const around = {
    setup: box.setup,
    installation: { ...box.installation, ...REAL },
    hooked: new Set(),
    overrides: [],
    withheld: new Map(),
  };
  const [verdict] = checkServers(documentOf(readFile(file)), { file, level: "project", host: "claude-code" }, around);
  expect(verdict).toMatchObject({ status, detail: expect.stringContaining(detail) });
  // Only then is its program started.
  expect("ownCommand" in verdict && verdict.ownCommand !== undefined).toBe(status === "ok");
});

it.each([
  ["~/.claude/settings.json", () => "{}", "no hook"],
  ["~/.claude/settings.json", (text) => text.replace('"PostToolUse"', '"Other"'), "missing for PostToolUse"],
  [
    "~/.claude/settings.json",
    (text) => text.replace(/"PreToolUse": \[\s*\{/, '$&"matcher": "Bash",'),
    "only some tools for PreToolUse",
  ],
  [".claude/settings.json", () => '{"disableAllHooks": true}', "switches hooks off"],
])("doctor knows a hook that %s has undone (%#)", async (name, change, detail) => {
  const box = machineWith({ ".claude/settings.json": "{}" });
  await box.init(REAL);
  box.edit(name, change);
  const document = documentOf(readFile(box.at("~/.claude/settings.json")));
  expect(await checkHook(claudeCode, document, box.setup, box.installation)).toMatchObject({
    status: "broken",
    detail: expect.stringContaining(detail),
  });
});

it.each([
  [0, "let a test call pass"],
  [1, "tools run unguarded"],
  [2, "blocks every call"],
])("doctor takes no silent exit with %i for proof", async (code, detail) => {
  expect(await probeHook([process.execPath, "-e", `process.exit(${code})`], claudeCode, false)).toMatchObject({
    status: "broken",
    detail: expect.stringContaining(detail),
  });
});

it.runIf(process.platform === "linux")("init and scan find no fault with init's own edits", { timeout: 60_000 }, () => {
  const box = newUser({});
  box.run(["init", "--yes", "--no-sandbox", "--host", "claude-code,codex"]);
  expect(box.read("~/.claude/settings.json")).toContain("run-claude-code");
  expect(box.run(["init", "--dry-run"]).stdout).toContain("nothing high or critical");
  expect(box.run(["scan", "--hosts", "--fail-on", "low"]).status).toBe(0);
  box.edit("~/.claude/settings.json", (text) => text.replace("/sandbox/run-", "/sandbox/../../sandbox/run-"));
  expect(box.run(["scan", "--hosts"]).stdout).toContain("TF202");
});

it("doctor gives each fault of a config its own line", { timeout: 60_000 }, () => {
  const box = newUser({ "~/.config/toolfence/toolfence.toml": 'mode = "observ"\npolices = []\n' });
  expect(box.run(["doctor"]).stdout).toMatch(/:1: mode[^\n]*\?\n.*\n +broken [^\n]*:2: polices/);
});

it("doctor sends a failing hook of another installation to init", async () => {
  const box = machineWith({ "~/.claude/settings.json": "{}", "old/toolfence.cjs": "process.exit(2)" });
  await box.init({ ...REAL, script: box.at("old/toolfence.cjs") });
  const document = documentOf(readFile(box.at("~/.claude/settings.json")));
  expect(await checkHook(claudeCode, document, box.setup, { ...box.installation, ...REAL })).toMatchObject({
    detail: expect.stringContaining("another installation"),
    fix: "run `toolfence init`",
  });
});

it("doctor does not blame the guard for a damaged journal", { timeout: 60_000 }, () => {
  const box = newUser({});
  fs.mkdirSync(box.state, { recursive: true });
  fs.writeFileSync(path.join(box.state, "install.json"), "x");
  expect(box.run(["doctor"]).stdout).toMatch(
    /install\.json is damaged.*\n +fix: correct that, then run `toolfence init`/,
  );
});
