import {
  isArray,
  isObject,
  type Json,
  type JsonLike,
  JsonNumber,
  type JsonObject,
  member,
  toJson,
  withMember,
} from "../text/json.ts";
import { parseJson } from "../text/parse-json.ts";

export type Id = string | JsonNumber;

export interface RpcRequest {
  readonly kind: "request";
  readonly id: Id;
  readonly method: string;
  readonly params: JsonObject | undefined;
  readonly json: JsonObject;
}
export interface RpcNotification extends Omit<RpcRequest, "kind" | "id"> {
  readonly kind: "notification";
}
export interface RpcResponse {
  readonly kind: "response";
  readonly id: Id;
  /** Absent in an error response. */
  readonly result: Json | undefined;
  readonly json: JsonObject;
  /** Set when the transport wrote this error itself, because it could not sign in. */
  readonly unauthorized?: Error | undefined;
}
/** Something that is not a message. If its id could be made out, the request that it belongs to can be failed. */
export interface UnreadableMessage {
  readonly kind: "unreadable";
  readonly id: Id | undefined;
  /** Whether it seems to be a request rather than a response. */
  readonly hasMethod: boolean;
  readonly code: number;
  readonly reason: string;
}
export type Message = RpcRequest | RpcNotification | RpcResponse | UnreadableMessage;
export type Incoming = Message | { readonly kind: "batch"; readonly messages: readonly Message[] };

/** A client's messages carry authority and are read strictly. A server's are only data, and are tidied instead. */
export type Sender = "client" | "server";

export const RPC = {
  parse: -32700,
  invalidRequest: -32600,
  unknownMethod: -32601,
  invalidParams: -32602,
  internal: -32603,
} as const;

const MAX_BATCH = 1000;
const CALL_KEYS = ["jsonrpc", "id", "method", "params"];
const RESULT_KEYS = ["jsonrpc", "id", "result"];
const ERROR_KEYS = ["jsonrpc", "id", "error"];

export const isId = (json: Json | undefined): json is Id => typeof json === "string" || json instanceof JsonNumber;

/** Tells "1" from 1, and still matches a peer that answers 1.0 as 1 or rounds a long number. */
export const keyOf = (id: Id): string | number => (typeof id === "string" ? id : id.value);

export const envelope = (members: { readonly [key: string]: JsonLike | undefined }): JsonObject =>
  toJson({ jsonrpc: "2.0", ...members }) as JsonObject;

export const errorResponse = (id: Id | undefined, code: number, message: string, data?: JsonLike): JsonObject =>
  envelope({ id: id ?? null, error: { code, message, data } });

/** The code of a response's `error`. */
export function errorCode(error: Json | undefined): number | undefined {
  const code = member(error, "code");
  return code instanceof JsonNumber ? code.value : undefined;
}

export const withParams = (request: RpcRequest, params: JsonObject | undefined): RpcRequest =>
  params === undefined || params === request.params
    ? request
    : { ...request, params, json: withMember(request.json, "params", params) };

export const notification = (method: string, params?: JsonLike): Message =>
  classify(envelope({ method, params }), "client");

export const CANCELLED = "notifications/cancelled";

export const cancellation = (requestId: Id): Message => notification(CANCELLED, { requestId });

/** The request that a message cancels, if it is a cancellation. */
export function cancelledBy(message: Json): Id | undefined {
  const id = member(message, "method") === CANCELLED ? member(message, "params", "requestId") : undefined;
  return isId(id) ? id : undefined;
}

export const messagesIn = (incoming: Incoming): readonly Message[] =>
  incoming.kind === "batch" ? incoming.messages : [incoming];

function classify(json: Json, sender: Sender): Message {
  const object: JsonObject = isObject(json) ? json : new Map();
  const [rawId, method, params] = [object.get("id"), object.get("method"), object.get("params") ?? undefined];
  const id = isId(rawId) ? rawId : undefined;
  const hasMethod = method !== undefined;
  const invalid = (reason: string): UnreadableMessage => ({
    kind: "unreadable",
    // A server's structured log may well hold an id, and is no answer to the request that has it.
    id: sender === "server" && !object.has("jsonrpc") && !object.has("result") ? undefined : id,
    hasMethod: hasMethod || object.has("params"),
    code: RPC.invalidRequest,
    reason,
  });
  if (object.get("jsonrpc") !== "2.0") return invalid("it is not a JSON-RPC 2.0 message");

  // Only known members pass, so no receiver can find a second method or result under another spelling.
  const known = hasMethod ? CALL_KEYS : (object.get("error") ?? undefined) === undefined ? RESULT_KEYS : ERROR_KEYS;
  const tidy = [...object.keys()].every((key) => known.includes(key));
  if (!tidy && hasMethod && sender === "client") return invalid("it has a member that JSON-RPC does not define");
  const kept = tidy ? object : new Map([...object].filter(([key]) => known.includes(key)));

  if (!hasMethod) {
    if (id === undefined || kept.size < known.length)
      return invalid("it has neither a method nor an id with an outcome");
    return { kind: "response", id, result: kept.get("result"), json: kept };
  }
  if (typeof method !== "string") return invalid("its method is not a string");
  if (params !== undefined && !isObject(params)) return invalid("its params are not an object");
  if (rawId === undefined) return { kind: "notification", method, params, json: kept };
  return id === undefined
    ? invalid("its id is neither a string nor a number")
    : { kind: "request", id, method, params, json: kept };
}

const ID = String.raw`"id"\s*:\s*("[^"\\]{0,200}"|-?\d{1,40})\s*`;
const SCALAR = String.raw`"(?:jsonrpc|method)"\s*:\s*"[^"]{0,200}"\s*`;
const OPENING = /^\s*\{\s*"/;
const LEADING_ID = new RegExp(String.raw`^\s*\{\s*(?:${SCALAR},\s*){0,2}${ID},`);
const TRAILING_ID = new RegExp(String.raw`,\s*${ID}(?:,\s*${SCALAR}){0,2}\}\s*$`);
export const EDGE_LENGTH = 1024;

/** Looks for the id at the two ends of a message that cannot be parsed, where serialisers put it. */
export function salvage(text: string, reason: string): UnreadableMessage {
  const [head, tail] = [text.slice(0, EDGE_LENGTH), text.slice(-EDGE_LENGTH)];
  // A log line may quote a message at its end.
  const found = OPENING.test(head) ? (LEADING_ID.exec(head) ?? TRAILING_ID.exec(tail)) : undefined;
  const parsed = parseJson(found?.[1] ?? "");
  const id = parsed.ok && isId(parsed.value) ? parsed.value : undefined;
  const hasMethod = /"(method|params|result|error)"\s*:/.exec(head)?.[1]?.match(/method|params/) != null;
  return { kind: "unreadable", id, hasMethod, code: RPC.parse, reason };
}

/** Reads one JSON-RPC message, or a batch of them. */
export function readMessage(text: string, sender: Sender): Incoming {
  const parsed = parseJson(text, { lenient: sender === "server" });
  if (!parsed.ok) return salvage(text, parsed.fault.message);
  const { value } = parsed;
  if (!isArray(value) || value.length === 0) return classify(value, sender);
  if (value.length > MAX_BATCH) return salvage("", `it is a batch of more than ${MAX_BATCH} messages`);
  return { kind: "batch", messages: value.map((item) => classify(item, sender)) };
}
