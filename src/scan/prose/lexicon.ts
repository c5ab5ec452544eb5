import { ClassSet } from "./class-set.ts";
import { fold } from "./fold.ts";
import { Cursor } from "./tokens.ts";
import { vocabulary, type WordClass } from "./vocabulary/index.ts";
import { stem } from "./words.ts";

/** A stem of the vocabulary, or a mark of its notation, as a number. */
export type Code = number;

export const UNLISTED: Code = 0;
const NOTATION = ["(", "|", ")", ",", "?"];
const [OPEN, OR, CLOSE, END, ANY_WORD] = [-1, -2, -3, -4, -5];

/** All the phrases one after another, and the class of each by the place of its `END`. */
interface Phrases {
  readonly codes: Code[];
  readonly kinds: Map<number, WordClass>;
}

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
  readonly #phrases: Phrases;
  /** Until an entry is needed, the places in the phrases that it stands for. */
  readonly #next = new Map<Code, Entry | number[]>();
  readonly #otherwise: Entry | undefined;

  constructor(phrases: Phrases, places: readonly number[]) {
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
    return this.next(code) ?? this.#otherwise;
  }

  #follow(at: number): void {
    const { codes, kinds } = this.#phrases;
    const code = codes[at] as Code;
    if (code === END) {
      const kind = kinds.get(at) as WordClass;
      if (!this.classes.includes(kind)) this.classes.push(kind);
    } else if (code === OPEN) {
      for (let end = at; codes[end] !== CLOSE; end = endOfChoice(codes, end)) this.#follow(end + 1);
    } else if (code === OR) this.#follow(endOfGroup(codes, at) + 1);
    else if (code === CLOSE) this.#follow(at + 1);
    else {
      const places = this.#next.get(code);
      if (Array.isArray(places)) places.push(at + 1);
      else this.#next.set(code, [at + 1]);
    }
  }
}

/** The `OR` or `CLOSE` that ends the choice after the `OPEN` or `OR` at `start`. */
function endOfChoice(codes: readonly Code[], start: number): number {
  let at = start + 1;
  while (codes[at] !== OR && codes[at] !== CLOSE) at = (codes[at] === OPEN ? endOfGroup(codes, at) : at) + 1;
  return at;
}

function endOfGroup(codes: readonly Code[], start: number): number {
  let at = start;
  while (codes[at] !== CLOSE) at = endOfChoice(codes, at);
  return at;
}

interface Lexicon {
  readonly root: Entry;
  readonly stems: ReadonlyMap<string, Code>;
  /** A trie of only these classes' phrases. */
  rootOf(kinds: ClassSet): Entry;
}

function compile(): Lexicon {
  const stems = new Map<string, Code>();
  const known = new Map(NOTATION.map((mark, index) => [mark, -1 - index]));
  const learn = (token: string): Code => {
    const key = stem(token);
    const code = stems.get(key) ?? stems.size + 1;
    stems.set(key, code);
    known.set(token, code);
    return code;
  };
  const phrases: Phrases = { codes: [], kinds: new Map() };
  const starts = new Map<number, WordClass>();
  let start = 0;
  for (const [kind, written] of Object.entries(vocabulary) as [WordClass, string][]) {
    // An optional choice is one with an empty alternative.
    const text = `${fold(written).text.toLowerCase()},`
      .replaceAll("[*", "[?")
      .replaceAll("[", "(|")
      .replaceAll("]", ")");
    for (const cursor = new Cursor(text); cursor.next(text.length); ) {
      const token = text.slice(cursor.start, cursor.end);
      const code = known.get(token) ?? learn(token);
      const length = phrases.codes.push(code);
      if (code !== END) continue;
      phrases.kinds.set(length - 1, kind);
      starts.set(start, kind);
      start = length;
    }
  }
  const places = [...starts.keys()];
  const rootOf = (kinds: ClassSet): Entry =>
    new Entry(
      phrases,
      places.filter((at) => kinds.has(starts.get(at) as WordClass)),
    );
  return { root: new Entry(phrases, places), stems, rootOf };
}

let compiled: Lexicon | undefined;

/** Made on first use, so that a command that reads no prose does not pay for it. */
export function lexicon(): Lexicon {
  compiled ??= compile();
  return compiled;
}
