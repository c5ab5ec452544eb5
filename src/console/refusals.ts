import type { Fence } from "../kernel/refusal.ts";
import type { Audit, AuditRecord, Objection } from "../ledger/api/records.ts";
import { allRecords } from "../ledger/audit/query.ts";
import { RANGES, type RefusalKind, type Refusals } from "./api-types.ts";
import { REFUSAL_CODES } from "./refusal-codes.ts";

const MOST_RECORDS = 50_000;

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
  const verdict = stop === "observed" ? "allow" : stop;
  let read = 0;
  let countedFrom: number | undefined;
  for await (const record of allRecords(audit, { objected: true, verdict, since })) {
    const time = Date.parse(record.time);
    if (++read > MOST_RECORDS) {
      countedFrom = time;
      break;
    }
    const objection = objectionIn(record, stop);
    const bucket = buckets[Math.floor((time - start) / bucketMs)];
    if (!objection || !bucket) continue;
    const { fence, code } = objection;
    const count = record.type === "refusals" ? record.count : 1;
    bucket[fence] = (bucket[fence] ?? 0) + count;
    codes.set(`${fence} ${code}`, { fence, code, count: (codes.get(`${fence} ${code}`)?.count ?? 0) + count });
  }
  const ranked = [...codes.values()]
    .map((entry) => ({ ...entry, meaning: REFUSAL_CODES[entry.fence][entry.code]?.replace(/`| †/g, "") }))
    .sort((a, b) => b.count - a.count);
  return { start, bucketMs, buckets, codes: ranked, countedFrom };
}
