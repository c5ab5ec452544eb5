import type { AuthTable } from "../../config/gateway.ts";
import { DEFAULT_TENANT } from "../../ledger/ledger.ts";

export interface Person {
  readonly subject: string;
  readonly tenant: string;
  readonly groups: readonly string[];
}

/** Who is behind a request. The token itself goes no further than the check. */
export interface GatewayCaller {
  /** Absent on a gateway without authentication, which serves the user of this machine. */
  readonly person?: Person & { readonly assurance: "authenticated" | "multi-factor" };
  /** Equal for all tokens of one person. */
  readonly owner: string;
  /** Equal for tokens that the policy cannot tell apart. */
  readonly standing: string;
  readonly expiresAt: number;
}

type TokenClaims = Readonly<Record<string, unknown>>;

export const LOCAL_USER: GatewayCaller = { owner: "", standing: "", expiresAt: Number.POSITIVE_INFINITY };

/** A name may be a URL, or a path into the claims such as `realm_access.roles`. */
function claim(claims: unknown, name: string): unknown {
  if (typeof claims !== "object" || claims === null) return undefined;
  if (Object.hasOwn(claims, name)) return (claims as TokenClaims)[name];
  const dot = name.indexOf(".");
  return dot < 0 ? undefined : claim(claim(claims, name.slice(0, dot)), name.slice(dot + 1));
}

const isName = (value: unknown): value is string => typeof value === "string" && /^\P{Cc}{1,256}$/u.test(value);

/** `undefined` unless the claims name a subject and a tenant. No group is dropped: a policy may forbid by it. */
export function personIn(claims: TokenClaims, auth: AuthTable): Person | undefined {
  const subject = claim(claims, auth.subject_claim ?? "sub");
  const tenant = auth.tenant_claim === undefined ? DEFAULT_TENANT : claim(claims, auth.tenant_claim);
  const groups = [claim(claims, auth.groups_claim ?? "groups") ?? []].flat();
  return isName(subject) && isName(tenant) && groups.every(isName)
    ? { subject, tenant, groups: groups.toSorted() }
    : undefined;
}

export function callerOf(person: Person, { amr, exp }: TokenClaims): GatewayCaller {
  const assurance = Array.isArray(amr) && amr.includes("mfa") ? "multi-factor" : "authenticated";
  return {
    person: { ...person, assurance },
    owner: JSON.stringify([person.tenant, person.subject]),
    standing: JSON.stringify([person, assurance]),
    expiresAt: Number(exp) * 1000,
  };
}
