import { definitionOf, resultOf } from "../../manifest/definition.ts";
import type { Manifest } from "../../manifest/load.ts";
import { runManifest } from "../../manifest/run.ts";
import { isModern, LEGACY_VERSION, LEGACY_VERSIONS, META, MODERN_VERSION, type ResultMembers } from "../../mcp/era.ts";
import { cancelledBy, envelope, errorResponse, type Id, isId, keyOf, RPC } from "../../mcp/message.ts";
import { Failure, messageOf } from "../../text/failure.ts";
import { isObject, type JsonObject, toJson } from "../../text/json.ts";
import { VERSION } from "../../text/version.ts";

const SELF = { name: "toolfence-serve", version: VERSION };
const UNCACHED = { ttlMs: 0, cacheScope: "private" };

function inModernEra(result: ResultMembers): ResultMembers {
  const own = result._meta instanceof Map ? result._meta : [];
  return { resultType: "complete", ...result, _meta: new Map([...own, [META.server, toJson(SELF)]]) };
}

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
    const { id, method, params } = Object.fromEntries(message);
    const cancelled = cancelledBy(message);
    if (cancelled !== undefined) this.#running.get(keyOf(cancelled))?.cancel.abort();
    if (!isId(id) || typeof method !== "string") return;
    const cancel = new AbortController();
    const done = this.#respond(id, method, isObject(params) ? params : new Map(), cancel.signal).then((response) => {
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

  async #respond(id: Id, method: string, params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    try {
      const result = await this.#resultOf(method, params, signal);
      if (!result) return errorResponse(id, RPC.unknownMethod, "Method not found");
      return envelope({ id, result: isModern(params) ? inModernEra(result) : result });
    } catch (error) {
      return errorResponse(id, RPC.internal, messageOf(error));
    }
  }

  async #resultOf(method: string, params: JsonObject, signal: AbortSignal): Promise<ResultMembers | undefined> {
    const { name, arguments: args, protocolVersion: asked = null } = Object.fromEntries(params);
    switch (method) {
      case "initialize": {
        const protocolVersion = LEGACY_VERSIONS.includes(asked) ? asked : LEGACY_VERSION;
        return { protocolVersion, capabilities: { tools: { listChanged: true } }, serverInfo: SELF };
      }
      case "server/discover":
        return { supportedVersions: [MODERN_VERSION], capabilities: { tools: {} }, ...UNCACHED };
      case "ping":
        return {};
      case "tools/list":
        return { tools: Array.from(this.#manifests.values(), definitionOf), ...(isModern(params) && UNCACHED) };
      case "tools/call": {
        const manifest = this.#manifests.get(String(name));
        if (!manifest) throw new Failure("there is no such tool");
        const run = await runManifest(manifest, isObject(args) ? args : new Map(), signal);
        return Object.fromEntries(resultOf(manifest, run));
      }
      default:
        return undefined;
    }
  }
}
