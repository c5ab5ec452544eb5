// One request to the agent. The model is a script: it asks for a refund of CENTS on each ORDER, all at once.
// Usage: node agent.mjs CUSTOMER CENTS ORDER...
import path from "node:path";
import { createGuard } from "toolfence";
import { refundTool } from "./shop.mjs";

const [customer, cents, ...orders] = process.argv.slice(2);
const guard = await createGuard({ config: path.join(import.meta.dirname, "toolfence.toml") });

async function converse(order) {
  const refund = await refundTool(guard, { customer, order, conversation: `${customer} about ${order}` });
  const result = await refund({ order, cents: Number(cents) });
  console.log(result.ok ? result.value : result.refusal.code);
}

await Promise.all(orders.map(converse));
await guard.close();
