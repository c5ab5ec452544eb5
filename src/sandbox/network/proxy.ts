import { once } from "node:events";
import type Http from "node:http";
import type net from "node:net";
import { isIP } from "node:net";
import tls from "node:tls";
import { normalHost } from "../../effects/destinations/normal-form.ts";
import { JAVA_REGISTRIES } from "../../knowledge/endpoints.ts";
import { messageOf, orAbsent } from "../../text/failure.ts";
import { type Block, explainBlock, type Observer } from "../blocks.ts";
import type { CertificateAuthority } from "./authority.ts";
import { AddressRefused, checkLiteral, dial, http, proxyFor, requestTo, splice, type UserProxy } from "./dial.ts";
import { accessTo, type EgressTarget, type HostRules, onlyFetches, withoutBrackets } from "./rules.ts";

/** What lets the proxy read HTTPS requests to a host that may only be fetched from. */
export interface TlsInspection {
  readonly authority: CertificateAuthority;
  /** The authorities that the user trusts, for the connection to the real host. */
  readonly trusted: () => tls.SecureContext;
}

export interface ProxyOptions {
  readonly rules: HostRules;
  readonly userProxy: UserProxy;
  readonly inspection?: TlsInspection | undefined;
  readonly observer: Observer;
}

/** Where the requests on one connection go. */
interface Origin extends EgressTarget {
  readonly secure: boolean;
}

const HOP_BY_HOP = /^(?:connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/;
const METHOD_OVERRIDE = /^x-(?:http-)?method/;

class Blocked extends Error {}

function targetOf(authority: string, defaultPort: number): EgressTarget | undefined {
  const [, hostname, port] = /^(.+?)(?::(\d+))?$/.exec(normalHost(authority) ?? "") ?? [];
  return hostname === undefined ? undefined : { hostname, port: port === undefined ? defaultPort : Number(port) };
}

const labelOf = ({ hostname, port }: EgressTarget): string =>
  port === 80 || port === 443 ? hostname : `${hostname}:${port}`;

const endToEnd = (headers: Http.IncomingHttpHeaders): Http.OutgoingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));

const TLS_HANDSHAKE = 22;
/** Past the record's header, the message's header, the version and the random bytes. */
const SESSION_ID_AT = 43;
const [RECORD_HEADER, SERVER_NAME] = [5, 0];

const isTls = (first: Buffer): boolean => first[0] === TLS_HANDSHAKE;

/** The server that a TLS ClientHello asks for (RFC 8446, 4.1.2), or `undefined` if it names none or is cut short. */
const serverNameIn = (first: Buffer): string | undefined =>
  orAbsent(() => {
    // What follows the first record would be read otherwise by the server, since another header comes between.
    const hello = first.subarray(0, RECORD_HEADER + first.readUInt16BE(3));
    let at = SESSION_ID_AT;
    // The session's id, the cipher suites and the compression methods each follow their length.
    for (const bytes of [1, 2, 1]) at += bytes + hello.readUIntBE(at, bytes);
    at += 2;
    while (hello.readUInt16BE(at) !== SERVER_NAME) at += 4 + hello.readUInt16BE(at + 2);
    const end = at + 9 + hello.readUInt16BE(at + 7);
    return end <= hello.length ? hello.toString("latin1", at + 9, end).toLowerCase() : undefined;
  });

/** The first bytes that a client sends, which are left for the next reader. */
async function peek(socket: net.Socket): Promise<Buffer> {
  const [first] = (await once(socket.resume(), "data")) as [Buffer];
  socket.pause().unshift(first);
  return first;
}

/** The only way out of a sandbox: an HTTP proxy that holds one call's grant. */
export class EgressProxy {
  readonly #options: ProxyOptions;
  readonly #server = http.createServer({ requestTimeout: 0 });
  readonly #origins = new WeakMap<object, Origin>();
  readonly #agents = new Map<string, Http.Agent>();
  readonly #clients = new Set<net.Socket>();

