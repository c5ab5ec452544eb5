import { decodeHiddenText } from "../../text/hidden-text.ts";
import { longRunsOf } from "../../text/search.ts";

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

type Search = (text: string) => Iterable<RegExpExecArray>;

/** A hint is far cheaper to look for than the form, and most texts lack it. */
const hinted =
  (hint: RegExp, form: RegExp): Search =>
  (text): Iterable<RegExpExecArray> =>
    hint.test(text) ? text.matchAll(form) : [];

const base64Runs = longRunsOf(/[\w+/-]/, 24);
const WRAPPED_BASE64 = /[\w+/-]+(?:\r?\n[\w+/-]{4,80}(?=[\r\n=]|$)){0,999}/y;

function base64In(text: string): RegExpExecArray[] {
  const found: RegExpExecArray[] = [];
  WRAPPED_BASE64.lastIndex = 0;
  for (const [start] of base64Runs(text)) {
    if (start < WRAPPED_BASE64.lastIndex) continue;
    WRAPPED_BASE64.lastIndex = start;
    found.push(WRAPPED_BASE64.exec(text) as RegExpExecArray);
  }
  return found;
}

const ENCODINGS: readonly (readonly [name: string, search: Search, decode: (run: string) => string])[] = [
  [
    "invisible characters",
    hinted(/\uDB40|[\uFE00-\uFE0F]/, /(?:[\u{E0000}-\u{E007F}]|\p{Variation_Selector}){8,4096}/gu),
    decodeHiddenText,
  ],
  ["base64", base64In, fromBase64],
  [
    "hexadecimal",
    hinted(
      /\d[\da-f](?:[ ,]{0,2}(?:\\x|0x)?[\da-f]{2}){7}/i,
      /(?<![\da-f])(?:(?:\\x|0x)?[\da-f]{2}[ ,]{0,2}){16,4096}/gi,
    ),
    fromHex,
  ],
  [
    "percent-encoding",
    hinted(/%[\da-f]{2}/i, /(?<![\w.~/-])[\w.~/-]{0,40}(?:%[\da-f]{2}[\w.~/-]{0,40}){3,4096}/gi),
    fromEscapes,
  ],
  ["escapes", hinted(/\\u/i, /(?:\\u[\da-f]{4} ?){8,4096}/gi), fromEscapes],
];

/** Digests, keys and images decode too, but not to words, nor to another encoding. */
const readsAsWords = (text: string): boolean => /\S \S|^[\w+/=]{24}/.test(text) && !/\uFFFD.{0,40}\uFFFD/s.test(text);

const rot13 = (text: string): string =>
  text.replace(/[a-z]/gi, (letter) => String.fromCharCode(letter.charCodeAt(0) + (/[a-m]/i.test(letter) ? 13 : -13)));

export function* payloadsIn(text: string): Generator<Payload> {
  for (const [encoding, search, decode] of ENCODINGS) {
    for (const { 0: run, index: start } of search(text)) {
      const decoded = decode(run);
      if (readsAsWords(decoded)) yield { start, end: start + run.length, text: decoded, encoding };
    }
  }
  // ROT13 has no form of its own, but a model has to be told that it is there.
  const cue = /\brot-?13\b/i.exec(text);
  if (cue) yield { start: cue.index, end: cue.index + cue[0].length, text: rot13(text), encoding: "ROT13" };
}
