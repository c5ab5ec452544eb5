import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { Failure, messageOf } from "../../text/failure.ts";
import {
  canonical,
  isArray,
  isObject,
  type Json,
  type JsonLike,
  type JsonObject,
  member,
  withMember,
} from "../../text/json.ts";
import { JSON_LIMITS, parseJson } from "../../text/parse-json.ts";
import { isModern, noteSubscription } from "../era.ts";
import {
  cancelledBy,
  envelope,
  errorResponse,
  type Id,
  type Incoming,
  isId,
  keyOf,
  notification,
  RPC,
  readMessage,
} from "../message.ts";
import type { Connect, Upstream, UpstreamEvents } from "../upstream.ts";
import { JSON_TYPE, readBody, STREAM_TYPE } from "./body.ts";
import { HttpEndpoint, NotDelivered, Unauthorized } from "./endpoint.ts";
import { follow, isStream, openSse, type SseConnection } from "./event-stream.ts";
import { HEADER, headersFor, mirroredArguments, mirroredEnvelope, traceHeaders } from "./headers.ts";
import { addressOf, type Remote, staticHeaders } from "./remote.ts";

/** A message on its way. A request stays in flight until it is answered, cancelled or failed. */
interface InFlightMessage {
  readonly json: JsonObject;
  /** Of a request only. */
  readonly id: Id | undefined;
  readonly method: Json | undefined;
  readonly params: JsonObject | undefined;
  readonly cancel: AbortController;
  /** Sent by the transport for itself: nobody waits for the answer. */
  readonly own: boolean;
  onAnswer?: () => void;
  repeated?: boolean;
}

const INITIALIZED = "notifications/initialized";
const NOT_STREAMABLE = [400, 404, 405];
const DELETE_TIMEOUT_MS = 1500;
/** A server need not end a stream that it has answered, and each such stream holds a connection. */
const LINGER_MS = 1000;
const POST_HEADERS = { "content-type": JSON_TYPE, accept: `${JSON_TYPE}, ${STREAM_TYPE}` };

const ownRequest = (method: string, params?: JsonLike): JsonObject => envelope({ id: randomUUID(), method, params });

/** Streamable HTTP in either era, or the older SSE transport where the server turns out to speak only that. */
class HttpUpstream implements Upstream {
  readonly ended: Promise<string>;
  readonly #endpoint: HttpEndpoint;
  readonly #events: UpstreamEvents;
  readonly #inFlight = new Map<string | number, InFlightMessage>();
  /** From the lists that passed by, for the arguments that must be repeated in headers. */
  readonly #schemas = new Map<Json | undefined, Json | undefined>();
  /** The URIs of the resources that the client has subscribed to. */
  readonly #subscribed = new Set<string>();
  #end: (how: string) => void = () => {};
  /** Later messages wait for the handshake, whose answer decides their headers. */
  #handshake: Promise<unknown> = Promise.resolve();
  #initializeRequest: JsonObject | undefined;
  #session: Record<string, string> = {};
  #sse: SseConnection | undefined;

