import fc from "fast-check";
import { expect, test } from "vitest";
import { CREDENTIAL_MENTIONS, CREDENTIAL_STORES } from "../../src/knowledge/credentials.ts";
import { SECRET_FORMATS } from "../../src/knowledge/secret-formats.ts";
import { isPlaceholder } from "../../src/knowledge/secret-values.ts";
import { findSecrets } from "../../src/knowledge/secrets.ts";
import { longRunsOf } from "../../src/text/search.ts";

/** Texts made from a pattern. The generator knows no assertions, so those are left out. */
const textsOf = (source: string) =>
  fc.stringMatching(
    new RegExp(`^(?:${source.replace(/\(\?<?!(?:\[(?:\\.|[^\]\\])*\]|\\.|[^()[\\]|\([^()]*\))*\)|\\b/g, "")})$`),
  );

test("every token that a format allows is searched for", () => {
  for (const [, prefix, body] of SECRET_FORMATS) {
    const isFound = (start: string, rest: string) =>
      isPlaceholder(rest) || findSecrets(`a ${start}${rest} b`)[0]?.start === 2;
    fc.assert(fc.property(textsOf(prefix.source), textsOf(body.source), isFound), { numRuns: 20 });
  }
});

test("the search for long runs agrees with a pattern", () => {
  const runsIn = longRunsOf(/[ab]/, 4);
  const text = fc.string({ unit: fc.constantFrom(..."aaabb \u0161"), maxLength: 40, size: "max" });
  const agrees = (given: string) => {
    const expected = Array.from(given.matchAll(/[ab]{4,}/g), ({ 0: run, index }) => [index, index + run.length]);
    expect(runsIn(given)).toEqual(expected);
  };
  fc.assert(fc.property(text, agrees));
});

test("every credential store is searched for", () => {
  for (const { what, paths } of CREDENTIAL_STORES)
    for (const path of paths)
      expect(CREDENTIAL_MENTIONS.whatIn(path.replaceAll("*", "a").toUpperCase()), path).toBe(what);
});
