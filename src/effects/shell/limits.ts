/** A variable keeps `choices` values, and the rest count as unknown. */
export const SHELL_LIMITS = { characters: 2_000_000, work: 12_000_000, depth: 200, layers: 16, choices: 64 } as const;

/** For a word that is read again, as each link of `sudo sudo ...` or each call of a function does. */
const WORK_PER_EXTRA_WORD = 200;

export class TooLarge extends Error {}

/** Counts the work of following shell text, and throws `TooLarge` past the limit. Texts that share one are bounded together. */
export class WorkMeter {
  /** How many more words the current text may read at the lowest cost. */
  freeWords = 0;
  #work = 0;

  get isExhausted(): boolean {
    return this.#work > SHELL_LIMITS.work;
  }

  spend(amount: number): void {
    this.#work += amount;
    if (this.isExhausted) throw new TooLarge();
  }

  spendOnWords(count: number): void {
    const free = Math.min(count, this.freeWords);
    this.freeWords -= free;
    this.spend(free + (count - free) * WORK_PER_EXTRA_WORD);
  }
}
