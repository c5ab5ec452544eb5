// Unit tests of the policy. They need no database, and run and record nothing. Usage: node policy-checks.mjs
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, test } from "node:test";
import { createGuard } from "toolfence";
import { refundTool } from "./shop.mjs";

const guard = await createGuard({
  store: { memory: true },
  config: { facts: { customer: "string", order_cents: "integer" } },
  cedar: fs.readFileSync(new URL("refunds.cedar", import.meta.url), "utf8"),
});
after(() => guard.close());

for (const [order, cents, verdict, reasons] of [
  ["order-1", 10_000, "allow", []],
  ["order-1", 10_001, "ask", ["large-refund"]],
  ["order-1", 25_001, "deny", ["order-cost"]],
  ["order-21", 1, "deny", ["own-orders"]],
]) {
  test(`${cents} on ${order}: ${verdict}`, async () => {
    const refund = await refundTool(guard, { customer: "customer-1", order });
    const result = await refund.dryRun({ order, cents });
    assert.deepEqual([result.verdict, result.reasons.map(({ id }) => id)], [verdict, reasons]);
  });
}
