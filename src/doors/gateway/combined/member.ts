import { cancellation, type Id, type Message, notification, readMessage } from "../../../mcp/message.ts";
import { Requester } from "../../../mcp/requester.ts";
import { Failure } from "../../../text/failure.ts";
import { canonical, isArray, isObject, type Json, type JsonLike, type JsonObject, member } from "../../../text/json.ts";
import type { GatewayCaller } from "../caller.ts";
import { type LinkOptions, type Traffic, UpstreamLink } from "../link.ts";
import type { Route } from "../routes.ts";

/** One slow upstream must not keep the others' tools from a client, which gives up after a minute. */
const PATIENCE_MS = 25_000;
const MAX_PAGES = 1000;

/** One upstream's part in a combined session: its own guarded link, and the requests that are made to it for the client. */
export class Member {
  readonly route: Route;
  readonly link: UpstreamLink;
  /** The result of its handshake, in the era that has one. Nothing else is sent before this settles. */
  readonly greeted: Promise<Json | undefined>;
  /** The latest token's. */
  caller: GatewayCaller;
  readonly #requester = new Requester((json) => void this.#deliver(json));

  constructor(route: Route, options: LinkOptions, traffic: Traffic, handshake: JsonObject | undefined) {
    this.route = route;
    this.caller = options.caller;
    this.link = new UpstreamLink(route, options, {
      ...traffic,
      toClient: (json, relatedTo): void => {
        if (!this.#settlesOwn(json)) traffic.toClient(json, relatedTo);
      },
    });
    void this.link.ended.then(() => this.#requester.close(new Failure(`${route.server.name} cannot be used now`)));
    this.greeted = handshake ? this.#greet(handshake) : Promise.resolve(undefined);
    this.greeted.catch(() => this.link.close("its handshake failed"));
  }

  /** Hands a message of the client's to the relay. Rejects if the upstream cannot be started. */
  async send(message: Message): Promise<void> {
    await this.greeted;
    await this.link.use(this.caller, (relay) => relay.fromClient(message));
  }

  /** For a reply or a cancellation, which must not wait for the handshake and which nobody misses if the upstream has gone. */
  tell(message: Message): void {
    this.link.use(this.caller, (relay) => relay.fromClient(message)).catch(() => {});
  }

  cancel(id: Id): void {
    this.send(cancellation(id)).catch(() => {});
  }

  async request(method: string, params: JsonLike): Promise<Json> {
    await this.greeted;
    return this.#request(method, params);
  }

  /** The items under `key`, from every page of a listing. */
  async list(method: string, key: string, meta: JsonObject | undefined): Promise<JsonObject[]> {
    const greeting = await this.greeted;
    if (greeting && !member(greeting, "capabilities", method.split("/")[0] ?? "")) return [];
    const [pages, cursors] = [[] as JsonObject[][], new Set<Json | undefined>()];
    for (let cursor: Json | undefined; !cursors.has(cursor) && cursors.size < MAX_PAGES; ) {
      cursors.add(cursor);
      const page = await this.#request(method, { cursor, _meta: meta });
      const items = member(page, key);
      pages.push(isArray(items) ? items.filter(isObject) : []);
      cursor = member(page, "nextCursor") ?? undefined;
    }
    return pages.flat();
  }

  #request(method: string, params: JsonLike): Promise<Json> {
    return this.#requester.request(method, params, { signal: AbortSignal.timeout(PATIENCE_MS) });
  }

  async #greet(handshake: JsonObject): Promise<Json> {
    const result = await this.#request("initialize", handshake);
    this.tell(notification("notifications/initialized"));
    return result;
  }

  #deliver(json: JsonObject): void {
    this.tell(readMessage(canonical(json), "client") as Message);
  }

  #settlesOwn(json: Json): boolean {
    const id = member(json, "id");
    if (!isObject(json) || json.has("method") || typeof id !== "string" || !this.#requester.owns(id)) return false;
    this.#requester.settle(id, { kind: "response", id, result: json.get("result"), json });
    return true;
  }
}
