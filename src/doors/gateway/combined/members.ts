import { eraMeta } from "../../../mcp/era.ts";
import { RPC, type RpcRequest } from "../../../mcp/message.ts";
import { RemoteError } from "../../../mcp/requester.ts";
import { messageOf } from "../../../text/failure.ts";
import { type Json, JsonNumber, type JsonObject, member, withMember } from "../../../text/json.ts";
import type { GatewayCaller } from "../caller.ts";
import type { LinkOptions, Traffic } from "../link.ts";
import { Rejection } from "../rejection.ts";
import { mayUse, type Route } from "../routes.ts";
import { loggable } from "../telemetry.ts";
import { Member } from "./member.ts";
import { COMBINED_SERVER, combinedName, ResourceOwners, resolveName } from "./names.ts";

/** Each listing, with the member of its result that holds the items, and the member that identifies an item. */
export const LISTINGS = new Map<string, readonly [items: string, identifier: string]>([
  ["tools/list", ["tools", "name"]],
  ["prompts/list", ["prompts", "name"]],
  ["resources/list", ["resources", "uri"]],
  ["resources/templates/list", ["resourceTemplates", "uriTemplate"]],
]);

function isUnknownMethod(error: unknown): boolean {
  const code = error instanceof RemoteError && member(error.error, "code");
  return code instanceof JsonNumber && code.value === RPC.unknownMethod;
}

/** The upstreams that one person may use. Each is connected when first needed, and again after it has ended. */
export class Members {
  readonly owners = new ResourceOwners();
  /** The params of the client's `initialize`, in the era that has one. */
  handshake: JsonObject | undefined;
  readonly #all: readonly Route[];
  readonly #trafficOf: (from: () => Member) => Traffic;
  readonly #running = new Map<Route, Member>();
  #options: LinkOptions;
  #closed = false;

  constructor(routes: readonly Route[], options: LinkOptions, trafficOf: (from: () => Member) => Traffic) {
    this.#all = routes;
    this.#options = options;
    this.#trafficOf = trafficOf;
  }

  get routes(): Route[] {
    return this.#all.filter((route) => mayUse(route, this.#options.caller));
  }

  get running(): Member[] {
    return [...this.#running.values()];
  }

  /** Goes on under this token, whose groups may no longer reach some upstreams. */
  use(caller: GatewayCaller): void {
    this.#options = { ...this.#options, caller };
    for (const one of this.running) {
      one.caller = caller;
      if (!mayUse(one.route, caller)) void one.link.close("you may no longer use this server");
    }
  }

  of(route: Route): Member {
    const known = this.#running.get(route);
    if (known) return known;
    if (this.#closed) throw new Rejection(404, "this session has ended");
    const made: Member = new Member(
      route,
      this.#options,
      this.#trafficOf(() => made),
      this.handshake,
    );
    this.#running.set(route, made);
    void made.link.ended.then(() => this.#running.delete(route));
    return made;
  }

  /** The upstream's own name for a tool or prompt. One that this person may not use is as good as absent. */
  named(written: Json | undefined): ReturnType<typeof resolveName> {
    const found = resolveName(this.#all, written);
    return found && this.routes.includes(found.route) ? found : undefined;
  }

  /** What each upstream answers. One that fails is logged and left out, so that the others still serve. */
  async askAll<T>(ask: (one: Member) => Promise<T>): Promise<(readonly [Route, T])[]> {
    const answers = this.routes.map(async (route) => {
      try {
        return [[route, await ask(this.of(route))] as const];
      } catch (error) {
        const fields = { upstream: route.server.name, subject: this.#options.caller.person?.subject };
        if (!isUnknownMethod(error)) this.#options.logger.warn(fields, `left out: ${loggable(messageOf(error))}`);
        return [];
      }
    });
    return (await Promise.all(answers)).flat();
  }

  /** All upstreams' items for one of `LISTINGS`, under their combined names. */
  async list(method: string, { params }: RpcRequest): Promise<JsonObject[]> {
    const [key = "", identifier = ""] = LISTINGS.get(method) ?? [];
    const lists = await this.askAll((one) => one.list(method, key, eraMeta(params)));
    return lists.flatMap(([route, listed]) => {
      // A server that ignores cursors lists its items twice.
      const items = [...new Map(listed.map((item) => [item.get(identifier), item])).values()];
      this.owners.noteListing(route, key, items);
      if (identifier !== "name") return items;
      return items
        .map((item) => withMember(item, "name", combinedName(route, String(item.get("name")))))
        .filter((item) => this.named(item.get("name"))?.route === route);
    });
  }

  /** If two upstreams claim a URI, neither is asked: one of them could be standing in for the other. */
  async holderOf(uri: string, request: RpcRequest): Promise<Route> {
    const isKnown = this.owners.hasListsOf(this.routes) && this.owners.among(this.routes, uri, false).length > 0;
    if (!isKnown)
      await Promise.all(["resources/list", "resources/templates/list"].map((method) => this.list(method, request)));
    const [holder, rival] = this.owners.among(this.routes, uri, true);
    if (holder && !rival) return holder;
    const problem = holder ? `both ${holder.path} and ${rival?.path} offer it; read it there` : "no server offers it";
    throw new Rejection(400, `this resource cannot be read here: ${problem}`, { code: RPC.invalidParams });
  }

  /** For a call or read that belongs to no upstream, and so reaches no relay. */
  async recordUnknown(name: string, hint: string): Promise<void> {
    const [{ guards, caller }, [route]] = [this.#options, this.routes];
    const session = route && (await guards.session(guards.current, caller, route));
    await session?.refuseEarly(COMBINED_SERVER, name, { fence: "registry", code: "TOOL_UNKNOWN", hint });
  }

  async close(reason: string): Promise<void> {
    this.#closed = true;
    await Promise.all(this.running.map(({ link }) => link.close(reason)));
  }
}
