import { buildDiscoveryUrls } from "@modelcontextprotocol/client";
import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import type { AuthTable } from "../../config/gateway.ts";
import { Failure, messageOf } from "../../text/failure.ts";
import type { Plain } from "../../text/json.ts";
import { Recent } from "../../text/recent.ts";
import { secureUrl } from "./address.ts";
import { callerOf, type GatewayCaller, personIn } from "./caller.ts";
import { Rejection, retryAfter } from "./reply.ts";

export const METADATA_PATH = "/.well-known/oauth-protected-resource";

type KeySet = ReturnType<typeof createRemoteJWKSet>;

export const ISSUER_TIMEOUT_MS = 5000;
/** A token signed with a new key is refused for this long after the keys were last fetched. */
const KEYS_COOLDOWN_MS = 1000;
const CLOCK_SKEW_SECONDS = 5;
/** A signature costs more than the rest of a call. A withdrawn key is honoured for this much longer. */
const REMEMBER_MS = 60_000;
const MAX_REMEMBERED = 10_000;
/** The errors of `jose` that mean a fault at the issuer, and not in the token. */
const OUTAGES = ["ERR_JOSE_GENERIC", "ERR_JWKS_TIMEOUT", "ERR_JWKS_INVALID"];

/** Admits the bearers of JWTs that the issuer made for this gateway. */
export class ResourceServer {
  readonly #auth: AuthTable;
  readonly #origin: string;
  readonly #warn: (line: string) => void;
  readonly #verified = new Recent<{ readonly caller: GatewayCaller; readonly until: number }>(MAX_REMEMBERED);
  #keys: Promise<KeySet> | undefined;

  constructor(auth: AuthTable, origin: string, warn: (line: string) => void) {
    secureUrl(auth.issuer, "gateway.auth.issuer");
    this.#auth = auth;
    this.#origin = origin;
    this.#warn = warn;
  }

  /** What RFC 9728 publishes about the endpoint at `path`. */
  metadata(path: string): Plain {
    const { issuer, scopes } = this.#auth;
    return {
      resource: this.#origin + path,
      authorization_servers: [issuer],
      bearer_methods_supported: ["header"],
      ...(scopes && { scopes_supported: scopes }),
    };
  }

  /** Rejects with a `Rejection` that tells a client how to get a token for the endpoint at `path`. */
  async identify(authorization: string | undefined, path: string): Promise<GatewayCaller> {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
    if (token === undefined) throw this.#challenge(path, "a bearer token is needed");
    const key = `${path} ${token}`;
    const known = this.#verified.get(key);
    if (known && Date.now() < known.until) return known.caller;

    const claims = await this.#verify(token, path);
    if (claims.cnf !== undefined) throw this.#challenge(path, "the token is bound to a key", "invalid_token");
    const granted = [claims.scope ?? claims.scp ?? []].flat().join(" ").split(" ");
    if (this.#auth.scopes?.some((scope) => !granted.includes(scope)))
      throw this.#challenge(path, "the token lacks a scope", "insufficient_scope");
    const person = personIn(claims, this.#auth);
    if (typeof person === "string") throw new Rejection(403, person);
    const caller = callerOf(person, token, claims);
    this.#verified.set(key, { caller, until: Math.min(caller.expiresAt, Date.now() + REMEMBER_MS) });
    return caller;
  }

  async #verify(token: string, path: string): Promise<JWTPayload> {
    const { issuer, audience = [this.#origin, `${this.#origin}/`, this.#origin + path] } = this.#auth;
    const getKey: JWTVerifyGetKey = async (header, input) => {
      this.#keys ??= this.#discoverKeys();
      return (await this.#keys)(header, input);
    };
    try {
      const options = { issuer, audience, requiredClaims: ["exp"], clockTolerance: CLOCK_SKEW_SECONDS };
      return (await jwtVerify(token, getKey, options)).payload;
    } catch (error) {
      if (error instanceof errors.JOSEError && !OUTAGES.includes(error.code)) {
        const fault = "claim" in error ? `its ${error.claim} claim does not pass` : "it is not a JWT of the issuer's";
        throw this.#challenge(path, `the token is refused: ${fault}`, "invalid_token");
      }
      // Anyone can name an unknown key, and that must not cost the keys that are still good.
      if (!(await this.#keys?.catch(() => undefined))?.fresh) this.#keys = undefined;
      this.#warn(`the keys of ${issuer} cannot be fetched: ${messageOf(error)}`);
      // A 401 would make clients throw good tokens away.
      throw new Rejection(503, "the issuer's keys cannot be fetched", retryAfter(5));
    }
  }

  async #discoverKeys(): Promise<KeySet> {
    const address = await addressAtIssuer(this.#auth.issuer, "jwks_uri");
    return createRemoteJWKSet(address, { timeoutDuration: ISSUER_TIMEOUT_MS, cooldownDuration: KEYS_COOLDOWN_MS });
  }

  #challenge(path: string, message: string, error?: "invalid_token" | "insufficient_scope"): Rejection {
    const parts = {
      error,
      scope: this.#auth.scopes?.join(" "),
      resource_metadata: this.#origin + METADATA_PATH + path,
    };
    const written = Object.entries(parts).flatMap(([name, value]) => (value ? `${name}="${value}"` : []));
    const headers = { "www-authenticate": `Bearer ${written.join(", ")}` };
    return new Rejection(error === "insufficient_scope" ? 403 : 401, message, { headers });
  }
}

/** One of the addresses in an issuer's published metadata. An issuer for machines publishes little else. */
export async function addressAtIssuer(issuer: string, name: "jwks_uri" | "token_endpoint"): Promise<URL> {
  for (const { url } of buildDiscoveryUrls(issuer)) {
    const response = await fetch(url, { signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS) });
    const metadata = (await response.json().catch(() => null)) as Record<string, unknown> | null;
    const isOwn = response.ok && [metadata?.issuer, `${metadata?.issuer}/`].includes(issuer);
    if (isOwn && typeof metadata?.[name] === "string") return secureUrl(metadata[name], `its ${name}`);
  }
  throw new Failure(`it publishes no metadata with a ${name} under this name; check gateway.auth.issuer`);
}
