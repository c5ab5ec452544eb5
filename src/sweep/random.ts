import { digest } from "../text/digest.ts";

/** The same choices for the same seed, on every machine. */
export class Random {
  readonly #seed: string;
  #drawn = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  below(limit: number): number {
    return Number.parseInt(digest(`${this.#seed} ${this.#drawn++}`).slice(0, 12), 16) % limit;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)] as T;
  }

  shuffled<T>(items: readonly T[]): T[] {
    const keyed = items.map((item) => ({ item, key: this.below(2 ** 40) }));
    return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
  }
}
