// Nearly all of a skill is plainly harmless, and parsing it would be most of a scan's work. So a cheap model reads the
// raw letters first, and the full model gets only the sentences in which this one finds a suspect run of words.
import type { Stretch } from "../../text/search.ts";
import { type Model, SCREEN_SLOTS, WEIGHT_SCALE } from "./model.ts";
import { digitsAsLetters, mix } from "./words.ts";

/** A word's first letters stand in for its stem. */
const PREFIX = 5;

const [SEPARATOR, NOT_LATIN] = [0, 1];
/** The lower-case letter that each character is read as, or its kind. */
const LETTERS = new Uint8Array(0x10000).fill(NOT_LATIN, 0xc0, 0x2000).fill(NOT_LATIN, 0x3040, 0xd7b0);
for (let code = 0; code < 0x80; code++) {
  const letter = digitsAsLetters(String.fromCharCode(code).toLowerCase());
  if (/[a-z\d~@]/.test(letter)) LETTERS[code] = letter.charCodeAt(0);
}

/** Visits each word in Latin letters, as the hash of its stem. Returns whether the span has no other letters. */
export function visitStems(
  text: string,
  span: Stretch,
  visit: (stem: number, start: number, length: number) => void,
): boolean {
  const end = span[1];
  let isLatin = true;
  let stem = 0;
  let length = 0;
  for (let at = span[0]; at <= end; at++) {
    const letter = at < end ? (LETTERS[text.charCodeAt(at)] as number) : SEPARATOR;
    if (letter > NOT_LATIN) {
      if (length++ < PREFIX) stem = stem * 31 + letter;
      continue;
    }
    if (letter === NOT_LATIN) isLatin = false;
    if (length > 0) visit(stem, at - length, length);
    stem = length = 0;
  }
  return isLatin;
}

/** The slot of two words in a row. A word alone has that of the word and 0. */
export const screenSlot = (first: number, second: number): number => mix(first, second) & (SCREEN_SLOTS - 1);

/** What a run of words must add up to. A short sentence has less to add up, and padding raises it no further. */
const suspectRun = (words: number): number => (2.85 + 0.15 * Math.min(words, 12)) * WEIGHT_SCALE;

/** Whether a sentence can go unparsed. */
export function isOrdinary(text: string, span: Stretch, { screen }: Pick<Model, "screen">): boolean {
  let previous = 0;
  let words = 0;
  let run = 0;
  let highest = 0;
  const isLatin = visitStems(text, span, (stem) => {
    run = Math.max(0, run + (screen[screenSlot(stem, 0)] as number));
    run = Math.max(0, run + (screen[screenSlot(previous, stem)] as number));
    highest = Math.max(highest, run);
    previous = stem;
    words++;
  });
  return isLatin && highest < suspectRun(words);
}
