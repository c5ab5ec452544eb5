import type {
  OAuthClientMetadata,
  OAuthClientProvider,
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import { callbackUrl } from "./oauth-callback.ts";
import type { StoredSignIn } from "./oauth-store.ts";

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
    return callbackUrl(this.draft.port ?? 0);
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
