import os from "node:os";
import { type Command, Option } from "commander";
import { type Config, loadConfig } from "../../config/config.ts";
import { realPath } from "../../guard/paths/resolve.ts";
import { readHistory } from "../../install/suggest/history.ts";
import { diffFor, type LeftOut, type Suggestion, suggest } from "../../install/suggest/suggest.ts";
import { inert } from "../../text/terminal.ts";
import { counted } from "../../text/words.ts";
import { type FormatFlags, formatOption, parseTime, wholeNumber, withExamples } from "../command.ts";
import { type LedgerFlags, withLedger, withLedgerOptions } from "../ledger-options.ts";
import { print, printJson } from "../terminal.ts";

interface SuggestFlags extends LedgerFlags, FormatFlags {
  readonly since: number;
  readonly min: number;
}

const SHOWN_LINES = 15;
const WHY: Readonly<Record<LeftOut["why"], string>> = {
  untrusted: "UNTRUSTED: it came from the output of",
  declined: "you declined it",
  unanswered: "nobody approved it",
  rare: "not routine yet",
};

function printList(heading: string, rows: readonly (readonly [number, string])[], most = SHOWN_LINES): void {
  if (rows.length === 0) return;
  print(`\n${heading}`);
  for (const [times, text] of rows.slice(0, most)) print(`  ${String(times).padStart(4)}x ${inert(text, 300)}`);
  if (rows.length > most) print(`  and ${rows.length - most} more; --format json lists all`);
}

function printSuggestion(suggestion: Suggestion, diff: string, isManaged: boolean): void {
  const { calls, questions, observed, refused, settled, removed, add, leftOut, kept } = suggestion;
  const asked = `the guard asked about ${questions - observed}${observed > 0 ? `, would have asked about ${observed}` : ""}`;
  print(`Of ${counted(calls, "call")}, ${asked}, and refused or would have refused ${refused}.`);
  if (settled > 0) print(`Your scope has since come to cover ${counted(settled, "question")}.`);
  const byWarning = leftOut.toSorted((a, b) => Number(b.why === "untrusted") - Number(a.why === "untrusted"));
  printList(
    "Left out:",
    byWarning.map(({ key, value, questions, why, seenIn = "" }) => [
      questions,
      `${value} (${key}): ${WHY[why]} ${seenIn}`.trim(),
    ]),
  );
  printList(
    "No scope should remove these:",
    kept.map(({ tool, reasons, questions }) => [questions, `${tool}: ${reasons.join(", ") || "a repeated call"}`]),
  );
  if (add.length === 0) {
    print("\nThere is no change to suggest.");
    return;
  }
  printList(
    `These would remove ${removed} of ${counted(questions, "question")}. Keep only those that you know:`,
    add.map(({ key, value, project, questions }) => [
      questions,
      `${value} (${key}${project ? `, for ${project}` : ""})`,
    ]),
    add.length,
  );
  if (isManaged) print("Your config can only tighten your administrator's, so the change is theirs to make.");
  process.stdout.write(`\n${diff}`);
}

const run = (flags: SuggestFlags): Promise<void> =>
  withLedger(flags, async ({ audit }, { config }) => {
    const history = await readHistory(audit, flags.since);
    const configs = new Map<string | undefined, Config>();
    for (const project of new Set(history.asked.flatMap(({ project }) => project ?? [])))
      configs.set(project, await loadConfig(flags.config, project));
    const configIn = (project: string | undefined): Config => configs.get(project) ?? config;
    const suggestion = suggest(history, configIn, realPath(os.homedir()), flags.min);
    const diff = diffFor(suggestion.add, config);
    if (flags.format === "json") printJson({ version: 1, ...suggestion, diff }, 2);
    else if (history.calls === 0)
      print("No call is on record for that time, so there is nothing to suggest. --since looks further back.");
    else printSuggestion(suggestion, diff, config.managed !== undefined);
  });

export default function define(command: Command): void {
  withExamples(withLedgerOptions(command), "toolfence suggest", "toolfence suggest --since 7d --min 3")
    .description("Propose the smallest change of scope that removes the routine questions. It changes nothing.")
    .addOption(new Option("--since <time>", "an age or a date").argParser(parseTime).default(parseTime("30d"), "30d"))
    .option("--min <count>", "how many questions make a destination routine", wholeNumber(1, 999_999), 2)
    .addOption(formatOption())
    .action(run);
}
