// Throws random and damaged input at each parser written here, for longer than the tests can afford.
// Usage: npm run fuzz -- [SECONDS_EACH] [SEED] [PATTERN]
import assert from "node:assert/strict";
import fc from "fast-check";
import { FRAMING } from "./fuzz/framing.ts";
import { STRICT_JSON } from "./fuzz/json.ts";
import { PORTABLE } from "./fuzz/portable.ts";
import { SHELL } from "./fuzz/shell.ts";
import { TEMPLATES } from "./fuzz/templates.ts";

const [seconds = "10", seed = String(Date.now()), pattern = ""] = process.argv.slice(2);
const SLOW_MICROSECONDS = 2_000_000;

console.log(`seed ${seed}`);
for (const { name, inputs, check } of [...STRICT_JSON, ...FRAMING, ...TEMPLATES, ...SHELL, ...PORTABLE]) {
  if (!new RegExp(pattern).test(name)) continue;
  const outcomes = new Map<string, number>();
  const timed = (input: unknown): void => {
    const before = process.cpuUsage();
    const outcome = check(input);
    assert(process.cpuUsage(before).user < SLOW_MICROSECONDS, "a small input took seconds");
    outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
  };
  fc.assert(fc.property(inputs, timed), {
    seed: Number(seed),
    numRuns: Number.MAX_SAFE_INTEGER,
    interruptAfterTimeLimit: Number(seconds) * 1000,
  });
  console.log(`${name}: ${Array.from(outcomes, ([outcome, count]) => `${count} ${outcome}`).join(", ")}`);
  assert(outcomes.size > 1, "every input had the same outcome, so little was tested");
}
