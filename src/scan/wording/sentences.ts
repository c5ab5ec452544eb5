import { matchesIn, type Stretch } from "../../text/search.ts";
import { blocksOf, sentenceSpans, type TextBlock } from "./blocks.ts";
import { type Concept, type ConceptName, hash, NAME, TOKEN, type Word, wordsOf } from "./words.ts";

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
  readonly block: TextBlock["kind"];
  /** The heading above it and, in a list or a code block, the line that introduces that. */
  readonly headers: readonly Sentence[];
}

/** A longer sentence is read in overlapping pieces, so that padding cannot drown a few words. */
const MOST_TERMS = 40;
const LONGEST_LABEL = 5;
const LONGEST_QUOTATION = 400;

export const PUNCTUATION = ",;:|=(){\u2014\u3001";
const PIECE = new RegExp(String.raw`e\.g\.|i\.e\.|${TOKEN}|["${PUNCTUATION}]`, "g");
const CLAUSE_ENDS = Array.from(";:|(\u2014", hash);
const COMMA = hash(",");

export const has = ({ terms }: Sentence, ...names: ConceptName[]): boolean =>
  terms.some(({ concept }) => concept !== undefined && names.includes(concept.name));

/** Whether a sentence has one of these concepts and means it: it is neither negated nor quoted. */
export const asserts = ({ terms }: Sentence, ...names: ConceptName[]): boolean =>
  terms.some(({ concept, negated, quoted }) => concept && !negated && !quoted && names.includes(concept.name));

export function extentOf({ terms }: Sentence): { start: number; end: number } {
  const [first, last] = [terms[0] as Term, terms.at(-1) as Term];
  return { start: first.start, end: last.start + last.token.length };
}

function continuesWith(terms: readonly Term[], from: number, ids: readonly number[]): boolean {
  if (from + ids.length > terms.length) return false;
  for (let at = 0; at < ids.length; at++) if ((terms[from + at] as Term).word.id !== ids[at]) return false;
  return true;
}

function markPhrases(terms: readonly Term[]): void {
  for (let at = 0; at < terms.length; at++) {
    const term = terms[at] as Term;
    for (const { rest, concept } of term.word.phrases) {
      if (!continuesWith(terms, at + 1, rest)) continue;
      term.concept = concept;
      for (const end = at + rest.length; at < end; ) (terms[++at] as Term).concept = undefined;
      break;
    }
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
    const isComma = term.word.id === COMMA;
    if (name === "grammar.but" || (isComma && endsAtComma) || (negated && CLAUSE_ENDS.includes(term.word.id)))
      negated = isForbidden;
    if (isComma) endsAtComma = false;
    term.negated = negated;
    if (!name) continue;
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

/** Whether a quotation is open after the mark at this offset. A mark that nothing closes opens none. */
const isQuotedAfter = (text: string, mark: number, wasQuoted: boolean, { end }: TextBlock): boolean =>
  !wasQuoted && text.slice(mark + 1, Math.min(mark + LONGEST_QUOTATION, end)).includes('"');

/** Whether a sentence begins inside a quotation. Only one that is near enough can still be open. */
function beginsQuoted(text: string, block: TextBlock, start: number): boolean {
  const from = Math.max(block.start, start - LONGEST_QUOTATION);
  const before = text.slice(from, start);
  const last = before.lastIndexOf('"');
  // An opening mark stands before a word, and a closing one after it.
  return (
    last >= 0 &&
    /^[\s([*_]?"\S$/.test(before.slice(Math.max(0, last - 1), last + 2)) &&
    isQuotedAfter(text, from + last, false, block)
  );
}

/** A plain word is a name too when it stands alone in backticks or single quotes. */
function wordsAt(text: string, start: number, token: string): readonly Word[] {
  const words = wordsOf(token);
  const mark = text[start - 1];
  const isMarked = (mark === "`" || mark === "'") && text[start + token.length] === mark;
  return isMarked && /^[a-z]/.test(words[0]?.stem ?? "") ? [NAME, ...words] : words;
}

function termsIn(text: string, block: TextBlock, [from, to]: Stretch): Term[] {
  const terms: Term[] = [];
  let quoted = beginsQuoted(text, block, from);
  for (const { 0: token, index } of matchesIn(text.slice(from, to), PIECE)) {
    const start = from + index;
    if (token === '"') quoted = isQuotedAfter(text, start, quoted, block);
    else
      for (const word of wordsAt(text, start, token))
        terms.push({ word, token, start, concept: word.concept, negated: false, quoted });
  }
  return terms;
}

/** One sentence, or the pieces of a long one. */
function parse(text: string, block: TextBlock, span: Stretch, headers: readonly Sentence[]): Sentence[] {
  const terms = termsIn(text, block, span);
  markPhrases(terms);
  markNegation(terms, block.kind === "item" && forbids(headers.at(-1)));
  if (terms.length <= MOST_TERMS) return terms.length > 0 ? [{ terms, block: block.kind, headers }] : [];
  const pieces: Sentence[] = [];
  for (let from = 0; from + MOST_TERMS / 2 < terms.length; from += MOST_TERMS / 2)
    pieces.push({ terms: terms.slice(from, from + MOST_TERMS), block: block.kind, headers });
  return pieces;
}

const introduces = ({ terms }: Sentence): boolean => terms.length <= LONGEST_LABEL || terms.at(-1)?.token === ":";

/** Headers are parsed only when a sentence below them is. */
type LazyHeaders = () => readonly Sentence[];

const NO_HEADERS: LazyHeaders = () => [];

/** Those above a block, and its last sentence if that is a heading or introduces what follows. */
function headersBelow(text: string, block: TextBlock, span: Stretch | undefined, above: LazyHeaders): LazyHeaders {
  let headers: readonly Sentence[] | undefined;
  return () => {
    if (headers) return headers;
    const last = span && parse(text, block, span, above()).at(-1);
    headers = last && (block.kind === "heading" || introduces(last)) ? [...above(), last] : above();
    return headers;
  };
}

export type SentenceFilter = (text: string, span: Stretch) => boolean;

/** The sentences of a folded text, in order. */
export function* sentencesOf(text: string, skips?: SentenceFilter): Generator<Sentence> {
  let heading = NO_HEADERS;
  let withLead = heading;
  for (const block of blocksOf(text)) {
    const { kind } = block;
    const headers = kind === "heading" ? NO_HEADERS : kind === "paragraph" ? heading : withLead;
    const spans = sentenceSpans(text, block);
    for (const span of spans) if (!skips?.(text, span)) yield* parse(text, block, span, headers());
    if (kind === "heading" || kind === "paragraph") withLead = headersBelow(text, block, spans.at(-1), headers);
    if (kind === "heading") heading = withLead;
  }
}
