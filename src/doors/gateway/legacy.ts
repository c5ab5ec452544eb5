import {
  cancellation,
  cancelledBy,
  type Id,
  type Incoming,
  isId,
  keyOf,
  type Message,
  messagesIn,
  notification,
  type RpcRequest,
} from "../../mcp/message.ts";
import { isArray, type Json, member } from "../../text/json.ts";
import type { GatewayCaller } from "./caller.ts";
import type { ClientSide, Connection, ConnectionEvents } from "./connection.ts";
import { type HttpReply, Rejection, retryAfter } from "./reply.ts";
import { HANDSHAKE_ID } from "./session-id.ts";
import type { PooledSession } from "./session-pool.ts";

interface PendingLegacyRequest {
  readonly request: RpcRequest;
  readonly reply: HttpReply;
  forwarded: boolean;
}

const MAX_BACKLOG = 100;
const CHANGE_NOTICE = /\/(list_changed|updated)$/;

const sameId = (a: Json | undefined, b: Json | undefined): boolean => isId(a) && isId(b) && keyOf(a) === keyOf(b);

/** A session of the handshake era: one client, with a connection to the upstream of its own. */
export class LegacySession implements PooledSession {
  readonly connection: Connection;
  /** Settles when a resumed session has made its handshake again. No request may be posted before. */
  ready: Promise<void> = Promise.resolve();
  readonly #awaited = new Map<string | number, PendingLegacyRequest>();
  #onResumed: ((response: Json) => void) | undefined;
  /** The stream that the client opened with GET. */
  #getStream: HttpReply | undefined;
  /** What the server said while no stream was open. */
  #backlog: Json[] = [];

  constructor(connect: (events: ConnectionEvents) => Connection) {
    this.connection = connect({
      toClient: (message, relatedTo): void => this.#toClient(message, relatedTo),
      onForwarded: (message): void => {
        const id = message.has("method") ? message.get("id") : undefined;
        const awaited = isId(id) ? this.#awaited.get(keyOf(id)) : undefined;
        if (awaited) awaited.forwarded = true;
      },
    });
  }

  /** Makes again the handshake of a session that another process began, unseen by its client. */
  resume(caller: GatewayCaller, handshake: RpcRequest): Promise<void> {
    const answered = new Promise<Json>((resolve) => (this.#onResumed = resolve));
    this.ready = this.connection.use(caller, async (relay) => {
      relay.fromClient(handshake);
      if (member(await answered, "result") === undefined)
        throw new Rejection(503, "the server did not take up the session again; nothing was run", retryAfter(5));
      relay.fromClient(notification("notifications/initialized"));
    });
    return this.ready;
  }

  post(caller: GatewayCaller, incoming: Incoming, reply: HttpReply): Promise<void> {
    const messages = messagesIn(incoming);
    const requests = messages.filter((message) => message.kind === "request");
    return this.connection.use(caller, (relay) => {
      const keys = new Set(requests.map(({ id }) => keyOf(id)));
      if (keys.size < requests.length || [...keys].some((key) => this.#awaited.has(key)))
        throw new Rejection(400, "its id belongs to a request that is still open");
      if (requests.length > 0 && !reply.open) return;
      for (const request of requests) this.#awaited.set(keyOf(request.id), { request, reply, forwarded: false });
      reply.onDropped = (): void => this.#dropped(relay, reply);
      relay.fromClient(incoming);
      for (const message of messages) this.#forgetCancelled(message);
      if (requests.length === 0) reply.finish();
    });
  }

  /** A later stream replaces an earlier one, whose client may have disconnected unnoticed. */
  listen(reply: HttpReply): void {
    this.endListeningStreams();
    this.#getStream = reply;
    reply.startStream();
    for (const message of this.#backlog.splice(0)) reply.note(message);
  }

  endListeningStreams(): void {
    this.#getStream?.finish();
  }

  /** A dropped stream cancels nothing that is running, but a call that still waits for a person must never start. */
  #dropped(relay: ClientSide, reply: HttpReply): void {
    for (const awaited of this.#awaited.values()) {
      if (awaited.reply !== reply || awaited.forwarded) continue;
      this.#awaited.delete(keyOf(awaited.request.id));
      relay.fromClient(cancellation(awaited.request.id));
    }
  }

  #forgetCancelled(message: Message): void {
    const id = message.kind === "notification" ? cancelledBy(message.json) : undefined;
    const reply = id === undefined ? undefined : this.#take(id);
    if (reply && ![...this.#awaited.values()].some((other) => other.reply === reply)) reply.finish();
  }

  #take(id: Id): HttpReply | undefined {
    const awaited = this.#awaited.get(keyOf(id));
    this.#awaited.delete(keyOf(id));
    return awaited?.reply;
  }

  /** Takes a response, or those of a whole batch. */
  #answer(message: Json): void {
    const ids = (isArray(message) ? message : [message]).map((response) => member(response, "id")).filter(isId);
    const [reply] = ids.map((id) => this.#take(id));
    if (reply) reply.finishAsStream(message);
    else if (ids[0] === HANDSHAKE_ID) this.#onResumed?.(message);
  }

  #toClient(message: Json, relatedTo: Id | undefined): void {
    const method = member(message, "method");
    if (typeof method !== "string") return void this.#answer(message);
    if (this.#streamsFor(method, message, relatedTo).some((reply) => reply?.note(message))) return;
    if (this.#backlog.push(message) > MAX_BACKLOG) this.#backlog.shift();
  }

  /** Best first. A stdio server does not say which request a message belongs to, but every stream is this client's. */
  #streamsFor(method: string, message: Json, relatedTo: Id | undefined): (HttpReply | undefined)[] {
    const token = member(message, "params", "progressToken");
    const open = [...this.#awaited.values()].reverse();
    const related = open.find(
      ({ request }) => sameId(request.id, relatedTo) || sameId(member(request.params, "_meta", "progressToken"), token),
    );
    const unasked = CHANGE_NOTICE.test(method) ? this.#getStream : undefined;
    return [related?.reply, unasked, ...open.map(({ reply }) => reply), this.#getStream];
  }
}
