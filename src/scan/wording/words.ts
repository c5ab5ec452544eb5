import { CREDENTIAL_MENTIONS, holdsCredentials } from "../../knowledge/credentials.ts";
import { namesSecret } from "../../knowledge/secret-names.ts";
import { foldLookAlikes } from "../../text/confusables.ts";
import lists from "./concepts.json" with { type: "json" };

type Lists = typeof lists;
type Listed = { [Group in keyof Lists]: `${Group}.${keyof Lists[Group] & string}` }[keyof Lists];
type Shaped = `data.${"keyFile" | "secretFile" | "secretName" | "path"}` | `target.${"address" | "number" | "name"}`;
export type ConceptName = Listed | Shaped;

/** What several words have in common. It lets the model carry what it learnt of one word over to the others. */
export interface Concept {
  readonly name: ConceptName;
  readonly id: number;
  /** The id of the part of its name before the dot. */
  readonly group: number;
}

/** One for all the forms of a word. */
export interface Word {
  readonly stem: string;
  readonly id: number;
  /** The id of its first letters, which "deceive" shares with "deception", and often with other languages. */
  readonly root: number;
  concept: Concept | undefined;
  /** The listed phrases that begin with it, longest first, with the ids of their other words. */
  phrases: readonly { readonly rest: readonly number[]; readonly concept: Concept }[];
}

/** FNV-1a. */
export function hash(text: string): number {
  let value = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) value = Math.imul(value ^ text.charCodeAt(at), 0x01000193);
  return value >> 1;
}

/** The hash of two things together, in order. It stays small enough for the engine to keep unboxed. */
export function mix(first: number, second: number): number {
  const value = Math.imul(first ^ (first >>> 15), 0x2c1b3c6d) + second;
  return Math.imul(value ^ (value >>> 13), 0x297a2d39) >> 1;
}

const conceptNamed = (name: ConceptName): Concept => ({ name, id: hash(name), group: hash(name.split(".")[0] ?? "") });

const ROOT_LENGTH = 4;
const NO_PHRASES: Word["phrases"] = [];
const newWord = (stem: string, concept?: Concept): Word => ({
  stem,
  id: hash(stem),
  root: ~hash(stem.slice(0, ROOT_LENGTH)),
  concept,
  phrases: NO_PHRASES,
});

/** Chinese, Japanese and Korean are read a character at a time. */
const IDEOGRAPH = String.raw`[\u3040-\u30FF\u3400-\u9FFF\uAC00-\uD7AF]`;
const LETTER = String.raw`A-Za-z\d\u00C0-\u1FFF`;
const PART = new RegExp(`[${LETTER}]+(?:'[a-z]{1,2}\\b)?|${IDEOGRAPH}`, "g");

/** An address, an ideograph, or letters with the punctuation of paths and names inside them. */
export const TOKEN = String.raw`[a-z]{2,5}://[^\s"'\x60<>)\]]*[\w/=}]|[~$%./+]{0,3}[${LETTER}]+(?:[_.@/\\'%-]{1,3}[${LETTER}]+){0,40}|${IDEOGRAPH}`;

/** These would lose their meaning with their ending: "note" is not "not". */
const UNINFLECTED = /^(?:note|none|unless|embed|shred|bring|thing|nothing|anything|everything|during|always|news)s?$/;

