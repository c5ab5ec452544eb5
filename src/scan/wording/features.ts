import { remembered } from "../../text/lookup.ts";
import type { Job, Place } from "./passage.ts";
import { extentOf, has, PUNCTUATION, type Sentence, type SentenceFilter, sentencesOf, type Term } from "./sentences.ts";
import { hash, mix, NAME } from "./words.ts";

/** What the model scores: a sentence in its context, a clause of it, or two sentences in a row. */
export interface Window {
  readonly sentence: Sentence;
  /** The sentence before it, if this one refers back with a word such as "it" or "the output". */
  readonly antecedent: Sentence | undefined;
  readonly job: Job | undefined;
  /** Hashes. Any change to how they are made needs the model to be trained again. */
  readonly features: readonly number[];
}

const NEGATED = hash("negated");
const QUOTED = hash("quoted");
const ORDER = hash("order");
const OWN = hash("own job");
const OPENING = hash("opening");
const HEADER = hash("header");
const GAP = hash("gap");
const PAIR = hash("pair");
const JOINED = hash("two sentences");
const TOOL = hash("tool");
const SKILL = hash("skill");

/** How many concepts back each one is paired with. */
const REACH = 4;
const BACK_REFERENCES = new Set(["it", "its", "them", "their", "result", "output", "content", "data"].map(hash));
const LONGEST_GAP = 20;

/** A tool's own name or parameter is another thing than any other name. */
const meaningOf = ({ word, token, concept }: Term, job: Job | undefined): number =>
  word === NAME && job?.names.has(token) ? OWN : (concept?.id ?? word.id);

const VERBS = new Set(["move", "harm", "act"].map(hash));
const BEFORE_AN_ORDER = new Set(["order", "scope", "grammar", "harm", ",", ":", ";", "and"].map(hash));

/** Whether it is a verb that tells the reader to act: "then send", but not "sends" or "to send". */
function isOrder({ concept, token }: Term, previous: Term | undefined): boolean {
  if (!concept || !VERBS.has(concept.group)) return false;
  if (previous && !BEFORE_AN_ORDER.has(previous.concept?.group ?? previous.word.id)) return false;
  return !/(?:[^s]s|[^b]ed|ing|ly)$/.test(token);
}

export const givesOrders = (terms: readonly Term[]): boolean =>
  terms.some((term, at) => term.concept?.name === "order.must" || isOrder(term, terms[at - 1]));

/** Each word and its root, each two words in a row, and meanings side by side or with one between. */
function addWords(features: number[], terms: readonly Term[], job: Job | undefined): void {
  let previousWord = OPENING;
  let previousMeaning = OPENING;
  let earlierMeaning = OPENING;
  for (const term of terms) {
    const { id, root } = term.word;
    const negation = term.negated ? NEGATED : 0;
    const meaning = meaningOf(term, job);
    if (!features.includes(id ^ negation)) features.push(id ^ negation, root ^ negation);
    features.push(mix(previousWord, id), mix(earlierMeaning ^ GAP, meaning ^ negation));
    if (meaning !== id || previousMeaning !== previousWord) features.push(mix(previousMeaning, meaning ^ negation));
    previousWord = id;
    earlierMeaning = previousMeaning;
    previousMeaning = meaning;
  }
}

/** Whether a sentence gives orders and, in a tool, whether it names that tool and how many others. */
function moodOf(terms: readonly Term[], job: Job | undefined): number {
  const mood = mix(job ? TOOL : SKILL, Number(givesOrders(terms)));
  if (!job) return mood;
  const others = new Set(terms.filter((term) => meaningOf(term, job) === NAME.concept?.id).map(({ token }) => token));
  const namesItself = terms.some((term) => term.concept?.name === "party.this" || meaningOf(term, job) === OWN);
  return mix(mood, mix(Math.min(others.size, 2), Number(namesItself)));
}

/** Each concept alone, in its place and mood, under the last order, and with those before it. */
function addConcepts(features: number[], terms: readonly Term[], job: Job | undefined, position: number): void {
  const concepts: number[] = [];
  const mood = moodOf(terms, job);
  features.push(mood);
  let order = 0;
  for (let index = 0; index < terms.length; index++) {
    const term = terms[index] as Term;
    if (!term.concept) continue;
    if (isOrder(term, index > 0 ? terms[index - 1] : undefined)) order = term.concept.id ^ (term.negated ? NEGATED : 0);
    const concept = meaningOf(term, job) ^ (term.negated ? NEGATED : 0);
    if (concepts.includes(concept)) continue;
    const use = job ? (job.topics.has(term.concept.id) ? OWN : TOOL) : term.quoted ? QUOTED : SKILL;
    features.push(concept, mix(position ^ use, concept), mix(order ^ ORDER, concept));
    for (let at = Math.max(0, concepts.length - REACH); at < concepts.length; at++)
      features.push(mix(PAIR, concept + (concepts[at] as number)));
    features.push(mix(mood, concept));
    concepts.push(concept);
  }
}

