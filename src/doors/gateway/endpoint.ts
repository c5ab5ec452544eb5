import { randomUUID } from "node:crypto";
import type { Logger } from "pino";
import type { GatewayTable } from "../../config/gateway.ts";
import { JSON_TYPE, mediaTypeOf, readBody, STREAM_TYPE } from "../../mcp/http/body.ts";
import { HEADER } from "../../mcp/http/mirror.ts";
import { withTrace } from "../../mcp/http/trace.ts";
import {
  type Incoming,
  type Message,
  RPC,
  readMessage,
  type UnreadableMessage,
  withParams,
} from "../../mcp/message.ts";
import { member } from "../../text/json.ts";
import type { GatewayCaller } from "./caller.ts";
import { checkArguments, checkEnvelopes, checkLegacy, checkModern, claimsModern, mirrorsArguments } from "./inbound.ts";
import { LegacySession } from "./legacy.ts";
import type { LinkOptions } from "./link.ts";
import { ModernChannel } from "./modern.ts";
import { type Lease, Pool } from "./pool.ts";
import { RateLimit } from "./rate-limit.ts";
import { Rejection, retryAfter } from "./rejection.ts";
import type { ReloadingGuard } from "./reloading-guard.ts";
import { HttpReply } from "./reply.ts";
import type { EndpointRequest } from "./telemetry.ts";

type Admitted = EndpointRequest & { readonly caller: GatewayCaller };
type Held = LegacySession | ModernChannel;

const DEFAULT_REQUEST_MB = 16;
const DEFAULT_PER_MINUTE = 1200;

/** A session id is of no use to anyone else, or at another path. */
const sessionKey = ({ route, caller }: Admitted, id: string): string => `session ${route.path} ${caller.owner} ${id}`;

/** Streamable HTTP, in both eras, for callers who are already identified. */
export class McpEndpoint {
  readonly pool: Pool<Held>;
  /** From then on, only what helps running calls to finish is taken. */
  draining = false;
  readonly #guards: ReloadingGuard;
  readonly #logger: Logger;
  readonly #rate: RateLimit | undefined;
  readonly #maxBytes: number;

  constructor(table: GatewayTable, guards: ReloadingGuard, logger: Logger) {
    const perMinute = table.requests_per_minute ?? (table.auth && DEFAULT_PER_MINUTE);
    this.pool = new Pool(table);
    this.#guards = guards;
    this.#logger = logger;
    this.#rate = perMinute === undefined ? undefined : new RateLimit(perMinute);
    this.#maxBytes = Math.floor((table.max_request_mb ?? DEFAULT_REQUEST_MB) * 1024 * 1024);
  }

  async handle(visit: Admitted): Promise<void> {
    const { request, response, caller } = visit;
    const id = request.headers[HEADER.session]?.toString();
    if (request.method === "POST") return this.#post(visit, id);
    if (id === undefined || (request.method !== "GET" && request.method !== "DELETE"))
      throw new Rejection(405, "outside a session, only POST is allowed", { headers: { allow: "POST" } });
    checkLegacy([], request.headers);
    const session = this.#session(visit, id);
    if (request.method === "DELETE") {
      await this.pool.end(sessionKey(visit, id), "the client ended the session");
      return void response.writeHead(200, { "content-length": 0 }).end();
    }
    this.#admit(caller, 1);
    const reply = new HttpReply(request, response);
    if (!reply.streams) throw new Rejection(406, `a GET must accept ${STREAM_TYPE}`);
    session.listen(reply);
    reply.dropAt(caller.expiresAt);
  }

  async #post(visit: Admitted, sessionId: string | undefined): Promise<void> {
    const { request, response, caller, route } = visit;
    const { headers } = request;
    const incoming = await this.#read(visit);
    const messages = incoming.kind === "batch" ? incoming.messages : [incoming];
    const requests = messages.filter((message) => message.kind === "request");
    const unreadable = messages.find((message) => message.kind === "unreadable");
    if (unreadable || requests.length > 0) this.#admit(caller, Math.max(requests.length, 1));
    // These have an allowance of their own, so that a client past its limit can still cancel and answer.
    else this.#rate?.take(`asides of ${caller.owner}`, messages.length);
    if (unreadable) return this.#refuse(visit, unreadable);
    const reply = new HttpReply(request, response);
    visit.reply = reply;

