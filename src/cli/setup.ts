import { type Command, InvalidArgumentError } from "commander";
import { thisMachine } from "../config/locations.ts";
import type { FileChange, FileFault } from "../install/change.ts";
import { HOST_IDS, projectFolder, type SetupTarget, shortPath } from "../install/host-files.ts";
import { EXIT } from "./command.ts";
import { log, print, shown } from "./terminal.ts";

export interface SetupFlags {
  readonly host?: readonly string[];
  readonly project?: boolean;
}

function hostList(written: string, earlier: readonly string[] = []): string[] {
  const ids = written.split(",").map((id) => id.trim().toLowerCase());
  if (ids.every((id) => HOST_IDS.includes(id))) return [...earlier, ...ids];
  throw new InvalidArgumentError(`Give one of ${HOST_IDS.join(", ")}.`);
}

export const withSetupOptions = (command: Command): Command =>
  command
    .option("--host <id>", "only this host, even if it is not found (may be repeated)", hostList)
    .option("--no-project", "leave the project's own files alone");

export function setupTargetOf({ host, project = true }: SetupFlags): SetupTarget {
  const machine = thisMachine();
  return { machine, project: project ? projectFolder(process.cwd(), machine) : undefined, hosts: host };
}

export function printChange(heading: string, { done, left }: Pick<FileChange, "done" | "left">): void {
  if (done.length + left.length === 0) return;
  print(`\n${shown(heading)}`);
  for (const line of done) print(`  ${shown(line)}`);
  for (const line of left) print(`  left as it is: ${shown(line)}`);
}

export function printFaults(faults: readonly FileFault[], setup: SetupTarget): void {
  for (const { file, reason } of faults) log(shown(`${shortPath(file, setup)} was not changed: ${reason}`));
  if (faults.length === 0) return;
  log("correct that, then run this command again");
  process.exitCode = EXIT.failure;
}
