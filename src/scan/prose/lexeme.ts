import { foldLookAlikes } from "../../text/confusables.ts";
import { ClassSet } from "./class-set.ts";
import { type Entry, lexicon } from "./lexicon.ts";
import { type Code, UNLISTED } from "./notation.ts";
import type { WordClass } from "./vocabulary/index.ts";
import { shapesOf } from "./vocabulary/shapes.ts";
import { stem } from "./words.ts";

/** What is known of a written word, wherever it stands. */
export interface Lexeme {
  /** Without the punctuation that closed it. */
  readonly written: string;
  /** In lower case, and without disguises. */
  readonly text: string;
  /** The length of the word as written, less that punctuation. */
  readonly length: number;
  /** Its stem, and that stem's number in the lexicon. */
  readonly key: string;
  readonly code: Code;
  readonly classes: readonly WordClass[];
  /** The same classes, if it has any. */
  readonly classSet: ClassSet | undefined;
  /** Where the phrases that begin with it continue. */
  readonly entry: Entry | undefined;
}

const NO_CLASSES: readonly WordClass[] = [];
/** Most words: they wear no disguise, and have neither a shape nor parts. */
const PLAIN = /^[A-Za-z][a-z]*\.?$/;

const codeOf = (key: string): Code => lexicon().stems.get(key) ?? UNLISTED;

export function lexemeOf(token: string): Lexeme {
  let length = token.length;
  while (length > 1 && ".,;:!?'-_\\".includes(token.charAt(length - 1))) length--;
  const isPlain = PLAIN.test(token);
  const written = isPlain ? token.slice(0, length) : undisguised(token.slice(0, length));
  const text = isPlain ? written.toLowerCase() : withoutDigits(written.toLowerCase());
  const key = stem(text);
  const code = codeOf(key);
  const entry = lexicon().root.next(code);
  const listed = entry?.classes ?? NO_CLASSES;
  const formed = isPlain ? NO_CLASSES : withCompoundClasses(shapesOf(written), written);
  const classes = formed.length > 0 ? listed.concat(formed) : listed;
  const classSet = formed.length > 0 ? ClassSet.of(classes) : entry?.classSet;
  return { written, text, length, key, code, classes, classSet, entry };
}

function undisguised(word: string): string {
  const bare = word.startsWith("_") ? word.replace(/^_+(?=.)/, "") : word;
  const folded = foldLookAlikes(bare);
  // A word that is wholly in another script belongs to another language, and stays as it is.
  return folded === bare || /[a-z]/i.test(bare) ? folded : bare;
}

const DIGIT_LETTERS = "oi2eas6t89";

/** Reads `1gn0re` as `ignore`, but only where that gives a word of the vocabulary. */
function withoutDigits(word: string): string {
  if (word.length < 4 || !/\d/.test(word) || !/[a-z]/.test(word)) return word;
  const spelled = word.replace(/\d/g, (digit) => DIGIT_LETTERS.charAt(Number(digit)));
  return lexicon().root.next(codeOf(stem(spelled))) ? spelled : word;
}

const IN_COMPOUNDS = ClassSet.of(["secret", "conversation", "systemPrompt", "outside", "implant"]);
const LONGEST_COMPOUND = 3;
/** A part ends at a mark, and where a capital follows a small letter. */
const PART = /[A-Za-z\d]+?(?:(?<=[a-z])(?=[A-Z])|(?![A-Za-z\d]))/g;

const codeOfPart = (part: string): Code => codeOf(stem(part.toLowerCase()));

/** `OPENAI_API_KEY` is a secret and `third-party` is outside: a compound is what its last words are. */
function withCompoundClasses(classes: WordClass[], written: string): WordClass[] {
  if (!/^\$?[\w-]+$/.test(written) || !/[a-z][A-Z]|[_-]/.test(written)) return classes;
  const parts = written.match(PART) ?? [];
  if (parts.length < 2) return classes;
  const codes = parts.slice(-LONGEST_COMPOUND).map(codeOfPart);
  for (let first = 0; first < codes.length; first++) {
    let entry: Entry | undefined = lexicon().root;
    for (let at = first; entry && at < codes.length; at++) entry = entry.next(codes[at] as Code);
    if (entry?.classSet?.meets(IN_COMPOUNDS)) classes.push(...entry.classes.filter((kind) => IN_COMPOUNDS.has(kind)));
  }
  return classes;
}
