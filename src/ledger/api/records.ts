import type { Destination, Effect } from "../../kernel/operation.ts";
import type { Fence } from "../../kernel/refusal.ts";

export interface RecordedDestination extends Destination {
  /** What vouched for it, such as `scope` or `prompt`. Absent when nothing did. */
  readonly vouchedBy?: string;
  /** Where a value that nothing vouched for first appeared. */
  readonly seenIn?: string;
  /** Set when it was only to be read from, for which `scope.fetch` is enough. */
  readonly fetchOnly?: true;
  /** Set for a path that was to be written or deleted. */
  readonly written?: true;
}

/** What the log says of a call. The caller redacts secrets; the ledger cuts what is too long. */
export interface CallFacts {
  readonly door: string;
  readonly subject: string;
  readonly session: string;
  readonly server: string;
  readonly tool: string;
  readonly effects: readonly Effect[];
  readonly destinations: readonly RecordedDestination[];
  /** How many the ledger left out. */
  readonly moreDestinations?: number;
  /** The digest of the canonical request. A call refused early may lack this and the two versions. */
  readonly request?: string;
  readonly policy?: string;
  readonly registry?: string;
  /** Its id, where that is not the id of the spend. */
  readonly authorization?: string;
  /** The ids of the policies that decided. */
  readonly reasons?: readonly string[];
  /** In observe mode, what enforcing would have done. */
  readonly wouldHave?: Objection;
  /** Canonical JSON, only where the config asks for it. */
  readonly arguments?: string;
  /** The shell command or the search query, where the door keeps them. */
  readonly command?: string;
  /** The programs or tools that fetched from their usual servers, for which the call names no destination. */
  readonly fetchers?: readonly string[];
  /** The sentence with which the call was refused, or with which a person was asked about it. */
  readonly message?: string;
  /** The project's folder. */
  readonly project?: string;
  /** The program that runs the agent, such as `claude-code`. */
  readonly host?: string;
  /** The host's own id for the session, where that is not `session`. */
  readonly hostSession?: string;
}

export interface LoggedChange {
  /** Relative to the project. */
  readonly path: string;
  readonly change: "added" | "modified" | "deleted";
}

export interface BlockedAccess {
  readonly kind: "host" | "read" | "write";
  readonly target: string;
  readonly reason: string;
}

/** What a call was seen to do once it ran. The caller redacts secrets; the ledger cuts what is too long. */
export interface Activity {
  /** The hosts that the sandbox let it reach. */
  readonly contacted?: readonly string[];
  readonly blocked?: readonly BlockedAccess[];
  readonly changed?: readonly LoggedChange[];
  readonly exitCode?: number;
  /** The guard allowed it, but the host or its user did not, so it never ran. */
  readonly declinedInHost?: true;
  /** Its changes were put back. `false` takes that back. */
  readonly undone?: { readonly by: string } | false;
  /** How many entries of the three lists the ledger left out. */
  readonly omitted?: number;
}

/** The question that an `ask` record stands for. */
export interface AskedQuestion {
  readonly question: string;
  /** Set when the host shows the question itself, and so tells us only of a yes. */
  readonly askedInHost?: true;
  /** Set when it would run in the sandbox, whose launcher reports a start even if the host does not. */
  readonly sandboxed?: true;
}

/** The part that a spend takes from its authorization, and the rest. */
export type CallNames = Pick<
  CallFacts,
  "subject" | "session" | "server" | "tool" | "request" | "policy" | "registry" | "authorization"
>;
export type CallDetails = Omit<CallFacts, keyof CallNames>;

export interface Objection {
  readonly verdict: "ask" | "deny";
  readonly fence: Fence;
  readonly code: string;
}

export type CallOutcome = "ok" | "error" | "unknown";
export const ANSWERS = ["once", "session", "always", "no"] as const;
export type Answer = (typeof ANSWERS)[number];
export const REVOCABLE = ["authorization", "session", "subject", "policy"] as const;
export type Revocable = (typeof REVOCABLE)[number];

/** The last record of a chain, or of the part that was pruned from it. */
export interface ChainPoint {
  readonly chain: string;
  readonly seq: number;
  readonly hash: string;
}

