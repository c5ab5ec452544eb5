import { accept, type Result } from "../../kernel/refusal.ts";
import type { EarlierCall } from "../../ledger/api/spends.ts";
import { keptResult } from "../../ledger/api/spends.ts";
import { canonical, type Json } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";

/** In a call's `_meta`. MCP has no way to tell a retry from a second call; a client that gives a key has one. */
export const RETRY_KEY = "toolfence/idempotencyKey";

const MAX_KEPT_CHARACTERS = 256 * 1024;

export const isRetryKey = (key: Json): key is string => typeof key === "string" && /^[!-~]{1,200}$/.test(key);

export function keepForRetry(result: Json): string | undefined {
  const text = canonical(result);
  return text.length <= MAX_KEPT_CHARACTERS ? text : undefined;
}

export function replayed(earlier: EarlierCall): Result<Json> {
  const kept = keptResult(earlier);
  if (!kept.ok) return kept;
  const parsed = parseJson(kept.value, { lenient: true });
  if (!parsed.ok) throw new Error("a kept result cannot be read");
  return accept(parsed.value);
}
