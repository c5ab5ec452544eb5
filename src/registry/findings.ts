import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { redactionsIn } from "../scan/analysis/secrets.ts";
import { toFinding } from "../scan/finding.ts";
import type { Finding } from "../scan/report.ts";
import lockDrift from "../scan/rules/tw602-lock-drift.ts";
import type { Span } from "../surface/source.ts";
import type { Surface } from "../surface/surface.ts";
import type { Drift } from "./drift.ts";
import type { Lock } from "./file.ts";

const ADDED = "added: it is not in the lock";
const NEWLY_PINNED = `${ADDED}, which is older than such pins; review it and run \`toolfence lock\``;

export function driftFindings(drift: readonly Drift[], lock: Lock, surface: Surface): Finding[] {
  const hidden = redactionsIn(surface.files);
  const tree = drift.some(({ type }) => type === "removed") ? parseTree(lock.source.content) : undefined;
  const positions = new Map(lock.entries.map((entry, index) => [entry, index]));
  return drift.map((item) => {
    const finding = (span: Span, severity: Finding["severity"], message: string): Finding =>
      toFinding(lockDrift, { span, subject: `${item.entry.kind}:${item.entry.id}`, message, severity }, hidden);
    if (item.type === "changed") {
      // The difference is already bounded and redacted, and a finding's usual limit would cut it short.
      const message = `changed: ${item.change}`;
      return { ...finding(item.entry.span, "critical", message), message };
    }
    if (item.type === "added") {
      const predatesPin = item.entry.needsFullLock && !lock.pinsAllScripts;
      return predatesPin ? finding(item.entry.span, "low", NEWLY_PINNED) : finding(item.entry.span, "medium", ADDED);
    }
    // What is gone has no other place to point at than its id in the lock.
    const node = tree && findNodeAtLocation(tree, ["entries", positions.get(item.entry) ?? -1, "id"]);
    const { offset = 0, length = 0 } = node ?? {};
    return finding(
      { source: lock.source, start: offset, end: offset + length },
      "low",
      `removed from ${item.entry.file}`,
    );
  });
}
