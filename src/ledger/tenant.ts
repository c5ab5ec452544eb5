import type { Audit } from "./api/records.ts";
import { auditStore } from "./audit/store.ts";
import { HistoryIndexer } from "./history/indexer.ts";
import { HistoryStore } from "./history/store.ts";
import type { LogWriter } from "./log-writer.ts";
import { Approvals } from "./stores/approvals.ts";
import { Forwarding } from "./stores/forwarding.ts";
import { Handoffs } from "./stores/handoffs.ts";
import { LineageStore } from "./stores/lineage.ts";
import { Pins } from "./stores/pins.ts";
import { PolicyHistory } from "./stores/policies.ts";
import { Revocations } from "./stores/revocations.ts";
import { Spends } from "./stores/spends.ts";

export const DEFAULT_TENANT = "default";

/** All that one tenant can reach. Unless it says otherwise, a method rejects with a `Failure` when the store is down. */
export class TenantLedger {
  readonly spends: Spends;
  readonly revocations: Revocations;
  readonly approvals: Approvals;
  readonly handoffs: Handoffs;
  readonly pins: Pins;
  readonly lineage: LineageStore;
  readonly policies: PolicyHistory;
  readonly forwarding: Forwarding;
  readonly audit: Audit;
  readonly indexer: HistoryIndexer;
  readonly history: HistoryStore;

  constructor(writer: LogWriter, marksPerSession: number | undefined, warn: (message: string) => void) {
    const flush = (): Promise<void> => this.spends.flush();
    this.lineage = new LineageStore(writer, marksPerSession);
    this.spends = new Spends(writer, this.lineage);
    this.revocations = new Revocations(writer);
    this.approvals = new Approvals(writer);
    this.handoffs = new Handoffs(writer);
    this.pins = new Pins(writer);
    this.policies = new PolicyHistory(writer);
    this.forwarding = new Forwarding(writer);
    this.audit = auditStore(writer, flush);
    this.indexer = new HistoryIndexer(writer, warn);
    this.history = new HistoryStore(writer, this.indexer, flush);
  }
}
