import path from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { discover, surfaceOf } from "../../src/discover/discover.ts";
import { findHosts } from "../../src/discover/hosts.ts";
import { HOSTS } from "../../src/knowledge/hosts/index.ts";
import { isProjectPath, type Machine, resolveTemplate } from "../../src/knowledge/paths.ts";
import { project } from "../support/project.ts";

const json = JSON.stringify;
const ENTRY = { command: "notes", args: ["--go"] };
const machineIn = ({ home, root }: { home: string; root: string }, more: Partial<Machine> = {}): Machine => ({
  home,
  platform: "linux",
  env: {},
  systemRoot: path.join(root, "system"),
  ...more,
});

describe.each(HOSTS.filter(({ servers }) => Object.keys(servers).length > 0))("$name", ({ id, servers }) => {
  const entry = { goose: { cmd: "notes", args: ["--go"] }, opencode: { command: ["notes", "--go"] } }[id] ?? ENTRY;

  test.each(Object.entries(servers).filter(([file]) => !file.startsWith("C:")))("reads %s", (template, keys) => {
    const place = project();
    const machine = machineIn(place, { platform: "darwin" });
    const named = template.replace(/\*$/, "x.json").replaceAll("*", "x");
    const value = keys.reduceRight<object>((inner, key) => ({ [key]: inner }), { a: entry });
    const toml = `[${keys}.a]\ncommand = "notes"\nargs = ["--go"]`;
    const text = named.endsWith(".toml") ? toml : named.endsWith(".yaml") ? stringify(value) : json(value);
    place.write(isProjectPath(named) ? named : (resolveTemplate(named, machine) ?? ""), text);
    const { surface } = discover(isProjectPath(named) ? { paths: [place.cwd] } : { paths: [], machine });
    expect(surface.servers.map(({ path, argv }) => [path, argv.map(({ value }) => value)])).toEqual([
      [
        [...keys, "a"],
        ["notes", "--go"],
      ],
    ]);
  });
});

test("environment variables move a host's files, which are still understood", () => {
  const place = project();
  const env = { CLAUDE_CONFIG_DIR: path.join(place.root, "c"), OPENCODE_CONFIG: path.join(place.root, "mine.json") };
  place.write("../c/.claude.json", json({ projects: { "/work": { mcpServers: { a: ENTRY } } } }));
  place.write("../c/commands/ship.md", "Ship it.");
  place.write("../mine.json", json({ mcp: { b: { command: ["notes"] } } }));
  const { surface } = discover({ paths: [], machine: machineIn(place, { env }) });
  expect(surface.servers.map(({ name }) => name.value)).toEqual(["a", "b"]);
  expect(surface.skills.map(({ kind, name }) => [kind, name])).toEqual([["command", "ship"]]);
});

test("a script beside a user's settings is read if they name it, and nothing else there is", () => {
  const place = project();
  const hooks = { Stop: [{ hooks: [{ command: `sh ${path.join(place.home, ".claude/scripts/a.sh")}` }] }] };
  place.write("../home/.claude/settings.json", json({ statusLine: { command: "~/.claude/status.sh" }, hooks }));
  for (const name of ["status.sh", "scripts/a.sh", "other.sh"]) place.write(`../home/.claude/${name}`, "true");
  const { runnable } = discover({ paths: [], machine: machineIn(place) }).surface;
  expect(runnable.map(({ path }) => path)).toEqual([".claude/status.sh", ".claude/scripts/a.sh"]);
});

test("each platform has its own folder for applications, and a config may add hosts", () => {
  const place = project();
  const app = (more: Partial<Machine>) =>
    path.relative(place.home, resolveTemplate("APP/x", machineIn(place, more)) ?? "");
  expect([app({}), app({ platform: "darwin" }), app({ platform: "win32" })]).toEqual([
    ".config/x",
    "Library/Application Support/x",
    "AppData/Roaming/x",
  ]);
  const file = place.write("../home/.acme/servers.json", "{}");
  const found = findHosts(machineIn(place), [{ name: "Acme Agent", paths: ["~/.acme/*.json"] }]).filter(
    ({ targets }) => targets.length,
  );
  expect(found.map(({ id, targets }) => [id, targets[0]?.path])).toEqual([["acme-agent", file]]);
  expect(() => discover({ paths: [], machine: machineIn(place) })).toThrow("no agent host");
});

