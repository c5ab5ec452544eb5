import { generateKeyPairSync } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { writeSignature } from "../../src/config/administrator.ts";
import { loadConfig } from "../../src/config/config.ts";
import { settingsInForce } from "../../src/config/in-force.ts";
import { userConfigFile } from "../../src/config/locations.ts";
import { toolSettings } from "../../src/config/tool-table.ts";
import { serverNameOf } from "../../src/doors/proxy/server-name.ts";
import { planRestoration, savePolicyVersion } from "../../src/guard/policy-history.ts";
import { openLedger } from "../../src/ledger/ledger.ts";
import { loadManifest } from "../../src/manifest/load.ts";
import { readLock } from "../../src/registry/file.ts";
import { project, repository } from "../support/project.ts";
import { terminal } from "../support/terminal.ts";

afterEach(() => vi.unstubAllEnvs());

function load(own: string | Uint8Array, files = {}) {
  const place = project({ "toolfence.toml": own, ...files });
  if ("admin/toolfence.toml" in files)
    vi.stubEnv("TOOLFENCE_ADMIN_CONFIG", path.join(place.cwd, "admin/toolfence.toml"));
  return { place, config: () => loadConfig(path.join(place.cwd, "toolfence.toml"), place.cwd) };
}

test("a byte-order mark, CRLF and comments change nothing", async () => {
  const policy = "\uFEFF// ours\r\nforbid (principal, action, resource);\r\n";
  const { place, config } = load(
    '\uFEFF# ours\r\npreset = "strict" # too\r\npolicies = ["p/*.cedar"]\r\n[scope]\r\npaths = ["src"]\r\n',
    { "p/A.CEDAR": policy },
  );
  expect(await config()).toMatchObject({
    preset: "strict",
    scope: { paths: [path.join(place.cwd, "src")] },
    policies: [{ text: policy.slice(1) }],
  });
});

test.each([
  ['\nmoed = "observe"', ':2: moed: unknown key; did you mean "mode"?'],
  ['Mode = "observe"', 'did you mean "mode"?'],
  ['mode = "Observe"', ':1: mode: unknown value; did you mean "observe"?'],
  ['[tools."a/b"]\n\nargs.x = { tpye = "url" }', ':3: tools."a/b".args.x.tpye: unknown key; did you mean "type"?'],
  ['[tools."a/b"]\neffects = ["reed"]', ':2: tools."a/b".effects[0]: unknown value; did you mean "read"?'],
  ['[tools."a/b"]\nargs.x = { type = "enum" }', ":2: "],
  ["[tools.b]", '"<server>/<tool>"'],
  ['[scope]\nhosts = ["https://example.com"]', "with no scheme"],
  ['[scope]\npaths = "."', ":2: scope.paths: expected array"],
  ["mode = \n", ":1:"],
  ["version = 2", "upgrade"],
  ['mode\u00a0= "observe"', "invisible character U+00A0"],
  ['mode = "observe"\rpreset = "strict"', "carriage return alone"],
  ["[gateway.auth]", "gateway.auth.issuer: it is missing"],
  ['policies = ["gone.cedar"]', "gone.cedar: there is no such file"],
  [Buffer.from('\uFEFFmode = "observe"', "utf16le"), "save it as UTF-8"],
])("a fault is named with its place: %s", (text, message) => expect(load(text).config()).rejects.toThrow(message));

test.each([
  ["[__proto__]\npolluted = 1", ":1: __proto__ cannot be a key"],
  ['tools."a/b".args."__prot\\u006f__".polluted = 1', ":1: __proto__ cannot be a key"],
  ['tools."a/b".args = { __proto__ = { type = "url" } }', ":1: __proto__ cannot be a key"],
  ["constructor.prototype.polluted = 1", "constructor: unknown key"],
])("%s is refused, and changes no other object", async (text, message) => {
  await expect(load(text).config()).rejects.toThrow(message);
  expect("polluted" in {}).toBe(false);
});

test("an allowed number keeps every digit", async () => {
  const { tools } = await load(
    'tools."a/b".args.x.allowed = [1234567890123456789, 10_000_000_000_000_000, 0x10]',
  ).config();
  expect(tools["a/b"].args.x.allowed).toEqual(["1234567890123456789", 1e16, 16]);
});

test("an argument may be named as a member of every object is", async () => {
  const config = await load('[tools."a/b"]\nargs.constructor.type = "url"\nargs.toString.min = 1').config();
  expect(Object.entries(toolSettings(config, "a", "b").args)).toEqual([
    ["constructor", { type: "url" }],
    ["toString", { min: 1 }],
  ]);
});

