import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { manifestFiles } from "../../src/manifest/files.ts";
import { loadManifest } from "../../src/manifest/load.ts";
import { whyNotRunnable } from "../../src/manifest/run.ts";
import { TargetScope } from "../../src/manifest/scope.ts";
import { ignoredKeys, strayPlaceholders } from "../../src/manifest/warnings.ts";
import { project, repository } from "../support/project.ts";
import { argument, load, manifestText, plan } from "./support.ts";

const command = (line: string) => `[command]\n${line}\n`;
const ECHO = command('exec = ["echo", "{v}"]');

describe("loading", () => {
  it.each([
    ['risk_tier = "hihg"', ':6: tool.risk_tier: unknown value; did you mean "high"'],
    [argument("v", "intger") + ECHO, ':7: args.v.type: unknown type; did you mean "integer"'],
    [argument("v", "enum") + ECHO, ":6: args.v: an enum needs"],
    [argument("v") + argument("V") + ECHO, ":9: args.V: another argument"],
    [`${ECHO}[command.mappings.w]\na = "b"`, ":8: command.mappings.w: there is no such argument"],
    [command('template = "echo \'a"'), ":7: command.template: a quote is not closed"],
    [argument("v") + command('template = "{v} a"'), "chooses the program"],
    [command('template = "curl {_secret:key}"'), "[command.env]"],
    [`${ECHO}[command.conditionals.c]\nwhen = "a > 1"\ntemplate = ""`, ":9: command.conditionals.c.when"],
    [`${ECHO}[output]\nformat = "yaml"`, ":9: output.format: expected one of"],
    [`${ECHO}[output]\nformat = "json"\nschema = { type = "text" }`, ":10: output.schema"],
    [`${ECHO}[sandbox]\nnetwrok = true`, 'did you mean "network"'],
    ["", "say what runs"],
    ["= 1", ":6:1: not valid TOML"],
  ])("points at fault %#", (body, message) => expect(() => load(body)).toThrow(message));

  it("reads a file with a byte-order mark and CRLF as the same manifest", () => {
    const text = manifestText(command('template = """echo a \\\n  b\nc"""'));
    const { write } = project();
    const saved = loadManifest(write("b.clad.toml", `\ufeff${text.replaceAll("\n", "\r\n")}`));
    expect(saved.digest).toBe(loadManifest(write("a.clad.toml", text)).digest);
    expect(plan(saved).argv).toEqual(["echo", "a", "b", "c"]);
  });

  it("points out a placeholder that names nothing", () => {
    const manifest = load(argument("v") + command('template = "p {v} {w} %{code} ${HOME} {_scan_id}"'));
    expect(strayPlaceholders(manifest)).toEqual([expect.stringContaining("{w}")]);
  });

  it("loads unknown keys, and points them out", () => {
    expect(ignoredKeys(load(`human_aproval = true\n${ECHO}`).file)).toEqual([
      expect.stringContaining('"human_approval"'),
    ]);
  });

  it.each([
    ['[session]\nstartup_command = "psql"', "not supported"],
    ['[browser]\nengine = "cdp"', "not supported"],
    ['dispatch = "callback"', "library"],
  ])("loads %s, and says why it does not run", (body, why) => expect(whyNotRunnable(load(body))).toContain(why));

  it("takes custom types from a parent folder, but keeps the built-in ones", () => {
    const files = { "toolclad.toml": '[types.rate]\nbase = "integer"\nmax = 9\n[types.scope_target]\nbase = "string"' };
    expect(plan(load(argument("v", "rate", "max = 99") + ECHO, files), { v: 10 })).toBe("ARG_OUT_OF_RANGE /v");
    expect(plan(load(argument("v", "scope_target") + ECHO, files), { v: "*" })).toBe("ARG_WILDCARD /v");
  });

  it("loads the examples, with no key ignored", () => {
    const files = manifestFiles(path.join(repository, "examples/manifests"));
    expect(files.map((file) => loadManifest(file).document.tool.name)).toContain("git_log");
    expect(files.flatMap(ignoredKeys)).toEqual([]);
  });
});

