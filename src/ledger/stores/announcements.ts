import type { LedgerClock } from "../clock.ts";
import type { Sql } from "../sql/driver.ts";

const MOST_AT_ONCE = 20;
/** `due_at` changes with every claim and every new event, so a row that still has it is the one that was read. */
const UNCHANGED = "tenant = $1 AND question = $2 AND due_at = $3";

/** Queues news of a question in the transaction that makes it. It replaces older news that has not been delivered. */
export async function announce(
  sql: Sql,
  tenant: string,
  question: string,
  webhook: string,
  now: number,
): Promise<void> {
  await sql.run(
    `INSERT INTO announcements VALUES ($1, $2, $3, 0, $4)
     ON CONFLICT (tenant, question) DO UPDATE SET attempts = 0, due_at = excluded.due_at`,
    [tenant, question, webhook, now],
  );
}

/** News of a question that is waiting to be delivered, and that one process has claimed. */
export interface Announcement {
  readonly tenant: string;
  readonly question: string;
  /** From 1. */
  readonly attempt: number;
  readonly claimedUntil: number;
}

/** The queue of webhooks, over all tenants. */
export class Announcements {
  readonly #sql: Sql;
  readonly #clock: LedgerClock;

  constructor(sql: Sql, clock: LedgerClock) {
    this.#sql = sql;
    this.#clock = clock;
  }

  /** Takes some that are due. No other process gets them until they are settled, or the lease runs out. */
  async claim(webhook: string, leaseMs: number): Promise<Announcement[]> {
    const now = this.#clock.now();
    const due = await this.#sql.all<{ tenant: string; question: string; attempts: number; due_at: number }>(
      `SELECT * FROM announcements WHERE webhook = $1 AND due_at <= $2 ORDER BY due_at LIMIT ${MOST_AT_ONCE}`,
      [webhook, now],
    );
    const claimed: Announcement[] = [];
    for (const { tenant, question, attempts, due_at } of due) {
      const claimedUntil = now + leaseMs;
      const update = `UPDATE announcements SET attempts = attempts + 1, due_at = $4 WHERE ${UNCHANGED}`;
      if (await this.#sql.run(update, [tenant, question, due_at, claimedUntil]))
        claimed.push({ tenant, question, attempt: attempts + 1, claimedUntil });
    }
    return claimed;
  }

  /** Without `retryInMs`, it is done with. */
  async settle({ tenant, question, claimedUntil }: Announcement, retryInMs?: number): Promise<void> {
    const [sql, row] = [this.#sql, [tenant, question, claimedUntil]];
    if (retryInMs === undefined) await sql.run(`DELETE FROM announcements WHERE ${UNCHANGED}`, row);
    else
      await sql.run(`UPDATE announcements SET due_at = $4 WHERE ${UNCHANGED}`, [...row, this.#clock.now() + retryInMs]);
  }

  /** Those for a webhook that no process uses any more would otherwise stay for ever. */
  async removeStale(): Promise<void> {
    await this.#sql.run(
      `DELETE FROM announcements WHERE NOT EXISTS
       (SELECT 1 FROM questions WHERE questions.tenant = announcements.tenant AND questions.id = announcements.question)`,
    );
  }
}
