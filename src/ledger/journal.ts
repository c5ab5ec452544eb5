import type { Binding } from "../kernel/binding.ts";
import type { AuditEvent } from "./api/records.ts";
import { GENESIS, type Head, seal } from "./chain.ts";
import type { LedgerClock } from "./clock.ts";
import type { Driver, Sql, Transaction } from "./sql/driver.ts";
import { Turns } from "./sql/turns.ts";
import { revocationTargets } from "./stores/revocations.ts";

/** A transaction that can add to the audit log. */
export interface Entry {
  readonly sql: Transaction;
  readonly now: number;
  append(event: AuditEvent, spent?: Binding): Promise<void>;
}

/** What else the spend of a call with an effect reads and writes, in one durable transaction with its record. */
export interface Companion {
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
export class Journal {
  readonly driver: Driver;
  readonly tenant: string;
  readonly clock: LedgerClock;
  readonly #turns = new Turns();
  #head: Head | undefined;

  constructor(driver: Driver, tenant: string, clock: LedgerClock) {
    this.driver = driver;
    this.tenant = tenant;
    this.clock = clock;
  }

  write<T>(work: (entry: Entry) => Promise<T>, durable?: boolean): Promise<T> {
    const { driver, tenant, clock } = this;
    return this.#turns.take(async () => {
      let head: Head = { seq: 0, hash: GENESIS };
      const result = await driver.transaction(async (sql) => {
        const [last] = await sql.all<Partial<Head> & { at?: number; latest?: number }>(HEAD, [tenant, driver.chain]);
        head = { seq: last?.seq ?? 0, hash: last?.hash ?? GENESIS };
        clock.advanceTo(Math.max(last?.at ?? 0, last?.latest ?? 0));
        const now = clock.now();
        const append: Entry["append"] = async (event, spent) => {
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

  /** Spends with no look at the log first. False means only that `write` must decide. */
  trySpend(event: AuditEvent, spent: Binding, companion?: Companion): Promise<boolean> {
    const { driver, clock } = this;
    const accompanied = async (sql: Transaction, { isClear, write }: Companion): Promise<Head | undefined> => {
      const now = clock.now();
      const head = (await isClear(sql, now)) ? await this.#appendIfUnchanged(sql, now, event, spent) : undefined;
      if (head) await write(sql, now);
      return head;
    };
    return this.#turns.take(async () => {
      if (!this.#head?.seq) return false;
      const head = await (companion
        ? driver.transaction((sql) => accompanied(sql, companion), true)
        : this.#appendIfUnchanged(driver, clock.now(), event, spent));
      this.#head = head;
      return head !== undefined;
    });
  }

  async #appendIfUnchanged(sql: Sql, now: number, event: AuditEvent, spent: Binding): Promise<Head | undefined> {
    const [{ driver, tenant }, head] = [this, this.#head];
    if (!head || now >= spent.expiresAt) return undefined;
    const { seq, body, hash } = seal(tenant, driver.chain, head, now, event);
    const record = [tenant, driver.chain, seq, now, spent.replayId, spent.issuedAt, body, hash];
    const values = [...record, head.seq, head.hash, ...revocationTargets(spent), spent.expiresAt];
    return (await sql.tryInsert(INSERT_IF_UNCHANGED, values)) ? { seq, hash } : undefined;
  }
}
