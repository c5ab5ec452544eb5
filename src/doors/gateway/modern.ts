import type { IncomingHttpHeaders } from "node:http";
import { LISTEN, META } from "../../mcp/era.ts";
import { CANCELLED, cancellation, errorCode, type Id, type RpcRequest, withParams } from "../../mcp/message.ts";
import { isObject, type Json, type JsonObject, member, withMember, withReplaced } from "../../text/json.ts";
import type { GatewayCaller } from "./caller.ts";
import type { ClientSide, Connection, ConnectionEvents } from "./connection.ts";
import { checkArguments, statusForError } from "./header-checks.ts";
import type { HttpReply } from "./reply.ts";
import type { PooledSession } from "./session-pool.ts";

interface PendingModernRequest {
  /** As the client sent it. */
  readonly request: RpcRequest;
  readonly reply: HttpReply;
  readonly cancel: () => void;
}

/**
 * The sessionless era. All clients of one person share a connection to the upstream, so their ids and progress tokens
 * are exchanged for unique ones on the way in, and given back on the way out.
 */
export class ModernChannel implements PooledSession {
  readonly connection: Connection;
  readonly #awaited = new Map<Json | undefined, PendingModernRequest>();
  readonly #authenticated: boolean;
  #count = 0;

  constructor(connect: (events: ConnectionEvents) => Connection, caller: GatewayCaller) {
    this.#authenticated = caller.person !== undefined;
    this.connection = connect({ toClient: (message, relatedTo): void => this.#toClient(message, relatedTo) });
  }

  async post(
    caller: GatewayCaller,
    request: RpcRequest,
    headers: IncomingHttpHeaders,
    reply: HttpReply,
  ): Promise<void> {
    await this.connection.use(caller, (relay) => checkArguments(relay, request, headers));
    await this.connection.use(caller, (relay) => reply.open && this.#forward(relay, request, reply));
    if (request.method === LISTEN) reply.dropAt(caller.expiresAt);
  }

  endListeningStreams(): void {
    for (const { request, reply, cancel } of this.#awaited.values()) {
      if (request.method !== LISTEN) continue;
      cancel();
      reply.finish();
    }
  }

  #forward(relay: ClientSide, request: RpcRequest, reply: HttpReply): void {
    const id = `gateway-${this.#count++}`;
    const cancel = (): void => void (this.#awaited.delete(id) && relay.fromClient(cancellation(id)));
    this.#awaited.set(id, { request, reply, cancel });
    reply.onDropped = cancel;
    const params = request.params && withReplaced(request.params, ["_meta", "progressToken"], id);
    relay.fromClient(withParams({ ...request, id, json: withMember(request.json, "id", id) }, params));
  }

  #toClient(message: Json, relatedTo: Id | undefined): void {
    if (!isObject(message)) return;
    if (!message.has("method")) this.#answer(message);
    // A server of this era sends no requests.
    else if (!message.has("id")) this.#notify(message, relatedTo);
  }

  #answer(response: JsonObject): void {
    const awaited = this.#awaited.get(response.get("id"));
    if (!awaited) return;
    this.#awaited.delete(response.get("id"));
    const { id, method } = awaited.request;
    let answer = withMember(response, "id", id);
    if (method === LISTEN) answer = withReplaced(answer, ["result", "_meta", META.subscription], id);
    // A shared cache would hand one person what only another may see.
    if (this.#authenticated) answer = withReplaced(answer, ["result", "cacheScope"], "private");
    awaited.reply.finish(answer, statusForError(errorCode(response.get("error"))));
  }

  #notify(notice: JsonObject, relatedTo: Id | undefined): void {
    const params = notice.get("params");
    const ends = notice.get("method") === CANCELLED;
    const named = member(params, "_meta", META.subscription) ?? member(params, ends ? "requestId" : "progressToken");
    const awaited = this.#awaited.get(relatedTo ?? named) ?? this.#soleReader(notice, relatedTo ?? named);
    if (!awaited) return;
    const { request, reply, cancel } = awaited;
    if (ends && request.method === LISTEN) {
      cancel();
      reply.finish();
    } else if (!ends) {
      const token = member(request.params, "_meta", "progressToken") ?? null;
      const restored = withReplaced(notice, ["params", "progressToken"], token);
      reply.note(withReplaced(restored, ["params", "_meta", META.subscription], request.id));
    }
  }

  /** On stdio, a log line does not name its request. It is passed on only where there is no doubt whose it is. */
  #soleReader(notice: JsonObject, named: Json | undefined): PendingModernRequest | undefined {
    if (named !== undefined || notice.get("method") !== "notifications/message") return undefined;
    const readers = [...this.#awaited.values()].filter(({ request }) => member(request.params, "_meta", META.logLevel));
    return readers.length === 1 ? readers[0] : undefined;
  }
}
