import type { Command } from "commander";
import { baselineIn } from "../../config/scan-settings.ts";
import { notInBaseline, upgraded } from "../../scan/baseline.ts";
import { buildReport } from "../../scan/build-report.ts";
import { withExamples } from "../command.ts";
import { type RuleFlags, runScan, withRuleOptions } from "../run-scan.ts";
import { finishWith, type ReportFlags, withReportOptions, withTargetOptions } from "../scan-options.ts";
import { log } from "../terminal.ts";

interface ScanFlags extends RuleFlags, ReportFlags {
  readonly baseline?: string | false;
}

async function scan(paths: string[], flags: ScanFlags, command: Command): Promise<void> {
  const startedAt = new Date();
  const { root, surface, settings, ignored, findings: all, silenced, unread } = await runScan(paths, flags);
  const baseline = flags.baseline ?? settings.baseline ?? baselineIn(".");
  const accepted = baseline ? (await import("../../config/scan-formats.ts")).readBaseline(baseline) : [];
  const findings = notInBaseline(all, upgraded(accepted, all, surface));
  const report = buildReport({
    root,
    surface,
    findings,
    unread,
    suppressed: all.length - findings.length,
    silenced: { findings: silenced, paths: ignored },
    startedAt,
    durationMs: Date.now() - startedAt.getTime(),
  });
  if (surface.files.length + surface.unread.length === 0 && !flags.quiet)
    log("there was nothing to read; name a project or plugin, or add --hosts for this machine's agents");
  const asksForLow = flags.only !== undefined || command.getOptionValueSource("minSeverity") === "cli";
  finishWith(report, { ...flags, all: flags.all ?? asksForLow });
}

export default function define(command: Command): void {
  withExamples(
    withRuleOptions(withReportOptions(withTargetOptions(command), "high")),
    "toolfence scan",
    "toolfence scan ~/Downloads/some-plugin",
    "toolfence scan --hosts --min-severity medium",
    "toolfence scan --format sarif --out toolfence.sarif",
  )
    .description("Audit what an agent loads. It runs nothing and uses no network.")
    .option("--baseline <file>", "accept the findings in this file (default: the working folder's baseline)")
    .option("--all", "show low and info findings too, and every place of a repeated finding")
    .option("--no-baseline", "show accepted findings too")
    .action(scan);
}
