import type { PolicyHistory } from "../ledger.ts";
import type { LogWriter } from "../log-writer.ts";
import { fromColumn, type Sql, toColumn } from "../sql/driver.ts";

export function policyStore(writer: LogWriter): PolicyHistory {
  const { driver, tenant } = writer;
  const latest = async (sql: Sql, origin: string): Promise<{ version: string; turn: number } | undefined> =>
    (
      await sql.all<{ version: string; turn: number }>(
        "SELECT version, turn FROM policies WHERE tenant = $1 AND origin = $2 ORDER BY turn DESC LIMIT 1",
        [tenant, origin],
      )
    )[0];

  return {
    async put(origin, version, text, by): Promise<void> {
      if ((await latest(driver, origin))?.version === version) return;
      await writer.write(async ({ sql, append }) => {
        await sql.lock([`policies ${origin}`]);
        const before = await latest(sql, origin);
        if (before?.version === version) return;
        await sql.run(
          `INSERT INTO policies VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (tenant, origin, version)
           DO UPDATE SET turn = excluded.turn, at = excluded.at, author = excluded.author`,
          [tenant, origin, version, toColumn(text), (before?.turn ?? 0) + 1, writer.clock.wall(), by],
        );
        await append({ type: "policy", version, by });
      });
    },

    list: () =>
      driver.all(
        `SELECT origin, version, at, author AS "by" FROM policies WHERE tenant = $1 ORDER BY at DESC, turn DESC`,
        [tenant],
      ),

    async text(version): Promise<string | undefined> {
      const [row] = await driver.all<{ body: string }>("SELECT body FROM policies WHERE tenant = $1 AND version = $2", [
        tenant,
        version,
      ]);
      return row && fromColumn(row.body);
    },
  };
}
