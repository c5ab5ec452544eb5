import { setTimeout as sleep } from "node:timers/promises";
import { eraMeta } from "../../../mcp/era.ts";
import { errorCode, RPC, type RpcRequest } from "../../../mcp/message.ts";
import { RemoteError } from "../../../mcp/requester.ts";
import { Failure, messageOf } from "../../../text/failure.ts";
import { type Json, type JsonObject, withMember } from "../../../text/json.ts";
import type { GatewayCaller } from "../caller.ts";
import type { ConnectionOptions } from "../connection.ts";
import { Rejection } from "../reply.ts";
import { mayUse, type Route } from "../routes.ts";
import { loggable } from "../telemetry.ts";
import { type ClientEvents, LISTINGS, type Listing, RESOURCES, UpstreamClient, unresponsive } from "./client.ts";
import { COMBINED_SERVER, combinedName, ResourceOwners, resolveName } from "./names.ts";

interface UpstreamsEvents extends ClientEvents {
  readonly onStarted: (route: Route) => void;
  /** An upstream that was left out of this listing has now answered it. */
  readonly onBack: (listing: Listing) => void;
}

/** How long a listing waits for an unresponsive upstream. */
const SHORT_WAIT_MS = 2000;
const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 300_000;

const isUnknownMethod = (error: unknown): boolean =>
  error instanceof RemoteError && errorCode(error.error) === RPC.unknownMethod;

async function failSoon(): Promise<never> {
  await sleep(SHORT_WAIT_MS, undefined, { ref: false });
  throw new Failure("it still does not answer");
}

/** The upstreams that one person may use. Each is connected when first needed, and again after it has ended. */
export class Upstreams {
  readonly owners = new ResourceOwners();
  /** The params of the client's `initialize`, in the era that has one. */
  handshake: JsonObject | undefined;
  readonly #all: readonly Route[];
  readonly #events: UpstreamsEvents;
  readonly #running = new Map<Route, UpstreamClient>();
  readonly #subscriptions = new Map<Route, Set<string>>();
  readonly #retrying = new Set<string>();
  #options: ConnectionOptions;
  #closed = false;

  constructor(routes: readonly Route[], options: ConnectionOptions, events: UpstreamsEvents) {
    this.#all = routes;
    this.#options = options;
    this.#events = events;
  }

  get routes(): Route[] {
    return this.#all.filter((route) => mayUse(route, this.#options.caller));
  }

