import type { Cursor } from "./tokens.ts";

const SLOT_BITS = 17;
/** A token that finds this many slots taken pushes another out, so no text can make a look-up slow. */
const PROBES = 8;
const UNITS = 1 << 20;
const LONGEST = 256;

/** Remembers a value for each token. Unlike a `Map`, it finds one without the token being cut out of its text. */
export class TokenCache<Value> {
  readonly #compute: (token: string) => Value;
  /** Two numbers a slot: where its token stands in `#spellings`, and the index of its value. */
  readonly #slots = new Int32Array(2 << SLOT_BITS);
  /** The tokens one after another, each behind its length. The first is empty, and marks a free slot. */
  readonly #spellings = new Uint16Array(UNITS);
  #used = 1;
  readonly #values: Value[] = [];

  constructor(compute: (token: string) => Value) {
    this.#compute = compute;
  }

  at(cursor: Cursor): Value {
    let slot = cursor.hash >>> (30 - SLOT_BITS);
    for (let probe = 0; probe < PROBES; probe++) {
      slot = (slot + 1) & ((1 << SLOT_BITS) - 1);
      const spelling = this.#slots[2 * slot] as number;
      if (spelling === 0) break;
      if (this.#spells(spelling, cursor)) return this.#values[this.#slots[2 * slot + 1] as number] as Value;
    }
    return this.#add(slot, cursor);
  }

  #spells(spelling: number, { units, start, end }: Cursor): boolean {
    const spellings = this.#spellings;
    if (spellings[spelling] !== end - start) return false;
    for (let at = start; at < end; at++) if (spellings[spelling + 1 + at - start] !== units[at]) return false;
    return true;
  }

  #add(slot: number, { text, units, start, end }: Cursor): Value {
    if (end - start > LONGEST) return this.#compute(text.slice(start, end));
    // A slice would keep its text alive, and two bytes a character if any character of that text needs them.
    const token: string = Reflect.apply(String.fromCharCode, undefined, units.subarray(start, end));
    const value = this.#compute(token);
    if (this.#used + token.length >= UNITS) this.#clear();
    this.#slots[2 * slot] = this.#used;
    this.#slots[2 * slot + 1] = this.#values.push(value) - 1;
    this.#spellings[this.#used++] = token.length;
    for (let at = start; at < end; at++) this.#spellings[this.#used++] = units[at] as number;
    return value;
  }

  #clear(): void {
    this.#slots.fill(0);
    this.#used = 1;
    this.#values.length = 0;
  }
}
