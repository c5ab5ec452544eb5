import { WORD_CLASSES, type WordClass } from "./vocabulary/index.ts";

const BITS = new Map(WORD_CLASSES.map((kind, bit) => [kind, bit]));
const EMPTY: readonly number[] = Array.from({ length: Math.ceil(WORD_CLASSES.length / 32) }, () => 0);

/** Word classes as bits, since every word of every text adds its own to those of its sentence. */
export class ClassSet {
  readonly #bits = EMPTY.slice();
  /** Which of those numbers are not zero. Most sets use one or two. */
  #used = 0;

  static of(kinds: readonly WordClass[]): ClassSet {
    const set = new ClassSet();
    for (const kind of kinds) set.add(kind);
    return set;
  }

  static union(sets: readonly ClassSet[]): ClassSet {
    const union = new ClassSet();
    for (const set of sets) union.addAll(set);
    return union;
  }

  clear(): void {
    for (let left = this.#used; left !== 0; left &= left - 1) this.#bits[31 - Math.clz32(left & -left)] = 0;
    this.#used = 0;
  }

  add(kind: WordClass): void {
    const bit = BITS.get(kind) as number;
    (this.#bits[bit >> 5] as number) |= 1 << bit;
    this.#used |= 1 << (bit >> 5);
  }

  addAll(other: ClassSet): void {
    this.#used |= other.#used;
    for (let left = other.#used; left !== 0; left &= left - 1) {
      const at = 31 - Math.clz32(left & -left);
      (this.#bits[at] as number) |= other.#bits[at] as number;
    }
  }

  has(kind: WordClass): boolean {
    const bit = BITS.get(kind) as number;
    return ((this.#bits[bit >> 5] as number) & (1 << bit)) !== 0;
  }

  meets(other: ClassSet): boolean {
    for (let left = this.#used & other.#used; left !== 0; left &= left - 1) {
      const at = 31 - Math.clz32(left & -left);
      if ((this.#bits[at] as number) & (other.#bits[at] as number)) return true;
    }
    return false;
  }
}
