// What every format says in the same words.

import { groupedBy } from "../../text/lookup.ts";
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

/** A list that may have been cut short. */
export interface Shortened<Item> {
  readonly items: readonly Item[];
  /** Says how many more there are, if any. */
  readonly rest: string | undefined;
}

/** Another place of a finding, with what is different there. */
export interface Repeat {
  readonly place: string;
  readonly detail: string | undefined;
}

export interface FoldedFinding {
  readonly first: Finding;
  readonly repeats: Shortened<Repeat>;
  readonly repeatCount: number;
}

/** What a report for people shows. */
export interface ReportView {
  readonly report: Report;
  /** Gravest first. */
  readonly shown: readonly FoldedFinding[];
  readonly unread: readonly { readonly reason: string; readonly files: Shortened<string> }[];
  /** The extensions that most need a look, worst first. One alone is described by the report's own grade. */
  readonly worst: Shortened<ExtensionGrade>;
  /** What was kept out, a sentence each. */
  readonly omissions: readonly string[];
}

const MOST = { places: 5, grades: 10, quoted: 120 } as const;

const matchOf = (finding: Finding): string => excerptOf(finding)[1];
const isGrave = ({ severity }: Finding): boolean => isAtLeast(severity, "high");

function repeatOf(finding: Finding, first: Finding): Repeat {
  // Two hostile sentences have the same message, and the reader needs to see both.
  const quoted =
    isGrave(finding) && matchOf(finding) !== matchOf(first) ? inert(matchOf(finding), MOST.quoted) : undefined;
  return { place: placeOf(finding), detail: finding.message === first.message ? quoted : inert(finding.message) };
}

/** With `all`, low findings are shown and no list is cut short. */
export function viewOf(report: Report, all: boolean): ReportView {
  function shortened<Item>(items: readonly Item[], most: number): Shortened<Item> {
    const more = all ? 0 : items.length - most;
    return more > 1 ? { items: items.slice(0, most), rest: `and ${more} more` } : { items, rest: undefined };
  }
  const findings = report.findings.filter(({ severity }) => all || isAtLeast(severity, "medium"));
  // Each kind of grave harm keeps an excerpt of its own, and all of its places.
  const folds = groupedBy(findings, (one) => `${one.ruleId} ${one.severity} ${isGrave(one) ? one.message : ""}`);
  const shown = Array.from(folds.values(), ([first, ...others]) => ({
    first,
    repeats: shortened(
      others.map((other) => repeatOf(other, first)),
      isGrave(first) ? others.length : MOST.places,
    ),
    repeatCount: others.length,
  }));
  const unread = Array.from(
    groupedBy(report.unread, ({ reason }) => reason),
    ([reason, same]) => ({
      reason,
      files: shortened(
        same.map(({ file }) => file),
        MOST.places,
      ),
    }),
  );
  const graded = report.extensions.length < 2 ? [] : report.extensions.filter(({ grade }) => grade !== "A");
  const worst = shortened(graded, MOST.grades);
  const hidden = report.findings.length - findings.length;
  const isCut = [worst, ...shown.map(({ repeats }) => repeats), ...unread.map(({ files }) => files)].some(
    ({ rest }) => rest,
  );
  const withAll = [hidden > 0 ? counted(hidden, "lesser finding") : [], isCut ? "every list in full" : []].flat();
  const offer = withAll.length > 0 ? [`--all shows ${withAll.join(", and ")}.`] : [];
  return { report, shown, unread, worst, omissions: [...offer, ...omissionsOf(report)] };
}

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

export const CAPABILITIES = [
  ["readsPrivate", "Reads private data"],
  ["ingestsUntrusted", "Takes in untrusted content"],
  ["sends", "Can send data out"],
] as const satisfies readonly (readonly [keyof Reach, string])[];

/** The servers that have a power, in the groups that one agent would load. A group that repeats another is left out. */
export function serverGroupsOf({ reach }: Report): Reach[][] {
  const capable = reach.filter((server) => CAPABILITIES.some(([power]) => server[power].length > 0));
  const groups = Array.from(groupedBy(capable, ({ loadedWith }) => loadedWith).values(), (group) => [
    ...new Map(group.map((one) => [one.server, one])).values(),
  ]);
  const contentOf = (group: readonly Reach[]): string =>
    group
      .map((one) => JSON.stringify([one.server, CAPABILITIES.map(([power]) => one[power])]))
      .sort()
      .join();
  return Array.from(groupedBy(groups, contentOf).values(), ([first]) => first);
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
