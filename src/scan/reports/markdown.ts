// Scanned text appears only as code, where links, images, mentions and HTML have no effect.
import { inert } from "../../text/terminal.ts";
import type { Finding, Reach, Report } from "../report.ts";
import {
  caretsUnder,
  coverageOf,
  evidenceOf,
  excerptOf,
  omissionsOf,
  POWERS,
  placeOf,
  poweredServers,
  verdictOf,
} from "./wording.ts";

/** More backticks than any run inside, so that the text cannot close its own quotation. */
const fenceFor = (text: string, least: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

function code(untrusted: string): string {
  const text = inert(untrusted);
  const [fence, pad] = [fenceFor(text, 1), text === "" || text.includes("`") ? " " : ""];
  return `${fence}${pad}${text}${pad}${fence}`;
}

function section(finding: Finding): string {
  const [before, match, after] = excerptOf(finding);
  const margin = " ".repeat(String(finding.line).length);
  const quoted = `${finding.line} | ${before}${match}${after}\n${margin} | ${caretsUnder(before, match)}\n${margin} = ${inert(finding.message)}`;
  const fence = fenceFor(quoted, 3);
  const subject = finding.subject === finding.file ? "" : `, ${code(finding.subject)}`;
  return [
    `### ${finding.severity} · ${finding.ruleId} · ${finding.title}`,
    `In ${code(placeOf(finding))}${subject} (${finding.confidence} confidence):`,
    `${fence}text\n${quoted}\n${fence}`,
    `**Remedy.** ${finding.remediation}`,
  ].join("\n\n");
}

const powersOf = (server: Reach): string =>
  [
    `- Server ${code(server.server)} in ${code(server.file)}`,
    ...POWERS.filter(([power]) => server[power].length > 0).map(
      ([power, label]) => `  - ${label}: ${code(evidenceOf(server[power]))}`,
    ),
  ].join("\n");

const under = (heading: string, items: readonly string[], separator: string): string[] =>
  items.length > 0 ? [`## ${heading}`, items.join(separator)] : [];

export const renderMarkdown = (report: Report): string =>
  [
    `# Toolfence report: grade ${report.grade} (${report.score}/100)`,
    [`**${verdictOf(report)}.** ${coverageOf(report)}.`, ...omissionsOf(report)].join(" "),
    ...under(
      "Not read",
      report.unread.map(({ file, reason }) => `- File ${code(file)}: ${code(reason)}`),
      "\n",
    ),
    ...under("Findings", report.findings.map(section), "\n\n"),
    ...under("What the servers can do", poweredServers(report).map(powersOf), "\n"),
  ].join("\n\n");
