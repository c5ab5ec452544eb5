import type { Approval } from "../kernel/approval.ts";
import { issue } from "../kernel/authorization.ts";
import type { Binding } from "../kernel/binding.ts";
import { accept, type Result } from "../kernel/refusal.ts";
import { validate } from "../kernel/validation.ts";
import type { Objection } from "../ledger/api/records.ts";
import type { Spent } from "../ledger/api/spends.ts";
import type { Marks } from "../lineage/marks.ts";
import { factsOf } from "./facts.ts";
import type { JudgedCall } from "./judge.ts";
import { limitsOf } from "./limits.ts";
import type { Services } from "./services.ts";

export interface SpendTerms {
  readonly approval?: Approval | undefined;
  readonly idempotencyKey?: string | undefined;
  readonly handedOff?: boolean | undefined;
  readonly marks?: Marks | undefined;
  /** In observe mode, what enforcing would have done. Limits and repeats then stop nothing. */
  readonly wouldHave?: Objection | undefined;
}

const LIFETIME_MS = 30_000;

/** Issues an authorization, validates it against what the guard holds, and spends it together with its record. */
export async function spend(
  services: Services,
  judged: JudgedCall,
  { approval, idempotencyKey, handedOff, marks, wouldHave }: SpendTerms,
): Promise<Result<{ spent: Spent; binding: Binding }>> {
  const { request, decision } = judged;
  const { boundary, roles } = services.authority.host;
  const limits = wouldHave ? accept([]) : limitsOf(judged);
  if (!limits.ok) return limits;
  const now = services.now();
  const terms = {
    id: request.proposalId,
    consumptionId: idempotencyKey,
    generation: 1,
    registry: request.registry,
    policyVersion: services.policies.version,
  };
  const authorization = issue(roles.issuer, decision, { lifetimeMs: LIFETIME_MS, approval, ...terms }, now);
  if (!authorization.ok) return authorization;
  const validated = validate(
    boundary,
    authorization.value,
    { request, context: decision.input.context, scope: request.scope, ...terms },
    now,
  );
  if (!validated.ok) return validated;
  const facts = factsOf(services, judged);
  const options = { limits: limits.value, handedOff, marks, allowRepeat: wouldHave !== undefined };
  const spent = await services.store.spends.spend(
    validated.value,
    wouldHave ? { ...facts, wouldHave } : facts,
    options,
  );
  return spent.ok ? accept({ spent: spent.value, binding: validated.value.binding }) : spent;
}
