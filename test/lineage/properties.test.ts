import fc from "fast-check";
import { expect, test } from "vitest";
import { linksIn } from "../../src/effects/destinations/links.ts";
import { destinationOf } from "../../src/effects/destinations/normal-form.ts";
import { DESTINATION_KINDS } from "../../src/kernel/operation.ts";
import { inScope } from "../../src/lineage/scope.ts";
import { scopeOf } from "./support.ts";

const scope = scopeOf({ hosts: ["good.com"] });
const marks = [..."/\\@:.#?%()[]<>\"' \t\n", "//", "%2e", "%40", "\u3002", "\u200b", ":443", "git@"];
const piecesOf = (...words: string[]) =>
  fc.array(fc.constantFrom(...marks, ...words), { maxLength: 5 }).map((parts) => parts.join(""));
const url = fc
  .tuple(fc.constantFrom("", "https://", "HTTP:", "//"), piecesOf(), piecesOf("evil.com"))
  .map(([scheme, before, after]) => `${scheme}${before}good.com${after}`);
const isOurs = (text: string) => inScope(scope, destinationOf("url", text, ""), false);
const runs = { numRuns: 3000 };

test("a URL in scope leads there for a browser, and for a parser that only splits at slashes", () => {
  fc.assert(
    fc.property(url, (text) => {
      if (!isOurs(text)) return;
      const whole = /^https?:/i.test(text) ? text.trim() : `https://${text.trim().replace(/^\/\//, "")}`;
      expect(new URL(whole).hostname).toMatch(/^good\.com\.?$/);
      expect(whole.split("//")[1].split(/[/?#]/)[0].split("@").at(-1)).toMatch(/^good\.com\.?(:\d+)?$/);
    }),
    runs,
  );
});

test("no punctuation around it hides a link to another host", () => {
  fc.assert(
    fc.property(piecesOf("https://good.com/"), piecesOf("https://good.com/"), (before, after) => {
      expect(linksIn(`${before}https://evil.com/x${after}`).every(isOurs)).toBe(false);
    }),
    runs,
  );
});

test("a normal form is its own normal form", () => {
  fc.assert(
    fc.property(fc.constantFrom(...DESTINATION_KINDS), url, (kind, text) => {
      const once = destinationOf(kind, text, "");
      expect(destinationOf(once.kind, once.value, "").value).toBe(once.value);
    }),
    runs,
  );
});
