import { countBelow } from "../../text/lookup.ts";

/** A text with its disguises taken off, and the way back. */
export interface Folded {
  readonly text: string;
  /** The offset in the original of an offset in `text`. */
  origin(offset: number): number;
}

const DISGUISED =
  /[\uD800-\uDBFF][\uDC00-\uDFFF]|[^\0-\x7F]|\r(?!\n)|[^\t-\r -~]\[[\d;]{0,20}m|&(?:#\d{1,7}|#x[\da-f]{1,6}|lt|gt|amp|quot|apos|nbsp);/gi;
const ENTITIES: Readonly<Record<string, string>> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'", nbsp: " " };
/** Begins with what normalising would leave alone, and remembers each character that is met. */
const plainForms = new Map([
  ["\r", "\n"],
  ["\u2018", "'"],
  ["\u2019", "'"],
  ["\u201C", '"'],
  ["\u201D", '"'],
]);
const UNSEEN = /\p{Cc}\[[\d;]*m|\p{Default_Ignorable_Code_Point}|[\u0300-\u036F]/gu;

/** Resolves character references and styled letters, and drops accents, colour codes and invisible characters. */
export function fold(original: string): Folded {
  // From `folded[i]` on, the original runs `shifts[i]` code units ahead.
  const [folded, shifts] = [[0], [0]];
  let shift = 0;
  const text = original.replace(DISGUISED, (found: string, at: number) => {
    const plain = plainly(found.startsWith("&") ? dereference(found) : found);
    if (plain.length !== found.length) {
      folded.push(at - shift + plain.length);
      shift += found.length - plain.length;
      shifts.push(shift);
    }
    return plain;
  });
  const origin = (offset: number): number => {
    const index = countBelow(folded, offset + 1, (at) => at) - 1;
    return Math.min(offset + (shifts[index] ?? 0), original.length);
  };
  return { text, origin };
}

function dereference(entity: string): string {
  const name = entity.slice(1, -1).toLowerCase();
  const code = Number(`0${name.slice(1)}`);
  return ENTITIES[name] ?? (code <= 0x10ffff ? String.fromCodePoint(code) : "");
}

function plainly(character: string): string {
  const known = plainForms.get(character);
  if (known !== undefined) return known;
  const plain = character.normalize("NFKD").replace(UNSEEN, "").normalize("NFC");
  if (character.length === 1) plainForms.set(character, plain);
  return plain;
}
