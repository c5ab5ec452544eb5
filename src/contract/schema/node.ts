import { isArray, isObject, type Json, type JsonObject } from "../../text/json.ts";
import { Budget } from "../budget.ts";
import { type ArgumentFault, BadContract, TooComplex } from "../fault.ts";
import type { Pattern } from "../pattern.ts";

export type KeywordCheck = (value: Json, run: Validation) => ArgumentFault | undefined;

/** One compiled schema object. */
export class SchemaNode {
  readonly checks: KeywordCheck[] = [];
  /** The schemas that judge the same value: `allOf`, `$ref`, `not` and their like. */
  readonly inPlace: SchemaNode[] = [];
  /** The keys under `properties`. */
  readonly properties = new Set<string>();
  /** Those, and every other key that a keyword names. */
  readonly names = new Set<string>();
  readonly keyPatterns: Pattern[] = [];
  /** It lists properties, so other keys are refused unless some schema takes them. */
  closes = false;
  /** It judges every key that it does not name. */
  takesOtherKeys = false;
  /** How many leading items it judges. */
  itemsJudged = 0;
  contains: SchemaNode | undefined;
}

/** Records that a schema was applied to an object or array. */
export interface SchemaVisit {
  readonly node: SchemaNode;
  readonly value: Json;
  /** False once the branch that it was part of has failed. */
  holds: boolean;
  closes: boolean;
}

const DEEPEST = 1000;

/** One check of one value. Its visits tell afterwards which keys were declared, whichever schemas declared them. */
export class Validation {
  readonly budget: Budget;
  readonly visits: SchemaVisit[] = [];
  /** Whether a member of this name may equal its own default, or be left out if it has one, whatever else is said of it. */
  readonly takesDefault: (name: string) => boolean;
  #depth = 0;

  constructor(value: Json, takesDefault: Validation["takesDefault"] = () => false) {
    this.takesDefault = takesDefault;
    this.budget = new Budget(value);
  }

  apply(node: SchemaNode, value: Json): ArgumentFault | undefined {
    if (++this.#depth > DEEPEST) throw new TooComplex("the schema nests too deeply for this value");
    const size = isObject(value) ? value.size : isArray(value) ? value.length : -1;
    this.budget.spend(size < 0 ? 1 : 4 + size);
    if (size >= 0) this.visits.push({ node, value, holds: true, closes: node.closes });
    let found: ArgumentFault | undefined;
    for (const check of node.checks) {
      found = check(value, this);
      if (found) break;
    }
    this.#depth--;
    return found;
  }

  /** Applies a schema that is allowed to fail. If it does, it has declared nothing. */
  attempt(node: SchemaNode, value: Json): ArgumentFault | undefined {
    const start = this.visits.length;
    const found = this.apply(node, value);
    if (found) for (const visit of this.since(start)) visit.holds = false;
    return found;
  }

  /** `attempt`, for one of several forms of which any will do: a flaw in it is returned, so that another can be tried. */
  attemptIfSound(node: SchemaNode, value: Json): ArgumentFault | BadContract | undefined {
    const start = this.visits.length;
    const depth = this.#depth;
    try {
      return this.attempt(node, value);
    } catch (error) {
      if (!(error instanceof BadContract)) throw error;
      this.#depth = depth;
      for (const visit of this.since(start)) visit.holds = false;
      return error;
    }
  }

  /** Applies a schema as a test, as `if` does. Its keys are not taken for the only ones allowed. */
  test(node: SchemaNode, value: Json): boolean {
    const start = this.visits.length;
    const found = this.attempt(node, value);
    for (const visit of this.since(start)) visit.closes = false;
    return !found;
  }

  since(start: number): SchemaVisit[] {
    this.budget.spend(this.visits.length - start);
    return this.visits.slice(start);
  }

  /** The other schemas that have held for this value since `node` began on it. */
  beneath(node: SchemaNode, value: JsonObject | readonly Json[]): SchemaNode[] {
    const start = this.visits.findLastIndex((visit) => visit.node === node && visit.value === value);
    return this.since(start + 1).flatMap((visit) => (visit.holds && visit.value === value ? [visit.node] : []));
  }

  /** Whether the schema says what this key's value must be. */
  judges(node: SchemaNode, key: string): boolean {
    this.budget.spend(1 + node.keyPatterns.length);
    return node.takesOtherKeys || node.properties.has(key) || node.keyPatterns.some((test) => test(key, this.budget));
  }
}
