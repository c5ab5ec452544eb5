import { describe, expect, it } from "vitest";
import { compileContract, typeProblem } from "../../src/contract/contract.ts";
import { JsonNumber } from "../../src/text/json.ts";
import { lossless } from "../support/json.ts";

function verdict(types, args, options = {}) {
  const result = compileContract(true, types, options).value.check(args);
  return result.ok ? "ok" : result.refusal;
}
function codeOf(type, value, options) {
  const json = value instanceof JsonNumber ? value : lossless(JSON.stringify(value));
  const found = verdict({ v: type }, new Map([["v", json]]), options);
  return found === "ok" ? found : found.code.replace("ARG_", "");
}
const exact = (text) => new JsonNumber(text);

describe.each([
  [
    { type: "scope_target" },
    {
      ok: [
        "a.example",
        "A-1.Example.ORG.",
        "localhost",
        "_dmarc.a.example",
        "1.2.3.example",
        "192.0.2.0",
        "192.0.2.0/24",
        "::",
        "2001:db8::/32",
        "::ffff:192.0.2.1",
        "cafe",
      ],
      METACHARACTER: ["a.example;id", "a|b", "a&b", "$HOME", "a>b"],
      COMMAND_SUBSTITUTION: ["$(id).a.example", "a${IFS}b"],
      BACKTICK: ["`id`.example"],
      WILDCARD: ["*.example", "a?.example"],
      NEWLINE: ["a.example\n", "a\rb", "a\u2028b"],
      CONTROL_CHARACTER: ["a\0b", "a\u200bb"],
      TRAVERSAL: ["../x", "a.example/../b", "..", "a\\b", "/etc/hosts", "%2e%2e%2fx"],
      NON_ASCII: ["\u0430.example", "\uff41.example", "a\u3002example"],
      PUNYCODE: ["xn--a.example", "www.Xn--a.example"],
      LEADING_DASH: ["-h", "--help"],
      ODD_ADDRESS: [
        "127.1",
        "2130706433",
        "0x7f000001",
        "10.0.0.1-255",
        "0x7f.0.0.1",
        "010.0.0.1",
        "256.0.0.1",
        "1.2.3.4.",
        ":",
        "1::2::3",
        "fe80::1%eth0",
        "::ffff:010.0.0.1",
        "10.1/8",
      ],
      MALFORMED: [
        "",
        " a.example",
        "a b",
        "a..example",
        "a-.example",
        `${"a".repeat(64)}.example`,
        "a.".repeat(130),
        "10.0.0.0/33",
        "10.0.0.0/08",
        "a.example:80",
        "a@b",
        "'a'",
      ],
      WRONG_TYPE: [1, true, {}],
    },
  ],
  [
    { type: "hostname" },
    { ok: ["a.example", "xn--bcher-kva.example"], ODD_ADDRESS: ["192.0.2.1"], MALFORMED: ["a/b"] },
  ],
  [{ type: "ip_address" }, { ok: ["0.0.0.0", "::1"], ODD_ADDRESS: ["cafe", "1", ":::", "192.0.2.0/24"] }],
  [{ type: "cidr" }, { ok: ["0.0.0.0/0", "::1/128"], MALFORMED: ["192.0.2.1", "::/129"], ODD_ADDRESS: ["abc/12"] }],
  [
    { type: "url" },
    {
      ok: [
        "https://a.example",
        "HTTP://a.example:8080?a=1&b[]=2#c",
        "http://[::1]:1/",
        "http://192.0.2.1/A_(b);v=1",
        "https://a.example/caf\u00e9",
        "https://a.example/@me",
      ],
      URL_SCHEME: ["file:///etc/hosts", "javascript:x"],
      URL_CREDENTIALS: ["https://a.example@b.example/"],
      METACHARACTER: [
        "https://a.example\\@b.example",
        "https://a.example/a b",
        "https://a.example/|id",
        "https://a.example;id",
      ],
      ODD_ADDRESS: ["http://0x7f.1/", "http://2130706433"],
      NON_ASCII: ["https://\u0430.example"],
      MALFORMED: [
        "a.example",
        "https:a.example",
        "https:///a.example",
        "https://a.example:99999",
        "https://%61.example",
        "http://[1]",
      ],
    },
  ],
  [
    { type: "url", schemes: ["FTP"] },
    { ok: ["ftp://a.example"], URL_SCHEME: ["https://a.example"] },
  ],
  [
    { type: "email" },
    {
      ok: ["o'neil+x@a.example"],
      MALFORMED: ["a", "a@b@c", "a@a.example,b", "A <a@a.example>", "a%b.example@a.example"],
      NEWLINE: ["a@a.example\nBcc: b"],
    },
  ],
  [
    { type: "path" },
    {
      ok: ["/srv/a..b", "app/[id]/R&D (1).md", "C:\\Users\\a", "a../b"],
      TRAVERSAL: ["..", "a/../b", "a\\..", "C:..\\a"],
      LEADING_DASH: ["-x"],
      METACHARACTER: ["a;b"],
      MALFORMED: [""],
    },
  ],
  [
    { type: "string" },
    {
      ok: ["", "it's #4", "\u0645\u06cc\u200c\u0631\u0648\u0645"],
      METACHARACTER: ["a;b", "(a)"],
      LEADING_DASH: ["-rf", " -rf"],
      CONTROL_CHARACTER: ["\u001b", "\u{e0041}"],
    },
  ],
  [
    { type: "integer", min: -1 },
    {
      ok: [-1, "7", exact("1e3"), exact("9223372036854775807")],
      OUT_OF_RANGE: [-2, exact("9223372036854775808")],
      WRONG_TYPE: [1.5, "0x10", "", true, exact("1.0000000000000000001")],
    },
  ],
  [
    { type: "number", max: 1 },
    { ok: [1, -1e21], OUT_OF_RANGE: [exact("1.0000000000000000001")], WRONG_TYPE: ["NaN", exact("-1e400")] },
  ],
  [{ type: "port" }, { ok: [1, "65535"], OUT_OF_RANGE: [0, 65536], WRONG_TYPE: ["080"] }],
  [{ type: "boolean" }, { ok: [false, "true"], WRONG_TYPE: ["TRUE", 1] }],
  [
    { type: "enum", allowed: ["-a", 2] },
    { ok: ["-a", 2], NOT_ALLOWED: ["-A", " -a"] },
  ],
  [{ type: "duration" }, { ok: ["30", 30, "1h30m", "5ms"], MALFORMED: ["", "30m1h", "-1"] }],
  [
    { type: "msf_options" },
    { ok: ["RHOSTS a.example; set LPORT 1;"], MALFORMED: ["run", "A"], METACHARACTER: ["A b|c"] },
  ],
  [
    { type: "regex_match", pattern: "^a+$" },
    { ok: ["aa"], PATTERN_MISMATCH: ["ab"], NEWLINE: ["a\n"] },
  ],
  [{ pattern: "^\\(" }, { ok: ["(a;"], PATTERN_MISMATCH: ["a"] }],
  [{}, { ok: [{ any: "$(thing)" }] }],
])("%j", (type, cases) => {
  it.each(Object.entries(cases))("%s", (code, values) => {
    expect(values.map((value) => [value, codeOf(type, value, {})])).toEqual(values.map((value) => [value, code]));
  });
});

