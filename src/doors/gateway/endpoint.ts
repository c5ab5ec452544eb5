import type { Logger } from "pino";
import type { GatewayTable } from "../../config/gateway.ts";
import { JSON_TYPE, mediaTypeOf, readBody, STREAM_TYPE } from "../../mcp/http/body.ts";
import { HEADER, withTrace } from "../../mcp/http/headers.ts";
import {
  type Incoming,
  messagesIn,
  RPC,
  type RpcRequest,
  readMessage,
  type UnreadableMessage,
  withParams,
} from "../../mcp/message.ts";
import { digest } from "../../text/digest.ts";
import { member } from "../../text/json.ts";
import { Recent } from "../../text/recent.ts";
import type { GatewayCaller } from "./caller.ts";
import { CombinedConnection } from "./combined/connection.ts";
import { COMBINED_SERVER } from "./combined/names.ts";
import { type Connection, type ConnectionEvents, UpstreamConnection } from "./connection.ts";
import {
  checkArguments,
  checkEnvelopes,
  checkLegacy,
  checkModern,
  claimsModern,
  mirrorsArguments,
} from "./header-checks.ts";
import { LegacySession } from "./legacy.ts";
import { ModernChannel } from "./modern.ts";
import { RateLimit } from "./rate-limit.ts";
import type { ReloadingGuard } from "./reloading-guard.ts";
import { HttpReply, Rejection, retryAfter } from "./reply.ts";
import { handshakeIn, newSessionId } from "./session-id.ts";
import { type PooledSession, SessionPool } from "./session-pool.ts";
import type { RequestContext } from "./telemetry.ts";

type AdmittedRequest = RequestContext & { readonly caller: GatewayCaller };

const DEFAULT_REQUEST_MB = 16;
const DEFAULT_PER_MINUTE = 1200;
const MAX_DELETED = 10_000;

/** A session id is of no use to anyone else, or at another path. */
const scopeOf = ({ mount, caller }: AdmittedRequest): string => `${mount.path} ${caller.owner}`;
const sessionKey = (context: AdmittedRequest, id: string): string => digest(`session ${scopeOf(context)} ${id}`);

/** A stdio server's state ends with its process, and a client that has that server to itself must be told so. */
const isResumable = ({ mount }: AdmittedRequest): boolean => mount.isCombined || mount.routes[0].isRemote;

/** Streamable HTTP, in both eras, for callers who are already identified. */
export class McpEndpoint {
  readonly pool: SessionPool;
  /** From then on, only what helps running calls to finish is taken. */
  draining = false;
  readonly #guards: ReloadingGuard;
  readonly #logger: Logger;
  readonly #rate: RateLimit | undefined;
  readonly #maxBytes: number;
  /** The sessions that their clients ended here, which must not be resumed. */
  readonly #deleted = new Recent<true>(MAX_DELETED);

  constructor(table: GatewayTable, guards: ReloadingGuard, logger: Logger) {
    const perMinute = table.requests_per_minute ?? (table.auth && DEFAULT_PER_MINUTE);
    this.pool = new SessionPool(table);
    this.#guards = guards;
    this.#logger = logger;
    this.#rate = perMinute === undefined ? undefined : new RateLimit(perMinute);
    this.#maxBytes = Math.floor((table.max_request_mb ?? DEFAULT_REQUEST_MB) * 1024 * 1024);
  }

  async handle(context: AdmittedRequest): Promise<void> {
    const { request, response, caller } = context;
    const id = request.headers[HEADER.session]?.toString();
    if (request.method === "POST") return this.#post(context, id);
    if (id === undefined || (request.method !== "GET" && request.method !== "DELETE"))
      throw new Rejection(405, "outside a session, only POST is allowed", { headers: { allow: "POST" } });
    checkLegacy([], request.headers);
    if (request.method === "DELETE") return this.#delete(context, id);
    this.#admit(caller, 1);
    const session = await this.#session(context, id);
    const reply = new HttpReply(request, response);
    if (!reply.streams) throw new Rejection(406, `a GET must accept ${STREAM_TYPE}`);
    session.listen(reply);
    reply.dropAt(caller.expiresAt);
  }

  async #post(context: AdmittedRequest, sessionId: string | undefined): Promise<void> {
    const { request, response, caller, mount } = context;
    const { headers } = request;
    const incoming = await this.#read(context);
    const messages = messagesIn(incoming);
    const requests = messages.filter((message) => message.kind === "request");
    const unreadable = messages.find((message) => message.kind === "unreadable");
    if (unreadable || requests.length > 0) this.#admit(caller, Math.max(requests.length, 1));
    // These have an allowance of their own, so that a client past its limit can still cancel and answer.
    else this.#rate?.take(`notifications of ${caller.owner}`, messages.length);
    if (unreadable) return this.#refuse(context, unreadable);
    const reply = new HttpReply(request, response);
    context.reply = reply;

