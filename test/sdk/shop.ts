import { onTestFinished, vi } from "vitest";
import { z } from "zod";
import { createGuard } from "../../src/doors/sdk/index.ts";

export const codeOf = (outcome) => (outcome.ok ? "ok" : outcome.refusal.code);
export const OVER_100 = `
  @id("large-refund") @approval("it is more than 100") @approvers("supervisors")
  forbid (principal, action == Action::"app/refund", resource) when { context.input.cents > 100 };`;
export const SUPERVISOR = { by: "supervisor-1", groups: ["supervisors"] };

/** A guard, by default in memory, whose sessions can refund to the accounts A and B. */
export async function shop(options = {}) {
  const [run, log] = [vi.fn(() => "refunded"), vi.fn()];
  const guard = await createGuard({ store: { memory: true }, log, ...options });
  onTestFinished(() => guard.close());
  async function open(caller = {}, tool = {}) {
    const session = await guard.session({ subject: "customer-1", prompt: "", ...caller });
    for (const account of ["A", "B"]) await session.vouch("account", account);
    const input = z.object({ account: z.string(), cents: z.int(), note: z.string().optional() });
    const wrapped = session.wrap({
      name: "refund",
      input,
      effects: ["pay"],
      destinations: { account: "account" },
      run,
      ...tool,
    });
    const refund = (cents, more = {}) => wrapped({ account: "A", cents, ...more });
    return { session, wrapped, refund };
  }
  return { guard, open, run, log, ...(await open()) };
}
