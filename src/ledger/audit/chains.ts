import type { ChainPoint, Progress } from "../api/records.ts";
import type { Sql } from "../sql/driver.ts";

export interface RecordRow extends ChainPoint {
  readonly place: number;
  readonly tenant: string;
  readonly at: number;
  readonly spend: string | null;
  readonly body: string;
}

/** Steps through the index, since `DISTINCT` would read every record. */
export async function headsOf(sql: Sql, tenant: string): Promise<ChainPoint[]> {
  const select = "SELECT chain, seq, hash FROM records WHERE tenant = $1";
  const last = "ORDER BY chain DESC, seq DESC LIMIT 1";
  const heads: ChainPoint[] = [];
  let [head] = await sql.all<ChainPoint>(`${select} ${last}`, [tenant]);
  while (head) {
    heads.unshift({ chain: head.chain, seq: head.seq, hash: head.hash });
    [head] = await sql.all<ChainPoint>(`${select} AND chain < $2 ${last}`, [tenant, head.chain]);
  }
  return heads;
}

export async function tenantsOf(sql: Sql): Promise<string[]> {
  const select = (where: string): string => `SELECT tenant FROM records ${where} ORDER BY tenant LIMIT 1`;
  const tenants: string[] = [];
  let [row] = await sql.all<{ tenant: string }>(select(""));
  while (row) {
    tenants.push(row.tenant);
    [row] = await sql.all<{ tenant: string }>(select("WHERE tenant > $1"), [row.tenant]);
  }
  return tenants;
}

const ROWS_AFTER = "SELECT * FROM records WHERE tenant = $1 AND chain = $2 AND seq > $3 ORDER BY seq LIMIT $4";

export const rowsAfter = (sql: Sql, tenant: string, chain: string, seq: number, limit: number): Promise<RecordRow[]> =>
  sql.all(ROWS_AFTER, [tenant, chain, seq, limit]);

/** The records after `seen`, in the order of writing, and the progress once they have been read. */
export async function rowsSince(
  sql: Sql,
  tenant: string,
  seen: Progress,
  limit: number,
): Promise<{ rows: RecordRow[]; progress: Progress }> {
  const found: RecordRow[] = [];
  for (const { chain, seq } of await headsOf(sql, tenant))
    if (seq > (seen[chain] ?? 0)) found.push(...(await rowsAfter(sql, tenant, chain, seen[chain] ?? 0, limit)));
  // Places rise along a chain, so each chain keeps its order and is cut only at its end.
  const rows = found.sort((a, b) => a.place - b.place).slice(0, limit);
  const progress = { ...seen };
  for (const { chain, seq } of rows) progress[chain] = seq;
  return { rows, progress };
}
