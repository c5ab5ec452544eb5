import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { HistoryRow } from "../api/history.ts";
import type { Progress } from "../api/records.ts";
import { type RecordRow, rowsSince } from "../audit/chains.ts";
import { recordOf } from "../chain.ts";
import { listedId } from "../ids.ts";
import type { LogWriter } from "../log-writer.ts";
import { fromColumn, type Parameters, type Sql, toColumn } from "../sql/driver.ts";
import { Mutex } from "../sql/mutex.ts";
import { wasStopped } from "./report.ts";
import { callIdsOf, type PlacedRecord, questionOf, rowOf, searchText, tagsOf } from "./rows.ts";

/** Records indexed in one transaction: few enough that a call does not wait long for it. */
const BATCH = 500;
const ROWS_PER_INSERT = 50;
/** After this many batches, the person is told why the wait is long. */
const BATCHES_BEFORE_NOTICE = 100;

/** The records of one row. `indexedAt` is the place under which the index has it, if it does. */
interface RowRecords {
  readonly indexedAt?: number;
  readonly records: Map<number, PlacedRecord>;
  readonly fresh: PlacedRecord[];
}

export interface FoldedRow extends Omit<RowRecords, "records"> {
  readonly row: HistoryRow;
  readonly records: readonly PlacedRecord[];
}

/** A damaged record is left out of the history, and `verify` reports it. */
function parsed(row: RecordRow): PlacedRecord[] {
  try {
    return [{ place: row.place, record: recordOf(row) }];
  } catch {
    return [];
  }
}

function folded({ records: byPlace, ...group }: RowRecords): FoldedRow[] {
  const all = [...byPlace.values()].sort((a, b) => a.place - b.place);
  // An agent may repeat a waiting call for ever, so only the latest asking is kept.
  const isAsk = ({ record }: PlacedRecord): boolean => record.type === "call" && record.verdict === "ask";
  const latestAsk = all.findLast(isAsk);
  const records = all.filter((placed) => !isAsk(placed) || placed === latestAsk);
  try {
    const row = rowOf(records);
    return row ? [{ ...group, row, records }] : [];
  } catch {
    return [];
  }
}

/**
 * Keeps the `history` and `sessions` tables, which are derived from the records. It runs in the background and before
 * a read, so that no call pays for it.
 */
export class HistoryIndexer {
  readonly #writer: LogWriter;
  readonly #warn: (message: string) => void;
  readonly #mutex = new Mutex();

  constructor(writer: LogWriter, warn: (message: string) => void) {
    this.#writer = writer;
    this.#warn = warn;
  }

  /** Indexes every new record. If the ledger cannot be written, it returns the few rows that the index then lacks. */
  update(): Promise<readonly FoldedRow[]> {
    const { driver, tenant } = this.#writer;
    return this.#mutex.run(async () => {
      for (let batches = 1; ; batches++) {
        const saved = await this.#progress(driver);
        const { rows, progress, count } = await this.fold(saved ? fromColumn(saved) : {}, saved === undefined);
        if (count === 0) return [];
        try {
          await driver.transaction(async (sql) => {
            await sql.lock([`history ${tenant}`]);
            // Otherwise another process has indexed these meanwhile.
            if ((await this.#progress(sql)) === saved) await this.#save(sql, rows, progress, saved === undefined);
          });
        } catch (error) {
          if (count < BATCH) return rows;
          throw error;
        }
        if (count < BATCH) return [];
        if (batches === BATCHES_BEFORE_NOTICE) this.#warn("indexing the audit log for search; this is done only once");
        await yieldToEventLoop();
      }
    });
  }

  /** The rows that the next batch of records after `seen` makes or adds to. */
  async fold(seen: Progress, afresh = false): Promise<{ rows: FoldedRow[]; progress: Progress; count: number }> {
    const { driver, tenant } = this.#writer;
    const { rows, progress } = await rowsSince(driver, tenant, seen, BATCH);
    const fresh = rows.flatMap(parsed);
    const groups = new Set<RowRecords>();
    const byKey = afresh || fresh.length === 0 ? new Map<string, RowRecords>() : await this.#indexedGroups(fresh);
    for (const placed of fresh) {
      const question = questionOf(placed.record);
      const ids = callIdsOf(placed.record);
      // One outcome record can end many calls.
      for (const id of ids.length > 0 ? ids : [undefined]) {
        const keys = [id && `call ${toColumn(id)}`, question && `question ${toColumn(question)}`];
        const known = keys.flatMap((key) => (key && byKey.get(key)) || []);
        const group: RowRecords = known.at(-1) ?? { records: new Map(), fresh: [] };
        for (const earlier of known[0]?.records.values() ?? []) group.records.set(earlier.place, earlier);
        group.records.set(placed.place, placed);
        group.fresh.push(placed);
        groups.add(group);
        for (const key of keys) if (key) byKey.set(key, group);
      }
    }
    return { rows: [...groups].flatMap(folded), progress, count: rows.length };
  }