type ApprovalFacts = Pick<CallFacts, "subject" | "session" | "server" | "tool" | "destinations">;

export type AuditEvent =
  /** `spend` is the call's id. Only a call that observe mode let through unauthorized has none. */
  | ({ type: "call"; verdict: "allow"; spend?: string; approval?: string } & CallFacts)
  | ({ type: "call" } & Objection & Partial<AskedQuestion> & CallFacts)
  /** Refusals that came too fast to be stored one by one. */
  | ({ type: "refusals"; subject: string; count: number } & Objection)
  /** `output` is a digest of what the tool returned; `by` is the person who reconciled it. */
  | { type: "outcome"; outcome: CallOutcome; spends: readonly string[]; output?: string; by?: string }
  | ({ type: "activity"; spend: string } & Activity)
  | { type: "continuation"; spend: string; round: number }
  | ({ type: "approval"; question: string; answer: Answer | "revoked"; by: string } & ApprovalFacts)
  | { type: "pin"; action: PinAction; server: string; key: string; tool?: string; digest?: string; by?: string }
  | { type: "revocation"; action: "revoked" | "lifted"; kind: Revocable; target: string; by: string }
  | { type: "policy"; version: string; by: string }
  | { type: "prune"; through: readonly ChainPoint[]; count: number; by: string }
  /** A record that was written is no longer in the ledger, which was deleted, replaced or cut short. */
  | { type: "loss"; missing: KnownRecord }
  /** A person has seen the losses before this record. */
  | { type: "acknowledgement"; by: string };

export interface KnownRecord extends ChainPoint {
  readonly tenant: string;
}

export type PinAction = "pinned" | "withheld" | "accepted" | "forgotten";

export const RECORD_VERSION = 1;

export type AuditRecord = Readonly<AuditEvent> &
  ChainPoint & {
    readonly v: typeof RECORD_VERSION;
    readonly tenant: string;
    /** ISO 8601, by the writer's wall clock. */
    readonly time: string;
    readonly prev: string;
  };

export interface RecordFilter {
  readonly type?: AuditEvent["type"];
  readonly verdict?: "allow" | "ask" | "deny";
  readonly fence?: Fence;
  readonly door?: string;
  readonly subject?: string;
  readonly session?: string;
  readonly server?: string;
  readonly tool?: string;
  /** Only what a fence stopped, or would have stopped in observe mode. */
  readonly objected?: boolean;
  /** Anywhere in the record, in any letter case. */
  readonly text?: string;
  readonly since?: number;
  readonly until?: number;
}

export interface RecordQuery extends RecordFilter {
  readonly oldestFirst?: boolean;
  readonly limit?: number;
  /** The `next` of the page before. */
  readonly cursor?: number;
}

export interface RecordPage {
  readonly records: readonly AuditRecord[];
  readonly next?: number;
}

/** How far a reader has come: the last `seq` that it has seen of each chain. */
export type Progress = Readonly<Record<string, number>>;

export interface ChainFault {
  readonly chain: string;
  readonly seq: number;
  readonly problem: string;
}

export interface Verification {
  readonly records: number;
  readonly heads: readonly ChainPoint[];
  /** Where each pruned chain now starts. */
  readonly pruned: readonly ChainPoint[];
  /** When losses of records were noticed. Each is also a fault until a person acknowledges it. */
  readonly losses: readonly string[];
  /** Empty when the log is whole. */
  readonly faults: readonly ChainFault[];
}

export interface Audit {
  query(query?: RecordQuery): Promise<RecordPage>;
  /** The records after `progress`. Unlike paging, this misses none while others write. */
  after(progress: Progress, limit: number): Promise<{ records: AuditRecord[]; progress: Progress }>;
  heads(): Promise<ChainPoint[]>;
  /** Recomputes every chain, and checks that each passes through the `expected` points. */
  verify(expected?: readonly ChainPoint[]): Promise<Verification>;
  /** Deletes the records older than `before` that every forwarder has sent, and returns their number. */
  prune(before: number, by: string): Promise<number>;
  /** Records that a person has seen the losses so far, after which they no longer fail `verify`. */
  acknowledgeLosses(by: string): Promise<void>;
}
