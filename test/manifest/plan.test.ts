import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fromText } from "../../src/manifest/arguments.ts";
import { manifestFiles } from "../../src/manifest/files.ts";
import { loadManifest } from "../../src/manifest/load.ts";
import { whyNotRunnable } from "../../src/manifest/run.ts";
import { TargetScope } from "../../src/manifest/scope.ts";
import { warningsAbout } from "../../src/manifest/warnings.ts";
import { canonical } from "../../src/text/json.ts";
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
    [`${argument("v") + ECHO}conditionals.c = { when = "v", template = "{_secret:key}" }`, "[command.env]"],
    [`${ECHO}[command.conditionals.c]\nwhen = "a > 1"\ntemplate = ""`, ":9: command.conditionals.c.when"],
    [`${ECHO}[output]\nformat = "text"\nparser = "builtin:yaml"`, ":10: output.parser: expected one of"],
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

  it.each([
    [argument("v") + command('template = "p {v} {w} %{code} ${HOME} {_scan_id}"'), "{w} names nothing"],
    [`${argument("v") + ECHO}conditionals.c = { when = "w != ''", template = "-x" }`, "w in a condition names nothing"],
    [`${argument("v") + ECHO}mappings.v = { a = "--out={w}" }`, "{w} names nothing"],
    [argument("v", "duration", "max = 60") + ECHO, "min and max are ignored"],
    [`human_aproval = true\n${argument("v") + ECHO}`, '"human_approval"'],
    [`${argument("v") + ECHO}[output]\nformat = "jsno"`, "read as text"],
    [argument("v") + argument("w") + command('template = "p -o {v} -- {w} -l {w}"'), "-o may take the next argument"],
  ])("loads, and points out, likely mistake %#", (body, warning) =>
    expect(warningsAbout(load(body))).toEqual([expect.stringContaining(warning)]),
  );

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

  it.each([
    ['base = "integer"\nmin = 1\nmax = 9', "min = 3\nmax = 5", [4], [2, 6]],
    ['base = "number"\nmax = 9', "max_float = 99.5", [9], [10]],
    ['base = "enum"\nallowed = ["get", "drop"]', 'allowed = ["get", "put"]', ["get"], ["drop", "put"]],
    ['base = "string"\npattern = "^[a-z]+$"', 'pattern = "^test"', ["tests"], ["prod", "test1"]],
  ])("lets an argument narrow its custom type %#, and never widen it", (type, own, inside, outside) => {
    const manifest = load(argument("v", "mine", own) + ECHO, { "toolclad.toml": `[types.mine]\n${type}` });
    expect([...inside, ...outside].filter((v) => plan(manifest, { v }).argv)).toEqual(inside);
  });

  it("points out a misspelt limit of a custom type", () => {
    const files = { "toolclad.toml": '[types.rate]\nbase = "integer"\ndescription = "A rate"\nmaxx = 9' };
    expect(warningsAbout(load(argument("v", "rate") + ECHO, files))).toEqual([expect.stringContaining('mean "max"')]);
  });

  it("loads the examples, with no warning", () => {
    const files = manifestFiles(path.join(repository, "examples/manifests"));
    expect(files.map((file) => loadManifest(file).document.tool.name)).toContain("git_log");
    expect(files.flatMap((file) => warningsAbout(loadManifest(file)))).toEqual([]);
  });
});

