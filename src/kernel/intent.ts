import { checkRole, type Role } from "./boundary.ts";
import { delegatedContext, SecurityContext } from "./context.ts";
import { accept, type Refused, type Result, refuse } from "./refusal.ts";
import { ToolDefinition } from "./registry.ts";
import { type Ceiling, copyCeiling, isCeiling, narrows } from "./scope.ts";
import { assertStageKey, forged, isNonNullObject, malformed, otherBoundary } from "./seal.ts";
import { checkValidity, copyValidity, endOf, isValidity, type Validity } from "./validity.ts";

const KEY: unique symbol = Symbol();

/** Tools are given as definitions, so there is no pattern to write, and a changed tool is not intended. */
export interface IntentClaims extends Ceiling {
  readonly tools: readonly ToolDefinition[];
  readonly validity: Validity;
}

/** What the subject means to let happen, in one security context. */
export class Intent {
  readonly #tools: ReadonlySet<string>;
  readonly context: SecurityContext;
  readonly ceiling: Ceiling;
  readonly validity: Validity;

  constructor(key: typeof KEY, context: SecurityContext, claims: IntentClaims) {
    assertStageKey(key, KEY);
    this.#tools = new Set(claims.tools.map((tool) => tool.digest));
    this.context = context;
    this.ceiling = copyCeiling(claims);
    this.validity = copyValidity(claims.validity);
    Object.freeze(this);
  }

  static is(value: unknown): value is Intent {
    return isNonNullObject(value) && #tools in value;
  }

  names(tool: ToolDefinition): boolean {
    return this.#tools.has(tool.digest);
  }
}

function checkClaims(claims: IntentClaims): Refused | undefined {
  if (!claims.tools.every(ToolDefinition.is)) return forged("tool definition");
  return isCeiling(claims) && isValidity(claims.validity) ? undefined : malformed("intent");
}

const widens = (): Refused =>
  refuse("authorization", "DELEGATION_WIDENS", "a sub-agent can be given only what its parent has, for no longer");

export function attestIntent(role: Role<"intent">, context: SecurityContext, claims: IntentClaims): Result<Intent> {
  const refused = checkRole(role, "intent") ?? checkClaims(claims);
  if (refused) return refused;
  if (!SecurityContext.is(context)) return forged("security context");
  if (context.boundary !== role.boundary) return otherBoundary();
  return context.delegation.length > 0 ? widens() : accept(new Intent(KEY, context, claims));
}

export const checkIntentValidity = ({ context, validity }: Intent, now: number): Refused | undefined =>
  checkValidity("security context", context.validity, now) ?? checkValidity("intent", validity, now);

/** Hands part of an intent to a sub-agent. It needs no role, because it can only narrow. */
export function delegate(parent: Intent, agent: string, claims: IntentClaims): Result<Intent> {
  if (!Intent.is(parent)) return forged("intent");
  const refused = checkClaims(claims) ?? checkIntentValidity(parent, claims.validity.issuedAt);
  if (refused) return refused;
  const context = delegatedContext(parent.context, agent);
  if (!context.ok) return context;
  const child = new Intent(KEY, context.value, claims);
  const narrower =
    claims.tools.every((tool) => parent.names(tool)) &&
    narrows(child.ceiling, parent.ceiling) &&
    endOf(child.validity) <= endOf(parent.validity);
  return narrower ? accept(child) : widens();
}
