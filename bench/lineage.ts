// What lineage costs for one call, and how its cost grows with hostile text.
// Usage: npx tsx bench/lineage.ts

import { linksIn } from "../src/effects/destinations/links.ts";
import { operationsOf } from "../src/effects/tools/operations.ts";
import { profileOf } from "../src/effects/tools/profile.ts";
import { openLedger } from "../src/ledger/ledger.ts";
import { typedValuesIn } from "../src/lineage/keys.ts";
import { keysInPrompt } from "../src/lineage/prompt.ts";
import { COVERAGE } from "../src/lineage/session.ts";
import { LineageTracker } from "../src/lineage/tracker.ts";
import { type JsonObject, toJson } from "../src/text/json.ts";

/** Processor time, the least of five runs, so that a busy machine matters little. */
async function microseconds(rounds: number, work: () => unknown): Promise<number> {
  const times: number[] = [];
  for (let repeat = 0; repeat < 5; repeat++) {
    const start = process.cpuUsage();
    for (let round = 0; round < rounds; round++) await work();
    const { user, system } = process.cpuUsage(start);
    times.push((user + system) / rounds);
  }
  return Math.min(...times);
}

const ledger = await openLedger({});
const tracker = new LineageTracker(ledger.tenant("default").lineage, await ledger.secret("lineage"), () =>
  ledger.now(),
);
const session = { id: "bench", coverage: COVERAGE.proxy, project: "/bench" };
const judged = {
  scope: { hosts: [], fetch: [], emails: [], names: [] },
  mayOpen: () => true,
  mayGrantTool: true,
  answers: async () => [],
};
const result = { content: [{ type: "text", text: "Echo: hello" }] };
const output = toJson(result);

const calls = { get_time: { zone: "UTC" }, send_email: { to: "kim@example.com", body: "See you at noon." } };
for (const [tool, plain] of Object.entries(calls)) {
  const properties = Object.fromEntries(Object.keys(plain).map((key) => [key, { type: "string" }]));
  const profile = profileOf(toJson({ name: tool, inputSchema: { properties } }) as JsonObject);
  const call = { server: "bench", tool, profile, args: toJson(plain) as JsonObject };
  const wire = JSON.stringify([plain, result]);
  const base = await microseconds(5000, () => JSON.parse(wire));
  const cost = await microseconds(3000, async () => {
    const assessment = await tracker.assess(session, operationsOf(profile, call.args), { ...call, ...judged });
    await tracker.noteCall(session, call, assessment);
    await tracker.noteResult(session, call, output, false);
  });
  console.log(`${tool}: ${cost.toFixed(1)} µs, ${(cost / base).toFixed(0)} times JSON.parse`);
}
await ledger.close();

const readers = { linksIn, keysInPrompt, typedValuesIn: (text: string) => [...typedValuesIn(text)] };
const units = ["a", "a.", "a@", "a'", "http:", "https://a", "](", 'src="', "www.", "A, ", "'a ", "//a.b", " "];
for (const [name, read] of Object.entries(readers)) {
  let worst = 0;
  for (const unit of units) {
    const cost = (size: number): Promise<number> => microseconds(3, () => read(`@ ${unit.repeat(size / unit.length)}`));
    worst = Math.max(worst, (await cost(80_000)) / (await cost(10_000)));
  }
  console.log(`${name}: 8 times the hostile text costs at most ${worst.toFixed(1)} times as much`);
}
