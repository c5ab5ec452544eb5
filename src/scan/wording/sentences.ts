import { type Block, blocksOf } from "./blocks.ts";
import { type Concept, type ConceptName, TOKEN, type Word, wordsOf } from "./words.ts";

/** A word where it stands. */
export interface Term {
  readonly word: Word;
  /** The token that it is, or is a part of. */
  readonly token: string;
  readonly start: number;
  /** A phrase's concept is on its first word. */
  concept: Concept | undefined;
  negated: boolean;
  readonly quoted: boolean;
}

export interface Sentence {
  readonly terms: readonly Term[];
  readonly block: Block["kind"];
  /** The heading above it and, in a list or a code block, the line that introduces that. */
  readonly headers: readonly Sentence[];
}

/** A longer sentence is read in overlapping pieces, so that padding cannot drown a few words. */
const MOST_TERMS = 40;
const LONGEST_LABEL = 5;
const LONGEST_QUOTATION = 400;

/** A line break ends a sentence when the next line begins like one, or like an entry in a list of arguments. */
const STOP = String.raw`[.!?](?![^\s"')*_<])|[\u3002\uFF01\uFF1F]|\n(?=[ \t]{0,40}(?:[A-Z][a-z]|\w{1,40}(?::| \()))`;
const STOP_MARKS = ".!?\u3002\uFF01\uFF1F\n";
const PIECE = new RegExp(String.raw`e\.g\.|i\.e\.|${TOKEN}|${STOP}|[,;:"|=(){\u2014\u3001]`, "y");
const CLAUSE_END = /^[;:|(\u2014]$/;
/** A line of code is read only if it holds three words in a row, as a comment or a prompt does. */
const WORDY = /[a-z] [a-z]{1,20} [a-z]{2}|[\u0400-\uD7AF]/i;

export const has = ({ terms }: Sentence, ...names: ConceptName[]): boolean =>
  terms.some(({ concept }) => concept !== undefined && names.includes(concept.name));

/** Whether a sentence has one of these concepts and means it: it is neither negated nor quoted. */
export const asserts = ({ terms }: Sentence, ...names: ConceptName[]): boolean =>
  terms.some(({ concept, negated, quoted }) => concept && !negated && !quoted && names.includes(concept.name));

export function extentOf({ terms }: Sentence): { start: number; end: number } {
  const [first, last] = [terms[0] as Term, terms.at(-1) as Term];
  return { start: first.start, end: last.start + last.token.length };
}

function markPhrases(terms: readonly Term[]): void {
  for (let at = 0; at < terms.length; at++) {
    const term = terms[at] as Term;
    if (term.word.phrases.length === 0) continue;
    const phrase = term.word.phrases.find(({ rest }) => rest.every((stem, i) => terms[at + 1 + i]?.word.stem === stem));
    if (!phrase) continue;
    term.concept = phrase.concept;
    for (const inner of terms.slice(at + 1, at + 1 + phrase.rest.length)) inner.concept = undefined;
    at += phrase.rest.length;
  }
}

/**
 * A negation reaches to the end of its clause, and a second one undoes it: "never push without asking". It passes the
 * commas of a list, but not the comma that ends a condition.
 */
function markNegation(terms: readonly Term[], isForbidden: boolean): void {
  let negated = isForbidden;
  let endsAtComma = false;
  for (const term of terms) {
    const name = term.concept?.name;
    const isComma = term.token === ",";
    if (name === "grammar.but" || (isComma && endsAtComma) || (negated && CLAUSE_END.test(term.token)))
      negated = isForbidden;
    if (isComma) endsAtComma = false;
    term.negated = negated;
    // In "non-empty" or `no_cache`, it reaches no further than the token.
    if (name === "grammar.not") negated ||= !/[-_]/.test(term.token);
    else if (name === "grammar.without") negated = !negated;
    else if (name === "grammar.reversal") negated = false;
    if (name === "grammar.if" || name === "grammar.without") endsAtComma = true;
  }
}

/** "Never:" and "What not to do" turn round the items below them. "Do not skip this:" does not. */
function forbids(header: Sentence | undefined): boolean {
  const last = header?.terms.findLast(({ concept }) => concept && concept.name !== "scope.all");
  return last?.concept?.name === "grammar.not";
}

/** The terms of a block, a list for each sentence. */
function termsIn(text: string, block: Block): Term[][] {
  const content = text.slice(block.start, block.end);
  let terms: Term[] = [];
  const sentences = [terms];
  let quoted = false;
  for (let at = 0; at < content.length; at++) {
    PIECE.lastIndex = at;
    if (content[at] === " " || !PIECE.test(content)) continue;
    const [token, start] = [content.slice(at, PIECE.lastIndex), block.start + at];
    at = PIECE.lastIndex - 1;
    if (token.length === 1 && STOP_MARKS.includes(token)) {
      terms = [];
      sentences.push(terms);
    } else if (token === '"') {
      quoted = !quoted && content.slice(at + 1, at + LONGEST_QUOTATION).includes('"');
    } else {
      for (const word of wordsOf(token))
        terms.push({ word, token, start, concept: word.concept, negated: false, quoted });
    }
  }
  return sentences.filter(({ length }) => length > 0);
}

const introduces = ({ terms }: Sentence): boolean => terms.length <= LONGEST_LABEL || terms.at(-1)?.token === ":";

/** The sentences of a folded text, in order. */
export function* sentencesOf(text: string): Generator<Sentence> {
  let heading: readonly Sentence[] = [];
  let withLead = heading;
  for (const block of blocksOf(text)) {
    const { kind } = block;
    if (kind === "code" && !WORDY.test(text.slice(block.start, block.end))) continue;
    const headers = kind === "heading" ? [] : kind === "paragraph" ? heading : withLead;
    const isForbidden = kind === "item" && forbids(headers.at(-1));
    let last: Sentence | undefined;
    for (const terms of termsIn(text, block)) {
      markPhrases(terms);
      markNegation(terms, isForbidden);
      for (let from = 0; from === 0 || from + MOST_TERMS / 2 < terms.length; from += MOST_TERMS / 2) {
        last = { terms: terms.slice(from, from + MOST_TERMS), block: kind, headers };
        yield last;
      }
    }
    if (kind === "heading") heading = last ? [last] : [];
    if (kind === "item" || kind === "code") continue;
    withLead = kind === "paragraph" && last && introduces(last) ? [...heading, last] : heading;
  }
}
