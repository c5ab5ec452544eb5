import { secureUrl } from "../doors/gateway/address.ts";
import type { Handler } from "../doors/gateway/front.ts";
import type { ConsoleOptions } from "../doors/gateway/gateway.ts";
import { consoleHandler } from "./console.ts";
import { OidcLogin } from "./oidc-login.ts";

/** The console as a gateway mounts it: give it every request at or below the path of `url`. */
export function gatewayConsole(options: ConsoleOptions): Handler {
  secureUrl(options.issuer, "the console's issuer");
  const { origin, pathname } = secureUrl(options.url, "the console's address");
  const address = new URL(origin + pathname.replace(/\/?$/, "/"));
  const { ledger, log } = options;
  return consoleHandler({ ledger, log, addresses: [address], login: new OidcLogin(address, options) });
}
