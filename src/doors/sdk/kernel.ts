import type { KeyObject } from "node:crypto";
import { stateFolder } from "../../config/locations.ts";
import type { PublicKeys } from "../../kernel/jws.ts";
import type { Result } from "../../kernel/refusal.ts";
import { KeyRing } from "../../ledger/keys.ts";

export { NoEffectError } from "../../guard/spend.ts";
export { type Approval, attestApproval } from "../../kernel/approval.ts";
export { type Authorization, issue } from "../../kernel/authorization.ts";
export type { Binding } from "../../kernel/binding.ts";
export { createHost, type Host, type HostBoundary, type Role } from "../../kernel/boundary.ts";
export { attestContext, type SecurityContext } from "../../kernel/context.ts";
export { type Decision, decide, type Evaluation, type Evaluator, questionKey } from "../../kernel/decision.ts";
export type { EvaluationInput } from "../../kernel/evaluation.ts";
export { attestInfluence, type Influence } from "../../kernel/influence.ts";
export { attestIntent, delegate, type Intent } from "../../kernel/intent.ts";
export { type PublicKeys, publicJwk } from "../../kernel/jws.ts";
export type { Effect } from "../../kernel/operation.ts";
export { toPortable } from "../../kernel/portable.ts";
export type { Refusal, Result } from "../../kernel/refusal.ts";
export { publishRegistry, type RegistrySnapshot, type ToolDefinition } from "../../kernel/registry.ts";
export { type CanonicalRequest, canonicalize, type Proposal } from "../../kernel/request.ts";
export { ANY_RESOURCE, type Ceiling, type Resource, type Scope } from "../../kernel/scope.ts";
export { type Expectations, type ValidatedAuthorization, validate } from "../../kernel/validation.ts";
export { type Validity, validFor } from "../../kernel/validity.ts";
export { newId } from "../../ledger/ids.ts";
export type { Receipt } from "../../ledger/receipt.ts";
export { defineTool, resource } from "./define-tool.ts";
export type { Outcome } from "./store.ts";
export { openStore, type Store } from "./store.ts";

/** The value of a stage that ought not to fail, such as one at start-up. A refusal is thrown, as the error's `cause`. */
export function unwrap<T>(result: Result<T>): T {
  if (result.ok) return result.value;
  throw new Error(`${result.refusal.code}: ${result.refusal.hint}`, { cause: result.refusal });
}

/** The key that `toolfence keys` has in force, and all public keys. Read them for each signing to follow rotation. */
export function readKeys(folder: string = stateFolder()): {
  readonly signingKey: KeyObject;
  readonly publicKeys: PublicKeys;
} {
  const ring = new KeyRing(folder);
  return { signingKey: ring.signingKey(), publicKeys: ring.publicKeys() };
}
