import { forEachLeaf, type Json } from "../text/json.ts";
import { TooComplex } from "./fault.ts";

const BASE_STEPS = 1_000_000;
const STEPS_PER_VALUE = 32;
const MOST_STEPS = 16_000_000;
/** Characters matched, times the size of the compiled pattern. */
const PATTERN_WORK = 200_000_000;
const BACKTRACKING_MS = 500;

/** The work that one check may do, so that no schema can stall the guard. It grows with the value, up to a cap. */
export class Budget {
  #steps = BASE_STEPS;
  #patternWork = PATTERN_WORK;
  #uncounted: Json | undefined;
  /** Time left for patterns that have no linear-time form. */
  backtrackingMs = BACKTRACKING_MS;

  constructor(value: Json) {
    this.#uncounted = value;
  }

  spend(steps: number): void {
    this.#steps -= steps;
    if (this.#steps >= 0) return;
    // Few values need more than the base, so they are counted only now.
    let values = 0;
    if (this.#uncounted !== undefined) forEachLeaf(this.#uncounted, () => values++);
    this.#uncounted = undefined;
    this.#steps += Math.min(values * STEPS_PER_VALUE, MOST_STEPS);
    if (this.#steps < 0) throw new TooComplex("checking this against the schema takes too many steps");
  }

  spendOnPattern(work: number): void {
    this.#patternWork -= work;
    if (this.#patternWork < 0) throw new TooComplex("there is too much text to match against the pattern");
  }
}
