import type { Command } from "commander";
import type { Check } from "../../install/doctor/check.ts";
import { examine } from "../../install/doctor/doctor.ts";
import { hostName, type SetupTarget, shortPath } from "../../install/host-files.ts";
import { thisInstallation } from "../../install/installation.ts";
import { redactSecrets } from "../../knowledge/secrets.ts";
import { inertJson } from "../../text/terminal.ts";
import { VERSION } from "../../text/version.ts";
import { counted } from "../../text/words.ts";
import { EXIT, type FormatFlags, formatOption, withExamples } from "../command.ts";
import { type SetupFlags, setupTargetOf, withSetupOptions } from "../setup.ts";
import { print, shown } from "../terminal.ts";

interface DoctorFlags extends SetupFlags, FormatFlags {
  readonly strict?: boolean;
}

function printChecks(checks: readonly Check[], setup: SetupTarget): void {
  for (const host of new Set(checks.map((check) => check.host))) {
    print(host === undefined ? "Toolfence" : `\n${hostName(host)}`);
    for (const { kind, status, name, file, detail, fix } of checks.filter((check) => check.host === host)) {
      const place = file === undefined || kind === "proxy" ? "" : ` (${shortPath(file, setup)})`;
      print(`  ${status.padEnd(6)}  ${shown(`${name === undefined ? "" : `${name}: `}${detail}${place}`)}`);
      if (fix) print(`          ${status === "ok" ? "note" : "fix"}: ${shown(fix)}`);
    }
  }
  const having = (wanted: Check["status"]): number => checks.filter(({ status }) => status === wanted).length;
  print(`\n${having("broken")} broken, ${counted(having("gap"), "gap")}.`);
}

async function doctor(flags: DoctorFlags): Promise<void> {
  const setup = setupTargetOf(flags);
  const checks = await examine(setup, thisInstallation());
  const status = (["broken", "gap"] as const).find((worst) => checks.some((check) => check.status === worst)) ?? "ok";
  const clean = (_: string, value: unknown): unknown => (typeof value === "string" ? redactSecrets(value) : value);
  if (flags.format === "text") printChecks(checks, setup);
  else print(inertJson(JSON.stringify({ version: 1, toolfence: VERSION, status, checks }, clean, 2)));
  if (status === "broken" || (flags.strict && status === "gap")) process.exitCode = EXIT.refused;
}

export default function define(command: Command): void {
  withExamples(withSetupOptions(command), "toolfence doctor", "toolfence doctor --format json --strict")
    .description(
      "Say what is guarded and what is not, and test the hook and the proxy with a harmless and a hostile call.",
    )
    .addOption(formatOption())
    .option("--strict", "exit with 1 on a gap too")
    .action(doctor);
  command
    .command("canary", { hidden: true })
    .action(async () => (await import("../../install/doctor/probes.ts")).serveCanary());
}
