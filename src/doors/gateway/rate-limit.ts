import { Rejection, retryAfter } from "./reply.ts";

const MINUTE_MS = 60_000;

/** Lets each subject spend a minute's allowance at once, and earn it back evenly. */
export class RateLimit {
  readonly #perMinute: number;
  /** When each subject's allowance will be full again, least recently used first. */
  readonly #fullAt = new Map<string, number>();

  constructor(perMinute: number) {
    this.#perMinute = perMinute;
  }

  take(owner: string, requests: number, now = performance.now()): void {
    const owed = Math.max((this.#fullAt.get(owner) ?? now) - now, 0) + (requests * MINUTE_MS) / this.#perMinute;
    // Whole milliseconds, so that rounding never costs the last request of an allowance.
    const excess = Math.floor(owed - MINUTE_MS);
    if (excess > 0)
      throw new Rejection(429, `more than ${this.#perMinute} requests a minute`, retryAfter(excess / 1000));
    this.#fullAt.delete(owner);
    for (const [other, at] of this.#fullAt) {
      if (at > now) break;
      this.#fullAt.delete(other);
    }
    this.#fullAt.set(owner, now + owed);
  }
}