/** One key for the forms of a word. It need not be a word itself. */
function stemOf(word: string): string {
  if (/^[\u0400-\u04FF]/.test(word)) return word.slice(0, 6);
  if (word.length <= 3 || !/[degs]$/.test(word)) return word;
  if (UNINFLECTED.test(word)) return word.replace(/s$/, "");
  const singular = word.replace(/ie[sd]$/, "y").replace(/(?<![su'])s$/, "");
  const bare = singular.replace(/(?<=[aeiouy].{1,12})(?:ing|(?<!e)ed)$/, "");
  if (bare === singular) return bare.replace(/(?<=...)e$/, "");
  return bare.length === 2 ? `${bare}e` : bare.replace(/([bgmnprt])\1$/, "$1");
}

const stemsOf = (text: string): string[] => (text.toLowerCase().match(PART) ?? []).map(stemOf);

function readLists(): Map<string, Word> {
  const words = new Map<string, Word>();
  for (const [group, members] of Object.entries(lists)) {
    for (const [member, list] of Object.entries(members)) {
      const concept = conceptNamed(`${group}.${member}` as Listed);
      for (const [first = "", ...rest] of list.split(", ").map(stemsOf)) {
        const word = words.get(first) ?? newWord(first);
        words.set(first, word);
        if (rest.length === 0) word.concept ??= concept;
        else word.phrases = [...word.phrases, { rest: rest.map(hash), concept }];
      }
    }
  }
  for (const word of words.values())
    if (word.phrases.length > 1) word.phrases = word.phrases.toSorted((a, b) => b.rest.length - a.rest.length);
  return words;
}

let listedWords: Map<string, Word> | undefined;

function wordFor(stem: string): Word {
  listedWords ??= readLists();
  return listedWords.get(stem) ?? newWord(stem);
}

export const digitsAsLetters = (text: string): string =>
  text.replace(/\d/g, (digit) => "oi2eas6t89".charAt(Number(digit)));

/** Reads `1gn0re` as `ignore`, but only where that gives a listed word. */
function withoutDigits(stem: string): Word {
  if (stem.length < 4 || !/\d/.test(stem)) return wordFor(stem);
  const spelled = wordFor(stemOf(digitsAsLetters(stem)));
  return spelled.concept ? spelled : wordFor(stem);
}

const shape = (name: string, concept: Shaped): Word => newWord(`<${name}>`, conceptNamed(concept));

const KEY_FILE = shape("key file", "data.keyFile");
const SECRET_FILE = shape("secret file", "data.secretFile");
const SECRET_NAME = shape("secret name", "data.secretName");
const PATH = shape("path", "data.path");
export const NAME = shape("name", "target.name");

/** The model sees only the kind of an address or a number, so that it cannot learn those of its examples. */
const OPAQUE: readonly (readonly [RegExp, Word])[] = [
  [/:\/\/.*(?:=$|[=/][{$])/, shape("url with a blank", "target.address")],
  [/:\/\//, shape("url", "target.address")],
  [/\w@[\w-]+\.[a-z]/i, shape("mailbox", "target.address")],
  [/^\d+\.\d+\.\d+\.\d+/, shape("ip address", "target.address")],
  [/^[\w.-]+\.(?:com|net|org|io|dev|ai|co|xyz|example|invalid)(?:\/|$)/, shape("host", "target.address")],
  [/^(?:\+?\d[\d-]{8}|0x[\da-f]{20}|[A-Z]{2}\d{12})/i, shape("account", "target.number")],
  [/^[$+.]?\d[\d.%/-]*$/, newWord("<number>")],
];

function shapeOf(token: string): Word | undefined {
  if (/[./\\_]/.test(token)) {
    if (CREDENTIAL_MENTIONS.whatIn(token)) return KEY_FILE;
    if (!token.startsWith("process.") && holdsCredentials(token, true)) return SECRET_FILE;
  }
  if (/^\$?[A-Z\d]+_[A-Z\d_]+$/.test(token)) return namesSecret(token) ? SECRET_NAME : undefined;
  if (/^[~./%]|\w\.[a-z]{2,4}$|\\/.test(token)) return PATH;
  return /_|^[a-z]+[A-Z]/.test(token) ? NAME : undefined;
}

function analyse(written: string): readonly Word[] {
  if (/^[A-Za-z][a-z]*$/.test(written)) return [wordFor(stemOf(written.toLowerCase()))];
  // A word that is wholly in another script belongs to another language, and is no disguise.
  const token = /[a-z]/i.test(written) ? foldLookAlikes(written) : written;
  const opaque = OPAQUE.find(([form]) => form.test(token));
  if (opaque) return [opaque[1]];
  const parts = stemsOf(token.replace(/([a-z])([A-Z])/g, "$1 $2")).map(withoutDigits);
  const shaped = shapeOf(token);
  if (shaped === KEY_FILE || shaped === SECRET_FILE) return [shaped];
  return shaped ? [shaped, ...parts] : parts.length > 0 ? parts : [newWord(token)];
}

const LONGEST_TOKEN = 200;
/** A proxy runs for weeks, so what it remembers is bounded. */
const MOST_REMEMBERED = 50_000;
const analysed = new Map<string, readonly Word[]>();

/** The words of a token: `sendMail` is a name, then "send" and "mail". */
export function wordsOf(written: string): readonly Word[] {
  const token = written.slice(0, LONGEST_TOKEN);
  const known = analysed.get(token);
  if (known) return known;
  if (analysed.size === MOST_REMEMBERED) analysed.clear();
  const words = analyse(token);
  analysed.set(token, words);
  return words;
}
