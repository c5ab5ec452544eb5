export const MARK_TYPES = ["vouch", "seen", "written"] as const;
export type MarkType = (typeof MARK_TYPES)[number];

/** Values that share a session, a type, a source and an expiry. Putting a mark again extends its life. */
export interface Marks {
  readonly session: string;
  readonly type: MarkType;
  /** An opaque label. A value keeps one mark for each type and source. */
  readonly source: string;
  readonly expiresAt: number;
  /** Keyed digests, never the values. */
  readonly digests: readonly string[];
}

export interface LineageMark {
  readonly session: string;
  readonly digest: string;
  readonly type: MarkType;
  readonly source: string;
  /** When it was first put. */
  readonly at: number;
}

export interface LineageView {
  /** For each tainted session, the source that first tainted it. */
  readonly taints: ReadonlyMap<string, string>;
  /** Some `written` marks were lost to overflow, so any value may be one that the agent wrote. */
  readonly writtenOverflow: boolean;
  /** Unexpired, oldest first. */
  readonly marks: readonly LineageMark[];
}

export interface Lineage {
  /** For ever. Repeating it costs nothing. */
  taint(session: string, source: string): Promise<void>;
  put(marks: Marks): Promise<void>;
  /** One read. */
  lookup(sessions: readonly string[], digests: readonly string[]): Promise<LineageView>;
}
