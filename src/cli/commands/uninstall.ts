import { stopDaemons } from "../../doors/hook/daemon.ts";
import { changesFile } from "../../install/change.ts";
import { shortPath } from "../../install/host-files.ts";
import { thisInstallation } from "../../install/installation.ts";
import { applyUninstall, planUninstall } from "../../install/uninstall.ts";
import { type DefineCommand, print, withExamples } from "../command.ts";
import {
  type ConsentFlags,
  mayProceed,
  printChange,
  printFaults,
  shown,
  siteOf,
  withConsentOptions,
} from "../setup.ts";

async function uninstall(flags: ConsentFlags): Promise<void> {
  const [site, installation] = [siteOf({}), thisInstallation()];
  const plan = planUninstall(site, installation);
  const changes = [...plan.hosts, plan.config];
  for (const change of changes) printChange(shortPath(change.before.file, site), change);
  printFaults(plan.faults, site);
  if (!changes.some(changesFile)) return print("There is nothing to undo.");
  if (!(await mayProceed(flags))) return;
  const faults = applyUninstall(plan, site, installation);
  printFaults(faults, site);
  const isWhole = faults.length + plan.faults.length === 0 && plan.hosts.every(({ isUndone }) => isUndone);
  const state = shown(shortPath(installation.state, site));
  await stopDaemons();
  print(`${isWhole ? "Done" : "Done in part"}. Restart your agents. The audit log stays in ${state}.`);
}

const define: DefineCommand = (command) =>
  void withExamples(withConsentOptions(command), "toolfence uninstall", "toolfence uninstall --dry-run")
    .description("Undo init, in every project. What you have changed since stays.")
    .action(uninstall);

export default define;
