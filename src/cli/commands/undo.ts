import path from "node:path";
import type { Command } from "commander";
import { localUser } from "../../config/locations.ts";
import { realPath } from "../../guard/paths/resolve.ts";
import { historyAt, noteUndone, redactedDiff } from "../../guard/work/changes.ts";
import { DEFAULT_TENANT } from "../../ledger/tenant.ts";
import { Failure, messageOf } from "../../text/failure.ts";
import { inert } from "../../text/terminal.ts";
import { isWithin } from "../../text/within.ts";
import { counted } from "../../text/words.ts";
import { summarize } from "../../undo/diff.ts";
import { type ProjectHistory, type RecordedCall, shortIdOf } from "../../undo/history.ts";
import { EDITED_SINCE, type Kept, planUndo } from "../../undo/plan.ts";
import { refName } from "../../undo/refs.ts";
import { applyUndo } from "../../undo/restore.ts";
import { isRef } from "../../undo/state.ts";
import { EXIT, repeated, withExamples } from "../command.ts";
import { withLedger } from "../ledger-options.ts";
import { type ConsentFlags, log, mayProceed, print, withConsentOptions } from "../terminal.ts";

interface UndoFlags extends ConsentFlags {
  readonly list?: boolean;
  readonly path?: readonly string[];
  readonly force?: boolean;
}

const MOST_LISTED = 12;
const LONGEST_LINE = 400;

function heading({ id, at, summary, after, tentative }: RecordedCall): string {
  const time = new Date(at).toLocaleString("sv-SE");
  const doubt = tentative ? "may not have run" : "its end was not reported";
  return `${shortIdOf(id)}  ${time}  ${inert(summary, 200)}${after ? "" : `  (${doubt}: these changes may be yours)`}`;
}

function printSome(lines: readonly string[]): void {
  for (const line of lines.slice(0, MOST_LISTED)) print(`  ${inert(line, LONGEST_LINE)}`);
  if (lines.length > MOST_LISTED) print(`  and ${lines.length - MOST_LISTED} more`);
}

function printReasons(title: string, paths: readonly Kept[]): void {
  if (paths.length > 0) print(`\n${title}`);
  printSome(paths.map(({ path: file, reason }) => `${isRef(file) ? refName(file) : file}: ${reason}`));
}

async function list(history: ProjectHistory): Promise<void> {
  const calls = await history.calls(await history.snapshots.take({ thorough: true }));
  if (calls.length === 0) print("No recorded call has changed this project.");
  for (const call of calls) {
    print(heading(call));
    printSome(summarize(call.changes).map(({ path: file, status }) => `${status.padEnd(8)}  ${file}`));
  }
}

function inProject(written: string, { root }: ProjectHistory): string {
  const named = path.resolve(written);
  // A link is restored as a link, so only the folders above it are resolved.
  const file = path.join(realPath(path.dirname(named)), path.basename(named));
  if (!isWithin(file, root))
    throw new Failure(`${inert(written)} is outside the project; give --path a file in ${inert(root)}`);
  return path.relative(root, file).replaceAll(path.sep, "/");
}

async function undo(id: string | undefined, flags: UndoFlags): Promise<void> {
  const history = historyAt(process.cwd());
  if (flags.list) return list(history);
  const request = { id, paths: flags.path?.map((file) => inProject(file, history)), force: flags.force };
  const plan = await planUndo(history, await history.snapshots.take({ thorough: true }), request);
  print(`Going back to before ${heading(plan.call)}`);
  if (plan.later.length > 0) print(`That also undoes ${counted(plan.later.length, "later call")}.`);
  if (plan.steps.length > 0) print("");
  for (const line of await redactedDiff(history, plan.steps))
    print(inert(line.replace(/\r$/, "").replaceAll("\t", "    "), LONGEST_LINE));
  const forceHelps = plan.kept.some(({ reason }) => reason.startsWith(EDITED_SINCE));
  printReasons(`Left as it is${forceHelps ? " (--force takes back later changes too)" : ""}:`, plan.kept);
  if (plan.steps.length === 0) return print("\nThere is nothing to put back.");
  if (!(await mayProceed(flags))) return;

  const undone = await applyUndo(history, plan);
  print(`Done${undone.failed.length > 0 ? " in part" : ""}. To take this back: toolfence undo ${shortIdOf(undone.id)}`);
  printReasons("Left as it is:", undone.kept);
  printReasons("Could not be put back:", undone.failed);
  if (undone.failed.length > 0) process.exitCode = EXIT.failure;
  // The work comes back even if the ledger cannot be opened.
  else if (!flags.path)
    await withLedger({ tenant: DEFAULT_TENANT }, (store) => noteUndone(store, plan, localUser())).catch(
      (error: unknown) => log(`the audit log does not show this undo: ${messageOf(error)}`),
    );
}

export default function define(command: Command): void {
  withExamples(
    withConsentOptions(command)
      .description("Put the project back as it was before a call. What you have changed since stays.")
      .argument("[id]", "a call from --list; by default, the last one that changed the project")
      .option("--list", "show each call with what it changed")
      .option("--path <path>", "only this file or folder (may be repeated)", repeated)
      .option("--force", "also take back what was changed between calls, by you or by a program left running"),
    "toolfence undo",
    "toolfence undo --list",
    "toolfence undo 3f9a61c2 --path src/app.ts",
  ).action(undo);
}
