// Scanned text appears only as code, where links, images, mentions and HTML have no effect.
import { inert } from "../../text/terminal.ts";
import type { Reach } from "../report.ts";
import {
  CAPABILITIES,
  caretsUnder,
  coverageOf,
  evidenceOf,
  excerptOf,
  type FoldedFinding,
  gradesOf,
  placeOf,
  type ReportView,
  type Shortened,
  serverGroupsOf,
  tallyOf,
  verdictOf,
} from "./view.ts";

/** More backticks than any run inside, so that the text cannot close its own quotation. */
const fenceFor = (text: string, least: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

function code(untrusted: string): string {
  const text = inert(untrusted);
  const [fence, pad] = [fenceFor(text, 1), text === "" || text.includes("`") ? " " : ""];
  return `${fence}${pad}${text}${pad}${fence}`;
}

const listOf = <Item>({ items, rest }: Shortened<Item>, line: (item: Item) => string): string[] =>
  [...items.map(line), ...(rest ? [rest] : [])].map((text) => `- ${text}`);

function section({ first: finding, repeats }: FoldedFinding): string {
  const others = listOf(repeats, ({ place, detail }) => code(place) + (detail ? `: ${code(detail)}` : ""));
  const [before, match, after] = excerptOf(finding);
  const margin = " ".repeat(String(finding.line).length);
  const quoted = `${finding.line} | ${before}${match}${after}\n${margin} | ${caretsUnder(before, match)}\n${margin} = ${inert(finding.message)}`;
  const fence = fenceFor(quoted, 3);
  const subject = finding.subject === finding.file ? "" : `, ${code(finding.subject)}`;
  return [
    `### ${finding.severity} · ${finding.ruleId} · ${finding.title}`,
    `In ${code(placeOf(finding))}${subject} (${finding.confidence} confidence):`,
    `${fence}text\n${quoted}\n${fence}`,
    ...(others.length > 0 ? ["Also in:", others.join("\n")] : []),
    `**Remedy.** ${finding.remediation}`,
  ].join("\n\n");
}

const capabilitiesOf = (server: Reach): string =>
  [
    `- Server ${code(server.server)} in ${code(server.file)}`,
    ...CAPABILITIES.filter(([power]) => server[power].length > 0).map(
      ([power, label]) => `  - ${label}: ${code(evidenceOf(server[power]))}`,
    ),
  ].join("\n");

const under = (heading: string, items: readonly string[], separator: string): string[] =>
  items.length > 0 ? [`## ${heading}`, items.join(separator)] : [];

export function renderMarkdown(view: ReportView): string {
  const { report, shown, omissions } = view;
  const unread = view.unread.flatMap(({ reason, files }) =>
    listOf(files, (file) => `File ${code(file)}: ${code(reason)}`),
  );
  const grades = listOf(view.worst, (one) => `**${one.grade}** (${one.score}/100) ${code(one.name)}: ${tallyOf(one)}`);
  return [
    `# Toolfence report: ${gradesOf(report).replace("Grade", "grade")}`,
    [`**${verdictOf(report)}.** ${coverageOf(report)}.`, ...omissions].join(" "),
    ...under("Lowest grades", grades, "\n"),
    ...under("Not read", unread, "\n"),
    ...under("Findings", shown.map(section), "\n\n"),
    ...under("What the servers can do", serverGroupsOf(report).flat().map(capabilitiesOf), "\n"),
  ].join("\n\n");
}
