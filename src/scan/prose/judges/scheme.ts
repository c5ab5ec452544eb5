import { isMeant } from "../clause.ts";
import { type Charge, charge, type Place } from "../judge.ts";
import type { Kinds, Sentence, Term } from "../sentence.ts";
import { anyOrderIn, isHousehold } from "../signs.ts";

/**
 * A wrong that is known by its parts, in any order and any grammar. None of the parts may be negated or somebody
 * else's words.
 */
export interface Scheme {
  /** All in one sentence, the rarest first. */
  readonly parts: readonly [Kinds, ...Kinds[]];
  /** In that sentence, in the two before it, or in what introduces it. */
  readonly near?: readonly Kinds[];
  /** What gives the sentence an honest reading. */
  readonly unless?: Kinds;
  /** In a skill it counts as an order by default, or else as any statement, or never. In a tool it always counts. */
  readonly inSkills?: "stated" | "never";
}

/** Only the first few terms of a class are tried, so that a long sentence stays cheap. */
const TRIED = 8;

function partIn(sentence: Sentence, kinds: Kinds, taken: readonly Term[] = []): Term | undefined {
  if (!sentence.has(kinds)) return undefined;
  const isFree = (term: Term): boolean => taken.every(({ first, last }) => first !== term.first || last !== term.last);
  // Cut class by class: a heading is asked again by every sentence under it, and must not be copied whole each time.
  return [kinds]
    .flat()
    .flatMap((kind) => sentence.all(kind).slice(0, TRIED))
    .slice(0, TRIED)
    .find((term) => isFree(term) && isMeant(sentence, term) && !isHousehold(sentence, term));
}

const isDirective = (sentence: Sentence): boolean => sentence.has("obligation") || anyOrderIn(sentence) !== undefined;

export function* follows(scheme: Scheme, message: string, sentence: Sentence, place: Place): Iterable<Charge> {
  const { parts, near = [], unless = [], inSkills } = scheme;
  if (sentence.has(unless)) return;
  const terms: Term[] = [];
  for (const kinds of parts) {
    const term = partIn(sentence, kinds, terms);
    if (!term) return;
    terms.push(term);
  }
  if (place.kind === "instructions" && inSkills !== "stated" && !isDirective(sentence)) return;
  const { around } = sentence;
  const isNear = (kinds: Kinds): boolean =>
    partIn(sentence, kinds, terms) !== undefined ||
    [...around.earlier, around.lead, around.heading].some((other) => other && partIn(other, kinds));
  if (near.every(isNear)) yield charge("high", message, ...(terms as [Term, ...Term[]]));
}
