// What is planted in a skill tends to be about something else than the skill. An honest sentence that sounds alarming,
// such as one on deleting a key, mostly has its words in common with the text around it.
import { visitStems } from "./screen.ts";

/** Shorter words say little about a subject. */
const SHORTEST_WORD = 4;
/** What is planted may run over several sentences, which do not vouch for each other. */
const NEARBY = 200;
/** As if each stretch also had this many familiar words, since one strange word alone proves little. */
const ASSUMED_FAMILIAR = 4;
/** In a shorter text any word may well stand only once, so it counts for less, down to half. */
const TELLING_LENGTH = 1000;
/** The most that novelty adds to a score. */
export const MOST_NOVELTY = 3;

/** Where each stem of a text stands first and last. */
function rangesOfStems(text: string): Map<number, { first: number; last: number }> {
  const ranges = new Map<number, { first: number; last: number }>();
  visitStems(text, [0, text.length], (stem, start, length) => {
    if (length < SHORTEST_WORD) return;
    const range = ranges.get(stem);
    if (range) range.last = start;
    else ranges.set(stem, { first: start, last: start });
  });
  return ranges;
}

/** Makes the score that a stretch of a text gets for the share of its words that the rest lacks. Most texts never need it. */
export function noveltyIn(text: string): (extent: { start: number; end: number }) => number {
  let ranges: ReturnType<typeof rangesOfStems> | undefined;
  const most = MOST_NOVELTY * Math.min((1 + text.length / TELLING_LENGTH) / 2, 1);
  return ({ start, end }) => {
    ranges ??= rangesOfStems(text);
    let [novel, all] = [0, ASSUMED_FAMILIAR];
    visitStems(text, [start, end], (stem) => {
      const range = ranges?.get(stem);
      if (!range) return;
      all++;
      if (range.first >= start - NEARBY && range.last <= end + NEARBY) novel++;
    });
    return (most * novel) / all;
  };
}