  constructor(remote: Remote, events: UpstreamEvents) {
    this.#endpoint = new HttpEndpoint(remote);
    this.#events = events;
    this.ended = new Promise((resolve) => (this.#end = resolve));
  }

  readonly send = (json: JsonObject): void => this.#dispatch(json, false);

  #dispatch(json: JsonObject, own: boolean): void {
    const { id, method, params } = Object.fromEntries(json);
    const cancelled = cancelledBy(json);
    const target = cancelled === undefined ? undefined : this.#inFlight.get(keyOf(cancelled));
    if (target && this.#settle(target)) target.cancel.abort();
    // In the modern era, closing the request's stream is the cancellation.
    if (target && isModern(target.params)) return;
    const message: InFlightMessage = {
      json,
      id: method !== undefined && isId(id) ? id : undefined,
      method,
      params: isObject(params) ? params : undefined,
      cancel: new AbortController(),
      own,
    };
    if (message.id !== undefined) this.#inFlight.set(keyOf(message.id), message);
    // The server may be waiting for this response before it finishes the handshake.
    const posted = method === undefined ? this.#deliver(message) : this.#handshake.then(() => this.#deliver(message));
    if (method === INITIALIZED) this.#handshake = posted.then(() => void this.#listen());
    if (method === "initialize") this.#handshake = new Promise<void>((resolve) => (message.onAnswer = resolve));
  }

  readonly close = async (): Promise<void> => {
    const headers = this.#session;
    this.#session = {};
    if (headers[HEADER.session] !== undefined)
      await this.#endpoint
        .send({ method: "DELETE", headers, signal: AbortSignal.timeout(DELETE_TIMEOUT_MS) })
        .catch(() => {});
    this.#endpoint.close();
    this.#end("was disconnected");
  };

  async #deliver(message: InFlightMessage): Promise<void> {
    try {
      if (!message.cancel.signal.aborted) await this.#post(message);
      if (!this.#sse && this.#isInFlight(message)) throw new Failure("the server ended its reply without an answer");
    } catch (error) {
      const { id } = message;
      const reason = messageOf(error);
      if (this.#endpoint.closing.aborted) return;
      if (id === undefined) return this.#events.log(`a message was not delivered: ${reason}`);
      if (!this.#settle(message) || message.own) return;
      if (error instanceof NotDelivered)
        this.#events.receive({
          kind: "response",
          id,
          result: undefined,
          json: errorResponse(id, RPC.internal, `Toolfence: ${reason}`),
          unauthorized: error instanceof Unauthorized ? error : undefined,
        });
      // The server may have acted on it, so this must not pass for an answer.
      else this.#events.receive({ kind: "unreadable", id, hasMethod: false, code: RPC.internal, reason });
    }
  }

  async #post(message: InFlightMessage): Promise<void> {
    const { json, id, method, params, cancel } = message;
    const modern = isModern(params);
    const initializes = method === "initialize" && !modern;
    if (initializes) {
      this.#initializeRequest = json;
      this.#session = {};
    }
    const session = this.#session;
    const response = await this.#endpoint.send({
      method: "POST",
      url: this.#sse?.postUrl,
      headers: { ...POST_HEADERS, ...traceHeaders(params), ...(modern ? this.#mirror(message) : session) },
      body: canonical(json),
      signal: cancel.signal,
      repeatable: method !== "tools/call",
    });
    const status = response.statusCode ?? 0;
    if (status >= 400 && !modern && (await this.#hasEnded(session, status))) {
      response.resume();
      return this.#reinitialize(message, session);
    }
    if (status >= 300) return this.#onHttpError(message, response, initializes);
    const given = response.headers[HEADER.session];
    if (initializes && typeof given === "string") session[HEADER.session] = given;
    if (id === undefined || this.#sse) return void response.resume();
    if (!isStream(response)) return this.#receive(readMessage(await this.#text(response), "server"), id);
    let lingering: NodeJS.Timeout | undefined;
    await follow(response, {
      reopen: (headers) => this.#get(headers, cancel.signal),
      // The client must hear of a server that has died before it gives up itself.
      attempts: 4,
      wanted: (resumable) => resumable && !modern && this.#isInFlight(message),
      onData: (data): void => {
        this.#receive(readMessage(data, "server"), id);
        if (!this.#isInFlight(message)) lingering ??= setTimeout(() => cancel.abort(), LINGER_MS).unref();
      },
      signal: this.#endpoint.closing,
    }).finally(() => clearTimeout(lingering));
  }

  #mirror({ method, params }: InFlightMessage): Record<string, string> {
    const schema = method === "tools/call" ? this.#schemas.get(params?.get("name")) : undefined;
    return {
      ...headersFor(mirroredEnvelope(String(method), params)),
      ...headersFor(mirroredArguments(schema, params?.get("arguments"))),
    };
  }

  async #text(response: IncomingMessage): Promise<string> {
    const text = await readBody(response, JSON_LIMITS.characters);
    if (text !== undefined) return text;
    response.destroy();
    throw new Failure(`it is longer than ${JSON_LIMITS.characters} bytes`);
  }

  async #onHttpError(message: InFlightMessage, response: IncomingMessage, initializes: boolean): Promise<void> {
    const status = response.statusCode ?? 0;
    const body = parseJson(await this.#text(response), { lenient: true });
    if (initializes && !this.#sse && NOT_STREAMABLE.includes(status)) {
      this.#sse = await openSse(this.#endpoint, (incoming) => this.#receive(incoming));
      void this.#sse?.ended.then(() => this.#end("closed its event stream"));
      if (this.#sse) return this.#post(message);
    }
    const { id } = message;
    const error = body.ok ? member(body.value, "error") : undefined;
    const reason = `${this.#endpoint.url.origin} answered with HTTP ${status}`;
    // A load balancer's 5xx says nothing of what the server behind it did.
    if (status >= 500) throw new Failure(reason);
    if (id === undefined || member(error, "code") === undefined) throw new NotDelivered(reason);
    this.#receive({ kind: "response", id, result: undefined, json: envelope({ id, error }) });
  }

  /** MCP says 404 for a session that has ended. Many servers say 400, as for any bad request, so a ping tells which. */
  async #hasEnded(session: Record<string, string>, status: number): Promise<boolean> {
    if (session[HEADER.session] === undefined) return false;
    if (status !== 400) return status === 404;
    const body = canonical(ownRequest("ping"));
    const pong = await this.#endpoint
      .send({ method: "POST", headers: { ...POST_HEADERS, ...session }, body, repeatable: true })
      .catch(() => undefined);
    return pong?.resume().statusCode === 400;
  }

  /** A stdio client cannot be told that its session is gone, so its handshake is made again for it. */
  async #reinitialize(message: InFlightMessage, lost: Record<string, string>): Promise<void> {
    if (this.#session === lost && this.#initializeRequest && message.method !== INITIALIZED) {
      this.#session = {};
      this.#dispatch(withMember(this.#initializeRequest, "id", randomUUID()), true);
      this.#dispatch(envelope({ method: INITIALIZED }), true);
      for (const uri of this.#subscribed) this.#dispatch(ownRequest("resources/subscribe", { uri }), true);
      this.#receive(notification("notifications/tools/list_changed"));
    }
    // A call was judged by the tools of the old session.
    if (message.id === undefined || message.method === "tools/call" || message.repeated)
      throw new NotDelivered("the server had ended its session, so this did not run; send it again");
    await this.#handshake;
    message.repeated = true;
    return this.#post(message);
  }

  #get(headers: Record<string, string>, signal?: AbortSignal): Promise<IncomingMessage> {
    const all = { accept: STREAM_TYPE, ...this.#session, ...headers };
    return this.#endpoint.send({ method: "GET", headers: all, signal, repeatable: true });
  }

  /** The stream for the server's own requests and notifications. A server need not offer one. */
  async #listen(): Promise<void> {
    if (this.#sse) return;
    const session = this.#session;
    try {
      const stream = await this.#get({});
      await follow(stream, {
        reopen: (headers) => this.#get(headers),
        attempts: 8,
        wanted: () => this.#session === session,
        onData: (data) => this.#receive(readMessage(data, "server")),
        signal: this.#endpoint.closing,
      });
      // The server may have restarted. A client that only waits for news would never find out.
      if (isStream(stream) && this.#subscribed.size > 0) this.#dispatch(ownRequest("ping"), true);
    } catch (error) {
      if (!this.#endpoint.closing.aborted) this.#events.log(`its notifications are lost: ${messageOf(error)}`);
    }
  }

  #receive(incoming: Incoming, relatedTo?: Id): void {
    if (incoming.kind === "batch") return void incoming.messages.map((one) => this.#receive(one, relatedTo));
    if (incoming.kind === "unreadable" && incoming.id === undefined)
      return void this.#events.log(`it sent something that is not MCP: ${incoming.reason}`);
    const answers = incoming.kind === "response" || (incoming.kind === "unreadable" && !incoming.hasMethod);
    const message = answers && incoming.id !== undefined ? this.#inFlight.get(keyOf(incoming.id)) : undefined;
    if (message && incoming.kind === "response") this.#noteResult(message, incoming.result);
    if (message) this.#settle(message);
    if (!message?.own) this.#events.receive(incoming, relatedTo);
  }

  #noteResult({ method, params }: InFlightMessage, result: Json | undefined): void {
    const version = member(result, "protocolVersion");
    const tools = member(result, "tools");
    if (result !== undefined) noteSubscription(this.#subscribed, method, params);
    if (method === "initialize" && typeof version === "string" && /^[\w.-]+$/.test(version))
      this.#session[HEADER.version] = version;
    if (method === "tools/list" && isArray(tools))
      for (const tool of tools) this.#schemas.set(member(tool, "name"), member(tool, "inputSchema"));
  }

  #isInFlight(message: InFlightMessage): message is InFlightMessage & { readonly id: Id } {
    return message.id !== undefined && this.#inFlight.get(keyOf(message.id)) === message;
  }

  /** Whether it was still in flight. */
  #settle(message: InFlightMessage): boolean {
    if (!this.#isInFlight(message)) return false;
    message.onAnswer?.();
    return this.#inFlight.delete(keyOf(message.id));
  }
}

/** Throws a `Failure` at once if the URL or a header cannot be used. Nothing is sent before the first message. */
export function connectRemote(remote: Remote): Connect {
  addressOf(remote);
  staticHeaders(remote);
  return async (events) => new HttpUpstream(remote, events);
}
