// What every format says in the same words.

import { inert } from "../../text/terminal.ts";
import { counted } from "../../text/words.ts";
import type { ExtensionGrade, Finding, Reach, Report } from "../report.ts";
import { isAtLeast, SEVERITIES } from "../rule.ts";

export const placeOf = ({ file, line, column }: Finding): string => `${inert(file)}:${line}:${column}`;

/** The source line in three inert parts, the middle one being the match. */
export function excerptOf({ snippet, highlight }: Finding): readonly [before: string, match: string, after: string] {
  const part = (start: number, end?: number): string => inert(snippet.slice(start, end).replaceAll("\t", "  "));
  return [part(0, highlight.start).trimStart(), part(highlight.start, highlight.end), part(highlight.end).trimEnd()];
}

const WIDE =
  /[\p{Emoji_Presentation}\u1100-\u115F\u2E80-\uA4CF\uAC00-\uD7A3\uF900-\uFAFF\uFF01-\uFF60\u{20000}-\u{3FFFD}]/gu;
const columnsOf = (text: string): number => Array.from(text.replace(/\p{Mn}/gu, "").replace(WIDE, "  ")).length;

/** Carets under the match, for a font of fixed width. */
export const caretsUnder = (before: string, match: string): string =>
  " ".repeat(columnsOf(before)) + "^".repeat(Math.max(1, columnsOf(match)));

export function verdictOf({ findings, counts, unread }: Report): string {
  const found =
    findings.length > 0 ? `${counted(findings.length, "finding")} (${tallyOf({ counts, unread: 0 })})` : "No findings";
  return unread.length > 0 ? `${found}, but ${counted(unread.length, "file")} could not be read` : found;
}

export function coverageOf({ stats }: Report): string {
  const nouns = ["server", "tool", "skill", "plugin", "hook"] as const;
  const held = nouns.filter((noun) => stats[`${noun}s`] > 0).map((noun) => counted(stats[`${noun}s`], noun));
  if (stats.agents > 0) held.push(counted(stats.agents, "instruction file"));
  return `Read ${counted(stats.files, "file")}${held.length > 0 ? `: ${held.join(", ")}` : ""}`;
}

const omissionsOf = ({ suppressed, silenced }: Report): string[] => [
  ...(suppressed > 0 ? [`The baseline accepts ${counted(suppressed, "finding")}.`] : []),
  ...(silenced.findings > 0 ? [`The config silences ${counted(silenced.findings, "finding")}.`] : []),
  ...(silenced.paths > 0 ? [`The config ignores ${counted(silenced.paths, "path")}.`] : []),
];

/** One finding, and the other places where its rule says the same. */
export interface FoldedFinding {
  readonly first: Finding;
  readonly repeats: Finding[];
}

/** What a report for people shows. */
export interface ReportView {
  readonly report: Report;
  /** Gravest first. */
  readonly shown: readonly FoldedFinding[];
  /** What was kept out, a sentence each. */
  readonly omissions: readonly string[];
  /** Whether low findings, and every place of a repeated one, are shown. */
  readonly all: boolean;
}

export function viewOf(report: Report, all: boolean): ReportView {
  const folded = new Map<string, FoldedFinding>();
  const findings = report.findings.filter(({ severity }) => all || isAtLeast(severity, "medium"));
  for (const finding of findings) {
    const key = `${finding.ruleId} ${finding.severity} ${finding.message}`;
    if (!folded.get(key)?.repeats.push(finding)) folded.set(key, { first: finding, repeats: [] });
  }
  const hidden = report.findings.length - findings.length;
  const low = hidden > 0 ? [`--all shows ${counted(hidden, "lesser finding")}.`] : [];
  return { report, shown: [...folded.values()], omissions: [...low, ...omissionsOf(report)], all };
}

const MOST_PLACES = 5;

/** The other places of a finding. A long list is cut short unless the finding is grave. */
export function repeatsOf({ first, repeats }: FoldedFinding, { all }: ReportView): string[] {
  const most = all || isAtLeast(first.severity, "high") ? repeats.length : MOST_PLACES;
  const rest = repeats.length > most ? [`and ${repeats.length - most} more`] : [];
  return [...repeats.slice(0, most).map(placeOf), ...rest];
}

const MOST_GRADED = 10;

/** The extensions that most need a look, worst first. One alone is described by the report's own grade. */
export const worstExtensions = ({ report: { extensions }, all }: ReportView): ExtensionGrade[] =>
  extensions.length < 2 ? [] : extensions.filter(({ grade }) => grade !== "A").slice(0, all ? undefined : MOST_GRADED);

/** Such as "1 high, 2 medium". */
export const tallyOf = ({ counts, unread }: Pick<ExtensionGrade, "counts" | "unread">): string =>
  [...SEVERITIES.map((level) => [counts[level], level] as const), [unread, "unread"] as const]
    .filter(([count]) => count > 0)
    .map((pair) => pair.join(" "))
    .join(", ");

/** "Grade B (85/100)", or for several extensions how many have each grade. */
export function gradesOf({ extensions, grade, score }: Report): string {
  if (extensions.length < 2) return `Grade ${grade} (${score}/100)`;
  const tally = [..."ABCDF"].map((letter) => [extensions.filter((one) => one.grade === letter).length, letter]);
  return `${extensions.length} extensions: ${tally
    .filter(([count]) => count)
    .map(([count, letter]) => `${count} grade ${letter}`)
    .join(", ")}`;
}

export const POWERS = [
  ["readsPrivate", "Reads private data"],
  ["ingestsUntrusted", "Takes in untrusted content"],
  ["sends", "Can send data out"],
] as const satisfies readonly (readonly [keyof Reach, string])[];

/** The servers that have a power, in the groups that one agent would load. A group that repeats another is left out. */
export function serverGroupsOf({ reach }: Report): Reach[][] {
  const groups = new Map<string, Map<string, Reach>>();
  for (const one of reach.filter((server) => POWERS.some(([power]) => server[power].length > 0))) {
    groups.set(one.loadedWith, (groups.get(one.loadedWith) ?? new Map()).set(one.server, one));
  }
  const distinct = new Map<string, Reach[]>();
  for (const group of groups.values()) {
    const key = JSON.stringify(
      [...group.keys()].sort().map((name) => [name, POWERS.map(([power]) => group.get(name)?.[power])]),
    );
    if (!distinct.has(key)) distinct.set(key, [...group.values()]);
  }
  return [...distinct.values()];
}

export function evidenceOf(evidence: readonly string[], most = 4): string {
  const more = evidence.length > most ? ` and ${evidence.length - most} more` : "";
  return (
    evidence
      .slice(0, most)
      .map((item) => inert(item, 80))
      .join(", ") + more
  );
}
