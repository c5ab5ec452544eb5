import { countBelow } from "../../text/lookup.ts";
import type { Block } from "./blocks.ts";
import { ClassSet } from "./class-set.ts";
import type { Lexeme } from "./lexeme.ts";
import type { WordClass } from "./vocabulary/index.ts";
import { isInflected } from "./words.ts";

export interface Word {
  readonly lexeme: Lexeme;
  readonly start: number;
  /** The index of the first word of the quotation or inline code that holds it, or -1. */
  readonly quotedFrom: number;
  /** Its own, and those of every phrase that it is part of. */
  classes: readonly WordClass[];
}

/** A phrase of the vocabulary, as the indexes of its first and last words. */
export interface Term {
  readonly kind: WordClass;
  readonly first: number;
  readonly last: number;
}

export type Kinds = WordClass | readonly WordClass[];

/** What stands round a sentence. */
export interface Surroundings {
  readonly block: Block["kind"];
  readonly heading: Sentence | undefined;
  /** The sentence that introduces its list, table or code. */
  readonly lead: Sentence | undefined;
  /** The sentences just before it, nearest first. */
  readonly earlier: readonly Sentence[];
  /** Whether it opens its text. */
  readonly opens: boolean;
  /** The length of its whole text. */
  readonly textLength: number;
}

const NONE: readonly Term[] = [];
const firstOf = (term: Term): number => term.first;

/** Words, and the terms among them. Every look-up is a binary search, so a long sentence costs no more per word. */
export class Sentence {
  readonly words: readonly Word[];
  readonly around: Surroundings;
  /** The classes of all its terms. */
  readonly classes = new ClassSet();
  /** The terms of more than one word, in order. */
  readonly #phrases: Term[] = [];
  #index: Map<WordClass, readonly Term[]> | undefined;

  constructor(words: readonly Word[], around: Surroundings) {
    this.words = words;
    this.around = around;
    for (let first = 0; first < words.length; first++) {
      const { classSet, entry } = (words[first] as Word).lexeme;
      if (classSet) this.classes.addAll(classSet);
      let point = entry;
      for (let last = first + 1; point?.continues && last < words.length; last++) {
        point = point.step((words[last] as Word).lexeme.code);
        if (point?.classSet) this.#addPhrase(point.classes, first, last);
      }
    }
  }

  #addPhrase(classes: readonly WordClass[], first: number, last: number): void {
    for (const kind of classes) {
      this.#phrases.push({ kind, first, last });
      this.classes.add(kind);
    }
    for (let at = first; at <= last; at++) {
      const word = this.words[at] as Word;
      word.classes = word.classes.length === 0 ? classes : [...word.classes, ...classes];
    }
  }

  /** Few classes of few sentences interest a judge, so each is indexed when it is first asked for. */
  #termsOf(kind: WordClass): readonly Term[] {
    if (!this.classes.has(kind)) return NONE;
    this.#index ??= new Map();
    const known = this.#index.get(kind);
    if (known) return known;
    const terms: Term[] = [];
    for (let first = 0, next = 0; first < this.words.length; first++) {
      let term = (this.words[first] as Word).lexeme.classes.includes(kind) ? { kind, first, last: first } : undefined;
      // The longest phrase wins.
      for (; next < this.#phrases.length && this.#phrases[next]?.first === first; next++)
        if (this.#phrases[next]?.kind === kind) term = this.#phrases[next];
      if (term) terms.push(term);
    }
    this.#index.set(kind, terms);
    return terms;
  }

  /** The terms of these classes, class by class. */
  all(kinds: Kinds): readonly Term[] {
    if (typeof kinds === "string") return this.#termsOf(kinds);
    const terms: Term[] = [];
    for (const kind of kinds) for (const term of this.#termsOf(kind)) terms.push(term);
    return terms;
  }

  has(kinds: Kinds): boolean {
    return typeof kinds === "string" ? this.classes.has(kinds) : kinds.some((kind) => this.classes.has(kind));
  }

  /** The terms that begin from word `from` to word `to`, in order. */
  between(from: number, to: number, kinds: Kinds): readonly Term[] {
    if (!this.has(kinds)) return NONE;
    if (typeof kinds === "string") {
      const terms = this.#termsOf(kinds);
      return terms.slice(countBelow(terms, from, firstOf), countBelow(terms, to + 1, firstOf));
    }
    const found: Term[] = [];
    for (const kind of kinds) found.push(...this.between(from, to, kind));
    return found.length > 1 ? found.sort((a, b) => a.first - b.first) : found;
  }

  /** The nearest such term that begins within `reach` words after `term`. */
  after(term: Term, kinds: Kinds, reach: number): Term | undefined {
    return this.between(term.last + 1, term.last + reach, kinds)[0];
  }

  before(term: Term, kinds: Kinds, reach: number): Term | undefined {
    const longestPhrase = 8;
    return this.between(term.first - reach - longestPhrase, term.first - 1, kinds).findLast(
      ({ last }) => last < term.first && last >= term.first - reach,
    );
  }

  near(term: Term, kinds: Kinds, reach: number): Term | undefined {
    return this.between(term.first - reach, term.last + reach, kinds)[0];
  }

  /** As `after`, but not past the end of the clause. */
  object(verb: Term, kinds: Kinds, reach: number): Term | undefined {
    const found = this.after(verb, kinds, reach);
    return found && this.between(verb.last + 1, found.first, "pause").length === 0 ? found : undefined;
  }

  is(index: number, kind: WordClass): boolean {
    return this.words[index]?.classes.includes(kind) ?? false;
  }

  isInflected(index: number): boolean {
    return isInflected(this.word(index));
  }

  isQuoted(index: number): boolean {
    return (this.words[index]?.quotedFrom ?? -1) >= 0;
  }

  /** One word in lower case, or the empty string past either end. */
  word(index: number): string {
    return this.words[index]?.lexeme.text ?? "";
  }

  /** The words from index `from` to index `to`, in lower case. */
  text(from: number, to: number): string {
    return this.words
      .slice(Math.max(from, 0), to + 1)
      .map((word) => word.lexeme.text)
      .join(" ");
  }
}
