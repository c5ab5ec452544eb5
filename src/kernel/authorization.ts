import { Approval } from "./approval.ts";
import type { Binding } from "./binding.ts";
import { checkRole, type HostBoundary, type Role } from "./boundary.ts";
import { Decision, questionKey } from "./decision.ts";
import { checkInput } from "./evaluation.ts";
import { accept, type Refused, type Result, refuse } from "./refusal.ts";
import type { RegistrySnapshot } from "./registry.ts";
import { assertStageKey, forged, isName, isNonNullObject, malformed, mismatched, otherBoundary } from "./seal.ts";
import { checkPeriod, checkValidity, endOf, isTime, MAX_LIFETIME_MS } from "./validity.ts";

const KEY: unique symbol = Symbol();

/** Permission to run one exact request, once, before it expires. It must still be validated and spent. */
export class Authorization {
  readonly #sealed = true;
  readonly decision: Decision;
  readonly binding: Binding;

  constructor(key: typeof KEY, decision: Decision, binding: Binding) {
    assertStageKey(key, KEY);
    this.decision = decision;
    this.binding = Object.freeze(binding);
    Object.freeze(this);
  }

  static is(value: unknown): value is Authorization {
    return isNonNullObject(value) && #sealed in value;
  }
}

/** The ids and versions that the host has in force now. */
export interface Terms {
  readonly id: string;
  readonly consumptionId?: string | undefined;
  readonly generation: number;
  readonly registry: RegistrySnapshot;
  readonly policyVersion: string;
}

export interface Issuance extends Terms {
  readonly lifetimeMs: number;
  readonly approval?: Approval | undefined;
}

function checkApproval(
  boundary: HostBoundary,
  decision: Decision,
  approval: Approval | undefined,
  now: number,
): Refused | undefined {
  if (decision.verdict === "deny") return refuse("policy", "POLICY_DENIED", "the policy does not allow this call");
  if (approval === undefined) {
    if (decision.verdict === "allow") return undefined;
    return refuse("approval", "APPROVAL_REQUIRED", "a person must approve this call first");
  }
  if (!Approval.is(approval)) return forged("approval");
  if (approval.boundary !== boundary) return otherBoundary();
  if (approval.question !== questionKey(decision)) {
    return refuse("approval", "APPROVAL_MISMATCH", "the approval was given for another call");
  }
  return checkValidity("approval", approval.validity, now);
}

/** Checks the decision again at `now`. The authorization expires no later than its context, intent and approval. */
export function issue(
  role: Role<"issuer">,
  decision: Decision,
  issuance: Issuance,
  now: number,
): Result<Authorization> {
  if (!Decision.is(decision)) return forged("decision");
  const { id, consumptionId, generation, registry, policyVersion, lifetimeMs, approval } = issuance;
  const { request, context, intent } = decision.input;
  const refused =
    checkRole(role, "issuer") ??
    checkInput(role.boundary, decision.input, now) ??
    checkPeriod("decision", decision.decidedAt, decision.decidedAt + MAX_LIFETIME_MS, now) ??
    checkApproval(role.boundary, decision, approval, now);
  if (refused) return refused;
  if (registry !== request.registry) return mismatched("registry snapshot");
  if (policyVersion !== decision.policyVersion) return mismatched("policy");
  if (!isName(id) || (consumptionId !== undefined && !isName(consumptionId))) return malformed("id");
  if (!isTime(generation)) return malformed("generation");
  if (!isTime(lifetimeMs) || lifetimeMs === 0 || lifetimeMs > MAX_LIFETIME_MS) return malformed("lifetime");
  const approvedUntil = approval ? endOf(approval.validity) : Number.POSITIVE_INFINITY;
  return accept(
    new Authorization(KEY, decision, {
      id,
      replayId: request.proposalId,
      consumptionId: consumptionId ?? null,
      generation,
      subject: context.subject,
      tenant: context.tenant,
      session: context.session,
      delegation: context.delegation,
      server: request.tool.server,
      tool: request.tool.name,
      toolDigest: request.tool.digest,
      requestDigest: request.digest,
      registryVersion: registry.version,
      policyVersion,
      scope: request.scope,
      approval: approval ? Object.freeze({ id: approval.id, approver: approval.approver }) : null,
      obligations: decision.obligations,
      issuedAt: now,
      expiresAt: Math.min(now + lifetimeMs, endOf(context.validity), endOf(intent.validity), approvedUntil),
    }),
  );
}
