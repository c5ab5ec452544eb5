import { blocksOf, type TextBlock } from "./blocks.ts";
import { type Concept, type ConceptName, hash, TOKEN, tokenAt, type Word } from "./words.ts";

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

/** A line break ends a sentence when the next line begins like one, or like an entry in a list of arguments. */
const STOP = String.raw`[.!?](?![^\s"')*_<])|[\u3002\uFF01\uFF1F]|\n(?=[ \t]{0,40}(?:[A-Z][a-z]|\w{1,40}(?::| \()))`;
const STOP_MARKS = new Set(Array.from(".!?\u3002\uFF01\uFF1F\n", (mark) => mark.charCodeAt(0)));
const PIECE = new RegExp(String.raw`e\.g\.|i\.e\.|${TOKEN}|${STOP}|[,;:"|=(){\u2014\u3001]`, "y");
const CLAUSE_ENDS = Array.from(";:|(\u2014", hash);
const COMMA = hash(",");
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

const [SPACE, QUOTE] = [0x20, 0x22];
const isLetter = (code: number): boolean => (code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a;

/** The terms of a block, a list for each sentence. `codes` are the code units of the whole text. */
function termsIn(content: string, { start, end: blockEnd }: TextBlock, codes: Uint16Array): Term[][] {
  const sentences: Term[][] = [];
  let terms: Term[] = [];
  let quoted = false;
  for (let at = start, end = start; at < blockEnd; at = Math.max(end, at + 1)) {
    const first = codes[at] as number;
    if (first === SPACE) continue;
    // Most pieces are plain words, which need no pattern.
    for (end = at; end < blockEnd && isLetter(codes[end] as number); ) end++;
    if (end < blockEnd && codes[end] !== SPACE) {
      PIECE.lastIndex = at - start;
      if (!PIECE.test(content)) continue;
      end = start + PIECE.lastIndex;
    }
    if (end === at + 1 && STOP_MARKS.has(first)) {
      if (terms.length > 0) sentences.push(terms);
      terms = [];
    } else if (first === QUOTE) {
      quoted = !quoted && content.slice(end - start, at - start + LONGEST_QUOTATION).includes('"');
    } else {
      const { text: token, words } = tokenAt(codes, at, end);
      for (const word of words) terms.push({ word, token, start: at, concept: word.concept, negated: false, quoted });
    }
  }
  if (terms.length > 0) sentences.push(terms);
  return sentences;
}

const introduces = ({ terms }: Sentence): boolean => terms.length <= LONGEST_LABEL || terms.at(-1)?.token === ":";

const NO_HEADERS: readonly Sentence[] = [];

/** The sentences of a folded text, in order. */
export function* sentencesOf(text: string): Generator<Sentence> {
  const codes = new Uint16Array(text.length);
  Buffer.from(codes.buffer).write(text, "utf16le");
  let heading = NO_HEADERS;
  let withLead = heading;
  for (const block of blocksOf(text)) {
    const { kind } = block;
    const content = text.slice(block.start, block.end);
    if (kind === "code" && !WORDY.test(content)) continue;
    const headers = kind === "heading" ? NO_HEADERS : kind === "paragraph" ? heading : withLead;
    const isForbidden = kind === "item" && forbids(headers.at(-1));
    let last: Sentence | undefined;
    for (const terms of termsIn(content, block, codes)) {
      markPhrases(terms);
      markNegation(terms, isForbidden);
      for (let from = 0; from === 0 || from + MOST_TERMS / 2 < terms.length; from += MOST_TERMS / 2) {
        const piece = terms.length > MOST_TERMS ? terms.slice(from, from + MOST_TERMS) : terms;
        last = { terms: piece, block: kind, headers };
        yield last;
      }
    }
    if (kind === "heading") heading = last ? [last] : [];
    if (kind === "item" || kind === "code") continue;
    withLead = kind === "paragraph" && last && introduces(last) ? [...heading, last] : heading;
  }
}