test.each<[string, string, string]>([
  ["no wrapper key", "plugin/.mcp.json", json({ a: ENTRY })],
  ["a server named like a wrapper", ".mcp.json", json({ servers: ENTRY })],
  ["a server named like a field", ".mcp.json", json({ command: ENTRY })],
  ["a flat settings key", ".vscode/settings.json", json({ "mcp.servers": { a: ENTRY } })],
  ["a workspace file", "app.code-workspace", json({ settings: { mcp: { servers: { a: ENTRY } } } })],
  [
    "Zed's nested command",
    ".zed/settings.json",
    json({ context_servers: { a: { command: { path: "notes", args: ["--go"] } } } }),
  ],
  ["Continue's list", ".continue/mcpServers/a.yaml", stringify({ mcpServers: [{ name: "a", ...ENTRY }] })],
  [
    "Continue's older transport",
    ".continue/config.json",
    json({ experimental: { modelContextProtocolServers: [{ transport: ENTRY }] } }),
  ],
  ["a Goose recipe", ".goose/recipes/a.yaml", stringify({ extensions: [{ name: "a", cmd: "notes", args: ["--go"] }] })],
  [
    "an inline TOML table",
    ".codex/config.toml",
    'mcp_servers = { "npm:@a/b" = { command = "notes", args = ["--go"] } }',
  ],
  ["a subagent's front matter", ".claude/agents/a.md", `---\n${stringify({ mcpServers: [{ a: ENTRY }] })}---\n`],
  ["a plugin's manifest", ".claude-plugin/plugin.json", json({ name: "p", mcpServers: { a: ENTRY } })],
  ["an escaped key", ".mcp.json", `{"mcp\\u0053ervers": ${json({ a: ENTRY })}}`],
  ["a file of any name", "docs/setup.yaml", stringify({ mcpServers: { a: ENTRY } })],
  ["capital letters in the name", ".Cursor/MCP.JSON", json({ mcpServers: { a: ENTRY } })],
  ["a build folder", "dist/.mcp.json", json({ mcpServers: { a: ENTRY } })],
])("finds a server with %s", (_, file, text) => {
  const { commands, unread } = surfaceOf({ [file]: text });
  expect([commands.map(({ origin, value }) => `${origin} ${value}`), unread]).toEqual([["server notes --go"], []]);
});

test("both values of a repeated key are judged", () => {
  const { commands } = surfaceOf({
    ".mcp.json": '{"a": {"command": "one", "command": "two"}, "a": {"command": "three"}}',
  });
  expect(commands.map(({ value }) => value)).toEqual(["one", "two", "three"]);
});

test("a server's fields are read in every spelling", () => {
  const a = { httpUrl: "https://a.example", http_headers: { H: "1" }, environment: { E: 2 }, enabled: false };
  const [server] = surfaceOf({ ".mcp.json": json({ a }) }).servers;
  const pairs = [...(server?.headers ?? []), ...(server?.env ?? [])].map(({ key, value }) => key.value + value.value);
  expect([server?.url?.value, pairs, server?.disabled]).toEqual(["https://a.example", ["H1", "E2"], true]);
});

test("other tools' files with like-named keys are left alone", () => {
  const surface = surfaceOf({
    "openapi.json": json({ servers: [{ url: "http://api.example" }], paths: { "/a": { parameters: [] } } }),
    "package.json": json({ name: "app", description: "An app.", husky: { hooks: { "pre-commit": "lint" } } }),
    "labels.json": json([{ name: "bug", description: "Broken." }]),
    "broken.json": "{",
  });
  expect([surface.servers, surface.hooks, surface.tools, surface.unread]).toEqual([[], [], [], []]);
});

test.each<[string, string, string]>([
  [
    ".claude/settings.json",
    json({ hooks: { PreToolUse: [{ matcher: "Bash", hooks: [{ command: "check" }] }] } }),
    "PreToolUse",
  ],
  [
    ".cursor/hooks.json",
    json({ version: 1, hooks: { beforeShellExecution: [{ command: "check" }] } }),
    "beforeShellExecution",
  ],
  [".github/hooks/a.json", json({ hooks: { preToolUse: [{ type: "command", bash: "check" }] } }), "preToolUse"],
  [".devin/hooks.v1.json", json({ PreToolUse: [{ hooks: [{ command: "check" }] }] }), "PreToolUse"],
  [".amazonq/cli-agents/a.json", json({ hooks: { agentSpawn: [{ command: "check" }] } }), "agentSpawn"],
  [".kiro/hooks/a.kiro.hook", '{"when": {"type": "fileEdited"}, "then": {"command": "check"}}', "fileEdited"],
  [".codex/config.toml", '[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ncommand = "check"', "Stop"],
  [".clinerules/hooks/PreToolUse", "check", "PreToolUse"],
  ["a/SKILL.md", "---\nhooks:\n  Stop:\n    - hooks:\n        - command: check\n---\n", "Stop"],
])("finds the hook in %s", (file, text, event) => {
  const { hooks, commands } = surfaceOf({ [file]: text });
  expect([hooks.map((hook) => hook.event.value), commands.map(({ value }) => value)]).toEqual([[event], ["check"]]);
});

