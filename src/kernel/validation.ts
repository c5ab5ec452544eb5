import { canonical, type JsonObject } from "../text/json.ts";
import { Authorization, type Issuance, issue, type Terms } from "./authorization.ts";
import type { Binding } from "./binding.ts";
import type { HostBoundary, Role } from "./boundary.ts";
import type { SecurityContext } from "./context.ts";
import type { Decision } from "./decision.ts";
import { checkInput } from "./evaluation.ts";
import type { PublicKeys } from "./jws.ts";
import { portableReader } from "./portable.ts";
import { accept, type Result } from "./refusal.ts";
import { type CanonicalRequest, parseArguments, requestDigest } from "./request.ts";
import { type Scope, sameScope } from "./scope.ts";
import { assertStageKey, forged, isNonNullObject, mismatched } from "./seal.ts";
import { checkPeriod } from "./validity.ts";

const KEY: unique symbol = Symbol();

/** Evidence that an authorization was right at one moment. It has reserved and spent nothing. */
export class ValidatedAuthorization {
  readonly #sealed = true;
  readonly binding: Binding;
  readonly validatedAt: number;

  constructor(key: typeof KEY, binding: Binding, now: number) {
    assertStageKey(key, KEY);
    this.binding = binding;
    this.validatedAt = now;
    Object.freeze(this);
  }

  static is(value: unknown): value is ValidatedAuthorization {
    return isNonNullObject(value) && #sealed in value;
  }
}

/** What the host kept by itself. Expectations copied from the authorization would prove nothing. */
export interface Expectations extends Terms {
  readonly request: CanonicalRequest;
  readonly context: SecurityContext;
  readonly scope: Scope;
}

function difference({ binding, decision: { input } }: Authorization, expected: Expectations): string | undefined {
  if (expected.id !== binding.id) return "authorization id";
  if ((expected.consumptionId ?? null) !== binding.consumptionId) return "consumption id";
  if (expected.generation !== binding.generation) return "generation";
  if (expected.registry !== input.request.registry) return "registry snapshot";
  if (expected.policyVersion !== binding.policyVersion) return "policy";
  if (expected.request !== input.request) return "request";
  if (expected.context !== input.context) return "security context";
  return sameScope(expected.scope, binding.scope) ? undefined : "scope";
}

/** Pure: the same arguments always give the same answer, and nothing is spent. */
export function validate(
  boundary: HostBoundary,
  authorization: Authorization,
  expected: Expectations,
  now: number,
): Result<ValidatedAuthorization> {
  if (!Authorization.is(authorization)) return forged("authorization");
  const { binding, decision } = authorization;
  const refused =
    checkInput(boundary, decision.input, now) ?? checkPeriod("authorization", binding.issuedAt, binding.expiresAt, now);
  if (refused) return refused;
  const different = difference(authorization, expected);
  return different ? mismatched(different) : accept(new ValidatedAuthorization(KEY, binding, now));
}

/**
 * For an issuer that spends the authorization itself, at once. It has been in no other hands, so there is nothing to
 * compare it with, and `issue` has just made every other check of `validate`.
 */
export function issueToSpend(
  role: Role<"issuer">,
  decision: Decision,
  { lifetimeMs, approval, consumptionId }: Pick<Issuance, "lifetimeMs" | "approval" | "consumptionId">,
  now: number,
): Result<ValidatedAuthorization> {
  const { proposalId: id, registry } = decision.input.request;
  const { policyVersion } = decision;
  const issuance = { id, consumptionId, generation: 1, registry, policyVersion, lifetimeMs, approval };
  const issued = issue(role, decision, issuance, now);
  return issued.ok ? accept(new ValidatedAuthorization(KEY, issued.value.binding, now)) : issued;
}

/** How far the issuer's clock may be ahead of the executor's. Expiry gets no such grace. */
const CLOCK_SKEW_MS = 5000;

const PINNABLE = [
  "tenant",
  "subject",
  "session",
  "generation",
  "toolDigest",
  "registryVersion",
  "policyVersion",
] as const;

/** The call that an executor is about to make, and whichever other bound fields it knows by itself. */
export interface PortableExpectations extends Partial<Pick<Binding, (typeof PINNABLE)[number]>> {
  readonly server: string;
  readonly tool: string;
  readonly arguments: string | JsonObject;
}

export type PortableValidator = (
  token: string,
  expected: PortableExpectations,
  now: number,
) => Result<ValidatedAuthorization>;

/** `validate` for another process, where a signature takes the place of the boundary. It spends nothing either. */
export function portableValidator(keys: PublicKeys, audience: string): PortableValidator {
  const read = portableReader(keys, audience);
  return (token, expected, now) => {
    const genuine = read(token);
    if (!genuine.ok) return genuine;
    const binding = genuine.value;
    const start = binding.issuedAt - CLOCK_SKEW_MS;
    const args = checkPeriod("authorization", start, binding.expiresAt, now) ?? parseArguments(expected.arguments);
    if (!args.ok) return args;
    if (expected.server !== binding.server || expected.tool !== binding.tool) return mismatched("tool");
    if (requestDigest(binding.toolDigest, canonical(args.value)) !== binding.requestDigest)
      return mismatched("request");
    // A field that is present but undefined is a lookup that failed, not a check to leave out.
    const different = PINNABLE.find((field) => field in expected && expected[field] !== binding[field]);
    return different ? mismatched(different) : accept(new ValidatedAuthorization(KEY, binding, now));
  };
}

/** What the ledger is to spend. Refuses a forged validation, and one whose authorization has expired since. */
export function bindingToSpend(validated: ValidatedAuthorization, now: number): Result<Binding> {
  if (!ValidatedAuthorization.is(validated)) return forged("validation");
  const { binding, validatedAt } = validated;
  return checkPeriod("authorization", validatedAt, binding.expiresAt, now) ?? accept(binding);
}
