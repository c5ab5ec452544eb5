import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { canonical, toPlain } from "../../src/text/json.ts";
import { JSON_LIMITS, parseJson } from "../../src/text/parse-json.ts";
import { lossless } from "../support/json.ts";

const native = (text: string) => {
  try {
    return { ok: true, value: JSON.parse(text) };
  } catch {
    return { ok: false };
  }
};
const ours = (text: string, lenient: boolean) => {
  const parsed = parseJson(text, { lenient });
  return parsed.ok ? { ok: true, value: toPlain(parsed.value) } : { ok: false };
};
const faultOf = (text: string) => {
  const parsed = parseJson(text);
  return parsed.ok ? undefined : parsed.fault.code;
};
const token = fc.constantFrom(
  ...'{}[],:"\\ \t\r\n-+.eE019u/\0\u00a0\ufeff',
  "true",
  "null",
  '"a"',
  '"a":',
  "\\u0061",
  "\\ud800",
  "__proto__",
);
const document = fc.json({ stringUnit: "binary", maxDepth: 4 });

describe("beside JSON.parse", () => {
  test("reads every document to the same value", () => {
    fc.assert(fc.property(document, (text) => void expect(ours(text, false)).toEqual(native(text))));
  });

  test("accepts and rejects the same token soup", () => {
    const soup = fc.array(token, { maxLength: 8 }).map((tokens) => tokens.join(""));
    fc.assert(
      fc.property(soup, (text) => void expect(ours(text, true)).toEqual(native(text))),
      { numRuns: 5000 },
    );
  });

  test("agrees on damaged documents, and strictness only ever rejects more", () => {
    const damaged = fc.tuple(document, fc.nat(), fc.nat(2), token).map(([text, at, cut, added]) => {
      const index = at % text.length;
      return text.slice(0, index) + added + text.slice(index + cut);
    });
    const agrees = (text: string) => {
      expect(ours(text, true)).toEqual(native(text));
      if (native(text).ok) expect([undefined, "duplicate-key", "lone-surrogate"]).toContain(faultOf(text));
      else expect(faultOf(text)).toBeDefined();
    };
    fc.assert(fc.property(damaged, agrees), { numRuns: 2000 });
  });
});

describe("the canonical form", () => {
  test("keeps the value, and is its own canonical form", () => {
    fc.assert(
      fc.property(document, (text) => {
        const once = canonical(lossless(text));
        expect(JSON.parse(once)).toEqual(JSON.parse(text));
        expect(canonical(lossless(once))).toBe(once);
      }),
    );
  });

  test("keeps key order and number text", () => {
    const text = '{"b":9007199254740993,"2":1.50,"1":[-0,1E400,0.1e-2],"__proto__":{}}';
    expect(canonical(lossless(text))).toBe(text);
  });

  test("has one spelling for a string, and nothing that a line reader splits at", () => {
    expect(canonical(lossless('{ "\\u0061" :\r"\\/\u2028\u0085\\u00e9" }'))).toBe('{"a":"/\\u2028\\u0085é"}');
  });
});

test.each([
  ['{"a":1,"a":1}', "duplicate-key"],
  ['{"a":1,"\\u0061":2}', "duplicate-key"],
  ['[{"x":{"__proto__":1,"__proto__":2}}]', "duplicate-key"],
  ['"\\ud800"', "lone-surrogate"],
  ['{"\\udc00x":1}', "lone-surrogate"],
  ["01", "syntax"],
  ['"a\nb"', "syntax"],
])("refuses %j as %s", (text, code) => expect(faultOf(text)).toBe(code));

test("limits hold just past their value, and not before", () => {
  const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);
  expect(faultOf(nested(JSON_LIMITS.depth))).toBeUndefined();
  expect(faultOf(nested(JSON_LIMITS.depth + 1))).toBe("too-deep");
  expect(faultOf("[".repeat(1_000_000))).toBe("too-deep");
  expect(faultOf(`[${'"",'.repeat(JSON_LIMITS.values - 2)}""]`)).toBeUndefined();
  expect(faultOf(`[${'"",'.repeat(JSON_LIMITS.values - 1)}""]`)).toBe("too-many-values");
  expect(faultOf(`"${"a".repeat(JSON_LIMITS.characters - 2)}"`)).toBeUndefined();
  expect(faultOf(`"${"a".repeat(JSON_LIMITS.characters - 1)}"`)).toBe("too-large");
});
