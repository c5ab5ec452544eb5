import type { Fence } from "../kernel/refusal.ts";
import type { Audit, AuditRecord, Objection } from "../ledger/api/records.ts";
import { RANGES, type RefusalKind, type Refusals } from "./api-types.ts";
import { REFUSAL_CODES } from "./refusal-codes.ts";

const PAGE = 2000;
const MOST_PAGES = 25;

function objectionIn(record: AuditRecord, stop: RefusalKind): Objection | undefined {
  if (record.type !== "call" && record.type !== "refusals") return undefined;
  if (record.verdict === "allow") return stop === "observed" ? record.wouldHave : undefined;
  return record.verdict === stop ? record : undefined;
}

export async function countRefusals(
  audit: Audit,
  range: keyof typeof RANGES,
  stop: RefusalKind,
  now: number,
): Promise<Refusals> {
  const { bucketMs } = RANGES[range];
  const since = now - RANGES[range].buckets * bucketMs;
  const start = Math.floor(since / bucketMs) * bucketMs;
  const length = RANGES[range].buckets + 1;
  const buckets = Array.from({ length }, (): Partial<Record<Fence, number>> => ({}));
  const codes = new Map<string, Refusals["codes"][number]>();
  let cursor: number | undefined;
  let oldest = now;
  for (let page = 0; page === 0 || (cursor !== undefined && page < MOST_PAGES); page++) {
    const verdict = stop === "observed" ? "allow" : stop;
    const { records, next } = await audit.query({ objected: true, verdict, since, limit: PAGE, cursor });
    cursor = next;
    for (const record of records) {
      oldest = Date.parse(record.time);
      const objection = objectionIn(record, stop);
      const bucket = buckets[Math.floor((oldest - start) / bucketMs)];
      if (!objection || !bucket) continue;
      const { fence, code } = objection;
      const count = record.type === "refusals" ? record.count : 1;
      bucket[fence] = (bucket[fence] ?? 0) + count;
      codes.set(`${fence} ${code}`, { fence, code, count: (codes.get(`${fence} ${code}`)?.count ?? 0) + count });
    }
  }
  const ranked = [...codes.values()]
    .map((entry) => ({ ...entry, meaning: REFUSAL_CODES[entry.fence][entry.code]?.replace(/`| †/g, "") }))
    .sort((a, b) => b.count - a.count);
  return { start, bucketMs, buckets, codes: ranked, countedFrom: cursor === undefined ? undefined : oldest };
}
