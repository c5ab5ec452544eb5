import type {
  AuditHistory,
  HistoryPage,
  HistoryQuery,
  HistoryRow,
  SessionQuery,
  SessionSummary,
} from "../api/history.ts";
import type { Progress, RecordFilter } from "../api/records.ts";
import { listedId } from "../ids.ts";
import type { LogWriter } from "../log-writer.ts";
import { containing, fromColumn, type Parameters } from "../sql/driver.ts";
import type { FoldedRow, HistoryIndexer } from "./indexer.ts";
import { wasStopped } from "./report.ts";
import { rowOf, searchTerms, searchText, tag, tagsOf, tagsWanted } from "./rows.ts";

const END = Number.MAX_SAFE_INTEGER;
const MOST_TERMS = 16;
const MOST_MATCHING_SESSIONS = 10;
/** A proxied call this near to a session's own calls counts as part of it. */
const PROXY_MARGIN_MS = 300_000;

interface IndexSearch extends Pick<HistoryQuery, "text" | "since" | "until" | "cursor"> {
  /** A session's listed id, or empty for the rows that are no call. */
  readonly within?: string;
  readonly tags: readonly string[];
}

interface SessionRow {
  readonly id: string;
  readonly facts: string;
  readonly started_at: number;
  readonly last_at: number;
}

type SessionFacts = Pick<SessionSummary, "session" | "door" | "subject" | "host" | "project">;

const searchFor = ({ session, ...query }: HistoryQuery): IndexSearch => ({
  ...query,
  tags: tagsWanted(query),
  within: session === undefined ? undefined : listedId(session),
});

/** What `#search` asks of the index, for a row that is not in it. */
function matches(
  { row, records }: FoldedRow,
  { within, tags, text, since = 0, until = END, cursor = END }: IndexSearch,
): boolean {
  const [at, words, own] = [Date.parse(row.record.time), searchText(row), tagsOf(row, records)];
  return (
    at >= since &&
    at < until &&
    row.place < cursor &&
    (within === undefined || within === (row.call ? listedId(row.call.session) : "")) &&
    tags.every((wanted) => own.includes(wanted)) &&
    searchTerms(text).every((term) => words.includes(term))
  );
}

/** Whether a row that was already printed is worth printing again. A plain success is not. */
const isNews = ({ fresh }: FoldedRow): boolean =>
  fresh.some(({ record }) => record.type !== "outcome" || record.outcome !== "ok" || record.by);

/** For a ledger that cannot be written: the sessions of the rows that the index lacks, less those that it lists. */
function unlistedSessions(unindexed: readonly FoldedRow[], listed: readonly SessionSummary[]): SessionSummary[] {
  const found = new Map<string, SessionSummary>();
  for (const { call, record } of unindexed.map(({ row }) => row)) {
    if (!call || listed.some(({ session }) => session === call.session)) continue;
    const [{ session, door, subject, host, project }, lastAt] = [call, Date.parse(record.time)];
    const { startedAt = lastAt, calls = 0, changes = 0, stopped = 0 } = found.get(session) ?? {};
    found.set(session, {
      ...{ id: listedId(session), session, door, subject, host, project, startedAt, lastAt },
      calls: calls + 1,
      changes: changes + Number(Boolean(call.changed?.length)),
      stopped: stopped + Number(wasStopped(call)),
    });
  }
  return [...found.values()].sort((a, b) => b.lastAt - a.lastAt);
}

function pageOf(found: readonly HistoryRow[], limit: number): HistoryPage {
  const rows = found.toSorted((a, b) => b.place - a.place).slice(0, limit);
  return { rows, next: found.length > limit ? rows.at(-1)?.place : undefined };
}

export class HistoryStore implements AuditHistory {
  readonly #writer: LogWriter;
  readonly #indexer: HistoryIndexer;
  readonly #flush: () => Promise<void>;

  /** `flush` writes batched records, so that a reader sees them. */
  constructor(writer: LogWriter, indexer: HistoryIndexer, flush: () => Promise<void>) {
    this.#writer = writer;
    this.#indexer = indexer;
    this.#flush = flush;
  }

