// What every format says in the same words.

import { inert } from "../../text/terminal.ts";
import { counted } from "../../text/words.ts";
import type { Finding, Reach, Report } from "../report.ts";
import { SEVERITIES } from "../rule.ts";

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
  const bySeverity = SEVERITIES.filter((severity) => counts[severity] > 0).map((s) => `${counts[s]} ${s}`);
  const found =
    findings.length > 0 ? `${counted(findings.length, "finding")} (${bySeverity.join(", ")})` : "No findings";
  return unread.length > 0 ? `${found}, but ${counted(unread.length, "file")} could not be read` : found;
}

export function coverageOf({ stats }: Report): string {
  const nouns = ["server", "tool", "skill", "plugin", "hook"] as const;
  const held = nouns.filter((noun) => stats[`${noun}s`] > 0).map((noun) => counted(stats[`${noun}s`], noun));
  if (stats.agents > 0) held.push(counted(stats.agents, "instruction file"));
  return `Read ${counted(stats.files, "file")}${held.length > 0 ? `: ${held.join(", ")}` : ""}`;
}

/** What was kept out of the report, a sentence each. */
export const omissionsOf = ({ suppressed, silenced }: Report): string[] => [
  ...(suppressed > 0 ? [`The baseline accepts ${counted(suppressed, "finding")}.`] : []),
  ...(silenced.findings > 0 ? [`The config silences ${counted(silenced.findings, "finding")}.`] : []),
  ...(silenced.paths > 0 ? [`The config ignores ${counted(silenced.paths, "path")}.`] : []),
];

export const POWERS = [
  ["readsPrivate", "Reads private data"],
  ["ingestsUntrusted", "Takes in untrusted content"],
  ["sends", "Can send data out"],
] as const satisfies readonly (readonly [keyof Reach, string])[];

export const poweredServers = ({ reach }: Report): Reach[] =>
  reach.filter((server) => POWERS.some(([power]) => server[power].length > 0));

export function evidenceOf(evidence: readonly string[], most = 4): string {
  const more = evidence.length > most ? ` and ${evidence.length - most} more` : "";
  return (
    evidence
      .slice(0, most)
      .map((item) => inert(item, 80))
      .join(", ") + more
  );
}
