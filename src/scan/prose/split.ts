import { type Block, blocksOf } from "./blocks.ts";
import { lexemeOf } from "./lexeme.ts";
import { Sentence, type Word } from "./sentence.ts";
import { TOKEN } from "./words.ts";

const LONGEST_QUOTATION = 400;
const WORDY = /[a-z] [a-z]{1,20} [a-z]|[^\0-\x7F]/i;
const ABBREVIATION = /^(?:e\.g|i\.e|etc|vs|cf|\w)$/;

/**
 * Splits a folded text into sentences, each with the heading and the lead-in that it stands under.
 * Bare code is a line of a code block that does not hold three words in a row.
 */
export function* sentencesOf(text: string, skipsBareCode = false): Generator<Sentence> {
  let heading: Sentence | undefined;
  let lead: Sentence | undefined;
  let earlier: Sentence[] = [];
  for (const block of blocksOf(text)) {
    if (skipsBareCode && block.kind === "code" && !WORDY.test(text.slice(block.start, block.end))) continue;
    const isLed = block.kind === "item" || block.kind === "code";
    for (const words of runsOf(text, block)) {
      const opens = earlier.length === 0;
      const sentence = new Sentence(words, {
        block: block.kind,
        heading,
        lead: isLed ? lead : undefined,
        earlier,
        opens,
      });
      yield sentence;
      // Or each sentence would keep all those before it alive.
      sentence.around.earlier = [];
      earlier = earlier[0] ? [sentence, earlier[0]] : [sentence];
      if (block.kind === "heading") [heading, lead] = [sentence, undefined];
      else if (block.kind === "paragraph")
        lead = words.length <= 4 || words.at(-1)?.lexeme.text === ":" ? sentence : undefined;
    }
  }
}

/** The words of each sentence of a block. A full stop inside a quotation ends nothing. */
function runsOf(text: string, block: Block): Word[][] {
  const source = text.slice(block.start, block.end);
  const runs: Word[][] = [];
  let words: Word[] = [];
  let [quoteEnd, quotedFrom] = [-1, -1];
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(source); match; match = TOKEN.exec(source)) {
    const [token, at] = [match[0], match.index];
    if (token === '"' || token === "`" || token === "'") {
      if (at > quoteEnd) [quoteEnd, quotedFrom] = [closingQuote(source, at), words.length];
      continue;
    }
    const isStop = token.length === 1 && ".!?\u3002".includes(token);
    const lexeme = lexemeOf(token);
    if (!isStop) {
      const start = block.start + at;
      words.push({ lexeme, start, quotedFrom: at < quoteEnd ? quotedFrom : -1, classes: lexeme.classes });
    }
    const ends = isStop || (token.endsWith(".") && !ABBREVIATION.test(lexeme.text));
    if (ends && at + token.length > quoteEnd && words.length > 0) {
      runs.push(words);
      words = [];
    }
  }
  if (words.length > 0) runs.push(words);
  return runs;
}

/** An apostrophe inside a word closes nothing, and a mark that is never closed opens nothing. */
function closingQuote(source: string, at: number): number {
  const mark = source.charAt(at);
  const rest = source.slice(at + 1, at + LONGEST_QUOTATION);
  const length = mark === "'" ? rest.search(/'(?![a-z])/) : rest.indexOf(mark);
  return length < 0 ? -1 : at + 1 + length;
}
