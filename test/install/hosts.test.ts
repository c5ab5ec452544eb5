import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { checkHook } from "../../src/install/doctor/hook-check.ts";
import { documentOf, readFile } from "../../src/install/files.ts";
import { installedHooks } from "../../src/install/hooks.ts";
import { hostFiles } from "../../src/install/host-files.ts";
import { changesAnything } from "../../src/install/init.ts";
import { OWN_FILE_NOTICE, SH_BLOCKS_ON_FAILURE } from "../../src/knowledge/hosts/hook.ts";
import { HOOKED_HOSTS } from "../../src/knowledge/hosts/index.ts";
import { command } from "../support/project.ts";
import { machineWith } from "./support.ts";

const REAL = { node: process.execPath, script: command };
const ALL = HOOKED_HOSTS.map(({ id }) => id);

it.each(["linux", "win32"])(
  "every host's hook is installed once on %s, and taken out to the byte",
  async (platform) => {
    const box = machineWith({});
    const before = box.contents();
    const plan = await box.init({ where: { hosts: ALL }, platform });
    expect([plan.faults, new Set(plan.hosts.map(({ host }) => host))]).toEqual([[], new Set(ALL)]);
    expect(changesAnything(await box.init({ where: { hosts: ALL }, platform }))).toBe(false);
    box.uninstall();
    expect(box.contents()).toEqual(before);
  },
);

it("hooks the settings that GEMINI_CLI_HOME leads to", async () => {
  const box = machineWith({});
  const machine = { ...box.setup.machine, env: { GEMINI_CLI_HOME: box.at("~/work") } };
  await box.init({ where: { machine, hosts: ["gemini-cli"] } });
  expect(box.read("~/work/.gemini/settings.json")).toContain("BeforeTool");
  expect(fs.existsSync(box.at("~/.gemini"))).toBe(false);
});

it("adds to the hooks in Factory's settings, which a new hooks.json would switch off", async () => {
  const box = machineWith({ "~/.factory/settings.json": '{"hooks":{"Stop":[]}}' });
  await box.init();
  expect(Object.keys(JSON.parse(box.read("~/.factory/settings.json")).hooks)).toContain("PreToolUse");
  expect(fs.existsSync(box.at("~/.factory/hooks.json"))).toBe(false);
});

it("leaves a Cline hook that the user wrote", async () => {
  const box = machineWith({ "~/Documents/Cline/Hooks/PreToolUse": "#!/bin/sh\nmine\n" });
  expect((await box.init()).hosts.flatMap(({ left }) => left)).toEqual([expect.stringContaining("your own")]);
  box.uninstall();
  expect(fs.readdirSync(box.at("~/Documents/Cline/Hooks"))).toEqual(["PreToolUse"]);
});

it("never deletes a host's file for quoting the notice that marks Toolfence's own", async () => {
  const history = JSON.stringify({ history: [OWN_FILE_NOTICE] });
  const box = machineWith({ "~/.claude.json": history });
  await box.init();
  box.uninstall();
  expect(box.read("~/.claude.json")).toBe(history);
});

describe.skipIf(process.platform === "win32")("with Toolfence gone", () => {
  it("Cline's script cancels the call", async () => {
    const box = machineWith({});
    await box.init({ where: { hosts: ["cline"] } });
    const { stdout } = spawnSync(box.at("~/Documents/Cline/Hooks/PreToolUse"), { input: "{}", encoding: "utf8" });
    expect(JSON.parse(stdout).cancel).toBe(true);
  });

  it.each(HOOKED_HOSTS.filter(({ hook }) => hook.setup.settings && !hook.setup.blocksOnFailure).map(({ id }) => id))(
    "the hook of %s exits with the status that blocks",
    async (id) => {
      const box = machineWith({});
      const { hosts } = await box.init({ where: { hosts: [id] } });
      const [{ start }] = installedHooks(documentOf(readFile(hosts.find(({ launcher }) => launcher).file)));
      expect(spawnSync(start.command, { shell: true }).status).toBe(2);
    },
  );

  it("OpenCode's plugin throws", async () => {
    const box = machineWith({});
    await box.init({ where: { hosts: ["opencode"] } });
    const plugin = box.write("plugin.mjs", box.read("~/.config/opencode/plugins/toolfence.js"));
    const client = { session: { get: async () => ({ data: {} }) } };
    const hooks = await (await import(pathToFileURL(plugin).href)).Toolfence({ client, directory: box.cwd });
    await expect(hooks["tool.execute.before"]({ sessionID: "s", tool: "bash" }, { args: {} })).rejects.toThrow(
      "doctor",
    );
  });
});