describe("command lines", () => {
  const scan = `${argument("scan_type", "enum", 'allowed = ["ping", "-x"]\ndefault = "ping"')}${argument("v")}
[command]
template = "scan {_scan_flags} --rate {rate} {quiet} {_label} -w '%{{code}} {{.Name}}' --tag={v} {v}"
defaults = { rate = 5, quiet = "-q -q" }
mappings.scan_type = { ping = "-sn 'a b'" }
conditionals.label = { when = "v != '' and scan_type == ping", template = "-H 'X: {v}'" }
conditionals.last = { when = "v == 'z' or scan_type == '-x'", template = "--last" }`;
  const fixed = ["--rate", "5", "-q", "-q"];
  const format = ["-w", "%{code} {{.Name}}"];
  it.each([
    [{}, ["scan", "-sn", "a b", ...fixed, ...format]],
    [{ v: " c' \"d " }, ["scan", "-sn", "a b", ...fixed, "-H", "X: c' \"d", ...format, "--tag=c' \"d", "c' \"d"]],
    [{ scan_type: "-x" }, ["scan", ...fixed, ...format, "--last"]],
  ])("fills a template with %j", (args, argv) => expect(plan(load(scan), args).argv).toEqual(argv));

  it.each([
    ["string", "", '"{v}"', "", [""]],
    ["string", "required = true", '"{v}"', " ", "ARG_MISSING /v"],
    ["string", "", '"{v}"', "@notes.txt", "ARG_LEADING_AT /v"],
    ["regex_match", 'pattern = "."', '"{v}"', "-rf", "ARG_LEADING_DASH /v"],
    ["regex_match", 'pattern = "."', '"{w}{v}"', "-rf", "ARG_LEADING_DASH /v"],
    ["regex_match", 'pattern = "."', '"--", "{v}", "-n={v}"', "-rf", ["--", "-rf", "-n=-rf"]],
    ["integer", "", '"{v}"', -1, "ARG_LEADING_DASH /v"],
    ["integer", "min = -5", '"{v}"', -1, ["-1"]],
    ["integer", "", '"{v}"', "1", "ARG_WRONG_TYPE /v"],
    ["integer", "max = 9\nclamp = true", '"{v}"', 1e30, ["9"]],
    ["number", "min_float = 0.5\nclamp = true", '"{v}"', 0.1, ["0.5"]],
    ["path", "", '"{v}"', " /etc/hosts", "ARG_ABSOLUTE_PATH /v"],
    ["credential_file", "", '"{v}"', "package.json", ["package.json"]],
    ["credential_file", "", '"{v}"', "src", "ARG_NO_SUCH_FILE /v"],
    ["enum", 'allowed = ["{w}{_scan_id}"]', '"{v}"', "{w}{_scan_id}", ["{w}{_scan_id}"]],
  ])("%s (%s) in %s given %j", (type, more, words, v, expected) => {
    const planned = plan(load(argument("v", type, more) + argument("w") + command(`exec = ["p", ${words}]`)), { v });
    expect(planned.argv?.slice(1) ?? planned).toEqual(expected);
  });

  it("makes of any value one argument or a refusal", () => {
    const manifest = load(argument("v") + command('template = "p {v} end"'));
    const text = fc
      .string({ unit: fc.constantFrom(..."a -'\"\\\t#=*@{"), minLength: 1, maxLength: 6 })
      .filter((v) => v.trim() !== "");
    fc.assert(
      fc.property(text, (v) => {
        const planned = plan(manifest, { v });
        if (typeof planned !== "string")
          expect([planned.argv, /^[-@]/.test(v.trim())]).toEqual([["p", v.trim(), "end"], false]);
      }),
    );
  });
});

