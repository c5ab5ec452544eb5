import { checkRole, type HostBoundary, type Role } from "./boundary.ts";
import { accept, type Result } from "./refusal.ts";
import { assertStageKey, isName, isNonNullObject, malformed } from "./seal.ts";
import { copyValidity, isValidity, type Validity } from "./validity.ts";

const KEY: unique symbol = Symbol();

export interface ApprovalClaims {
  /** The ledger spends it with the authorization, so one yes is one run. */
  readonly id: string;
  /** The `questionKey` of the decision that the person was shown. */
  readonly question: string;
  readonly approver: string;
  readonly validity: Validity;
}

/** A person's yes to one question. With it, an `ask` decision can be issued; a `deny` never can. */
export class Approval {
  readonly #sealed = true;
  readonly boundary: HostBoundary;
  readonly id: string;
  readonly question: string;
  readonly approver: string;
  readonly validity: Validity;

  constructor(key: typeof KEY, boundary: HostBoundary, claims: ApprovalClaims) {
    assertStageKey(key, KEY);
    this.boundary = boundary;
    this.id = claims.id;
    this.question = claims.question;
    this.approver = claims.approver;
    this.validity = copyValidity(claims.validity);
    Object.freeze(this);
  }

  static is(value: unknown): value is Approval {
    return isNonNullObject(value) && #sealed in value;
  }
}

export function attestApproval(role: Role<"approval">, claims: ApprovalClaims): Result<Approval> {
  const refused = checkRole(role, "approval");
  if (refused) return refused;
  const approval = new Approval(KEY, role.boundary, claims);
  const { id, question, approver, validity } = approval;
  return [id, question, approver].every(isName) && isValidity(validity) ? accept(approval) : malformed("approval");
}
