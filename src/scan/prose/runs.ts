import type { Block } from "./blocks.ts";
import { lexemeOf } from "./lexeme.ts";
import type { Word } from "./sentence.ts";
import { TokenCache } from "./token-cache.ts";
import type { Cursor } from "./tokens.ts";

const LONGEST_QUOTATION = 400;
const ABBREVIATION = /^(?:e\.g|i\.e|etc|vs|cf|\w)$/;

const lexemes = new TokenCache(lexemeOf);

const FULL_STOP = 0x2e;
const isQuoteMark = (code: number): boolean => code === 0x22 || code === 0x27 || code === 0x60;
const isStopMark = (code: number): boolean => code === FULL_STOP || code === 0x21 || code === 0x3f || code === 0x3002;

/** Whether the token is a word, and not a mark that only quotes or stops. */
export function isAtWord({ units, start, end }: Cursor): boolean {
  const first = units[start] as number;
  return end > start + 1 || !(isQuoteMark(first) || isStopMark(first));
}

/** The words of each sentence of a block. A full stop inside a quotation ends nothing. */
export function runsOf(cursor: Cursor, block: Block): Word[][] {
  const runs: Word[][] = [];
  let words: Word[] = [];
  let quoteEnd = -1;
  let quotedFrom = -1;
  cursor.end = block.start;
  while (cursor.next(block.end)) {
    const { text, units, start, end } = cursor;
    const first = units[start] as number;
    if (isQuoteMark(first)) {
      if (start <= quoteEnd) continue;
      quoteEnd = closingQuote(text, start, block.end);
      quotedFrom = words.length;
      continue;
    }
    let stops = end === start + 1 && isStopMark(first);
    if (!stops) {
      const lexeme = lexemes.at(cursor);
      words.push({ lexeme, start, quotedFrom: start < quoteEnd ? quotedFrom : -1, classes: lexeme.classes });
      stops = units[end - 1] === FULL_STOP && !ABBREVIATION.test(lexeme.text);
    }
    if (stops && end > quoteEnd && words.length > 0) {
      runs.push(words);
      words = [];
    }
  }
  if (words.length > 0) runs.push(words);
  return runs;
}

/** An apostrophe inside a word closes nothing, and a mark that is never closed opens nothing. */
function closingQuote(text: string, at: number, limit: number): number {
  const mark = text.charAt(at);
  const rest = text.slice(at + 1, Math.min(limit, at + LONGEST_QUOTATION));
  const length = mark === "'" ? rest.search(/'(?![a-z])/) : rest.indexOf(mark);
  return length < 0 ? -1 : at + 1 + length;
}
