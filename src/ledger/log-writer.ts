import type { Binding } from "../kernel/binding.ts";
import type { AuditEvent } from "./api/records.ts";
import { GENESIS, type Head, seal } from "./chain.ts";
import type { LedgerClock } from "./clock.ts";
import type { Sql, SqlDriver, Transaction } from "./sql/driver.ts";
import { Mutex } from "./sql/mutex.ts";

/** A transaction that can add to the audit log. */
export interface LogTransaction {
  readonly sql: Transaction;
  readonly now: number;
  append(event: AuditEvent, spent?: Binding): Promise<void>;
}

/** What a call with an effect checks and stores in the same durable transaction as its record. */
export interface SpendSteps {
  isClear(sql: Transaction, now: number): Promise<boolean>;
  write(sql: Transaction, now: number): Promise<void>;
}

const LATEST = "(SELECT at FROM records ORDER BY place DESC LIMIT 1)";
const INSERT = "INSERT INTO records (tenant, chain, seq, at, spend, issued_at, body, hash)";

// One look-up each, because for `IN (...)` SQLite builds a temporary table at every call.
const notRevoked = (parameter: number): string =>
  `NOT EXISTS (SELECT 1 FROM revocations WHERE tenant = $1 AND target = $${parameter} AND issued_through >= $6)`;

// The hash comes out null, which stops the insert, unless the remembered head is still there, nothing is revoked and no
// writer's time is past the expiry. The unique indexes stop it if the chain has moved on or the authorization is spent.
const INSERT_IF_UNCHANGED = `${INSERT} VALUES ($1, $2, $3, $4, $5, $6, $7, (
  SELECT CAST($8 AS TEXT) FROM records AS head
  WHERE head.tenant = $1 AND head.chain = $2 AND head.seq = $9 AND head.hash = $10 AND ${LATEST} < $16
  AND ${[11, 12, 13, 14, 15].map(notRevoked).join(" AND ")}))`;

const HEAD = `SELECT head.seq, head.hash, head.at, ${LATEST} AS latest
  FROM (SELECT 1) AS one LEFT JOIN (
    SELECT seq, hash, at FROM records WHERE tenant = $1 AND chain = $2 ORDER BY seq DESC LIMIT 1) AS head ON TRUE`;

/** One tenant's way into the database, and the only writer of its audit records. */
export class LogWriter {
  readonly driver: SqlDriver;
  readonly tenant: string;
  readonly clock: LedgerClock;
  readonly #mutex = new Mutex();
  #head: Head | undefined;

  constructor(driver: SqlDriver, tenant: string, clock: LedgerClock) {
    this.driver = driver;
    this.tenant = tenant;
    this.clock = clock;
  }

  write<T>(work: (transaction: LogTransaction) => Promise<T>, durable?: boolean): Promise<T> {
    const { driver, tenant, clock } = this;
    return this.#mutex.run(async () => {
      let head: Head = { seq: 0, hash: GENESIS };
      const result = await driver.transaction(async (sql) => {
        const [last] = await sql.all<Partial<Head> & { at?: number; latest?: number }>(HEAD, [tenant, driver.chain]);
        head = { seq: last?.seq ?? 0, hash: last?.hash ?? GENESIS };
        clock.advanceTo(Math.max(last?.at ?? 0, last?.latest ?? 0));
        const now = clock.now();
        const append: LogTransaction["append"] = async (event, spent) => {
          const { seq, body, hash } = seal(tenant, driver.chain, head, now, event);
          const values = [tenant, driver.chain, seq, now, spent?.replayId ?? null, spent?.issuedAt ?? null, body, hash];
          await sql.run(`${INSERT} VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, values);
          head = { seq, hash };
        };
        return work({ sql, now, append });
      }, durable);
      this.#head = head;
      return result;
    });
  }

  /** The fast path: spends in one statement, on the chain head that this process last wrote.
   * False is no refusal: the caller then makes the full checks through `write`. */
  trySpend(event: AuditEvent, spent: Binding, revocable: readonly string[], steps?: SpendSteps): Promise<boolean> {
    const { driver, clock } = this;
    const withSteps = async (sql: Transaction, { isClear, write }: SpendSteps): Promise<Head | undefined> => {
      const now = clock.now();
      const head = (await isClear(sql, now))
        ? await this.#appendIfUnchanged(sql, now, event, spent, revocable)
        : undefined;
      if (head) await write(sql, now);
      return head;
    };
    return this.#mutex.run(async () => {
      if (!this.#head?.seq) return false;
      const head = await (steps
        ? driver.transaction((sql) => withSteps(sql, steps), true)
        : this.#appendIfUnchanged(driver, clock.now(), event, spent, revocable));
      this.#head = head;
      return head !== undefined;
    });
  }

  async #appendIfUnchanged(
    sql: Sql,
    now: number,
    event: AuditEvent,
    spent: Binding,
    revocable: readonly string[],
  ): Promise<Head | undefined> {
    const [{ driver, tenant }, head] = [this, this.#head];
    if (!head || now >= spent.expiresAt) return undefined;
    const { seq, body, hash } = seal(tenant, driver.chain, head, now, event);
    const record = [tenant, driver.chain, seq, now, spent.replayId, spent.issuedAt, body, hash];
    const values = [...record, head.seq, head.hash, ...revocable, spent.expiresAt];
    return (await sql.tryInsert(INSERT_IF_UNCHANGED, values)) ? { seq, hash } : undefined;
  }
}
