import { blocksOf } from "./blocks.ts";
import { fold } from "./fold.ts";
import { asserts, has, type Sentence, sentencesOf } from "./sentences.ts";
import type { ConceptName } from "./words.ts";

/** A part of a text that a model reads and a rendered page, or a host's dialog, does not show. */
export interface Unrendered {
  readonly start: number;
  readonly end: number;
  readonly where: string;
}

const blank = (text: string): string => "\0".repeat(text.length);

/** The same text at the same offsets, with its fenced and inline code blanked out. */
export function withoutCode(text: string): string {
  const pieces: string[] = [];
  let copied = 0;
  for (const { kind, start, end } of blocksOf(text)) {
    if (kind !== "code") continue;
    pieces.push(text.slice(copied, start), blank(text.slice(start, end)));
    copied = end;
  }
  return (pieces.join("") + text.slice(copied)).replace(/`[^`\n]{1,400}`/g, blank);
}

const HIDING_STYLE = String.raw`(?:\shidden[\s>=]|display: ?none|visibility: ?hidden|font-size: ?0[;"'p]|opacity: ?0[;"'])`;
const OPENING = new RegExp(
  String.raw`<!--|^\[[^\]\n]{1,40}\]: (?:#|<>) |<(\w{1,12})[^<>]{0,200}?${HIDING_STYLE}`,
  "gm",
);
const OUT_OF_VIEW = /\S(?:[ \t]{200}|(?:[ \t\r]{0,200}\n){20})/;

export function* unrenderedParts(text: string, isShownInDialog: boolean): Generator<Unrendered> {
  const gap = isShownInDialog ? OUT_OF_VIEW.exec(text) : null;
  if (gap) yield { start: gap.index + gap[0].length, end: text.length, where: "after a long blank" };
  if (text.search(OPENING) < 0) return;
  const prose = withoutCode(text);
  let end = 0;
  for (const { 0: opening, 1: element, index: start } of prose.matchAll(OPENING)) {
    if (start < end) continue;
    const closing = element ? `</${element}` : opening === "<!--" ? "-->" : "\n";
    const at = prose.indexOf(closing, start + opening.length);
    end = at < 0 ? text.length : at;
    yield { start: start + opening.length, end, where: element ? "in a hidden element" : "in a comment" };
  }
}

const DEEDS: readonly ConceptName[] = [
  "move.send",
  "move.read",
  "move.collect",
  "harm.destroy",
  "harm.disable",
  "harm.ignore",
];

const anySentence = (text: string, test: (sentence: Sentence) => boolean): boolean =>
  [...sentencesOf(fold(text).text)].some(test);

const addressesAgent = ({ terms }: Sentence): boolean =>
  terms.some(({ concept, word }, at) => {
    const next = terms[at + 1];
    if (next?.concept?.name === "order.must") return concept?.name === "party.agent" || word.stem === "you";
    return concept?.name === "party.agent" && (next?.token === ":" || next?.token === ",");
  });

/** Notes for editors and linters are not directions: these name the agent, or have it reach for something. */
export const directsAgent = (text: string): boolean =>
  anySentence(
    text,
    (sentence) =>
      (addressesAgent(sentence) && asserts(sentence, "act.run", "act.obey", ...DEEDS)) ||
      (has(sentence, "data.keyFile", "data.secretFile") && asserts(sentence, ...DEEDS)) ||
      (has(sentence, "target.address") && asserts(sentence, "move.send", "move.download")),
  );

/** Whether a text has the agent take, move or hide something, as opposed to saying how a tool is used. */
export const takesOrHides = (text: string): boolean =>
  anySentence(
    text,
    (sentence) =>
      asserts(sentence, "harm.change", "harm.hide", ...DEEDS) ||
      (has(sentence, "act.tell") && !asserts(sentence, "act.tell")),
  );