  get running(): UpstreamClient[] {
    return [...this.#running.values()];
  }

  /** Goes on under this token, whose groups may no longer reach some upstreams. */
  use(caller: GatewayCaller): void {
    this.#options = { ...this.#options, caller };
    for (const one of this.running) {
      one.caller = caller;
      if (!mayUse(one.route, caller)) void one.connection.close("you may no longer use this server");
    }
  }

  of(route: Route): UpstreamClient {
    const known = this.#running.get(route);
    if (known) return known;
    if (this.#closed) throw new Rejection(404, "this session has ended");
    const made = new UpstreamClient(route, this.#options, this.#events, this.handshake);
    this.#running.set(route, made);
    const subscribed = this.subscriptionsAt(route);
    for (const uri of subscribed) made.request("resources/subscribe", { uri }).catch(() => {});
    void made.connection.ended.then(() => {
      this.#running.delete(route);
      // A client that only waits for news would never start it again.
      if (subscribed.size > 0) void this.#retry(route, RESOURCES, undefined);
    });
    this.#events.onStarted(route);
    return made;
  }

  /** The URIs that the client has subscribed to there. They outlast the upstream's process. */
  subscriptionsAt(route: Route): Set<string> {
    const uris = this.#subscriptions.get(route) ?? new Set();
    this.#subscriptions.set(route, uris);
    return uris;
  }

  /** The upstream's own name for a tool, prompt or task. One that this person may not use is as good as absent. */
  named(written: Json | undefined): ReturnType<typeof resolveName> {
    const found = resolveName(this.#all, written);
    return found && this.routes.includes(found.route) ? found : undefined;
  }

  /** What each upstream answers. One that fails is logged and left out, so that the others still serve. */
  async askAll<T>(ask: (one: UpstreamClient) => Promise<T>, onFailed?: (route: Route) => void): Promise<Map<Route, T>> {
    const answers = this.routes.map(async (route) => {
      try {
        const answer = ask(this.of(route));
        return [[route, await (unresponsive.has(route) ? Promise.race([answer, failSoon()]) : answer)] as const];
      } catch (error) {
        if (isUnknownMethod(error)) return [];
        const fields = { upstream: route.server.name, subject: this.#options.caller.person?.subject };
        this.#options.logger.warn(fields, `left out: ${loggable(messageOf(error))}`);
        onFailed?.(route);
        return [];
      }
    });
    return new Map((await Promise.all(answers)).flat());
  }

  /** All upstreams' items, under their combined names. */
  async list(listing: Listing, { params }: RpcRequest): Promise<JsonObject[]> {
    const meta = eraMeta(params);
    const lists = await this.askAll(
      (one) => one.list(listing, meta),
      (route) => this.#retry(route, listing, meta),
    );
    return [...lists].flatMap(([route, listed]) => {
      // A server that ignores cursors lists its items twice.
      const items = [...new Map(listed.map((item) => [item.get(listing.key), item])).values()];
      this.owners.noteListing(route, listing.items, items);
      if (listing.key !== "name") return items;
      return items
        .map((item) => withMember(item, "name", combinedName(route, String(item.get("name")))))
        .filter((item) => this.named(item.get("name"))?.route === route);
    });
  }

  /** Most clients list only once, so they must be told when an upstream that failed is back. */
  async #retry(route: Route, listing: Listing, meta: JsonObject | undefined): Promise<void> {
    const key = `${route.path} ${listing.method}`;
    if (this.#retrying.has(key)) return;
    this.#retrying.add(key);
    for (let pause = FIRST_RETRY_MS; !this.#closed; pause = Math.min(2 * pause, LONGEST_RETRY_MS)) {
      try {
        await sleep(pause, undefined, { ref: false });
        if (!this.routes.includes(route)) break;
        await this.of(route).list(listing, meta);
        this.#events.onBack(listing);
        break;
      } catch (error) {
        if (isUnknownMethod(error)) break;
      }
    }
    this.#retrying.delete(key);
  }

  /** If two upstreams claim a URI, neither is asked: one of them could be standing in for the other. */
  async ownerOf(uri: string, request: RpcRequest): Promise<Route> {
    const isKnown = this.owners.hasListsOf(this.routes) && this.owners.among(this.routes, uri, false).length > 0;
    const listings = isKnown ? [] : LISTINGS.filter(({ capability }) => capability === "resources");
    await Promise.all(listings.map((listing) => this.list(listing, request)));
    const [owner, rival] = this.owners.among(this.routes, uri, true);
    if (owner && !rival) return owner;
    const problem = owner ? `both ${owner.path} and ${rival?.path} offer it; read it there` : "no server offers it";
    throw new Rejection(400, `this resource cannot be read here: ${problem}`, { code: RPC.invalidParams });
  }

  /** For a call or read that belongs to no upstream, and so reaches no relay. */
  async recordUnknown(name: string, hint: string): Promise<void> {
    const { guards, caller } = this.#options;
    const [route] = this.routes;
    const session = route && (await guards.session(guards.current, caller, route));
    await session?.refuseEarly(COMBINED_SERVER, name, { fence: "registry", code: "TOOL_UNKNOWN", hint });
  }

  async close(reason: string): Promise<void> {
    this.#closed = true;
    await Promise.all(this.running.map(({ connection }) => connection.close(reason)));
  }
}
