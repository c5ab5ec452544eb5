import ipaddr from "ipaddr.js";
import * as z from "zod";
import { readTextFile } from "../config/read-file.ts";
import { readToml } from "../config/toml.ts";
import { cidr, hostname, ipAddress } from "../contract/types/network.ts";

type AddressRange = readonly [ipaddr.IPv4 | ipaddr.IPv6, number];

/** An address as the range of itself. IPv4 written inside IPv6 is IPv4, since that is what gets reached. */
function rangeOf(target: string): AddressRange | undefined {
  const [written = "", prefix] = target.replace(/^\[(.*)\]$/, "$1").split("/");
  if (!ipaddr.isValid(written)) return undefined;
  const address = ipaddr.parse(written);
  const bits = Number(prefix ?? (address.kind() === "ipv4" ? 32 : 128));
  const mapped = address instanceof ipaddr.IPv6 && address.isIPv4MappedAddress() && bits >= 96;
  return mapped ? [address.toIPv4Address(), bits - 96] : [address, bits];
}

const holds = ([outer, outerBits]: AddressRange, [inner, innerBits]: AddressRange): boolean =>
  outer.kind() === inner.kind() && outerBits <= innerBits && inner.match(outer, outerBits);

const normalName = (name: string): string => name.toLowerCase().replace(/\.$/, "");

class ScopeEntries {
  readonly ranges: readonly AddressRange[];
  readonly #names: readonly string[];

  constructor(entries: readonly string[]) {
    this.ranges = entries.map(rangeOf).filter((range) => range !== undefined);
    this.#names = entries.filter((entry) => !rangeOf(entry)).map(normalName);
  }

  hasName(name: string): boolean {
    const wanted = normalName(name);
    return this.#names.some((entry) => (entry.startsWith("*.") ? wanted.endsWith(entry.slice(1)) : wanted === entry));
  }
}

/** What a manifest's tools may be aimed at. Targets are host names, addresses and ranges. */
export class TargetScope {
  readonly entries: readonly string[];
  readonly exclusions: readonly string[];
  readonly #included: ScopeEntries;
  readonly #excluded: ScopeEntries;

  constructor(included: readonly string[], excluded: readonly string[]) {
    this.entries = included;
    this.exclusions = excluded;
    this.#included = new ScopeEntries(included);
    this.#excluded = new ScopeEntries(excluded);
  }

  /** A range is excluded if any part of it is. */
  excludes(target: string): boolean {
    const range = rangeOf(target);
    if (!range) return this.#excluded.hasName(target);
    return this.#excluded.ranges.some((excluded) => holds(excluded, range) || holds(range, excluded));
  }

  /** A range is allowed only if all of it is. */
  allows(target: string): boolean {
    const range = rangeOf(target);
    const included = range
      ? this.#included.ranges.some((outer) => holds(outer, range))
      : this.#included.hasName(target);
    return included && !this.excludes(target);
  }
}

export const OUT_OF_SCOPE = "send a target that the scope file includes and does not exclude";

export const isPublicAddress = (address: string): boolean => rangeOf(address)?.[0].range() === "unicast";

const isEntry = (entry: string): boolean => !ipAddress(entry) || !cidr(entry) || !hostname(entry.replace(/^\*\./, ""));
const entries = z.array(z.string().refine(isEntry, "expected an address, a range, a host name or *.name")).default([]);

// A misspelt `exclude` would silently widen the scope, so this table is closed.
const SCOPE_FORMAT = z.object({ scope: z.strictObject({ targets: entries, domains: entries, exclude: entries }) });

export function loadScope(file: string): TargetScope {
  const { targets, domains, exclude } = readToml(file, readTextFile(file), SCOPE_FORMAT).scope;
  return new TargetScope([...targets, ...domains], exclude);
}
