import type { Audit, AuditRecord, Progress } from "../api/records.ts";
import type { LogWriter } from "../log-writer.ts";
import { headsOf, rowsSince } from "./chains.ts";
import { pruneRecords } from "./prune.ts";
import { queryRecords, readRecord } from "./query.ts";
import { verifyChains } from "./verify.ts";

/** `flush` writes batched records, so that a reader sees them. */
export function auditStore(writer: LogWriter, flush: () => Promise<void>): Audit {
  const { driver, tenant } = writer;
  return {
    query: (query = {}) => flush().then(() => queryRecords(driver, tenant, query)),
    verify: (expected = []) => flush().then(() => verifyChains(writer, expected)),
    heads: () => flush().then(() => headsOf(driver, tenant)),
    prune: (before, by) => pruneRecords(writer, before, by),
    acknowledgeLosses: (by) => writer.write(({ append }) => append({ type: "acknowledgement", by }), true),

    async after(seen, limit): Promise<{ records: AuditRecord[]; progress: Progress }> {
      const { rows, progress } = await rowsSince(driver, tenant, seen, limit);
      return { records: rows.map(readRecord), progress };
    },
  };
}
