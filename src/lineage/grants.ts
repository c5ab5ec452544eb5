import { normalHost, plainUrl } from "../effects/destinations/normal-form.ts";
import type { Destination, Operation } from "../kernel/operation.ts";
import { isForge, repositoryAt, strangersCanRead } from "../knowledge/endpoints.ts";
import { changesPermissions } from "../knowledge/runs-later.ts";
import { isWithin } from "../text/within.ts";
import { keyOf } from "./keys.ts";

export type GrantAccess = "read" | "write" | "fetch" | "send" | "execute";

/** Permission for one kind of access to one thing, for the rest of a session. */
export interface Grant {
  readonly access: GrantAccess;
  readonly kind: "folder" | "file" | "host" | "repository" | "link" | "recipient" | "tool" | "command";
  readonly value: string;
  /** Where the value means something only on one server, or to one tool. */
  readonly via?: string;
}

/** A tool, by the names under which a grant knows it. */
export interface ToolAddress {
  readonly server: string;
  readonly tool: string;
}

/** What an operation needs. Deleting, paying, changing access and every hazard need a yes each time, so they have none. */
export function accessOf({ effects, hazards = [], fetchOnly }: Operation): GrantAccess | undefined {
  if (hazards.length > 0 || effects.some((effect) => ["delete", "pay", "admin"].includes(effect))) return undefined;
  if (effects.includes("execute")) return "execute";
  if (effects.includes("send")) return fetchOnly ? "fetch" : "send";
  return effects.includes("write") ? "write" : "read";
}

/** Where one host serves many owners, a grant for the host would open an attacker's share of it too. */
export function webGrant(access: GrantAccess, url: URL): Grant | undefined {
  const repository = repositoryAt(url);
  if (repository) return { access, kind: "repository", value: repository };
  if (isForge(url.hostname) || strangersCanRead(url.hostname, access === "fetch" ? "fetch" : "send"))
    return access === "fetch" ? { access, kind: "link", value: url.href } : undefined;
  const host = normalHost(url.host);
  return host === undefined ? undefined : { access, kind: "host", value: host };
}

/** The narrowest grant that covers a destination, if any may. */
export function grantFor(
  access: GrantAccess,
  { kind, value }: Destination,
  { server, tool }: ToolAddress,
): Grant | undefined {
  const onFiles = access === "read" || access === "write";
  if (kind === "path" || onFiles) return kind === "path" && onFiles ? { access, kind: "file", value } : undefined;
  if (kind !== "url" && kind !== "host")
    return { access, kind: "recipient", value, via: access === "execute" ? `${server}/${tool}` : server };
  // A range of addresses, or a name that parsers read differently, is no one host.
  const url = kind === "url" || normalHost(value) ? plainUrl(value) : undefined;
  return url && webGrant(access, url);
}

export const toolGrant = (access: GrantAccess, { server, tool }: ToolAddress): Grant => ({
  access,
  kind: "tool",
  value: `${server}/${tool}`,
});

/**
 * The grants that a change to something that runs later needs: one for each such file, which no folder's grant replaces.
 * A file that says who may do what, such as a host's settings, has none.
 */
export function runsLaterGrants(destinations: readonly Destination[]): Grant[] {
  const files = destinations.filter(({ flags }) => flags?.includes("runs_later")).map(({ value }) => value);
  return files.some(changesPermissions) ? [] : files.map((value) => ({ access: "write", kind: "file", value }));
}

/** Two grants are for the same thing exactly when their keys are equal. */
export const grantKey = ({ access, kind, value, via = "" }: Grant): string =>
  `${access}:${kind}:${kind === "recipient" ? keyOf({ kind: "name", value }) : value}\n${via}`;

/** Whether a grant that was given covers one that is needed. A fetch is a kind of send, and a folder holds its files. */
export function covers(given: Grant, needed: Grant): boolean {
  const access = given.access === "send" && needed.access === "fetch" ? "fetch" : given.access;
  if (given.kind !== "folder") return grantKey({ ...given, access }) === grantKey(needed);
  return needed.kind === "file" && access === needed.access && isWithin(needed.value, given.value);
}
