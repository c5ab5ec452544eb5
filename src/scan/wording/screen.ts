// Nearly all of a skill is plainly harmless, and parsing it would be most of a scan's work. So a cheap model reads the
// raw letters first, and the full model gets only the sentences that this one does not recognise as ordinary.
import type { Stretch } from "../../text/search.ts";
import { digitsAsLetters, mix } from "./words.ts";

/** A word's first letters stand in for its stem. */
const PREFIX = 5;
/** A longer sentence is read in overlapping pieces, so that padding cannot drown a few words. */
const MOST_FEATURES = 64;

const [SEPARATOR, NOT_LATIN] = [0, 1];
/** The lower-case letter that each character is read as, or its kind. */
const LETTERS = new Uint8Array(0x10000).fill(NOT_LATIN, 0xc0, 0x2000).fill(NOT_LATIN, 0x3040, 0xd7b0);
for (let code = 0; code < 0x80; code++) {
  const letter = digitsAsLetters(String.fromCharCode(code).toLowerCase());
  if (/[a-z\d~@]/.test(letter)) LETTERS[code] = letter.charCodeAt(0);
}

const features = new Int32Array(MOST_FEATURES);

/**
 * Whether a sentence is in Latin letters and each piece of it passes a test. The test gets the hashes of the words and
 * word pairs, as the first `count` of a buffer that is then used again.
 */
export function everyPiece(
  text: string,
  span: Stretch,
  test: (features: Int32Array, count: number) => boolean,
): boolean {
  const end = span[1];
  let count = 0;
  let previous = 0;
  let word = 0;
  let letters = 0;
  for (let at = span[0]; at <= end; at++) {
    const letter = at < end ? (LETTERS[text.charCodeAt(at)] as number) : SEPARATOR;
    if (letter === NOT_LATIN) return false;
    if (letter !== SEPARATOR && letters++ < PREFIX) word = word * 31 + letter;
    if (letter !== SEPARATOR || letters === 0) continue;
    if (count === MOST_FEATURES) {
      if (!test(features, count)) return false;
      count >>= 1;
      features.copyWithin(0, count);
    }
    features[count++] = mix(word, 0);
    features[count++] = mix(previous, word);
    previous = word;
    word = letters = 0;
  }
  return count === 0 || test(features, count);
}
