import type { AuthTable } from "../../config/gateway.ts";
import { DEFAULT_TENANT } from "../../ledger/tenant.ts";

export interface Person {
  readonly subject: string;
  readonly tenant: string;
  readonly groups: readonly string[];
}

/** Who is behind a request. */
export interface GatewayCaller {
  /** Absent on a gateway without authentication, which serves the user of this machine. */
  readonly person?: Person & { readonly assurance: "authenticated" | "multi-factor" };
  /** It goes back to the issuer for an exchange, and nowhere else. */
  readonly token?: string;
  /** Equal for all tokens of one person. */
  readonly owner: string;
  /** Equal for tokens that the policy cannot tell apart. */
  readonly claimsKey: string;
  readonly expiresAt: number;
}

type TokenClaims = Readonly<Record<string, unknown>>;

export const LOCAL_USER: GatewayCaller = { owner: "", claimsKey: "", expiresAt: Number.POSITIVE_INFINITY };

/** A name may be a URL, or a path into the claims such as `realm_access.roles`. */
function claim(claims: unknown, name: string): unknown {
  if (typeof claims !== "object" || claims === null) return undefined;
  if (Object.hasOwn(claims, name)) return (claims as TokenClaims)[name];
  const dot = name.indexOf(".");
  return dot < 0 ? undefined : claim(claim(claims, name.slice(0, dot)), name.slice(dot + 1));
}

const isName = (value: unknown): value is string => typeof value === "string" && /^\P{Cc}{1,256}$/u.test(value);

/** Past 200 groups, Entra ID leaves them all out of a token and says so in one of two ways. */
function omitsGroups(claims: TokenClaims, name: string): boolean {
  const elsewhere = claim(claims._claim_names, name) !== undefined;
  return claim(claims, name) === undefined && (elsewhere || (name === "groups" && Boolean(claims.hasgroups)));
}

/** The person, or why the claims name none. No group is dropped: a policy may forbid by it. */
export function personIn(claims: TokenClaims, auth: AuthTable): Person | string {
  const groupsClaim = auth.groups_claim ?? "groups";
  if (omitsGroups(claims, groupsClaim))
    return "the issuer left your groups out of the token, as there are too many; an administrator must have it send only the groups assigned to this application, or set gateway.auth.groups_claim to its roles";
  const subject = claim(claims, auth.subject_claim ?? "sub");
  const tenant = auth.tenant_claim === undefined ? DEFAULT_TENANT : claim(claims, auth.tenant_claim);
  const groups = [claim(claims, groupsClaim) ?? []].flat();
  return isName(subject) && isName(tenant) && groups.every(isName)
    ? { subject, tenant, groups: groups.toSorted() }
    : "the token's subject, tenant or groups claim is missing or not a name";
}

export function callerOf(person: Person, token: string, { amr, exp }: TokenClaims): GatewayCaller {
  const assurance = Array.isArray(amr) && amr.includes("mfa") ? "multi-factor" : "authenticated";
  return {
    person: { ...person, assurance },
    token,
    owner: JSON.stringify([person.tenant, person.subject]),
    claimsKey: JSON.stringify([person, assurance]),
    expiresAt: Number(exp) * 1000,
  };
}