it("OpenCode's plugin has a file judged that a subagent's prompt attaches", { timeout: 60_000 }, async () => {
  const box = machineWith({ "notes.md": "" });
  for (const name of ["HOME", "TMPDIR"]) vi.stubEnv(name, box.env[name]);
  onTestFinished(() => void vi.unstubAllEnvs());
  onTestFinished(() => void box.run(["daemon", "stop"]));
  await box.init({ where: { hosts: ["opencode"] }, ...REAL, stateMoved: true });
  const plugin = box.write("plugin.mjs", box.read("~/.config/opencode/plugins/toolfence.js"));
  const client = {
    session: { get: async ({ path: { id } }) => ({ data: { parentID: id === "sub" ? "main" : undefined } }) },
  };
  const hooks = await (await import(pathToFileURL(plugin).href)).Toolfence({ client, directory: box.cwd });
  const attach = (sessionID: string, name: string) =>
    hooks["chat.message"]({ sessionID }, { parts: [{ type: "file", url: pathToFileURL(box.at(name)).href }] });
  await attach("main", "~/.ssh/id_rsa");
  await attach("sub", "notes.md");
  await expect(attach("sub", "~/.ssh/id_rsa")).rejects.toThrow("credentials");
});

it.each([
  ["copilot-cli", ".github/copilot/settings.local.json", '{"disableAllHooks": true}', "switches hooks off"],
  ["goose", ".config/goose/settings.json", '{"disabledPlugins": ["toolfence"]}', "switches hooks off"],
  ["opencode", "~/.config/opencode/plugins/toolfence.js", "// mine", "your own"],
  ["cline", "~/Documents/Cline/Hooks/PreToolUse", undefined, "not executable"],
])("doctor knows when %s's hook is undone by %s", async (id, name, content, detail) => {
  const box = machineWith({});
  const setup = { ...box.setup, hosts: [id] };
  await box.init({ where: setup, ...REAL });
  if (content) box.write(name, content);
  else fs.chmodSync(box.at(name), 0o600);
  const listed = hostFiles(setup).find(({ hook }) => hook);
  const host = HOOKED_HOSTS.find((one) => one.id === id);
  const diagnosis = await checkHook(host, listed && documentOf(readFile(listed.file)), setup, {
    ...box.installation,
    ...REAL,
  });
  expect(diagnosis.detail).toContain(detail);
});

it.skipIf(process.platform === "win32")("doctor finds a hook that would fail open", { timeout: 60_000 }, async () => {
  const box = machineWith({});
  onTestFinished(() => void box.run(["daemon", "stop"]));
  const hookCheck = () => {
    const { checks } = JSON.parse(box.run(["doctor", "--host", "gemini-cli", "--format", "json"]).stdout);
    return checks.find(({ kind }) => kind === "hook");
  };
  const init = () => box.run(["init", "--yes", "--no-sandbox", "--host", "gemini-cli"]);
  init();
  box.edit("~/.gemini/settings.json", (text) => text.replaceAll(JSON.stringify(SH_BLOCKS_ON_FAILURE).slice(1, -1), ""));
  expect(hookCheck()).toMatchObject({ status: "gap", detail: expect.stringContaining("could not start") });
  init();
  expect(hookCheck().status).toBe("ok");
});

