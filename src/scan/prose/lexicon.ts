import { fold } from "./fold.ts";
import { cues } from "./vocabulary/cues.ts";
import { grammar } from "./vocabulary/grammar.ts";
import { languages } from "./vocabulary/languages.ts";
import { fields, stakes } from "./vocabulary/stakes.ts";
import { things } from "./vocabulary/things.ts";
import { verbs } from "./vocabulary/verbs.ts";
import { type Shape, splitPhrase, stem } from "./words.ts";

/*
 * A word class is a list of phrases with commas between them. `(a|b)` is a choice and `[a|b]` an optional choice.
 * Words are compared by stem, so one form stands for its plural, past and participle.
 * `*` is any one word, unless the word continues a phrase of its own.
 */
const vocabulary = { ...grammar, ...verbs, ...things, ...cues, ...languages, ...fields, ...stakes };

export type WordClass = keyof typeof vocabulary | Shape;

/** A point in the trie of phrases: the classes of the phrase that ends here, and the stems that may follow. */
export interface Entry {
  readonly classes: WordClass[];
  next?: Map<string, Entry>;
}

export const ANY_WORD = "*";

let root: Entry | undefined;

/** Built on first use, so that a command that reads no prose does not pay for it. */
export function lexicon(): Entry {
  if (root) return root;
  root = { classes: [] };
  for (const [name, phrases] of Object.entries(vocabulary) as [WordClass, string][]) {
    for (const phrase of fold(phrases).text.split(",")) {
      const parts = phrase.match(/[()[\]|]|[^()[\]|]+/g) ?? [];
      for (const entry of grow([root], parts.reverse())) if (!entry.classes.includes(name)) entry.classes.push(name);
    }
  }
  return root;
}

/** Adds the choices up to the next closing bracket after each of `starts`, and returns where they end. */
function grow(starts: readonly Entry[], reversedParts: string[]): Entry[] {
  const ends: Entry[] = [];
  let current = starts;
  for (let part = reversedParts.pop(); part && part !== ")" && part !== "]"; part = reversedParts.pop()) {
    if (part === "(") current = grow(current, reversedParts);
    else if (part === "[") current = [...current, ...grow(current, reversedParts)];
    else if (part === "|") {
      ends.push(...current);
      current = starts;
    } else {
      const keys = part === ANY_WORD ? [part] : splitPhrase(part).map(stem);
      for (const key of keys) current = current.map((entry) => child(entry, key));
    }
  }
  return [...ends, ...current];
}

function child(entry: Entry, key: string): Entry {
  entry.next ??= new Map();
  const found = entry.next.get(key) ?? { classes: [] };
  entry.next.set(key, found);
  return found;
}
