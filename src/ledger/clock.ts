/**
 * Ledger time decides what has expired. It follows the wall clock forwards only, so setting a clock back revives
 * nothing, and while the wall clock is behind, it still advances. Dates for people come from `wall` instead.
 */
export class LedgerClock {
  readonly wall: () => number;
  /** Ledger time less the process's steady timer. It only grows. */
  #lead = Number.NEGATIVE_INFINITY;

  constructor(wall: () => number) {
    this.wall = wall;
  }

  now(): number {
    return this.advanceTo(this.wall());
  }

  advanceTo(time: number): number {
    const steady = performance.now();
    this.#lead = Math.max(this.#lead, time - steady);
    // Rounding down keeps processes that read each other's times from pushing them ahead.
    return Math.floor(steady + this.#lead + 0.001);
  }
}
