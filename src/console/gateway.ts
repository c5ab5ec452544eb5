import { Failure } from "../text/failure.ts";
import { consoleHandler, type Handler } from "./console.ts";
import { OidcLogin, type OidcOptions } from "./oidc-login.ts";

export interface GatewayConsoleOptions extends OidcOptions {
  /** As browsers reach it. The provider must know `<url>/callback` as a redirect URI. */
  readonly url: string;
}

const LOOPBACK = ["127.0.0.1", "[::1]", "localhost"];

function secureUrl(what: string, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.includes(url.hostname))) return url;
  throw new Failure(`the console's ${what} must be an https URL, unless it is on this machine`);
}

/** The console as a gateway mounts it: give it every request at or below the path of `url`. */
export function gatewayConsole(options: GatewayConsoleOptions): Handler {
  secureUrl("issuer", options.issuer);
  const { origin, pathname } = secureUrl("address", options.url);
  const address = new URL(origin + pathname.replace(/\/?$/, "/"));
  return consoleHandler({
    ledger: options.ledger,
    log: options.log,
    addresses: [address],
    login: new OidcLogin(address, options),
  });
}