  async query(query: HistoryQuery = {}): Promise<HistoryPage> {
    const { limit = 100 } = query;
    return pageOf(await this.#search({ ...searchFor(query), limit }, await this.#update()), limit);
  }

  async after(seen: Progress, filter: RecordFilter): Promise<{ rows: HistoryRow[]; progress: Progress }> {
    await this.#update();
    const { rows, progress } = await this.#indexer.fold(seen);
    const news = rows.filter((row) => isNews(row) && matches(row, searchFor(filter)));
    return { rows: news.map(({ row }) => row), progress };
  }

  async sessions(limit: number): Promise<SessionSummary[]> {
    const unindexed = await this.#update();
    const listed = await this.#summaries("ORDER BY last_place DESC LIMIT $2", [limit]);
    return [...unlistedSessions(unindexed, listed), ...listed].slice(0, limit);
  }

  async findSessions(id: string): Promise<SessionSummary[]> {
    const unindexed = await this.#update();
    const exact = await this.#summaries("AND id = $2", [listedId(id)]);
    if (exact.length > 0) return exact;
    const start = listedId(id);
    const begun = await this.#summaries("AND substr(id, 1, $2) = $3 LIMIT $4", [
      start.length,
      start,
      MOST_MATCHING_SESSIONS,
    ]);
    begun.push(...unlistedSessions(unindexed, begun).filter((session) => session.id.startsWith(start)));
    if (begun.length > 0) return begun;
    const [row] = await this.#search({ tags: [tag("hostSession", id)], limit: 0 }, unindexed);
    return row?.call ? this.#summaries("AND id = $2", [listedId(row.call.session)]) : [];
  }

  async callsOf(session: SessionSummary, { notable, limit = 100, ...query }: SessionQuery = {}): Promise<HistoryPage> {
    const unindexed = await this.#update();
    const search = { ...query, limit, tags: notable ? [tag("notable")] : [] };
    const found = await this.#search({ ...search, within: session.id }, unindexed);
    const [since, until] = [session.startedAt - PROXY_MARGIN_MS, session.lastAt + PROXY_MARGIN_MS];
    // A proxy is not told the host's session, and the hook leaves the proxy's calls to it.
    if (session.door === "hook")
      for (const { id, facts } of await this.#sessionRows("AND last_at >= $2 AND started_at <= $3", [since, until])) {
        const { door, project } = fromColumn<SessionFacts>(facts);
        if (door === "proxy" && project !== undefined && project === session.project)
          found.push(...(await this.#search({ ...search, within: id, since, until }, unindexed)));
      }
    return pageOf(found, limit);
  }

  async hasLoss(): Promise<boolean> {
    const { driver, tenant, losses } = this.#writer;
    if ((await losses.missingFrom(driver))?.tenant === tenant) return true;
    const unindexed = await this.#update();
    const latest = async (type: string): Promise<number> =>
      pageOf(await this.#search({ within: "", tags: [tag("type", type)], limit: 1 }, unindexed), 1).rows[0]?.place ?? 0;
    return (await latest("loss")) > (await latest("acknowledgement"));
  }

  async #update(): Promise<readonly FoldedRow[]> {
    await this.#flush();
    return this.#indexer.update();
  }

  /** Finds one row more than `limit`, if there is one, in no order. */
  async #search(search: IndexSearch & { limit: number }, unindexed: readonly FoldedRow[]): Promise<HistoryRow[]> {
    const { driver, tenant } = this.#writer;
    const { within, tags, text, since = 0, until = END, cursor = END, limit } = search;
    const values = [tenant, cursor, since, until, limit + 1];
    const conditions = [
      ...searchTerms(text)
        .slice(0, MOST_TERMS)
        .map((term) => `words LIKE $${values.push(containing(term))} ESCAPE '!'`),
      // `LIKE` is faster, but ignores letter case in SQLite.
      ...tags.map((wanted) => `${driver.dialect.indexOf}(tags, $${values.push(wanted)}) > 0`),
      // `|| ''` keeps the planner off the tenant's index, with which it would sort all of the tenant's rows.
      within === undefined ? "tenant || '' = $1" : `tenant = $1 AND session = $${values.push(within)}`,
    ];
    const indexed = await driver.all<{ place: number; places: string }>(
      `SELECT place, places FROM history WHERE ${conditions.join(" AND ")} AND place < $2 AND at >= $3 AND at < $4
       ORDER BY place DESC LIMIT $5`,
      values,
    );
    const outdated = new Set(unindexed.map(({ indexedAt }) => indexedAt));
    const records = await this.#indexer.recordsOf(indexed.filter(({ place }) => !outdated.has(place)));
    const newer = unindexed.filter((row) => matches(row, search)).map(({ row }) => row);
    return [...newer, ...records.flatMap((own) => rowOf(own) ?? [])];
  }

  #sessionRows(clauses: string, values: Parameters): Promise<SessionRow[]> {
    const { driver, tenant } = this.#writer;
    return driver.all(`SELECT * FROM sessions WHERE tenant = $1 ${clauses}`, [tenant, ...values]);
  }

  async #summaries(clauses: string, values: Parameters): Promise<SessionSummary[]> {
    const { driver, tenant } = this.#writer;
    const summaries: SessionSummary[] = [];
    for (const { id, facts, started_at: startedAt, last_at: lastAt } of await this.#sessionRows(clauses, values)) {
      const [counts] = await driver.all<{ calls: number; changes: number | null; stopped: number | null }>(
        `SELECT count(*) AS calls, sum(changes) AS changes, sum(stopped) AS stopped
         FROM history WHERE tenant = $1 AND session = $2`,
        [tenant, id],
      );
      const [calls, changes, stopped] = [counts?.calls ?? 0, counts?.changes ?? 0, counts?.stopped ?? 0];
      summaries.push({ id, ...fromColumn<SessionFacts>(facts), startedAt, lastAt, calls, changes, stopped });
    }
    return summaries;
  }
}
