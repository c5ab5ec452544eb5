import type { Refusal } from "../kernel/refusal.ts";
import { type JsonObject, toJson } from "../text/json.ts";

export const REFUSAL_KEY = "toolfence/refusal";

/** A refusal as a tool's error result, which a model reads and can act on. */
export function refusalResult(refusal: Refusal, modern: boolean): JsonObject {
  const { code, field, hint } = refusal;
  const opening = code === "APPROVAL_REQUIRED" ? "Toolfence is holding this call" : "Toolfence refused this call";
  const text = `${opening}${field ? ` (argument ${field})` : ""}: ${hint.replace(/\.?$/, ".")}`;
  return toJson({
    resultType: modern ? "complete" : undefined,
    content: [{ type: "text", text }],
    isError: true,
    _meta: { [REFUSAL_KEY]: { ...refusal } },
  }) as JsonObject;
}
