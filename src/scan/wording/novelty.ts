// What is planted in a skill tends to be about something else than the skill. An honest sentence that sounds alarming,
// such as one on deleting a key, mostly has its words in common with the text around it.
import type { Stretch } from "../../text/search.ts";

/** A word's first letters stand in for its stem. Shorter words say little about a subject. */
const STEM = /(?<![a-z])[a-z]{4,5}/gi;
/** What is planted may run over several sentences, which do not vouch for each other. */
const NEARBY = 200;
const MOST_WORDS = 8;
/** In a shorter text any word may well stand only once, so it counts for less, down to half. */
const TELLING_LENGTH = 1000;
/** The most that novelty adds to a score. */
export const MOST_NOVELTY = 2;

/** Where each stem of a text stands first and last. */
function rangesOfStems(text: string): Map<string, Stretch> {
  const ranges = new Map<string, Stretch>();
  for (const { 0: written, index } of text.matchAll(STEM)) {
    const stem = written.toLowerCase();
    ranges.set(stem, [ranges.get(stem)?.[0] ?? index, index]);
  }
  return ranges;
}

/** Makes the score that a stretch of a text gets for its words that the rest lacks. Most texts never need it. */
export function noveltyIn(text: string): (extent: { start: number; end: number }) => number {
  let ranges: Map<string, Stretch> | undefined;
  const most = MOST_NOVELTY * Math.min((1 + text.length / TELLING_LENGTH) / 2, 1);
  return ({ start, end }) => {
    ranges ??= rangesOfStems(text);
    let count = 0;
    for (const stem of new Set(text.slice(start, end).toLowerCase().match(STEM))) {
      const [first, last] = ranges.get(stem) ?? [start, end];
      if (first >= start - NEARBY && last <= end + NEARBY) count++;
    }
    return most * Math.min(count / MOST_WORDS, 1);
  };
}
