// The shop's side of a conversation: who the customer is, and the one tool that the model gets.
import { z } from "zod";

/** Stands for the shop's database. Orders 1 to 20 are one customer's, and the rest another's. */
async function findOrder(id) {
  const number = Number(/^order-(\d+)$/.exec(id)[1]);
  return { customer: number <= 20 ? "customer-1" : "customer-2", cents: 25_000 };
}

/** `order` is the one that the customer has open in the shop's own page. */
export async function refundTool(guard, { customer, order, conversation }) {
  const session = await guard.session({ subject: customer, id: conversation, prompt: "It arrived broken." });
  // The customer never typed the order's id, but the shop knows that it is the one they mean.
  await session.vouch("name", order);
  return session.wrap({
    server: "shop",
    name: "refund",
    input: z.object({ order: z.string(), cents: z.int().positive() }),
    effects: ["pay"],
    destinations: { order: "name" },
    async facts(args) {
      const found = await findOrder(args.order);
      return { customer: found.customer, order_cents: found.cents };
    },
    run: (args) => `refunded ${args.cents} on ${args.order}`,
  });
}
