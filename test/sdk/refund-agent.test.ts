import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { hasPostgres, startPostgres } from "../support/postgres.ts";
import { project, repository } from "../support/project.ts";

async function example(file, more = {}) {
  const { cwd, env } = project();
  const script = path.join(repository, "examples/refund-agent", file);
  return (await promisify(execFile)(process.execPath, [script], { cwd, env: { ...env, ...more } })).stdout;
}

const STORY = `a large refund: APPROVAL_REQUIRED
the customer answers: ANSWER_NOT_PERMITTED; the supervisor answers: granted
the same call again: refunded 20000 on order-1
a race: 3 ran, 6 passed the limit
another customer: refunded 10000 on order-21
`;

it("is approved in a second process after a webhook, and holds a daily limit under a race", async () => {
  expect(await example("demo.mjs")).toBe(STORY);
}, 180_000);

it.skipIf(!hasPostgres)(
  "does the same on PostgreSQL",
  async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.remove());
    expect(await example("demo.mjs", { TOOLFENCE_LEDGER_URL: await postgres.database() })).toBe(STORY);
  },
  180_000,
);

it("has a policy that passes its own unit tests", async () => {
  expect(await example("policy-checks.mjs")).toMatch(/pass 4\n. fail 0/);
});
