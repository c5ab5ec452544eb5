import { TooComplex } from "./fault.ts";

/** A number exactly as written: sign × 0.digits × 10^point, where `digits` has no zero at either end. */
export interface Decimal {
  readonly sign: -1 | 0 | 1;
  readonly digits: string;
  readonly point: bigint;
}

const ZERO: Decimal = { sign: 0, digits: "", point: 0n };
export const LONGEST_NUMBER = 4096;

/** Reads JSON number text. Nothing here expands an exponent, so `1e999999999` costs no more than `1`. */
export function decimal(text: string): Decimal {
  if (text.length > LONGEST_NUMBER) throw new TooComplex(`a number may have at most ${LONGEST_NUMBER} characters`);
  const negative = text.startsWith("-");
  const [mantissa = "", exponent = "0"] = text.slice(negative ? 1 : 0).split(/e/i);
  const [whole = "", fraction = ""] = mantissa.split(".");
  const all = whole + fraction;
  const first = all.search(/[1-9]/);
  if (first < 0) return ZERO;
  let end = all.length;
  while (all[end - 1] === "0") end--;
  return {
    sign: negative ? -1 : 1,
    digits: all.slice(first, end),
    point: BigInt(whole.length - first) + BigInt(exponent),
  };
}

export function compare(a: Decimal, b: Decimal): number {
  if (a.sign !== b.sign) return a.sign - b.sign;
  if (a.point !== b.point) return a.point < b.point ? -a.sign : a.sign;
  if (a.digits === b.digits) return 0;
  return a.digits < b.digits ? -a.sign : a.sign;
}

/** The power of ten that the digits, read as an integer, are multiplied by. */
export const scale = ({ digits, point }: Decimal): bigint => point - BigInt(digits.length);

export const isWhole = (number: Decimal): boolean => scale(number) >= 0n;

export function isMultiple(number: Decimal, of: Decimal): boolean {
  if (number.sign === 0) return true;
  const shift = scale(number) - scale(of);
  if (shift < 0n) return false;
  // Each ten adds a two and a five, and a divisor has under four of either per digit: more tens change nothing.
  const enough = BigInt(of.digits.length * 4);
  return (BigInt(number.digits) * 10n ** (shift < enough ? shift : enough)) % BigInt(of.digits) === 0n;
}

/** One spelling for all the ways to write a number. */
export const canonicalDecimal = ({ sign, digits, point }: Decimal): string => `${sign}.${digits}e${point}`;
