import type { IncomingMessage, ServerResponse } from "node:http";
import net from "node:net";
import type { GatewayTable } from "../../config/gateway.ts";
import { HEADER } from "../../mcp/http/headers.ts";
import { Failure } from "../../text/failure.ts";
import { Rejection } from "./reply.ts";

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Stricter than the list of local hosts elsewhere: to listen on `0.0.0.0` is to listen to everyone. */
const isLoopback = (host: string): boolean =>
  ["localhost", "::1", "[::1]"].includes(host) || (net.isIPv4(host) && host.startsWith("127."));

/** An address that credentials may travel to. */
export function secureUrl(written: string, what: string): URL {
  const url = URL.parse(written);
  if (url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url.hostname))) return url;
  throw new Failure(`${what} must be an https URL, unless it is on this machine`);
}

const HOST_AND_PORT = /^(?:\[(?<ipv6>[\da-f:.]+)\]:|(?<name>[^:\s]*):)?(?<port>\d{1,5})$/;

/** Reads `--listen`. Whatever others could reach needs authentication. */
export function listenAddress(written: string, { auth, url, hosts = [] }: GatewayTable): Address {
  const { ipv6, name = "", port } = HOST_AND_PORT.exec(written.toLowerCase())?.groups ?? {};
  if (port === undefined || Number(port) > 65_535) throw new Failure("write --listen as PORT or HOST:PORT");
  const given = ipv6 ?? name;
  const host = given === "" || given === "localhost" ? "127.0.0.1" : given;
  const open = [host, ...(url ? [new URL(url).hostname] : []), ...hosts].find((one) => !isLoopback(one));
  if (open !== undefined && !auth)
    throw new Failure(`${open} is not a loopback address, so the config needs [gateway.auth]`);
  if (open !== undefined && !url)
    throw new Failure(`${open} is not a loopback address, so the config needs gateway.url, as clients reach it`);
  return { host, port: Number(port) };
}

export const originAt = ({ host, port }: Address): string => `http://${net.isIPv6(host) ? `[${host}]` : host}:${port}`;

const hostnameIn = (header: string): string => header.toLowerCase().replace(/:\d*$/, "");

/**
 * Keeps out web pages, also those whose name has been pointed at this machine. The check throws unless Host and Origin
 * are ours. It returns true for a preflight, which it has then answered.
 */
export function originCheck(
  publicOrigin: string,
  { hosts = [], origins = [] }: GatewayTable,
): (request: IncomingMessage, response: ServerResponse) => boolean {
  const ownHosts = new Set([new URL(publicOrigin).host, ...hosts].map(hostnameIn));
  const allowedOrigins = new Set([publicOrigin, ...origins].map((written) => new URL(written).origin));
  return ({ headers, method }, response) => {
    const { host = "", origin } = headers;
    const hostname = hostnameIn(host);
    if (!isLoopback(hostname) && !ownHosts.has(hostname))
      throw new Rejection(403, "the Host header is not a name of this gateway; see gateway.url and gateway.hosts");
    const names = isLoopback(hostname) ? [hostname, "localhost", "127.0.0.1"] : [];
    const port = host.slice(hostname.length);
    if (origin === undefined || names.some((name) => origin === `http://${name}${port}`)) return false;
    if (!allowedOrigins.has(origin)) throw new Rejection(403, "this Origin is not in gateway.origins");
    response.setHeader("access-control-allow-origin", origin).setHeader("vary", "origin");
    response.setHeader("access-control-expose-headers", `${HEADER.session}, www-authenticate, retry-after`);
    if (method !== "OPTIONS") return false;
    response.setHeader("access-control-allow-headers", headers["access-control-request-headers"] ?? "");
    response.writeHead(204, { "access-control-allow-methods": "GET, POST, DELETE" }).end();
    return true;
  };
}
