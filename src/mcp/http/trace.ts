import { isObject, type Json, type JsonObject, member, withMember } from "../../text/json.ts";

const TRACEPARENT = /^[\da-f]{2}-([\da-f]{32})-[\da-f]{16}-[\da-f]{2}$/;
const TRACESTATE = /^[ -~]{1,512}$/;

/** W3C trace context, if it is well formed. */
function context(traceparent: unknown, tracestate: unknown): Record<string, string> {
  if (typeof traceparent !== "string" || !TRACEPARENT.test(traceparent)) return {};
  return typeof tracestate === "string" && TRACESTATE.test(tracestate) ? { traceparent, tracestate } : { traceparent };
}

export const traceHeaders = (params: Json | undefined): Record<string, string> =>
  context(member(params, "_meta", "traceparent"), member(params, "_meta", "tracestate"));

export const traceIdOf = (params: Json | undefined): string | undefined =>
  TRACEPARENT.exec(traceHeaders(params).traceparent ?? "")?.[1];

/** Puts the headers' context in `_meta`, which every transport carries, unless the request has its own. */
export function withTrace(params: JsonObject | undefined, headers: NodeJS.Dict<unknown>): JsonObject | undefined {
  const found = Object.entries(context(headers.traceparent, headers.tracestate));
  const meta = params?.get("_meta") ?? new Map<string, Json>();
  if (found.length === 0 || !isObject(meta) || meta.has("traceparent")) return params;
  return withMember(params ?? new Map(), "_meta", new Map([...meta, ...found]));
}