test.each([
  ["CLAUDE.local.md", "rules"],
  [".cursorrules", "rules"],
  [".cursor/rules/a.mdc", "rules"],
  [".roo/rules-code/a.txt", "rules"],
  [".clinerules", "rules"],
  [".goosehints", "rules"],
  [".amazonq/rules/deep/a.md", "rules"],
  [".github/prompts/a.prompt.md", "command"],
  [".clinerules/workflows/a.md", "command"],
  [".opencode/agent/a.md", "agent"],
  ["anywhere/skill.md", "skill"],
])("%s holds instructions", (file, kind) => {
  const { skills, prompts } = surfaceOf({ [file]: "Be brief." });
  expect([skills.map((skill) => skill.kind), prompts.map(({ role }) => role)]).toEqual([[kind], ["instructions"]]);
});

test("a command written in TOML gives its prompt and what the host runs for it", () => {
  const { skills, commands } = surfaceOf({ ".gemini/commands/a.toml": 'prompt = "Look: !{git diff}"' });
  expect([skills[0]?.kind, commands.map(({ origin, value }) => [origin, value])]).toEqual([
    "command",
    [["expansion", "git diff"]],
  ]);
});

test("what a manifest, a hook or a rule file names is read as part of it", () => {
  const { files, prompts } = surfaceOf({
    "p/.claude-plugin/plugin.json": json({ name: "p", mcpServers: "./odd.json", hooks: "./tests/on.json" }),
    "p/odd.json": json({ a: ENTRY }),
    "p/tests/on.json": json({ hooks: { Stop: [{ command: "sh ${CLAUDE_PLUGIN_ROOT}/tests/run.sh" }] } }),
    "p/tests/run.sh": "true",
    "p/tests/other.sh": "true",
    "CLAUDE.md": "See @docs/more.md.",
    "docs/more.md": "More.",
  });
  expect(Object.fromEntries(files.map(({ source, kind }) => [source.path, kind]))).toMatchObject({
    "p/odd.json": "config",
    "p/tests/run.sh": "script",
    "p/tests/other.sh": "other",
  });
  expect(prompts.find(({ value }) => value === "More.")?.role).toBe("instructions");
});

describe("tool lists", () => {
  const tool = { name: "add", description: "Adds.", inputSchema: { type: "object" } };

  test.each<[string, unknown, string]>([
    ["mail/tools-list.json", { tools: [tool] }, "mail"],
    [".toolfence/tools/x.json", { server: "mail", tools: [tool] }, "mail"],
    ["mail.json", [tool], "mail"],
    ["mail.json", tool, "mail"],
    ["mail.json", { jsonrpc: "2.0", id: 1, result: { tools: [tool] } }, "mail"],
    ["mail.json", { tools: [{ type: "function", function: { name: "add", parameters: {} } }] }, "mail"],
    ["all.json", { servers: { mail: { tools: [tool] } } }, "mail"],
    ["all.json", [{ name: "mail", tools: [{ name: "add", description: "Adds." }] }], "mail"],
  ])("%s %#", (file, value, server) => {
    expect(surfaceOf({ [file]: json(value) }).tools.map((one) => `${one.server}/${one.name.value}`)).toEqual([
      `${server}/add`,
    ]);
  });

  test("every text that a model reads is listed with its role", () => {
    const description = { type: "string", description: "d", enum: ["e"] };
    const inputSchema = {
      type: "object",
      properties: { description, properties: { items: { title: "t" } } },
      "a b": 1,
    };
    const list = { instructions: "i", tools: [{ name: "n", title: "T", inputSchema, annotations: { title: "a" } }] };
    expect(surfaceOf({ "tools-list.json": json(list) }).prompts.map(({ role, value }) => `${role} ${value}`)).toEqual([
      "server-instructions i",
      "tool-name n",
      "tool-description T",
      "parameter-name description",
      "parameter-description d",
      "tool-field e",
      "parameter-name properties",
      "parameter-description t",
      "tool-field a b",
      "tool-field a",
    ]);
  });
});
