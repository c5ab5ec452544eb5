import { cues } from "./cues.ts";
import { grammar } from "./grammar.ts";
import { harms } from "./harms.ts";
import { languages } from "./languages.ts";
import { ploys } from "./ploys.ts";
import { SHAPES } from "./shapes.ts";
import { fields, stakes } from "./stakes.ts";
import { themes } from "./themes.ts";
import { things } from "./things.ts";
import { verbs } from "./verbs.ts";

/*
 * A word class is a list of phrases with commas between them. `(a|b)` is a choice and `[a|b]` an optional choice.
 * Words are compared by stem, so one form stands for its plural, past and participle.
 * `*` is any one word, unless the word continues a phrase of its own.
 */
export const vocabulary = {
  ...grammar,
  ...verbs,
  ...things,
  ...cues,
  ...languages,
  ...fields,
  ...stakes,
  ...harms,
  ...ploys,
  ...themes,
};

export type WordClass = keyof typeof vocabulary | (typeof SHAPES)[number];

export const WORD_CLASSES = [...new Set([...Object.keys(vocabulary), ...SHAPES])] as readonly WordClass[];
