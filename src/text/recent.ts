/** A map that forgets its oldest entries, so that a long-lived process does not grow. */
export class Recent<T, Key = string> {
  readonly #entries = new Map<Key, T>();
  readonly #limit: number;

  constructor(limit = Number.POSITIVE_INFINITY) {
    this.#limit = limit;
  }

  /** Gives the entry that had to make room, if one did. */
  set(key: Key, value: T): T | undefined {
    this.#entries.set(key, value);
    return this.#entries.size > this.#limit ? this.take(this.#entries.keys().next().value as Key) : undefined;
  }

  get(key: Key): T | undefined {
    return this.#entries.get(key);
  }

  take(key: Key): T | undefined {
    const value = this.#entries.get(key);
    this.#entries.delete(key);
    return value;
  }

  obtain(key: Key, make: () => T): T {
    const value = this.take(key) ?? make();
    this.set(key, value);
    return value;
  }

  /** For what is costly to open. A failure is not kept: its cause may be mended by the next call. */
  open<Value>(this: Recent<Promise<Value>, Key>, key: Key, open: () => Promise<Value>): Promise<Value> {
    return this.obtain(key, () =>
      open().catch((error: unknown) => {
        this.take(key);
        throw error;
      }),
    );
  }

  values(): Iterable<T> {
    return this.#entries.values();
  }
}
