// Times every rule on input built to make it backtrack: each piece of each line that the rule flags, repeated in place.
// It prints a rule's slowest such input at two sizes, and fails if the time grows much faster than the size.
// Usage: npx tsx bench/backtracking.ts [RULE...]
import { surfaceOf } from "../src/discover/discover.ts";
import { RULES } from "../src/scan/catalogue.ts";
import { runRules } from "../src/scan/engine.ts";
import type { Example, Rule } from "../src/scan/rule.ts";

const [SMALL, LARGE] = [8_000, 64_000];
/** Linear is 8, and quadratic 64. Below the floor, the ratio is noise. */
const [WORST_RATIO, FLOOR_MS] = [24, 150];
const TRIES_A_RULE = 120;
const CONTEXT = { locked: false };

interface Pump {
  readonly piece: string;
  readonly files: (size: number) => Example;
}

function* pumpsOf(rule: Rule, example: Example): Iterable<Pump> {
  for (const { span } of rule.check(surfaceOf(example), CONTEXT)) {
    const { path, content } = span.source;
    const start = content.lastIndexOf("\n", span.start) + 1;
    const line = content.slice(start).split("\n", 1)[0] ?? "";
    // Quotes and backslashes are left alone, so that JSON stays JSON.
    for (const pieces of [/[^"\\\s]+ ?/gu, /\w+|[^"\\\w]/gu, /(?<=^|[\s"])[^"\\\s]+ [^"\\\s]+ /gu]) {
      for (const { 0: piece, index } of line.matchAll(pieces)) {
        const [before, after] = [content.slice(0, start + index), content.slice(start + index + piece.length)];
        // The mark after the run spoils the match, which is when a pattern tries every other way.
        const files = (size: number): Example => ({
          ...example,
          [path]: `${before}${piece.repeat(size / piece.length)}\u00a7${after}`,
        });
        yield { piece, files };
      }
    }
  }
}

function milliseconds(rule: Rule, files: Example): number {
  const before = process.cpuUsage();
  // A file past a stated limit is refused, which is timed too. A rule that failed is listed under the whole folder.
  const failed = runRules(surfaceOf(files), [rule], CONTEXT).unread.find(({ file }) => file === ".");
  if (failed) throw new Error(failed.reason);
  return process.cpuUsage(before).user / 1000;
}

const chosen = process.argv.slice(2);
for (const rule of RULES.filter(({ id }) => chosen.length === 0 || chosen.includes(id))) {
  const all = rule.shouldFlag.flatMap((example) => [...pumpsOf(rule, example)]);
  const distinct = [...new Map(all.map((pump) => [pump.piece, pump])).values()];
  const tried = distinct.filter((_, index) => index % Math.ceil(distinct.length / TRIES_A_RULE) === 0);
  const [worst] = tried
    .map((pump) => ({ ...pump, first: milliseconds(rule, pump.files(SMALL)) }))
    .sort((a, b) => b.first - a.first)
    .slice(0, 4)
    .map(({ piece, files }) => ({
      piece,
      small: milliseconds(rule, files(SMALL)),
      large: milliseconds(rule, files(LARGE)),
    }))
    .sort((a, b) => b.large - a.large);
  if (!worst) {
    console.log(`${rule.id}: it flags no text`);
    continue;
  }
  const { piece, small, large } = worst;
  const isSlow = large > FLOOR_MS && large > small * WORST_RATIO;
  if (isSlow) process.exitCode = 1;
  const times = `${small.toFixed(0)} ms, then ${large.toFixed(0)} ms`;
  console.log(
    `${rule.id}: ${tried.length} inputs; slowest ${JSON.stringify(piece)}: ${times}${isSlow ? "  TOO SLOW" : ""}`,
  );
}
