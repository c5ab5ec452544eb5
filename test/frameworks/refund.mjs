// What the bundled agents run. It needs Cedar, and the PostgreSQL ledger that LEDGER_URL names.
import { createGuard } from "toolfence";

export async function refundTwice(config = {}) {
  const guard = await createGuard({
    config,
    store: { url: process.env.LEDGER_URL },
    cedar: 'forbid (principal, action == Action::"app/refund", resource) when { context.input.cents > 100 };',
  });
  const session = await guard.session({ subject: "customer-1", prompt: "Refund order-7" });
  const refund = session.wrap({
    name: "refund",
    input: {
      type: "object",
      properties: { order: { type: "string" }, cents: { type: "integer" } },
      required: ["order", "cents"],
    },
    effects: ["pay"],
    destinations: { order: "name" },
    run: () => "refunded",
  });
  const results = [await refund({ order: "order-7", cents: 100 }), await refund({ order: "order-7", cents: 101 })];
  await guard.close();
  return results.map((result) => (result.ok ? result.value : result.refusal.code)).join(" ");
}
