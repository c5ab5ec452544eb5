import dns from "node:dns/promises";
import { once } from "node:events";
import type Http from "node:http";
import https from "node:https";
import net from "node:net";
import querystring from "node:querystring";
import { hasHost } from "../../lineage/scope.ts";
import { Failure } from "../../text/failure.ts";
import { type EgressTarget, type HostRules, mayUseAddress, withoutBrackets } from "./rules.ts";

/** In Node 22, an `import` of this also starts the WebAssembly of `fetch`, which ends the process under `ulimit -v`. */
export const http = process.getBuiltinModule("node:http");

/** The proxy that the user's environment names, as curl reads it. */
export interface UserProxy {
  readonly http: string | undefined;
  readonly https: string | undefined;
  readonly except: readonly string[];
}

export function userProxyIn(env: NodeJS.ProcessEnv): UserProxy {
  const read = (name: string): string | undefined => env[name] || env[name.toUpperCase()] || undefined;
  const address = (name: string): string | undefined =>
    (read(name) ?? read("all_proxy"))?.replace(/^(?!\w+:\/\/)/, "http://");
  const domains = (read("no_proxy") ?? "").split(/[\s,]+/).filter(Boolean);
  const except = domains.map((domain) => domain.replace(/^\*?\./, "")).flatMap((domain) => [domain, `*.${domain}`]);
  return { http: address("http_proxy"), https: address("https_proxy"), except };
}

export const portOf = (url: URL): number => Number(url.port) || (url.protocol === "https:" ? 443 : 80);

export function proxyFor(
  proxy: UserProxy,
  scheme: "http" | "https",
  { hostname, port }: EgressTarget,
): URL | undefined {
  const address = proxy[scheme];
  if (address === undefined || hasHost(proxy.except, `${hostname}:${port}`)) return undefined;
  const url = URL.parse(address);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new Failure("your proxy variable does not name an HTTP proxy, and the sandbox can use no other kind");
}

/** The start of a request to the user's proxy. */
export function requestTo(proxy: URL, { headers, ...options }: Http.RequestOptions): Http.ClientRequest {
  const login = Buffer.from(querystring.unescape(`${proxy.username}:${proxy.password}`)).toString("base64");
  return (proxy.protocol === "https:" ? https : http).request({
    ...options,
    host: withoutBrackets(proxy.hostname),
    port: portOf(proxy),
    servername: net.isIP(withoutBrackets(proxy.hostname)) ? "" : proxy.hostname,
    headers: { ...headers, ...(proxy.username && { "proxy-authorization": `Basic ${login}` }) },
  });
}

/** A granted host whose address is not. */
export class AddressRefused extends Failure {
  readonly address: string;

  constructor(address: string) {
    super(`its address, ${address}, is not a public one`);
    this.address = address;
  }
}

/** The user's proxy resolves names itself, so only an address that is written out can be judged here. */
export function checkLiteral(rules: HostRules, target: EgressTarget): void {
  const host = withoutBrackets(target.hostname);
  if (net.isIP(host) && !mayUseAddress(rules, target, host)) throw new AddressRefused(host);
}

async function tunnelThrough(proxy: URL, { hostname, port }: EgressTarget): Promise<net.Socket> {
  const authority = `${hostname}:${port}`;
  const request = requestTo(proxy, { method: "CONNECT", path: authority, headers: { host: authority }, agent: false });
  const [response, socket, head] = (await once(request.end(), "connect")) as [Http.IncomingMessage, net.Socket, Buffer];
  if (response.statusCode !== 200) {
    socket.destroy();
    throw new Failure(`your own proxy answered ${response.statusCode}`);
  }
  socket.unshift(head);
  return socket;
}

/** Connects to a granted host. Its name is resolved once, so the address that was judged is the one that is used. */
export async function dial(rules: HostRules, target: EgressTarget, proxy: URL | undefined): Promise<net.Socket> {
  checkLiteral(rules, target);
  if (proxy) return tunnelThrough(proxy, target);
  const host = withoutBrackets(target.hostname);
  const resolved = await dns.lookup(host, { all: true });
  const usable = resolved.filter(({ address }) => mayUseAddress(rules, target, address));
  if (usable.length === 0) throw new AddressRefused(resolved[0]?.address ?? host);
  const lookup: net.LookupFunction = (_name, _options, answer) => answer(null, usable);
  const socket = net.connect({ host, port: target.port, lookup, autoSelectFamily: true, allowHalfOpen: true });
  await once(socket, "connect");
  return socket;
}

/** Joins two connections. Each may finish sending before the other, and a fault in one ends both. */
export function splice(one: net.Socket, other: net.Socket): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.allowHalfOpen = true;
    from.setNoDelay().pipe(to);
    from.on("error", () => to.destroy()).once("close", () => to.destroySoon());
  }
}
