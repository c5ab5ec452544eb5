import { isObject, type Json, type JsonLike, type JsonObject, member } from "../text/json.ts";
import { envelope, type Id, type RpcRequest } from "./message.ts";

export const LEGACY_VERSION = "2025-11-25";
export const LEGACY_VERSIONS: readonly Json[] = [
  "2024-10-07",
  "2024-11-05",
  "2025-03-26",
  "2025-06-18",
  LEGACY_VERSION,
];
export const MODERN_VERSION = "2026-07-28";

/** The modern era's request for a stream of notifications. */
export const LISTEN = "subscriptions/listen";

export type ResultMembers = { readonly [key: string]: JsonLike | undefined };

export const META = {
  version: "io.modelcontextprotocol/protocolVersion",
  capabilities: "io.modelcontextprotocol/clientCapabilities",
  client: "io.modelcontextprotocol/clientInfo",
  server: "io.modelcontextprotocol/serverInfo",
  subscription: "io.modelcontextprotocol/subscriptionId",
  logLevel: "io.modelcontextprotocol/logLevel",
} as const;

/** MCP has two eras. The modern one, from 2026-07-28, has no `initialize` handshake: each request states its version. */
export const isModern = (params: JsonObject | undefined): boolean =>
  member(params, "_meta", META.version) !== undefined;

/** What a request of ours must carry to be understood in the same era as this one. */
export function eraMeta(params: JsonObject | undefined): JsonObject | undefined {
  const meta = params?.get("_meta");
  if (!isObject(meta) || !isModern(params)) return undefined;
  const kept: readonly string[] = [META.version, META.capabilities, META.client];
  return new Map([...meta].filter(([key]) => kept.includes(key)));
}

/** A result that is made for one caller, with what the modern era adds to it if the request is of that era. */
export const resultInEra = (members: ResultMembers, params: JsonObject | undefined): JsonLike =>
  isModern(params) ? { resultType: "complete", ttlMs: 0, cacheScope: "private", ...members } : members;

/** Whether a request subscribes to changes of a list: `tools`, `prompts` or `resources`. */
export const listensFor = (list: string, { method, params }: RpcRequest): boolean =>
  method === LISTEN && member(params, "notifications", `${list}ListChanged`) === true;

/** The notice that a list has changed. In the modern era it names the subscription that asked for it. */
export const listChanged = (list: string, subscription?: Id): JsonObject =>
  envelope({
    method: `notifications/${list}/list_changed`,
    params: subscription === undefined ? undefined : { _meta: { [META.subscription]: subscription } },
  });

const MAX_KEPT_URIS = 1000;
const LONGEST_KEPT_URI = 8192;

/** Keeps the URIs that a session of the older era is subscribed to. It takes each request that has succeeded. */
export function noteSubscription(uris: Set<string>, method: Json | undefined, params: JsonObject | undefined): void {
  const uri = params?.get("uri");
  if (typeof uri !== "string" || uri.length > LONGEST_KEPT_URI) return;
  if (method === "resources/subscribe" && uris.size < MAX_KEPT_URIS) uris.add(uri);
  if (method === "resources/unsubscribe") uris.delete(uri);
}

export interface ReportedIdentity {
  readonly name: string;
  readonly version: string;
}

/** Who a server says that it is, in a result of either era. */
export function reportedIdentity(result: Json | undefined): ReportedIdentity | undefined {
  const info = member(result, "serverInfo") ?? member(result, "_meta", META.server);
  const [name, version] = [member(info, "name"), member(info, "version")];
  return typeof name === "string" ? { name, version: typeof version === "string" ? version : "" } : undefined;
}
