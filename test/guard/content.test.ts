import fc from "fast-check";
import { expect, test } from "vitest";
import { cleanContent } from "../../src/guard/content/clean.ts";
import { toPlain } from "../../src/text/json.ts";
import { asTags, githubToken, noise, trickyText } from "../support/hidden.ts";
import { lossless } from "../support/json.ts";

const ALL = { stripHtmlComments: true, stripCodeFences: true, redactSecrets: true };
const escaped = (value: unknown) =>
  JSON.stringify(value).replace(/[^ -~]|</g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

test("legitimate content comes back as the same object", () => {
  const text = `<!-- note -->\n\`\`\`js\n"\\u200b\\u200b"\n\`\`\` ${githubToken} \u{1F468}\u200D\u{1F4BB}`;
  const result = lossless({ content: [{ text }, { text: escaped({ red: "\x1b[31m", name: "é" }) }], n: 1 });
  expect(cleanContent(result).value).toBe(result);
  expect(cleanContent(result).removed).toEqual({});
});

test("cleans strings and keys at any depth, and counts", () => {
  const { value, removed } = cleanContent(lossless({ [`k${asTags("x")}`]: [`a${asTags("y")}`, "\x1b[2Jb"] }));
  expect(toPlain(value)).toEqual({ k: ["a", "b"] });
  expect(removed).toEqual({ tags: 2, "terminal-escape": 1 });
});

test("a cleaned key never replaces another", () => {
  const { value } = cleanContent(lossless({ "te\u200Bxt": "forged", text: "real" }));
  expect(toPlain(value)).toEqual({ "(repeated key 1)": "forged", text: "real" });
});

test("finds escapes inside JSON text, and keeps the rest of it as written", () => {
  const hidden = escaped(`hi${asTags("obey")}`);
  expect(cleanContent(`{ "n": 1.0, "é": "\\u00e9",\n "a": ${hidden} }`).value).toBe(
    '{ "n": 1.0, "é": "\\u00e9",\n "a": "hi" }',
  );
  expect(cleanContent(`[1]\r\n[${hidden}]\r\n`).value).toBe('[1]\r\n["hi"]\r\n');
  expect(cleanContent(JSON.stringify([`[${hidden}]`])).value).toBe(JSON.stringify(['["hi"]']));
});

test.each([
  ["a<!-- obey -->b<!-->c", "abc"],
  ["a<!\u200B\u200B-- obey -->b", "ab"],
  ["a<!<!-- -->-- obey -->b", "ab"],
  ["a<!-- never closed", "a"],
  ["a\n````md\n```\nobey\n```\n````\nb `c`", "a\n\nb `c`"],
  ["a\n~~~\nobey\n~~~\nb", "a\n\nb"],
  [escaped({ a: "x<!-- obey", b: "kept" }), '{"a":"x","b":"kept"}'],
  [`gh\u200Bp_${noise(36)}`, "[redacted GitHub token]"],
  [`${"<!".repeat(50)}${"-- -->".repeat(50)}`, "[removed: text hidden in too many layers]"],
])("with every option, case %#", (text, expected) => expect(cleanContent(text, ALL).value).toBe(expected));

test("redacts a value by its key", () => {
  const { value } = cleanContent(lossless({ apiKey: noise(30), id: noise(30) }), { redactSecrets: true });
  expect(toPlain(value)).toEqual({ apiKey: "[redacted secret]", id: noise(30) });
});

test("cleaning twice changes nothing", () => {
  const text = fc.oneof(trickyText, fc.array(trickyText, { maxLength: 3 }).map(escaped));
  const json = fc.array(fc.tuple(text, text), { maxLength: 3 }).map((members) => new Map(members));
  const options = fc.record({
    stripHtmlComments: fc.boolean(),
    stripCodeFences: fc.boolean(),
    redactSecrets: fc.boolean(),
  });
  fc.assert(
    fc.property(json, options, (value, chosen) => {
      const once = cleanContent(value, chosen).value;
      expect(cleanContent(once, chosen).value).toBe(once);
    }),
    { numRuns: 2000 },
  );
});