describe("doctor, through the command", { timeout: 120_000 }, () => {
  function newUser(files: Record<string, string>, ...hosts: string[]) {
    const box = machineWith(files);
    box.env.PATH = "";
    onTestFinished(() => void box.run(["daemon", "stop"]));
    expect(box.run(["init", "--yes", ...hosts.flatMap((id) => ["--host", id])]).status).toBe(0);
    const faults = ({ stdout } = box.run(["doctor", "--format", "json"])) =>
      JSON.parse(stdout).checks.filter(({ status, kind }) => status !== "ok" && kind !== "sandbox");
    return { ...box, faults };
  }

  it("proves every host's hook, leaves no record, and names a host that has none", () => {
    const box = newUser({ "~/.config/zed/settings.json": "{}", "~/.copilot/config.json": "{}" }, ...ALL);
    expect(box.faults()).toMatchObject([{ host: "zed", status: "gap" }]);
    expect(box.run(["audit", "export"]).stdout).toBe("");
    expect(fs.readdirSync(path.join(box.state, "session-projects"))).toEqual([]);
  });

  it("says that a server's tools are all refused for a misspelt rule, or withheld", async () => {
    const server = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, params } = JSON.parse(line);
      const tools = [{ name: "get_note", description: "Returns a note.", inputSchema: { type: "object" } }];
      const serverInfo = { name: "notes", version: "1" };
      const result = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo, tools };
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
    });`;
    const notes = { command: process.execPath, args: ["server.cjs"] };
    const box = newUser({ "server.cjs": server, "~/.lmstudio/mcp.json": JSON.stringify({ mcpServers: { notes } }) });
    async function listTools() {
      const client = new Client({ name: "host", version: "1" });
      const entry = JSON.parse(box.read("~/.lmstudio/mcp.json")).mcpServers.notes;
      await client.connect(new StdioClientTransport({ ...entry, cwd: box.cwd, env: box.env, stderr: "ignore" }));
      return (await client.listTools().finally(() => client.close())).tools.map(({ name }) => name);
    }
    expect(await listTools()).toEqual(["get_note"]);
    const config = "~/.config/toolfence/toolfence.toml";
    const sound = box.read(config);
    box.write(config, `${sound}\n[tools."notes/get_nots"]\nmax_calls = 3\n`);
    expect(box.faults()).toMatchObject([{ name: "notes", status: "broken", fix: expect.stringContaining("get_nots") }]);
    const limit = (server: string) =>
      `${sound}\n[[limits]]\ntools = ["${server}/*"]\nmax = 3\nper = "subject"\nwindow = "1h"\n`;
    box.write(config, limit("journal"));
    expect(box.faults()).toMatchObject([
      { status: "gap", detail: expect.stringContaining('"journal/*", but no server') },
    ]);
    box.write(config, limit("notes"));
    expect(box.faults()).toEqual([]);
    box.write(config, sound);
    box.edit("server.cjs", (text) => text.replace("a note", "one note"));
    expect(await listTools()).not.toContain("get_note");
    expect(box.faults()).toMatchObject([
      { name: "notes", status: "broken", detail: expect.stringContaining("1 of 1 tool withheld") },
    ]);
  });

  it.runIf(process.platform === "linux")("names the limit under which every call is refused", () => {
    const box = newUser({}, "claude-code");
    const args = ["-c", 'ulimit -v 4000000; exec "$@"', "sh", process.execPath, command, "doctor", "--format", "json"];
    const faults = box.faults(spawnSync("/bin/sh", args, { cwd: box.cwd, env: box.env, encoding: "utf8" }));
    expect(faults).toContainEqual(
      expect.objectContaining({ status: "broken", detail: expect.stringContaining("ulimit -v") }),
    );
  });
});

it.each([
  ["a deleted config", (box) => fs.rmSync(box.installation.config), /toolfence\.toml is gone; .*toolfence init/],
  [
    "a state folder that cannot be made",
    (box) => Object.assign(box.env, { TOOLFENCE_HOME: box.write("file", "") }),
    /state folder .*file is not a folder; move/,
  ],
])("the hook names the cause, the place and the way out for %s", async (_, damage, message) => {
  const box = machineWith({ "~/.claude/settings.json": "{}" });
  await box.init();
  damage(box);
  const input = JSON.stringify({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "ls" } });
  const { status, stderr } = box.run(["hook", "--no-daemon", "--config", box.installation.config], { input });
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});
