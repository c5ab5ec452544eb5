// A server's sign-in: as it is stored, and as the SDK's OAuth flow reads and changes it.

import fs from "node:fs";
import path from "node:path";
import type {
  OAuthClientMetadata,
  OAuthClientProvider,
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import { digest } from "../../text/digest.ts";
import { Failure } from "../../text/failure.ts";

export interface StoredSignIn {
  readonly version: 1;
  readonly client?: StoredOAuthClientInformation | undefined;
  readonly tokens?: StoredOAuthTokens | undefined;
  /** The loopback port that the client was registered with. */
  readonly port?: number | undefined;
}

/** One server's sign-in, in a file that only its owner can read. It is read afresh, as other proxies share it. */
export class OAuthStore {
  readonly #file: string;

  constructor(folder: string, server: URL) {
    this.#file = path.join(folder, `${digest(server.href).slice(0, 32)}.json`);
  }

  read(): StoredSignIn {
    if (!fs.existsSync(this.#file)) return { version: 1 };
    try {
      const stored = JSON.parse(fs.readFileSync(this.#file, "utf8")) as StoredSignIn;
      if (stored.version === 1) return stored;
    } catch {
      // The parser's own message could quote a token.
    }
    throw new Failure(`${this.#file} is damaged or from a later Toolfence; delete it to sign in again`);
  }

  update(changes: Partial<StoredSignIn>): void {
    const draft = `${this.#file}.${process.pid}`;
    fs.mkdirSync(path.dirname(draft), { recursive: true, mode: 0o700 });
    fs.writeFileSync(draft, JSON.stringify({ ...this.read(), ...changes }), { mode: 0o600 });
    fs.renameSync(draft, this.#file);
  }
}

/** One run of the SDK's flow. It works on a copy of the stored sign-in, so that a run that fails spoils nothing. */
export class OAuthAttempt implements OAuthClientProvider {
  readonly draft: { -readonly [Key in keyof StoredSignIn]: StoredSignIn[Key] };
  /** Where a person must sign in, once the SDK has found that they must. */
  page: URL | undefined;
  /** Its warnings are about its own retries, and the error that ends them is reported. */
  readonly sdkLogger: OAuthClientProvider["sdkLogger"] = {};
  readonly clientMetadataUrl: string | undefined;
  readonly #state: string;
  readonly #clientIsGiven: boolean;
  #verifier = "";
  #discovered: OAuthDiscoveryState | undefined;

  constructor(stored: StoredSignIn, clientIsGiven: boolean, state = "", clientMetadataUrl?: string) {
    this.clientMetadataUrl = clientMetadataUrl;
    this.draft = { ...stored };
    this.#clientIsGiven = clientIsGiven;
    this.#state = state;
  }

  get redirectUrl(): string {
    return `http://127.0.0.1:${this.draft.port ?? 0}/callback`;
  }

  get clientMetadata(): OAuthClientMetadata {
    return {
      client_name: "Toolfence",
      redirect_uris: [this.redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    };
  }

  state = (): string => this.#state;
  clientInformation = (): StoredOAuthClientInformation | undefined => this.draft.client;
  tokens = (): StoredOAuthTokens | undefined => this.draft.tokens;
  codeVerifier = (): string => this.#verifier;
  discoveryState = (): OAuthDiscoveryState | undefined => this.#discovered;

  saveClientInformation(client: StoredOAuthClientInformation): void {
    this.draft.client = client;
  }

  saveTokens(tokens: StoredOAuthTokens): void {
    this.draft.tokens = tokens;
  }

  saveCodeVerifier(verifier: string): void {
    this.#verifier = verifier;
  }

  saveDiscoveryState(discovered: OAuthDiscoveryState): void {
    this.#discovered = discovered;
  }

  redirectToAuthorization(page: URL): void {
    this.page = page;
  }

  invalidateCredentials(scope: string): void {
    if (scope === "all" || scope === "tokens") this.draft.tokens = undefined;
    if (!this.#clientIsGiven && (scope === "all" || scope === "client")) this.draft.client = undefined;
  }
}
