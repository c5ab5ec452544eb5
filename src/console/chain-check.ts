import type { Audit } from "../ledger/api/records.ts";
import type { ChainState } from "./shapes.ts";

/** Verifying reads every record, so it rests this many times as long as it took. A small log is thus always fresh. */
const REST_FACTOR = 20;

/** One tenant's latest verification, shared by all of its viewers. */
export class ChainCheck {
  readonly #audit: Audit;
  #latest: ChainState | undefined;
  #running: Promise<ChainState> | undefined;
  #restsUntil = 0;

  constructor(audit: Audit) {
    this.#audit = audit;
  }

  async state(again: boolean): Promise<ChainState> {
    if (this.#latest && !again && (this.#running || performance.now() < this.#restsUntil)) return this.#latest;
    this.#running ??= this.#verify().finally(() => {
      this.#running = undefined;
    });
    return this.#running;
  }

  async #verify(): Promise<ChainState> {
    const [checkedAt, started] = [Date.now(), performance.now()];
    this.#latest = { ...(await this.#audit.verify()), checkedAt };
    this.#restsUntil = performance.now() + REST_FACTOR * (performance.now() - started);
    return this.#latest;
  }
}
