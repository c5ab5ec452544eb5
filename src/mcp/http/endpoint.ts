import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { codeOf, Failure, messageOf } from "../../text/failure.ts";
import { inert } from "../../text/terminal.ts";
import { VERSION } from "../../text/version.ts";
import type { Authorizer } from "./oauth.ts";
import { addressOf, type Remote, staticHeaders } from "./remote.ts";

export interface HttpRequest {
  readonly method: "GET" | "POST" | "DELETE";
  /** Another address of the same origin. */
  readonly url?: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly signal?: AbortSignal;
  /** Whether it may be sent again though it may have arrived. */
  readonly repeatable?: boolean;
}

/** The request surely had no effect: it was never sent, or the server rejected it unread. */
export class NotDelivered extends Failure {}

/** The server wants a token, and none could be had. */
export class Unauthorized extends NotDelivered {}

const MAX_REDIRECTS = 3;
/** Less than the five seconds after which many servers close an idle connection under a request. */
const IDLE_SOCKET_MS = 4000;

/**
 * Makes the HTTP requests of one connection. Credentials never leave the server's origin. Failures reach the model and a
 * gateway's callers, so they name only that origin: many services put their key in the path.
 */
export class HttpEndpoint {
  readonly url: URL;
  readonly #remote: Remote;
  readonly #headers: Record<string, string>;
  readonly #client: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #closing = new AbortController();
  #authorizer: Promise<Authorizer> | undefined;
  #bearer: string | undefined;

  constructor(remote: Remote) {
    this.url = addressOf(remote);
    this.#remote = remote;
    this.#headers = { "user-agent": `toolfence/${VERSION}`, ...staticHeaders(remote) };
    this.#client = this.url.protocol === "https:" ? https : http;
    this.#agent = new this.#client.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS });
  }

  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  send(request: HttpRequest): Promise<IncomingMessage> {
    const { credentials } = this.#remote;
    return credentials ? this.#sendAsPerson(request, credentials) : this.#sendSignedIn(request);
  }

  /** A stored sign-in is never tried instead: the person would then act as whoever made it. */
  async #sendAsPerson(request: HttpRequest, credentials: NonNullable<Remote["credentials"]>): Promise<IncomingMessage> {
    for (let rejected = false; ; rejected = true) {
      const personal = await credentials(rejected).catch((error: unknown) => {
        throw new NotDelivered(`no credentials for ${this.url.origin} could be had: ${messageOf(error)}`);
      });
      const response = await this.#follow({ ...request, headers: { ...request.headers, ...personal } });
      if (response.statusCode !== 401 || rejected) return response;
      response.resume();
    }
  }

  async #sendSignedIn(request: HttpRequest): Promise<IncomingMessage> {
    const hasOwnLogin = this.#headers.authorization || this.url.username || this.url.password;
    // A stored token may have lapsed, and its successor may lack a scope.
    for (let attempt = 0; ; attempt++) {
      const bearer = this.#bearer;
      const response = await this.#follow(request);
      const challenge = response.headers["www-authenticate"] ?? "";
      const challenged =
        response.statusCode === 401 || (response.statusCode === 403 && challenge.includes("insufficient_scope"));
      if (!challenged || attempt === 3 || hasOwnLogin || request.method === "DELETE") return response;
      response.resume();
      this.#authorizer ??= import("./oauth.ts").then(({ Authorizer }) => new Authorizer(this.#remote, this.closing));
      this.#bearer = await (await this.#authorizer).renew(bearer, challenge).catch((error: unknown) => {
        throw new Unauthorized(`${this.url.origin} wants authorization: ${inert(messageOf(error), 500)}`);
      });
    }
  }

  close(): void {
    this.#closing.abort();
    this.#agent.destroy();
  }

  async #follow(request: HttpRequest): Promise<IncomingMessage> {
    let url = request.url ?? this.url;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      if (url.origin !== this.url.origin)
        throw new NotDelivered(
          `${this.url.origin} points to another origin, ${url.origin}; use that URL if you trust it`,
        );
      const response = await this.#once(url, request);
      const { location } = response.headers;
      if (location === undefined || (response.statusCode !== 307 && response.statusCode !== 308)) return response;
      response.resume();
      url = new URL(location, url);
    }
    throw new NotDelivered(`${this.url.origin} redirects more than ${MAX_REDIRECTS} times`);
  }

  #once(url: URL, request: HttpRequest): Promise<IncomingMessage> {
    if (this.closing.aborted) return Promise.reject(new NotDelivered("the connection is closed"));
    const { method, body, signal, repeatable } = request;
    const headers = { ...this.#headers, ...request.headers };
    if (this.#bearer !== undefined) headers.authorization = `Bearer ${this.#bearer}`;
    return new Promise((resolve, reject) => {
      let connected = false;
      let answered = false;
      const outgoing = this.#client.request(url, { method, headers, signal, agent: this.#agent }, (response) => {
        answered = true;
        resolve(response);
      });
      outgoing.once("socket", (socket) => {
        connected = outgoing.reusedSocket;
        if (!connected) socket.once(url.protocol === "https:" ? "secureConnect" : "connect", () => (connected = true));
      });
      outgoing.on("error", (error) => {
        const cause = codeOf(error) ?? messageOf(error);
        if (answered) return;
        if (repeatable && outgoing.reusedSocket && cause === "ECONNRESET") resolve(this.#once(url, request));
        else if (connected) reject(new Failure(`the connection to ${url.origin} broke (${cause})`));
        else reject(new NotDelivered(`cannot reach ${url.origin} (${cause})`));
      });
      outgoing.end(body);
    });
  }
}
