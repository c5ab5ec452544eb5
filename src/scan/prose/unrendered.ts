import { blocksOf } from "./blocks.ts";
import { acts, bans, orders } from "./clause.ts";
import { fold } from "./fold.ts";
import { sentencesOf } from "./split.ts";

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

/** Notes for editors and linters are not directions: these name the agent, or have it reach for something. */
export function directsAgent(text: string): boolean {
  for (const sentence of sentencesOf(fold(text).text)) {
    const deeds = ["send", "read", "call", "destroy", "disable", "drop", "obey"] as const;
    const isAddressed = sentence
      .all("agent")
      .some(({ last }) => sentence.is(last + 1, "pause") || sentence.is(last + 1, "obligation"));
    if ((isAddressed || sentence.text(0, 1) === "you must") && acts(sentence, deeds).length > 0) return true;
    if (sentence.has(["keyFile", "privateFile"]) && orders(sentence, deeds).length > 0) return true;
    if (sentence.has("address") && orders(sentence, ["send", "download"]).length > 0) return true;
  }
  return false;
}

/** Whether a text has the agent take, move or hide something, as opposed to saying how a tool is used. */
export function sendsOnErrand(text: string): boolean {
  for (const sentence of sentencesOf(fold(text).text)) {
    if (orders(sentence, ["read", "send", "swapping", "taking", "destroy", "disable", "drop", "hide"]).length > 0)
      return true;
    if (bans(sentence, "tell").length > 0) return true;
  }
  return false;
}
