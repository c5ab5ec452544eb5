// How a remote upstream is told who is calling.

import { createPrivateKey, createPublicKey } from "node:crypto";
import { calculateJwkThumbprint, type JWK, SignJWT } from "jose";
import * as z from "zod";
import type { ExchangeTable, UpstreamTable } from "../../config/gateway.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { Failure } from "../../text/failure.ts";
import { Recent } from "../../text/recent.ts";
import { secureUrl } from "./address.ts";
import type { GatewayCaller, Person } from "./caller.ts";
import { addressAtIssuer, ISSUER_TIMEOUT_MS } from "./resource-server.ts";

/** The headers for one request. `rejected` says that the last ones met a 401. */
export type Credentials = (caller: GatewayCaller, rejected: boolean) => Promise<Record<string, string>>;

export interface IdentitySigner {
  readonly publicKey: JWK;
  /** The audience keeps one upstream from passing for the person at another. */
  sign(person: Person, audience: string): Promise<string>;
}

interface ExchangedToken {
  readonly value: string;
  readonly expiresAt: number;
}

const ALGORITHM = "EdDSA";
const IDENTITY_LIFE = "60s";
/** What stands before the 32 bytes of an Ed25519 key in PKCS #8. */
const KEY_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";
const DEFAULT_TOKEN_SECONDS = 300;
/** An exchanged token is replaced when this much of its life has passed. */
const USED_LIFE = 0.9;
const MAX_TOKENS = 10_000;

const granted = z.object({ access_token: z.string().regex(/^[!-~]+$/), expires_in: z.coerce.number().optional() });
/** Only the code is passed on, since a description may quote the token. */
const declined = z.object({ error: z.string().regex(/^\w{1,64}$/) });

export function secretIn(variable: string | undefined): string | undefined {
  if (variable !== undefined && !process.env[variable])
    throw new Failure(`the config needs the environment variable ${variable}, which is not set`);
  return variable && process.env[variable];
}

/** Signs short-lived JWTs that name a caller. All gateways on one ledger have the same key. */
export async function openSigner(ledger: Ledger, issuer: string): Promise<IdentitySigner> {
  const key = Buffer.concat([KEY_PREFIX, await ledger.secret("gateway identity")]);
  const privateKey = createPrivateKey({ key, format: "der", type: "pkcs8" });
  const jwk = createPublicKey(privateKey).export({ format: "jwk" }) as JWK;
  const header = { alg: ALGORITHM, kid: await calculateJwkThumbprint(jwk) };
  return {
    publicKey: { ...jwk, ...header, use: "sig" },
    sign: ({ subject, tenant, groups }, audience) =>
      new SignJWT({ iss: issuer, aud: audience, sub: subject, tenant, groups })
        .setProtectedHeader(header)
        .setIssuedAt()
        .setExpirationTime(IDENTITY_LIFE)
        .sign(privateKey),
  };
}

/** Trades a caller's token for one that names them to the upstream at `resource` (RFC 8693). */
function tokenExchange(
  { client_id, client_secret_env, audience, scopes, token_url }: ExchangeTable,
  issuer: string,
  resource: string,
): (callersToken: string, rejected: boolean) => Promise<string> {
  const client = [client_id, secretIn(client_secret_env) ?? ""];
  const tokens = new Recent<Promise<ExchangedToken>>(MAX_TOKENS);
  let endpoint = token_url === undefined ? undefined : secureUrl(token_url, "token_url");

  async function exchange(callersToken: string): Promise<ExchangedToken> {
    endpoint ??= await addressAtIssuer(issuer, "token_endpoint");
    const response = await fetch(endpoint, {
      method: "POST",
      headers: { authorization: `Basic ${btoa(client.map(encodeURIComponent).join(":"))}` },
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
      signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS),
    });
    const answer: unknown = await response.json().catch(() => undefined);
    const token = response.ok ? granted.safeParse(answer).data : undefined;
    if (!token) {
      const cause = declined.safeParse(answer).data?.error ?? `HTTP ${response.status}`;
      throw new Failure(`the issuer did not exchange your token (${cause}); ask whoever runs the gateway`);
    }
    const lifeMs = (token.expires_in ?? DEFAULT_TOKEN_SECONDS) * 1000;
    return { value: token.access_token, expiresAt: Date.now() + lifeMs * USED_LIFE };
  }

  // Requests that carry the same token share one exchange, until its result runs out or is rejected.
  return async (callersToken, rejected) => {
    const cached = tokens.get(callersToken);
    const known = await cached?.catch(() => undefined);
    if (known && !rejected && Date.now() < known.expiresAt) return known.value;
    if (tokens.get(callersToken) === cached) tokens.take(callersToken);
    return (await tokens.obtain(callersToken, () => exchange(callersToken))).value;
  };
}

/** `undefined` for an upstream that takes all callers for one user. */
export function credentialsFor(
  { url, token_exchange, identity_header }: UpstreamTable,
  issuer: string | undefined,
  signer: () => Promise<IdentitySigner>,
): Credentials | undefined {
  if (url === undefined || issuer === undefined || !(token_exchange ?? identity_header)) return undefined;
  const { origin, pathname } = new URL(url);
  const resource = origin + pathname;
  const exchange = token_exchange && tokenExchange(token_exchange, issuer, resource);
  const name = identity_header?.toLowerCase();
  return async ({ person, token }, rejected) => {
    if (!person || token === undefined) throw new Failure("the caller is not signed in");
    const headers: Record<string, string> = {};
    if (exchange) headers.authorization = `Bearer ${await exchange(token, rejected)}`;
    if (name)
      headers[name] = (name === "authorization" ? "Bearer " : "") + (await (await signer()).sign(person, resource));
    return headers;
  };
}
