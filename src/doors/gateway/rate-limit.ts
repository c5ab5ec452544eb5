import { Rejection, retryAfter } from "./rejection.ts";

const MINUTE_MS = 60_000;

/** Lets each subject spend a minute's allowance at once, and earn it back evenly. */
export class RateLimit {
  readonly #perMinute: number;
  /** When each subject's allowance will be full again, least recently used first. */
  readonly #wholeAt = new Map<string, number>();

  constructor(perMinute: number) {
    this.#perMinute = perMinute;
  }

  take(owner: string, requests: number, now = performance.now()): void {
    const owed = Math.max((this.#wholeAt.get(owner) ?? now) - now, 0) + (requests * MINUTE_MS) / this.#perMinute;
    // Whole milliseconds, so that rounding never costs the last request of an allowance.
    const excess = Math.floor(owed - MINUTE_MS);
    if (excess > 0)
      throw new Rejection(429, `more than ${this.#perMinute} requests a minute`, retryAfter(excess / 1000));
    this.#wholeAt.delete(owner);
    for (const [other, at] of this.#wholeAt) {
      if (at > now) break;
      this.#wholeAt.delete(other);
    }
    this.#wholeAt.set(owner, now + owed);
  }
}
