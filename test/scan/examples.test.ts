import { describe, expect, test } from "vitest";
import { surfaceOf } from "../../src/discover/discover.ts";
import { RULES } from "../../src/scan/catalogue.ts";
import { runRules } from "../../src/scan/engine.ts";
import type { Example, Rule } from "../../src/scan/rule.ts";

function findings(rule: Rule, example: Example) {
  const surface = surfaceOf(example);
  const outcome = runRules(surface, [rule], { locked: false });
  expect([...surface.unread, ...outcome.unread]).toEqual([]);
  return outcome.findings.map(({ severity, message }) => `${severity}: ${message}`);
}

const savedOnWindows = (example: Example) =>
  Object.fromEntries(Object.entries(example).map(([file, text]) => [file, `\uFEFF${text.replace(/\r?\n/g, "\r\n")}`]));

describe.each(RULES.map((rule) => [rule.id, rule] as const))("%s", (_, rule) => {
  test.each(rule.shouldFlag)("flags example %#", (example) => {
    const found = findings(rule, example);
    expect(found, Object.values(example).join("\n")).not.toEqual([]);
    expect(findings(rule, savedOnWindows(example))).toEqual(found);
  });

  test.each(rule.shouldNotFlag)("passes example %#", (example) => {
    expect(findings(rule, example), Object.values(example).join("\n")).toEqual([]);
    expect(findings(rule, savedOnWindows(example))).toEqual([]);
  });
});

test("no two rules share an id", () => {
  expect(new Set(RULES.map(({ id }) => id)).size).toBe(RULES.length);
});
