import type { Obligation } from "./decision.ts";
import { type Refused, refuse } from "./refusal.ts";
import { areEffects, areResources, effectSet, resourceSet, type Scope } from "./scope.ts";
import { isName } from "./seal.ts";
import { isTime, MAX_LIFETIME_MS } from "./validity.ts";

/** All that an authorization is bound to, as plain data. It holds no argument value but the resources. */
export interface Binding {
  /** Names this authorization, for revoking it. */
  readonly id: string;
  /** The proposal's id. The ledger spends it once. */
  readonly replayId: string;
  /** The host's idempotency key: a later spend with the same one gets the first one's outcome, and does not run. */
  readonly consumptionId: string | null;
  /** The host's own counter. Raising it voids all that was issued before. */
  readonly generation: number;
  readonly subject: string;
  readonly tenant: string;
  readonly session: string;
  readonly delegation: readonly string[];
  readonly server: string;
  readonly tool: string;
  readonly toolDigest: string;
  readonly requestDigest: string;
  readonly registryVersion: string;
  readonly policyVersion: string;
  readonly scope: Scope;
  /** The ledger spends its id once. */
  readonly approval: { readonly id: string; readonly approver: string } | null;
  readonly obligations: readonly Obligation[];
  readonly issuedAt: number;
  readonly expiresAt: number;
}

function isWellFormed(binding: Binding): boolean {
  const { consumptionId, approval, scope, issuedAt, expiresAt } = binding;
  const names = [
    ...[binding.id, binding.replayId, binding.subject, binding.tenant, binding.session, ...binding.delegation],
    ...[binding.server, binding.tool, binding.toolDigest, binding.requestDigest],
    ...[binding.registryVersion, binding.policyVersion],
    ...(consumptionId === null ? [] : [consumptionId]),
    ...(approval === null ? [] : [approval.id, approval.approver]),
    ...binding.obligations.flatMap(({ name, value }) => [name, value]),
  ];
  return (
    names.every(isName) &&
    [binding.generation, issuedAt, expiresAt].every(isTime) &&
    expiresAt - issuedAt <= MAX_LIFETIME_MS &&
    areEffects(scope.effects) &&
    areResources(scope.resources)
  );
}

/** A frozen copy of a binding from outside, with its members in the order in which they are issued. */
export function readBinding(claimed: Binding): Binding | undefined {
  if (!isWellFormed(claimed)) return undefined;
  const { scope, approval } = claimed;
  return Object.freeze({
    id: claimed.id,
    replayId: claimed.replayId,
    consumptionId: claimed.consumptionId,
    generation: claimed.generation,
    subject: claimed.subject,
    tenant: claimed.tenant,
    session: claimed.session,
    delegation: Object.freeze([...claimed.delegation]),
    server: claimed.server,
    tool: claimed.tool,
    toolDigest: claimed.toolDigest,
    requestDigest: claimed.requestDigest,
    registryVersion: claimed.registryVersion,
    policyVersion: claimed.policyVersion,
    scope: Object.freeze({ effects: effectSet(scope.effects), resources: resourceSet(scope.resources) }),
    approval: approval && Object.freeze({ id: approval.id, approver: approval.approver }),
    obligations: Object.freeze(claimed.obligations.map(({ name, value }) => Object.freeze({ name, value }))),
    issuedAt: claimed.issuedAt,
    expiresAt: claimed.expiresAt,
  });
}

/** `current` holds the value that each obligation has now, in the same order. One that was not read is unmet. */
export function unmetObligation(
  obligations: readonly Obligation[],
  current: readonly (string | undefined)[],
): Refused | undefined {
  const unmet = obligations.find(({ value }, index) => current[index] !== value);
  return unmet && refuse("authorization", "PRECONDITION_FAILED", `${unmet.name} has changed; read it again first`);
}
