import { type Id, type Message, notification, readMessage } from "../../../mcp/message.ts";
import { Requester } from "../../../mcp/requester.ts";
import { Failure } from "../../../text/failure.ts";
import { canonical, isArray, isObject, type Json, type JsonLike, type JsonObject, member } from "../../../text/json.ts";
import type { GatewayCaller } from "../caller.ts";
import { type ConnectionEvents, type ConnectionOptions, UpstreamConnection } from "../connection.ts";
import type { Route } from "../routes.ts";

export interface ClientEvents extends Pick<ConnectionEvents, "onForwarded"> {
  readonly fromUpstream: (from: UpstreamClient, json: JsonObject, relatedTo: Id | undefined) => void;
}

/** One slow upstream must not keep the others' tools from a client, which gives up after a minute. */
const TIMEOUT_MS = 25_000;
const MAX_PAGES = 1000;

/** The upstreams whose last request, from anyone, timed out. */
export const unresponsive = new WeakSet<Route>();

export interface Listing {
  readonly method: string;
  readonly capability: string;
  /** The member of the result that holds the items. */
  readonly items: string;
  /** The member that identifies an item. */
  readonly key: string;
}

export const RESOURCES: Listing = { method: "resources/list", capability: "resources", items: "resources", key: "uri" };
export const LISTINGS: readonly Listing[] = [
  { method: "tools/list", capability: "tools", items: "tools", key: "name" },
  { method: "prompts/list", capability: "prompts", items: "prompts", key: "name" },
  RESOURCES,
  { method: "resources/templates/list", capability: "resources", items: "resourceTemplates", key: "uriTemplate" },
];

/** One upstream's part in a combined session: a guarded connection, and the requests made on it for the client. */
export class UpstreamClient {
  readonly route: Route;
  readonly connection: UpstreamConnection;
  /** The result of its handshake, in the era that has one. Nothing else is sent before this settles. */
  readonly initialized: Promise<Json | undefined>;
  /** As the session's latest token names them. */
  caller: GatewayCaller;
  readonly #requester = new Requester((json) => this.tell(readMessage(canonical(json), "client") as Message));

  constructor(route: Route, options: ConnectionOptions, events: ClientEvents, handshake: JsonObject | undefined) {
    this.route = route;
    this.caller = options.caller;
    this.connection = new UpstreamConnection(route, options, {
      onForwarded: events.onForwarded,
      announcesChanges: handshake !== undefined,
      toClient: (json, relatedTo): void => {
        if (isObject(json) && !this.#settlesOwn(json)) events.fromUpstream(this, json, relatedTo);
      },
    });
    const gone = `${route.server.name} cannot be used now`;
    void this.connection.ended.then(() => this.#requester.close(new Failure(gone)));
    this.initialized = handshake ? this.#initialize(handshake) : Promise.resolve(undefined);
    this.initialized.catch(() => this.connection.close("its handshake failed"));
  }

  /** Hands a message of the client's to the relay. Rejects if the upstream cannot be started. */
  async send(message: Message, caller = this.caller): Promise<void> {
    await this.initialized;
    await this.connection.use(caller, (relay) => relay.fromClient(message));
  }

  /** For a reply or a notice. It does not wait for the handshake, and nobody misses it if the upstream has gone. */
  tell(message: Message): void {
    this.connection.use(this.caller, (relay) => relay.fromClient(message)).catch(() => {});
  }

  async request(method: string, params: JsonLike): Promise<Json> {
    await this.initialized;
    return this.#request(method, params);
  }

  /** The items of every page. */
  async list({ method, capability, items }: Listing, meta: JsonObject | undefined): Promise<JsonObject[]> {
    const handshake = await this.initialized;
    if (handshake && !member(handshake, "capabilities", capability)) return [];
    const pages: Json[] = [];
    const cursors = new Set<Json | undefined>();
    for (let cursor: Json | undefined; !cursors.has(cursor) && cursors.size < MAX_PAGES; ) {
      cursors.add(cursor);
      const page = await this.#request(method, { cursor, _meta: meta });
      pages.push(member(page, items) ?? []);
      cursor = member(page, "nextCursor") ?? undefined;
    }
    return pages.filter(isArray).flat().filter(isObject);
  }

  async #request(method: string, params: JsonLike): Promise<Json> {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const result = await this.#requester.request(method, params, { signal }).catch((error: unknown) => {
      if (signal.aborted) unresponsive.add(this.route);
      throw error;
    });
    unresponsive.delete(this.route);
    return result;
  }

  async #initialize(handshake: JsonObject): Promise<Json> {
    const result = await this.#request("initialize", handshake);
    this.tell(notification("notifications/initialized"));
    return result;
  }

  #settlesOwn(json: JsonObject): boolean {
    const id = json.get("id");
    if (json.has("method") || typeof id !== "string" || !this.#requester.owns(id)) return false;
    this.#requester.settle(id, { kind: "response", id, result: json.get("result"), json });
    return true;
  }
}
