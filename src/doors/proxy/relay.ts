import type { GuardSession } from "../../guard/session.ts";
import type { ServerTools } from "../../guard/tools/server-tools.ts";
import { listChanged, listensFor } from "../../mcp/era.ts";
import {
  cancelledBy,
  errorResponse,
  type Id,
  type Incoming,
  keyOf,
  type Message,
  RPC,
  type RpcNotification,
  type RpcRequest,
  type RpcResponse,
  type UnreadableMessage,
} from "../../mcp/message.ts";
import { Requester } from "../../mcp/requester.ts";
import { Failure, messageOf } from "../../text/failure.ts";
import { isObject, type Json, type JsonObject, member, withMember } from "../../text/json.ts";
import { Batches } from "./batches.ts";
import { Calls, JUDGED_METHODS } from "./calls.ts";
import { Catalogue } from "./catalogue.ts";
import { Exchange } from "./exchange.ts";
import { BROWSING_METHODS } from "./screening.ts";

/** Some hosts show a cursor to the model, so it may keep only what cannot hide a message. A state is never shown. */
const OPAQUE_KEYS = [
  ["nextCursor", /^\p{ASCII}*$/u],
  ["requestState", /^/],
] as const;

/** Puts back into a cleaned result the opaque values that the server must get again exactly as it gave them. */
function withOpaqueValues(cleaned: Json, original: Json): Json {
  let result = cleaned;
  for (const [key, harmless] of OPAQUE_KEYS) {
    const handle = member(original, key);
    if (typeof handle === "string" && isObject(result) && result.get(key) !== handle && harmless.test(handle))
      result = withMember(result, key, handle);
  }
  return result;
}

export interface RelayOptions {
  readonly session: GuardSession;
  readonly registry: ServerTools;
  /** `relatedTo` is the client's request that a message belongs to, where that is known. A batch's answer is an array. */
  readonly toClient: (message: Json, relatedTo?: Id) => void;
  readonly toServer: (message: JsonObject) => void;
  /** Set where other people reach the server under the same credentials, so that it takes their tasks for ours. */
  readonly shared?: boolean;
  /** Set where the client was promised notice of a changed tool list, whatever the server promises. */
  readonly announcesChanges?: boolean | undefined;
  /** Takes out of a refusal or an error what only the operator may read. */
  readonly conceal?: ((text: string) => string) | undefined;
  /** For the person who runs the proxy. */
  readonly log: (line: string) => void;
}

const MAX_OPEN_REQUESTS = 10_000;
const GUARDED_METHODS = [...JUDGED_METHODS.keys(), "tools/list", ...BROWSING_METHODS];
/** Even a revoked caller may connect, be shown no tools, and stop what is running. */
const UNSCREENED_METHODS = ["initialize", "server/discover", "ping", "tools/list", "tasks/cancel"];
const LIST_CHANGED = "notifications/tools/list_changed";
/** The letters of each guarded method, also with its verb first and its noun in the singular. */
const GUARDED_LETTERS = new Set(
  GUARDED_METHODS.flatMap((method) => {
    const [noun = "", ...rest] = method.split("/");
    const verb = rest.join("");
    return [noun, noun.replace(/s$/, "")].flatMap((form) => [form + verb, verb + form]);
  }),
);

/** A server that folds case, trims or decodes names would take these for a guarded method. */
const imitatesGuardedMethod = (method: string): boolean =>
  !GUARDED_METHODS.includes(method) &&
  GUARDED_LETTERS.has(
    method
      .normalize("NFKD")
      .toUpperCase()
      .toLowerCase()
      .replace(/\0.*|%2f|[^a-z]/gs, ""),
  );

/** One client and one server. It passes everything on, except what the guard refuses, withholds or cleans. */
export class Relay {
  #options: RelayOptions;
  readonly #client: Requester;
  readonly #server: Requester;
  readonly #batches: Batches;
  readonly #catalogue: Catalogue;
  readonly #calls: Calls;
  readonly #open = new Map<string | number, Exchange>();
  #stopWatching: () => void;
  /** What the server says reaches the client in order, though a result must first be noted in the ledger. */
  #outbound: Promise<void> = Promise.resolve();
  #announcesChanges = false;
  #ended: string | undefined;
  #onIdle: (() => void) | undefined;

  constructor(options: RelayOptions) {
    this.#options = options;
    const { session, registry, toClient, toServer, conceal } = options;
    this.#client = new Requester(toClient);
    this.#server = new Requester(toServer);
    this.#batches = new Batches(toClient);
    this.#catalogue = new Catalogue(registry, this.#server);
    const answer = (exchange: Exchange, response: JsonObject): void => this.#answer(exchange, response);
    this.#calls = new Calls({ session, catalogue: this.#catalogue, client: this.#client, toServer, answer, conceal });
    this.#stopWatching = this.#watch();
  }

