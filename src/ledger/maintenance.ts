import { messageOf } from "../text/failure.ts";
import type { LedgerClock } from "./clock.ts";
import type { SqlDriver } from "./sql/driver.ts";
import type { Announcements } from "./stores/announcements.ts";
import { removeExpiredTotals } from "./stores/limits.ts";
import type { TenantLedger } from "./tenant.ts";

const INDEX_EVERY_MS = 10_000;
const TICKS_PER_MINUTE = 60_000 / INDEX_EVERY_MS;
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

export interface MaintenanceParts {
  readonly driver: SqlDriver;
  readonly clock: LedgerClock;
  readonly announcements: Announcements;
  /** The tenants that this process has used. */
  readonly inUse: () => Iterable<TenantLedger>;
  readonly all: () => Promise<TenantLedger[]>;
  readonly retentionDays: number | undefined;
  readonly warn: (message: string) => void;
}

/** The ledger's upkeep, done by whichever processes have it open, so that it needs no scheduled job. */
export class Maintenance {
  readonly #parts: MaintenanceParts;
  readonly #timer: NodeJS.Timeout;
  #ticks = 0;
  #busy = false;

  constructor(parts: MaintenanceParts) {
    this.#parts = parts;
    // A fault here also reaches the next call, which reports it.
    this.#timer = setInterval(() => this.#tick().catch(() => {}), INDEX_EVERY_MS).unref();
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  /** Deletes every tenant's expired working state, if no process has done so in the last hour. */
  async removeExpired(): Promise<void> {
    if (!(await this.#claim("remove expired"))) return;
    await removeExpiredTotals(this.#parts.driver, this.#parts.clock.now());
    await this.#parts.announcements.removeStale();
    for (const { spends, approvals, lineage, handoffs } of await this.#parts.all()) {
      await spends.inFlight.endAbandoned();
      for (const store of [approvals, lineage, handoffs]) await store.removeExpired();
    }
  }

  async #tick(): Promise<void> {
    const { driver, inUse } = this.#parts;
    if (this.#busy) return;
    this.#busy = true;
    try {
      // Upkeep must not bring back a folder that a person has removed.
      if (await driver.dropIfDeleted?.()) return;
      for (const { indexer } of inUse()) await indexer.update();
      if (this.#ticks++ % TICKS_PER_MINUTE > 0) return;
      for (const { spends, approvals } of inUse()) {
        await spends.flush();
        await spends.inFlight.endAbandoned();
        await approvals.removeExpired();
      }
      await this.removeExpired();
      await this.#applyRetention();
    } finally {
      this.#busy = false;
    }
  }

  async #applyRetention(): Promise<void> {
    const { clock, retentionDays, all, warn } = this.#parts;
    if (retentionDays === undefined || !(await this.#claim("retention"))) return;
    const now = clock.wall();
    const before = now - retentionDays * DAY_MS;
    for (const { audit, history } of await all()) {
      const any = async (since: number, until: number): Promise<boolean> =>
        (await history.query({ since, until, limit: 1 })).rows.length > 0;
      // Pruning waits until it has a day's records to take, since it verifies the whole log first. It also waits
      // until a record that stays is half a day old, so that a clock that has just jumped ahead empties nothing.
      if (!(await any(0, before - DAY_MS)) || !(await any(before, now - DAY_MS / 2))) continue;
      if ((await audit.verify()).faults.length > 0)
        warn("old audit records were kept, because the log is broken; see `toolfence audit verify`");
      else await audit.prune(before, "retention").catch((error: unknown) => warn(messageOf(error)));
    }
  }

  /** True for one process, once an hour. */
  async #claim(job: string): Promise<boolean> {
    const { driver, clock } = this.#parts;
    const now = clock.now();
    const [row] = await driver.all<{ due_at: number }>("SELECT due_at FROM schedule WHERE job = $1", [job]);
    if (row && row.due_at > now) return false;
    const claimed = await driver.run(
      `INSERT INTO schedule VALUES ($1, $2)
       ON CONFLICT (job) DO UPDATE SET due_at = excluded.due_at WHERE schedule.due_at <= $3`,
      [job, now + HOUR_MS, now],
    );
    return claimed > 0;
  }
}