    if (messages.some((message) => claimsModern(message, headers))) {
      if (incoming.kind === "notification") {
        checkEnvelopes(messages, headers);
        // This era cancels by closing a stream, and defines no other notification from a client.
        if (incoming.method.startsWith("notifications/")) return reply.finish();
        return this.#refuse(context, { reason: "a request needs an id", code: RPC.invalidRequest });
      }
      if (incoming.kind !== "request") throw new Rejection(400, "this era takes one request at a time");
      checkModern(incoming, headers);
      const key = `channel ${mount.path} ${caller.claimsKey}`;
      const known = this.pool.hold(key, response);
      const channel = known instanceof ModernChannel ? known : this.#start(context, key, ModernChannel);
      return channel.post(caller, incoming, headers, reply);
    }
    checkLegacy(messages, headers);
    if (requests.some(({ method }) => method === "initialize")) {
      if (incoming.kind !== "request") throw new Rejection(400, "initialize cannot be part of a batch");
      return this.#initialize(context, incoming, reply);
    }
    if (sessionId === undefined) throw new Rejection(400, `it needs the ${HEADER.session} that initialize gave`);
    const session = await this.#session(context, sessionId);
    for (const call of mirrorsArguments(headers) ? requests : [])
      await session.connection.use(caller, (relay) => checkArguments(relay, call, headers));
    return session.post(caller, incoming, reply);
  }

  async #read(context: AdmittedRequest): Promise<Incoming> {
    const { request } = context;
    // A web page can post any other type without asking first.
    if (mediaTypeOf(request) !== JSON_TYPE) throw new Rejection(415, `the body must be ${JSON_TYPE}`);
    const text = await readBody(request, this.#maxBytes);
    if (text === undefined) throw new Rejection(413, `the body is longer than ${this.#maxBytes} bytes`);
    const read = readMessage(text, "client");
    context.incoming = read.kind === "request" ? withParams(read, withTrace(read.params, request.headers)) : read;
    return context.incoming;
  }

  #admit({ owner }: GatewayCaller, requests: number): void {
    if (this.draining) throw new Rejection(503, "this gateway is stopping; nothing was run", retryAfter(1));
    this.#rate?.take(owner, requests);
  }

  async #refuse(
    { caller, mount }: AdmittedRequest,
    { reason, code }: Pick<UnreadableMessage, "reason" | "code">,
  ): Promise<never> {
    const [route] = mount.routes;
    const session = await this.#guards.session(this.#guards.current, caller, route);
    const server = mount.isCombined ? COMBINED_SERVER : route.server.name;
    await session.refuseEarly(server, "", { fence: "wire", code: "MESSAGE_UNREADABLE", hint: reason });
    throw new Rejection(400, reason, { code });
  }

  #initialize(context: AdmittedRequest, handshake: RpcRequest, reply: HttpReply): Promise<void> {
    const id = newSessionId(scopeOf(context), isResumable(context) ? handshake.params : undefined);
    const key = sessionKey(context, id);
    const session = this.#start(context, key, LegacySession);
    reply.setHeader(HEADER.session, id);
    context.response.once("close", () => {
      if (member(reply.answer, "result") === undefined) void this.pool.end(key, "the handshake failed");
    });
    return session.post(context.caller, handshake, reply);
  }

  async #delete(context: AdmittedRequest, id: string): Promise<void> {
    const key = sessionKey(context, id);
    // It throws for an id that names no session.
    if (!this.pool.has(key)) this.#handshakeOf(context, id);
    this.#deleted.set(key, true);
    await this.pool.end(key, "the client ended the session");
    context.response.writeHead(200, { "content-length": 0 }).end();
  }

  async #session(context: AdmittedRequest, id: string): Promise<LegacySession> {
    const known = this.pool.hold(sessionKey(context, id), context.response);
    const session = known instanceof LegacySession ? known : this.#resume(context, id);
    await session.ready;
    return session;
  }

  /** The official clients do not start again after a 404, so a session that this process lacks is begun again for them. */
  #resume(context: AdmittedRequest, id: string): LegacySession {
    const key = sessionKey(context, id);
    const handshake = this.#handshakeOf(context, id);
    this.#admit(context.caller, 1);
    const session = this.#start(context, key, LegacySession);
    session.resume(context.caller, handshake).catch(() => this.pool.end(key, "the handshake failed"));
    return session;
  }

  #handshakeOf(context: AdmittedRequest, id: string): RpcRequest {
    const isOver = !isResumable(context) || this.#deleted.get(sessionKey(context, id));
    const handshake = isOver ? undefined : handshakeIn(scopeOf(context), id);
    if (!handshake) throw new Rejection(404, "this session has ended, or is another gateway's; initialize again");
    return handshake;
  }

  #start<Session extends PooledSession>(
    { mount, caller, response }: AdmittedRequest,
    key: string,
    Kind: new (connect: (events: ConnectionEvents) => Connection, caller: GatewayCaller) => Session,
  ): Session {
    return this.pool.add(key, caller.owner, response, (slotFree) => {
      const options = { caller, slotFree, guards: this.#guards, logger: this.#logger };
      const connect = (events: ConnectionEvents): Connection =>
        mount.isCombined
          ? new CombinedConnection(mount.routes, options, events)
          : new UpstreamConnection(mount.routes[0], options, events);
      return new Kind(connect, caller);
    });
  }
}
