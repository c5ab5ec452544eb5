import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { Failure, messageOf } from "../../text/failure.ts";
import { canonical, isArray, isObject, type Json, type JsonObject, member, withMember } from "../../text/json.ts";
import { JSON_LIMITS, parseJson } from "../../text/parse-json.ts";
import { isModern } from "../era.ts";
import { envelope, errorResponse, type Id, type Incoming, isId, keyOf, RPC, readMessage } from "../message.ts";
import type { Connect, Upstream, UpstreamEvents } from "../upstream.ts";
import { JSON_TYPE, readBody, STREAM_TYPE } from "./body.ts";
import { HttpEndpoint, NotDelivered, Unauthorized } from "./endpoint.ts";
import { HEADER, headersFor, mirroredArguments, mirroredEnvelope } from "./mirror.ts";
import { type OldStream, openOldStream } from "./old-sse.ts";
import { addressOf, placeOf, type Remote, staticHeaders } from "./remote.ts";
import { follow, isStream } from "./stream.ts";
import { traceHeaders } from "./trace.ts";

/** A message on its way. A request stays in flight until it is answered, cancelled or failed. */
interface InFlightMessage {
  readonly json: JsonObject;
  /** Of a request only. */
  readonly id: Id | undefined;
  readonly method: Json | undefined;
  readonly params: JsonObject | undefined;
  readonly dropped: AbortController;
  /** Sent by the transport for itself: nobody waits for the answer. */
  readonly own: boolean;
  onAnswer?: () => void;
  repeated?: boolean;
}

const INITIALIZED = "notifications/initialized";
const NOT_STREAMABLE = [400, 404, 405];
const GOODBYE_MS = 1500;
/** A server need not end a stream that it has answered, and each such stream holds a connection. */
const LINGER_MS = 1000;
const POST_HEADERS = { "content-type": JSON_TYPE, accept: `${JSON_TYPE}, ${STREAM_TYPE}` };

/** Streamable HTTP in either era, or the older SSE transport where the server turns out to speak only that. */
class HttpUpstream implements Upstream {
  readonly ended: Promise<string>;
  readonly #endpoint: HttpEndpoint;
  readonly #events: UpstreamEvents;
  readonly #flights = new Map<string | number, InFlightMessage>();
  /** From the lists that passed by, for the arguments that must be repeated in headers. */
  readonly #schemas = new Map<Json | undefined, Json | undefined>();
  #end: (how: string) => void = () => {};
  /** Later messages wait for the handshake, whose answer decides their headers. */
  #handshake: Promise<unknown> = Promise.resolve();
  #greeting: JsonObject | undefined;
  #session: Record<string, string> = {};
  #old: OldStream | undefined;