  /** The records of each indexed row. */
  async recordsOf(indexed: readonly { places: string }[]): Promise<PlacedRecord[][]> {
    const { driver, tenant } = this.#writer;
    const places = indexed.map((row) => row.places.split(" "));
    const rows = await driver.all<RecordRow>(
      `SELECT * FROM records
       WHERE place IN (SELECT CAST(value AS BIGINT) FROM ${driver.dialect.items("$2")}) AND tenant || '' = $1`,
      [tenant, toColumn([...new Set(places.flat())])],
    );
    const byPlace = new Map(rows.flatMap(parsed).map((placed) => [String(placed.place), placed]));
    return places.map((own) => own.flatMap((place) => byPlace.get(place) ?? []));
  }

  async #indexedGroups(fresh: readonly PlacedRecord[]): Promise<Map<string, RowRecords>> {
    const { driver, tenant } = this.#writer;
    const among = (column: string, parameter: string): string =>
      `SELECT place, places, call_id, question FROM history
       WHERE tenant = $1 AND ${column} IN (SELECT value FROM ${driver.dialect.items(parameter)})`;
    const ids = fresh.flatMap(({ record }) => callIdsOf(record));
    const questions = fresh.flatMap(({ record }) => questionOf(record) ?? []);
    const indexed = await driver.all<{ place: number; places: string; call_id?: string; question?: string }>(
      `${among("call_id", "$2")} UNION ${among("question", "$3")}`,
      [tenant, toColumn(ids.map(toColumn)), toColumn(questions.map(toColumn))],
    );
    const records = await this.recordsOf(indexed);
    const byKey = new Map<string, RowRecords>();
    for (const [index, { place, call_id: id, question }] of indexed.entries()) {
      const group = { indexedAt: place, records: new Map(records[index]?.map((one) => [one.place, one])), fresh: [] };
      if (id) byKey.set(`call ${id}`, group);
      if (question) byKey.set(`question ${question}`, group);
    }
    return byKey;
  }

  async #progress(sql: Sql): Promise<string | undefined> {
    const statement = "SELECT progress FROM history_progress WHERE tenant = $1";
    return (await sql.all<{ progress: string }>(statement, [this.#writer.tenant]))[0]?.progress;
  }

  async #save(sql: Sql, rows: readonly FoldedRow[], progress: Progress, afresh: boolean): Promise<void> {
    const { tenant } = this.#writer;
    if (afresh)
      for (const table of ["history", "sessions"]) await sql.run(`DELETE FROM ${table} WHERE tenant = $1`, [tenant]);
    for (const { indexedAt } of rows)
      if (indexedAt !== undefined) await sql.run("DELETE FROM history WHERE place = $1", [indexedAt]);
    for (let start = 0; start < rows.length; start += ROWS_PER_INSERT) {
      const values = rows.slice(start, start + ROWS_PER_INSERT).map((row) => columnsOf(tenant, row));
      let parameter = 0;
      const tuples = values.map((columns) => `(${columns.map(() => `$${++parameter}`).join(", ")})`);
      await sql.run(`INSERT INTO history VALUES ${tuples.join(", ")} ON CONFLICT DO NOTHING`, values.flat());
    }
    await this.#saveSessions(sql, rows);
    await sql.run(
      "INSERT INTO history_progress VALUES ($1, $2) ON CONFLICT (tenant) DO UPDATE SET progress = excluded.progress",
      [tenant, toColumn(progress)],
    );
  }

  async #saveSessions(sql: Sql, rows: readonly FoldedRow[]): Promise<void> {
    const ends = new Map<string, { first: HistoryRow; last: HistoryRow }>();
    for (const { row } of rows.toSorted((a, b) => a.row.place - b.row.place))
      if (row.call) ends.set(row.call.session, { first: ends.get(row.call.session)?.first ?? row, last: row });
    for (const [session, { first, last }] of ends) {
      const { door, subject, host, project } = first.call ?? {};
      const times = [Date.parse(first.record.time), Date.parse(last.record.time), last.place];
      await sql.run(
        `INSERT INTO sessions VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (tenant, id) DO UPDATE
         SET last_at = excluded.last_at, last_place = excluded.last_place WHERE sessions.last_place < excluded.last_place`,
        [this.#writer.tenant, listedId(session), toColumn({ session, door, subject, host, project }), ...times],
      );
    }
  }
}

function columnsOf(tenant: string, { row, records }: FoldedRow): Parameters {
  const { place, record, call } = row;
  const question = records.map((placed) => questionOf(placed.record)).find(Boolean);
  return [
    place,
    tenant,
    Date.parse(record.time) || 0,
    searchText(row),
    tagsOf(row, records),
    call ? listedId(call.session) : "",
    Number(call !== undefined && wasStopped(call)),
    Number(Boolean(call?.changed?.length)),
    call?.id === undefined ? null : toColumn(call.id),
    question === undefined ? null : toColumn(question),
    records.map((placed) => placed.place).join(" "),
  ];
}
