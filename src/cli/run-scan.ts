import fs from "node:fs";
import path from "node:path";
import { type Command, Option } from "commander";
import picomatch from "picomatch";
import { ownLaunchers } from "../install/own-files.ts";
import { LOCK_NAME } from "../registry/file.ts";
import { CATALOGUE, RULES } from "../scan/catalogue.ts";
import { runRules, type ScanOutcome } from "../scan/engine.ts";
import { isAtLeast, type Rule, SEVERITIES, type Severity } from "../scan/rule.ts";
import { Failure } from "../text/failure.ts";
import { commaList, discoverTargets, type TargetFlags, type Targets } from "./scan-options.ts";

export interface RuleFlags extends TargetFlags {
  readonly only?: readonly string[];
  readonly minSeverity: Severity;
  readonly lock?: string;
}

const RULE_ID = /^T[WF][\d*?]{1,3}$/i;
/** Toolward's id for a rule that failed. Here that makes the scan incomplete, which no setting hides. */
const RETIRED = "TW000";

export const withRuleOptions = (command: Command): Command =>
  command
    .option("--only <rules>", "run only these rules, such as TW203,TW3*", commaList)
    .addOption(new Option("--min-severity <severity>", "drop findings below this").choices(SEVERITIES).default("info"))
    .option("--lock <file>", "where the lock is, if not in the scanned folder");

function idsMatching(patterns: readonly string[], where: string): string[] {
  return patterns.flatMap((pattern) => {
    const ids = CATALOGUE.map(({ id }) => id).filter((id) => picomatch.isMatch(id, pattern.toUpperCase()));
    if (ids.length === 0 && pattern !== RETIRED)
      throw new Failure(`${where}: there is no rule ${pattern}; \`toolfence rules\` lists them`);
    return ids;
  });
}

/** Discovers, and runs the chosen rules under the config. */
export async function runScan(paths: readonly string[], flags: RuleFlags): Promise<Targets & ScanOutcome> {
  const excluded = flags.exclude ?? [];
  const only = flags.only && idsMatching(flags.only, "--only");
  const dropped = idsMatching(
    excluded.filter((item) => RULE_ID.test(item)),
    "--exclude",
  );
  if (flags.lock !== undefined && !fs.existsSync(flags.lock))
    throw new Failure(`${flags.lock} does not exist; correct --lock, or run \`toolfence lock\``);
  const rules = RULES.filter(({ id }) => (only?.includes(id) ?? true) && !dropped.includes(id));
  const exclude = excluded.filter((item) => !RULE_ID.test(item));
  const targets = await discoverTargets(paths, { ...flags, exclude });
  const { root, surface, settings, progress } = targets;
  idsMatching(Object.keys(settings.rules ?? {}), settings.file ?? "the config");

  function* announced(): Iterable<Rule> {
    for (const [index, rule] of rules.entries()) {
      progress?.(`running rule ${index + 1} of ${rules.length}`);
      yield rule;
    }
    progress?.("");
  }
  const locked = flags.lock !== undefined || [root, "."].some((folder) => fs.existsSync(path.join(folder, LOCK_NAME)));
  const overrides = { rules: settings.rules, allowHosts: settings.allow_hosts, allowPackages: settings.allow_packages };
  const outcome = runRules(surface, announced(), { locked, ownLaunchers: ownLaunchers() }, overrides);
  return {
    ...targets,
    ...outcome,
    findings: outcome.findings.filter(({ severity }) => isAtLeast(severity, flags.minSeverity)),
  };
}
