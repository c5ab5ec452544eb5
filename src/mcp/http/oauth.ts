import { randomUUID } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { auth, extractWWWAuthenticateParams, OAuthError, OAuthErrorCode } from "@modelcontextprotocol/client";
import { codeOf, Failure } from "../../text/failure.ts";
import { OAuthAttempt, OAuthStore, type StoredSignIn } from "./oauth-store.ts";
import { addressOf, type Remote, type SignIn } from "./remote.ts";

interface Callback {
  readonly port: number;
  readonly state: string;
  /** The query that the browser came back with. */
  arrival(signal: AbortSignal): Promise<URLSearchParams>;
  close(): void;
}

const SIGN_IN_TIMEOUT_MS = 300_000;

/** Waits on loopback for a browser that carries our `state`. Any other visitor changes nothing. */
async function openCallback(port: number): Promise<Callback> {
  const state = randomUUID();
  const server = http.createServer((request, response) => {
    const query = new URLSearchParams(request.url?.split("?")[1]);
    const ours = query.get("state") === state;
    response.writeHead(ours ? 200 : 404, { "content-type": "text/plain", connection: "close" });
    response.end(ours ? "Toolfence has the answer. You can close this page.\n" : "Not found.\n");
    if (ours) server.emit("arrival", query);
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: unknown) => {
    throw new Failure(`cannot wait for the sign-in on port ${port} (${codeOf(error)}); give another --callback-port`);
  });
  return {
    port: (server.address() as AddressInfo).port,
    state,
    async arrival(signal: AbortSignal): Promise<URLSearchParams> {
      const giveUp = (): boolean =>
        server.emit("error", new Failure("nobody signed in in time; run the command again"));
      const timer = setTimeout(giveUp, SIGN_IN_TIMEOUT_MS);
      const [query] = await once(server, "arrival", { signal }).finally(() => clearTimeout(timer));
      return query as URLSearchParams;
    },
    close: () => void server.close(),
  };
}

type AuthorizerOptions = Parameters<typeof auth>[1];

const FETCH_MS = 30_000;
/** By server. A refresh token may be good for one use, so connections must not refresh side by side. */
const renewals = new Map<string, Promise<string>>();

function codeIn(query: URLSearchParams): string {
  const { code, error = "access_denied" } = Object.fromEntries(query);
  if (code) return code;
  if (error === "access_denied") throw new Failure("the sign-in was declined");
  throw new Failure(`the sign-in ended with the error ${error}`);
}

/** Adds advice to the failures that a command-line flag can fix. */
function explained(error: unknown, attempt: OAuthAttempt): unknown {
  if (error instanceof OAuthError && error.code === OAuthErrorCode.InvalidClient)
    return new Failure("its authorization server rejects the client; check --client-id and $TOOLFENCE_CLIENT_SECRET");
  const discovered = attempt.discoveryState();
  const metadata = discovered?.authorizationServerMetadata;
  if (!discovered || attempt.draft.client || metadata?.registration_endpoint) return error;
  return new Failure(
    metadata
      ? "its authorization server registers no clients; give --client-metadata, or make one there and give --client-id and --callback-port"
      : "it offers no sign-in; give it a valid key with --header",
  );
}

const run = (attempt: OAuthAttempt, options: AuthorizerOptions): ReturnType<typeof auth> =>
  auth(attempt, options).catch((error: unknown) => Promise.reject(explained(error, attempt)));

/** Gets access tokens for a remote server by the MCP authorization flow, which the official SDK runs. */
export class Authorizer {
  readonly #signIn: SignIn | undefined;
  readonly #server: URL;
  readonly #store: OAuthStore;
  readonly #closing: AbortSignal;

  constructor(remote: Remote, closing: AbortSignal) {
    this.#signIn = remote.signIn;
    this.#server = addressOf(remote);
    this.#store = new OAuthStore(remote.tokenFolder, this.#server);
    this.#closing = closing;
  }

  /** A token other than `rejected`, which the server answered with `challenge`. */
  async renew(rejected: string | undefined, challenge: string): Promise<string> {
    const stored = this.#known().tokens?.access_token;
    if (stored !== undefined && stored !== rejected) return stored;
    const { href } = this.#server;
    const renewal = renewals.get(href) ?? this.#authorize(challenge).finally(() => renewals.delete(href));
    renewals.set(href, renewal);
    return renewal;
  }

  /** The stored sign-in, unless another client than its own was asked for. */
  #known(): StoredSignIn {
    const stored = this.#store.read();
    const given = this.#signIn?.client;
    if (!given) return stored;
    const client = { client_id: given.id, ...(given.secret && { client_secret: given.secret }) };
    return stored.client?.client_id === given.id
      ? { ...stored, client: { ...stored.client, ...client } }
      : { ...stored, client, tokens: undefined };
  }

  async #authorize(challenge: string): Promise<string> {
    const known = this.#known();
    const asked = extractWWWAuthenticateParams(new Response(null, { headers: { "www-authenticate": challenge } }));
    const widening = asked.error === "insufficient_scope";
    const held = (widening && known.tokens?.scope) || "";
    const scopes = new Set(`${held} ${asked.scope ?? ""}`.split(" ").filter(Boolean));
    const options: AuthorizerOptions = {
      serverUrl: this.#server,
      resourceMetadataUrl: asked.resourceMetadataUrl,
      scope: [...scopes].join(" ") || undefined,
      fetchFn: (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(FETCH_MS) }),
    };
    const refreshed = known.tokens?.refresh_token && !widening ? await this.#refresh(known, options) : undefined;
    if (refreshed) return refreshed;
    if (this.#signIn) return this.#askPerson(this.#signIn, options);
    throw new Failure("give it a header, or give its whole URL to `toolfence proxy --login --url`");
  }

  /** `undefined` if a person must sign in. */
  async #refresh(known: StoredSignIn, options: AuthorizerOptions): Promise<string | undefined> {
    const clientIsGiven = this.#signIn?.client !== undefined;
    const attempt = new OAuthAttempt(known, clientIsGiven);
    if ((await run(attempt, options)) === "AUTHORIZED") return this.#keep(attempt);
    // Another process may have spent the refresh token first, and stored what it got.
    const latest = this.#known().tokens?.access_token;
    if (latest !== known.tokens?.access_token) return latest;
    // The SDK drops what was refused. With a given client, the cause may be only a mistyped secret.
    if (!attempt.draft.tokens && !clientIsGiven) this.#store.update(attempt.draft);
    return undefined;
  }

  async #askPerson({ client: given, metadataUrl, port, show }: SignIn, options: AuthorizerOptions): Promise<string> {
    const known = this.#known();
    const callback = await openCallback(port ?? known.port ?? 0);
    try {
      // A client that registered itself is bound to the port that it named.
      const client = given || (known.port === callback.port && !metadataUrl) ? known.client : undefined;
      const draft = { ...known, client, tokens: undefined, port: callback.port };
      const attempt = new OAuthAttempt(draft, given !== undefined, callback.state, metadataUrl);
      await run(attempt, options);
      if (!attempt.page || !/^https?:$/.test(attempt.page.protocol))
        throw new Failure("its sign-in page is not a web address");
      show(attempt.page);
      const query = await callback.arrival(this.#closing);
      await run(attempt, { ...options, authorizationCode: codeIn(query), iss: query.get("iss") ?? undefined });
      return this.#keep(attempt);
    } finally {
      callback.close();
    }
  }

  #keep({ draft }: OAuthAttempt): string {
    if (!draft.tokens) throw new Failure("its authorization server gave no token");
    this.#store.update(draft);
    return draft.tokens.access_token;
  }
}
