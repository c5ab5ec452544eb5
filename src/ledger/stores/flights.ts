import { accept, type Refused, type Result, refuse } from "../../kernel/refusal.ts";
import { digest } from "../../text/digest.ts";
import type { CallFacts, Outcome } from "../api/records.ts";
import type { Earlier, FlightState, UnknownCall } from "../api/spends.ts";
import type { Entry, Journal } from "../journal.ts";
import { loaded, type Sql, stored, type Transaction } from "../sql/driver.ts";
import { hasEnded, THIS_WRITER } from "../writer.ts";

/** A running call whose writer has been silent for this long counts as cut off. */
export const LEASE_MS = 30_000;

/** In the `blocks` column, beside 0 for a read and 1: it had an effect, but no longer stops its twins. */
const EXCUSED = 2;
/** The states of a call whose outcome is known, and safe in its row until a batch takes it into the log. */
const CONCLUDED = { ok: "concluded ok", error: "concluded error" } as const;
const TWINS =
  "SELECT id, state, writer, deadline FROM flights WHERE tenant = $1 AND fingerprint = $2 AND state IN ('running', 'unknown') AND blocks = 1";
const FIRST_TWIN = `${TWINS} LIMIT 1`;

export interface Flight {
  readonly id: string;
  readonly call: CallFacts;
  /** Equal for identical requests of one subject. */
  readonly fingerprint: string;
  /** While it runs or is unknown, an identical request is refused. */
  readonly blocks: boolean;
  readonly idempotencyKey?: string;
}

interface Lease {
  readonly id: string;
  readonly state: FlightState;
  readonly writer: string;
  readonly deadline: number;
}

interface Row extends Lease {
  readonly fingerprint: string;
  readonly started_at: number;
  readonly facts: string;
  readonly result: string | null;
}

const fingerprintOf = ({ subject, server, tool, request }: CallFacts): string =>
  digest(stored([subject, server, tool, request]));
const idempotencyOf = (key: string, { subject }: CallFacts): string => digest(stored([subject, key]));

export const flightOf = (id: string, call: CallFacts, blocks: boolean, idempotencyKey?: string): Flight => ({
  id,
  call,
  fingerprint: fingerprintOf(call),
  blocks,
  idempotencyKey,
});

const stateOf = (row: Lease, now: number): FlightState =>
  row.state === "running" && (row.deadline < now || hasEnded(row.writer)) ? "unknown" : row.state;

/** The calls whose end matters later: those with an effect, an idempotency key or a continuation. */
export class Flights {
  readonly #journal: Journal;
  readonly #tenant: string;

  constructor(journal: Journal) {
    this.#journal = journal;
    this.#tenant = journal.tenant;
  }

