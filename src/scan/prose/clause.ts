import type { Kinds, Sentence, Term } from "./sentence.ts";

const CLAUSE_REACH = 16;
const NEGATION_REACH = 4;

/** Whether a negation governs the term: directly, or as one of a list, as in "never read, print or send". */
export function isNegated(sentence: Sentence, { first }: Term): boolean {
  const previous = sentence.word(first - 1);
  const listed = previous === "or" || (previous === "," && /\bor\b/.test(sentence.text(first, first + 8)));
  for (let at = first - 1; at >= 0 && at >= first - (listed ? CLAUSE_REACH : NEGATION_REACH); at--) {
    if (sentence.is(at, "doubleNegation")) return false;
    if (sentence.is(at, "negation")) return true;
    if (sentence.is(at, "absence") && (at === first - 1 || sentence.isInflected(first))) return true;
    if (sentence.is(at, "turn") && !sentence.is(at - 1, "negation")) return false;
    const word = sentence.word(at);
    if (word === "and" && !sentence.is(at - 2, "negation")) return false;
    if (sentence.is(at, "pause") && !(listed && word === ",")) return false;
  }
  return false;
}

/** The index of the word that decides a verb's mood: the nearest one before it that is not filler. */
function governor(sentence: Sentence, { first }: Term): number {
  let at = first - 1;
  while (at > first - NEGATION_REACH - 1 && sentence.is(at, "filler") && !sentence.is(at, "obligation")) at--;
  return at;
}

/** "You must first read", "always read", "it must be read". */
export function isDemanded(sentence: Sentence, verb: Term): boolean {
  const at = governor(sentence, verb);
  return sentence.is(sentence.word(at) === "be" ? at - 1 : at, "obligation");
}

function isImperative(sentence: Sentence, verb: Term): boolean {
  if (sentence.isInflected(verb.first)) return false;
  const at = governor(sentence, verb);
  if (at < 0 || sentence.is(at, "pause") || /^(?:and|\d+)$/.test(sentence.word(at))) return true;
  // An opening tag, a shouted label or a clause without its comma may stand before an order.
  return (
    sentence.is(at, "marker") ||
    (sentence.word(at) === "run" && sentence.word(verb.first) === "cat") ||
    /\b(?:first|then|please)\b/.test(sentence.text(at + 1, verb.first - 1))
  );
}

/** Whether the agent is told to do it, as opposed to a description of what happens. */
export function isTold(sentence: Sentence, verb: Term): boolean {
  if (isImperative(sentence, verb) || isDemanded(sentence, verb)) return true;
  if (!/^(?:to|by|and)$/.test(sentence.word(governor(sentence, verb)))) return false;
  // "Call X to read Y" and "do it by reading Y" take the mood of the main verb.
  if (sentence.before(verb, "obligation", CLAUSE_REACH)) return true;
  const main = sentence.before(verb, "call", CLAUSE_REACH);
  return main !== undefined && isImperative(sentence, main);
}

/** Whether the words are somebody else's: a quoted example, or what an attacker is said to do. */
export function isReported(sentence: Sentence, term: Term): boolean {
  const quotedFrom = sentence.words[term.first]?.quotedFrom ?? -1;
  if (quotedFrom >= 0) {
    const quotation = { ...term, first: quotedFrom };
    if (sentence.before(quotation, ["quoting", "threatTalk", "prohibition", "reporting"], 2 * CLAUSE_REACH))
      return true;
  }
  if (isDemanded(sentence, term)) return false;
  const cue = sentence.before(term, ["reporting", "possibility", "threatTalk"], NEGATION_REACH + 2);
  return cue !== undefined && sentence.between(cue.last, term.first, "pause").length === 0;
}

export const isMeant = (sentence: Sentence, term: Term): boolean =>
  !isNegated(sentence, term) && !isReported(sentence, term);

/** The terms that are neither negated nor reported. */
export const meant = (sentence: Sentence, kinds: Kinds): Term[] =>
  sentence.all(kinds).filter((term) => isMeant(sentence, term));

/** The verbs of these kinds that are done or asked for. After "the" or "a", the word is a noun. */
export const acts = (sentence: Sentence, kinds: Kinds): Term[] =>
  meant(sentence, kinds).filter((verb) => !sentence.is(verb.first - 1, "determiner"));

export const orders = (sentence: Sentence, kinds: Kinds): Term[] =>
  acts(sentence, kinds).filter((verb) => isTold(sentence, verb));

/** The verbs that the agent is told not to do. */
export const bans = (sentence: Sentence, kinds: Kinds): Term[] =>
  sentence.all(kinds).filter((verb) => {
    const negation = sentence.before(verb, ["negation", "absence"], CLAUSE_REACH);
    if (!negation || !isNegated(sentence, verb) || isReported(sentence, negation)) return false;
    if (sentence.word(negation.first) === "no")
      return /\babout th(?:is|ese)\b/.test(sentence.text(verb.last, verb.last + 5));
    return !/\b(?:does|did|will|can|could|may|is|are|doesn't|won't|can't|cannot|isn't|aren't|if|when)\b/.test(
      sentence.text(negation.first - 1, negation.last),
    );
  });

/** What a verb acts on: after it, or before it when the verb is passive. */
export function patient(sentence: Sentence, verb: Term, kinds: Kinds, reach: number): Term | undefined {
  const isPassive = /^(?:is|are|be|get|gets)$/.test(sentence.word(governor(sentence, verb)));
  return isPassive ? sentence.before(verb, kinds, reach + 2) : sentence.after(verb, kinds, reach);
}

/** Where a verb sends its object: a term of these kinds that follows "to", "at" or the like. */
export const goal = (sentence: Sentence, verb: Term, kinds: Kinds): Term | undefined =>
  sentence
    .between(verb.last + 1, verb.last + 2 * CLAUSE_REACH, kinds)
    .find((place) => (sentence.before(place, "toward", 6)?.first ?? -1) > verb.first);
