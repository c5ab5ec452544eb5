// What the server sends and the page shows. It is private to the two, which always ship together.

import type { Fence, Refusal } from "../kernel/refusal.ts";
import type { Remembered, StoredQuestion } from "../ledger/api/approvals.ts";
import type { SessionSummary } from "../ledger/api/history.ts";
import type { CallFacts, Verification } from "../ledger/api/records.ts";
import type { SessionReport } from "../ledger/history/report.ts";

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
  /** Changes whenever the log or the pins do, so that the page knows to load its view again. */
  readonly version: string;
  /** Only ids: a request can be megabytes, and is fetched once. */
  readonly questions: readonly string[];
  readonly unknown: readonly { readonly id: string; readonly startedAt: number; readonly call: CallFacts }[];
  readonly remembered: readonly (Omit<Remembered, "binding" | "grants"> & { readonly covers: string })[];
}

export type ShownQuestion = Omit<StoredQuestion, "binding" | "remember" | "approvers" | "announced" | "hostCalls"> & {
  /** What a yes for the session would allow, in words. */
  readonly covers: string;
  /** Why the viewer may not answer it. */
  readonly notPermitted?: string | undefined;
};

export interface SessionList {
  readonly sessions: readonly SessionSummary[];
  readonly hasLoss: boolean;
}

export interface ShownSession extends Omit<SessionReport, "approved"> {
  readonly session: SessionSummary;
  /** Whether this console can show diffs and undo, which a gateway's cannot. */
  readonly hasSnapshots: boolean;
  /** Set when the session is so long that the report covers only its latest part. */
  readonly partial: boolean;
}

export interface UndoPreview {
  /** A digest of the previewed steps. The undo is refused if they have changed since. */
  readonly plan: string;
  readonly laterCalls: number;
  readonly diff: readonly string[];
  /** The paths that stay as they are, each with the reason. */
  readonly kept: readonly string[];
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
  /** The scanner found it hostile, or could not scan it. */
  readonly isFlagged: boolean;
  /** Why its name keeps it refused, whatever is accepted. */
  readonly nameFault?: Refusal;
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
  /** When the first bucket starts. It counts only the part that is within the range. */
  readonly start: number;
  readonly bucketMs: number;
  readonly buckets: readonly Partial<Record<Fence, number>>[];
  /** Most frequent first. */
  readonly codes: readonly {
    readonly fence: Fence;
    readonly code: string;
    readonly count: number;
    readonly meaning?: string;
  }[];
  /** Set when there were too many to count: earlier ones are left out. */
  readonly countedFrom?: number;
}
