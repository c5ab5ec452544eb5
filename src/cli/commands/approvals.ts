import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { localUser } from "../../config/locations.ts";
import { choiceLabels } from "../../guard/approvals/question.ts";
import { approverNames } from "../../guard/approvals/views.ts";
import { argumentLines, grantsInWords, headline } from "../../guard/approvals/wording.ts";
import { type StoredQuestion, whyNotPermitted } from "../../ledger/api/approvals.ts";
import type { Answer } from "../../ledger/api/records.ts";
import type { Approvals } from "../../ledger/stores/approvals.ts";
import { Failure, messageOf } from "../../text/failure.ts";
import { isObject } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";
import { inert } from "../../text/terminal.ts";
import { duration } from "../../text/words.ts";
import { type FormatFlags, formatOption, withExamples } from "../command.ts";
import { type LedgerFlags, ledgerSubcommand, withLedger } from "../ledger-options.ts";
import { print, printJson, prompt, requireTerminal } from "../terminal.ts";

const POLL_MS = 500;
const LETTERS: Readonly<Record<Answer, string>> = { once: "o", session: "s", always: "a", no: "n" };

/** The answer that a typed word means. A plain yes holds for the session where it can, as it does in a host's own prompt. */
function answerTyped(typed: string, { answers }: StoredQuestion): Answer | undefined {
  if (typed === "y" || typed === "yes") return answers.includes("session") ? "session" : "once";
  return answers.find((answer) => typed === answer || typed === LETTERS[answer]);
}

function show({ id, call, reasons, display = "", expiresAt, approvers }: StoredQuestion, whole: boolean): void {
  const parsed = parseJson(display);
  print(inert(`${id}  ${call.server}/${call.tool}${call.project ? ` in ${call.project}` : ""}`, 500));
  for (const reason of reasons) print(`  ${inert(reason)}`);
  const lines = parsed.ok && isObject(parsed.value) && !whole ? argumentLines(parsed.value) : [`  ${inert(display)}`];
  for (const line of lines) print(`  ${line}`);
  print(`  Asked for ${inert(call.subject, 100)}; expires in ${duration(expiresAt - Date.now())}.`);
  const who = approverNames(approvers);
  if (who !== "anyone")
    print(inert(`  Only ${who === "caller" ? "they" : `another member of ${who.join(" and ")}`} may answer.`));
}

function showChoices(question: StoredQuestion): void {
  const labels = choiceLabels(question.remember?.grants);
  const yes = answerTyped("y", question);
  const answers = question.answers.toSorted((a, b) => Number(b === yes) - Number(a === yes));
  for (const answer of answers) print(`  [${answer === yes ? "y" : LETTERS[answer]}] ${labels[answer]}`);
  print("  [v] View it in full");
  print("  [Enter] Skip it, and leave it open");
}

async function pendingQuestion(approvals: Approvals, id: string): Promise<StoredQuestion> {
  const question = await approvals.get(id.toLowerCase());
  const forbidden = question && whyNotPermitted(question, localUser());
  if (forbidden) throw new Failure(`${inert(localUser())} cannot answer question ${question.id}: ${inert(forbidden)}`);
  if (question?.state === "pending") return question;
  throw new Failure(
    question
      ? `question ${question.id} is no longer open: it was ${question.state}`
      : `there is no question ${inert(id, 40)}; \`toolfence approvals list\` shows the open ones`,
  );
}

async function record(approvals: Approvals, { id }: StoredQuestion, answer: Answer): Promise<string> {
  const answered = await approvals.answer(id, answer, localUser());
  if (!answered.ok) throw new Failure(answered.refusal.hint);
  return answer === "no" ? "Declined." : "Approved. If the agent was told to wait, it can now repeat the call.";
}

/** `undefined` if the person leaves it open with an empty line, and "left" after Ctrl-C. */
async function choose(question: StoredQuestion): Promise<Answer | "left" | undefined> {
  show(question, false);
  showChoices(question);
  for (;;) {
    const typed = await prompt("Run it? ");
    if (typed === undefined) return "left";
    if (typed === "" || typed === "skip") return undefined;
    const answer = answerTyped(typed, question);
    if (answer) return answer;
    if (typed === "v" || typed === "view") show(question, true);
    else print("Type one of the letters in brackets, or press Enter to skip the question.");
  }
}

