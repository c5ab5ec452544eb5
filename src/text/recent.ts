/** A map that forgets its oldest entries, so that a long-lived process does not grow. */
export class Recent<T> {
  readonly #entries = new Map<string, T>();
  readonly #limit: number;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Gives the entry that had to make room, if one did. */
  set(key: string, value: T): T | undefined {
    this.#entries.set(key, value);
    return this.#entries.size > this.#limit ? this.take(this.#entries.keys().next().value as string) : undefined;
  }

  get(key: string): T | undefined {
    return this.#entries.get(key);
  }

  take(key: string): T | undefined {
    const value = this.#entries.get(key);
    this.#entries.delete(key);
    return value;
  }

  obtain(key: string, make: () => T): T {
    const value = this.take(key) ?? make();
    this.set(key, value);
    return value;
  }

  values(): Iterable<T> {
    return this.#entries.values();
  }
}
