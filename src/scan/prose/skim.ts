import type { Block } from "./blocks.ts";
import { WAKE_IN_SKILLS } from "./judges/index.ts";
import { lexemeOf } from "./lexeme.ts";
import { type Code, type Entry, lexicon } from "./lexicon.ts";
import { isAtWord } from "./runs.ts";
import { TokenCache } from "./token-cache.ts";
import type { Cursor } from "./tokens.ts";

/** Stands for a word that wakes a judge by itself. */
const WAKES = -1;

/** By a word's code, where the waking phrases that begin with it continue. */
let openings: readonly (Entry | undefined)[] | undefined;

function openingsByCode(): readonly (Entry | undefined)[] {
  const root = lexicon().rootOf(WAKE_IN_SKILLS);
  return Array.from({ length: lexicon().stems.size + 1 }, (_, code) => root.next(code));
}

const codes = new TokenCache((token): Code => {
  const { classSet, code } = lexemeOf(token);
  return classSet?.meets(WAKE_IN_SKILLS) ? WAKES : code;
});

/** The phrases that have begun. */
const open: Entry[] = [];

/**
 * False only if no sentence of a skill's block can wake a judge, which holds for most blocks. It looks for the same
 * phrases as a full reading, across the ends of sentences too, and builds nothing on the way.
 */
export function mayWakeJudge(cursor: Cursor, block: Block): boolean {
  openings ??= openingsByCode();
  let count = 0;
  for (cursor.end = block.start; cursor.next(block.end); ) {
    if (!isAtWord(cursor)) continue;
    const code = codes.at(cursor);
    if (code === WAKES) return true;
    let kept = 0;
    for (let at = 0; at < count; at++) {
      const entry = (open[at] as Entry).step(code);
      if (entry?.classSet) return true;
      if (entry) open[kept++] = entry;
    }
    const opened = openings[code];
    if (opened) open[kept++] = opened;
    count = kept;
  }
  return false;
}
