import type { Host } from "../kernel/boundary.ts";
import { type Assurance, attestContext } from "../kernel/context.ts";
import { attestIntent, delegate, type Intent, type IntentClaims } from "../kernel/intent.ts";
import { EFFECTS, type Effect } from "../kernel/operation.ts";
import type { Result } from "../kernel/refusal.ts";
import type { RegistrySnapshot } from "../kernel/registry.ts";
import { ANY_RESOURCE, type Resource } from "../kernel/scope.ts";
import type { Validity } from "../kernel/validity.ts";
import type { HostFacts } from "../policy/facts.ts";

/** What a task may use. What is left out is not limited further; what is listed is exact. */
export interface TaskLimits {
  readonly tools?: readonly string[] | undefined;
  readonly effects?: readonly Effect[] | undefined;
  readonly resources?: readonly Resource[] | undefined;
}

/** What the host says of who is calling, and what for. */
export interface CallerClaims {
  readonly subject: string;
  readonly tenant: string;
  readonly groups?: readonly string[] | undefined;
  readonly assurance?: Assurance | undefined;
  readonly task?: TaskLimits | undefined;
  /** For Cedar's `context.facts`, in every call. */
  readonly facts?: HostFacts | undefined;
  /** When the host stops vouching for this, as when a token expires. */
  readonly expiresAt?: number | undefined;
  /** For a door that sees no conversation begin or end: limits and answers for a session then last a calendar day. */
  readonly daily?: boolean | undefined;
}

interface Delegation {
  readonly agent: string;
  readonly task: TaskLimits;
}

const RENEW_MS = 30_000;
const MAX_AGE_MS = 120_000;

function narrowed(
  task: TaskLimits,
  outer: Omit<IntentClaims, "validity">,
  registry: RegistrySnapshot,
  validity: Validity,
): IntentClaims {
  const { tools, effects = outer.effects, resources = outer.resources } = task;
  return {
    tools: tools ? registry.tools.filter(({ name }) => tools.includes(name)) : outer.tools,
    effects,
    resources,
    validity,
  };
}

const localDay = (now: number): string =>
  new Date(now - new Date(now).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);

/** Attests a session's claims to the kernel, afresh whenever they age or the tools change. */
export class Authority {
  readonly host: Host;
  readonly claims: CallerClaims;
  /** The session's, without the day of one that is `daily`. */
  readonly id: string;
  readonly #delegations: readonly Delegation[];
  readonly #attested = new WeakMap<RegistrySnapshot, { readonly intent: Result<Intent>; readonly at: number }>();

  constructor(host: Host, id: string, claims: CallerClaims, delegations: readonly Delegation[] = []) {
    this.host = host;
    this.claims = claims;
    this.id = id;
    this.#delegations = delegations;
  }

  sessionAt(now: number): string {
    return this.claims.daily ? `${this.id} ${localDay(now)}` : this.id;
  }

  delegate(agent: string, task: TaskLimits): Authority {
    return new Authority(this.host, this.id, this.claims, [...this.#delegations, { agent, task }]);
  }

  intent(registry: RegistrySnapshot, now: number): Result<Intent> {
    const known = this.#attested.get(registry);
    if (known && now - known.at < RENEW_MS) return known.intent;
    const intent = this.#attest(registry, now);
    this.#attested.set(registry, { intent, at: now });
    return intent;
  }

  #attest(registry: RegistrySnapshot, now: number): Result<Intent> {
    const { subject, tenant, groups, assurance = "asserted", task = {}, expiresAt = now + MAX_AGE_MS } = this.claims;
    // Claims that have lapsed are still well formed, so that the kernel calls them expired.
    const validity = { issuedAt: Math.min(now, expiresAt - 1), expiresAt, maxAgeMs: MAX_AGE_MS };
    const context = attestContext(this.host.roles.identity, {
      subject,
      tenant,
      session: this.sessionAt(now),
      groups,
      assurance,
      validity,
    });
    if (!context.ok) return context;
    let claims = narrowed(
      task,
      { tools: registry.tools, effects: EFFECTS, resources: ANY_RESOURCE },
      registry,
      validity,
    );
    let intent = attestIntent(this.host.roles.intent, context.value, claims);
    for (const step of this.#delegations) {
      claims = narrowed(step.task, claims, registry, validity);
      if (intent.ok) intent = delegate(intent.value, step.agent, claims);
    }
    return intent;
  }
}
