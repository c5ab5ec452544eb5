import fc from "fast-check";
import { parse as parseJsonc } from "jsonc-parser";
import { getStaticTOMLValue, parseTOML } from "toml-eslint-parser";
import { describe, expect, it } from "vitest";
import { parse as parseYaml } from "yaml";
import { parseShell } from "../../src/effects/shell/parse.ts";
import { Document } from "../../src/install/edit/document.ts";
import { addHooks, installedHooks, removeHooks } from "../../src/install/hooks.ts";
import { hookCommand, hookWords, shellLine, wordsOfHook } from "../../src/install/own-command.ts";
import { serversOf, unwrapServers, wordsOf, wrapServers } from "../../src/install/servers.ts";
import { addToScope } from "../../src/install/user-config.ts";
import { claudeCode } from "../../src/knowledge/hosts/claude-code.ts";
import { codex } from "../../src/knowledge/hosts/codex.ts";
import { HOOKED_HOSTS } from "../../src/knowledge/hosts/index.ts";
import { jsonOf } from "../../src/surface/tree.ts";
import { toPlain } from "../../src/text/json.ts";

const installation = {
  node: "/n/node",
  script: "/t/toolfence.cjs",
  config: "/c/toolfence.toml",
  state: "/s",
  stateMoved: false,
  platform: "linux",
};
const options = { installation, remote: false, keepsConfig: () => false };
const PROXY = ["/n/node", "/t/toolfence.cjs", "proxy", "--config", "/c/toolfence.toml", "--name", "a"];
const servers = (entry: string) => `{"mcpServers": {"a": ${entry}}}`;
const withCrlf = (text: string) => text.replaceAll("\n", "\r\n");

