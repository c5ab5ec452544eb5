const TIMED_OUT_MS = 3000;

/** Runs jobs one at a time, in order. A job that finds no queue starts at once. */
export class Mutex {
  #busy = false;
  readonly #waiting: { resolve(): void; reject(error: unknown): void }[] = [];

  async run<T>(job: () => T | Promise<T>): Promise<T> {
    if (this.#busy) await new Promise<void>((resolve, reject) => this.#waiting.push({ resolve, reject }));
    this.#busy = true;
    const started = performance.now();
    try {
      return await job();
    } catch (error) {
      // The jobs behind one that timed out would each wait as long again, for the same answer.
      if (performance.now() - started > TIMED_OUT_MS) for (const { reject } of this.#waiting.splice(0)) reject(error);
      throw error;
    } finally {
      const next = this.#waiting.shift();
      if (next) next.resolve();
      else this.#busy = false;
    }
  }
}
