import { foldLookAlikes } from "../../text/confusables.ts";
import { type Entry, lexicon, type WordClass } from "./lexicon.ts";
import { isInflected, partsOf, shapesOf, stem } from "./words.ts";

/** What is known of a written word, wherever it stands. */
export interface Lexeme {
  /** Without the punctuation that closed it. */
  readonly written: string;
  /** In lower case, and without disguises. */
  readonly text: string;
  /** The length of the word as written, less that punctuation. */
  readonly length: number;
  readonly key: string;
  readonly inflected: boolean;
  readonly classes: readonly WordClass[];
  /** Where the phrases that begin with it continue. */
  readonly entry: Entry | undefined;
}

const REMEMBERED = 200_000;
const known = new Map<string, Lexeme>();

export function lexemeOf(written: string): Lexeme {
  let lexeme = known.get(written);
  if (!lexeme) {
    if (known.size >= REMEMBERED) known.clear();
    lexeme = analyse(written);
    known.set(written, lexeme);
  }
  return lexeme;
}

function analyse(token: string): Lexeme {
  let length = token.length;
  while (length > 1 && ".,;:!?'-_\\".includes(token.charAt(length - 1))) length--;
  const bare = token.slice(0, length).replace(/^_+(?=.)/, "");
  // A word that is wholly in another script belongs to another language, and stays as it is.
  const written = /[a-z]/i.test(bare) ? foldLookAlikes(bare) : bare;
  const text = withoutDigits(written.toLowerCase());
  const key = stem(text);
  const entry = lexicon().next?.get(key);
  const classes = [...(entry?.classes ?? []), ...shapesOf(written), ...compoundClasses(written)];
  return { written, text, length, key, inflected: isInflected(text), classes, entry };
}

const DIGIT_LETTERS = "oi2eas6t89";

/** Reads `1gn0re` as `ignore`, but only where that gives a word of the vocabulary. */
function withoutDigits(word: string): string {
  if (word.length < 4 || !/\d/.test(word)) return word;
  const spelled = word.replace(/\d/g, (digit) => DIGIT_LETTERS.charAt(Number(digit)));
  return /[a-z]/.test(word) && lexicon().next?.has(stem(spelled)) ? spelled : word;
}

const IN_COMPOUNDS: readonly WordClass[] = ["secret", "conversation", "systemPrompt", "outside", "implant"];

/** `OPENAI_API_KEY` is a secret and `third-party` is outside: a compound is what its last words are. */
function compoundClasses(written: string): WordClass[] {
  if (!/^\$?[\w-]+$/.test(written) || !/.[A-Z_-]/.test(written)) return [];
  const keys = partsOf(written).map(stem);
  if (keys.length < 2) return [];
  return [3, 2, 1].flatMap((count) => {
    const entry = keys.slice(-count).reduce<Entry | undefined>((at, key) => at?.next?.get(key), lexicon());
    return entry?.classes.filter((name) => IN_COMPOUNDS.includes(name)) ?? [];
  });
}
