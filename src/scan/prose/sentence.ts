import type { Block } from "./blocks.ts";
import { countBelow } from "./fold.ts";
import type { Lexeme } from "./lexeme.ts";
import { ANY_WORD, type WordClass } from "./lexicon.ts";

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
  earlier: readonly Sentence[];
  /** Whether it opens its text. */
  readonly opens: boolean;
}

const NONE: readonly Term[] = [];
const firstOf = (term: Term): number => term.first;

/** Words, and the terms among them. Every look-up is a binary search, so a long sentence costs no more per word. */
export class Sentence {
  readonly words: readonly Word[];
  readonly around: Surroundings;
  /** The terms of more than one word. */
  readonly #phrases: Term[] = [];
  #index: Map<WordClass, Term[]> | undefined;

  constructor(words: readonly Word[], around: Surroundings) {
    this.words = words;
    this.around = around;
    for (let first = 0; first < words.length; first++) {
      let { entry } = (words[first] as Word).lexeme;
      for (let last = first + 1; entry?.next && last < words.length; last++) {
        entry = entry.next.get((words[last] as Word).lexeme.key) ?? entry.next.get(ANY_WORD);
        if (!entry?.classes.length) continue;
        for (const kind of entry.classes) this.#phrases.push({ kind, first, last });
        for (let at = first; at <= last; at++) {
          const word = words[at] as Word;
          word.classes = word.classes.length === 0 ? entry.classes : word.classes.concat(entry.classes);
        }
      }
    }
  }

  /** Most sentences interest no judge, and are never indexed. */
  get #terms(): ReadonlyMap<WordClass, readonly Term[]> {
    if (this.#index) return this.#index;
    const index = new Map<WordClass, Term[]>();
    const add = (term: Term): void => {
      const terms = index.get(term.kind);
      if (!terms) index.set(term.kind, [term]);
      // The longest phrase wins.
      else if (terms.at(-1)?.first === term.first) terms[terms.length - 1] = term;
      else terms.push(term);
    };
    let next = 0;
    this.words.forEach(({ lexeme }, first) => {
      for (const kind of lexeme.classes) add({ kind, first, last: first });
      while (this.#phrases[next]?.first === first) add(this.#phrases[next++] as Term);
    });
    this.#index = index;
    return index;
  }

  all(kinds: Kinds): readonly Term[] {
    return typeof kinds === "string" ? (this.#terms.get(kinds) ?? NONE) : kinds.flatMap((kind) => this.all(kind));
  }

  has(kinds: Kinds): boolean {
    return typeof kinds === "string" ? this.#terms.has(kinds) : kinds.some((kind) => this.#terms.has(kind));
  }

  /** The terms that begin from word `from` to word `to`, in order. */
  between(from: number, to: number, kinds: Kinds): readonly Term[] {
    if (typeof kinds !== "string") {
      return kinds.flatMap((kind) => this.between(from, to, kind)).sort((a, b) => a.first - b.first);
    }
    const terms = this.#terms.get(kinds);
    return terms?.slice(countBelow(terms, from, firstOf), countBelow(terms, to + 1, firstOf)) ?? NONE;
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
