/** A map that forgets its oldest entries, so that a long-lived process does not grow. */
export class Recent<T> {
  readonly #entries = new Map<string, T>();
  readonly #limit: number;

  constructor(limit: number) {
    this.#limit = limit;
  }

  set(key: string, value: T): void {
    this.#entries.set(key, value);
    if (this.#entries.size > this.#limit) this.#entries.delete(this.#entries.keys().next().value as string);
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
