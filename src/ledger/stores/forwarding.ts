import type { Progress } from "../api/records.ts";
import type { Forwarding } from "../ledger.ts";
import type { LogWriter } from "../log-writer.ts";
import { fromColumn, toColumn } from "../sql/driver.ts";

export function forwardingStore({ driver, tenant, clock }: LogWriter): Forwarding {
  const which = "tenant = $1 AND destination = $2";
  return {
    async progress(destination): Promise<Progress> {
      const [row] = await driver.all<{ progress: string }>(`SELECT progress FROM forwarding WHERE ${which}`, [
        tenant,
        destination,
      ]);
      if (row) return fromColumn(row.progress);
      await driver.run("INSERT INTO forwarding VALUES ($1, $2, '{}', 0) ON CONFLICT DO NOTHING", [tenant, destination]);
      return {};
    },

    async claim(destination, from, lifeMs): Promise<boolean> {
      const now = clock.now();
      const claimed = await driver.run(
        `UPDATE forwarding SET claimed_until = $5 WHERE ${which} AND progress = $3 AND claimed_until <= $4`,
        [tenant, destination, toColumn(from), now, now + lifeMs],
      );
      return claimed > 0;
    },

    async release(destination, from, to, pauseMs = 0): Promise<void> {
      const values = [tenant, destination, toColumn(from), toColumn(to), pauseMs && clock.now() + pauseMs];
      await driver.run(
        `UPDATE forwarding SET progress = $4, claimed_until = $5 WHERE ${which} AND progress = $3`,
        values,
      );
    },

    async destinations(): Promise<string[]> {
      const rows = await driver.all<{ destination: string }>("SELECT destination FROM forwarding WHERE tenant = $1", [
        tenant,
      ]);
      return rows.map(({ destination }) => destination);
    },

    forget: async (destination) =>
      (await driver.run(`DELETE FROM forwarding WHERE ${which}`, [tenant, destination])) > 0,
  };
}