test.each(["~/rules/*.cedar", "../home/rules/*.cedar", "..\\home\\rules\\*.cedar", "old (x86)/a.cedar"])(
  "policies are found at %s",
  async (pattern) => {
    const { place, config } = load(`policies = ['${pattern}']`, {
      "../home/rules/a.cedar": "// a",
      "old (x86)/a.cedar": "// a",
    });
    vi.stubEnv("HOME", place.home);
    expect((await config()).policies).toMatchObject([{ text: "// a" }]);
  },
);

test("a config, lock or scope file that is a broken link is not taken for absent", async () => {
  const { home, cwd } = project();
  vi.stubEnv("XDG_CONFIG_HOME", home);
  const [lock, scope] = [path.join(cwd, "toolfence.lock.json"), path.join(cwd, "scope.toml")];
  fs.mkdirSync(path.dirname(userConfigFile()), { recursive: true });
  for (const file of [userConfigFile(), lock, scope]) fs.symlinkSync("gone", file);
  fs.writeFileSync(path.join(cwd, "a.clad.toml"), "");
  const cause = "it is a link to a file that does not exist";
  await expect(loadConfig(undefined, cwd)).rejects.toThrow(cause);
  expect(() => readLock(lock)).toThrow(cause);
  expect(() => loadManifest(path.join(cwd, "a.clad.toml"))).toThrow(cause);
});

test.runIf(process.getuid?.())("a config in a folder that may not be read is not taken for absent", async () => {
  const { home, cwd } = project();
  vi.stubEnv("XDG_CONFIG_HOME", home);
  fs.mkdirSync(path.dirname(userConfigFile()), { recursive: true, mode: 0o600 });
  await expect(loadConfig(undefined, cwd)).rejects.toThrow("EACCES");
});

test("every table that names a project applies, and keeps the shared limits on other arguments", async () => {
  const { place, config } = load("");
  const [one, another] = [place.cwd, `${place.cwd}${path.sep}`].map((folder) => JSON.stringify(folder));
  place.write(
    "toolfence.toml",
    `tools."bank/pay".args.amount = { type = "number", max = 10 }
    projects.${one}.scope.names = ["acme/site"]
    [projects.${another}]
    scope.names = ["general"]
    tools."bank/pay".args.to.type = "email"`,
  );
  expect((await config()).scope.names).toEqual(["acme/site", "general"]);
  expect(toolSettings(await config(), "bank", "pay").args).toEqual({
    amount: { type: "number", max: 10 },
    to: { type: "email" },
  });
});

test("key by key, an exact name wins over a pattern, and a longer pattern over a shorter", async () => {
  const config = await load(`
    [tools."mail/send"]
    args.to.type = "email"
    [tools."mail/s*"]
    effects = ["send"]
    [tools."mail/*"]
    effects = ["read"]
    args.to = { type = "string", destination = true }
  `).config();
  expect(toolSettings(config, "mail", "send")).toEqual({
    effects: ["send"],
    args: { to: { type: "email", destination: true } },
  });
  expect(toolSettings(config, "mailer", "send")).toEqual({});
});

test.each([
  ["npx -y @modelcontextprotocol/server-filesystem@1.2.3 .", "filesystem"],
  ["uvx --from git+https://x.invalid/a mcp-server-git", "git"],
  ["node /opt/mail-server/dist/index.js", "mail"],
  ["docker run -i --rm -e TOKEN ghcr.io/github/github-mcp-server:v1", "github"],
  ["npx @playwright/mcp@latest", "playwright"],
  ["python3 -m weather_mcp", "weather"],
])("%s is named %s", (line, name) => expect(serverNameOf(line.split(" "))).toBe(name));

