import assert from "node:assert/strict";
import fc from "fast-check";
import { buildRequest, type FilledRequest } from "../../src/manifest/backends/http-request.ts";
import { commandLineOf, holds, parseCondition } from "../../src/manifest/command-line.ts";
import { MANIFEST_FORMAT, PROJECT_FORMAT } from "../../src/manifest/format.ts";
import { parametersOf } from "../../src/manifest/parameters.ts";
import { fill, type Lookup, MisplacedValue } from "../../src/manifest/template.ts";
import { soup, target } from "./target.ts";

const TOKENS = [..."{}_ -'\"=!\\/.?&#@%<\n", "a", "b", "..", "{a}", "{b}", "{_secret:x}", "==", "!=", " and ", " or "];
const values = soup(TOKENS, 4).map((text) => text.toWellFormed());

const tool = { name: "t", version: "1", description: "" };
const documentWith = (template: string): ReturnType<typeof MANIFEST_FORMAT.parse> =>
  MANIFEST_FORMAT.parse({ tool, args: { a: { type: "string" } }, command: { template } });
const [parameter] = parametersOf(documentWith(""), PROJECT_FORMAT.parse({}));
assert(parameter);

/** The caller has given `text` for `a`. No type has judged it, so only its place can refuse it. */
const giving =
  (text: string): Lookup =>
  (name) =>
    name === "a" ? { text, parameter, supplied: true } : undefined;

function unlessMisplaced<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof MisplacedValue) return undefined;
    throw error;
  }
}

/** A word as a template writes it, and what it means. */
const WORDS = [
  ["{a}", "{a}"],
  ["'x {a}'", "x {a}"],
  ['"{a}\\"y"', '{a}"y'],
  ["--k={a}", "--k={a}"],
  ["p\\ q", "p q"],
  ["{b}", "{b}"],
  ["''", ""],
] as const;

const HTTP = {
  method: "POST" as const,
  url: "https://api.example/x/{a}/y?k={a}&z=1",
  headers: {},
  body_template: '{"in":"<{a}>","bare":{a}}',
  success_status: [],
  error_status: [],
};

function checkRequest({ url, body = "" }: FilledRequest, text: string): void {
  const { origin, pathname, searchParams } = new URL(url);
  assert.equal(origin, "https://api.example");
  assert.deepEqual(pathname.split("/").map(decodeURIComponent), ["", "x", text, "y"]);
  assert.deepEqual([...searchParams].flat(), ["k", text, "z", "1"]);
  assert.deepEqual(JSON.parse(body), { in: `<${text}>`, bare: text });
}

const comparisons = fc.record({
  name: fc.constantFrom("a", "b", "or"),
  sign: fc.constantFrom("==", "!=", " == ", " != ", ""),
  text: fc.constantFrom("", "x", "x or b", "and", "=="),
  quote: fc.constantFrom("'", '"'),
});
const conditions = fc.array(fc.array(comparisons, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 });

export const TEMPLATES = [
  target("templates", fc.tuple(soup(TOKENS), values), ([template, text]) => {
    assert.equal(fill(template, giving(text)), template.split("{a}").join(text));
    return template.includes("{a}") ? "filled" : "left alone";
  }),
  target(
    "templates of command lines",
    fc.tuple(fc.array(fc.constantFrom(...WORDS), { maxLength: 4 }), values),
    ([words, text]) => {
      const line = commandLineOf(
        documentWith(["p", ...words.map(([written]) => written)].join(" ")),
        new Map([["a", parameter]]),
      );
      const argv = unlessMisplaced(() => line(giving(text)));
      assert.equal(argv === undefined, /^[-@]/.test(text) && words.some(([, meant]) => meant.startsWith("{a}")));
      if (!argv) return "refused";
      const kept = words.filter(([written]) => written !== "{a}" || text !== "");
      assert.deepEqual(argv, ["p", ...kept.map(([, meant]) => meant.split("{a}").join(text))]);
      return "filled";
    },
  ),
  target("templates of HTTP requests", values, (text) => {
    const request = unlessMisplaced(() => buildRequest(HTTP, giving(text)));
    if (request) checkRequest(request, text);
    return request ? "filled" : "refused";
  }),
  target("conditions", fc.tuple(conditions, fc.constantFrom("", "x", "x or b")), ([alternatives, a]) => {
    const written = alternatives.map((all) =>
      all.map(({ name, sign, text, quote }) => name + (sign && sign + quote + text + quote)).join(" and "),
    );
    const expected = alternatives.some((all) =>
      all.every(({ name, sign, text }) => {
        const actual = name === "a" ? a : "";
        return sign === "" ? actual !== "" : sign.includes("!") !== (actual === text);
      }),
    );
    assert.equal(holds(parseCondition(written.join(" or ")) ?? assert.fail("not read"), giving(a)), expected);
    return String(expected);
  }),
  target("conditions, damaged", soup(["a", "b", " ", "==", "!=", "=", "'", '"', " and ", " or ", "("], 8), (source) => {
    const comparison = String.raw`\s*[A-Za-z_][\w-]*(?:\s*[=!]=\s*(?:'[^']*'|"[^"]*"|[^\s'"]+))?`;
    const isWhole = new RegExp(String.raw`^${comparison}(?:\s+(?:and|or)\s${comparison})*\s*$`).test(source);
    assert.equal(parseCondition(source) !== undefined, isWhole, "only part of it was read");
    return isWhole ? "read" : "refused";
  }),
];
