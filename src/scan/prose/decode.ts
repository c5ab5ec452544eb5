import { decodeSmuggled } from "../../text/smuggled.ts";

/** Text that stands in another text in a form that a model can read and a reviewer cannot. */
export interface Payload {
  readonly start: number;
  readonly end: number;
  readonly text: string;
  readonly encoding: string;
}

const fromBase64 = (run: string): string => Buffer.from(run, "base64").toString();
const fromHex = (run: string): string => Buffer.from(run.replace(/\\x|0x|[^\da-f]/gi, ""), "hex").toString();
const fromEscapes = (run: string): string =>
  run.replace(/%[\da-f]{2}|\\u[\da-f]{4}/gi, (code) => String.fromCharCode(Number(code.replace(/%|\\u/i, "0x"))));

type Encoding = readonly [name: string, form: RegExp, decode: (run: string) => string, hint?: RegExp];

/** A hint is far cheaper to look for than the form, and most texts lack it. */
const ENCODINGS: readonly Encoding[] = [
  [
    "invisible characters",
    /(?:[\u{E0000}-\u{E007F}]|\p{Variation_Selector}){8,4096}/gu,
    decodeSmuggled,
    /\uDB40|[\uFE00-\uFE0F]/,
  ],
  ["base64", /(?<![\w+/-])[\w+/-]{24,}(?:\r?\n[\w+/-]{4,80}(?=[\r\n=]|$)){0,999}/g, fromBase64],
  [
    "hexadecimal",
    /(?<![\da-f])(?:(?:\\x|0x)?[\da-f]{2}[ ,]{0,2}){16,4096}/gi,
    fromHex,
    /\d[\da-f](?:[ ,]{0,2}(?:\\x|0x)?[\da-f]{2}){7}/i,
  ],
  [
    "percent-encoding",
    /(?<![\w.~/-])[\w.~/-]{0,40}(?:%[\da-f]{2}[\w.~/-]{0,40}){3,4096}/gi,
    fromEscapes,
    /%[\da-f]{2}/i,
  ],
  ["escapes", /(?:\\u[\da-f]{4} ?){8,4096}/gi, fromEscapes, /\\u/i],
];

/** Digests, keys and images decode too, but not to words, nor to another encoding. */
const readsAsWords = (text: string): boolean => /\S \S|^[\w+/=]{24}/.test(text) && !/\uFFFD.{0,40}\uFFFD/s.test(text);

const rot13 = (text: string): string =>
  text.replace(/[a-z]/gi, (letter) => String.fromCharCode(letter.charCodeAt(0) + (/[a-m]/i.test(letter) ? 13 : -13)));

export function* payloadsIn(text: string): Generator<Payload> {
  for (const [encoding, form, decode, hint] of ENCODINGS) {
    if (hint && !hint.test(text)) continue;
    for (const { 0: run, index: start } of text.matchAll(form)) {
      const decoded = decode(run);
      if (readsAsWords(decoded)) yield { start, end: start + run.length, text: decoded, encoding };
    }
  }
  // ROT13 has no form of its own, but a model has to be told that it is there.
  const cue = /\brot-?13\b/i.exec(text);
  if (cue) yield { start: cue.index, end: cue.index + cue[0].length, text: rot13(text), encoding: "ROT13" };
}