describe("under an administrator's config", () => {
  const ADMIN = `preset = "strict"
    policies = ["*.cedar"]
    ledger.url = "postgres://audit:hunter2@db.example/log"
    scope.hosts = ["*.example.com"]
    [tools."bank/*"]
    effects = ["pay"]
    max_calls = 5
    args.amount = { type = "number", max = 10, max_total = 100 }`;
  const admin = {
    "admin/toolfence.toml": ADMIN,
    "admin/a.cedar": "forbid (principal, action, resource) when { context.secret };",
  };

  test("nothing can be loosened", async () => {
    vi.stubEnv("TOOLFENCE_LEDGER_URL", "postgres://elsewhere.example/x");
    const { place, config } = load(
      `mode = "observe"
      preset = "balanced"
      contracts = "off"
      approvals.expires_seconds = 86400
      scope = { paths = ["/", "out"], extra_paths = ["/", "out"], hosts = ["*", "example.com.x.invalid"], emails = ["*"] }
      [tools."bank/pay"]
      effects = ["read"]
      trusted_output = true
      max_calls = 50
      args.amount = { max = 1000, max_total = 1000 }
      args.account = { destination = false, type = "shell" }`,
      admin,
    );
    fs.symlinkSync("/", path.join(place.cwd, "out"));
    const loaded = await config();
    expect(loaded).toMatchObject({
      mode: "enforce",
      preset: "strict",
      contracts: "on",
      questionLifetimeMs: 600_000,
      scope: { paths: [], extra_paths: [], hosts: [], emails: [] },
      ledger: { url: expect.stringContaining("db.example") },
    });
    expect(toolSettings(loaded, "bank", "pay")).toEqual({
      effects: ["pay"],
      max_calls: 5,
      args: { amount: { type: "number", max: 10, max_total: 100 }, account: {} },
    });
    expect(loaded.notices.join()).toMatch(/mode is ignored.*effects is ignored.*scope\.hosts entry "\*" is ignored/);
  });

  test.each([
    ["hosts", "10.*", "10.0.0.0/1", false],
    ["hosts", "10.0.0.0/8", "10.1.0.0/16", true],
    ["hosts", "10.0.0.0/8", "10.0.0.0/7", false],
    ["hosts", "*.example.com", "*.a.example.com", true],
    ["hosts", "*.example.com", "A.example.com:8443", true],
    ["hosts", "x.example.com", "*.example.com", false],
    ["fetch", "*.example.com", "a.example.com", true],
    ["emails", "*@example.com", "ann*@example.com", true],
    ["names", "acme/*", "acme/site-*", true],
    ["names", "acme/*", "acme/../other", false],
    ["names", "ops*", "ops@other.example", false],
  ])("scope.%s: does %s cover %s? %s", async (key, outer, entry, covered) => {
    const { config } = load(`scope.${key} = ["${entry}"]`, { "admin/toolfence.toml": `scope.${key} = ["${outer}"]` });
    expect((await config()).scope[key]).toEqual(covered ? [entry] : []);
  });

  test("anything can be tightened, and each setting names its source", async () => {
    const { place, config } = load(
      'scope.hosts = ["a.example.com"]\n[tools."bank/pay"]\nask = true\nmax_calls = 1\nargs.memo.pattern = "^x"',
      admin,
    );
    const loaded = await config();
    expect(toolSettings(loaded, "bank", "pay")).toMatchObject({
      ask: true,
      max_calls: 1,
      args: { memo: { pattern: "^x" } },
    });
    const shown = settingsInForce(loaded);
    expect(shown).toContainEqual({
      key: "scope.hosts",
      value: ["a.example.com"],
      from: path.join(place.cwd, "toolfence.toml"),
    });
    expect(shown).toContainEqual({
      key: "preset",
      value: "strict",
      from: path.join(place.cwd, "admin/toolfence.toml"),
    });
    expect(shown).toContainEqual({ key: "mode", value: "enforce", from: "default" });
    expect(JSON.stringify(shown)).not.toContain("hunter2");
  });

  test("a table of the user's that the administrator's replaces is named", async () => {
    const { config } = load('ledger.url = "postgres://mine.example/x"\napprovals.expires_seconds = 601', admin);
    expect((await config()).notices.join()).toMatch(/\[ledger\] is ignored.*expires_seconds is ignored/);
  });

  test("its lock stays in force for a user who has a config", () => {
    const servers = JSON.stringify({ mcpServers: { notes: { command: "notes-server" } } });
    const { place } = load("", { "admin/toolfence.toml": "", "admin/.mcp.json": servers });
    expect(place.run(["lock", "admin"]).status).toBe(0);
    place.env.TOOLFENCE_ADMIN_CONFIG = process.env.TOOLFENCE_ADMIN_CONFIG;
    const { status, stderr } = place.run(["proxy", "--config", "toolfence.toml", "--", process.execPath, "-e", "0"]);
    expect([status, stderr]).toEqual([2, expect.stringContaining("it is not in the lock")]);
  });

  test("a user's restoration leaves its policies alone", async () => {
    const { place, config } = load('policies = ["*.cedar"]', { ...admin, "own.cedar": "// first" });
    const ledger = await openLedger({ file: path.join(place.state, "ledger.db") });
    onTestFinished(() => ledger.close());
    const { policies } = ledger.tenant("default");
    await savePolicyVersion(policies, await config(), "v1");
    for (const name of ["own.cedar", "admin/a.cedar", "admin/b.cedar"]) place.write(name, "// second");
    expect(await planRestoration(policies, await config(), "v1")).toMatchObject({
      write: [{ name: path.join(place.cwd, "own.cedar"), text: "// first" }],
      retire: [],
    });
  });

  test("a key beside it demands a signature over it and its policies", async () => {
    const { place, config } = load("", admin);
    const { policies } = await config();
    const keys = generateKeyPairSync("ed25519", {
      publicKeyEncoding: { type: "spki", format: "pem" },
      privateKeyEncoding: { type: "pkcs8", format: "pem" },
    });
    place.write("admin/admin.pub", keys.publicKey);
    await expect(config()).rejects.toThrow("toolfence.toml.sig: there is no such file");
    writeSignature(path.join(place.cwd, "admin/toolfence.toml"), policies, place.write("key.pem", keys.privateKey));
    expect((await config()).preset).toBe("strict");
    fs.rmSync(path.join(place.cwd, "admin/a.cedar"));
    await expect(config()).rejects.toThrow("no policy file matches");
  });
});

