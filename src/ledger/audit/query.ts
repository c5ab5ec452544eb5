import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { Failure } from "../../text/failure.ts";
import type { Audit, AuditRecord, RecordFilter, RecordPage, RecordQuery } from "../api/records.ts";
import { recordOf } from "../chain.ts";
import { listedId, mayBeShortened } from "../ids.ts";
import { containing, type Sql, type SqlDriver, toColumn } from "../sql/driver.ts";
import type { RecordRow } from "./chains.ts";

/** Those that must be equal. A session may also be given by its listed id. */
export const FILTER_FIELDS = ["type", "verdict", "fence", "door", "subject", "server", "tool"] as const;
/** Filters have no index, which every call would pay for. They scan in steps, between which other work runs. */
const STEP = 10_000;
const PAGE = 2000;
/** Records are stored in the order of ledger time to within this, whichever writers made them. */
const DISORDER_MS = 300_000;

export function matches(record: AuditRecord, filter: RecordFilter): boolean {
  const { since = 0, until = Number.MAX_SAFE_INTEGER, session, text } = filter;
  const at = Date.parse(record.time);
  return (
    at >= since &&
    at < until &&
    (!filter.objected || "fence" in record || "wouldHave" in record) &&
    FILTER_FIELDS.every((field) => filter[field] === undefined || Reflect.get(record, field) === filter[field]) &&
    (session === undefined || ("session" in record && listedId(record.session) === listedId(session))) &&
    (!text || toColumn(record).toLowerCase().includes(toColumn(text).slice(1, -1).toLowerCase()))
  );
}

export function readRecord(row: RecordRow): AuditRecord {
  try {
    return recordOf(row);
  } catch {
    throw new Failure(`record ${row.seq} of chain ${row.chain} is damaged; run \`toolfence audit verify\``);
  }
}

/** The first place whose ledger time is at least `time`, by binary search. No record is dated later than its ledger time. */
async function placeAt(sql: Sql, time: number, first: number, last: number): Promise<number> {
  let low = first;
  let high = last + 1;
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const [row] = await sql.all<{ time: number }>(
      "SELECT coalesce(ledger_time, at) AS time FROM records WHERE place >= $1 ORDER BY place LIMIT 1",
      [middle],
    );
    if (row && row.time < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

async function placesFor(sql: Sql, { since, cursor, oldestFirst }: RecordQuery): Promise<[number, number]> {
  const [ends] = await sql.all<{ low: number | null; high: number | null }>(
    "SELECT (SELECT min(place) FROM records) AS low, (SELECT max(place) FROM records) AS high",
  );
  let low = ends?.low ?? 1;
  let high = ends?.high ?? 0;
  if (cursor !== undefined && oldestFirst) low = Math.max(low, cursor + 1);
  else if (cursor !== undefined) high = Math.min(high, cursor - 1);
  if (since !== undefined) low = await placeAt(sql, since - DISORDER_MS, low, high);
  return [low, high];
}

export async function queryRecords(sql: SqlDriver, tenant: string, query: RecordQuery): Promise<RecordPage> {
  const { since = 0, until = Number.MAX_SAFE_INTEGER, limit = 100, oldestFirst, session, text } = query;
  const fields = FILTER_FIELDS.filter((field) => query[field] !== undefined);
  // The text narrows the scan; the parsed record decides.
  const patterns = fields.map((field) => containing(`"${field}":${toColumn(query[field])}`));
  if (session !== undefined && !mayBeShortened(session)) patterns.push(containing(`"session":${toColumn(session)}`));
  if (query.objected) patterns.push(containing('"fence":'));
  // SQLite folds the case of ASCII letters only, so any other character matches everything here.
  if (text) patterns.push(containing(toColumn(text).slice(1, -1)).replace(/[^ -~]+/g, "%"));
  const conditions = patterns.map((_, index) => `AND body ${sql.dialect.likeAnyCase} $${index + 7} ESCAPE '!'`);
  // `|| ''` keeps the planner off the tenant's index, with which it would sort all of the tenant's records.
  const statement = `SELECT * FROM records WHERE tenant || '' = $1 AND place BETWEEN $2 AND $3 AND at >= $4 AND at < $5
    ${conditions.join(" ")} ORDER BY place ${oldestFirst ? "ASC" : "DESC"} LIMIT $6`;

  const records: AuditRecord[] = [];
  let [low, high] = await placesFor(sql, query);
  while (low <= high) {
    const [from, to] = oldestFirst ? [low, Math.min(high, low + STEP)] : [Math.max(low, high - STEP), high];
    const rows = await sql.all<RecordRow>(statement, [tenant, from, to, since, until, limit, ...patterns]);
    for (const row of rows) {
      const record = readRecord(row);
      if (!matches(record, query)) continue;
      if (records.push(record) === limit) return { records, next: row.place };
    }
    const reached = rows.length === limit ? rows.at(-1)?.place : undefined;
    if (oldestFirst) low = (reached ?? to) + 1;
    else high = (reached ?? from) - 1;
    await yieldToEventLoop();
  }
  return { records };
}

/** Every record that matches, read a page at a time. */
export async function* allRecords(audit: Audit, query: RecordQuery): AsyncGenerator<AuditRecord> {
  let cursor: number | undefined;
  do {
    const page = await audit.query({ ...query, cursor, limit: PAGE });
    yield* page.records;
    cursor = page.next;
  } while (cursor !== undefined);
}
