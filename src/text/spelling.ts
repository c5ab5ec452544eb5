import { distance } from "fastest-levenshtein";

/** Case and separators are the commonest slips: `sendEmail` for `send_email`. */
const folded = (name: string): string => name.toLowerCase().replace(/[-_. ]/g, "");
const withoutDigits = (name: string): string => name.replace(/\d/g, "");
const sortedLetters = (name: string): string => [...name].sort().join("");

/**
 * Whether one name is the other with its case or separators changed, two letters swapped, or one added or dropped.
 * Names that differ in their digits, such as `db1` and `db2`, are taken to be different on purpose.
 */
export function isSlip(written: string, meant: string): boolean {
  const [a, b] = [folded(written), folded(meant)];
  if (a === b) return written !== meant;
  if (withoutDigits(a) === withoutDigits(b) || Math.abs(a.length - b.length) > 1) return false;
  if (a.length === b.length) return distance(a, b) === 2 && sortedLetters(a) === sortedLetters(b);
  return Math.max(a.length, b.length) > 3 && distance(a, b) === 1;
}

/** A slip, or one wrong letter. The first letter does not count, since it tells `get` from `set`. */
export function isMisspelling(written: string, meant: string): boolean {
  const [a, b] = [folded(written), folded(meant)];
  const oneWrongLetter = a.length === b.length && a[0] === b[0] && distance(a, b) === 1;
  return isSlip(written, meant) || (oneWrongLetter && withoutDigits(a) !== withoutDigits(b));
}
