import type { CallFacts } from "../../src/ledger/api/records.ts";
import { openLedger } from "../../src/ledger/ledger.ts";
import { DEFAULT_TENANT, type TenantLedger } from "../../src/ledger/tenant.ts";
import { codeOf, inSession, toolIn } from "./library.ts";
import { type Limits, times, words } from "./limit.ts";

export const FACTS: CallFacts = {
  door: "sdk",
  subject: "ann",
  session: "s",
  server: "app",
  tool: "t",
  effects: [],
  destinations: [],
};
const CUT = /\.\.\. \(\d+ characters\)|…/;

async function inLedger<T>(file: string, work: (store: TenantLedger) => Promise<T>): Promise<T> {
  const ledger = await openLedger({ file });
  return work(ledger.tenant(DEFAULT_TENANT)).finally(() => ledger.close());
}

/** The record of a send with this argument. */
async function recordOf(file: string, a: unknown, destination: boolean): Promise<CallFacts> {
  const config = { tools: { "app/t": { args: { a: destination ? { destination: "name" } : { audit: true } } } } };
  await inSession(file, (session) => toolIn(session, { effects: ["send"] })({ a }), { config });
  return inLedger(file, async ({ audit }) => (await audit.query({ type: "call" })).records[0] as CallFacts);
}

const howKept = (text = ""): string => (CUT.test(text) ? `cut to ${text.length}` : `whole, ${text.length}`);

export const LEDGER: Limits<string> = {
  "open questions": [
    [100, /^APPROVAL_REQUIRED/],
    [5000, /^TOO_MANY_QUESTIONS/],
    (file, size) =>
      inSession(file, async (session) => {
        const tool = toolIn(session, { ask: true });
        for (let a = 1; a < size; a++) await tool({ a });
        return codeOf(await tool({ a: 0 }));
      }),
  ],
  "lineage marks": [
    [50_000, /^50000 kept/],
    [1_000_000, /^5\d{4} kept/],
    (file, size) =>
      inLedger(file, async ({ lineage }) => {
        const batches = times(size / 2000, (batch) => times(2000, (at) => `d${batch}-${at}`));
        for (const digests of batches)
          await lineage.put({ session: "s", type: "vouch", source: "t", expiresAt: Date.now() + 3_600_000, digests });
        let kept = 0;
        for (const digests of batches) kept += (await lineage.lookup(["s"], digests)).marks.length;
        return `${kept} kept`;
      }),
  ],
  "destinations in a record": [
    [200, /^200 and 0 more/],
    [100_000, /^200 and 99800 more/],
    async (file, size) => {
      const { destinations, moreDestinations = 0 } = await recordOf(
        file,
        times(size, (at) => `n${at}`),
        true,
      );
      return `${destinations.length} and ${moreDestinations} more`;
    },
  ],
  "name characters in a record": [
    [2000, /^whole, 2000/],
    [30_000_000, /^cut to 20\d\d$/],
    async (file, size) => howKept((await recordOf(file, "n".repeat(size), true)).destinations[0]?.value),
  ],
  "argument characters in a record": [
    [65_500, /^whole, 655/],
    [30_000_000, /^cut to 655\d\d$/],
    async (file, size) => howKept((await recordOf(file, words(size), false)).arguments),
  ],
  "refusals stored whole in a minute": [
    [30, /^30 whole, 0 counted/],
    [200_000, /^30 whole, 199970 counted/],
    async (file, size) => {
      await inLedger(file, async ({ spends }) => {
        for (let count = 0; count < size; count++)
          await spends.refused(FACTS, { verdict: "deny", fence: "policy", code: "POLICY_DENIED" });
      });
      const { records } = await inLedger(file, ({ audit }) => audit.query({ limit: 1000 }));
      const counted = records.reduce((sum, record) => sum + (record.type === "refusals" ? record.count : 0), 0);
      return `${records.filter(({ type }) => type === "call").length} whole, ${counted} counted`;
    },
  ],
};
