/** Runs jobs one at a time, in order. A job that finds no queue starts at once. */
export class Turns {
  #busy = false;
  readonly #waiting: (() => void)[] = [];

  async take<T>(job: () => T | Promise<T>): Promise<T> {
    if (this.#busy) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    this.#busy = true;
    try {
      return await job();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#busy = false;
    }
  }
}
