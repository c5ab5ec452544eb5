import { type Refusal, refuse } from "../../kernel/refusal.ts";
import type { Earlier } from "../../ledger/api/spends.ts";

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

export function replayOf<T>({ state, result }: Earlier): Outcome<T> {
  if (state === "error")
    return refuse(
      "ledger",
      "EARLIER_CALL_FAILED",
      "the call with this idempotency key failed; use a new key to try again",
    );
  if (state === "unknown")
    return refuse(
      "ledger",
      "REQUEST_OUTCOME_UNKNOWN",
      "the call with this idempotency key was cut off; a person must reconcile it",
    );
  if (state !== "ok")
    return refuse("ledger", "REQUEST_IN_FLIGHT", "the call with this idempotency key is still running");
  if (result === undefined)
    return refuse(
      "ledger",
      "ALREADY_DONE",
      "the call with this idempotency key has run, but its result is not on record",
    );
  return { ok: true, value: (JSON.parse(result) as { value: T }).value, replayed: true };
}
