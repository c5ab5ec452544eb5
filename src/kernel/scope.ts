import {
  DESTINATION_KINDS,
  type DestinationKind,
  EFFECTS,
  type Effect,
  isEffectful,
  type Operation,
} from "./operation.ts";

/** An exact value. Nothing in it is a pattern. */
export interface Resource {
  readonly kind: DestinationKind;
  readonly value: string;
}

/** The only way to leave resources unrestricted. It is a symbol so that no JSON can spell it. */
export const ANY_RESOURCE: unique symbol = Symbol("any resource");

/** The most that one source of authority grants. An empty list of resources admits only calls that name none. */
export interface Ceiling {
  readonly effects: readonly Effect[];
  readonly resources: typeof ANY_RESOURCE | readonly Resource[];
}

/** Exactly what one call does. */
export interface Scope {
  readonly effects: readonly Effect[];
  readonly resources: readonly Resource[];
}

const keyOf = ({ kind, value }: Resource): string => `${kind}:${value}`;
const keysOf = (resources: readonly Resource[]): Set<string> => new Set(resources.map(keyOf));

export const areEffects = (effects: readonly Effect[]): boolean =>
  Array.isArray(effects) && effects.length > 0 && effects.every((effect) => EFFECTS.includes(effect));

export const areResources = (resources: unknown): resources is readonly Resource[] =>
  Array.isArray(resources) &&
  resources.every((resource) => DESTINATION_KINDS.includes(resource?.kind) && typeof resource.value === "string");

export const isCeiling = ({ effects, resources }: Ceiling): boolean =>
  areEffects(effects) && (resources === ANY_RESOURCE || areResources(resources));

/** Frozen, without repeats and in one order, so that equal sets have one spelling. */
export const effectSet = (effects: readonly Effect[]): readonly Effect[] =>
  Object.freeze(EFFECTS.filter((effect) => effects.includes(effect)));

export function resourceSet(resources: readonly Resource[]): readonly Resource[] {
  const unique = new Map<string, Resource>();
  for (const { kind, value } of resources) unique.set(keyOf({ kind, value }), Object.freeze({ kind, value }));
  return Object.freeze([...unique.keys()].sort().map((key) => unique.get(key) as Resource));
}

export const copyCeiling = ({ effects, resources }: Ceiling): Ceiling =>
  Object.freeze({
    effects: effectSet(effects),
    resources: resources === ANY_RESOURCE ? ANY_RESOURCE : resourceSet(resources),
  });

export function scopeOf(operations: readonly Operation[]): Scope {
  const [effects, resources]: [Effect[], Resource[]] = [[], []];
  for (const operation of operations) {
    effects.push(...operation.effects);
    for (const destination of operation.destinations) resources.push(destination);
  }
  return Object.freeze({ effects: effectSet(effects), resources: resourceSet(resources) });
}

export const effectsWithin = (inner: readonly Effect[], outer: readonly Effect[]): boolean =>
  inner.every((effect) => outer.includes(effect));

export function resourcesWithin(inner: Ceiling["resources"], outer: Ceiling["resources"]): boolean {
  if (outer === ANY_RESOURCE || inner === outer) return true;
  if (inner === ANY_RESOURCE) return false;
  const allowed = keysOf(outer);
  return inner.every((resource) => allowed.has(keyOf(resource)));
}

export const sameResources = (a: readonly Resource[], b: readonly Resource[]): boolean =>
  resourcesWithin(a, b) && resourcesWithin(b, a);

export const sameScope = (a: Scope, b: Scope): boolean =>
  effectsWithin(a.effects, b.effects) && effectsWithin(b.effects, a.effects) && sameResources(a.resources, b.resources);

export const narrows = (inner: Ceiling, outer: Ceiling): boolean =>
  effectsWithin(inner.effects, outer.effects) && resourcesWithin(inner.resources, outer.resources);

/** An operation that names no resource would pass any list of them, so one with an effect must name its target. */
export const hasUnnamedTarget = ({ effects, destinations, hazards }: Operation, list: readonly Resource[]): boolean =>
  hazards?.includes("unknown-target") === true ||
  (list.length > 0 && destinations.length === 0 && isEffectful(effects));