  constructor(remote: Remote, events: UpstreamEvents) {
    this.#endpoint = new HttpEndpoint(remote);
    this.#events = events;
    this.ended = new Promise((resolve) => (this.#end = resolve));
  }

  readonly send = (json: JsonObject): void => this.#dispatch(json, false);

  #dispatch(json: JsonObject, own: boolean): void {
    const [id, method, params] = [json.get("id"), json.get("method"), json.get("params")];
    const cancelled = method === "notifications/cancelled" ? member(params, "requestId") : undefined;
    const target = isId(cancelled) ? this.#flights.get(keyOf(cancelled)) : undefined;
    if (target && this.#land(target)) target.dropped.abort();
    // In the modern era, closing the request's stream is the cancellation.
    if (target && isModern(target.params)) return;
    const flight: InFlightMessage = {
      json,
      id: method !== undefined && isId(id) ? id : undefined,
      method,
      params: isObject(params) ? params : undefined,
      dropped: new AbortController(),
      own,
    };
    if (flight.id !== undefined) this.#flights.set(keyOf(flight.id), flight);
    // The server may be waiting for this response before it finishes the handshake.
    const posted = method === undefined ? this.#carry(flight) : this.#handshake.then(() => this.#carry(flight));
    if (method === INITIALIZED) this.#handshake = posted.then(() => void this.#listen());
    if (method === "initialize") this.#handshake = new Promise<void>((resolve) => (flight.onAnswer = resolve));
  }

  readonly close = async (): Promise<void> => {
    const headers = this.#session;
    this.#session = {};
    if (headers[HEADER.session] !== undefined)
      await this.#endpoint.send({ method: "DELETE", headers, signal: AbortSignal.timeout(GOODBYE_MS) }).catch(() => {});
    this.#endpoint.close();
    this.#end("was disconnected");
  };

  async #carry(flight: InFlightMessage): Promise<void> {
    try {
      if (!flight.dropped.signal.aborted) await this.#post(flight);
      if (!this.#old && this.#awaits(flight)) throw new Failure("the server ended its reply without an answer");
    } catch (error) {
      const { id } = flight;
      const reason = messageOf(error);
      if (this.#endpoint.closing.aborted) return;
      if (id === undefined) return this.#events.log(`a message was not delivered: ${reason}`);
      if (!this.#land(flight) || flight.own) return;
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

  async #post(flight: InFlightMessage): Promise<void> {
    const { json, id, method, params, dropped } = flight;
    const modern = isModern(params);
    const greets = method === "initialize" && !modern;
    if (greets) [this.#greeting, this.#session] = [json, {}];
    const session = this.#session;
    const response = await this.#endpoint.send({
      method: "POST",
      url: this.#old?.inbox,
      headers: { ...POST_HEADERS, ...traceHeaders(params), ...(modern ? this.#mirror(flight) : session) },
      body: canonical(json),
      signal: dropped.signal,
      repeatable: method !== "tools/call",
    });
    const status = response.statusCode ?? 0;
    if (status === 404 && !modern && session[HEADER.session] !== undefined) {
      response.resume();
      return this.#startAfresh(flight, session);
    }
    if (status >= 300) return this.#turnedAway(flight, response, greets);
    const given = response.headers[HEADER.session];
    if (greets && typeof given === "string") session[HEADER.session] = given;
    if (id === undefined || this.#old) return void response.resume();
    if (!isStream(response)) return this.#receive(readMessage(await this.#text(response), "server"), id);
    let lingering: NodeJS.Timeout | undefined;
    await follow(response, {
      reopen: (headers) => this.#get(headers, dropped.signal),
      wanted: (resumable) => resumable && !modern && this.#awaits(flight),
      onData: (data): void => {
        this.#receive(readMessage(data, "server"), id);
        if (!this.#awaits(flight)) lingering ??= setTimeout(() => dropped.abort(), LINGER_MS).unref();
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

  async #turnedAway(flight: InFlightMessage, response: IncomingMessage, greets: boolean): Promise<void> {
    const status = response.statusCode ?? 0;
    const body = parseJson(await this.#text(response), { lenient: true });
    if (greets && !this.#old && NOT_STREAMABLE.includes(status)) {
      this.#old = await openOldStream(this.#endpoint, (incoming) => this.#receive(incoming));
      void this.#old?.ended.then(() => this.#end("closed its event stream"));
      if (this.#old) return this.#post(flight);
    }
    const { id } = flight;
    const error = body.ok ? member(body.value, "error") : undefined;
    const reason = `${placeOf(this.#endpoint.url)} answered with HTTP ${status}`;
    // A load balancer's 5xx says nothing of what the server behind it did.
    if (status >= 500) throw new Failure(reason);
    if (id === undefined || member(error, "code") === undefined) throw new NotDelivered(reason);
    this.#receive({ kind: "response", id, result: undefined, json: envelope({ id, error }) });
  }

  /** A stdio client cannot be told that its session is gone, so its handshake is made again for it. */
  async #startAfresh(flight: InFlightMessage, lost: Record<string, string>): Promise<void> {
    if (this.#session === lost && this.#greeting && flight.method !== INITIALIZED) {
      this.#session = {};
      this.#dispatch(withMember(this.#greeting, "id", randomUUID()), true);
      this.#dispatch(envelope({ method: INITIALIZED }), true);
      this.#receive(readMessage(canonical(envelope({ method: "notifications/tools/list_changed" })), "server"));
    }
    // A call was judged by the tools of the old session.
    if (flight.id === undefined || flight.method === "tools/call" || flight.repeated)
      throw new NotDelivered("the server had ended its session, so this did not run; send it again");
    await this.#handshake;
    flight.repeated = true;
    return this.#post(flight);
  }

  #get(headers: Record<string, string>, signal?: AbortSignal): Promise<IncomingMessage> {
    const all = { accept: STREAM_TYPE, ...this.#session, ...headers };
    return this.#endpoint.send({ method: "GET", headers: all, signal, repeatable: true });
  }

  /** The stream for the server's own requests and notifications. A server need not offer one. */
  async #listen(): Promise<void> {
    if (this.#old) return;
    const session = this.#session;
    try {
      await follow(await this.#get({}), {
        reopen: (headers) => this.#get(headers),
        wanted: () => this.#session === session,
        onData: (data) => this.#receive(readMessage(data, "server")),
        signal: this.#endpoint.closing,
      });
    } catch (error) {
      if (!this.#endpoint.closing.aborted) this.#events.log(`its notifications are lost: ${messageOf(error)}`);
    }
  }

  #receive(incoming: Incoming, relatedTo?: Id): void {
    if (incoming.kind === "batch") return void incoming.messages.map((message) => this.#receive(message, relatedTo));
    if (incoming.kind === "unreadable" && incoming.id === undefined)
      return void this.#events.log(`it sent something that is not MCP: ${incoming.reason}`);
    const answers = incoming.kind === "response" || (incoming.kind === "unreadable" && !incoming.hasMethod);
    const flight = answers && incoming.id !== undefined ? this.#flights.get(keyOf(incoming.id)) : undefined;
    if (flight && incoming.kind === "response") this.#learn(flight, incoming.result);
    if (flight) this.#land(flight);
    if (!flight?.own) this.#events.receive(incoming, relatedTo);
  }

  #learn({ method }: InFlightMessage, result: Json | undefined): void {
    const [version, tools] = [member(result, "protocolVersion"), member(result, "tools")];
    if (method === "initialize" && typeof version === "string" && /^[\w.-]+$/.test(version))
      this.#session[HEADER.version] = version;
    if (method === "tools/list" && isArray(tools))
      for (const tool of tools) this.#schemas.set(member(tool, "name"), member(tool, "inputSchema"));
  }

  #awaits(flight: InFlightMessage): flight is InFlightMessage & { readonly id: Id } {
    return flight.id !== undefined && this.#flights.get(keyOf(flight.id)) === flight;
  }

  /** Whether it was still in flight. */
  #land(flight: InFlightMessage): boolean {
    if (!this.#awaits(flight)) return false;
    flight.onAnswer?.();
    return this.#flights.delete(keyOf(flight.id));
  }
}

/** Throws a `Failure` at once if the URL or a header cannot be used. Nothing is sent before the first message. */
export function connectRemote(remote: Remote): Connect {
  addressOf(remote);
  staticHeaders(remote);
  return async (events) => new HttpUpstream(remote, events);
}
