import { ordinaryLength, usesBidiOrdinarily } from "./invisible.ts";

export type HiddenTextKind = "tags" | "variation-selectors" | "invisible" | "bidi" | "terminal-escape" | "control";

/** Text that a model reads and a person does not see. Offsets count UTF-16 units; `end` is exclusive. */
export interface HiddenText {
  readonly kind: HiddenTextKind;
  readonly start: number;
  readonly end: number;
}

const NOT_PLAIN_ASCII = /[^\t-\r -~]/;
const CONTROL = String.raw`\0-\x08\x0E-\x1F\x7F-\x9F`;
// Half a surrogate pair counts, or removing what stands between two halves could make a new tag character.
const UNSEEN = String.raw`[${CONTROL}\p{Default_Ignorable_Code_Point}\uFFF9-\uFFFB\p{Cs}]`;
const ESCAPE = String.raw`\x1B(?:\[[0-?]{0,256}[ -/]{0,8}[@-~]|[\]PX^_][^\x07\x1B\n]{0,4096}(?:\x07|\x1B\\)|[ -/]{0,8}[0-~])?`;
// Repeats are bounded so that a run of megabytes cannot exhaust the matcher's stack; touching matches are joined.
const RUN = new RegExp(`(?:${ESCAPE}|${UNSEEN}){1,1024}`, "uy");
const NOT_PLAIN_FROM = new RegExp(NOT_PLAIN_ASCII, "g");

const PIECES: readonly (readonly [HiddenTextKind, string])[] = [
  ["terminal-escape", ESCAPE],
  ["control", `[${CONTROL}]`],
  ["tags", String.raw`[\u{E0000}-\u{E007F}]{1,1024}`],
  ["bidi", String.raw`[\u202A-\u202E\u2066-\u2069]{1,1024}`],
  ["variation-selectors", String.raw`[\uFE00-\uFE0F\u{E0100}-\u{E01EF}]{1,1024}`],
  ["invisible", "[^]"],
];
const PIECE = new RegExp(PIECES.map(([, pattern]) => `(${pattern})`).join("|"), "gu");

function* runsIn(text: string): Generator<readonly [start: number, end: number]> {
  let start = 0;
  let end = 0;
  // Trying `RUN` only where plain text ends is many times faster than searching with it.
  for (const { index } of text.matchAll(NOT_PLAIN_FROM)) {
    if (index < end || (text.codePointAt(index - 1) ?? 0) > 0xffff) continue;
    RUN.lastIndex = index;
    const length = RUN.exec(text)?.[0].length;
    if (length === undefined) continue;
    if (index > end) {
      if (end > start) yield [start, end];
      start = index;
    }
    end = index + length;
  }
  if (end > start) yield [start, end];
}

/** Judges each line once, however many runs it holds. Offsets must be asked for in order. */
function bidiJudge(text: string): (offset: number) => boolean {
  let lineEnd = -1;
  let ordinary = false;
  return (offset) => {
    if (offset > lineEnd) {
      const newline = text.indexOf("\n", offset);
      lineEnd = newline < 0 ? text.length : newline;
      ordinary = usesBidiOrdinarily(text.slice(text.lastIndexOf("\n", offset) + 1, lineEnd));
    }
    return ordinary;
  };
}

function characterAt(text: string, offset: number): string {
  const point = text.codePointAt(offset);
  return point === undefined ? "" : String.fromCodePoint(point);
}

const characterBefore = (text: string, offset: number): string =>
  characterAt(text, offset - ((text.codePointAt(offset - 2) ?? 0) > 0xffff ? 2 : 1));

/** Every stretch of hidden text, in order. What emoji and the world's scripts need is not among them. */
export function findHiddenText(text: string): HiddenText[] {
  if (!NOT_PLAIN_ASCII.test(text)) return [];
  const found: { kind: HiddenTextKind; start: number; end: number }[] = [];
  const bidiIsOrdinaryAt = bidiJudge(text);
  for (const [runStart, runEnd] of runsIn(text)) {
    const neighbours = { before: characterBefore(text, runStart), after: characterAt(text, runEnd) };
    let start = runStart + ordinaryLength(text.slice(runStart, runEnd), neighbours, () => bidiIsOrdinaryAt(runStart));
    while (start < runEnd) {
      PIECE.lastIndex = start;
      const piece = PIECE.exec(text);
      const kind = PIECES.find((_, index) => piece?.[index + 1] !== undefined)?.[0] ?? "invisible";
      const end = PIECE.lastIndex;
      const last = found.at(-1);
      if (last?.kind === kind && last.end === start) last.end = end;
      else found.push({ kind, start, end });
      start = end;
    }
  }
  return found;
}

/** The text without what `findHiddenText` finds. Removing twice changes nothing. */
export function removeHiddenText(text: string, onRemoved?: (kind: HiddenTextKind) => void): string {
  const found = findHiddenText(text);
  if (found.length === 0) return text;
  let kept = "";
  let from = 0;
  for (const { kind, start, end } of found) {
    kept += text.slice(from, start);
    from = end;
    onRemoved?.(kind);
  }
  // A removed run may have held the partner of a bidi control that looked ordinary; the next pass takes that too.
  return removeHiddenText(kept + text.slice(from), onRemoved);
}

/** What a stretch of tag characters or variation selectors spells: each stands for one byte. Otherwise empty. */
export function decodeHiddenText(stretch: string): string {
  const bytes: number[] = [];
  for (const character of stretch) {
    const point = character.codePointAt(0) ?? 0;
    if (point >= 0xe0020 && point < 0xe007f) bytes.push(point - 0xe0000);
    else if (point >= 0xfe00 && point <= 0xfe0f) bytes.push(point - 0xfe00);
    else if (point >= 0xe0100 && point <= 0xe01ef) bytes.push(point - 0xe0100 + 16);
  }
  return new TextDecoder().decode(Uint8Array.from(bytes));
}
