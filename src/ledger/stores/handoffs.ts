import type { CallFacts } from "../api/records.ts";
import type { Limit } from "../api/spends.ts";
import { boundedFacts } from "../chain.ts";
import type { LogWriter } from "../log-writer.ts";
import { fromColumn, toColumn } from "../sql/driver.ts";

/** Long enough for a host's prompt to stay open over a holiday. */
export const HANDOFF_MS: number = 14 * 86_400_000;

/** What a host was told about a call. `id` is the call's id in the log. */
export type Handoff = {
  readonly id: string;
  /** Whether it is a read of credentials that runs only with the person's yes. */
  readonly revealsSecrets?: boolean | undefined;
} & (
  | { readonly told: "allow" }
  | { readonly told: "ask"; readonly call: CallFacts; readonly question: string; readonly limits: readonly Limit[] }
);

/** Calls that a host runs itself, kept until it reports their results, which may be to another process. */
export class Handoffs {
  readonly #writer: LogWriter;

  constructor(writer: LogWriter) {
    this.#writer = writer;
  }

  /** `key` is a digest that the call's result will share. */
  async put(key: string, handoff: Handoff): Promise<void> {
    const { driver, tenant, clock } = this.#writer;
    const bounded = handoff.told === "allow" ? handoff : { ...handoff, call: boundedFacts(handoff.call) };
    const values = [tenant, key, handoff.id, toColumn(bounded), clock.now() + HANDOFF_MS];
    await driver.run("INSERT INTO handoffs VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING", values);
  }

  /** Removes the latest with this key: an earlier one that is still here was probably declined in the host. */
  take(key: string): Promise<Handoff | undefined> {
    const { driver, tenant } = this.#writer;
    return driver.transaction(async (sql) => {
      await sql.lock([`handoff ${key}`]);
      const which = "tenant = $1 AND call_key = $2";
      const [row] = await sql.all<{ id: string; handoff: string }>(
        `SELECT id, handoff FROM handoffs WHERE ${which} ORDER BY expires_at DESC, id DESC LIMIT 1`,
        [tenant, key],
      );
      if (row) await sql.run(`DELETE FROM handoffs WHERE ${which} AND id = $3`, [tenant, key, row.id]);
      return row && fromColumn<Handoff>(row.handoff);
    });
  }

  async find(id: string): Promise<Handoff | undefined> {
    const { driver, tenant } = this.#writer;
    const statement = "SELECT handoff FROM handoffs WHERE tenant = $1 AND id = $2";
    const [row] = await driver.all<{ handoff: string }>(statement, [tenant, id]);
    return row && fromColumn(row.handoff);
  }

  async removeExpired(): Promise<void> {
    const { driver, tenant, clock } = this.#writer;
    await driver.run("DELETE FROM handoffs WHERE tenant = $1 AND expires_at <= $2", [tenant, clock.now()]);
  }
}
