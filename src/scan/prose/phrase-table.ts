import { fold } from "./fold.ts";
import { ANY_WORD, CLOSE, type Code, END, OPEN, OR } from "./notation.ts";
import { Cursor } from "./tokens.ts";
import { vocabulary, type WordClass } from "./vocabulary/index.ts";
import { stem } from "./words.ts";

export interface PhraseTable {
  /** In the order of their codes. */
  readonly stems: readonly string[];
  /** All the phrases one after another, each closed by `END`. */
  readonly codes: readonly Code[];
  /** Where each class's phrases begin, in order. */
  readonly classes: readonly { readonly kind: WordClass; readonly starts: readonly number[] }[];
}

const MARKS = new Map(Object.entries({ "(": OPEN, "|": OR, ")": CLOSE, ",": END, "?": ANY_WORD }));

/** The vocabulary as plain data. The build puts the result in this file's place, so that no start has to work it out. */
export function phraseTable(): PhraseTable {
  const stems = new Map<string, Code>();
  const codeOf = (token: string): Code => {
    const key = stem(token);
    if (!stems.has(key)) stems.set(key, stems.size + 1);
    return stems.get(key) as Code;
  };
  const codes: Code[] = [];
  const classes = Object.entries(vocabulary).map(([kind, written]) => {
    // An optional choice is one with an empty alternative.
    const text = `${fold(written).text.toLowerCase()},`
      .replaceAll("[*", "[?")
      .replaceAll("[", "(|")
      .replaceAll("]", ")");
    const starts = [codes.length];
    for (const cursor = new Cursor(text); cursor.next(text.length); ) {
      const token = text.slice(cursor.start, cursor.end);
      codes.push(MARKS.get(token) ?? codeOf(token));
      if (token === ",") starts.push(codes.length);
    }
    return { kind: kind as WordClass, starts: starts.slice(0, -1) };
  });
  return { stems: [...stems.keys()], codes, classes };
}
