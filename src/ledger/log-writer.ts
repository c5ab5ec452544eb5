import type { Binding } from "../kernel/binding.ts";
import type { AuditEvent, KnownRecord } from "./api/records.ts";
import { GENESIS, type Head, seal } from "./chain.ts";
import type { LedgerClock } from "./clock.ts";
import type { LossDetector } from "./loss.ts";
import type { Sql, SqlDriver, Transaction } from "./sql/driver.ts";
import { Mutex } from "./sql/mutex.ts";

/** A transaction that can add to the audit log. */
export interface LogTransaction {
  readonly sql: Transaction;
  /** Ledger time. */
  readonly now: number;
  /** A call that runs gives `spent`, whose id can be on record only once. */
  append(event: AuditEvent, spent?: Pick<Binding, "replayId" | "issuedAt">): Promise<void>;
}

/** What a call with an effect checks and stores in the same durable transaction as its record. */
export interface SpendSteps {
  isClear(sql: Transaction, now: number): Promise<boolean>;
  write(sql: Transaction, now: number): Promise<void>;
}

/** The ledger time of the latest record. Schema version 1 kept it in `at`. */
export const LATEST_TIME = "(SELECT coalesce(ledger_time, at) FROM records ORDER BY place DESC LIMIT 1)";
const INSERT = "INSERT INTO records (tenant, chain, seq, at, spend, issued_at, body, ledger_time, hash)";

// One look-up each, because for `IN (...)` SQLite builds a temporary table at every call.
const notRevoked = (parameter: number): string =>
  `NOT EXISTS (SELECT 1 FROM revocations WHERE tenant = $1 AND target = $${parameter} AND issued_through >= $6)`;

// The hash comes out null, which stops the insert, unless the remembered head is still there, nothing is revoked and no
// writer's time is past the expiry. The unique indexes stop it if the chain has moved on or the authorization is spent.
const INSERT_IF_UNCHANGED = `${INSERT} VALUES ($1, $2, $3, $4, $5, $6, $7, $17, (
  SELECT CAST($8 AS TEXT) FROM records AS head
  WHERE head.tenant = $1 AND head.chain = $2 AND head.seq = $9 AND head.hash = $10 AND ${LATEST_TIME} < $16
  AND ${[11, 12, 13, 14, 15].map(notRevoked).join(" AND ")}))`;

const HEAD = `SELECT head.seq, head.hash, head.ledger_time, ${LATEST_TIME} AS latest
  FROM (SELECT 1) AS one LEFT JOIN (
    SELECT seq, hash, ledger_time FROM records
    WHERE tenant = $1 AND chain = $2 ORDER BY seq DESC LIMIT 1) AS head ON TRUE`;

/** One tenant's way into the database, and the only writer of its audit records. */
export class LogWriter {
  readonly driver: SqlDriver;
  readonly tenant: string;
  readonly clock: LedgerClock;
  readonly losses: LossDetector;
  readonly #mutex = new Mutex();
  #head: Head | undefined;

  constructor(driver: SqlDriver, tenant: string, clock: LedgerClock, losses: LossDetector) {
    this.driver = driver;
    this.tenant = tenant;
    this.clock = clock;
    this.losses = losses;
  }

  /** Any loss of earlier records is put on record first. */
  write<T>(work: (transaction: LogTransaction) => Promise<T>, durable?: boolean): Promise<T> {
    const { driver, tenant, clock, losses } = this;
    const { chain } = driver;
    return this.#mutex.run(async () => {
      let found: Head = { seq: 0, hash: GENESIS };
      let head = found;
      let missing: KnownRecord | undefined;
      const result = await driver.transaction(async (sql) => {
        const [last] = await sql.all<Partial<Head> & { ledger_time?: number; latest?: number }>(HEAD, [tenant, chain]);
        head = found = { seq: last?.seq ?? 0, hash: last?.hash ?? GENESIS };
        const now = clock.advanceTo(Math.max(clock.wall(), last?.ledger_time ?? 0, last?.latest ?? 0));
        const append: LogTransaction["append"] = async (event, spent) => {
          const { seq, at, body, hash } = seal(tenant, chain, head, clock.wall(), event);
          const values = [tenant, chain, seq, at, spent?.replayId ?? null, spent?.issuedAt ?? null, body, now, hash];
          await sql.run(`${INSERT} VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`, values);
          head = { seq, hash };
        };
        missing = await losses.missingFrom(sql);
        if (missing) {
          await append({ type: "loss", missing });
          // The history may list records that are gone. Without its progress it is built afresh.
          await sql.run("DELETE FROM history_progress");
        }
        return work({ sql, now, append });
      }, durable);
      this.#head = head;
      if (head !== found) losses.remember({ tenant, chain, ...head }, true);
      if (missing) losses.report();
      return result;
    });
  }

  /**
   * The fast path: spends in one statement, on the chain head that this process last wrote.
   * False is no refusal: the caller then makes the full checks through `write`.
   */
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
      // A read's record is saved with its outcome, a moment later.
      if (head) this.losses.remember({ tenant: this.tenant, chain: driver.chain, ...head }, steps !== undefined);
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
    const { seq, at, body, hash } = seal(tenant, driver.chain, head, this.clock.wall(), event);
    const record = [tenant, driver.chain, seq, at, spent.replayId, spent.issuedAt, body, hash];
    const values = [...record, head.seq, head.hash, ...revocable, spent.expiresAt, now];
    return (await sql.tryInsert(INSERT_IF_UNCHANGED, values)) ? { seq, hash } : undefined;
  }
}
