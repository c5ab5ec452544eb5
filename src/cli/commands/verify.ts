import type { Command } from "commander";
import { thisInstallation } from "../../install/installation.ts";
import { withoutOwnProxy } from "../../install/unwrapped-entries.ts";
import { driftBetween } from "../../registry/drift.ts";
import { requireLock } from "../../registry/file.ts";
import { driftFindings } from "../../registry/findings.ts";
import { buildReport } from "../../scan/build-report.ts";
import { withExamples } from "../command.ts";
import { currentEntries, type LockFlags, withLockOptions } from "../lock-options.ts";
import { finishWith, type ReportFlags, withReportOptions } from "../scan-options.ts";

async function verify(paths: string[], flags: LockFlags & ReportFlags): Promise<void> {
  const startedAt = new Date();
  const { root, surface, ignored, file, entries } = await currentEntries(paths, flags);
  const lock = requireLock(file);
  const current = withoutOwnProxy(entries, lock.entries, { root, servers: surface.servers }, thisInstallation());
  const findings = driftFindings(driftBetween(lock.entries, current), lock, surface);
  const durationMs = Date.now() - startedAt.getTime();
  const silenced = { findings: 0, paths: ignored };
  finishWith(buildReport({ root, surface, findings, silenced, startedAt, durationMs }), { ...flags, all: true });
}

export default function define(command: Command): void {
  withExamples(
    withReportOptions(withLockOptions(command), "medium"),
    "toolfence verify",
    "toolfence capture && toolfence verify --fail-on low",
  )
    .description("Show what changed since the lock, word by word. It runs nothing.")
    .action(verify);
}
