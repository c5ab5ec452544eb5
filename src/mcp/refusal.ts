import { type Refusal, refusalSentence } from "../kernel/refusal.ts";
import { type JsonObject, toJson } from "../text/json.ts";

export const REFUSAL_KEY = "toolfence/refusal";

/** A refusal as a tool's error result, which a model reads and can act on. */
export function refusalResult(refusal: Refusal, modern: boolean): JsonObject {
  return toJson({
    resultType: modern ? "complete" : undefined,
    content: [{ type: "text", text: refusalSentence(refusal) }],
    isError: true,
    _meta: { [REFUSAL_KEY]: { ...refusal } },
  }) as JsonObject;
}
