// Checks the hash chains, by themselves and against a signed checkpoint.

import type { KeyObject } from "node:crypto";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { jwsVerifier, type PublicKeys, signJws } from "../../kernel/jws.ts";
import { accept, type Result, refuse } from "../../kernel/refusal.ts";
import { digest } from "../../text/digest.ts";
import {
  type AuditRecord,
  type ChainFault,
  type ChainPoint,
  RECORD_VERSION,
  type Verification,
} from "../api/records.ts";
import { GENESIS, recordOf } from "../chain.ts";
import type { LogWriter } from "../log-writer.ts";
import { LOSS } from "../loss.ts";
import type { Sql } from "../sql/driver.ts";
import { headsOf, type RecordRow, rowsAfter } from "./chains.ts";

const PAGE = 1000;
const MOST_FAULTS = 100;
const UNEXPLAINED_START = "the records before this one are missing, and no prune accounts for them";

function parse(row: RecordRow): AuditRecord | undefined {
  try {
    return digest(row.body) === row.hash ? recordOf(row) : undefined;
  } catch {
    return undefined;
  }
}

/** The columns are outside the hash, but searches and the spend-once check rely on them. */
const columnsAgree = (row: RecordRow, record: AuditRecord): boolean =>
  record.tenant === row.tenant &&
  record.chain === row.chain &&
  record.seq === row.seq &&
  Date.parse(record.time) === row.at &&
  row.spend === (record.type === "call" && record.verdict === "allow" ? (record.spend ?? null) : null);

function problemWith(row: RecordRow, record?: AuditRecord, before?: RecordRow): string | undefined {
  if (before && row.seq !== before.seq + 1) return `records ${before.seq + 1} to ${row.seq - 1} are missing`;
  if (!record || !columnsAgree(row, record)) return "the record was changed after it was written";
  if (record.v !== RECORD_VERSION) return "the record is of a newer format; upgrade Toolfence";
  if (before && record.prev !== before.hash) return "the record does not follow from the one before it";
  return undefined;
}

class ChainVerifier {
  readonly faults: ChainFault[] = [];
  records = 0;
  /** What each chain's first record says came before it. */
  readonly starts: ChainPoint[] = [];
  /** The furthest that a prune record says each chain was cut. */
  readonly pruned = new Map<string, ChainPoint>();
  readonly losses: RecordRow[] = [];
  /** The place of the latest acknowledgement of losses. */
  acknowledged = 0;

  fault({ chain, seq }: Omit<ChainPoint, "hash">, problem: string): void {
    if (this.faults.length < MOST_FAULTS) this.faults.push({ chain, seq, problem });
  }

  async walk(sql: Sql, tenant: string, head: ChainPoint, expected: readonly ChainPoint[]): Promise<void> {
    const { chain } = head;
    const hashes = new Map(expected.filter((point) => point.chain === chain).map(({ seq, hash }) => [seq, hash]));
    let before: RecordRow | undefined;
    while (!before || before.seq < head.seq) {
      const page = await rowsAfter(sql, tenant, chain, before?.seq ?? Number.MIN_SAFE_INTEGER, PAGE);
      const rows = page.filter(({ seq }) => seq <= head.seq);
      if (rows.length === 0) return this.fault(head, "the record disappeared while the log was read");
      for (const row of rows) {
        const record = parse(row);
        const problem = problemWith(row, record, before);
        if (problem) this.fault(row, problem);
        if ((hashes.get(row.seq) ?? row.hash) !== row.hash)
          this.fault(row, "the chain was rewritten since the checkpoint");
        if (!before && record) this.starts.push({ chain, seq: row.seq - 1, hash: record.prev });
        for (const point of record?.type === "prune" ? record.through : [])
          if (point.seq > (this.pruned.get(point.chain)?.seq ?? 0)) this.pruned.set(point.chain, point);
        if (record?.type === "loss") this.losses.push(row);
        if (record?.type === "acknowledgement") this.acknowledged = Math.max(this.acknowledged, row.place);
        before = row;
        this.records++;
      }
      await yieldToEventLoop();
    }
  }
}

export async function verifyChains(writer: LogWriter, expected: readonly ChainPoint[]): Promise<Verification> {
  const { driver: sql, tenant, losses } = writer;
  const heads = await headsOf(sql, tenant);
  const verifier = new ChainVerifier();
  for (const head of heads) await verifier.walk(sql, tenant, head, expected);

  for (const start of verifier.starts) {
    const cut = verifier.pruned.get(start.chain) ?? { seq: 0, hash: GENESIS };
    if (start.seq !== cut.seq || start.hash !== cut.hash)
      verifier.fault({ ...start, seq: start.seq + 1 }, UNEXPLAINED_START);
    if (expected.some(({ chain, seq, hash }) => chain === start.chain && seq === start.seq && hash !== start.hash))
      verifier.fault(start, "the chain was rewritten since the checkpoint");
  }
  // Pruning always leaves a chain's last record.
  for (const point of [...expected, ...verifier.pruned.values()]) {
    const end = heads.find(({ chain }) => chain === point.chain)?.seq ?? 0;
    if (end < point.seq) verifier.fault(point, `the chain was cut short: it now ends at record ${end}`);
  }
  for (const loss of verifier.losses) if (loss.place > verifier.acknowledged) verifier.fault(loss, LOSS);
  const missing = await losses.missingFrom(sql);
  if (missing?.tenant === tenant) verifier.fault(missing, LOSS);
  const { records, pruned, faults } = verifier;
  const noticed = verifier.losses.map(({ at }) => new Date(at).toISOString());
  return { records, heads, pruned: [...pruned.values()], losses: noticed, faults };
}

const CHECKPOINT_TYPE = "toolfence-checkpoint+jwt";
const CHECKPOINT_VERSION = 1;

/** Where a tenant's chains ended at one time. Kept apart from the ledger, it shows any later cut or rewrite. */
export interface Checkpoint {
  readonly tenant: string;
  readonly time: string;
  readonly heads: readonly ChainPoint[];
}

export const signCheckpoint = (checkpoint: Checkpoint, key: KeyObject): string =>
  signJws(CHECKPOINT_TYPE, JSON.stringify({ v: CHECKPOINT_VERSION, ...checkpoint }), key);

export function checkpointReader(keys: PublicKeys): (token: string) => Result<Checkpoint> {
  const verify = jwsVerifier(CHECKPOINT_TYPE, keys);
  return (token) => {
    const payload = verify(token);
    if (!payload.ok) return payload;
    const { v, ...checkpoint } = JSON.parse(payload.value) as Checkpoint & { v: number };
    return v === CHECKPOINT_VERSION
      ? accept(checkpoint)
      : refuse("ledger", "CHECKPOINT_NEWER", "it is of a newer format; upgrade Toolfence");
  };
}
