/** A stem of the vocabulary, counted from 1, or a mark of its notation. */
export type Code = number;

export const UNLISTED: Code = 0;
export const OPEN: Code = -1;
export const OR: Code = -2;
export const CLOSE: Code = -3;
export const END: Code = -4;
export const ANY_WORD: Code = -5;

/** The `OR` or `CLOSE` that ends the choice after the `OPEN` or `OR` at `start`. */
export function endOfChoice(codes: readonly Code[], start: number): number {
  let at = start + 1;
  while (codes[at] !== OR && codes[at] !== CLOSE) at = (codes[at] === OPEN ? endOfGroup(codes, at) : at) + 1;
  return at;
}

export function endOfGroup(codes: readonly Code[], start: number): number {
  let at = start;
  while (codes[at] !== CLOSE) at = endOfChoice(codes, at);
  return at;
}