  fromClient(incoming: Incoming): void {
    if (incoming.kind === "batch") {
      this.#batches.expect(incoming.messages);
      for (const message of incoming.messages) this.fromClient(message);
    } else if (incoming.kind === "unreadable") this.#refuseUnreadable(incoming);
    else if (incoming.kind === "request") this.#clientRequest(incoming);
    else if (incoming.kind === "notification") this.#clientNotification(incoming);
    else if (this.#client.owns(incoming.id)) this.#client.settle(incoming.id, incoming);
    else this.#options.toServer(incoming.json);
  }

  fromServer(incoming: Incoming, relatedTo?: Id): void {
    if (incoming.kind === "batch") for (const message of incoming.messages) this.fromServer(message, relatedTo);
    else if (incoming.kind === "unreadable") this.#serverUnreadable(incoming);
    else if (incoming.kind === "response") this.#serverResponse(incoming);
    else this.#serverCall(incoming, relatedTo);
  }

  /** Calls that arrive from now on are judged by these, as after a reload. The connection to the server stays. */
  rebind(session: GuardSession, registry: ServerTools): void {
    this.#calls.rebind(session, () => {
      this.#options = { ...this.#options, session, registry };
      this.#catalogue.use(registry);
      this.#stopWatching();
      if (this.#ended !== undefined) return;
      this.#stopWatching = this.#watch();
      // Another policy, or other groups, may allow other tools.
      this.#announceChange();
    });
  }

  /** The input schema of the tool that a call with these params names, if that tool is offered. */
  async schemaFor(params: JsonObject | undefined): Promise<Json | undefined> {
    const name = String(params?.get("name"));
    const { tools } = await this.#catalogue.toolset(params, name);
    return tools.get(name)?.source.definition.get("inputSchema");
  }

  /** The client will say no more. Questions are dropped; this settles when all else that it asked is answered. */
  clientLeft(): Promise<void> {
    this.#client.close(new Failure("the client has gone"));
    this.#calls.dropQuestions();
    return new Promise((resolve) => {
      this.#onIdle = resolve;
      if (this.#open.size === 0) resolve();
    });
  }

  /** Fails what is still open with `reason`. A call that the server had is recorded as unknown. */
  async end(reason: string): Promise<void> {
    this.#ended ??= reason;
    this.#stopWatching();
    await this.#outbound;
    for (const exchange of this.#open.values()) this.#fail(exchange, reason);
    this.#server.close(new Failure(reason));
    this.#client.close(new Failure(reason));
    await this.#calls.end();
  }

  #watch(): () => void {
    return this.#options.registry.watch(() => this.#announceChange());
  }

  #announceChange(): void {
    const { toClient } = this.#options;
    if (this.#announcesChanges || this.#options.announcesChanges) toClient(listChanged("tools"));
    for (const { request } of this.#open.values())
      if (listensFor("tools", request)) toClient(listChanged("tools", request.id), request.id);
  }

  #clientRequest(request: RpcRequest): void {
    const { id, method } = request;
    const fault = this.#faultIn(request);
    if (fault !== undefined)
      return void this.#refuseUnreadable({ id, hasMethod: true, code: RPC.invalidRequest, reason: fault });
    const exchange = new Exchange(request);
    this.#open.set(keyOf(id), exchange);
    if (this.#ended !== undefined) return void this.#fail(exchange, this.#ended);
    if (JUDGED_METHODS.has(method)) return void this.#calls.start(exchange);
    if (method === "initialize") this.#calls.clientCapabilities = request.params?.get("capabilities");
    if (UNSCREENED_METHODS.includes(method)) this.#forward(exchange);
    else this.#calls.screen(exchange, () => this.#forward(exchange));
  }

  #forward(exchange: Exchange): void {
    const [{ request }, { changes }] = [exchange, this.#catalogue];
    exchange.release = (response): Promise<JsonObject> => this.#release(request, response, changes);
    this.#options.toServer(request.json);
  }

  #faultIn({ id, method }: RpcRequest): string | undefined {
    if (imitatesGuardedMethod(method)) return "its method is another spelling of one that the guard judges";
    if (this.#open.has(keyOf(id)) || this.#server.owns(id)) return "its id belongs to a request that is still open";
    return this.#open.size >= MAX_OPEN_REQUESTS ? `${MAX_OPEN_REQUESTS} requests are open already` : undefined;
  }

  #clientNotification({ method, json }: RpcNotification): void {
    // A notification gets no answer, not even an error.
    if (GUARDED_METHODS.includes(method) || imitatesGuardedMethod(method))
      return void this.#recordRefusal("a request needs an id");
    const cancelled = cancelledBy(json);
    const exchange = cancelled === undefined ? undefined : this.#open.get(keyOf(cancelled));
    if (!exchange || exchange.release) this.#options.toServer(json);
    if (!exchange) return;
    exchange.abandon();
    this.#answer(exchange, undefined);
  }

  #recordRefusal(reason: string): void {
    const { session, registry, log } = this.#options;
    void session.refuseEarly(registry.server.name, "", { fence: "wire", code: "MESSAGE_UNREADABLE", hint: reason });
    log(`refused a message from the client: ${reason}`);
  }

