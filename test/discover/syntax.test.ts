import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { surfaceOf } from "../../src/discover/discover.ts";
import { parseMarkdown } from "../../src/discover/syntax/front-matter.ts";
import { decode, parseDocument, type Syntax } from "../../src/discover/syntax/syntax.ts";
import { positionOf } from "../../src/surface/source.ts";
import { locate } from "../../src/surface/text.ts";
import { child, jsonOf, type Node, textOf } from "../../src/surface/tree.ts";
import { toPlain } from "../../src/text/json.ts";

const parse = (syntax: Syntax, content: string) => parseDocument({ path: "file", content }, syntax);
const plain = (node: Node | undefined) => node && toPlain(jsonOf(node));

function written(syntax: Syntax, content: string, word: string) {
  const text = textOf(child(parse(syntax, content).root, "key"));
  if (!text) throw new Error("no string under `key`");
  const at = text.value.indexOf(word);
  const { source, start, end } = locate(text, at, at + word.length);
  return { raw: content.slice(start, end), ...positionOf(source, start) };
}

describe("a part of a decoded string is found in the source", () => {
  test.each<[Syntax, string, string, number, number]>([
    ["json", '{"key": "a\\n\\u00e9\\"b needle c"}', "needle", 1, 23],
    ["json", '{\r\n"key": "x ne\\u0065dle c"}', "ne\\u0065dle", 2, 11],
    ["toml", 'key = """\none \\\n   two\\U0001F600 needle c"""', "needle", 3, 18],
    ["toml", "key = '''\r\na\\b\r\nneedle c'''", "needle", 3, 1],
    ["yaml", "key: >-\n  one\n\n  two\n  needle c\n", "needle", 5, 3],
    ["yaml", "key: | # needle\r\n    one\r\n    a needle c\r\n", "needle", 3, 7],
    ["yaml", "key: 'it''s\n  a needle c'", "needle", 2, 5],
    ["yaml", 'key: "\\x41\\t\\\n  needle c"', "needle", 2, 3],
    ["yaml", "a: &x one needle c\nkey: *x", "needle", 1, 11],
  ])("%s %j", (syntax, content, raw, line, column) => {
    expect(written(syntax, content, "needle")).toEqual({ raw, line, column });
  });

  test("whatever stands around it, in every style", () => {
    const filler = fc.string({ unit: fc.constantFrom(..."ab \n\t\"'\\#:é😀\u0007") });
    const styles = fc.constantFrom("QUOTE_DOUBLE", "QUOTE_SINGLE", "BLOCK_FOLDED", "BLOCK_LITERAL", "PLAIN");
    fc.assert(
      fc.property(filler, filler, styles, (before, after, defaultStringType) => {
        const key = `${before}NEEDLE.${after}`;
        const yaml = stringify({ key }, { defaultStringType, defaultKeyType: "PLAIN", lineWidth: 0 });
        expect(written("yaml", yaml, "NEEDLE").raw).toBe("NEEDLE");
        expect(written("json", JSON.stringify({ key }), "NEEDLE").raw).toBe("NEEDLE");
        expect(written("toml", `key = ${JSON.stringify(key)}`, "NEEDLE").raw).toBe("NEEDLE");
      }),
    );
  });
});

test("the three syntaxes give one tree", () => {
  const value = { a: { "b.c": { list: ["x", 1, true] } }, rows: [{ n: 1 }, { n: 2, inner: { m: "y" } }] };
  const toml = 'a."b.c".list = ["x", 1, true]\n[[rows]]\nn = 1\n[[rows]]\nn = 2\n[rows.inner]\nm = "y"\n';
  expect(plain(parse("toml", toml).root)).toEqual(value);
  expect(plain(parse("yaml", stringify(value)).root)).toEqual(value);
  expect(plain(parse("json", `// note\n${JSON.stringify(value).replace(/}$/, ",}")}`).root)).toEqual(value);
});

test("YAML's merge keys are applied", () => {
  expect(plain(child(parse("yaml", "base: &b {x: 1, y: 1}\nkey:\n  <<: *b\n  y: 2").root, "key"))).toEqual({
    x: 1,
    y: 2,
  });
});

const laughs = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join("\n");

test.each<[Syntax, string, RegExp]>([
  ["json", '{"a":\n [1 2]}', /not valid JSON: comma expected at line 2, column 5/],
  ["toml", "a = 1\na = 2", /not valid TOML: .* at line 2/],
  ["yaml", "a: [1\nb: 2", /not valid YAML: .* at line 2/],
  ["yaml", "a: &a [*a]", /alias without an anchor/],
  ["yaml", `a0: &a0 x\n${laughs}`, /aliases expand too far/],
  ["json", "[".repeat(100_000), /nests deeper/],
  ["toml", `a = ${"[".repeat(5000)}${"]".repeat(5000)}`, /nests deeper/],
  ["yaml", `a: ${"[".repeat(500)}${"]".repeat(500)}`, /nests deeper/],
])("a fault is named: %s %#", (syntax, content, fault) => {
  expect(parse(syntax, content).fault).toMatch(fault);
});

test.each([
  ["description: Use when: it rains\ntools:\n  - Read", { description: "Use when: it rains", tools: ["Read"] }],
  ["globs: **/*.ts\nalwaysApply: true", { globs: "**/*.ts", alwaysApply: true }],
  ["argument-hint: [a] [b]\ndescription: >\n  one\n  two", { "argument-hint": "[a] [b]", description: "one two\n" }],
])("front matter that is not quite YAML is read as hosts read it: %j", (header, value) => {
  const { frontMatter, body } = parseMarkdown({ path: "a.md", content: `---\n${header}\n---\nBody` });
  expect([plain(frontMatter), body.value]).toEqual([value, "Body"]);
});

test("a bare CR ends a line in Markdown and YAML", () => {
  const { skills, servers } = surfaceOf({
    "a/SKILL.md": "---\rname: n\rtools: Read\r---\r",
    "a.yaml": "mcpServers:\r  a:\r    command: b\r",
  });
  expect([skills[0]?.name, servers[0]?.argv[0]?.value]).toEqual(["n", "b"]);
});

test("byte-order marks are understood", () => {
  for (const bytes of [
    Buffer.from("\uFEFFé"),
    Buffer.from("\uFEFFé", "utf16le"),
    Buffer.from("\uFEFFé", "utf16le").swap16(),
  ])
    expect(decode(bytes)).toBe("é");
});

test.each(["[]", "{}", '[a, "b]" ]', "{a: [1, {b: 'c'}], d: }", "[a, # ]\n  ]", "[a: b]", "- 'a'\n  - \"b\""])(
  "a YAML collection's place covers all of it, since edits are spliced there: %j",
  (written) => {
    const content = `key:\n  ${written} # note\nnext: 1\n`;
    const { start, end } = child(parse("yaml", content).root, "key").span;
    // A block goes on to the end of its last line.
    expect(content.slice(start, end)).toBe(written.startsWith("-") ? `${written} # note\n` : written);
  },
);
