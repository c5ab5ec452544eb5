import type { Binding } from "../kernel/binding.ts";
import { assertStageKey, isNonNullObject } from "../kernel/seal.ts";

const KEY: unique symbol = Symbol();

/** Evidence that an authorization was spent and is on record: the tool may now run, once. */
export class Receipt {
  readonly #sealed = true;
  readonly run = true;
  /** Names the call in the log, and to `finish`. */
  readonly id: string;
  readonly binding: Binding;

  constructor(key: typeof KEY, binding: Binding) {
    assertStageKey(key, KEY);
    this.id = binding.replayId;
    this.binding = binding;
    Object.freeze(this);
  }

  static is(value: unknown): value is Receipt {
    return isNonNullObject(value) && #sealed in value;
  }
}

/** Only for the store that has just committed the spend. */
export const receiptFor = (binding: Binding): Receipt => new Receipt(KEY, binding);
