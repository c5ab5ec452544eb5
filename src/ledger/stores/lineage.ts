import {
  type Lineage,
  type LineageMark,
  type LineageView,
  MARK_TYPES,
  type Marks,
  type MarkType,
} from "../../lineage/marks.ts";
import type { LogWriter } from "../log-writer.ts";
import { fromColumn, type Sql, toColumn } from "../sql/driver.ts";

const FOREVER = Number.MAX_SAFE_INTEGER;
/** Facts about a whole session are stored as marks with this digest, so that one query reads everything. */
const WHOLE_SESSION = "";
const LONGEST_SOURCE = 300;

interface MarkRow {
  readonly session: string;
  readonly digest: string;
  readonly kind: MarkType | "taint" | "overflow";
  readonly source: string;
  readonly at: number;
}

type Group = Omit<Marks, "type"> & { readonly type: MarkRow["kind"] };

export class LineageStore implements Lineage {
  readonly #writer: LogWriter;
  /** Of each type, for each session. */
  readonly #capacity: number;
  readonly #insert: string;
  readonly #select: string;

  constructor(writer: LogWriter, capacity = 50_000) {
    this.#writer = writer;
    this.#capacity = capacity;
    const { items } = writer.driver.dialect;
    this.#insert = `INSERT INTO marks
      SELECT CAST($1 AS TEXT), CAST($2 AS TEXT), value, CAST($3 AS TEXT), CAST($4 AS TEXT), CAST($5 AS BIGINT), CAST($6 AS BIGINT)
      FROM ${items("$7")} WHERE TRUE ON CONFLICT (tenant, session, digest, kind, source)
      DO UPDATE SET expires_at = excluded.expires_at WHERE marks.expires_at < excluded.expires_at`;
    this.#select = `SELECT session, digest, kind, source, at FROM marks WHERE tenant = $1 AND expires_at > $2
      AND session IN (SELECT value FROM ${items("$3")}) AND digest IN (SELECT value FROM ${items("$4")})`;
  }

  async taint(session: string, source: string): Promise<void> {
    if ((await this.lookup([session], [])).taints.has(session)) return;
    const taint: Group = { session, type: "taint", source, expiresAt: FOREVER, digests: [WHOLE_SESSION] };
    await this.putIn(this.#writer.driver, taint);
  }

  async put(marks: Marks): Promise<void> {
    if (marks.digests.length === 0) return;
    await this.putIn(this.#writer.driver, marks);
    await this.trimOccasionally(marks);
  }

  /** Counting costs a scan, so it is done about once for each tenth of the capacity that any process adds. */
  async trimOccasionally({ session, digests }: Marks): Promise<void> {
    if (Math.random() * this.#capacity < digests.length * 10) await this.#trim(session);
  }

  async lookup(sessions: readonly string[], digests: readonly string[]): Promise<LineageView> {
    const { driver, tenant, clock } = this.#writer;
    const values = [tenant, clock.now(), toColumn(sessions.map(toColumn)), toColumn([WHOLE_SESSION, ...digests])];
    const rows = (await driver.all<MarkRow>(this.#select, values)).sort((a, b) => a.at - b.at);
    const taints = new Map<string, string>();
    const marks: LineageMark[] = [];
    for (const { kind, digest, at, ...row } of rows) {
      const [session, source] = [fromColumn(row.session), fromColumn(row.source)];
      if (kind === "taint") taints.set(session, taints.get(session) ?? source);
      else if (kind !== "overflow") marks.push({ session, digest, type: kind, source, at });
    }
    return { taints, marks, writtenOverflow: rows.some(({ kind }) => kind === "overflow") };
  }

  async removeExpired(): Promise<void> {
    const { driver, tenant, clock } = this.#writer;
    await driver.run("DELETE FROM marks WHERE tenant = $1 AND expires_at <= $2", [tenant, clock.now()]);
  }

  /** Trims nothing, so it can join a transaction. Sorted, so that two writers take their row locks in one order. */
  async putIn(sql: Sql, { session, type, source, expiresAt, digests }: Group): Promise<void> {
    const { tenant, clock } = this.#writer;
    const label = toColumn(source.slice(0, LONGEST_SOURCE));
    const sorted = toColumn([...new Set(digests)].sort());
    await sql.run(this.#insert, [tenant, toColumn(session), type, label, clock.now(), expiresAt, sorted]);
  }

  /** Drops what expires soonest. Lost `written` marks leave a flag that lasts as long as they would have. */
  #trim(session: string): Promise<void> {
    const { driver, tenant } = this.#writer;
    const which = "tenant = $1 AND session = $2 AND kind = $3";
    return driver.transaction(async (sql) => {
      for (const type of MARK_TYPES) {
        const values = [tenant, toColumn(session), type];
        const [edge] = await sql.all<{ expires_at: number; at: number; digest: string }>(
          `SELECT expires_at, at, digest FROM marks WHERE ${which} ORDER BY expires_at DESC, at DESC, digest DESC LIMIT 1 OFFSET $4`,
          [...values, this.#capacity],
        );
        if (!edge) continue;
        const { expires_at: expiresAt, at, digest } = edge;
        if (type === "written")
          await this.putIn(sql, { session, type: "overflow", source: "", expiresAt, digests: [WHOLE_SESSION] });
        await sql.run(`DELETE FROM marks WHERE ${which} AND (expires_at, at, digest) <= ($4, $5, $6)`, [
          ...values,
          expiresAt,
          at,
          digest,
        ]);
      }
    });
  }
}