/** Waits for a question that this person may answer. `undefined` if they leave with Ctrl-C. */
async function nextQuestion(approvals: Approvals, skipped: ReadonlySet<string>): Promise<StoredQuestion | undefined> {
  const waiting = new AbortController();
  // What is typed between questions is thrown away, so that it cannot answer the next one unseen.
  const discarding = (async (): Promise<void> => {
    while ((await prompt("", waiting.signal)) !== undefined);
    waiting.abort();
  })();
  let question: StoredQuestion | undefined;
  while (!question && !waiting.signal.aborted) {
    await sleep(POLL_MS);
    // The newest is the one that an agent is waiting on; it may have given up on older ones.
    question = (await approvals.pending()).findLast(
      (one) => !skipped.has(one.id) && !whyNotPermitted(one, localUser()),
    );
  }
  waiting.abort();
  await discarding;
  return question;
}

async function watch(approvals: Approvals): Promise<void> {
  requireTerminal("approving");
  print("Waiting for questions. Ctrl-C ends this.");
  const skipped = new Set<string>();
  for (;;) {
    const question = await nextQuestion(approvals, skipped);
    const answer = question && (await choose(question));
    if (!question || answer === "left") return;
    skipped.add(question.id);
    print(answer ? await record(approvals, question, answer).catch(messageOf) : "Skipped.");
  }
}

async function listPending(approvals: Approvals, flags: FormatFlags): Promise<void> {
  const pending = await approvals.pending();
  if (flags.format === "json")
    return printJson(
      pending.map(({ id, call, reasons, answers, expiresAt, approvers }) => ({
        id,
        ...call,
        reasons,
        answers,
        expiresAt,
        approvers: approverNames(approvers),
      })),
    );
  for (const question of pending) show(question, false);
  if (pending.length === 0) print("No call is waiting.");
}

async function listRemembered(approvals: Approvals, flags: FormatFlags): Promise<void> {
  const all = await approvals.remembered();
  if (flags.format === "json")
    return printJson(all.map(({ id, span, grants, by, at, call }) => ({ id, span, grants, by, at, ...call })));
  for (const { id, span, call, grants, at } of all) {
    const covered = grants ? `${grantsInWords(grants)}, in ${inert(call.project ?? call.server)}` : headline(call);
    print(`${id}  ${span.padEnd(7)}  ${new Date(at).toISOString().slice(0, 10)}  ${covered}`);
  }
  if (all.length === 0) print("Nothing is remembered.");
}

async function approve(approvals: Approvals, id: string): Promise<void> {
  requireTerminal("approving");
  const question = await pendingQuestion(approvals, id);
  const answer = await choose(question);
  print(answer && answer !== "left" ? await record(approvals, question, answer) : "Left open.");
}

const deny = async (approvals: Approvals, id: string): Promise<void> =>
  print(await record(approvals, await pendingQuestion(approvals, id), "no"));

async function revoke(approvals: Approvals, id: string): Promise<void> {
  if (!(await approvals.revoke(id.toLowerCase(), localUser())))
    throw new Failure(`nothing is remembered as ${inert(id, 40)}; see \`toolfence approvals remembered\``);
  print("Revoked.");
}

/** An action that gives `work` the approvals, and the subcommand's id or else its flags. */
const on = <First>(work: (approvals: Approvals, first: First) => Promise<void>) =>
  function (this: Command, first: First): Promise<void> {
    return withLedger(this.opts<LedgerFlags>(), ({ approvals }) => work(approvals, first));
  };

export default function define(command: Command): void {
  withExamples(command, "toolfence approvals list", "toolfence approvals approve k7m2p9qa");
  ledgerSubcommand(command, "list", "show the calls that wait for a person", "list", true)
    .addOption(formatOption())
    .action(on(listPending));
  ledgerSubcommand(command, "approve <id>", "show one call, and ask you", "approve k7m2p9qa").action(on(approve));
  ledgerSubcommand(command, "deny <id>", "decline one call", "deny k7m2p9qa").action(on(deny));
  ledgerSubcommand(command, "watch", "answer questions as they come").action(on(watch));
  ledgerSubcommand(command, "remembered", "list the answers that cover later calls")
    .addOption(formatOption())
    .action(on(listRemembered));
  ledgerSubcommand(command, "revoke <id>", "forget a remembered answer", "revoke k7m2p9qa").action(on(revoke));
}
