// Checks what a host passes to the library, where a mistake would usually lift a limit.

import { distance } from "fastest-levenshtein";
import type { Approver } from "../../guard/approvals/views.ts";
import type { CallerClaims, TaskLimits } from "../../guard/authority.ts";
import { isName } from "../../kernel/seal.ts";
import { ANSWERS, type Answer } from "../../ledger/api/records.ts";
import { DEFAULT_TENANT } from "../../ledger/tenant.ts";
import { Failure } from "../../text/failure.ts";
import type { CallerOptions } from "./api.ts";
import { resource } from "./define-tool.ts";

const CALLER = ["subject", "tenant", "groups", "assurance", "intent", "facts", "expiresAt"];
const FACTS = ["effects", "destinations", "trustedOutput", "ask", "facts"];
const KEYS = {
  guard: ["config", "cedar", "store", "log"],
  session: [...CALLER, "prompt", "id", "approve"],
  transport: [...CALLER, "server", "release", "session"],
  tool: [...FACTS, "server", "name", "description", "input", "run"],
  call: ["idempotencyKey", "preconditions"],
  "tool's entry": FACTS,
  "guardTools call": ["server", "tools", "onQuestion", "approver", "messages"],
} as const;

/** A misspelt option lifts its limit. It is not an error, since hosts pass objects that hold keys of their own too. */
export function warnOfMisspelt(what: keyof typeof KEYS, options: object, log: (line: string) => void): void {
  const known: readonly string[] = KEYS[what];
  for (const key of Object.keys(options).filter((key) => !known.includes(key))) {
    const meant = known.find((name) => !(name in options) && distance(key, name) <= (name.length > 4 ? 2 : 1));
    if (meant) log(`a ${what} has no option ${JSON.stringify(key)}, so it is ignored; did you mean "${meant}"?`);
  }
}

/** A promise has no keys, so it would pass for settings that limit nothing. */
export function requireAwaited(what: string, value: unknown): void {
  if (value instanceof Promise) throw new Failure(`the ${what} is a promise; is an await missing?`);
}

export function taskLimitsOf(intent: TaskLimits): TaskLimits {
  requireAwaited("intent", intent);
  const { tools, effects, resources, ...others } = intent;
  // What is left out is not limited, so a misspelt key would lift a limit.
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) throw new Failure(`an intent has tools, effects and resources, but no ${unknown}`);
  if ([tools, effects, resources].some((list) => typeof list === "string"))
    throw new Failure("an intent's tools, effects and resources must be lists");
  return {
    tools: tools && [...tools],
    effects: effects && [...effects],
    resources: resources?.map(({ kind, value }) => resource(kind, value)),
  };
}

export function claimsOf(caller: CallerOptions): CallerClaims {
  const { subject, tenant = DEFAULT_TENANT, groups, assurance, intent, facts, expiresAt } = caller;
  // The guard would take a missing subject for the account that runs the process.
  if (!isName(subject)) throw new Failure("a session needs a subject: the user on whose behalf tools are called");
  // One name in place of a list would be spread into letters, and escape every policy about that group.
  if (typeof groups === "string") throw new Failure("a session's groups must be a list of names");
  const task = intent && taskLimitsOf(intent);
  return { subject, tenant, groups: groups && [...groups], assurance, task, facts: { ...facts }, expiresAt };
}

/** Anything but a known choice is a no. */
export const answerOf = (answer: Answer | boolean): Answer =>
  answer === true ? "once" : (ANSWERS.find((known) => known === answer) ?? "no");

export function checkedApprover({ by, groups = [] }: Approver): Required<Approver> {
  if (!isName(by)) throw new Failure("an approver needs `by`: the name of the person who answers");
  // `includes` on one name in place of a list would match any part of it.
  if (!Array.isArray(groups)) throw new Failure("an approver's groups must be a list of names");
  return { by, groups };
}