describe("HTTP requests", () => {
  const request = (table: string, args) =>
    plan(load(`${argument("v") + argument("w") + argument("n", "integer")}[http]\nmethod = "post"\n${table}`), args);
  it.each([
    ["https://a.example/x/{v}?q={v}&w={w}", "a/b?c#d%", "https://a.example/x/a%2Fb%3Fc%23d%25?q=a%2Fb%3Fc%23d%25"],
    ["https://a.example/x/{v}/y", "..", "ARG_TRAVERSAL /v"],
    ["https://{v}.a.example/", "eu", "https://eu.a.example/"],
    ["https://{v}.a.example/", "b.example#", "ARG_MALFORMED /v"],
    ["https://a.example{v}", "@b.example", "ARG_MALFORMED /v"],
  ])("fills %s with %s", (url, v, expected) => {
    const planned = request(`url = "${url}"`, { v });
    expect(planned.url ?? planned).toBe(expected);
  });

  it.each([
    [
      "application/json",
      '{"a": "{v}", "b": {v}, "c": {n}, "d": {w}}',
      '{"a": "x\\"=\'", "b": "x\\"=\'", "c": 1, "d": null}',
    ],
    ["application/x-www-form-urlencoded", "a={v}&b={w}", "a=x%22%3D'"],
    ["text/xml", "<a b='{v}'/>", "<a b='x&#34;=&#39;'/>"],
  ])("escapes for a body of %s", (type, body, expected) => {
    const table = `url = "https://a.example"\nheaders = { Content-Type = "${type}" }\nbody_template = ${JSON.stringify(body)}`;
    expect(request(table, { v: "x\"='", n: 1 }).body).toBe(expected);
  });
});

describe("the scope file", () => {
  const scope = new TargetScope(
    ["198.51.100.0/25", "203.0.113.9/32", "2001:db8:a::/48", "::1", "*.shop.example", "Docs.Example"],
    ["198.51.100.64/30", "pay.shop.example", "*.hr.shop.example"],
  );
  it.each([
    [
      "IPv4 ranges",
      ["198.51.100.0", "198.51.100.127", "203.0.113.9", "::ffff:203.0.113.9"],
      ["198.51.100.128", "203.0.113.8"],
    ],
    ["IPv6 ranges", ["2001:DB8:a:1::5", "2001:db8:a:1::/64", "[::1]"], ["2001:db8:b::5", "2001:db8::/32", "::2"]],
    ["requested ranges", ["198.51.100.0/26"], ["198.51.100.0/24", "198.51.100.0/25", "203.0.113.9/0"]],
    [
      "names",
      ["a.shop.example", "a.b.SHOP.example.", "docs.example"],
      ["shop.example", "myshop.example", "a.docs.example", "docs.example.test"],
    ],
    ["exclusions", ["198.51.100.68"], ["198.51.100.65", "::ffff:c633:6441", "PAY.shop.example.", "a.hr.shop.example"]],
  ])("judges %s", (_, inside, outside) =>
    expect([...inside, ...outside].filter((target) => scope.allows(target))).toEqual(inside),
  );

  const files = { "scope/scope.toml": '[scope]\ndomains = ["docs.example"]' };
  it.each([
    ["scope_target", "", "docs.example", true],
    ["scope_target", "", "other.example", false],
    ["scope_target", "scope_check = false", "other.example", true],
    ["url", "", "https://docs.example:8443/a", true],
    ["url", "", "https://docs.example.test/docs.example", false],
    ["string", "scope_check = true", "x docs.example", false],
  ])("is enforced on %s %s: %s", (type, more, v, passes) => {
    expect(plan(load(argument("v", type, more) + ECHO, files), { v })).toEqual(
      passes ? { argv: ["echo", v] } : "ARG_OUT_OF_SCOPE /v",
    );
  });

  it.each(['excludes = ["a.example"]', 'exclude = ["10.0.0.0/40"]'])("refuses %s rather than widen", (line) => {
    expect(() => load(ECHO, { "scope.toml": `[scope]\n${line}` })).toThrow("scope.toml:2");
  });

  it.runIf(process.getuid?.() === 0)("refuses one that another user put in a parent folder", () => {
    const { write } = project();
    fs.chownSync(write("scope.toml", "[scope]"), 12345, 12345);
    expect(() => loadManifest(write("tools/a.clad.toml", manifestText(ECHO)))).toThrow("another user");
  });
});