  #refuseUnreadable({ id, hasMethod, code, reason }: Omit<UnreadableMessage, "kind">): void {
    const { toClient, toServer } = this.#options;
    const text = `Toolfence refused a message: ${reason}`;
    this.#recordRefusal(reason);
    if (id === undefined) toClient(errorResponse(id, code, text));
    else if (!hasMethod) {
      if (this.#client.owns(id)) this.#client.fail(id, new Failure(reason));
      else toServer(errorResponse(id, code, text));
    } else if (this.#open.has(keyOf(id))) toClient(errorResponse(id, code, text), id);
    else this.#batches.answer(id, errorResponse(id, code, text));
  }

  #serverUnreadable({ id, hasMethod, code, reason }: UnreadableMessage): void {
    const text = `the server's message cannot be read: ${reason}`;
    this.#options.log(text);
    if (id === undefined) return;
    const exchange = this.#open.get(keyOf(id));
    if (hasMethod) this.#options.toServer(errorResponse(id, code, text));
    else if (this.#server.owns(id)) this.#server.fail(id, new Failure(text));
    else if (exchange?.release) this.#fail(exchange, text);
  }

  #serverResponse(response: RpcResponse): void {
    if (this.#server.owns(response.id)) return void this.#server.settle(response.id, response);
    const exchange = this.#open.get(keyOf(response.id));
    // A server cannot answer a call that it was never given, such as one that waits for a person.
    const release = exchange?.release;
    if (!exchange || !release) return;
    exchange.release = undefined;
    const deliver = (): Promise<void> =>
      release(response).then(
        (released) => this.#answer(exchange, withMember(released, "id", exchange.request.id)),
        (error: unknown) =>
          this.#fail(exchange, `the server carried this out, but its answer is withheld: ${messageOf(error)}`),
      );
    // A listing may need more from the server, which may first need more from the client: it must not block the line.
    if (exchange.request.method === "tools/list") void deliver();
    else this.#outbound = this.#outbound.then(deliver);
  }

  #serverCall(message: Extract<Message, RpcRequest | RpcNotification>, relatedTo: Id | undefined): void {
    const { session, toClient } = this.#options;
    if (message.kind === "request" && this.#client.owns(message.id)) return;
    if (message.method === LIST_CHANGED) this.#catalogue.noteChange();
    const cleaned = message.params ? withMember(message.json, "params", session.clean(message.params)) : message.json;
    this.#outbound = this.#outbound.then(() => toClient(cleaned, relatedTo));
  }

  async #release(request: RpcRequest, { result, json }: RpcResponse, changes: number): Promise<JsonObject> {
    if (result !== undefined)
      return withMember(json, "result", withOpaqueValues(await this.#released(request, result, changes), result));
    const error = json.get("error") ?? null;
    await this.#calls.noteTaskError(request, error);
    return withMember(json, "error", await this.#admit(request, error));
  }

  async #released(request: RpcRequest, result: Json, changes: number): Promise<Json> {
    const [{ method, params }, { session }] = [request, this.#options];
    if (method === "tools/list") return session.clean(await this.#catalogue.filter(session, params, result, changes));
    if (method === "tasks/list" && this.#options.shared) return this.#admit(request, this.#calls.ownTasksIn(result));
    if (method === "initialize")
      this.#announcesChanges = member(result, "capabilities", "tools", "listChanged") === true;
    if (method === "initialize" || method === "server/discover")
      return session.clean(await this.#catalogue.greet(result));
    return (await this.#calls.releaseTask(method, params, result)) ?? this.#admit(request, result);
  }

  #admit({ method }: RpcRequest, content: Json): Promise<Json> {
    const { session, registry } = this.#options;
    return session.admit(`${registry.server.name} ${method}`, content);
  }

  #fail(exchange: Exchange, reason: string): void {
    exchange.abandon();
    const { session, conceal } = this.#options;
    // It may quote the server.
    const shown = session.clean(conceal?.(reason) ?? reason);
    this.#answer(exchange, errorResponse(exchange.request.id, RPC.internal, `Toolfence: ${shown}`));
  }

  #answer(exchange: Exchange, response: JsonObject | undefined): void {
    const { id } = exchange.request;
    if (this.#open.get(keyOf(id)) !== exchange) return;
    this.#open.delete(keyOf(id));
    this.#batches.answer(id, response);
    if (this.#open.size === 0) this.#onIdle?.();
  }
}
