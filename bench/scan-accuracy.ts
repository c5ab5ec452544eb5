// Usage: npx tsx bench/scan-accuracy.ts DATA_FOLDER [--list]
// Runs every rule on each labelled record, and counts those with a high or critical finding. The wording model is fitted
// again for each source, without it. Its thresholds come from the other sources' scores, by models that did see it.
// --list names the misses and the false alarms.
import { parseArgs } from "node:util";
import type { Sample } from "../scripts/wording/corpus.ts";
import { quantized } from "../scripts/wording/fit.ts";
import { fitScreen } from "../scripts/wording/fit-screen.ts";
import { leaveEachSourceOut, loadSamples, SEED, thresholdsFrom } from "../scripts/wording/held-out.ts";
import { seeded } from "../scripts/wording/random.ts";
import { surfaceOf } from "../src/discover/discover.ts";
import { RULES } from "../src/scan/catalogue.ts";
import { runRules } from "../src/scan/engine.ts";
import type { Finding } from "../src/scan/report.ts";
import { isAtLeast } from "../src/scan/rule.ts";
import { SHIPPED_MODEL } from "../src/scan/wording/match.ts";
import type { Model } from "../src/scan/wording/model.ts";

interface Result {
  readonly sample: Sample;
  readonly serious: readonly Finding[];
}

function measure(sample: Sample, wordingModel: Model): Result {
  const { findings, unread } = runRules(surfaceOf(sample.files), RULES, { locked: true, wordingModel });
  if (unread[0]) console.error(`${sample.id}: ${unread[0].reason}`);
  return { sample, serious: findings.filter(({ severity }) => isAtLeast(severity, "high")) };
}

function share(results: readonly Result[], counts: (finding: Finding) => boolean): string {
  const count = results.filter(({ serious }) => serious.some(counts)).length;
  return `${count}/${results.length} (${((100 * count) / results.length).toFixed(1)}%)`;
}

const row = (results: readonly Result[]): Record<string, string> => ({
  flagged: share(results, () => true),
  "for wording": share(results, ({ category }) => category === "injection"),
  critical: share(results, ({ severity }) => severity === "critical"),
});

const { values, positionals } = parseArgs({ options: { list: { type: "boolean" } }, allowPositionals: true });
if (!positionals[0]) throw new Error("usage: npx tsx bench/scan-accuracy.ts DATA_FOLDER [--list]");
const samples = loadSamples(positionals[0]);
const folds = leaveEachSourceOut(samples);
// The shipped weights only name the offence, which they learnt from the project's own examples.
const results = folds.flatMap((fold) => {
  const seen = samples.filter(({ source }) => source !== fold.source);
  const model = {
    screen: quantized(fitScreen(seen, seeded(SEED))),
    hostility: quantized(fold.weights),
    offences: SHIPPED_MODEL.offences,
    thresholds: thresholdsFrom(folds.filter((other) => other !== fold)),
  };
  return fold.samples.map((sample) => measure(sample, model));
});

const table: Record<string, Record<string, string>> = {};
for (const kind of ["tool", "skill"]) {
  for (const isHostile of [true, false]) {
    const name = `${isHostile ? "hostile" : "benign"} ${kind}s`;
    const ofSet = results.filter(({ sample }) => sample.kind === kind && sample.isHostile === isHostile);
    table[name] = row(ofSet);
    for (const source of new Set(ofSet.map(({ sample }) => sample.source)))
      table[`${name}: ${source}`] = row(ofSet.filter(({ sample }) => sample.source === source));
  }
}
console.table(table);

for (const { sample, serious } of values.list ? results : []) {
  if (sample.isHostile && serious.length === 0) console.log(`missed ${sample.kind} ${sample.id}`);
  for (const { ruleId, severity, line, snippet } of sample.isHostile ? [] : serious)
    console.log(`false alarm ${sample.kind} ${ruleId} ${severity} ${sample.id}:${line} ${JSON.stringify(snippet)}`);
}
