import type {
  Activity,
  Answer,
  AskedQuestion,
  AuditRecord,
  CallFacts,
  CallOutcome,
  Objection,
  Progress,
  RecordFilter,
} from "./records.ts";

/** All that the log says of one call: the question about it, the answer, its run and what it did. */
export interface LoggedCall extends CallFacts, Activity, Omit<AskedQuestion, "question"> {
  /** `approved` is a call that a person allowed but that has not run. */
  readonly status: "ran" | "asked" | "approved" | "declined" | "refused";
  /** Set once it ran. `toolfence undo` takes it. */
  readonly id?: string;
  /** Why it was asked about or refused. */
  readonly objection?: Objection;
  readonly answer?: Answer;
  readonly answeredBy?: string;
  /** Absent while no result has been reported. */
  readonly outcome?: CallOutcome;
  readonly reconciledBy?: string;
}

/** One call, or one other event, in words for a person. Its four texts are safe to print. */
export interface HistoryRow {
  /** Orders the rows, and is the cursor for paging. */
  readonly place: number;
  /** One word, such as `ran` or `refused`. */
  readonly label: string;
  /** For a call, `server/tool`. */
  readonly source: string;
  /** For a call, its command or its destinations. */
  readonly text: string;
  /** How it ended, who answered, and what it was seen to do. */
  readonly result: string;
  readonly call?: LoggedCall;
  /** The row's main record, which for a call is that of its latest verdict. */
  readonly record: AuditRecord;
}

/** Here `text` is a list of words, all of which the row must show. */
export interface HistoryQuery extends RecordFilter {
  readonly limit?: number;
  /** The `next` of the page before. */
  readonly cursor?: number;
}

/** Newest first. */
export interface HistoryPage {
  readonly rows: readonly HistoryRow[];
  readonly next?: number;
}

export interface SessionSummary {
  /** The id in the records if that is one short word, and otherwise a digest of it. */
  readonly id: string;
  /** The id in the records. */
  readonly session: string;
  readonly door: string;
  readonly subject: string;
  readonly host?: string;
  readonly project?: string;
  readonly startedAt: number;
  readonly lastAt: number;
  readonly calls: number;
  /** The calls that changed files. */
  readonly changes: number;
  /** The calls that did not run, or in which the sandbox blocked something. */
  readonly stopped: number;
}

export interface SessionQuery extends Pick<HistoryQuery, "limit" | "cursor" | "text"> {
  /** Only the calls that changed files, reached outside the machine, or were asked about or stopped. */
  readonly notable?: boolean;
}

/** The audit log as a person reads it. An index finds the rows; what they say comes from the records themselves. */
export interface AuditHistory {
  query(query?: HistoryQuery): Promise<HistoryPage>;
  /** The matching rows of which there is news after `progress`, oldest first. A plain success is no news. */
  after(progress: Progress, filter: RecordFilter): Promise<{ rows: HistoryRow[]; progress: Progress }>;
  /** The latest first. */
  sessions(limit: number): Promise<SessionSummary[]>;
  /** The session with this id, ours or the host's, or else those whose ids start with it. */
  findSessions(id: string): Promise<SessionSummary[]>;
  /** Its calls, with those that the proxy guarded in the same project meanwhile. */
  callsOf(session: SessionSummary, query?: SessionQuery): Promise<HistoryPage>;
  /** Whether records were lost and no person has acknowledged it. Unlike `verify`, this is quick. */
  hasLoss(): Promise<boolean>;
}
