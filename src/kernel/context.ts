import { checkRole, type HostBoundary, type Role } from "./boundary.ts";
import { accept, type Result } from "./refusal.ts";
import { assertStageKey, forged, isName, isNonNullObject, malformed } from "./seal.ts";
import { copyValidity, isValidity, type Validity } from "./validity.ts";

const KEY: unique symbol = Symbol();

/** How sure the host is of the subject, weakest first. */
const ASSURANCES = ["asserted", "authenticated", "multi-factor"] as const;
export type Assurance = (typeof ASSURANCES)[number];

export interface ContextClaims {
  readonly subject: string;
  readonly tenant: string;
  readonly session: string;
  readonly groups?: readonly string[] | undefined;
  readonly assurance: Assurance;
  readonly validity: Validity;
}

/** On whose behalf calls are made. */
export class SecurityContext {
  readonly #sealed = true;
  readonly boundary: HostBoundary;
  readonly subject: string;
  readonly tenant: string;
  readonly session: string;
  readonly groups: readonly string[];
  readonly assurance: Assurance;
  /** The sub-agents between the subject and the caller, outermost first. */
  readonly delegation: readonly string[];
  readonly validity: Validity;

  constructor(key: typeof KEY, boundary: HostBoundary, claims: ContextClaims, delegation: readonly string[]) {
    assertStageKey(key, KEY);
    this.boundary = boundary;
    this.subject = claims.subject;
    this.tenant = claims.tenant;
    this.session = claims.session;
    this.groups = Object.freeze([...(claims.groups ?? [])]);
    this.assurance = claims.assurance;
    this.delegation = Object.freeze(delegation);
    this.validity = copyValidity(claims.validity);
    Object.freeze(this);
  }

  static is(value: unknown): value is SecurityContext {
    return isNonNullObject(value) && #sealed in value;
  }
}

export function attestContext(role: Role<"identity">, claims: ContextClaims): Result<SecurityContext> {
  const refused = checkRole(role, "identity");
  if (refused) return refused;
  const context = new SecurityContext(KEY, role.boundary, claims, []);
  const { subject, tenant, session, groups, assurance, validity } = context;
  const wellFormed = [subject, tenant, session, ...groups].every(isName) && ASSURANCES.includes(assurance);
  return wellFormed && typeof claims.groups !== "string" && isValidity(validity)
    ? accept(context)
    : malformed("security context");
}

const MAX_DELEGATIONS = 16;

/** A context grants nothing without an intent, so the narrowing is checked where the intent is made. */
export function delegatedContext(parent: SecurityContext, agent: string): Result<SecurityContext> {
  if (!SecurityContext.is(parent)) return forged("security context");
  if (!isName(agent) || parent.delegation.length >= MAX_DELEGATIONS) return malformed("delegation");
  return accept(new SecurityContext(KEY, parent.boundary, parent, [...parent.delegation, agent]));
}
