import type { Obligation } from "./decision.ts";
import type { Scope } from "./scope.ts";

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