describe("command lines", () => {
  it.each([
    [true, ["rm", "--force"]],
    [false, ["rm"]],
    [undefined, ["rm"]],
  ])("takes a bare condition on a boolean that is %s", (force, argv) => {
    const manifest = load(
      argument("force", "boolean") +
        command('exec = ["rm"]\nconditionals.f = { when = "force", template = "--force" }'),
    );
    expect(plan(manifest, { force }).argv).toEqual(argv);
  });

  it("compares a number that was left out as 0", () => {
    const conditional = `conditionals.p = { when = "port != 0", template = "-p {port}" }`;
    const manifest = load(argument("port", "port") + command(`template = "ssh {_p} host"\n${conditional}`));
    expect([{}, { port: 22 }].map((args) => plan(manifest, args).argv.join(" "))).toEqual([
      "ssh host",
      "ssh -p 22 host",
    ]);
  });

  it("keeps every digit of a long allowed number", () => {
    const manifest = load(argument("v", "integer", "allowed = [1234567890123456789]") + ECHO);
    expect(canonical(manifest.inputSchema)).toContain('"enum":[1234567890123456789]');
  });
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
    ["string", "", '"-{v}"', "rf", "ARG_NOT_ALLOWED /v"],
    ["string", "", '"--{v}"', "output=x", "ARG_NOT_ALLOWED /v"],
    ["string", 'pattern = "^[la]$"', '"-{v}"', "l", ["-l"]],
    ["integer", "", '"-{v}"', 5, ["-5"]],
    ["path", 'default = "/usr/share/words"', '"{v}"', "/usr/share/words", ["/usr/share/words"]],
    ["path", 'default = "/usr/share/words"', '"{v}"', "/usr/share/other", "ARG_ABSOLUTE_PATH /v"],
    ["url", 'default = ""', '"{v}"', "", [""]],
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

  it("keeps the place of a value that a caller emptied", () => {
    const manifest = load(
      argument("v", "string", 'default = "out"') + argument("w") + command('template = "p -o {v} {w}"'),
    );
    expect(plan(manifest, { v: "", w: "a" }).argv).toEqual(["p", "-o", "", "a"]);
  });

  it("lets no value become the program", () => {
    const modes = argument("mode", "enum", 'allowed = ["a", "b"]');
    const manifest = load(modes + argument("v") + command('template = "{_mode} {v}"\nmappings.mode = { a = "cat" }'));
    expect(["a", "b"].map((mode) => plan(manifest, { mode, v: "id" }))).toEqual([
      { argv: ["cat", "id"] },
      "ARG_NOT_ALLOWED /v",
    ]);
  });

  it("reads a number from a command line in any decimal spelling", () => {
    const parameter = load(argument("v", "number") + ECHO).parameters.get("v");
    const read = (text) => canonical(fromText(parameter, text));
    expect(["+1.50", "-.5", "5.", "01.5e-3", ".", "1e", "NaN"].map(read).join(" ")).toBe(
      '1.50 -0.5 5 1.5e-3 "." "1e" "NaN"',
    );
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
    ["{u}", "https://a.example/?a=1#b", "https://a.example/?a=1#b"],
    ["{u}/status", "https://a.example/v1", "https://a.example/v1/status"],
    ["{u}/status", "https://a.example/reset#", "ARG_MALFORMED /u"],
    ["{u}?dry_run=1", "https://a.example/reset?a=", "ARG_MALFORMED /u"],
  ])("keeps the rest of %s after %s", (url, u, expected) => {
    const planned = plan(load(`${argument("u", "url")}[http]\nmethod = "POST"\nurl = "${url}"`), { u });
    expect(planned.url ?? planned).toBe(expected);
  });

  it.each([
    [
      "application/json",
      '{"a": "{v}", "b": {v}, "c": {n}, "d": {w}}',
      '{"a": "x\\"=\'", "b": "x\\"=\'", "c": 1, "d": null}',
    ],
    ["application/x-www-form-urlencoded", "a={v}&b={w}", "a=x%22%3D'"],
    ["text/html", "<p>{v}</p>", "<p>x&#34;=&#39;</p>"],
    ["text/markdown", "# {v}", "# x\"='"],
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

  it("judges a default, and keeps its exclusions without scope_check", () => {
    const wide = { "scope.toml": '[scope]\ndomains = ["*.example"]\nexclude = ["vault.example"]' };
    const planned = (more, args) => plan(load(argument("v", "scope_target", more) + ECHO, wide), args);
    expect(planned('default = "vault.example"')).toBe("ARG_OUT_OF_SCOPE /v");
    expect(planned("scope_check = false", { v: "vault.example" })).toBe("ARG_OUT_OF_SCOPE /v");
    expect(planned('default = ""', { v: "" })).toEqual({ argv: ["echo", ""] });
  });

  it("is part of the pin of each tool that it judges", () => {
    const pins = (type) => {
      const scopes = ["", 'domains = ["a.example"]', 'exclude = ["a.example"]'];
      return new Set(
        scopes.map((line) => load(argument("v", type) + ECHO, { "scope.toml": `[scope]\n${line}` }).digest),
      ).size;
    };
    expect([pins("url"), pins("integer")]).toEqual([3, 1]);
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
