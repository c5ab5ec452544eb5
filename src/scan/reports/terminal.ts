import { inert } from "../../text/terminal.ts";
import type { Grade, Report } from "../report.ts";
import type { Severity } from "../rule.ts";
import {
  caretsUnder,
  coverageOf,
  excerptOf,
  type FoldedFinding,
  gradesOf,
  placeOf,
  type ReportView,
  tallyOf,
  verdictOf,
} from "./view.ts";

const STYLES = { bold: "1", dim: "2", red: "1;31", green: "1;32", yellow: "1;33", magenta: "1;35", cyan: "1;36" };
type Style = keyof typeof STYLES;
type Paint = (style: Style, text: string) => string;

const SEVERITY_STYLES: Readonly<Record<Severity, Style>> = {
  critical: "magenta",
  high: "red",
  medium: "yellow",
  low: "cyan",
  info: "bold",
};
const GRADE_STYLES: Readonly<Record<Grade, Style>> = { A: "green", B: "yellow", C: "yellow", D: "red", F: "red" };
const WIDTH = 100;

// A CI runner takes a line that starts with `::` as a command.
const pathOf = (file: string): string => inert(file).replace(/^(?=\s*::)/, "./");

function diagnostic({ first: finding, repeats }: FoldedFinding, paint: Paint): string {
  const { severity, ruleId, title, subject, file, line, confidence } = finding;
  const style = SEVERITY_STYLES[severity];
  const margin = " ".repeat(String(line).length);
  const bar = paint("dim", `${margin} |`);
  const note = (text: string): string => `${paint("dim", `${margin} =`)} ${text}`;
  const [before, match, after] = excerptOf(finding);
  const carets = caretsUnder(before, match);
  const message = inert(finding.message);
  const fits = carets.length + message.length < WIDTH;
  return [
    `${paint(style, `${severity}[${ruleId}]`)}: ${paint("bold", inert(title))}`,
    `${paint("dim", `${margin}-->`)} ${placeOf(finding)}${subject === file ? "" : paint("dim", ` (${inert(subject)})`)}`,
    bar,
    `${paint("dim", `${line} |`)} ${before}${paint(style, match)}${after}`,
    `${bar} ${paint(style, fits ? `${carets} ${message}` : carets)}`,
    fits ? bar : note(message),
    ...repeats.items.map(({ place, detail }) =>
      note(`${paint("bold", "also")}: ${place}${detail ? `: ${detail}` : ""}`),
    ),
    ...(repeats.rest ? [note(repeats.rest)] : []),
    note(`${paint("bold", "remedy")}: ${inert(finding.remediation)}`),
    ...(confidence === "high" ? [] : [note(`${paint("bold", "confidence")}: ${confidence}`)]),
  ].join("\n");
}

/** What matters most comes last, where the reader is when the output stops. */
export function renderTerminal(view: ReportView, color: boolean): string {
  const { report, shown, worst, omissions } = view;
  const paint: Paint = (style, text) => (color ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text);
  const unread = view.unread.map(({ reason, files: { items, rest } }) => {
    const files = [...items.map(pathOf), ...(rest ? [rest] : [])];
    const label = paint("red", "unread");
    return files.length > 1
      ? [`${label}: ${inert(reason)}`, ...files].join("\n  ")
      : `${label}: ${files[0]}: ${inert(reason)}`;
  });
  const summary = [
    `${paint(GRADE_STYLES[report.grade], gradesOf(report))}. ${verdictOf(report)}.`,
    paint("dim", [`${coverageOf(report)}.`, ...omissions].join(" ")),
  ];
  const grades = worst.items.map((one) => {
    const path = one.path === one.name ? "" : paint("dim", ` in ${inert(one.path)}`);
    return `${paint(GRADE_STYLES[one.grade], `${one.grade} ${String(one.score).padStart(4)}`)}  ${inert(one.name)}${path}: ${tallyOf(one)}`;
  });
  if (worst.rest) grades.push(paint("dim", `(${worst.rest} below grade A)`));
  const diagnostics = shown.toReversed().map((folded) => diagnostic(folded, paint));
  return [...diagnostics, ...[unread, grades.reverse(), summary].map((lines) => lines.join("\n"))]
    .filter(Boolean)
    .join("\n\n");
}

/** One line a finding, as editors and `grep` expect. */
export const renderCompact = ({ findings, unread }: Report): string =>
  [
    ...findings.map(
      ({ file, line, severity, ruleId, message }) => `${pathOf(file)}:${line}: ${severity} ${ruleId} ${inert(message)}`,
    ),
    ...unread.map(({ file, reason }) => `${pathOf(file)}:1: unread ${inert(reason)}`),
  ].join("\n");
