import type { Passage } from "../scan/prose/match.ts";
import type { Verdict } from "../scan/prose/read.ts";

/** Texts that whichever thread comes to them first will read. */
export interface Batch {
  readonly index: number;
  readonly state: Int32Array;
  readonly passages: readonly Passage[];
}

export interface Answer {
  readonly index: number;
  readonly verdicts: readonly (readonly Verdict[])[];
}

const [FREE, CLAIMED, READ] = [0, 1, 2];
/** A thread that died holding a batch must not hold up the scan. */
const PATIENCE_MS = 10_000;

export const newState = (): Int32Array => new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));

export const claim = (state: Int32Array): boolean => Atomics.compareExchange(state, 0, FREE, CLAIMED) === FREE;

export function markRead(state: Int32Array): void {
  Atomics.store(state, 0, READ);
  Atomics.notify(state, 0);
}

export const waitUntilRead = (state: Int32Array): void => void Atomics.wait(state, 0, CLAIMED, PATIENCE_MS);
