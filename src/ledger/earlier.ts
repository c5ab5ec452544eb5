import { accept, type Result, refuse } from "../kernel/refusal.ts";
import type { Earlier } from "./api/spends.ts";

/** What a retry under an idempotency key gets: the text that was kept of the first result, or why there is none. */
export function keptResult({ state, result }: Earlier): Result<string> {
  const none = (code: string, fate: string): Result<never> =>
    refuse("ledger", code, `the call with this idempotency key ${fate}`);
  if (state === "error") return none("EARLIER_CALL_FAILED", "failed; use a new key to try again");
  if (state === "unknown") return none("REQUEST_OUTCOME_UNKNOWN", "was cut off; a person must reconcile it");
  if (state !== "ok") return none("REQUEST_IN_FLIGHT", "is still running");
  return result === undefined ? none("ALREADY_DONE", "has run, but its result is not on record") : accept(result);
}
