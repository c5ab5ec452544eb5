import { type Command, InvalidArgumentError } from "commander";
import { thisMachine } from "../config/locations.ts";
import type { FileChange, FileFault } from "../install/change.ts";
import { HOST_IDS, projectFolder, type SetupTarget, shortPath } from "../install/host-files.ts";
import { redactSecrets } from "../knowledge/secrets.ts";
import { Failure } from "../text/failure.ts";
import { inert } from "../text/terminal.ts";
import { EXIT, log, print } from "./command.ts";
import { confirm } from "./person.ts";

export interface SiteFlags {
  readonly host?: readonly string[];
  readonly project?: boolean;
}

export interface ConsentFlags {
  readonly yes?: boolean;
  readonly dryRun?: boolean;
}

function hostList(written: string, earlier: readonly string[] = []): string[] {
  const ids = written.split(",").map((id) => id.trim().toLowerCase());
  if (ids.every((id) => HOST_IDS.includes(id))) return [...earlier, ...ids];
  throw new InvalidArgumentError(`Expected one of ${HOST_IDS.join(", ")}.`);
}

export const withSiteOptions = (command: Command): Command =>
  command
    .option("--host <id>", "only this host, even if it is not found (may be repeated)", hostList)
    .option("--no-project", "leave the working folder's files out");

export const withConsentOptions = (command: Command): Command =>
  command.option("-y, --yes", "do not ask").option("--dry-run", "show what would change, and change nothing");

export function siteOf({ host, project = true }: SiteFlags): SetupTarget {
  const machine = thisMachine();
  return { machine, project: project ? projectFolder(process.cwd(), machine) : undefined, hosts: host };
}

export const shown = (untrusted: string): string => inert(redactSecrets(untrusted), 600);

export function printChange(heading: string, { done, left }: Pick<FileChange, "done" | "left">): void {
  if (done.length + left.length === 0) return;
  print(`\n${shown(heading)}`);
  for (const line of done) print(`  ${shown(line)}`);
  for (const line of left) print(`  left as it is: ${shown(line)}`);
}

export function printFaults(faults: readonly FileFault[], site: SetupTarget): void {
  for (const { file, reason } of faults) log(shown(`${shortPath(file, site)} was not changed: ${reason}`));
  if (faults.length > 0) process.exitCode = EXIT.failure;
}

export async function mayProceed({ yes, dryRun }: ConsentFlags): Promise<boolean> {
  print("");
  if (!dryRun && !yes && !(process.stdin.isTTY && process.stdout.isTTY))
    throw new Failure("nothing was changed, since there is no terminal to ask on; pass --yes");
  if (!dryRun && (yes || (await confirm("Make these changes?")))) return true;
  print("Nothing was changed.");
  if (!dryRun) process.exitCode = EXIT.refused;
  return false;
}
