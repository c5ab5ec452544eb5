import type { Progress } from "../api/records.ts";
import type { LogWriter } from "../log-writer.ts";
import { fromColumn, toColumn } from "../sql/driver.ts";

const WHICH = "tenant = $1 AND destination = $2";

/** How far each collector has acknowledged the log. Pruning waits for all of them. */
export class Forwarding {
  readonly #writer: LogWriter;

  constructor(writer: LogWriter) {
    this.#writer = writer;
  }

  /** Registers a destination that is new. */
  async progress(destination: string): Promise<Progress> {
    const { driver, tenant } = this.#writer;
    const key = [tenant, destination];
    const [row] = await driver.all<{ progress: string }>(`SELECT progress FROM forwarding WHERE ${WHICH}`, key);
    if (row) return fromColumn(row.progress);
    await driver.run("INSERT INTO forwarding VALUES ($1, $2, '{}', 0) ON CONFLICT DO NOTHING", key);
    return {};
  }

  /** True for one process at a time, and only while `from` is still the progress. */
  async claim(destination: string, from: Progress, lifeMs: number): Promise<boolean> {
    const { driver, tenant, clock } = this.#writer;
    const now = clock.now();
    const update = `UPDATE forwarding SET claimed_until = $5 WHERE ${WHICH} AND progress = $3 AND claimed_until <= $4`;
    return (await driver.run(update, [tenant, destination, toColumn(from), now, now + lifeMs])) > 0;
  }

  /** No process can claim it again for `pauseMs`. */
  async release(destination: string, from: Progress, to: Progress, pauseMs = 0): Promise<void> {
    const { driver, tenant, clock } = this.#writer;
    const update = `UPDATE forwarding SET progress = $4, claimed_until = $5 WHERE ${WHICH} AND progress = $3`;
    await driver.run(update, [tenant, destination, toColumn(from), toColumn(to), pauseMs && clock.now() + pauseMs]);
  }

  async destinations(): Promise<string[]> {
    const { driver, tenant } = this.#writer;
    const query = "SELECT destination FROM forwarding WHERE tenant = $1";
    return (await driver.all<{ destination: string }>(query, [tenant])).map(({ destination }) => destination);
  }

  async forget(destination: string): Promise<boolean> {
    const { driver, tenant } = this.#writer;
    return (await driver.run(`DELETE FROM forwarding WHERE ${WHICH}`, [tenant, destination])) > 0;
  }
}
