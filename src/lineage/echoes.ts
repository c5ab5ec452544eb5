import { textsIn } from "../effects/tools/operations.ts";
import type { JsonObject } from "../text/json.ts";
import { isShortNumber, typedValuesIn } from "./keys.ts";

const LONGEST_NAME = 120;
const SHORTEST_FRAGMENT = 6;
/** Characters of the arguments searched for all of a result's values. Past it, a value is taken for an echo. */
const MOST_SEARCHED = 64 * 1024 * 1024;

/** What a later result could hand back as a whole value: short arguments, and the addresses and links in any. */
export function* valuesWritten(args: JsonObject): Generator<string> {
  for (const { text } of textsIn(args)) {
    if (text.length <= LONGEST_NAME && !isShortNumber(text) && !text.trim().includes("\n")) yield text;
    yield* typedValuesIn(text);
  }
}

const wordsIn = (text: string): string[] =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .split(/[^\p{L}\p{N}]+/u);

/** The text, and what it becomes under the decodings that tools commonly apply. */
const decodingsOf = (text: string): string[] => [
  text,
  text.replace(/%([\da-f]{2})|\\u([\da-f]{4})|&#(\d{1,5});/gi, (_, byte, unit, decimal) =>
    String.fromCharCode(decimal ? Number(decimal) : Number.parseInt(byte ?? unit, 16)),
  ),
  /^[\w+/=-]{8,}$/.test(text) ? Buffer.from(text, "base64").toString() : "",
  /^[\da-f]{8,}$/i.test(text) ? Buffer.from(text, "hex").toString() : "",
];

/** Tells the values that a result may merely repeat from its call, even in another case, spacing or order. */
export function echoTest(args: JsonObject): (value: string) => boolean {
  const given = textsIn(args).map(({ text }) => decodingsOf(text).map(wordsIn));
  const words = new Set(given.flat(2));
  const runs = [0, 1, 2, 3].map((decoding) => given.map((forms) => forms[decoding]?.join("")).join(""));
  const whole = new Set(given.flat().map((form) => form.join("")));
  let searches = MOST_SEARCHED / runs.join("").length;
  return (value) => {
    const parts = wordsIn(value.replace(/^https?:\/\//i, "")).filter(Boolean);
    const squashed = parts.join("");
    if (isShortNumber(value)) return whole.has(squashed);
    if (parts.every((part) => words.has(part))) return true;
    return squashed.length >= SHORTEST_FRAGMENT && (--searches < 0 || runs.some((run) => run.includes(squashed)));
  };
}
