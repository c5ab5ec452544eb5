import type { Announcement, Announcements } from "../api/approvals.ts";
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

export function announcementStore(sql: Sql, clock: LedgerClock): Announcements {
  return {
    async claim(webhook, leaseMs): Promise<Announcement[]> {
      const now = clock.now();
      const due = await sql.all<{ tenant: string; question: string; attempts: number; due_at: number }>(
        `SELECT * FROM announcements WHERE webhook = $1 AND due_at <= $2 ORDER BY due_at LIMIT ${MOST_AT_ONCE}`,
        [webhook, now],
      );
      const claimed: Announcement[] = [];
      for (const { tenant, question, attempts, due_at } of due) {
        const claimedUntil = now + leaseMs;
        const update = `UPDATE announcements SET attempts = attempts + 1, due_at = $4 WHERE ${UNCHANGED}`;
        if (await sql.run(update, [tenant, question, due_at, claimedUntil]))
          claimed.push({ tenant, question, attempt: attempts + 1, claimedUntil });
      }
      return claimed;
    },

    async settle({ tenant, question, claimedUntil }, retryInMs): Promise<void> {
      const row = [tenant, question, claimedUntil];
      if (retryInMs === undefined) await sql.run(`DELETE FROM announcements WHERE ${UNCHANGED}`, row);
      else await sql.run(`UPDATE announcements SET due_at = $4 WHERE ${UNCHANGED}`, [...row, clock.now() + retryInMs]);
    },
  };
}

/** Those for a webhook that no process uses any more would otherwise stay for ever. */
export async function removeStaleAnnouncements(sql: Sql): Promise<void> {
  await sql.run(
    `DELETE FROM announcements WHERE NOT EXISTS
     (SELECT 1 FROM questions WHERE questions.tenant = announcements.tenant AND questions.id = announcements.question)`,
  );
}
