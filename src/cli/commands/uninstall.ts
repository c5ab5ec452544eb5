import type { Command } from "commander";
import { stopDaemons } from "../../doors/hook/daemon.ts";
import { changesFile } from "../../install/change.ts";
import { shortPath } from "../../install/host-files.ts";
import { thisInstallation } from "../../install/installation.ts";
import { applyUninstall, planUninstall } from "../../install/uninstall.ts";
import { withExamples } from "../command.ts";
import { printChange, printFaults, setupTargetOf } from "../setup.ts";
import { type ConsentFlags, mayProceed, print, shown, withConsentOptions } from "../terminal.ts";

async function uninstall(flags: ConsentFlags): Promise<void> {
  const setup = setupTargetOf({});
  const installation = thisInstallation();
  const plan = planUninstall(setup, installation);
  const changes = [...plan.hosts, plan.config];
  for (const change of changes) printChange(shortPath(change.before.file, setup), change);
  printFaults(plan.faults, setup);
  if (!changes.some(changesFile)) return print(`There is nothing ${plan.faults.length > 0 ? "else " : ""}to undo.`);
  if (!(await mayProceed(flags))) return;
  const faults = applyUninstall(plan, setup, installation);
  printFaults(faults, setup);
  const isWhole = faults.length + plan.faults.length === 0 && plan.hosts.every(({ isUndone }) => isUndone);
  const state = shown(shortPath(installation.state, setup));
  await stopDaemons();
  print(`${isWhole ? "Done" : "Done in part"}. Restart your agents. The audit log and snapshots stay in ${state}.`);
}

export default function define(command: Command): void {
  withExamples(withConsentOptions(command), "toolfence uninstall", "toolfence uninstall --dry-run")
    .description("Undo init, in every project. What you have changed since stays.")
    .action(uninstall);
}
