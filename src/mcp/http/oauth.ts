import {
  auth,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import { Failure } from "../../text/failure.ts";
import { type Callback, callbackUrl, openCallback } from "./oauth-callback.ts";
import { OAuthStore } from "./oauth-store.ts";
import { addressOf, placeOf, type Remote } from "./remote.ts";

const FETCH_MS = 30_000;
/** By server. A refresh token may be good for one use, so connections must not refresh side by side. */
const renewals = new Map<string, Promise<string>>();

/** Gets access tokens for a remote server by the MCP authorization flow, which the official SDK runs. */
export class Authorizer {
  readonly #remote: Remote;
  readonly #server: URL;
  readonly #store: OAuthStore;
  readonly #closing: AbortSignal;

  constructor(remote: Remote, closing: AbortSignal) {
    this.#remote = remote;
    this.#server = addressOf(remote);
    this.#store = new OAuthStore(remote.tokenFolder, this.#server);
    this.#closing = closing;
  }

  /** A token other than `rejected`, which the server answered with `challenge`. */
  async renew(rejected: string | undefined, challenge: string): Promise<string> {
    const stored = this.#store.read().tokens?.access_token;
    if (stored !== undefined && stored !== rejected) return stored;
    const { href } = this.#server;
    const renewal = renewals.get(href) ?? this.#authorize(challenge).finally(() => renewals.delete(href));
    renewals.set(href, renewal);
    return renewal;
  }

  async #authorize(challenge: string): Promise<string> {
    const { signIn } = this.#remote;
    const { tokens, port } = this.#store.read();
    const unattended = new Failure(
      `give it a header, or sign in with: toolfence proxy --login --url ${placeOf(this.#server)}`,
    );
    if (!signIn && !tokens?.refresh_token) throw unattended;
    const asked = extractWWWAuthenticateParams(new Response(null, { headers: { "www-authenticate": challenge } }));
    const widening = asked.error === "insufficient_scope";
    const scopes = new Set(`${(widening && tokens?.scope) || ""} ${asked.scope ?? ""}`.split(" ").filter(Boolean));
    const options = {
      serverUrl: this.#server,
      resourceMetadataUrl: asked.resourceMetadataUrl,
      scope: [...scopes].join(" ") || undefined,
      fetchFn: (url: string | URL, init?: RequestInit): Promise<Response> =>
        fetch(url, { ...init, signal: AbortSignal.timeout(FETCH_MS) }),
    };
    const callback = signIn && (await openCallback(signIn.port ?? port ?? 0));
    try {
      let page: URL | undefined;
      const provider = this.#provider(callback, (url) => {
        page = url;
      });
      await auth(provider, { ...options, forceReauthorization: widening });
      if (page) {
        if (!callback) throw unattended;
        if (!/^https?:$/.test(page.protocol)) throw new Failure("its sign-in page is not a web address");
        signIn.show(page);
        const query = await callback.arrival(this.#closing);
        const [authorizationCode, iss] = [query.get("code"), query.get("iss") ?? undefined];
        if (!authorizationCode) throw new Failure("the sign-in was declined");
        await auth(provider, { ...options, authorizationCode, iss });
      }
    } finally {
      callback?.close();
    }
    const token = this.#store.read().tokens?.access_token;
    if (token === undefined) throw new Failure("its authorization server gave no token");
    return token;
  }

  #provider(callback: Callback | undefined, redirectToAuthorization: (page: URL) => void): OAuthClientProvider {
    const store = this.#store;
    const given = this.#remote.signIn?.client;
    const port = callback?.port ?? store.read().port ?? 0;
    const known = store.read();
    if (given && (known.client?.client_id !== given.id || known.client.client_secret !== given.secret))
      store.update({ client: { client_id: given.id, client_secret: given.secret }, tokens: undefined, port });
    else if (!given && known.port !== port) store.update({ client: undefined, tokens: undefined });
    let verifier = "";
    let discovered: OAuthDiscoveryState | undefined;
    return {
      redirectUrl: callbackUrl(port),
      clientMetadata: {
        client_name: "Toolfence",
        redirect_uris: [callbackUrl(port)],
        grant_types: ["authorization_code", "refresh_token"],
        response_types: ["code"],
        token_endpoint_auth_method: given?.secret ? "client_secret_basic" : "none",
      },
      state: (): string => callback?.state ?? "",
      clientInformation: (): StoredOAuthClientInformation | undefined => store.read().client,
      saveClientInformation: (client): void => store.update({ client, port }),
      tokens: (): StoredOAuthTokens | undefined => store.read().tokens,
      saveTokens: (tokens): void => store.update({ tokens }),
      redirectToAuthorization,
      codeVerifier: (): string => verifier,
      saveCodeVerifier: (made): void => {
        verifier = made;
      },
      discoveryState: (): OAuthDiscoveryState | undefined => discovered,
      saveDiscoveryState: (state): void => {
        discovered = state;
      },
      invalidateCredentials: (scope): void => {
        if (scope === "all" || scope === "tokens") store.update({ tokens: undefined });
        if (!given && (scope === "all" || scope === "client")) store.update({ client: undefined });
      },
    };
  }
}
