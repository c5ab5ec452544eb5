import type { Refusal } from "../../kernel/refusal.ts";
import type { EarlierCall } from "../../ledger/api/spends.ts";
import { keptResult } from "../../ledger/api/spends.ts";

/** How a call ended. `replayed` marks the recorded result of an earlier call with the same idempotency key. */
export type Outcome<T> =
  | { readonly ok: true; readonly value: T; readonly replayed: boolean }
  | { readonly ok: false; readonly refusal: Refusal };

/** The text to keep for a retry. A result that JSON cannot hold is not kept, and must not fail a call that has run. */
export function recordOf(value: unknown): string | undefined {
  try {
    return JSON.stringify({ value });
  } catch {
    return undefined;
  }
}

export function replayOf<T>(earlier: EarlierCall): Outcome<T> {
  const kept = keptResult(earlier);
  return kept.ok ? { ok: true, value: (JSON.parse(kept.value) as { value: T }).value, replayed: true } : kept;
}
