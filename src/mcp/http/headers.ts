// The HTTP headers that repeat parts of a request's body, for load balancers and tracing.

import { isObject, type Json, JsonNumber, type JsonObject, member, withMember } from "../../text/json.ts";
import { META } from "../era.ts";

export const HEADER = {
  session: "mcp-session-id",
  version: "mcp-protocol-version",
  method: "mcp-method",
  name: "mcp-name",
} as const;

export const HEADER_NAME = /^[!#$%&'*+.^_`|~\w-]+$/;

const NAMED_BY = new Map([
  ["tools/call", "name"],
  ["prompts/get", "name"],
  ["resources/read", "uri"],
  ["tasks/get", "taskId"],
  ["tasks/update", "taskId"],
  ["tasks/cancel", "taskId"],
]);
const WRAPPED = /^=\?base64\?(.*)\?=$/s;
const PRINTABLE = /^[!-~](?:[ -~]*[!-~])?$/;
const DECIMAL = /^-?\d+(\.\d+)?$/;

/** The headers that repeat parts of a modern request's body, each with the value that it stands for, if any. */
export type Mirrored = ReadonlyMap<string, Json | undefined>;

export function mirroredEnvelope(method: string, params: JsonObject | undefined): Mirrored {
  const mirrored = new Map([
    [HEADER.version as string, member(params, "_meta", META.version)],
    [HEADER.method, method],
  ]);
  const key = NAMED_BY.get(method);
  return key === undefined ? mirrored : mirrored.set(HEADER.name, params?.get(key));
}

/** The arguments that a tool's schema marks with `x-mcp-header`. */
export function mirroredArguments(schema: Json | undefined, args: Json | undefined): Mirrored {
  const properties = member(schema, "properties");
  const mirrored = new Map<string, Json | undefined>();
  for (const [key, property] of isObject(properties) ? properties : []) {
    const name = member(property, "x-mcp-header");
    const value = member(args, key);
    if (typeof name === "string" && HEADER_NAME.test(name)) mirrored.set(`mcp-param-${name.toLowerCase()}`, value);
    for (const [header, inner] of mirroredArguments(property, value)) mirrored.set(header, inner);
  }
  return mirrored;
}

function textOf(value: Json | undefined): string | undefined {
  if (value instanceof JsonNumber) return DECIMAL.test(value.text) ? value.text : String(value.value);
  return typeof value === "string" || typeof value === "boolean" ? String(value) : undefined;
}

const wrap = (text: string): string => `=?base64?${Buffer.from(text).toString("base64")}?=`;

export function headersFor(mirrored: Mirrored): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [name, value] of mirrored) {
    const text = textOf(value);
    if (text !== undefined) headers[name] = PRINTABLE.test(text) && !WRAPPED.test(text) ? text : wrap(text);
  }
  return headers;
}

const withoutZeros = (decimal: string): string => decimal.replace(/\.0*$/, "");

function agrees(header: string | undefined, value: Json | undefined): boolean {
  const text = textOf(value);
  if (header === undefined || text === undefined) return header === text;
  // Comparing encodings leaves no room for one that two decoders read differently.
  if (WRAPPED.test(header)) return header === wrap(text);
  return value instanceof JsonNumber ? withoutZeros(header) === withoutZeros(text) : header === text;
}

/** The first header that is missing or says something else than the body. */
export function mismatchedHeader(mirrored: Mirrored, headers: NodeJS.Dict<string | string[]>): string | undefined {
  for (const [name, value] of mirrored) if (!agrees(headers[name]?.toString(), value)) return name;
  return undefined;
}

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
