import { definitionOf, resultOf } from "../../manifest/definition.ts";
import type { Manifest } from "../../manifest/load.ts";
import { runManifest } from "../../manifest/run.ts";
import { isModern, LEGACY_VERSION, LEGACY_VERSIONS, META, MODERN_VERSION, type ResultMembers } from "../../mcp/era.ts";
import { cancelledBy, envelope, errorResponse, isId, keyOf, RPC } from "../../mcp/message.ts";
import { Failure, messageOf } from "../../text/failure.ts";
import { isObject, type Json, type JsonObject, member, toJson } from "../../text/json.ts";
import { VERSION } from "../../text/version.ts";

const SELF = { name: "toolfence-serve", version: VERSION };
const CAPABILITIES = { tools: { listChanged: true } };
const UNCACHED = { ttlMs: 0, cacheScope: "private" };

/** An MCP server of both eras that runs manifests. It judges nothing: only the relay may speak to it. */
export class ManifestServer {
  readonly #manifests: ReadonlyMap<string, Manifest>;
  readonly #send: (message: JsonObject) => void;
  readonly #running = new Map<string | number, { readonly cancel: AbortController; readonly done: Promise<void> }>();

  constructor(manifests: ReadonlyMap<string, Manifest>, send: (message: JsonObject) => void) {
    this.#manifests = manifests;
    this.#send = send;
  }

  receive(message: JsonObject): void {
    const [id, method, given] = [message.get("id"), message.get("method"), message.get("params")];
    const params = isObject(given) ? given : undefined;
    const cancelled = cancelledBy(message);
    if (cancelled !== undefined) this.#running.get(keyOf(cancelled))?.cancel.abort();
    if (!isId(id) || typeof method !== "string") return;
    const cancel = new AbortController();
    const done = this.#answer(method, params, cancel.signal)
      .then(
        (result) =>
          result
            ? envelope({ id, result: this.#inEra(result, params) })
            : errorResponse(id, RPC.unknownMethod, "Method not found"),
        (error: unknown) => errorResponse(id, RPC.internal, messageOf(error)),
      )
      .then((response) => {
        this.#running.delete(keyOf(id));
        if (!cancel.signal.aborted) this.#send(response);
      });
    this.#running.set(keyOf(id), { cancel, done });
  }

  /** Ends every tool that is still running. */
  async close(): Promise<void> {
    const running = [...this.#running.values()];
    for (const { cancel } of running) cancel.abort();
    await Promise.all(running.map(({ done }) => done));
  }

  #inEra(result: ResultMembers, params: JsonObject | undefined): ResultMembers {
    if (!isModern(params)) return result;
    const own = isObject(result._meta as Json) ? (result._meta as JsonObject) : [];
    return { resultType: "complete", ...result, _meta: new Map([...own, [META.server, toJson(SELF)]]) };
  }

  async #answer(
    method: string,
    params: JsonObject | undefined,
    signal: AbortSignal,
  ): Promise<ResultMembers | undefined> {
    const asked = member(params, "protocolVersion") ?? null;
    switch (method) {
      case "initialize":
        return {
          protocolVersion: LEGACY_VERSIONS.includes(asked) ? asked : LEGACY_VERSION,
          capabilities: CAPABILITIES,
          serverInfo: SELF,
        };
      case "server/discover":
        return { supportedVersions: [MODERN_VERSION], capabilities: { tools: {} }, ...UNCACHED };
      case "ping":
        return {};
      case "tools/list":
        return { tools: Array.from(this.#manifests.values(), definitionOf), ...(isModern(params) && UNCACHED) };
      case "tools/call":
        return this.#call(params, signal);
      default:
        return undefined;
    }
  }

  async #call(params: JsonObject | undefined, signal: AbortSignal): Promise<ResultMembers> {
    const [manifest, args] = [this.#manifests.get(String(params?.get("name"))), params?.get("arguments")];
    if (!manifest) throw new Failure("there is no such tool");
    return Object.fromEntries(
      resultOf(manifest, await runManifest(manifest, isObject(args) ? args : new Map(), signal)),
    );
  }
}