it.each(["file:///etc/passwd", "/etc/hosts", "~/x", "C:x", "\\\\host\\share"])(
  "refuses %s where paths are relative",
  (value) => {
    expect(codeOf({ type: "path" }, value, { relativePaths: true })).toBe("ABSOLUTE_PATH");
  },
);

it.each([
  [{ mail: { to: ["a@a.example", "b"] } }, "/mail/to/1"],
  [{ mail: [{ to: "a@a.example" }, { to: [["b"]] }] }, "/mail/1/to/0/0"],
  [{ "mail.to": "b" }, "/mail.to"],
  [{ mail: { TO: "a@a.example" } }, "/mail/TO"],
  [{ mail: { to: { hidden: "b" } } }, "/mail/to"],
  [{ mail: { total: "b", to: null }, mailer: "b" }, undefined],
])("follows a dotted name into %j", (args, field) => {
  expect(verdict({ "mail.to": { type: "email" } }, lossless(args)).field).toBe(field);
});

it.each([{ type: "enum" }, { type: "regex_match" }, { pattern: "(" }, { min: 2, max: 1 }, { min: Infinity }])(
  "cannot enforce %j",
  (type) => {
    expect(typeProblem(type)).toBeTypeOf("string");
    expect(compileContract(true, { v: type })).toMatchObject({ refusal: { code: "TYPE_INVALID" } });
  },
);
