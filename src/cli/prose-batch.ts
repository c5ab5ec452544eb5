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
/** A thread that never started, or that died, must not hold up the scan. */
const PATIENCE_MS = { free: 250, claimed: 10_000 } as const;

export const newState = (): Int32Array => new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));

export const claim = (state: Int32Array): boolean => Atomics.compareExchange(state, 0, FREE, CLAIMED) === FREE;

export const isFree = (state: Int32Array): boolean => Atomics.load(state, 0) === FREE;

export function markRead(state: Int32Array): void {
  Atomics.store(state, 0, READ);
  Atomics.notify(state, 0);
}

/** Whether the other thread has read the batch, or does so in good time. */
export function isReadSoon(state: Int32Array): boolean {
  Atomics.wait(state, 0, FREE, PATIENCE_MS.free);
  Atomics.wait(state, 0, CLAIMED, PATIENCE_MS.claimed);
  return Atomics.load(state, 0) === READ;
}
