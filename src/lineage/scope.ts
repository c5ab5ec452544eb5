import ipaddr from "ipaddr.js";
import { destinationOf, foldCase, normalEmail, normalHost, plainUrl } from "../effects/destinations/normal-form.ts";
import type { Destination } from "../kernel/operation.ts";
import { matchesWildcard } from "../text/search.ts";

/** The destinations that the config vouches for. Paths are not among them: the guard judges those. `*` stands for any run of characters. */
export interface DestinationScope {
  /** Hosts that may be sent to. */
  readonly hosts: readonly string[];
  /** Hosts that may only be read. */
  readonly fetch: readonly string[];
  readonly emails: readonly string[];
  /** Repositories, channels and accounts. */
  readonly names: readonly string[];
}

/** A wildcard stands for part of one name, never for a way out of it or for a second name. */
const PLAIN_NAME = /^(?!.*\.\.)[\w#@.+/:-]+$/;
const PORT = /:\d+$/;

const matches = (pattern: string, text: string): boolean => matchesWildcard(pattern.split("*"), text);

/** Whether `range` holds all of `target`, an address or a range. */
function inRange(range: string, target: string): boolean {
  const address = target.replace(/^\[|\]$/g, "");
  const cidr = address.includes("/") ? address : `${address}/${address.includes(":") ? 128 : 32}`;
  if (!ipaddr.isValidCIDR(cidr) || !ipaddr.isValidCIDR(range)) return false;
  const [[start, bits], network] = [ipaddr.parseCIDR(cidr), ipaddr.parseCIDR(range)];
  return start.kind() === network[0].kind() && bits >= network[1] && start.match(network);
}

/** A pattern with no port matches every port. */
export function hasHost(patterns: readonly string[], host: string | undefined, defaultPort = ""): boolean {
  if (!host) return false;
  const hostname = host.replace(PORT, "");
  const withPort = host === hostname ? host + defaultPort : host;
  return patterns.some((pattern) => {
    if (pattern.includes("/")) return inRange(pattern, hostname);
    const port = ipaddr.IPv6.isValid(pattern) ? "" : (PORT.exec(pattern)?.[0] ?? "");
    const name = pattern.slice(0, pattern.length - port.length);
    return matches((normalHost(name) ?? foldCase(name)) + port, port ? withPort : hostname);
  });
}

export const normalName = (name: string): string => foldCase(name.normalize("NFC")).replace(/^#(?=\D)/, "");

/** Whether the config vouches for a destination. Paths are the guard's to judge. */
export function inScope(scope: DestinationScope, { kind, value }: Destination, fetchOnly: boolean): boolean {
  const hosts = fetchOnly ? [...scope.hosts, ...scope.fetch] : scope.hosts;
  switch (kind) {
    case "path":
      return false;
    case "url": {
      const url = plainUrl(value);
      return hasHost(hosts, url && normalHost(url.host), url?.protocol === "http:" ? ":80" : ":443");
    }
    case "host":
      return value.includes("/") ? hosts.some((range) => inRange(range, value)) : hasHost(hosts, normalHost(value));
    case "email": {
      const address = normalEmail(value);
      return address !== undefined && scope.emails.some((pattern) => matches(foldCase(pattern), address));
    }
    case "account":
    case "name": {
      const name = normalName(value);
      return scope.names.some((written) => {
        const pattern = normalName(destinationOf(kind, written, "").value);
        const addsDomain = name.split("@").length > pattern.split("@").length;
        // Without its mark, `#*` would be `*`, and cover every repository and account.
        const leavesChannels = written.startsWith("#") && (kind === "account" || /[/:]/.test(name));
        return pattern === name || (PLAIN_NAME.test(name) && !addsDomain && !leavesChannels && matches(pattern, name));
      });
    }
  }
}
