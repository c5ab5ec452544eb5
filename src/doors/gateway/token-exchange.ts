import * as z from "zod";
import type { ExchangeTable } from "../../config/gateway.ts";
import { Failure } from "../../text/failure.ts";
import { Recent } from "../../text/recent.ts";
import { secureUrl } from "./address.ts";
import { addressAtIssuer, ISSUER_PATIENCE_MS } from "./issuer.ts";

interface ExchangedToken {
  readonly value: string;
  readonly expiresAt: number;
}

export interface ExchangeOptions extends ExchangeTable {
  readonly issuer: string;
  readonly secret: string;
  /** The upstream's URL. */
  readonly resource: string;
}

const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";
const UNSTATED_LIFE_SECONDS = 300;
/** A token is replaced when this much of its life has passed. */
const USED_LIFE = 0.9;
const MAX_KEPT = 10_000;

const granted = z.object({ access_token: z.string().regex(/^[!-~]+$/), expires_in: z.coerce.number().optional() });
/** Only the code is passed on, since a description may quote the token. */
const declined = z.object({ error: z.string().regex(/^\w{1,64}$/) });

/** Trades a caller's token for one that names them to an upstream (RFC 8693). */
export class TokenExchange {
  readonly #options: ExchangeOptions;
  readonly #tokens = new Recent<Promise<ExchangedToken>>(MAX_KEPT);
  #endpoint: URL | undefined;

  constructor(options: ExchangeOptions) {
    this.#options = options;
    this.#endpoint = options.token_url === undefined ? undefined : secureUrl(options.token_url, "token_url");
  }

  /** Requests that carry the same token share one exchange, until its result runs out or is `rejected`. */
  async tokenFor(callersToken: string, rejected: boolean): Promise<string> {
    const current = (): Promise<ExchangedToken> =>
      this.#tokens.obtain(callersToken, () =>
        this.#exchange(callersToken).catch((error: unknown) => {
          this.#tokens.take(callersToken);
          throw error;
        }),
      );
    const known = await current();
    if (!rejected && Date.now() < known.expiresAt) return known.value;
    this.#tokens.take(callersToken);
    return (await current()).value;
  }

  async #exchange(callersToken: string): Promise<ExchangedToken> {
    const { issuer, client_id, secret, audience, resource, scopes } = this.#options;
    this.#endpoint ??= await addressAtIssuer(issuer, "token_endpoint");
    const response = await fetch(this.#endpoint, {
      method: "POST",
      headers: { authorization: `Basic ${btoa([client_id, secret].map(encodeURIComponent).join(":"))}` },
      body: new URLSearchParams({
        grant_type: "urn:ietf:params:oauth:grant-type:token-exchange",
        subject_token: callersToken,
        subject_token_type: ACCESS_TOKEN,
        requested_token_type: ACCESS_TOKEN,
        ...(audience === undefined ? { resource } : { audience }),
        ...(scopes && { scope: scopes.join(" ") }),
      }),
      // A redirect would take the caller's token to a place that the config does not name.
      redirect: "error",
      signal: AbortSignal.timeout(ISSUER_PATIENCE_MS),
    });
    const answer: unknown = await response.json().catch(() => undefined);
    const token = response.ok ? granted.safeParse(answer).data : undefined;
    if (!token) {
      const cause = declined.safeParse(answer).data?.error ?? `HTTP ${response.status}`;
      throw new Failure(`the issuer did not exchange your token (${cause}); ask whoever runs the gateway`);
    }
    const lifeMs = (token.expires_in ?? UNSTATED_LIFE_SECONDS) * 1000;
    return { value: token.access_token, expiresAt: Date.now() + lifeMs * USED_LIFE };
  }
}