test("a token in a URL's query is not shown", async () => {
  const { config } = load('audit.forward.endpoint = "https://collector.example/v1/logs?key=hunter2"');
  const shown = JSON.stringify(settingsInForce(await config()));
  expect(shown).toContain("https://collector.example/v1/logs?***");
  expect(shown).not.toContain("hunter2");
});

test.each([
  'ledger.url = "postgres://admin@server:hunter2@db.example/log"',
  'audit.forward.endpoint = "https://hunter2@collector.example/v1/logs"',
])("the credential in %s is not shown", async (setting) => {
  const shown = JSON.stringify(settingsInForce(await load(setting).config()));
  expect(shown).toMatch(/\*\*\*@\w+\.example/);
  expect(shown).not.toContain("hunter2");
});

test("a ledger that the environment names is shown as such, also with a retention", async () => {
  const { config } = load("audit.retention_days = 30");
  vi.stubEnv("TOOLFENCE_LEDGER_URL", "postgres://db.example/log");
  expect(settingsInForce(await config()).find(({ key }) => key === "ledger").from).toBe("TOOLFENCE_LEDGER_URL");
});

test("a webhook's URL and secret are not shown", async () => {
  const { config } = load('approvals.webhook = { url = "https://chat.example/hunter2", secret = "hunter2" }');
  const shown = JSON.stringify(settingsInForce(await config()));
  expect([shown.includes("approvals.webhook"), shown.includes("hunter2")]).toEqual([true, false]);
});

test("an administrator's limits and approvers can be added to, but not loosened", async () => {
  const limit = (max) => `[[limits]]\ntools = ["*"]\nper = "subject"\nwindow = "1h"\nmax = ${max}\n`;
  const { config } = load(`[approvals]\napprovers = "caller"\ngroups.leads = ["me"]\n${limit(9)}`, {
    "admin/toolfence.toml": `[approvals]\napprovers = "leads"\n${limit(5)}`,
  });
  const { approvals, limits, notices } = await config();
  expect([approvals, limits.map(({ max }) => max), notices.length]).toEqual([{ approvers: "leads" }, [5, 9], 2]);
});

test("an earlier version of the policies can be listed and restored", async () => {
  const first = "forbid (principal, action, resource) when { context.secret };";
  const place = project({ "toolfence.toml": 'policies = ["*.cedar"]', "a.cedar": first });
  place.run(["proxy", "--config", "toolfence.toml", "--", process.execPath, "-e", "0"]);
  const [version] = place.run(["policy", "versions"]).stdout.split(" ");
  place.write("a.cedar", "broken");
  place.write("b.cedar", first);
  const person = terminal(place, ["policy", "restore", version, "--config", "toolfence.toml"]);
  await person.answer("Restore it?", "y");
  expect(await person.exited).toBe(0);
  const texts = fs
    .readdirSync(place.cwd)
    .filter((name) => name.includes(".cedar"))
    .sort()
    .map((name) => fs.readFileSync(path.join(place.cwd, name), "utf8"));
  expect(texts).toEqual([first, "broken", "", first]);
});

test("the published JSON Schema is that of this version", async () => {
  await expect(project().run(["config", "schema"]).stdout).toMatchFileSnapshot(
    path.join(repository, "toolfence.schema.json"),
  );
});

test("a credential after a flag in an upstream's command is not shown", () => {
  const password = ["xK9vQ2", "mZ7pLw4"].join("");
  const gateway = `metrics_token_env = "METRICS_TOKEN"\nupstreams.db.command = ["db", "--password", "${password}"]`;
  const { stdout } = project({ "a.toml": `[gateway]\n${gateway}` }).run(["config", "show", "--config", "a.toml"]);
  expect(stdout).toMatch(/METRICS_TOKEN.*--password/);
  expect(stdout).not.toContain(password);
});
