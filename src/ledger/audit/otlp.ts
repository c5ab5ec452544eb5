import os from "node:os";
import { VERSION } from "../../text/version.ts";
import type { AuditRecord } from "../api/records.ts";

const ATTRIBUTES = [
  ...["tenant", "chain", "seq", "hash", "type", "verdict", "fence", "code", "outcome"],
  ...["door", "subject", "session", "server", "tool", "project", "host"],
];
const INFO = { severityNumber: 9, severityText: "INFO" };
const WARN = { severityNumber: 13, severityText: "WARN" };

const attribute = (key: string, value: unknown): object => ({
  key,
  value: typeof value === "number" ? { intValue: String(value) } : { stringValue: String(value).toWellFormed() },
});

function needsAttention(record: AuditRecord): boolean {
  if (record.type === "call") return record.verdict !== "allow" || record.wouldHave !== undefined;
  if (record.type === "outcome") return record.outcome === "unknown";
  if (record.type === "activity") return Boolean(record.blocked?.length);
  return (
    record.type === "refusals" || record.type === "loss" || (record.type === "pin" && record.action === "withheld")
  );
}

const logRecord = (record: AuditRecord): object => ({
  timeUnixNano: `${Date.parse(record.time)}000000`,
  ...(needsAttention(record) ? WARN : INFO),
  body: { stringValue: JSON.stringify(record) },
  attributes: [
    attribute("log.record.uid", record.hash),
    ...ATTRIBUTES.filter((name) => name in record).map((name) =>
      attribute(`toolfence.${name}`, Reflect.get(record, name)),
    ),
  ],
});

/** An `ExportLogsServiceRequest` in OTLP's JSON encoding. Each body is the whole record, so a receiver can check it. */
export const otlpLogs = (records: readonly AuditRecord[]): string =>
  JSON.stringify({
    resourceLogs: [
      {
        resource: { attributes: [attribute("service.name", "toolfence"), attribute("host.name", os.hostname())] },
        scopeLogs: [{ scope: { name: "toolfence.audit", version: VERSION }, logRecords: records.map(logRecord) }],
      },
    ],
  });
