// Questions and dry runs as a host program or a webhook sees them. Their shapes are public.
import type { Reason, Verdict } from "../../kernel/decision.ts";
import type { Effect } from "../../kernel/operation.ts";
import type { Refusal } from "../../kernel/refusal.ts";
import type { Resource } from "../../kernel/scope.ts";
import type { AnswerRule, StoredQuestion } from "../../ledger/api/approvals.ts";
import type { Answer } from "../../ledger/api/records.ts";
import { DEFAULT_TENANT } from "../../ledger/tenant.ts";
import { isObject } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";
import { argumentLines } from "./wording.ts";

/** Who may answer: anyone who can reach the ledger, only the caller, or another person who is in all of these groups. */
export type WhoMayAnswer = "anyone" | "caller" | readonly string[];

export interface Question {
  readonly id: string;
  /** What will happen, why it is asked and, while it is pending, the arguments. Plain text. */
  readonly text: string;
  readonly choices: readonly Answer[];
  /** `granted` waits for the call to be repeated, and `spent` has run. */
  readonly state: StoredQuestion["state"];
  readonly approvers: WhoMayAnswer;
  readonly subject: string;
  readonly session: string;
  readonly server: string;
  readonly tool: string;
  readonly effects: readonly Effect[];
  readonly destinations: readonly Resource[];
  /** JSON text, with secrets redacted. It is erased once the question is closed. */
  readonly arguments?: string | undefined;
  /** In milliseconds since 1970. */
  readonly askedAt: number;
  readonly expiresAt: number;
  readonly answeredBy?: string | undefined;
}

/** The person who answers a question, as the host has identified them. */
export interface Approver {
  readonly by: string;
  /** Needed where a policy names the group that must answer. */
  readonly groups?: readonly string[];
}

export interface DryRun {
  readonly verdict: Verdict;
  /** The policies that decided, each by its `@id`, or else by its file and line. */
  readonly reasons: readonly Reason[];
  /** With `deny`. */
  readonly refusal?: Refusal;
  /** With `ask`. */
  readonly approvers?: WhoMayAnswer;
}

export const approverNames = (rule: AnswerRule | undefined): WhoMayAnswer =>
  rule?.kind === "groups" ? rule.groups.map(({ name }) => name) : (rule?.kind ?? "anyone");

export function viewOf(question: StoredQuestion): Question {
  const { id, state, call, reasons, display, askedAt, expiresAt, answeredBy } = question;
  const { subject, session, server, tool, effects } = call;
  const args = parseJson(display ?? "{}");
  return {
    id,
    text: `Toolfence: ${[...reasons, ...(args.ok && isObject(args.value) ? argumentLines(args.value) : [])].join("\n")}`,
    choices: question.answers,
    state,
    approvers: approverNames(question.approvers),
    subject,
    session,
    server,
    tool,
    effects,
    destinations: call.destinations.map(({ kind, value }) => ({ kind, value })),
    arguments: display,
    askedAt,
    expiresAt,
    answeredBy,
  };
}

/** The command that approves a question. A tenant's name comes from outside, so only a plain one is written out. */
export function approveCommand(id: string, tenant: string): string {
  const flag = tenant === DEFAULT_TENANT ? "" : ` --tenant ${/^\w[\w.-]*$/.test(tenant) ? tenant : "TENANT"}`;
  return `\`toolfence approvals approve ${id}${flag}\``;
}
