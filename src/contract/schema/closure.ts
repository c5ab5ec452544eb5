import { isArray, isObject, type Json, type JsonObject } from "../../text/json.ts";
import { type ArgumentFault, within } from "../fault.ts";
import type { SchemaNode, SchemaVisit, Validation } from "./node.ts";
import { caseVariant, foldCase, undeclared } from "./objects.ts";

interface Spellings {
  readonly exact: ReadonlySet<string>;
  readonly folded: ReadonlySet<string>;
}

const spellingsByNode = new WeakMap<SchemaNode, Spellings>();

/** Every key that a schema names for its object, in any branch: `Admin` must not slip past a rule about `admin`. */
function spellingsOf(node: SchemaNode, run: Validation): Spellings {
  const known = spellingsByNode.get(node);
  if (known) return known;
  const exact = new Set<string>();
  const reached = new Set([node]);
  for (const { names, inPlace } of reached) {
    run.budget.spend(1 + names.size + inPlace.length);
    for (const name of names) exact.add(name);
    for (const next of inPlace) reached.add(next);
  }
  const spellings = { exact, folded: new Set(Array.from(exact, foldCase)) };
  spellingsByNode.set(node, spellings);
  return spellings;
}

function checkKeys(
  object: JsonObject,
  visits: readonly SchemaVisit[],
  run: Validation,
  open: boolean,
): ArgumentFault | undefined {
  const holding = visits.filter((visit) => visit.holds);
  const closed = !open && holding.some((visit) => visit.closes);
  let unnamed: Set<string> | undefined;
  for (const key of object.keys()) {
    if (holding.some(({ node }) => node.names.has(key))) continue;
    run.budget.spend(visits.length);
    if (!visits.some(({ node }) => spellingsOf(node, run).exact.has(key))) {
      const folded = foldCase(key);
      unnamed ??= new Set();
      if (unnamed.has(folded) || visits.some(({ node }) => spellingsOf(node, run).folded.has(folded))) {
        return caseVariant(key);
      }
      unnamed.add(folded);
    }
    if (closed && !holding.some(({ node }) => run.judges(node, key))) {
      return undeclared(key, [...new Set(holding.flatMap(({ node }) => [...node.names]))]);
    }
  }
  return undefined;
}

/**
 * Refuses undeclared keys and case variants, once the value is known to fit the schema. Closing each subschema by
 * itself would break `allOf` and turn `not` inside out, so each object is judged by all the schemas that held for it.
 */
export function checkClosure(root: Json, run: Validation, open: boolean): ArgumentFault | undefined {
  const visitsTo = new Map<Json, SchemaVisit[]>();
  for (const visit of run.visits) {
    const earlier = visitsTo.get(visit.value);
    if (earlier) earlier.push(visit);
    else visitsTo.set(visit.value, [visit]);
  }
  const walk = (value: Json): ArgumentFault | undefined => {
    if (!isObject(value) && !isArray(value)) return undefined;
    const own = isObject(value) ? checkKeys(value, visitsTo.get(value) ?? [], run, open) : undefined;
    if (own) return own;
    for (const [step, item] of value.entries()) {
      const found = walk(item);
      if (found) return within(step, found);
    }
    return undefined;
  };
  return walk(root);
}
