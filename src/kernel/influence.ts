import { checkRole, type Role } from "./boundary.ts";
import { accept, type Result } from "./refusal.ts";
import { CanonicalRequest } from "./request.ts";
import { areResources, type Resource, resourcesWithin } from "./scope.ts";
import { assertStageKey, forged, isName, isNonNullObject, malformed, otherBoundary } from "./seal.ts";

const KEY: unique symbol = Symbol();

/** One way by which text reaches the model, such as the prompt or tools' results. */
export interface InfluenceSource {
  readonly name: string;
  /** Whether the host saw everything that came this way. What is unseen is untrusted. */
  readonly complete: boolean;
  /** Whether all that it saw is trusted. */
  readonly trusted: boolean;
}

export interface InfluenceClaims {
  readonly collectors: readonly InfluenceSource[];
  /** Provenance: the request's resources that came from a trusted source. */
  readonly vouched?: readonly Resource[] | undefined;
}

/** What may have shaped one proposal. It counts for no other, not even an identical one. */
export class Influence {
  readonly #sealed = true;
  readonly request: CanonicalRequest;
  readonly collectors: readonly InfluenceSource[];
  /** Also true when there is no collector. */
  readonly tainted: boolean;
  /** Whether every resource is vouched. Never true of a request that names none. */
  readonly vouched: boolean;

  constructor(key: typeof KEY, request: CanonicalRequest, { collectors, vouched = [] }: InfluenceClaims) {
    assertStageKey(key, KEY);
    const { resources } = request.scope;
    this.request = request;
    this.collectors = Object.freeze(
      collectors.map(({ name, complete, trusted }) =>
        Object.freeze({ name, complete: complete === true, trusted: trusted === true }),
      ),
    );
    this.tainted = collectors.length === 0 || !this.collectors.every(({ complete, trusted }) => complete && trusted);
    this.vouched = resources.length > 0 && resourcesWithin(resources, vouched);
    Object.freeze(this);
  }

  static is(value: unknown): value is Influence {
    return isNonNullObject(value) && #sealed in value;
  }
}

export function attestInfluence(
  role: Role<"lineage">,
  request: CanonicalRequest,
  claims: InfluenceClaims,
): Result<Influence> {
  const refused = checkRole(role, "lineage");
  if (refused) return refused;
  if (!CanonicalRequest.is(request)) return forged("request");
  if (request.registry.boundary !== role.boundary) return otherBoundary();
  const sound = claims.collectors.every(({ name }) => isName(name)) && areResources(claims.vouched ?? []);
  return sound ? accept(new Influence(KEY, request, claims)) : malformed("record of influence");
}
