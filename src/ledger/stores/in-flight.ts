import fs from "node:fs";
import os from "node:os";
import { accept, type Refused, type Result, refuse } from "../../kernel/refusal.ts";
import { digest } from "../../text/digest.ts";
import { codeOf } from "../../text/failure.ts";
import type { CallFacts, CallOutcome } from "../api/records.ts";
import type { CallState, EarlierCall, UnknownCall } from "../api/spends.ts";
import type { LogTransaction, LogWriter } from "../log-writer.ts";
import { fromColumn, type Sql, type Transaction, toColumn } from "../sql/driver.ts";

/** Process ids mean something only within one boot of one machine, and one container on it. */
function processSpace(): string {
  try {
    return `${fs.readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()}${fs.readlinkSync("/proc/self/ns/pid")}`;
  } catch {
    return os.hostname();
  }
}

const SPACE = `${processSpace()} `;
const THIS_WRITER = `${SPACE}${process.pid}`;

/** True only when it is certain. A writer elsewhere is known to be dead when its lease runs out. */
function hasEnded(writer: string): boolean {
  if (!writer.startsWith(SPACE)) return false;
  try {
    process.kill(Number(writer.slice(SPACE.length)), 0);
    return false;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}

/** A running call whose writer has been silent for this long counts as cut off. */
export const LEASE_MS = 30_000;

/** The `blocks` column is 0 for a read, 1 for a call that blocks identical calls, and this once a person approved a repeat. */
const UNBLOCKED = 2;
/** The states of a call whose outcome is known, and safe in its row until a batch takes it into the log. */
const CONCLUDED = { ok: "concluded ok", error: "concluded error" } as const;
const IDENTICAL =
  "SELECT id, state, writer, deadline FROM flights WHERE tenant = $1 AND fingerprint = $2 AND state IN ('running', 'unknown') AND blocks = 1";
const FIRST_IDENTICAL = `${IDENTICAL} LIMIT 1`;

export interface InFlightCall {
  readonly id: string;
  readonly call: CallFacts;
  /** Equal for identical requests of one subject. */
  readonly fingerprint: string;
  /** While it runs or is unknown, an identical request is refused. */
  readonly blocks: boolean;
  readonly idempotencyKey?: string;
}

interface LeaseRow {
  readonly id: string;
  readonly state: CallState;
  readonly writer: string;
  readonly deadline: number;
}

interface InFlightRow extends LeaseRow {
  readonly fingerprint: string;
  readonly started_at: number;
  readonly facts: string;
  readonly result: string | null;
}

const fingerprintOf = ({ subject, server, tool, request }: CallFacts): string =>
  digest(toColumn([subject, server, tool, request]));
const idempotencyOf = (key: string, { subject }: CallFacts): string => digest(toColumn([subject, key]));

export const inFlightCallOf = (
  id: string,
  call: CallFacts,
  blocks: boolean,
  idempotencyKey?: string,
): InFlightCall => ({
  id,
  call,
  fingerprint: fingerprintOf(call),
  blocks,
  idempotencyKey,
});

const stateOf = (row: LeaseRow, now: number): CallState =>
  row.state === "running" && (row.deadline < now || hasEnded(row.writer)) ? "unknown" : row.state;

/** Tracks calls with an effect, an idempotency key or a continuation until they end. The table is named `flights`. */
export class InFlightCalls {
  readonly #writer: LogWriter;
  readonly #tenant: string;

  constructor(writer: LogWriter) {
    this.#writer = writer;
    this.#tenant = writer.tenant;
  }

  async start(sql: Sql, now: number, { id, call, fingerprint, blocks, idempotencyKey }: InFlightCall): Promise<void> {
    const idempotency = idempotencyKey === undefined ? null : idempotencyOf(idempotencyKey, call);
    const facts = toColumn(call.arguments === undefined ? call : { ...call, arguments: undefined });
    await sql.run("INSERT INTO flights VALUES ($1, $2, $3, $4, $5, 'running', -1, $6, $7, $8, $9, NULL)", [
      this.#tenant,
      id,
      fingerprint,
      Number(blocks),
      idempotency,
      THIS_WRITER,
      now + LEASE_MS,
      now,
      facts,
    ]);
  }

  async earlier(
    sql: Sql,
    key: string,
    call: CallFacts,
  ): Promise<Result<EarlierCall | undefined, "IDEMPOTENCY_KEY_REUSED">> {
    const [row] = await sql.all<InFlightRow>("SELECT * FROM flights WHERE tenant = $1 AND idempotency = $2", [
      this.#tenant,
      idempotencyOf(key, call),
    ]);
    if (!row) return accept(undefined);
    if (row.fingerprint !== fingerprintOf(call))
      return refuse(
        "ledger",
        "IDEMPOTENCY_KEY_REUSED",
        "this idempotency key was used for a different request; use a new key",
      );
    const state = stateOf(row, this.#writer.clock.now());
    return accept({ id: row.id, state, result: row.result === null ? undefined : fromColumn(row.result) });
  }

  async identical(
    { sql, now }: Pick<LogTransaction, "sql" | "now">,
    { fingerprint }: InFlightCall,
  ): Promise<Refused<"REQUEST_IN_FLIGHT" | "REQUEST_OUTCOME_UNKNOWN"> | undefined> {
    const [row] = await sql.all<LeaseRow>(FIRST_IDENTICAL, [this.#tenant, fingerprint]);
    if (!row) return undefined;
    return stateOf(row, now) === "running"
      ? refuse("ledger", "REQUEST_IN_FLIGHT", "an identical call is still running; wait for its result")
      : refuse(
          "ledger",
          "REQUEST_OUTCOME_UNKNOWN",
          "an identical call was cut off and may have taken effect; check that before repeating it",
        );
  }

  /** A person approved a repeat, so identical calls with an unknown outcome stop blocking. They stay listed as unknown. */
  async unblockRepeats({ sql, now }: LogTransaction, { fingerprint }: InFlightCall): Promise<void> {
    for (const row of await sql.all<LeaseRow>(IDENTICAL, [this.#tenant, fingerprint]))
      if (stateOf(row, now) === "unknown")
        await sql.run("UPDATE flights SET blocks = $3 WHERE tenant = $1 AND id = $2", [
          this.#tenant,
          row.id,
          UNBLOCKED,
        ]);
  }

  /** False unless the call was in one of the states `from`. The row is kept only for an idempotency key or an unknown outcome. */
  async end(
    sql: Sql,
    id: string,
    from: readonly [CallState, CallState?],
    outcome: CallOutcome,
    result?: string,
  ): Promise<boolean> {
    const which = "tenant = $1 AND id = $2 AND state IN ($3, $4)";
    const values = [this.#tenant, id, from[0], from[1] ?? from[0]];
    const needless = outcome === "unknown" ? "idempotency IS NULL AND blocks = 0" : "idempotency IS NULL";
    if (await sql.run(`DELETE FROM flights WHERE ${which} AND ${needless}`, values)) return true;
    const kept = result === undefined || outcome === "unknown" ? null : toColumn(result);
    return (await sql.run(`UPDATE flights SET state = $5, result = $6 WHERE ${which}`, [...values, outcome, kept])) > 0;
  }

  /** The usual end, in one statement. False if it needs `end`: the call has an idempotency key, or was marked unknown. */
  async conclude(id: string, outcome: "ok" | "error"): Promise<boolean> {
    const concluded = await this.#writer.driver.run(
      "UPDATE flights SET state = $3 WHERE tenant = $1 AND id = $2 AND state = 'running' AND idempotency IS NULL",
      [this.#tenant, id, CONCLUDED[outcome]],
    );
    return concluded > 0;
  }

  async anyConcluded(): Promise<boolean> {
    const rows = await this.#writer.driver.all(
      "SELECT 1 FROM flights WHERE tenant = $1 AND state IN ($2, $3) LIMIT 1",
      [this.#tenant, CONCLUDED.ok, CONCLUDED.error],
    );
    return rows.length > 0;
  }

  /** Removes every writer's calls that ended with this outcome. The same transaction must log them. */
  async takeConcluded(sql: Transaction, outcome: "ok" | "error"): Promise<string[]> {
    await sql.lock([`concluded ${this.#tenant}`]);
    const rows = await sql.all<{ id: string }>("SELECT id FROM flights WHERE tenant = $1 AND state = $2 ORDER BY id", [
      this.#tenant,
      CONCLUDED[outcome],
    ]);
    const ids = rows.map(({ id }) => id);
    const listed = `SELECT value FROM ${this.#writer.driver.dialect.items("$2")}`;
    if (ids.length > 0)
      await sql.run(`DELETE FROM flights WHERE tenant = $1 AND id IN (${listed})`, [this.#tenant, toColumn(ids)]);
    return ids;
  }

  async suspend(sql: Sql, id: string, round: number, expiresAt: number): Promise<void> {
    await sql.run(
      `UPDATE flights SET state = 'waiting', round = $3, deadline = $4
       WHERE tenant = $1 AND id = $2 AND state IN ('running', 'unknown') AND round < $3`,
      [this.#tenant, id, round, expiresAt],
    );
  }

  /** The original call and its time, if this round is still to be resumed. */
  async waiting(
    { sql, now }: LogTransaction,
    id: string,
    round: number,
    call: CallFacts,
  ): Promise<UnknownCall | undefined> {
    const [row] = await sql.all<InFlightRow>(
      `SELECT * FROM flights
       WHERE tenant = $1 AND id = $2 AND state = 'waiting' AND round = $3 AND fingerprint = $4 AND deadline > $5`,
      [this.#tenant, id, round, fingerprintOf(call), now],
    );
    return row && callOf(row);
  }

  async resume({ sql, now }: LogTransaction, id: string, round: number): Promise<boolean> {
    const resumed = await sql.run(
      `UPDATE flights SET state = 'running', writer = $4, deadline = $5
       WHERE tenant = $1 AND id = $2 AND state = 'waiting' AND round = $3`,
      [this.#tenant, id, round, THIS_WRITER, now + LEASE_MS],
    );
    return resumed > 0;
  }

  async renew(ids: readonly string[]): Promise<void> {
    const { driver, clock } = this.#writer;
    await driver.run(
      `UPDATE flights SET deadline = $2
       WHERE tenant = $1 AND state = 'running' AND id IN (SELECT value FROM ${driver.dialect.items("$3")})`,
      [this.#tenant, clock.now() + LEASE_MS, toColumn(ids)],
    );
  }

  /** Logs an outcome for the calls of dead processes, and for those whose wait for input has expired. */
  async endAbandoned(): Promise<void> {
    const now = this.#writer.clock.now();
    const open = [...(await this.#in("running")), ...(await this.#in("waiting"))];
    for (const row of open) {
      if (row.state === "waiting" ? row.deadline > now : stateOf(row, now) === "running") continue;
      const outcome = row.state === "waiting" ? "error" : "unknown";
      await this.#writer.write(async ({ sql, append }) => {
        if (await this.end(sql, row.id, [row.state], outcome))
          await append({ type: "outcome", outcome, spends: [row.id] });
      });
    }
  }

  async unknown(): Promise<UnknownCall[]> {
    await this.endAbandoned();
    return (await this.#in("unknown")).map(callOf);
  }

  #in(state: CallState): Promise<InFlightRow[]> {
    return this.#writer.driver.all<InFlightRow>(
      "SELECT * FROM flights WHERE tenant = $1 AND state = $2 ORDER BY started_at",
      [this.#tenant, state],
    );
  }
}

const callOf = (row: InFlightRow): UnknownCall => ({
  id: row.id,
  startedAt: row.started_at,
  call: fromColumn(row.facts),
});