  async start(sql: Sql, now: number, { id, call, fingerprint, blocks, idempotencyKey }: Flight): Promise<void> {
    const idempotency = idempotencyKey === undefined ? null : idempotencyOf(idempotencyKey, call);
    const facts = stored(call.arguments === undefined ? call : { ...call, arguments: undefined });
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
  ): Promise<Result<Earlier | undefined, "IDEMPOTENCY_KEY_REUSED">> {
    const [row] = await sql.all<Row>("SELECT * FROM flights WHERE tenant = $1 AND idempotency = $2", [
      this.#tenant,
      idempotencyOf(key, call),
    ]);
    if (!row) return accept(undefined);
    if (row.fingerprint !== fingerprintOf(call))
      return refuse("ledger", "IDEMPOTENCY_KEY_REUSED", "this idempotency key was used for a different request");
    const state = stateOf(row, this.#journal.clock.now());
    return accept({ id: row.id, state, result: row.result === null ? undefined : loaded(row.result) });
  }

  async twin(
    { sql, now }: Pick<Entry, "sql" | "now">,
    { fingerprint }: Flight,
  ): Promise<Refused<"REQUEST_IN_FLIGHT" | "REQUEST_OUTCOME_UNKNOWN"> | undefined> {
    const [row] = await sql.all<Lease>(FIRST_TWIN, [this.#tenant, fingerprint]);
    if (!row) return undefined;
    return stateOf(row, now) === "running"
      ? refuse("ledger", "REQUEST_IN_FLIGHT", "an identical call is still running; wait for its result")
      : refuse("ledger", "REQUEST_OUTCOME_UNKNOWN", "an identical call was cut off and may have taken effect");
  }

  /** A person has approved this request again, so earlier doubts about it ask no more. They stay listed as unknown. */
  async excuseTwins({ sql, now }: Entry, { fingerprint }: Flight): Promise<void> {
    for (const row of await sql.all<Lease>(TWINS, [this.#tenant, fingerprint]))
      if (stateOf(row, now) === "unknown")
        await sql.run("UPDATE flights SET blocks = $3 WHERE tenant = $1 AND id = $2", [this.#tenant, row.id, EXCUSED]);
  }

  /** False unless the call was in one of the states `from`. Only an idempotency key or a doubt keeps its row. */
  async end(
    sql: Sql,
    id: string,
    from: readonly [FlightState, FlightState?],
    outcome: Outcome,
    result?: string,
  ): Promise<boolean> {
    const which = "tenant = $1 AND id = $2 AND state IN ($3, $4)";
    const values = [this.#tenant, id, from[0], from[1] ?? from[0]];
    const needless = outcome === "unknown" ? "idempotency IS NULL AND blocks = 0" : "idempotency IS NULL";
    if (await sql.run(`DELETE FROM flights WHERE ${which} AND ${needless}`, values)) return true;
    const kept = result === undefined || outcome === "unknown" ? null : stored(result);
    return (await sql.run(`UPDATE flights SET state = $5, result = $6 WHERE ${which}`, [...values, outcome, kept])) > 0;
  }

  /** The usual end, in one statement. False if it needs `end`: the call has an idempotency key, or was given up on. */
  async conclude(id: string, outcome: "ok" | "error"): Promise<boolean> {
    const concluded = await this.#journal.driver.run(
      "UPDATE flights SET state = $3 WHERE tenant = $1 AND id = $2 AND state = 'running' AND idempotency IS NULL",
      [this.#tenant, id, CONCLUDED[outcome]],
    );
    return concluded > 0;
  }

  async anyConcluded(): Promise<boolean> {
    const rows = await this.#journal.driver.all(
      "SELECT 1 FROM flights WHERE tenant = $1 AND state IN ($2, $3) LIMIT 1",
      [this.#tenant, CONCLUDED.ok, CONCLUDED.error],
    );
    return rows.length > 0;
  }

  /** Removes the calls, of any writer, that concluded so. The same transaction must put them on record. */
  async takeConcluded(sql: Transaction, outcome: "ok" | "error"): Promise<string[]> {
    await sql.lock([`concluded ${this.#tenant}`]);
    const rows = await sql.all<{ id: string }>("SELECT id FROM flights WHERE tenant = $1 AND state = $2 ORDER BY id", [
      this.#tenant,
      CONCLUDED[outcome],
    ]);
    const ids = rows.map(({ id }) => id);
    const listed = `SELECT value FROM ${this.#journal.driver.dialect.items("$2")}`;
    if (ids.length > 0)
      await sql.run(`DELETE FROM flights WHERE tenant = $1 AND id IN (${listed})`, [this.#tenant, stored(ids)]);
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
  async waiting({ sql, now }: Entry, id: string, round: number, call: CallFacts): Promise<UnknownCall | undefined> {
    const [row] = await sql.all<Row>(
      `SELECT * FROM flights
       WHERE tenant = $1 AND id = $2 AND state = 'waiting' AND round = $3 AND fingerprint = $4 AND deadline > $5`,
      [this.#tenant, id, round, fingerprintOf(call), now],
    );
    return row && callOf(row);
  }

  async resume({ sql, now }: Entry, id: string, round: number): Promise<boolean> {
    const resumed = await sql.run(
      `UPDATE flights SET state = 'running', writer = $4, deadline = $5
       WHERE tenant = $1 AND id = $2 AND state = 'waiting' AND round = $3`,
      [this.#tenant, id, round, THIS_WRITER, now + LEASE_MS],
    );
    return resumed > 0;
  }

  async renew(ids: readonly string[]): Promise<void> {
    const { driver, clock } = this.#journal;
    await driver.run(
      `UPDATE flights SET deadline = $2
       WHERE tenant = $1 AND state = 'running' AND id IN (SELECT value FROM ${driver.dialect.items("$3")})`,
      [this.#tenant, clock.now() + LEASE_MS, stored(ids)],
    );
  }

  /** Puts on record the calls of dead writers, and those that waited for input in vain. */
  async reap(): Promise<void> {
    const now = this.#journal.clock.now();
    const open = [...(await this.#in("running")), ...(await this.#in("waiting"))];
    for (const row of open) {
      if (row.state === "waiting" ? row.deadline > now : stateOf(row, now) === "running") continue;
      const outcome = row.state === "waiting" ? "error" : "unknown";
      await this.#journal.write(async ({ sql, append }) => {
        if (await this.end(sql, row.id, [row.state], outcome))
          await append({ type: "outcome", outcome, spends: [row.id] });
      });
    }
  }

  async unknown(): Promise<UnknownCall[]> {
    await this.reap();
    return (await this.#in("unknown")).map(callOf);
  }

  #in(state: FlightState): Promise<Row[]> {
    return this.#journal.driver.all<Row>("SELECT * FROM flights WHERE tenant = $1 AND state = $2 ORDER BY started_at", [
      this.#tenant,
      state,
    ]);
  }
}

const callOf = (row: Row): UnknownCall => ({ id: row.id, startedAt: row.started_at, call: loaded(row.facts) });
