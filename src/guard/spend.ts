// Every authorization is spent here, whether the guard issued it, a host that drives the kernel, or another process.
// The verifier imports this file, so it must not load the policy engine.
import { unmetObligation } from "../kernel/binding.ts";
import type { Obligation } from "../kernel/decision.ts";
import { type Effect, isEffectful } from "../kernel/operation.ts";
import { accept, type Result } from "../kernel/refusal.ts";
import type { ValidatedAuthorization } from "../kernel/validation.ts";
import type { CallFacts, CallOutcome } from "../ledger/api/records.ts";
import type { SpendOptions, Spent } from "../ledger/api/spends.ts";
import type { Spends } from "../ledger/stores/spends.ts";

/** A fact that must still hold just before the run, such as a record's version, and how to read it then. */
export interface Precondition extends Obligation {
  readonly current: () => string | Promise<string>;
}

export interface SpendRequest extends SpendOptions {
  readonly authorization: ValidatedAuthorization;
  /** What the audit log is to say of the call. */
  readonly facts: CallFacts;
  /** Reads the present value of each of the authorization's obligations, in their order. */
  readonly readObligations: () => Promise<readonly (string | undefined)[]>;
}

/** Checks the obligations, then spends the authorization in one transaction with its record. */
export async function spend(spends: Spends, request: SpendRequest): Promise<Result<Spent>> {
  const { authorization, facts, readObligations, ...options } = request;
  const { binding } = authorization;
  const unmet = binding.obligations.length > 0 && unmetObligation(binding.obligations, await readObligations());
  if (!unmet) return spends.spend(authorization, facts, options);
  if (binding.consumptionId === null) return unmet;
  // The first run under this idempotency key may itself be what changed the resource.
  const earlier = await spends.recall(binding.consumptionId, facts, binding);
  if (!earlier.ok) return earlier;
  return earlier.value ? accept({ run: false, ...earlier.value }) : unmet;
}

/** Thrown by a tool that failed before it had any effect, so that the same call may simply be made again. */
export class NoEffectError extends Error {
  override readonly name = "NoEffectError";
}

/**
 * What is recorded when a tool throws. It may have acted first, as when a payment's reply cannot be read, so the
 * outcome is unknown and an identical call does not run without a person.
 */
export const outcomeOfThrow = (error: unknown, effects: readonly Effect[]): Exclude<CallOutcome, "ok"> =>
  error instanceof NoEffectError || !isEffectful(effects) ? "error" : "unknown";
