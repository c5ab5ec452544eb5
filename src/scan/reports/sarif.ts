import { pathToFileURL } from "node:url";
import type { PlainObject } from "../../text/json.ts";
import { inert } from "../../text/terminal.ts";
import { VERSION } from "../../text/version.ts";
import { CATALOGUE } from "../catalogue.ts";
import type { Finding, Report } from "../report.ts";
import type { Severity } from "../rule.ts";

const SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ROOT = "SCANROOT";

/** The score is what GitHub's code scanning turns back into critical, high, medium and low. */
const RANKS: Readonly<Record<Severity, { readonly level: string; readonly score: string }>> = {
  critical: { level: "error", score: "9.5" },
  high: { level: "error", score: "8.0" },
  medium: { level: "warning", score: "5.0" },
  low: { level: "note", score: "3.0" },
  info: { level: "note", score: "1.0" },
};

// Even a plain SARIF message has syntax: `[text](target)` is a link, and `{0}` a placeholder.
const messageOf = (untrusted: string): PlainObject => ({
  text: inert(untrusted)
    .replaceAll("](", "] (")
    .replace(/\{\d+\}/g, "{$&}"),
});

const artifactOf = (file: string): PlainObject => ({
  uri: file.toWellFormed().split("/").map(encodeURIComponent).join("/"),
  uriBaseId: ROOT,
});

const ruleOf = ({ ruleId, title, remediation, severity, category, confidence }: Finding): PlainObject => ({
  id: ruleId,
  shortDescription: { text: title },
  fullDescription: { text: CATALOGUE.find(({ id }) => id === ruleId)?.why ?? title },
  help: { text: remediation },
  defaultConfiguration: { level: RANKS[severity].level },
  properties: { tags: ["security", category], precision: confidence, "security-severity": RANKS[severity].score },
});

function resultOf(finding: Finding, ruleIndex: number): PlainObject {
  const { line: startLine, column: startColumn, endLine, endColumn, severity, confidence } = finding;
  const region = { startLine, startColumn, endLine, endColumn };
  return {
    ruleId: finding.ruleId,
    ruleIndex,
    level: RANKS[severity].level,
    message: messageOf(finding.message),
    locations: [{ physicalLocation: { artifactLocation: artifactOf(finding.file), region } }],
    partialFingerprints: { "toolfence/v1": finding.fingerprint },
    properties: { severity, confidence, subject: inert(finding.subject) },
  };
}

/** A SARIF 2.1.0 log. It lists the rules that fired, each at the severity of its gravest finding. */
export function toSarif({ root, findings, unread, score, grade, counts }: Report): PlainObject {
  const ruleIds = [...new Set(findings.map(({ ruleId }) => ruleId))];
  const gravest = ruleIds.flatMap((id) => findings.find(({ ruleId }) => ruleId === id) ?? []);
  const notifications = unread.map(({ file, reason }) => ({
    level: "error",
    message: messageOf(`could not be read: ${reason}`),
    locations: [{ physicalLocation: { artifactLocation: artifactOf(file) } }],
  }));
  const run = {
    tool: { driver: { name: "Toolfence", semanticVersion: VERSION, rules: gravest.map(ruleOf) } },
    originalUriBaseIds: { [ROOT]: { uri: pathToFileURL(`${root}/`).href } },
    columnKind: "utf16CodeUnits",
    invocations: [{ executionSuccessful: unread.length === 0, toolExecutionNotifications: notifications }],
    results: findings.map((finding) => resultOf(finding, ruleIds.indexOf(finding.ruleId))),
    properties: { score, grade, counts },
  };
  return { $schema: SCHEMA, version: "2.1.0", runs: [run] };
}
