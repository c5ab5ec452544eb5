import type { Audit, AuditRecord, Progress } from "../api/records.ts";
import type { LogWriter } from "../log-writer.ts";
import { headsOf, type RecordRow, rowsAfter } from "./chains.ts";
import { pruneRecords } from "./prune.ts";
import { queryRecords, readRecord } from "./query.ts";
import { verifyChains } from "./verify.ts";

/** `flush` writes batched records, so that a reader sees them. */
export function auditStore(writer: LogWriter, flush: () => Promise<void>): Audit {
  const { driver, tenant } = writer;
  return {
    query: (query = {}) => flush().then(() => queryRecords(driver, tenant, query)),
    verify: (expected = []) => flush().then(() => verifyChains(driver, tenant, expected)),
    heads: () => flush().then(() => headsOf(driver, tenant)),
    prune: (before, by) => pruneRecords(writer, before, by),

    async after(seen, limit): Promise<{ records: AuditRecord[]; progress: Progress }> {
      const rows: RecordRow[] = [];
      for (const { chain, seq } of await headsOf(driver, tenant))
        if (seq > (seen[chain] ?? 0)) rows.push(...(await rowsAfter(driver, tenant, chain, seen[chain] ?? 0, limit)));
      // Time never falls within a chain and the sort is stable, so each chain keeps its order and is cut only at its end.
      const oldest = rows.sort((a, b) => a.at - b.at).slice(0, limit);
      const progress = { ...seen };
      for (const { chain, seq } of oldest) progress[chain] = seq;
      return { records: oldest.map(readRecord), progress };
    },
  };
}
