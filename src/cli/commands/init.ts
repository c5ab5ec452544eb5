import type { Command } from "commander";
import { changesFile } from "../../install/change.ts";
import { hookedHosts, hostName, type SetupTarget, shortPath } from "../../install/host-files.ts";
import { applyInit, changesAnything, type InitPlan, planInit } from "../../install/init.ts";
import { isInPackageCache, thisInstallation } from "../../install/installation.ts";
import type { InitScan } from "../../install/review.ts";
import { HOOKED_HOSTS } from "../../knowledge/hosts/index.ts";
import { probeSandbox } from "../../sandbox/probe.ts";
import { Failure } from "../../text/failure.ts";
import { counted } from "../../text/words.ts";
import { withExamples } from "../command.ts";
import { printChange, printFaults, type SetupFlags, setupTargetOf, withSetupOptions } from "../setup.ts";
import { type ConsentFlags, mayProceed, print, shown, withConsentOptions } from "../terminal.ts";

interface InitFlags extends SetupFlags, ConsentFlags {
  readonly observe?: boolean;
  readonly sandbox: boolean;
  readonly remote?: boolean;
  readonly trust?: readonly string[];
}

const SHOWN_FINDINGS = 8;

function printReview({ files, unread, serious }: InitScan, setup: SetupTarget): void {
  if (files + unread === 0) return;
  const found = serious.length === 0 ? "nothing high or critical" : counted(serious.length, "high or critical finding");
  print(`Scanned ${counted(files, "file")}: ${found}${unread > 0 ? `; ${unread} could not be read` : ""}.`);
  for (const { severity, ruleId, file, line, message } of serious.slice(0, SHOWN_FINDINGS))
    print(shown(`  ${severity} ${ruleId} ${shortPath(file, setup)}:${line} ${message}`));
  if (serious.length + unread > 0) print("  `toolfence scan . --hosts` says more.");
}

function printPlan({ hosts, config, lock }: InitPlan, setup: SetupTarget): void {
  for (const change of hosts) printChange(`${shortPath(change.before.file, setup)} (${hostName(change.host)})`, change);
  printChange(shortPath(config.before.file, setup), config);
  printChange(shortPath(lock.file, setup), lock);
  if (hosts.some((change) => change.level === "project" && changesFile(change) && change.servers.length > 0))
    print("\nThe project's files will name paths on this machine. If you share them, keep that out of your commits.");
}

async function init(flags: InitFlags): Promise<void> {
  const setup = setupTargetOf(flags);
  const installation = thisInstallation();
  if (isInPackageCache(installation) && !flags.dryRun)
    throw new Failure("this copy lies in a package cache, which may be cleaned; install Toolfence globally first");
  const { remote = false, observe = false, trust: trusted } = flags;
  const canConfine = flags.sandbox && hookedHosts(setup).some(({ hook }) => hook.sandbox);
  const problem = canConfine ? await probeSandbox() : undefined;
  const sandbox = canConfine && problem === undefined;
  const plan = await planInit({ setup, installation, remote, sandbox, observe, trusted });
  const hosts = [...new Set(plan.hosts.map(({ host }) => hostName(host)))];
  if (hosts.length + plan.faults.length === 0)
    throw new Failure("no agent host was found; `toolfence hosts` shows where it looked, and --host names one");
  if (hosts.length === 0) return printFaults(plan.faults, setup);
  print(`Found ${hosts.join(", ")}.`);
  printReview(plan.review, setup);
  printPlan(plan, setup);
  if (problem) print(shown(`\nCommands will run without the sandbox, under stricter rules: ${problem}.`));
  printFaults(plan.faults, setup);
  if (!changesAnything(plan)) return print(`\nThere is nothing ${plan.faults.length > 0 ? "else " : ""}to change.`);
  if (!(await mayProceed(flags))) return;
  const faults = applyInit(plan, installation);
  printFaults(faults, setup);
  const done = faults.length + plan.faults.length > 0 ? "Done in part" : "Done";
  print(`${done}. Restart your agents; \`toolfence doctor\` checks the result.`);
  for (const { id, hook } of HOOKED_HOSTS) {
    const isChanged = plan.hosts.some((change) => change.host === id && changesFile(change));
    if (isChanged && hook.setup.afterwards) print(hook.setup.afterwards);
  }
}

export default function define(command: Command): void {
  withExamples(
    withSetupOptions(withConsentOptions(command)),
    "toolfence init",
    "toolfence init --dry-run",
    "toolfence init --yes --observe --host claude-code",
  )
    .description("Guard the coding agents on this machine. Run it again after adding or changing a server.")
    .option("--observe", "start in observe mode, which only records what it would stop")
    .option("--no-sandbox", "do not run the agents' commands in the sandbox")
    .option("--remote", "also wrap remote servers that need a sign-in; the proxy then signs in by itself")
    .option("--trust <names...>", "pin these servers, and so let them start, in spite of a critical finding")
    .action(init);
}