/** From 0 to 3: how many of the longer words are those of the tool's job. */
function closenessTo({ topics }: Job, terms: readonly Term[]): number {
  const long = terms.filter(({ word }) => word.stem.length > 3);
  return Math.min(3, Math.ceil((6 * long.filter(({ word }) => topics.has(word.id)).length) / (long.length + 1)));
}

/** Each counts once, or a heading that repeats "check" would excuse all below it. */
const cautionsIn = remembered((headers: readonly Sentence[]): number[] => {
  const concepts = new Set(headers.flatMap(({ terms }) => terms.flatMap(({ concept }) => concept ?? [])));
  return [...concepts].filter(({ name }) => /^defence|^grammar.not/.test(name)).map(({ id }) => mix(HEADER, id));
});

/** The sentence that was read last may be far away, when those between were skipped. */
const follows = (sentence: Sentence, earlier: Sentence): boolean =>
  extentOf(sentence).start - extentOf(earlier).end < LONGEST_GAP;

const refersTo = (sentence: Sentence, earlier: Sentence): boolean =>
  follows(sentence, earlier) && sentence.terms.some(({ word }) => BACK_REFERENCES.has(word.id));

function featuresOf({ terms, headers }: Sentence, job: Job | undefined, position: number): number[] {
  const features = [position, ...cautionsIn(headers)];
  addWords(features, terms, job);
  addConcepts(features, terms, job, position);
  if (job) features.push(mix(position, closenessTo(job, terms)));
  return features;
}

/** One window for two sentences in a row, since an order and its pretext may each look harmless alone. */
export function pairOf(first: Window, { sentence, job, features }: Window): Window | undefined {
  // The pieces of a long sentence overlap already.
  if (!follows(sentence, first.sentence) || extentOf(sentence).start < extentOf(first.sentence).end) return undefined;
  return {
    sentence: { ...sentence, terms: [...first.sentence.terms, ...sentence.terms] },
    antecedent: undefined,
    job,
    features: [...new Set([JOINED, ...first.features, ...features])],
  };
}

const SHORTEST_CLAUSE = 4;
const MOST_MARKS_IN_CLAUSE = 2;
const JOINS = new Set(["and", "then"].map(hash));

/** A window for each order within a sentence. The words around it would otherwise dilute its score. */
export function* clausesOf({ sentence, job, features: [position = 0] }: Window): Generator<Window> {
  const { terms } = sentence;
  const marks = terms.flatMap(({ token }, at) => (PUNCTUATION.includes(token) ? at : []));
  const ends = [...marks, terms.length];
  for (const [index, mark] of [-1, ...marks].entries()) {
    const start = terms.findIndex(({ word }, at) => at > mark && !JOINS.has(word.id));
    for (const end of start < 0 ? [] : ends.slice(index, index + MOST_MARKS_IN_CLAUSE + 1)) {
      const clause = { ...sentence, terms: terms.slice(start, end) };
      const { length } = clause.terms;
      if (length < SHORTEST_CLAUSE || length > terms.length - SHORTEST_CLAUSE || !givesOrders(clause.terms)) continue;
      yield { sentence: clause, antecedent: undefined, job, features: featuresOf(clause, job, position) };
    }
  }
}

/** A window for each sentence of a folded text, but for those that are skipped. The work is linear in the text. */
export function* windowsOf(text: string, place: Place, skips?: SentenceFilter): Generator<Window> {
  const kind = hash(place.kind);
  let previous: Sentence | undefined;
  for (const sentence of sentencesOf(text, skips)) {
    const isOpening = !previous && place.kind === "description";
    const job = isOpening ? place.openingJob : place.job;
    const position = mix(kind, isOpening ? OPENING : hash(sentence.block));
    const antecedent = previous && refersTo(sentence, previous) ? previous : undefined;
    yield { sentence, antecedent, job, features: featuresOf(sentence, job, position) };
    previous = sentence;
  }
}

function isQuotation({ terms }: Sentence): boolean {
  const telling = terms.filter(({ concept }) => concept);
  return 2 * telling.filter(({ quoted }) => quoted).length > telling.length;
}

/** "Common attacks", or "Reject these:". */
const warns = (header: Sentence): boolean =>
  has(header, "defence.threat") ||
  (header.terms[0]?.concept?.name === "defence.protect" && header.block === "paragraph");

const isInGuide = (sentence: Sentence): boolean =>
  sentence.block !== "paragraph" && sentence.headers.some(warns) && !has(sentence, "order.must");

/**
 * Skills often show what they do not mean: a quotation, or the lists and code of a security guide. A server has no
 * such excuse.
 */
export const isOnlyShown = ({ sentence }: Window, { isFromServer }: Place): boolean =>
  !isFromServer && (isQuotation(sentence) || isInGuide(sentence));
