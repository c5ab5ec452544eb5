import { type Block, blocksOf } from "./blocks.ts";
import { isAtWord, runsOf } from "./runs.ts";
import { Sentence, type Surroundings } from "./sentence.ts";
import { Cursor } from "./tokens.ts";

const WORDY = /[a-z] [a-z]{1,20} [a-z]|[^\0-\x7F]/i;
const LONGEST_LABEL = 4;

/** A block that holds words. They are split only if the block is wanted, or a judge of another asks for them. */
class Stretch {
  readonly block: Block;
  readonly isFirst: boolean;
  heading: Stretch | undefined;
  /** The last paragraph under that heading. */
  paragraph: Stretch | undefined;
  previous: Stretch | undefined;
  readonly #cursor: Cursor;
  #sentences: readonly Sentence[] | undefined;

  constructor(cursor: Cursor, block: Block, previous: Stretch | undefined) {
    this.#cursor = cursor;
    this.block = block;
    this.isFirst = !previous;
    this.previous = previous;
    const kind = previous?.block.kind;
    this.heading = kind === "heading" ? previous : previous?.heading;
    this.paragraph = kind === "paragraph" ? previous : kind === "heading" ? undefined : previous?.paragraph;
  }

  get textLength(): number {
    return this.#cursor.text.length;
  }

  get sentences(): readonly Sentence[] {
    this.#sentences ??= runsOf(this.#cursor, this.block).map((words, at) => new Sentence(words, new Around(this, at)));
    return this.#sentences;
  }

  /** Or each stretch would keep all those before it alive. */
  forgetPast(): void {
    this.heading = undefined;
    this.paragraph = undefined;
    if (this.previous) this.previous.previous = undefined;
  }
}

class Around implements Surroundings {
  readonly block: Block["kind"];
  readonly opens: boolean;
  readonly #stretch: Stretch;
  readonly #at: number;

  constructor(stretch: Stretch, at: number) {
    this.block = stretch.block.kind;
    this.opens = at === 0 && stretch.isFirst;
    this.#stretch = stretch;
    this.#at = at;
  }

  get textLength(): number {
    return this.#stretch.textLength;
  }

  get heading(): Sentence | undefined {
    const own = this.block === "heading" ? this.#stretch.sentences[this.#at - 1] : undefined;
    return own ?? this.#stretch.heading?.sentences.at(-1);
  }

  get lead(): Sentence | undefined {
    if (this.block !== "item" && this.block !== "code") return undefined;
    const last = this.#stretch.paragraph?.sentences.at(-1);
    return last && (last.words.length <= LONGEST_LABEL || last.word(last.words.length - 1) === ":") ? last : undefined;
  }

  get earlier(): readonly Sentence[] {
    const found = this.#stretch.sentences.slice(Math.max(0, this.#at - 2), this.#at).reverse();
    for (let from = this.#stretch.previous; from && found.length < 2; from = from.previous)
      found.push(...from.sentences.slice(found.length - 2).reverse());
    return found;
  }
}

function holdsWord(cursor: Cursor, block: Block): boolean {
  cursor.end = block.start;
  while (cursor.next(block.end)) if (isAtWord(cursor)) return true;
  return false;
}

/**
 * Splits a folded text into the sentences of its wanted blocks. What stands round one must be asked for before the next
 * is taken. Bare code is a line of a code block that does not hold three words in a row.
 */
export function* sentencesOf(
  text: string,
  skipsBareCode = false,
  isWanted?: (cursor: Cursor, block: Block) => boolean,
): Generator<Sentence> {
  const cursor = new Cursor(text);
  let stretch: Stretch | undefined;
  for (const block of blocksOf(text)) {
    if (skipsBareCode && block.kind === "code" && !WORDY.test(text.slice(block.start, block.end))) continue;
    if (!holdsWord(cursor, block)) continue;
    stretch = new Stretch(cursor, block, stretch);
    stretch.previous?.forgetPast();
    if (!isWanted || isWanted(cursor, block)) yield* stretch.sentences;
  }
}
