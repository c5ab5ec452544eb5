import { isModern, LISTEN, listChanged, listensFor, META, noteSubscription, resultInEra } from "../../../mcp/era.ts";
import {
  CANCELLED,
  cancelledBy,
  envelope,
  errorResponse,
  type Id,
  type Incoming,
  isId,
  keyOf,
  RPC,
  type RpcNotification,
  type RpcRequest,
  type RpcResponse,
  withParams,
} from "../../../mcp/message.ts";
import { messageOf } from "../../../text/failure.ts";
import { isObject, type Json, type JsonLike, type JsonObject, member, withMember } from "../../../text/json.ts";
import { Recent } from "../../../text/recent.ts";
import { Batches } from "../../proxy/batches.ts";
import { JUDGED_METHODS } from "../../proxy/calls.ts";
import type { GatewayCaller } from "../caller.ts";
import type { ClientSide, Connection, ConnectionEvents, ConnectionOptions } from "../connection.ts";
import { Rejection } from "../reply.ts";
import { mayUse, type Route } from "../routes.ts";
import { LISTINGS, type UpstreamClient } from "./client.ts";
import { discoverResult, initializeResult, speaksModern } from "./handshake.ts";
import { withCombinedTaskId } from "./names.ts";
import { Upstreams } from "./upstreams.ts";

/** A request of the client's that is not yet answered. */
interface OpenRequest {
  readonly request: RpcRequest;
  /** It is judged by the token that it came with, though another may arrive while its upstream is looked for. */
  readonly caller: GatewayCaller;
  readonly sentTo: UpstreamClient[];
}

const ACKNOWLEDGED = "notifications/subscriptions/acknowledged";
const MAX_REMEMBERED = 1000;

const noSuch = (what: string, code: number = RPC.invalidParams): Rejection =>
  new Rejection(400, `there is no such ${what}`, { code });

/** Only changes of lists are offered: to subscribe to a URI at every upstream would tell them all of it. */
function listChangesIn(params: JsonObject | undefined): JsonObject {
  const asked = params?.get("notifications");
  return new Map([...(isObject(asked) ? asked : [])].filter(([key]) => key.endsWith("ListChanged")));
}

/**
 * All of one person's upstreams as one server. It only routes and merges: each upstream stands behind a relay of its
 * own, and is judged and recorded under its own names.
 */
export class CombinedConnection implements Connection {
  readonly ended: Promise<void>;
  readonly #upstreams: Upstreams;
  readonly #toClient: ConnectionEvents["toClient"];
  readonly #batches: Batches;
  readonly #open = new Map<string | number, OpenRequest>();
  /** The upstreams' requests to the client, by the ids that keep them apart. */
  readonly #upstreamRequests = new Recent<{ readonly from: UpstreamClient; readonly id: Id }>(MAX_REMEMBERED);
  #end: () => void = () => {};

  constructor(routes: readonly Route[], options: ConnectionOptions, events: ConnectionEvents) {
    this.ended = new Promise((resolve) => (this.#end = resolve));
    this.#toClient = events.toClient;
    this.#batches = new Batches(events.toClient);
    this.#upstreams = new Upstreams(routes, options, {
      onForwarded: events.onForwarded,
      fromUpstream: (from, json, relatedTo): void => this.#fromUpstream(from, json, relatedTo),
      onStarted: (route): void => this.#listenAt(route),
      onBack: ({ capability }): void => this.#announceChange(capability),
    });
  }

  async use<T>(caller: GatewayCaller, work: (side: ClientSide) => T | Promise<T>): Promise<T> {
    this.#upstreams.use(caller);
    return work({
      fromClient: (incoming) => this.#fromClient(incoming, caller),
      schemaFor: (params) => this.#schemaFor(params),
    });
  }