  constructor(options: ProxyOptions) {
    this.#options = options;
    this.#server.on("request", (request, response) => this.#forward(request, response));
    this.#server.on("connect", (request, socket: net.Socket, head: Buffer) => {
      socket.pause().unshift(head);
      const target = this.#origins.has(socket) ? undefined : targetOf(request.url ?? "", 443);
      this.#tunnel(socket, target, "HTTP/1.1 200 Connection established\r\n\r\n").catch((error: unknown) => {
        const { status, text } = this.#failure(error, target);
        socket.resume().end(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\nconnection: close\r\n\r\n${text}`);
      });
    });
  }

  /** A connection that speaks HTTP, to the proxy or to what it takes for a granted host. */
  accept(socket: net.Socket): void {
    this.#track(socket);
    this.#server.emit("connection", socket);
  }

  /** A connection from a program that ignores proxies, and was given this address for each of `candidates`. */
  acceptDirect(socket: net.Socket, candidates: readonly EgressTarget[]): void {
    this.#track(socket);
    const chosen = async (): Promise<EgressTarget | undefined> => {
      if (new Set(candidates.map(({ hostname }) => hostname)).size === 1) return candidates[0];
      const name = serverNameIn(await peek(socket));
      return candidates.find(({ hostname }) => hostname === name);
    };
    void chosen().then(
      (target) =>
        this.#tunnel(socket, target, "").catch((error: unknown) => {
          this.#failure(error, target);
          socket.destroy();
        }),
      () => socket.destroy(),
    );
  }

  close(): void {
    for (const socket of this.#clients) socket.destroy();
    for (const agent of this.#agents.values()) agent.destroy();
  }

  #track(socket: net.Socket): void {
    this.#clients.add(socket);
    socket.on("error", () => {}).once("close", () => this.#clients.delete(socket));
  }

  #block(target: string, reason: string): Blocked {
    const block: Block = { kind: "host", target, reason };
    this.#options.observer.blocked(block);
    return new Blocked(explainBlock(block));
  }

  #blockUpload(target: EgressTarget): Blocked {
    return this.#block(labelOf(target), `blocked an upload to ${labelOf(target)}, which may only be fetched from`);
  }

  #accessTo(target: EgressTarget): "send" | "fetch" {
    const access = accessTo(this.#options.rules, target);
    if (access) return access;
    throw this.#block(labelOf(target), `blocked a connection to ${labelOf(target)}`);
  }

  #failure(error: unknown, target: EgressTarget | undefined): { status: number; text: string } {
    const name = target ? labelOf(target) : "that host";
    const cause =
      error instanceof AddressRefused
        ? this.#block(error.address, `blocked a connection to ${name}, because ${error.message}`)
        : error;
    if (cause instanceof Blocked) return { status: 403, text: `${cause.message}\n` };
    return { status: 502, text: `Toolfence's sandbox could not reach ${name}: ${messageOf(error)}\n` };
  }

  async #dial(target: EgressTarget, secure: boolean): Promise<net.Socket> {
    const { rules, userProxy, observer } = this.#options;
    const socket = await dial(rules, target, proxyFor(userProxy, secure ? "https" : "http", target));
    observer.contacted(labelOf(target));
    return socket;
  }