    if (messages.some((message) => claimsModern(message, headers))) {
      if (incoming.kind === "notification") {
        checkEnvelopes(messages, headers);
        // This era cancels by closing a stream, and defines no other notification from a client.
        if (incoming.method.startsWith("notifications/")) return reply.finish();
        return this.#refuse(visit, { reason: "a request needs an id", code: RPC.invalidRequest });
      }
      if (incoming.kind !== "request") throw new Rejection(400, "this era takes one request at a time");
      checkModern(incoming, headers);
      const key = `channel ${route.path} ${caller.standing}`;
      const lease = this.pool.lease(key) ?? this.#start(visit, key, ModernChannel);
      return (this.#hold(visit, lease) as ModernChannel).post(caller, incoming, headers, reply);
    }
    checkLegacy(messages, headers);
    if (requests.some(({ method }) => method === "initialize")) {
      if (incoming.kind === "batch") throw new Rejection(400, "initialize cannot be part of a batch");
      return this.#initialize(visit, incoming, reply);
    }
    if (sessionId === undefined) throw new Rejection(400, `it needs the ${HEADER.session} that initialize gave`);
    const session = this.#session(visit, sessionId);
    for (const call of mirrorsArguments(headers) ? requests : [])
      await session.link.use(caller, (relay) => checkArguments(relay, call, headers));
    return session.post(caller, incoming, reply);
  }

  async #read(visit: Admitted): Promise<Incoming> {
    const { request } = visit;
    // A web page can post any other type without asking first.
    if (mediaTypeOf(request) !== JSON_TYPE) throw new Rejection(415, `the body must be ${JSON_TYPE}`);
    const text = await readBody(request, this.#maxBytes);
    if (text === undefined) throw new Rejection(413, `the body is longer than ${this.#maxBytes} bytes`);
    const read = readMessage(text, "client");
    visit.incoming = read.kind === "request" ? withParams(read, withTrace(read.params, request.headers)) : read;
    return visit.incoming;
  }

  #admit({ owner }: GatewayCaller, requests: number): void {
    if (this.draining) throw new Rejection(503, "this gateway is stopping; nothing was run", retryAfter(1));
    this.#rate?.take(owner, requests);
  }

  async #refuse(
    { caller, route }: Admitted,
    { reason, code }: Pick<UnreadableMessage, "reason" | "code">,
  ): Promise<never> {
    const session = await this.#guards.session(this.#guards.current, caller, route);
    await session.refuseEarly(route.server.name, "", { fence: "wire", code: "MESSAGE_UNREADABLE", hint: reason });
    throw new Rejection(400, reason, { code });
  }

  #initialize(visit: Admitted, greeting: Message, reply: HttpReply): Promise<void> {
    const id = randomUUID();
    const key = sessionKey(visit, id);
    const session = this.#hold(visit, this.#start(visit, key, LegacySession)) as LegacySession;
    reply.setHeader(HEADER.session, id);
    visit.response.once("close", () => {
      if (member(reply.answer, "result") === undefined) void this.pool.end(key, "the handshake failed");
    });
    return session.post(visit.caller, greeting, reply);
  }

  #session(visit: Admitted, id: string): LegacySession {
    const lease = this.pool.lease(sessionKey(visit, id));
    if (!lease) throw new Rejection(404, "this session has ended, or is another gateway's; initialize again");
    return this.#hold(visit, lease) as LegacySession;
  }

  #start({ route, caller }: Admitted, key: string, Kind: new (options: LinkOptions) => Held): Lease<Held> {
    const options = { route, caller, guards: this.#guards, logger: this.#logger };
    return this.pool.add(key, caller.owner, (vacancy) => new Kind({ ...options, vacancy }));
  }

  #hold({ response }: EndpointRequest, { conversation, release }: Lease<Held>): Held {
    if (response.destroyed) release();
    else response.once("close", release);
    return conversation;
  }
}
