import ipaddr from "ipaddr.js";
import { isLoopback, isMetadataService } from "../../knowledge/endpoints.ts";
import { hasHost } from "../../lineage/scope.ts";

/** The hosts that a confined program may reach, written as in the config's scope. */
export interface HostRules {
  readonly send: readonly string[];
  /** Hosts that take no upload. */
  readonly fetch: readonly string[];
  /** Those among `fetch` that the user set up, and that may therefore lie on a private network. */
  readonly configured?: readonly string[] | undefined;
}

export interface EgressTarget {
  /** As `URL` gives it: in lower case, with an IPv6 address in brackets. */
  readonly hostname: string;
  readonly port: number;
}

export const withoutBrackets = (hostname: string): string => hostname.replace(/^\[|\]$/g, "");

export function accessTo(rules: HostRules, { hostname, port }: EgressTarget): "send" | "fetch" | undefined {
  return (["send", "fetch"] as const).find((access) => hasHost(rules[access], `${hostname}:${port}`));
}

const PRIVATE_RANGES = ["private", "uniqueLocal", "carrierGradeNat"];
/** `reserved` holds the ranges kept for documentation and benchmarks, which proxies and package mirrors do use. */
const PUBLIC_RANGES = ["unicast", "reserved"];

const isExact = (pattern: string): boolean => !pattern.includes("*");

/**
 * Whether a granted host may be reached at the address that its name resolved to. Whoever owns a name can point it
 * anywhere. So a private address needs a host that was named exactly, and a metadata or link-local one must be named
 * itself. This machine is reached only through the sandbox's own loopback, which leaves out what would lead outside.
 */
export function mayUseAddress(rules: HostRules, target: EgressTarget, resolved: string): boolean {
  const parsed = ipaddr.process(resolved);
  const [address, range] = [parsed.toString(), parsed.range()];
  if (isLoopback(address) || range === "unspecified") return false;
  const literal = { hostname: parsed.kind() === "ipv6" ? `[${address}]` : address, port: target.port };
  if (accessTo({ send: rules.send.filter(isExact), fetch: rules.fetch.filter(isExact) }, literal)) return true;
  if (isMetadataService(address)) return false;
  if (PUBLIC_RANGES.includes(range)) return true;
  const named = [...rules.send, ...(rules.configured ?? [])].filter(isExact);
  return PRIVATE_RANGES.includes(range) && hasHost(named, `${target.hostname}:${target.port}`);
}

/** Git fetches by POST, and so does `npm audit`. Neither endpoint keeps what it is sent. */
const QUERIES = /^(?:(?:\/[\w.~-]+)+\/git-upload-pack|\/-\/npm\/v1\/security\/[a-z/]+)$/;

/** Whether a request only reads. `hasBody` counts a request whose length is not stated. */
export function onlyFetches(method: string, path: string, hasBody: boolean): boolean {
  if (method === "POST") return QUERIES.test(path) && !path.includes("/.");
  return (method === "GET" || method === "HEAD") && !hasBody;
}