  async #tunnel(client: net.Socket, target: EgressTarget | undefined, greeting: string): Promise<void> {
    if (!target) throw new Error("the request names no host");
    const { inspection } = this.#options;
    // Java trusts only its own store of authorities, so it would refuse ours.
    const opaque = target.port === 443 && JAVA_REGISTRIES.includes(target.hostname);
    if (this.#accessTo(target) === "send" || opaque) {
      const server = await this.#dial(target, true);
      if (client.destroyed) return void server.destroy();
      client.write(greeting);
      server.on("error", () => client.destroy());
      client.once("close", () => server.destroySoon());
      if (target.port === 443 && !isIP(withoutBrackets(target.hostname)))
        this.#checkName(await peek(client), target, opaque);
      return splice(client, server);
    }
    // A host that may only be fetched from gets no tunnel: we read each request, and make it ourselves.
    client.write(greeting);
    const first = await peek(client);
    const secure = isTls(first);
    if (secure ? !inspection : !/^[A-Z]+ /.test(first.toString("latin1", 0, 16))) throw this.#blockUpload(target);
    const secureContext = secure && (await inspection?.authority.contextFor(withoutBrackets(target.hostname)));
    const socket = secureContext ? new tls.TLSSocket(client, { isServer: true, secureContext }) : client;
    this.#origins.set(socket, { ...target, secure });
    this.accept(socket);
    socket.resume();
  }

  /** One address often serves many sites, and the name in the TLS greeting chooses among them. */
  #checkName(first: Buffer, { hostname }: EgressTarget, mustBeTls: boolean): void {
    if (!isTls(first) && !mustBeTls) return;
    const name = serverNameIn(first);
    if (name !== hostname)
      throw this.#block(name ?? hostname, `blocked a connection to ${hostname} under another name`);
  }

  #agentFor(origin: Origin): Http.Agent {
    const key = JSON.stringify(origin);
    const known = this.#agents.get(key);
    if (known) return known;
    const host = withoutBrackets(origin.hostname);
    const secured = (socket: net.Socket): net.Socket =>
      tls.connect({
        socket,
        host,
        servername: isIP(host) ? "" : host,
        secureContext: this.#options.inspection?.trusted(),
      });
    const agent = new http.Agent({ keepAlive: true, timeout: 4000 });
    const createConnection = (_: unknown, done: (error: unknown, socket?: net.Socket) => void): void => {
      this.#dial(origin, origin.secure).then((socket) => done(null, origin.secure ? secured(socket) : socket), done);
    };
    this.#agents.set(key, Object.assign(agent, { createConnection }));
    return agent;
  }

  #request(origin: Origin, path: string, { method = "GET", headers }: Http.IncomingMessage): Http.ClientRequest {
    const { rules, userProxy, observer } = this.#options;
    const hasBody = headers["transfer-encoding"] !== undefined || Number(headers["content-length"] ?? 0) > 0;
    const overrides = Object.keys(headers).some((name) => METHOD_OVERRIDE.test(name));
    if (this.#accessTo(origin) === "fetch" && (overrides || !onlyFetches(method, path, hasBody)))
      throw this.#blockUpload(origin);
    // The Host header is ours: another name in it could reach another site behind the same address.
    const host = origin.port === (origin.secure ? 443 : 80) ? origin.hostname : `${origin.hostname}:${origin.port}`;
    const options = { method, path, headers: { ...endToEnd(headers), host } };
    const proxy = origin.secure ? undefined : proxyFor(userProxy, "http", origin);
    if (!proxy) return http.request({ ...options, agent: this.#agentFor(origin) });
    checkLiteral(rules, origin);
    observer.contacted(labelOf(origin));
    return requestTo(proxy, { ...options, path: `http://${host}${path}` });
  }

  #forward(request: Http.IncomingMessage, response: Http.ServerResponse): void {
    const [, scheme, authority = request.headers.host ?? "", rest = ""] =
      /^(?:(https?):\/\/([^/?#]*))?(.*)$/is.exec(request.url ?? "") ?? [];
    const secure = scheme?.toLowerCase() === "https";
    const target = targetOf(authority, secure ? 443 : 80);
    const origin = this.#origins.get(request.socket) ?? (target && { ...target, secure });
    const fail = (error: unknown): void => {
      const { status, text } = this.#failure(error, origin);
      if (response.headersSent) response.destroy();
      else response.writeHead(status, { "content-type": "text/plain", connection: "close" }).end(text);
    };
    try {
      if (!origin) throw new Error("the request names no host");
      const onward = this.#request(origin, rest.replace(/^(?!\/)/, "/"), request).on("error", fail);
      onward.once("response", (answer) => {
        try {
          answer.on("error", fail).pipe(response.writeHead(Number(answer.statusCode), endToEnd(answer.headers)));
        } catch (error) {
          // Node reads some answers that it refuses to write.
          fail(error);
        }
      });
      response.once("close", () => response.writableFinished || onward.destroy());
      request.pipe(onward);
    } catch (error) {
      fail(error);
    }
  }
}
