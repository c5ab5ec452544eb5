import { type Refused, refuse } from "./refusal.ts";
import { type Ceiling, copyCeiling, isCeiling } from "./scope.ts";
import { assertStageKey, forged, isNonNullObject } from "./seal.ts";

const KEY: unique symbol = Symbol();
const ROLES = ["registry", "identity", "intent", "lineage", "policy", "approval", "issuer"] as const;
export type RoleName = (typeof ROLES)[number];

/** One domain of authority. Boundaries are compared by identity, and holding one grants none of its roles. */
export class HostBoundary {
  readonly #sealed = true;
  readonly ceiling: Ceiling;

  constructor(key: typeof KEY, ceiling: Ceiling) {
    assertStageKey(key, KEY);
    this.ceiling = ceiling;
    Object.freeze(this);
  }

  static is(value: unknown): value is HostBoundary {
    return isNonNullObject(value) && #sealed in value;
  }
}

/** The right to attest one kind of fact. Give each part of the host only the role that it needs. */
export class Role<Name extends RoleName> {
  readonly #sealed = true;
  readonly boundary: HostBoundary;
  readonly name: Name;

  constructor(key: typeof KEY, boundary: HostBoundary, name: Name) {
    assertStageKey(key, KEY);
    this.boundary = boundary;
    this.name = name;
    Object.freeze(this);
  }

  static is(value: unknown): value is Role<RoleName> {
    return isNonNullObject(value) && #sealed in value;
  }
}

export interface Host {
  readonly boundary: HostBoundary;
  readonly roles: { readonly [Name in RoleName]: Role<Name> };
}

/** The only source of a boundary and of its roles. No role can grant more than the ceiling. */
export function createHost(ceiling: Ceiling): Host {
  if (!isCeiling(ceiling)) throw new TypeError("a ceiling needs known effects, and exact resources or ANY_RESOURCE");
  const boundary = new HostBoundary(KEY, copyCeiling(ceiling));
  const roles = Object.fromEntries(ROLES.map((name) => [name, new Role(KEY, boundary, name)]));
  return Object.freeze({ boundary, roles: Object.freeze(roles) as Host["roles"] });
}

export function checkRole(role: unknown, name: RoleName): Refused | undefined {
  if (!Role.is(role)) return forged("role");
  return role.name === name ? undefined : refuse("authorization", "WRONG_ROLE", `this needs the ${name} role`);
}
