import assert from "node:assert/strict";
import fc from "fast-check";
import { visit } from "jsonc-parser";
import { canonical, toPlain } from "../../src/text/json.ts";
import { parseJson } from "../../src/text/parse-json.ts";
import { damaged, soup, target } from "./target.ts";

export const JSON_TOKENS = [
  ...'{}[],:"\\ \n\r-+.eE019',
  "true",
  "null",
  '"a":',
  '"id":',
  '"method":',
  '"jsonrpc":"2.0",',
  "\\u0061",
  "\\ud800",
];

const KEYS = ['"a"', '"\\u0061"', '"A"', '"2"', '"1"', '"__proto__"', '"\\ud800"', '"\\ud83d\\ude00"', '"\\\\"'];
const SCALARS = [...KEYS, "1.0", "-0", "1E+2", "9007199254740993", "null", "false"];

/** Valid JSON, in which keys often repeat and numbers have more than one spelling. */
const { value: awkward } = fc.letrec<{ value: string }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...SCALARS),
    fc.array(tie("value"), { maxLength: 3 }).map((items) => `[${items.join(", ")}]`),
    fc
      .array(fc.tuple(fc.constantFrom(...KEYS), tie("value")), { maxLength: 3 })
      .map((pairs) => `{${pairs.map((pair) => pair.join(" :")).join()}}`),
  ),
}));

export const documents = fc.oneof(
  awkward,
  soup(JSON_TOKENS),
  damaged(fc.oneof(awkward, fc.json({ stringUnit: "binary" })), soup(JSON_TOKENS, 2)),
);

/** What another parser sees in valid JSON, in order, and whether two parsers could disagree on it. */
export function readingOf(text: string): { tokens: string[]; ambiguous: boolean } {
  const [tokens, keys]: [string[], Set<string>[]] = [[], []];
  let ambiguous = false;
  const note = (token: string): void => {
    ambiguous ||= !token.isWellFormed();
    tokens.push(token);
  };
  visit(text, {
    onObjectBegin: () => {
      keys.push(new Set());
      note("{");
    },
    onObjectEnd: () => {
      keys.pop();
      note("}");
    },
    onArrayBegin: () => note("["),
    onArrayEnd: () => note("]"),
    onObjectProperty: (key) => {
      ambiguous ||= keys.at(-1)?.has(key) === true;
      keys.at(-1)?.add(key);
      note(`key ${key}`);
    },
    onLiteralValue: (value, at, length) =>
      note(typeof value === "string" ? `text ${value}` : text.slice(at, at + length)),
  });
  return { tokens, ambiguous };
}

export const STRICT_JSON = [
  target("strict JSON", documents, (text) => {
    const [lenient, strict] = [parseJson(text, { lenient: true }), parseJson(text)];
    if (!lenient.ok) {
      assert.throws(() => JSON.parse(text));
      assert(!strict.ok);
      return "invalid";
    }
    assert.deepEqual(toPlain(lenient.value), JSON.parse(text));
    const { tokens, ambiguous } = readingOf(text);
    assert.equal(strict.ok, !ambiguous);
    if (!strict.ok) return "ambiguous";
    assert.deepEqual(readingOf(canonical(strict.value)).tokens, tokens, "the canonical form lost something");
    return "accepted";
  }),
];
