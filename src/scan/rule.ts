import type { Span } from "../surface/source.ts";
import type { Surface } from "../surface/surface.ts";
import type { Model } from "./wording/model.ts";

/** Gravest first. */
export const SEVERITIES = ["critical", "high", "medium", "low", "info"] as const;
export type Severity = (typeof SEVERITIES)[number];

export const isAtLeast = (severity: Severity, threshold: Severity): boolean =>
  SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(threshold);

export type Confidence = "high" | "medium" | "low";
export type Category = "injection" | "supply-chain" | "secrets" | "execution" | "network" | "governance";

/** One place where a rule matched. */
export interface Match {
  readonly span: Span;
  /** What it concerns, such as `server:github`. The default is the file. */
  readonly subject?: string;
  /** One clause about this place. It may quote the source: the engine redacts secrets. */
  readonly message: string;
  /** Where this match differs from the rule's usual one. */
  readonly severity?: Severity;
  readonly confidence?: Confidence;
  /** The host or the package that is the whole complaint, so that the config can allow it. */
  readonly host?: string;
  readonly packageName?: string;
}

/** What a rule may know beside the surface. */
export interface RuleContext {
  /** Whether a lock file covers the scanned folder. */
  readonly locked: boolean;
  /** The paths of this machine's sandbox launchers, which `init` puts into hosts' settings. */
  readonly ownLaunchers?: readonly string[];
  /** In place of the shipped model, to measure one that was trained without the text at hand. */
  readonly wordingModel?: Model;
}

/** A small project: file contents by path. `examples.ts` builds the common kinds. */
export type Example = Readonly<Record<string, string>>;

/** What reports and the rule reference say about a rule. */
export interface RuleInfo {
  readonly id: `T${"W" | "F"}${number}`;
  readonly category: Category;
  /** A few words, in lower case, without a full stop. */
  readonly summary: string;
  readonly severity: Severity;
  readonly confidence: Confidence;
  /** Full sentences: the harm, and when the severity differs. */
  readonly why: string;
  /** A full sentence. */
  readonly remedy: string;
}

export interface Rule extends RuleInfo {
  check(surface: Surface, context: RuleContext): Iterable<Match>;
  /** Each becomes a test, and the first of each kind stands in the rule reference. */
  readonly shouldFlag: readonly [Example, ...Example[]];
  /** The rule must find nothing in these, at any severity. */
  readonly shouldNotFlag: readonly [Example, ...Example[]];
}

export const defineRule = (rule: Rule): Rule => rule;
