// npm run build && npx tsx scripts/soak.mjs [CALLS]. It needs PostgreSQL's programs, and starts its own server.
import assert from "node:assert/strict";
import { soak } from "../test/gateway/soak.ts";

const calls = Number(process.argv[2] ?? 10_000);
const report = await soak(calls);
console.log({ calls, ...report });

const { ran, ranTwice, missingFromLog, chainFaults, outage, resumed } = report;
assert.deepEqual({ ranTwice, missingFromLog, chainFaults }, { ranTwice: [], missingFromLog: [], chainFaults: [] });
assert.ok(outage.calls > 0 && outage.refused === outage.calls && outage.ran === 0, "a call passed during the outage");
assert.deepEqual([outage.ready, resumed], [[503, 503], { ready: [200, 200], answer: "ok" }]);
// Only a call that was under way at one of the two faults may be left for a person.
assert.ok(ran >= calls - 24, "too many calls never ran");
