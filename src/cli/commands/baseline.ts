import path from "node:path";
import type { Command } from "commander";
import { BASELINE_NAME } from "../../config/scan-settings.ts";
import { baselineText } from "../../scan/baseline.ts";
import { inert } from "../../text/terminal.ts";
import { counted } from "../../text/words.ts";
import { withExamples } from "../command.ts";
import { type RuleFlags, runScan, withRuleOptions } from "../run-scan.ts";
import { withTargetOptions } from "../scan-options.ts";
import { log, print, shown, writeOutput } from "../terminal.ts";

interface BaselineFlags extends RuleFlags {
  readonly out?: string;
  readonly baseline?: string;
}

/** It starts from a scan with no baseline, so what was accepted before and is still there stays accepted. */
async function accept(paths: string[], flags: BaselineFlags): Promise<void> {
  const { surface, settings, findings, unread } = await runScan(paths, flags);
  const file = flags.out ?? flags.baseline ?? settings.baseline ?? BASELINE_NAME;
  writeOutput(file, baselineText(findings));
  for (const one of [...surface.unread, ...unread])
    log(shown(`${one.file} was not read, and a baseline cannot accept that: ${one.reason}`));
  if (!flags.quiet) print(`accepted ${counted(findings.length, "finding")} in ${inert(path.relative(".", file))}`);
}

export default function define(command: Command): void {
  withExamples(withRuleOptions(withTargetOptions(command)), "toolfence baseline")
    .description("Accept today's findings, so that later scans show only new ones.")
    .option("-o, --out <file>", `where to write it (default: the config's baseline, or ${BASELINE_NAME})`)
    .option("--baseline <file>", "the same as --out")
    .action(accept);
}