  async drain(): Promise<void> {
    await Promise.all(this.#upstreams.running.map(({ connection }) => connection.drain()));
  }

  async close(reason: string): Promise<void> {
    await this.#upstreams.close(reason);
    this.#end();
  }

  async #schemaFor(params: JsonObject | undefined): Promise<Json | undefined> {
    const tool = this.#upstreams.named(params?.get("name"));
    if (!params || !tool) return undefined;
    const { initialized, connection, caller } = this.#upstreams.of(tool.route);
    await initialized;
    return connection.use(caller, (relay) => relay.schemaFor(withMember(params, "name", tool.name)));
  }

  #fromClient(incoming: Incoming, caller: GatewayCaller): void {
    if (incoming.kind === "batch") {
      this.#batches.expect(incoming.messages);
      for (const message of incoming.messages) this.#fromClient(message, caller);
    } else if (incoming.kind === "request") void this.#request(incoming, caller);
    else if (incoming.kind === "notification") this.#notification(incoming);
    else if (incoming.kind === "response") this.#response(incoming);
  }

  async #request(request: RpcRequest, caller: GatewayCaller): Promise<void> {
    const { id, method, params } = request;
    const open: OpenRequest = { request, caller, sentTo: [] };
    this.#open.set(keyOf(id), open);
    try {
      if (method === LISTEN && isModern(params)) return await this.#listen(request);
      const result = await this.#ownResult(request);
      if (result !== undefined) return this.#answer(open, envelope({ id, result }));
      const [route, routedParams] = await this.#destinationOf(request);
      await this.#forward(open, route, routedParams);
    } catch (error) {
      const code = error instanceof Rejection ? error.code : RPC.internal;
      if (code === RPC.invalidParams && JUDGED_METHODS.has(method))
        await this.#upstreams.recordUnknown(String(params?.get("name") ?? method), messageOf(error)).catch(() => {});
      this.#answer(open, errorResponse(id, code, `Toolfence: ${messageOf(error)}`));
    }
  }

  /** `undefined` for a request that is for one upstream. */
  async #ownResult(request: RpcRequest): Promise<JsonLike | undefined> {
    const { method, params } = request;
    const upstreams = this.#upstreams;
    const listing = LISTINGS.find((one) => one.method === method);
    if (listing) return resultInEra({ [listing.items]: await upstreams.list(listing, request) }, params);
    if (method === "initialize") {
      upstreams.handshake = params ?? new Map();
      const handshakes = await upstreams.askAll((one) => one.initialized);
      return initializeResult(handshakes, params?.get("protocolVersion"), handshakes.size < upstreams.routes.length);
    }
    if (method === "server/discover") {
      const handshakes = await upstreams.askAll((one) => one.request(method, params ?? {}));
      // The client then falls back to the older era, in which none is missing.
      if ([...handshakes.values()].filter(speaksModern).length < upstreams.routes.length)
        throw new Rejection(404, "not every server answered in this era; use initialize", { code: RPC.unknownMethod });
      return resultInEra(discoverResult(handshakes), params);
    }
    if (isModern(params)) return undefined;
    if (method === "logging/setLevel") await upstreams.askAll((one) => one.request(method, params ?? {}));
    return method === "ping" || method === "logging/setLevel" ? {} : undefined;
  }

  /** The upstream that a request is for, and its params in that upstream's own names. */
  async #destinationOf(request: RpcRequest): Promise<[Route, JsonObject]> {
    const { method, params = new Map<string, Json>() } = request;
    if (method.startsWith("tasks/")) {
      const task = this.#upstreams.named(params.get("taskId"));
      if (task) return [task.route, withMember(params, "taskId", task.name)];
      throw noSuch("task");
    }
    const reference = method === "completion/complete" ? params.get("ref") : undefined;
    const subject = isObject(reference) ? reference : params;
    if (method.startsWith("resources/") || subject.get("type") === "ref/resource")
      return [await this.#upstreams.ownerOf(String(subject.get("uri")), request), params];
    if (!reference && method !== "tools/call" && method !== "prompts/get") throw noSuch("method", RPC.unknownMethod);
    const found = this.#upstreams.named(subject.get("name"));
    if (!found) throw noSuch(`${method === "tools/call" ? "tool" : "prompt"}; use a listed one by its exact name`);
    const renamed = withMember(subject, "name", found.name);
    return [found.route, reference ? withMember(params, "ref", renamed) : renamed];
  }

  async #forward(open: OpenRequest, route: Route, params: JsonObject): Promise<void> {
    // It may have been cancelled while its upstream was looked for.
    if (this.#open.get(keyOf(open.request.id)) !== open) return;
    if (!mayUse(route, open.caller)) throw noSuch("server");
    const target = this.#upstreams.of(route);
    if (open.sentTo.includes(target)) return;
    open.sentTo.push(target);
    await target.send(withParams(open.request, params), open.caller);
  }

  async #listen({ id, params }: RpcRequest): Promise<void> {
    const acknowledged = { notifications: listChangesIn(params), _meta: { [META.subscription]: id } };
    this.#toClient(envelope({ method: ACKNOWLEDGED, params: acknowledged }), id);
    await this.#upstreams.askAll(async ({ route }) => this.#listenAt(route));
  }

  /** Passes the open subscriptions on to an upstream that lacks them, such as one that was started again. */
  #listenAt(route: Route): void {
    for (const open of this.#open.values()) {
      const { method, params } = open.request;
      if (method === LISTEN && params && isModern(params))
        this.#forward(open, route, withMember(params, "notifications", listChangesIn(params))).catch(() => {});
    }
  }

  #announceChange(list: string): void {
    if (this.#upstreams.handshake) this.#toClient(listChanged(list));
    for (const { request } of this.#open.values())
      if (listensFor(list, request)) this.#toClient(listChanged(list, request.id), request.id);
  }

  #notification(notice: RpcNotification): void {
    const cancelled = cancelledBy(notice.json);
    const open = cancelled === undefined ? undefined : this.#open.get(keyOf(cancelled));
    if (open) {
      for (const one of open.sentTo) one.send(notice).catch(() => {});
      this.#answer(open, undefined);
    } else if (notice.method.endsWith("/list_changed")) for (const one of this.#upstreams.running) one.tell(notice);
  }

  #response(response: RpcResponse): void {
    const asked = this.#upstreamRequests.take(String(response.id));
    asked?.from.tell({ ...response, id: asked.id, json: withMember(response.json, "id", asked.id) });
  }

  #fromUpstream(from: UpstreamClient, json: JsonObject, relatedTo: Id | undefined): void {
    const { id, method, params } = Object.fromEntries(json);
    const uniqueId = (own: Id): string => JSON.stringify([from.route.server.name, keyOf(own)]);
    const cancelled = member(params, "requestId");
    if (isId(id) && method === undefined) this.#upstreamAnswered(from, id, json);
    else if (isId(id)) {
      this.#upstreamRequests.set(uniqueId(id), { from, id });
      this.#toClient(withMember(json, "id", uniqueId(id)), relatedTo);
    } else if (method === CANCELLED) {
      // An upstream can withdraw its own requests, and nobody else's.
      if (isObject(params) && isId(cancelled) && this.#upstreamRequests.take(uniqueId(cancelled)))
        this.#toClient(withMember(json, "params", withMember(params, "requestId", uniqueId(cancelled))), relatedTo);
    } else if (method !== undefined && method !== ACKNOWLEDGED) this.#toClient(json, relatedTo);
  }

  #upstreamAnswered(from: UpstreamClient, id: Id, response: JsonObject): void {
    const open = this.#open.get(keyOf(id));
    // A subscription outlives any one upstream's part in it.
    if (!open?.sentTo.includes(from) || open.request.method === LISTEN) return;
    if (response.has("result"))
      noteSubscription(this.#upstreams.subscriptionsAt(from.route), open.request.method, open.request.params);
    this.#upstreams.owners.noteResult(from.route, response.get("result"));
    this.#answer(open, withCombinedTaskId(from.route, response));
  }

  #answer(open: OpenRequest, response: JsonObject | undefined): void {
    const { id } = open.request;
    if (this.#open.get(keyOf(id)) !== open) return;
    this.#open.delete(keyOf(id));
    this.#batches.answer(id, response);
  }
}
