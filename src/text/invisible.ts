// Writing needs a few invisible characters at a time, in known places. This file knows which and where.

/** The visible characters on either side of a run of invisible ones; empty at the ends of the text. */
export interface Neighbours {
  readonly before: string;
  readonly after: string;
}

const LONGEST_ORDINARY_RUN = 4;
const NEVER_ORDINARY = /[\p{Cc}\u202D\u202E\u{E0000}-\u{E0FFF}]/u;
const BIDI_CONTROLS = /[\u202A-\u202E\u2066-\u2069]/g;
const DIRECTION_MARKS = /[\u061C\u200E\u200F]/g;
const SOFT_HYPHEN = "\u00AD";
const LATIN = /\p{Script=Latin}/u;
const OTHER_SCRIPT = /(?![\p{Script=Latin}\p{Script=Greek}\p{Script=Cyrillic}])[\p{L}\p{M}]/u;
const WORD_SHAPERS = /^(?:\u200B|\u200C|\u200D|\u2060|[\u180B-\u180F]){2,3}$/;
const EMOJI = /\p{Emoji}/u;
const EMOJI_GLUE = /^\uFE0F[\uFE0F\u200D]$/;
const HAN = /\p{Script=Han}/u;
const IDEOGRAPHIC_VARIANT = /^[\u{E0100}-\u{E01EF}]$/u;
const RIGHT_TO_LEFT = /(?=\p{L})[\u0590-\u08FF\uFB1D-\uFDFF\uFE70-\uFEFC\u{10800}-\u{10FFF}\u{1E800}-\u{1EFFF}]/u;

const BLACK_FLAG = "\u{1F3F4}";
const asTags = (region: string): string =>
  String.fromCodePoint(...Array.from(region, (letter) => 0xe0000 + letter.charCodeAt(0)), 0xe007f);
// Only these three are drawn as flags; any other tags after a black flag stay unseen.
const SUBDIVISIONS = ["gbeng", "gbsct", "gbwls"].map(asTags);

/** Whether a line's embeddings and isolates lay out real text, rather than disguise the order of what is written. */
export function usesBidiOrdinarily(line: string): boolean {
  if (/[\u202D\u202E]/.test(line)) return false;
  if (RIGHT_TO_LEFT.test(line)) return true;
  if (/[\u202B\u2067]/.test(line)) return false;
  let depth = 0;
  for (const [control] of line.matchAll(BIDI_CONTROLS)) {
    depth += control === "\u202C" || control === "\u2069" ? -1 : 1;
    if (depth < 0 || depth > 1) return false;
  }
  return depth === 0;
}

function isOrdinary(run: string, { before, after }: Neighbours, bidiIsOrdinary: () => boolean): boolean {
  if (run.length > LONGEST_ORDINARY_RUN) return false;
  if (IDEOGRAPHIC_VARIANT.test(run)) return HAN.test(before);
  if (NEVER_ORDINARY.test(run)) return false;
  const withoutBidi = run.replace(BIDI_CONTROLS, "");
  if (withoutBidi !== run && !bidiIsOrdinary()) return false;
  if (LATIN.test(before) && LATIN.test(after)) return withoutBidi === "" || withoutBidi === SOFT_HYPHEN;
  const rest = withoutBidi.replace(DIRECTION_MARKS, "");
  if (Array.from(rest).length <= 1) return true;
  if (EMOJI_GLUE.test(rest)) return EMOJI.test(before);
  return WORD_SHAPERS.test(rest) && OTHER_SCRIPT.test(before + after);
}

/** How much of the start of a run of invisible characters belongs to the visible text around it. */
export function ordinaryLength(run: string, neighbours: Neighbours, bidiIsOrdinary: () => boolean): number {
  if (isOrdinary(run, neighbours, bidiIsOrdinary)) return run.length;
  if (neighbours.before === BLACK_FLAG) return SUBDIVISIONS.find((tags) => run.startsWith(tags))?.length ?? 0;
  return run.startsWith("\uFE0F") && EMOJI.test(neighbours.before) ? 1 : 0;
}
