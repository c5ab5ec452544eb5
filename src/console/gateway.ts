import { type JWTPayload, jwtVerify, SignJWT } from "jose";
import * as oidc from "openid-client";
import { secureUrl } from "../doors/gateway/address.ts";
import { type Person, personIn } from "../doors/gateway/caller.ts";
import { secretIn } from "../doors/gateway/credentials.ts";
import type { ConsoleOptions } from "../doors/gateway/gateway.ts";
import type { Handler } from "../doors/gateway/router.ts";
import { messageOf } from "../text/failure.ts";
import { inert } from "../text/terminal.ts";
import { consoleHandler } from "./console.ts";
import { type ConsoleLogin, type ConsoleReply, type ConsoleRequest, json, redirect, type Viewer } from "./http.ts";

/** In seconds. Someone who loses the approver role keeps it until their session ends. */
const LIFETIME = { session: 3600, attempt: 600 } as const;
type Cookie = keyof typeof LIFETIME;

/** The authorization code flow with PKCE. Its state is in signed cookies, so any gateway can take any step. */
class OidcLogin implements ConsoleLogin {
  readonly kind = "oidc";
  readonly #address: URL;
  readonly #options: ConsoleOptions;
  readonly #clientSecret: string | undefined;
  #provider: oidc.Configuration | undefined;
  #key: Uint8Array | undefined;

  constructor(address: URL, options: ConsoleOptions) {
    this.#address = address;
    this.#options = options;
    this.#clientSecret = secretIn(options.table.client_secret_env);
  }

  async serve(request: ConsoleRequest): Promise<ConsoleReply | undefined> {
    if (request.route === "POST logout")
      return { ...json(null), headers: { "set-cookie": this.#cookie("session", "", 0) } };
    if (request.route !== "GET login" && request.route !== "GET callback") return undefined;
    try {
      return await (request.route === "GET login" ? this.#begin() : this.#finish(request));
    } catch (error) {
      this.#options.log(`console: signing in at ${this.#options.auth.issuer} failed: ${inert(messageOf(error), 300)}`);
      return this.#back("#failed");
    }
  }

  async viewer(request: ConsoleRequest): Promise<Viewer | undefined> {
    const person = await this.#unseal<Person>("session", request);
    if (!person) return undefined;
    const { subject, tenant, groups } = person;
    const revoked = await this.#options.ledger.tenant(tenant).revocations.list();
    return revoked.some(({ kind, target }) => kind === "subject" && target === subject)
      ? undefined
      : { subject, tenant, groups, mayAct: true };
  }

  async #begin(): Promise<ConsoleReply> {
    const attempt = { state: oidc.randomState(), nonce: oidc.randomNonce(), verifier: oidc.randomPKCECodeVerifier() };
    const url = oidc.buildAuthorizationUrl(await this.#discover(), {
      redirect_uri: `${this.#address}callback`,
      scope: [...new Set(["openid", ...(this.#options.table.scopes ?? [])])].join(" "),
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: "S256",
    });
    return redirect(url.href, await this.#seal("attempt", attempt));
  }

  async #finish(request: ConsoleRequest): Promise<ConsoleReply> {
    const attempt = await this.#unseal<{ state: string; nonce: string; verifier: string }>("attempt", request);
    if (!attempt) return this.#back("#failed");
    const tokens = await oidc.authorizationCodeGrant(await this.#discover(), request.url, {
      expectedState: attempt.state,
      expectedNonce: attempt.nonce,
      pkceCodeVerifier: attempt.verifier,
    });
    const person = personIn(tokens.claims() ?? {}, this.#options.auth);
    if (typeof person === "string") {
      this.#options.log(`a sign-in was refused: ${person}`);
      return this.#back("#bad-claims");
    }
    if (!person.groups.includes(this.#options.table.approver_role)) return this.#back("#not-approver");
    // A cookie has no room for all of a person's groups.
    const groups = [...new Set(this.#options.approverGroups())].filter((group) => person.groups.includes(group));
    return this.#back("", await this.#seal("session", { subject: person.subject, tenant: person.tenant, groups }));
  }

  #back(fragment: string, ...cookies: string[]): ConsoleReply {
    return redirect(this.#address + fragment, this.#cookie("attempt", "", 0), ...cookies);
  }

  /** Not at start-up: an identity provider that is down must not keep a gateway from starting. */
  async #discover(): Promise<oidc.Configuration> {
    const url = new URL(this.#options.auth.issuer);
    this.#provider ??= await oidc.discovery(
      url,
      this.#options.table.client_id,
      undefined,
      this.#clientSecret ? oidc.ClientSecretBasic(this.#clientSecret) : oidc.None(),
      {
        timeout: 10,
        execute: [oidc.enableNonRepudiationChecks, ...(url.protocol === "http:" ? [oidc.allowInsecureRequests] : [])],
      },
    );
    return this.#provider;
  }

  async #signingKey(): Promise<Uint8Array> {
    this.#key ??= await this.#options.ledger.secret("console");
    return this.#key;
  }

  /** A cookie is good for one purpose, under one set of rules for signing in. */
  #audience(kind: Cookie): string {
    const { auth, table } = this.#options;
    return JSON.stringify([kind, this.#address, auth.issuer, table.client_id, table.approver_role]);
  }

  async #seal(kind: Cookie, content: JWTPayload): Promise<string> {
    const token = new SignJWT(content).setProtectedHeader({ alg: "HS256" }).setAudience(this.#audience(kind));
    return this.#cookie(kind, await token.setExpirationTime(`${LIFETIME[kind]}s`).sign(await this.#signingKey()));
  }

  async #unseal<Content>(kind: Cookie, { headers }: ConsoleRequest): Promise<Content | undefined> {
    const start = `${this.#name(kind)}=`;
    const token = headers.cookie
      ?.split("; ")
      .find((pair) => pair.startsWith(start))
      ?.slice(start.length);
    if (!token) return undefined;
    const checks = { algorithms: ["HS256"], audience: this.#audience(kind) };
    return (await jwtVerify<Content>(token, await this.#signingKey(), checks).catch(() => undefined))?.payload;
  }

  /** The prefix keeps a sibling subdomain from planting one. */
  #name(kind: Cookie): string {
    return `${this.#address.protocol === "https:" ? "__Host-" : ""}toolfence-${kind}`;
  }

  /** The attempt's cookie must come back with the provider's redirect, which is from another site. */
  #cookie(kind: Cookie, value: string, maxAge?: 0): string {
    const attributes = ["Path=/", "HttpOnly", `SameSite=${kind === "session" ? "Strict" : "Lax"}`];
    if (this.#address.protocol === "https:") attributes.push("Secure");
    if (maxAge === 0) attributes.push("Max-Age=0");
    return [`${this.#name(kind)}=${value}`, ...attributes].join("; ");
  }
}

/** The console as a gateway mounts it: give it every request at or below the path of `url`. */
export function gatewayConsole(options: ConsoleOptions): Handler {
  secureUrl(options.auth.issuer, "the console's issuer");
  const { origin, pathname } = secureUrl(options.url, "the console's address");
  const address = new URL(origin + pathname.replace(/\/?$/, "/"));
  const { ledger, log } = options;
  return consoleHandler({ ledger, log, addresses: [address], login: new OidcLogin(address, options) });
}