describe("a server that is started", () => {
  const FORMS = [
    ["one line", ".mcp.json", servers('{"command":"run","args":["x"]}'), "run x"],
    ["no arguments", ".mcp.json", servers('{ "command": "run" }'), "run"],
    ["empty arguments", ".mcp.json", servers('{"command": "run", "args": [\n  ]}'), "run"],
    ["arguments first", ".mcp.json", servers('{"args": ["x"], "command": "r\\u0075n"}'), "run x"],
    ["no key above", ".mcp.json", '{"a": {"command": "run", "args": ["--", "x"]}}', "run -- x"],
    [
      "comments",
      ".vscode/mcp.json",
      '// top\n{\n\t"servers": {\n\t\t"a": {\n\t\t\t"command": "run", /* c */\n\t\t\t"args": [ // why\n\t\t\t\t"x", // one\n\t\t\t],\n\t\t},\n\t},\n}',
      "run x",
    ],
    ["a comment after the last member", ".mcp.json", servers('{\n  "command": "run" // c\n}'), "run"],
    ["a trailing comma", ".mcp.json", servers('{\n  "command": "run", // c\n}'), "run"],
    ["one list", "opencode.json", '{"mcp": {"a": {"type": "local", "command": ["run", "x"]}}}', "run x"],
    [
      "a nested command",
      "settings.json",
      '{"context_servers": {"a": {"command": {"path": "run", "args": []}}}}',
      "run",
    ],
    ["a path with a space", ".mcp.json", servers('{"command": "C:\\\\My Tools\\\\run.exe"}'), "C:\\My Tools\\run.exe"],
    ["TOML", "config.toml", "[mcp_servers.a] # c\ncommand = 'run'\nargs = [\n  'x', # one\n]\n", "run x"],
    ["TOML, no arguments", "config.toml", '[mcp_servers.a]\ncommand = """run"""\n[mcp_servers.a.env]\nK = "v"', "run"],
    ["TOML, a comment", "config.toml", '[mcp_servers.a]\ncommand = "run" # c', "run"],
    ["TOML, dotted", "config.toml", '[mcp_servers]\n  "a".command = "run"\n', "run"],
    ["TOML, inline", "config.toml", '[mcp_servers]\na = { command = "run" }\n', "run"],
    ["YAML", "config.yaml", "extensions:\n  a:\n    cmd: run # c\n    args:\n    - x\n    - 80\n", "run x 80"],
    ["YAML, a list", "config.yaml", "mcpServers:\n  - command: ${DIR}/run\n    name: a\n", "${DIR}/run"],
    ["YAML, brackets", "config.yaml", "mcpServers:\n  - {name: a, command: run, args: [x]}\n", "run x"],
    ["YAML, a transport", "config.yaml", "mcpServers:\n  - name: a\n    transport:\n      command: run\n", "run"],
  ];

  it.each(
    FORMS.flatMap(([name, file, text, words]) => [
      [name, file, text, words],
      [`${name}, CRLF`, file, withCrlf(text), words],
    ]),
  )("is wrapped once, moved and restored: %s", (_, file, text, words) => {
    const undoLog = new Map();
    const { document, left } = wrapServers(new Document(file, text), options, undoLog);
    expect(left).toEqual([]);
    expect(serversOf(document).map((server) => wordsOf(server).join(" "))).toEqual([`${PROXY.join(" ")} -- ${words}`]);
    for (const comment of text.match(/(?:\/\/|#|\/\*) \w+/g) ?? []) expect(document.text).toContain(comment);
    if (text.includes("\r")) expect(document.text).not.toMatch(/[^\r]\n/);
    expect(wrapServers(document, options, undoLog).document.text).toBe(document.text);

    const elsewhere = { ...options, installation: { ...installation, node: "/new/node", stateMoved: true } };
    const moved = wrapServers(document, elsewhere, undoLog).document;
    expect(wordsOf(serversOf(moved)[0]).slice(0, 4)).toEqual([
      "/usr/bin/env",
      "TOOLFENCE_HOME=/s",
      "/new/node",
      PROXY[1],
    ]);
    for (const wrapped of [document, moved]) expect(unwrapServers(wrapped, undoLog).document.text).toBe(text);
  });

  it.each([
    ["a whole line", ".mcp.json", servers('{"command": "npx -y thing"}'), "whole line"],
    ["arguments as text", ".mcp.json", servers('{"command": "run", "args": "x y"}'), "not one list"],
    ["an argument that is no word", ".mcp.json", servers('{"command": "run", "args": [{}]}'), "not one list"],
    ["two commands", ".mcp.json", servers('{"command": "run", "command": "other"}'), "twice"],
    ["a sandbox", ".mcp.json", servers('{"command": "run", "sandboxEnabled": true}'), "sandbox"],
    [
      "a container",
      "devcontainer.json",
      '{"customizations":{"vscode":{"mcp":{"servers":{"a":{"command":"run"}}}}}}',
      "container",
    ],
    ["an alias", "config.yaml", "x: &x [one]\ny: *x\nextensions:\n  a:\n    cmd: run\n    args: *x\n", "alias"],
  ])("is left, with the reason, for %s", (_, file, text, reason) => {
    const { document, left } = wrapServers(new Document(file, text), options, new Map());
    expect(document.text).toBe(text);
    expect(left[0].reason).toContain(reason);
  });

  it("is wrapped beside two that share their text", () => {
    const text =
      "extensions:\n  b: &b\n    cmd: run\n    args: [x]\n  c:\n    <<: *b\n    args: [y]\n  a:\n    cmd: run\n    args: []\n";
    const { changed, document } = wrapServers(new Document("config.yaml", text), options, new Map());
    expect(changed.map(({ name }) => name.value)).toEqual(["a"]);
    expect(parseYaml(document.text).extensions.c).toEqual({ "<<": { cmd: "run", args: ["x"] }, args: ["y"] });
  });

  it("is unwrapped after its host has written the file anew, with or without the undo log", () => {
    const text = "extensions:\n  a:\n    cmd: run\n    args: []\n  b:\n    cmd: run\n";
    const undoLog = new Map();
    const { document } = wrapServers(new Document("config.yaml", text), options, undoLog);
    const blocks = document.text.replace(/ \[(.*)\]/g, (_, words) =>
      words
        .split(", ")
        .map((word) => `\n    - ${word}`)
        .join(""),
    );
    expect(parseYaml(unwrapServers(new Document("config.yaml", blocks), undoLog).document.text)).toEqual(
      parseYaml(text),
    );
    expect(parseYaml(unwrapServers(new Document("config.yaml", blocks), new Map()).document.text).extensions.b).toEqual(
      { cmd: "run", args: [] },
    );
  });

  it("cannot move the proxy's state with its own variables", () => {
    const text = servers('{"command": "run", "env": {"TOOLFENCE_HOME": "./state"}}');
    const [server] = serversOf(wrapServers(new Document(".mcp.json", text), options, new Map()).document);
    expect(wordsOf(server).slice(0, 2)).toEqual(["/usr/bin/env", "TOOLFENCE_HOME=/s"]);
  });
});

describe("a remote server", () => {
  const keyed = servers(
    '{\n  "type": "sse",\n  "httpUrl": "https://mcp.example.com/x",\n  "headers": {"Authorization": "Bearer ${TOKEN}"}\n}',
  );

  it("with a credential of its own is wrapped, and that stays off the command line", () => {
    const undoLog = new Map();
    const { document } = wrapServers(new Document(".mcp.json", keyed), options, undoLog);
    expect(JSON.parse(document.text).mcpServers.a).toEqual({
      type: "stdio",
      command: PROXY[0],
      args: [
        ...PROXY.slice(1),
        "--header-env",
        "Authorization=TOOLFENCE_HEADER_AUTHORIZATION",
        "--url",
        "https://mcp.example.com/x",
      ],
      env: { TOOLFENCE_HEADER_AUTHORIZATION: "Bearer ${TOKEN}" },
    });
    expect(unwrapServers(document, undoLog).document.text).toBe(keyed);
  });

  it("is wrapped in OpenCode's own words", () => {
    const text =
      '{"mcp": {"a": {"type": "remote", "url": "https://a.example", "headers": {"X-Api-Key": "{env:KEY}"}}}}';
    const { document } = wrapServers(new Document("opencode.json", text), options, new Map());
    expect(JSON.parse(document.text).mcp.a).toEqual({
      type: "local",
      command: [...PROXY, "--header-env", "X-Api-Key=TOOLFENCE_HEADER_X_API_KEY", "--url", "https://a.example"],
      environment: { TOOLFENCE_HEADER_X_API_KEY: "{env:KEY}" },
    });
    expect(unwrapServers(document, new Map()).document.text).toBe(text);
  });

  const URL = "https://mcp.example.com/x";
  const started = (...flags: string[]) => [...PROXY.slice(1), ...flags, "--url", URL];
  const KEYED = ["--header-env", "X-Api-Key=TOOLFENCE_HEADER_X_API_KEY"];
  const env = { TOOLFENCE_HEADER_X_API_KEY: "k" };
  const OTHER_FORMS = [
    [
      "config.toml",
      `[mcp_servers.a] # mine\nurl = '${URL}' # why\nbearer_token_env_var = "TOKEN"\ntool_timeout_sec = 9`,
      {
        command: PROXY[0],
        args: started("--header", "Authorization: Bearer ${TOKEN}"),
        env_vars: ["TOKEN"],
        tool_timeout_sec: 9,
      },
    ],
    [
      "config.toml",
      `[mcp_servers.a]\nurl = "${URL}"\n\n[mcp_servers.a.http_headers]\nX-Api-Key = "k"\n`,
      { command: PROXY[0], args: started(...KEYED), env },
    ],
    [
      "config.toml",
      `[mcp_servers]\na = { url = "${URL}", http_headers = { "X-Api-Key" = "k" } }\n`,
      { command: PROXY[0], args: started(...KEYED), env },
    ],
    [
      "config.yaml",
      `extensions:\n  a:\n    type: streamable_http\n    uri: ${URL} # why\n    envs: {}\n    headers:\n      X-Api-Key: k\n`,
      { type: "stdio", cmd: PROXY[0], args: started(...KEYED), envs: env, headers: {} },
    ],
    [
      "config.yaml",
      `mcpServers:\n  - url: "${URL}"\n    name: a\n    type: sse\n`,
      { name: "a", type: "stdio", command: PROXY[0], args: started() },
    ],
  ] as const;

  it.each(
    OTHER_FORMS.flatMap(([file, text, entry]) => [text, withCrlf(text)].map((one) => [file, one, entry] as const)),
  )("%#: is wrapped and restored in %s", (file, text, entry) => {
    const undoLog = new Map();
    const { document, left } = wrapServers(new Document(file, text), { ...options, remote: true }, undoLog);
    expect(left).toEqual([]);
    expect(serversOf(document).map(({ node }) => toPlain(jsonOf(node)))).toEqual([entry]);
    const elsewhere = { ...options, installation: { ...installation, node: "/new/node", stateMoved: true } };
    const moved = wrapServers(document, elsewhere, undoLog).document;
    expect(moved.text).toContain("/new/node");
    for (const wrapped of [document, moved]) expect(unwrapServers(wrapped, undoLog).document.text).toBe(text);
    expect(serversOf(unwrapServers(document, new Map()).document)[0].url?.value).toBe(URL);
  });

  it.each([
    ["config.toml", `[mcp_servers.a]\nurl = "${URL}"\nscopes = ["read"]\n`, "scopes"],
    ["config.yaml", `extensions:\n  a:\n    uri: ${URL}\n    headers:\n      X-Api-Key: $KEY\n`, "fill in"],
    ["config.yaml", `extensions:\n  a: &a\n    uri: ${URL}\n`, "anchor"],
  ])("%#: is left in %s where a setting would be lost", (file, text, reason) => {
    const { left } = wrapServers(new Document(file, text), { ...options, remote: true }, new Map());
    expect(left.map((one) => one.reason)).toEqual([expect.stringContaining(reason)]);
  });

  it("is not unwrapped if that would send a variable as a header", () => {
    const { text } = wrapServers(new Document(".mcp.json", keyed), options, new Map()).document;
    const { left } = unwrapServers(
      new Document(".mcp.json", text.replace('"env": {', '"env": {"KEY": "v", ')),
      new Map(),
    );
    expect(left[0].reason).toContain("no place for");
  });

  it.each([
    ['{"url": "https://mcp.example.com/x"}', false, "sign-in"],
    ['{"url": "https://mcp.example.com/x"}', true, undefined],
    ['{"url": "http://localhost:3000/mcp"}', false, undefined],
    ['{"url": "https://mcp.example.com/x", "oauth": {}}', true, "oauth"],
    [
      `{"url": "https://mcp.example.com/x?token=${["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_")}"}`,
      true,
      "credential",
    ],
  ])("%#: is left only where wrapping would break it or show a secret", (entry, remote, reason) => {
    const { left, changed } = wrapServers(new Document(".mcp.json", servers(entry)), { ...options, remote }, new Map());
    expect(left.map((one) => one.reason)).toEqual(reason ? [expect.stringContaining(reason)] : []);
    expect(changed).toHaveLength(reason ? 0 : 1);
  });
});

describe("hooks", () => {
  const SETTINGS = [
    "",
    "\n",
    "// nothing yet",
    "{}",
    "{ }\n",
    "{\n  // later\n}\n",
    '{"model":"x"}',
    '{\n\t"model": "x" // mine\n}\n',
    '{\n    "version": 1,\n    "hooks": {},\n}\n',
    '{"hooks": {"PreToolUse": [\n], "preToolUse": [ ], "Stop": []}}',
    '{\n  "hooks": {\n    "PreToolUse": [\n      { "matcher": "Bash", "hooks": [{ "command": "mine" }] } // keep\n    ]\n  }\n}',
  ];

  it.each(SETTINGS.flatMap((text) => [text, withCrlf(text)]))("are added once and taken out of %j", (text) => {
    for (const host of HOOKED_HOSTS.filter(({ hook }) => hook.setup.settings)) {
      const [under] = Object.values(host.hook.setup.settings.files);
      const undoLog = new Map();
      const added = addHooks(new Document("settings.json", text), host, under, installation, undoLog);
      expect(installedHooks(added).length).toBeGreaterThanOrEqual(3);
      if (!/\/\/|,\s*}/.test(text)) expect(JSON.parse(added.text)).toHaveProperty(under[0] ?? "PreToolUse");
      expect(addHooks(added, host, under, installation, undoLog).text).toBe(added.text);
      const moved = addHooks(added, host, under, { ...installation, node: "/my node/node" }, undoLog);
      expect(installedHooks(moved).map(({ ownCommand }) => ownCommand.node)).toEqual(
        installedHooks(added).map(() => "/my node/node"),
      );
      expect(removeHooks(moved, undoLog).text).toBe(text);
    }
  });

  it("follow the file's indentation", () => {
    const { text } = addHooks(new Document("s.json", '{\n\t"a": 1\n}\n'), codex, ["hooks"], installation, new Map());
    expect(text).toBe(`${JSON.stringify(JSON.parse(text), null, "\t")}\n`);
  });

  it("leave what the user has put beside them, in the same group too", () => {
    const undoLog = new Map();
    const settings = JSON.parse(
      addHooks(new Document("s.json", ""), claudeCode, ["hooks"], installation, undoLog).text,
    );
    settings.hooks.PreToolUse[0].hooks.push({ command: "mine" });
    settings.hooks.PostToolUse.unshift({ hooks: [{ command: "toolfence hook" }] });
    expect(parseJsonc(removeHooks(new Document("s.json", JSON.stringify(settings)), undoLog).text)).toEqual({
      hooks: {
        PreToolUse: [{ hooks: [{ command: "mine" }] }],
        PostToolUse: [{ hooks: [{ command: "toolfence hook" }] }],
      },
    });
  });

  it.each(["[]", '{"hooks": []}', '{"hooks": {"PreToolUse": "x"}}'])("are not forced into %s", (text) => {
    expect(() => addHooks(new Document("s.json", text), codex, ["hooks"], installation, new Map())).toThrow("is not");
  });

  it("give the shell each path as one word, whatever it holds", () => {
    const awkward = fc.string({ unit: fc.constantFrom(..." '\"$`\\;&*é(a") });
    fc.assert(
      fc.property(awkward, (name) => {
        const words = hookWords({ ...installation, config: `/${name}` }, codex);
        const line = hookCommand(words, codex, "linux").command;
        expect(parseShell(shellLine(words, codex, "linux")).commands.map(({ args }) => args[3].value)).toEqual([
          `/${name}`,
        ]);
        expect(wordsOfHook({ command: line })).toEqual(words);
        expect(wordsOfHook(hookCommand(words, codex, "win32"))[4]).toBe(`/${name.replaceAll("\\", "/")}`);
      }),
      { seed: 1, numRuns: 100 },
    );
  });

  const windows = { ...installation, platform: "win32", node: "C:\\Program Files\\node.exe" };
  const onWindows = (host, text = "") => addHooks(new Document("s.json", text), host, ["hooks"], windows, new Map());

  it("need no shell on Windows where the host can start a program, and replace a line written earlier", () => {
    const line = '"C:/Program Files/node.exe" C:/t/toolfence.cjs hook --config C:/t.toml --host claude-code';
    const earlier = JSON.stringify({ hooks: { PreToolUse: [{ hooks: [{ type: "command", command: line }] }] } });
    const added = onWindows(claudeCode, earlier);
    const [, ...args] = hookWords(windows, claudeCode);
    expect(JSON.parse(added.text).hooks.PreToolUse).toMatchObject([{ hooks: [{ command: windows.node, args }] }]);
    expect(onWindows(claudeCode, added.text).text).toBe(added.text);
    expect(JSON.parse(removeHooks(added, new Map()).text)).toEqual({});
  });

  it("keep status 2 through PowerShell, and block if the program is gone", () => {
    expect(JSON.parse(onWindows(codex).text).hooks.PreToolUse[0].hooks[0].command).toMatch(
      /^& 'C:\/Program Files\/node.exe' .* --host codex; if \(\$LASTEXITCODE -ne 0\) \{ exit 2 \}$/,
    );
  });
});

it.each([
  ["", []],
  ['mode = "observe"', []],
  ["[scope] # mine", []],
  ["scope = {}\n", []],
  ['scope = { hosts = ["h"] }\n', []],
  ['scope.hosts = ["h"]\n[tools."a/b"]\nask = true\n', []],
  ['[scope]\nhosts = [\n  "h",\n]\n[approvals]\n', []],
  ["[scope]\nnames = [ # none\n]\n", []],
  ['[scope]\nnames = [\n  "old" # why\n]\n', ["old"]],
  ['[scope]\r\nnames = ["old",]\r\n', ["old"]],
])("a scope's list grows in %j", (text, before) => {
  const edited = addToScope(new Document("toolfence.toml", text), "names", ["x", "y"]).text;
  const [old, now] = [text, edited].map((one) => getStaticTOMLValue(parseTOML(one)));
  expect(now).toEqual({ ...old, scope: { ...old.scope, names: [...before, "x", "y"] } });
});
