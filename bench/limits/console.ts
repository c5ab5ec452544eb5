import { CodeLogin, startLocalConsole } from "../../src/console/local.ts";
import { countRefusals } from "../../src/console/refusals.ts";
import { openLedger } from "../../src/ledger/ledger.ts";
import { DEFAULT_TENANT } from "../../src/ledger/tenant.ts";
import { FACTS } from "./ledger.ts";
import { KiB, type Limits, MiB } from "./limit.ts";

/** The statuses of signing in with each of these bodies in turn. */
async function signingIn(file: string, bodies: (code: string) => string[]): Promise<number[]> {
  let code = "";
  const login = new CodeLogin({ subject: "ann", tenant: DEFAULT_TENANT }, (shown) => {
    code = shown;
  });
  login.issueCode();
  const ledger = await openLedger({ file });
  const { url, close } = await startLocalConsole(ledger, login, 0, console.error);
  const headers = { origin: new URL(url).origin, "content-type": "application/json" };
  const statuses: number[] = [];
  for (const body of bodies(code))
    statuses.push((await fetch(`${url}login`, { method: "POST", headers, body })).status);
  await Promise.all([close(), ledger.close()]);
  return statuses;
}

export const CONSOLE: Limits<string> = {
  "console request bytes": [
    [64 * KiB, /^200$/],
    [200 * MiB, /^413$/],
    async (file, size) => String(await signingIn(file, (code) => [`"${code}"`.padEnd(size)])),
  ],
  "console guesses": [
    [1, /^within/],
    [3000, /^within/],
    async (file, size) => {
      const start = performance.now();
      const judged = (await signingIn(file, () => Array(size).fill('"wrong"'))).filter(
        (status) => status === 403,
      ).length;
      return judged >= 1 && judged <= 1 + (performance.now() - start) / 500
        ? "within two a second"
        : `${judged} judged`;
    },
  ],
  "console refusals counted": [
    [49_000, /^49000, all/],
    [150_000, /^50000, not all/],
    async (file, size) => {
      // Refusals that come fast are stored as one count, so here they come three seconds apart.
      let now = Date.now() - size * 3000;
      const ledger = await openLedger({ file, clock: () => now });
      const { spends, audit } = ledger.tenant(DEFAULT_TENANT);
      for (let count = 0; count < size; count++, now += 3000)
        await spends.refused(FACTS, { verdict: "deny", fence: "policy", code: "POLICY_DENIED" });
      const { codes, countedFrom } = await countRefusals(audit, "month", "deny", now);
      await ledger.close();
      return `${codes[0]?.count}, ${countedFrom === undefined ? "all" : "not all"}`;
    },
  ],
};
