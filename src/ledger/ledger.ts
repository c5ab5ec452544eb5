import type { Lineage } from "../lineage/marks.ts";
import type { Announcements, Approvals } from "./api/approvals.ts";
import type { AuditHistory } from "./api/history.ts";
import type { Pins } from "./api/pins.ts";
import type { Audit, Progress } from "./api/records.ts";
import type { Revocations, Spends } from "./api/spends.ts";
import type { Handoffs } from "./stores/handoffs.ts";

export const DEFAULT_TENANT = "default";

interface PolicyVersion {
  readonly version: string;
  /** When it last came into force, and who brought that about. */
  readonly at: number;
  readonly by: string;
}

export interface PolicyHistory {
  /** Stores a version, and records a change unless it is the latest of its `origin`, such as a config file. */
  put(origin: string, version: string, text: string, by: string): Promise<void>;
  /** Latest first. */
  list(): Promise<(PolicyVersion & { readonly origin: string })[]>;
  text(version: string): Promise<string | undefined>;
}

/** How far each collector has acknowledged the log. Pruning waits for all of them. */
export interface Forwarding {
  /** Registers a destination that is new. */
  progress(destination: string): Promise<Progress>;
  /** True for one process at a time, and only while `from` is still the progress. */
  claim(destination: string, from: Progress, lifeMs: number): Promise<boolean>;
  /** No process can claim it again for `pauseMs`. */
  release(destination: string, from: Progress, to: Progress, pauseMs?: number): Promise<void>;
  destinations(): Promise<string[]>;
  forget(destination: string): Promise<boolean>;
}

/** All that one tenant can reach. Unless it says otherwise, a method rejects with a `Failure` when the store is down. */
export interface TenantLedger {
  readonly spends: Spends;
  readonly revocations: Revocations;
  readonly approvals: Approvals;
  readonly pins: Pins;
  readonly lineage: Lineage;
  readonly policies: PolicyHistory;
  readonly audit: Audit;
  readonly history: AuditHistory;
  readonly handoffs: Handoffs;
  readonly forwarding: Forwarding;
}

export interface Ledger {
  /** The file, or the database's address without its password. */
  readonly place: string;
  readonly announcements: Announcements;
  tenant(name: string): TenantLedger;
  /** Those that have records, or should have. */
  tenants(): Promise<string[]>;
  /** Ledger time, in milliseconds since 1970: never less than a time that this process has read from the ledger or given out. */
  now(): number;
  /** The ledger time that is as far off as this wall-clock time. The two differ after a clock has jumped ahead and back. */
  fromWallClock(time: number): number;
  /** 32 random bytes, the same for every process on this ledger. */
  secret(name: string): Promise<Buffer>;
  /** Rejects unless the store answers. */
  ping(): Promise<void>;
  /** For background work that needs the ledger until it has stopped. */
  beforeClose(stop: () => Promise<void>): void;
  /** Writes what is batched, and records calls that are still running as `unknown`. */
  close(): Promise<void>;
}
