import { setTimeout as sleep } from "node:timers/promises";
import type { ChainPoint, Progress } from "../api/records.ts";
import type { LogTransaction, LogWriter } from "../log-writer.ts";
import { fromColumn, type Parameters, type Sql } from "../sql/driver.ts";
import { revokePruned } from "../stores/revocations.ts";
import { headsOf, type RecordRow } from "./chains.ts";
import { readRecord } from "./query.ts";

/** Records deleted in one transaction: few enough that calls do not wait long for it. */
const BATCH = 20_000;
const PAUSE_MS = 25;

/** The cuts that earlier prune records name, the furthest last. They are carried over, since `verify` needs them. */
async function cutsRecordedIn(sql: Sql, which: string, values: Parameters): Promise<ChainPoint[]> {
  const isPrune = `body LIKE '%"type":"prune"%'`;
  const rows = await sql.all<RecordRow>(`SELECT * FROM records WHERE ${which} AND ${isPrune}`, values);
  return rows
    .map(readRecord)
    .flatMap((record) => (record.type === "prune" ? record.through : []))
    .sort((a, b) => a.seq - b.seq);
}

async function pruneBatch(
  { sql, append }: LogTransaction,
  { tenant, clock }: LogWriter,
  head: ChainPoint,
  before: number,
  by: string,
): Promise<number> {
  const { chain } = head;
  await sql.lock([`prune ${tenant}`]);
  const forwarders = await sql.all<{ progress: string }>("SELECT progress FROM forwarding WHERE tenant = $1", [tenant]);
  // The last record stays, for the chain's writer to build on.
  const last = Math.min(head.seq - 1, ...forwarders.map(({ progress }) => fromColumn<Progress>(progress)[chain] ?? 0));
  const which = "tenant = $1 AND chain = $2 AND seq <= $3";
  const oldest = await sql.all<{ seq: number; hash: string; at: number }>(
    `SELECT seq, hash, at FROM records WHERE ${which} ORDER BY seq LIMIT $4`,
    [tenant, chain, last, BATCH],
  );
  // A wrong clock may have dated a record in the future, which must not hold up pruning, or in the far past,
  // which must not take newer records with it.
  const firstKept = oldest.findIndex(({ at }) => at >= before && at <= clock.wall());
  const end = oldest.slice(0, firstKept < 0 ? undefined : firstKept).findLast(({ at }) => at < before);
  if (!end) return 0;
  const values = [tenant, chain, end.seq];
  const lastIssued = `SELECT max(issued_at) AS issued FROM records WHERE ${which}`;
  const [newest] = await sql.all<{ issued: number | null }>(lastIssued, values);
  if (typeof newest?.issued === "number") await revokePruned(sql, tenant, newest.issued);
  const through = new Map((await cutsRecordedIn(sql, which, values)).map((cut) => [cut.chain, cut]));
  through.set(chain, { chain, seq: end.seq, hash: end.hash });
  await sql.run(`DELETE FROM history WHERE place IN (SELECT place FROM records WHERE ${which})`, values);
  const count = await sql.run(`DELETE FROM records WHERE ${which}`, values);
  await append({ type: "prune", through: [...through.values()], count, by });
  return count;
}

export async function pruneRecords(writer: LogWriter, before: number, by: string): Promise<number> {
  const { driver, tenant } = writer;
  let total = 0;
  for (const head of await headsOf(driver, tenant)) {
    for (let count = 1; count > 0; total += count) {
      if (total > 0) await sleep(PAUSE_MS);
      count = await writer.write((transaction) => pruneBatch(transaction, writer, head, before, by), true);
    }
  }
  await driver.run(
    `DELETE FROM sessions WHERE tenant = $1
     AND NOT EXISTS (SELECT 1 FROM history WHERE history.tenant = $1 AND history.session = sessions.id)`,
    [tenant],
  );
  // An idempotency key outlives its result, so that a late retry still does not run.
  const dropResults = "UPDATE flights SET result = NULL WHERE tenant = $1 AND started_at < $2 AND result IS NOT NULL";
  await driver.run(dropResults, [tenant, before]);
  return total;
}
