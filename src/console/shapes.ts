// What the server sends and the page shows. It is private to the two, which always ship together.

import type { Fence } from "../kernel/refusal.ts";
import type { Remembered, StoredQuestion } from "../ledger/api/approvals.ts";
import type { AuditRecord, CallFacts, Verification } from "../ledger/api/records.ts";

export type LoginKind = "code" | "oidc";

export interface SignInState {
  readonly login: LoginKind;
  readonly viewer?: { readonly subject: string; readonly tenant: string };
}

export interface Tokens {
  readonly read: string;
  readonly act: string;
}

export interface Waiting {
  readonly now: number;
  /** Only ids: a request can be megabytes, and is fetched once. */
  readonly questions: readonly string[];
  readonly unknown: readonly { readonly id: string; readonly startedAt: number; readonly call: CallFacts }[];
  readonly remembered: readonly Omit<Remembered, "binding">[];
}

export type ShownQuestion = Omit<StoredQuestion, "binding" | "remember">;

export interface HistoryPage {
  readonly rows: readonly { readonly label: string; readonly text: string; readonly record: AuditRecord }[];
  readonly next?: number;
}

export interface ChainState extends Verification {
  readonly checkedAt: number;
}

export interface DiffPart {
  readonly text: string;
  readonly change?: "added" | "removed";
}

export interface WithheldTool {
  readonly name: string;
  readonly digest: string;
  readonly reason: string;
  readonly isNew: boolean;
  readonly diff: readonly DiffPart[];
}

export interface ShownServer {
  readonly key: string;
  readonly name: string;
  readonly command: string;
  readonly identity: string;
  readonly pinnedAt: number;
  readonly pinned: readonly string[];
  readonly withheld: readonly WithheldTool[];
}

export const RANGES = {
  hour: { buckets: 30, bucketMs: 120_000 },
  day: { buckets: 24, bucketMs: 3_600_000 },
  week: { buckets: 28, bucketMs: 21_600_000 },
  month: { buckets: 30, bucketMs: 86_400_000 },
} as const;

export type RefusalKind = "deny" | "ask" | "observed";

export interface Refusals {
  readonly start: number;
  readonly bucketMs: number;
  readonly buckets: readonly Partial<Record<Fence, number>>[];
  /** Most frequent first. */
  readonly codes: readonly { readonly fence: Fence; readonly code: string; readonly count: number }[];
  /** Set when there were too many to count: earlier ones are left out. */
  readonly countedFrom?: number;
}
