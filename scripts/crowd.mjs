// npm run build && npx tsx scripts/crowd.mjs [PEOPLE] [UPSTREAMS]. It needs PostgreSQL's programs, and starts its own server.
import assert from "node:assert/strict";
import { crowd } from "../test/gateway/crowd.ts";

const [people, upstreams] = [Number(process.argv[2] ?? 200), Number(process.argv[3] ?? 5)];
const report = await crowd(people, upstreams);
console.log({ people, upstreams, ...report });

const { calls, ran, ranTwice, faults } = report;
assert.deepEqual({ ran, ranTwice, faults }, { ran: calls, ranTwice: [], faults: [] });
