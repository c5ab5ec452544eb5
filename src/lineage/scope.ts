import ipaddr from "ipaddr.js";
import type { Destination } from "../kernel/operation.ts";
import { fitsAround } from "../text/wildcard.ts";
import { destinationOf, foldCase, normalEmail, normalHost, plainUrl } from "./normal-form.ts";
import type { Scope } from "./settings.ts";

/** A wildcard stands for part of one name, never for a way out of it or for a second name. */
const PLAIN_NAME = /^(?!.*\.\.)[\w#@.+/:-]+$/;
const PORT = /:\d+$/;

const matches = (pattern: string, text: string): boolean => fitsAround(pattern.split("*"), text);

function inRange(range: string, hostname: string): boolean {
  const address = hostname.replace(/^\[|\]$/g, "");
  if (!ipaddr.isValid(address) || !ipaddr.isValidCIDR(range)) return false;
  const [parsed, network] = [ipaddr.parse(address), ipaddr.parseCIDR(range)];
  return parsed.kind() === network[0].kind() && parsed.match(network);
}

/** A pattern with no port matches every port. */
function hasHost(patterns: readonly string[], host: string | undefined, defaultPort = ""): boolean {
  if (!host) return false;
  const hostname = host.replace(PORT, "");
  const withPort = host === hostname ? host + defaultPort : host;
  return patterns.some((pattern) => {
    if (pattern.includes("/")) return inRange(pattern, hostname);
    const port = PORT.exec(pattern)?.[0] ?? "";
    const name = pattern.replace(PORT, "");
    return matches((normalHost(name) ?? foldCase(name)) + port, port ? withPort : hostname);
  });
}

export const normalName = (name: string): string => foldCase(name.normalize("NFC")).replace(/^#(?=\D)/, "");

/** Whether the config vouches for a destination. Paths are the guard's to judge. */
export function inScope(scope: Scope, { kind, value }: Destination, fetchOnly: boolean): boolean {
  const hosts = fetchOnly ? [...scope.hosts, ...scope.fetch] : scope.hosts;
  switch (kind) {
    case "path":
      return false;
    case "url": {
      const url = plainUrl(value);
      return hasHost(hosts, url && normalHost(url.host), url?.protocol === "http:" ? ":80" : ":443");
    }
    case "host":
      return hasHost(hosts, normalHost(value));
    case "email": {
      const address = normalEmail(value);
      return address !== undefined && scope.emails.some((pattern) => matches(foldCase(pattern), address));
    }
    case "account":
    case "name": {
      const name = normalName(value);
      return scope.names.some((written) => {
        const pattern = normalName(destinationOf(kind, written, "").value);
        return pattern === name || (PLAIN_NAME.test(name) && matches(pattern, name));
      });
    }
  }
}
