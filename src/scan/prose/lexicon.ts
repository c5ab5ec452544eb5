import { countBelow } from "../../text/lookup.ts";
import { ClassSet } from "./class-set.ts";
import { ANY_WORD, CLOSE, type Code, END, endOfChoice, endOfGroup, OPEN, OR, UNLISTED } from "./notation.ts";
import { type PhraseTable, phraseTable } from "./phrase-table.ts";
import type { WordClass } from "./vocabulary/index.ts";

type ClassOfPhrases = PhraseTable["classes"][number];

const startOf = ({ starts }: ClassOfPhrases): number => starts[0] as number;

/**
 * A point in the trie of phrases. The whole trie has tens of thousands, and a text visits few, so each is worked out
 * when it is first reached.
 */
export class Entry {
  /** Of the phrases that end here. */
  readonly classes: WordClass[] = [];
  readonly classSet: ClassSet | undefined;
  /** Whether any phrase goes on from here. */
  readonly continues: boolean;
  readonly #phrases: PhraseTable;
  /** Until an entry is needed, the places in the phrases that it stands for. */
  readonly #next = new Map<Code, Entry | number[]>();
  /** A bit for the low five bits of each of those codes, which spares most words the look-up. */
  #sieve = 0;
  readonly #otherwise: Entry | undefined;

  constructor(phrases: PhraseTable, places: readonly number[]) {
    this.#phrases = phrases;
    for (const at of places) this.#follow(at);
    this.classSet = this.classes.length > 0 ? ClassSet.of(this.classes) : undefined;
    this.continues = this.#next.size > 0;
    this.#otherwise = this.next(ANY_WORD);
  }

  /** Where this very stem leads. */
  next(code: Code): Entry | undefined {
    const found = code === UNLISTED ? undefined : this.#next.get(code);
    if (!Array.isArray(found)) return found;
    const entry = new Entry(this.#phrases, found);
    this.#next.set(code, entry);
    return entry;
  }

  /** Where this stem leads, as itself or else as any word. */
  step(code: Code): Entry | undefined {
    return (this.#sieve & (1 << code) ? this.next(code) : undefined) ?? this.#otherwise;
  }

  #follow(at: number): void {
    const { codes, classes } = this.#phrases;
    const code = codes[at] as Code;
    if (code === END) {
      const { kind } = classes[countBelow(classes, at + 1, startOf) - 1] as ClassOfPhrases;
      if (!this.classes.includes(kind)) this.classes.push(kind);
    } else if (code === OPEN) {
      for (let end = at; codes[end] !== CLOSE; end = endOfChoice(codes, end)) this.#follow(end + 1);
    } else if (code === OR) this.#follow(endOfGroup(codes, at) + 1);
    else if (code === CLOSE) this.#follow(at + 1);
    else {
      this.#sieve |= 1 << code;
      const places = this.#next.get(code);
      if (Array.isArray(places)) places.push(at + 1);
      else this.#next.set(code, [at + 1]);
    }
  }
}

interface Lexicon {
  readonly root: Entry;
  readonly stems: ReadonlyMap<string, Code>;
  /** A trie of only these classes' phrases. */
  rootOf(kinds: ClassSet): Entry;
}

function load(): Lexicon {
  const table = phraseTable();
  const stems = new Map<string, Code>();
  for (const key of table.stems) stems.set(key, stems.size + 1);
  const trieOf = (classes: readonly ClassOfPhrases[]): Entry =>
    new Entry(
      table,
      classes.flatMap(({ starts }) => starts),
    );
  return {
    root: trieOf(table.classes),
    stems,
    rootOf: (kinds) => trieOf(table.classes.filter(({ kind }) => kinds.has(kind))),
  };
}

let loaded: Lexicon | undefined;

/** Made on first use, so that a command that reads no prose does not pay for it. */
export function lexicon(): Lexicon {
  loaded ??= load();
  return loaded;
}
