// What the guard would do. Nothing here asks, spends or records, or lets anything run.

import type { Effect } from "../kernel/operation.ts";
import type { Refusal } from "../kernel/refusal.ts";
import { answerRuleFor } from "./approvals/approval.ts";
import { approverNames, type DryRun } from "./approvals/views.ts";
import { judge, type ModelCall } from "./judge.ts";
import { checkSpendable } from "./limits.ts";
import { denial, withRememberedAnswer } from "./pipeline.ts";
import type { Services } from "./services.ts";
import type { RegisteredTool } from "./tools/tool.ts";
import type { Toolset } from "./tools/toolset.ts";

export async function dryRun(services: Services, toolset: Toolset, call: ModelCall): Promise<DryRun> {
  const given = await judge(services, toolset, call);
  const judged = given.ok ? await withRememberedAnswer(services, given.value) : given;
  if (!judged.ok) return { verdict: "deny", reasons: [], refusal: judged.refusal };
  const { verdict, reasons } = judged.value.decision;
  if (verdict === "deny") return { verdict, reasons, refusal: denial(judged.value) };
  const spendable = await checkSpendable(services, judged.value);
  if (!spendable.ok) return { verdict: "deny", reasons: [], refusal: spendable.refusal };
  return verdict === "ask"
    ? { verdict, reasons, approvers: approverNames(answerRuleFor(services, reasons)) }
    : { verdict, reasons };
}

export async function revocationOf({
  config,
  authority,
  policies,
  store,
  now,
}: Services): Promise<Refusal | undefined> {
  if (config.mode === "observe") return undefined;
  const caller = {
    subject: authority.claims.subject,
    session: authority.sessionAt(now()),
    policyVersion: policies.version,
  };
  const standing = await store.revocations.check(caller);
  return standing.ok ? undefined : standing.refusal;
}

/** The effects that the main operation of a call may have. A tool that takes commands may do any one thing. */
function possibleOperations({ profile, source, kernel }: RegisteredTool): (readonly Effect[])[] {
  const varies = source.derive !== undefined || profile.commands.length > 0;
  const effects = varies ? kernel.effects : profile.effects;
  return [effects, ...effects.filter((effect) => varies || effect !== "read").map((effect) => [effect])];
}

/**
 * The tools of which some call could run for this caller, perhaps after a question. A door lists only these. In doubt
 * a tool stays in, since each call is judged all the same.
 */
export async function usableTools(services: Services, toolset: Toolset): Promise<Set<string>> {
  const { config, authority, policies } = services;
  if (config.mode === "observe") return new Set(toolset.tools.keys());
  const intent = authority.intent(toolset.kernel, services.now());
  if (!intent.ok) return new Set();
  if (await revocationOf(services)) return new Set();
  const { subject, tenant, groups, assurance, delegation } = intent.value.context;
  const principal = { subject, tenant, groups, assurance, delegation };
  const isUsable = (tool: RegisteredTool): boolean =>
    intent.value.names(tool.kernel) &&
    tool.settings.max_calls !== 0 &&
    possibleOperations(tool).some((effects) => !policies.alwaysForbids(principal, tool.policy, effects));
  return new Set([...toolset.tools].flatMap(([name, tool]) => (isUsable(tool) ? [name] : [])));
}
