import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { redactionsIn } from "../scan/analysis/secrets.ts";
import { toFinding } from "../scan/finding.ts";
import type { Finding } from "../scan/report.ts";
import lockDrift from "../scan/rules/tw602-lock-drift.ts";
import type { Span } from "../surface/source.ts";
import type { Surface } from "../surface/surface.ts";
import type { Drift } from "./drift.ts";
import type { Entry } from "./entry.ts";
import type { Lock } from "./file.ts";

const SEVERITY = { changed: "critical", added: "medium", removed: "low" } as const;

/** Where each entry's id stands in the lock: what is gone has no other place to point at. */
function spansIn({ entries, source }: Lock): Map<Entry, Span> {
  const nodes = findNodeAtLocation(parseTree(source.content) ?? { type: "null", offset: 0, length: 0 }, ["entries"]);
  return new Map(
    entries.map((entry, index) => {
      const { offset = 0, length = 0 } = (nodes && findNodeAtLocation(nodes, [index, "id"])) ?? {};
      return [entry, { source, start: offset, end: offset + length }];
    }),
  );
}

export function driftFindings(drift: readonly Drift[], lock: Lock, surface: Surface): Finding[] {
  const hidden = redactionsIn(surface.files);
  const spans = drift.some(({ type }) => type === "removed") ? spansIn(lock) : undefined;
  return drift.map((item) => {
    const { kind, id, file } = item.entry;
    const span =
      item.type === "removed" ? (spans?.get(item.entry) ?? { source: lock.source, start: 0, end: 0 }) : item.entry.span;
    const predatesPin = item.type === "added" && item.entry.needsFullLock && !lock.pinsAllScripts;
    const message =
      item.type === "changed"
        ? `changed: ${item.change}`
        : item.type === "added"
          ? `added: it is not in the lock${predatesPin ? ", which is older than such pins; review it and run `toolfence lock`" : ""}`
          : `removed from ${file}`;
    const finding = toFinding(
      lockDrift,
      { span, subject: `${kind}:${id}`, message, severity: predatesPin ? "low" : SEVERITY[item.type] },
      hidden,
    );
    // The difference is already bounded and redacted, and a finding's usual limit would cut it short.
    return item.type === "changed" ? { ...finding, message } : finding;
  });
}
