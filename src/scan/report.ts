import type { Unread } from "../surface/surface.ts";
import type { Category, Confidence, Severity } from "./rule.ts";

/** Every string is free of secrets, and still untrusted: a report escapes it for its own format. */
export interface Finding {
  readonly ruleId: string;
  readonly severity: Severity;
  readonly confidence: Confidence;
  readonly category: Category;
  /** The rule's summary. */
  readonly title: string;
  readonly message: string;
  readonly remediation: string;
  /** Relative to the scanned folder, with forward slashes. */
  readonly file: string;
  /** Counted from 1, columns in UTF-16 code units. The end is exclusive. */
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
  readonly subject: string;
  /** The source line, cut to the part around the match. */
  readonly snippet: string;
  /** Where the match stands in `snippet`; `end` is exclusive. */
  readonly highlight: { readonly start: number; readonly end: number };
  /** Stays the same when lines move. */
  readonly fingerprint: string;
}

/** What a server can do towards a leak. Each list names its evidence: tools, or what the server is known to be. */
export interface Reach {
  readonly server: string;
  readonly file: string;
  /** Equal for servers that one agent loads together: those of one list in a config, or of one folder of tool lists. */
  readonly loadedWith: string;
  readonly readsPrivate: readonly string[];
  readonly ingestsUntrusted: readonly string[];
  readonly sends: readonly string[];
}

export type Grade = "A" | "B" | "C" | "D" | "F";

export interface ExtensionGrade {
  /** Such as `plugin:notes`, `skill:deploy` or `server:github`, or else the path of a file. */
  readonly name: string;
  readonly path: string;
  readonly score: number;
  readonly grade: Grade;
  readonly counts: Readonly<Record<Severity, number>>;
  /** How many of its files could not be read. */
  readonly unread: number;
}

interface Stats {
  readonly files: number;
  readonly servers: number;
  readonly tools: number;
  readonly skills: number;
  readonly plugins: number;
  readonly hooks: number;
  readonly agents: number;
}

export interface Report {
  readonly tool: "toolfence";
  /** Of this format. */
  readonly version: 1;
  readonly root: string;
  readonly startedAt: string;
  readonly durationMs: number;
  /** By severity, file, position and rule. */
  readonly findings: readonly Finding[];
  /** Any entry here prevents a clean result. */
  readonly unread: readonly Unread[];
  /** Findings that the baseline accepts. */
  readonly suppressed: number;
  /** What the config kept out: findings that it turned off, lowered or allowed, and paths that it ignores. */
  readonly silenced: { readonly findings: number; readonly paths: number };
  /** Worst first. */
  readonly extensions: readonly ExtensionGrade[];
  /** Those of the worst extension. */
  readonly score: number;
  readonly grade: Grade;
  readonly counts: Readonly<Record<Severity, number>>;
  readonly stats: Stats;
  readonly reach: readonly Reach[];
}
