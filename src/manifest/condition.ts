import type { Lookup } from "./template.ts";

interface Comparison {
  readonly name: string;
  readonly equal: boolean;
  /** Absent for a bare name. */
  readonly text: string | undefined;
}

/** Alternatives, each of which is a list of comparisons that must all hold. */
export type ArgumentCondition = readonly (readonly Comparison[])[];

const COMPARISON = /\s*([A-Za-z_][\w-]*)(?:\s*([=!])=\s*(?:'([^']*)'|"([^"]*)"|([^\s'"]+)))?(?:\s+(and|or)\s|\s*$)/gy;

/** Reads `a == 'x' and b != 0 or c`. */
export function parseCondition(source: string): ArgumentCondition | undefined {
  const alternatives: Comparison[][] = [[]];
  for (const [, name = "", sign, single, double, bare, joiner] of source.matchAll(COMPARISON)) {
    alternatives.at(-1)?.push({ name, equal: sign === "=", text: single ?? double ?? bare });
    if (!joiner) return alternatives;
    if (joiner === "or") alternatives.push([]);
  }
  return undefined;
}

function isTrue({ name, equal, text }: Comparison, lookup: Lookup): boolean {
  const { text: actual = "", parameter } = lookup(name) ?? {};
  if (text !== undefined) return (actual === text) === equal;
  // `when = "force"` must not add its flag for `force = false`.
  return parameter?.type === "boolean" ? actual === "true" : actual !== "";
}

export const holds = (condition: ArgumentCondition, lookup: Lookup): boolean =>
  condition.some((all) => all.every((comparison) => isTrue(comparison, lookup)));
