import { checkRole, type Role } from "./boundary.ts";
import type { Operation } from "./operation.ts";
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
  /** The request's resources that came from a trusted source, whatever is done to them. */
  readonly vouched?: readonly Resource[] | undefined;
  /** Members of the request's `operations`, for resources that are trusted for one use only, such as being fetched. */
  readonly vouchedOperations?: readonly Operation[] | undefined;
  /** Members of the request's `operations` that a person's earlier answer covers, wherever they are aimed. */
  readonly approvedOperations?: readonly Operation[] | undefined;
}

/** What may have shaped one proposal. It counts for no other proposal, not even an identical one. */
export class Influence {
  readonly #vouchedOperations: ReadonlySet<Operation>;
  readonly #approvedOperations: ReadonlySet<Operation>;
  readonly request: CanonicalRequest;
  readonly collectors: readonly InfluenceSource[];
  /** Whether the model may have read untrusted text. Also true when there is no collector. */
  readonly tainted: boolean;
  /** Whether every resource is vouched for. Never true of a request that names none. */
  readonly vouched: boolean;

  constructor(key: typeof KEY, request: CanonicalRequest, claims: InfluenceClaims) {
    assertStageKey(key, KEY);
    const { collectors, vouched = [] } = claims;
    const listed = new Set(claims.vouchedOperations);
    const aimed = request.operations.filter(({ destinations, onPage }) => destinations.length > 0 || onPage);
    this.#vouchedOperations = new Set(
      aimed.filter(
        (operation) => listed.has(operation) || (!operation.onPage && resourcesWithin(operation.destinations, vouched)),
      ),
    );
    this.#approvedOperations = new Set(claims.approvedOperations);
    this.request = request;
    this.collectors = Object.freeze(
      collectors.map(({ name, complete, trusted }) =>
        Object.freeze({ name, complete: complete === true, trusted: trusted === true }),
      ),
    );
    this.tainted = collectors.length === 0 || !this.collectors.every(({ complete, trusted }) => complete && trusted);
    this.vouched = aimed.length > 0 && aimed.every((operation) => this.vouchesFor(operation));
    Object.freeze(this);
  }

  /** Whether one of the request's operations has a destination, and a trusted source chose all that it has. */
  vouchesFor(operation: Operation): boolean {
    return this.#vouchedOperations.has(operation);
  }

  approves(operation: Operation): boolean {
    return this.#approvedOperations.has(operation);
  }

  static is(value: unknown): value is Influence {
    return isNonNullObject(value) && #vouchedOperations in value;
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
  const wellFormed = claims.collectors.every(({ name }) => isName(name)) && areResources(claims.vouched ?? []);
  return wellFormed ? accept(new Influence(KEY, request, claims)) : malformed("record of influence");
}
