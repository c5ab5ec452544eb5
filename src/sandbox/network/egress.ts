import fs from "node:fs";
import net from "node:net";
import { isLoopback } from "../../knowledge/endpoints.ts";
import { orAbsent } from "../../text/failure.ts";
import { type Mount, realPathOf } from "../profile.ts";
import type { WorkFolder } from "../work-folder.ts";
import { serve, THIS_MACHINE } from "./loopback.ts";
import type { Namespaces } from "./namespaces.ts";
import { EgressProxy, type ProxyOptions } from "./proxy.ts";
import type { EgressTarget, HostRules } from "./rules.ts";

/** A running proxy, and the variables that lead a confined program to it. */
export interface Egress {
  readonly env: Readonly<Record<string, string>>;
  close(): void;
}

const PROXY_VARIABLES = ["http_proxy", "https_proxy", "all_proxy", "npm_config_proxy", "npm_config_https_proxy"];

/** SSH knows nothing of proxies, but will talk through any program. */
const SSH_TUNNEL = `const [host, port] = process.argv.slice(1), proxy = new URL(process.env.https_proxy);
require("http").request({ host: proxy.hostname, port: proxy.port, method: "CONNECT", path: host + ":" + port })
.on("connect", ({ statusCode }, socket, head) => { if (statusCode !== 200) process.exit(1);
process.stdout.write(head); process.stdin.pipe(socket).pipe(process.stdout); socket.on("close", () => process.stdin.destroy()); }).end()`;

const SSH_CONFIG = `Host * !localhost !127.* !::1
  ProxyCommand '${process.execPath}' -e '${SSH_TUNNEL.replaceAll("\n", " ")}' %h %p
`;

const WEB_PORTS = [80, 443];
/** PostgreSQL, MySQL, Redis, MongoDB, SQL Server and AMQP, whose clients know nothing of proxies. */
const SERVICE_PORTS = [5432, 3306, 6379, 27017, 1433, 5672];

/** A granted host, and the address that stands for it inside the sandbox. */
type StandIn = EgressTarget & { readonly address: string };

/** A loopback address that is never forwarded to the machine. */
export const privateLoopback = (block: number, index: number): string =>
  `127.${block}.${Math.floor(index / 250)}.${(index % 250) + 1}`;

/** Fetch-only hosts share an address, since an HTTP request or a TLS greeting says which of them it is for. */
function standInsFor({ send, fetch }: HostRules): StandIn[] {
  const addresses = new Map<string, string>();
  return [...new Set([...send, ...fetch])].flatMap((pattern, index) => {
    const [, hostname, port] = /^([a-z\d.-]+)(?::(\d+))?$/.exec(pattern) ?? [];
    if (!hostname || isLoopback(hostname) || (net.isIP(hostname) && !port)) return [];
    const sends = send.includes(pattern);
    const address = net.isIP(hostname)
      ? hostname
      : (addresses.get(hostname) ?? privateLoopback(78, sends ? index + 1 : 0));
    addresses.set(hostname, address);
    const ports = port ? [Number(port)] : [...WEB_PORTS, ...(sends ? SERVICE_PORTS : [])];
    return ports.map((one) => ({ hostname, port: one, address }));
  });
}

/** The granted hosts that are written as addresses, which the sandbox's network must take for its own. */
export const literalAddresses = (rules: HostRules): string[] => [
  ...new Set(standInsFor(rules).flatMap(({ hostname }) => (net.isIP(hostname) ? hostname : []))),
];

function proxyVariables({ address, port }: net.AddressInfo): Record<string, string> {
  const inBothCases = (names: readonly string[], value: string): [string, string][] =>
    names.flatMap((name) => [name, name.toUpperCase()]).map((name) => [name, value]);
  return Object.fromEntries([
    ...inBothCases(PROXY_VARIABLES, `http://${address}:${port}`),
    ...inBothCases(["no_proxy"], "localhost,127.0.0.1,::1,0.0.0.0,.localhost"),
  ]);
}

/** Starts a proxy for one program, at an address in its own network or else on the machine's loopback. */
export async function openEgress(options: ProxyOptions, namespaces?: Namespaces, host = "127.0.0.1"): Promise<Egress> {
  const proxy = new EgressProxy(options);
  const server = await (namespaces ?? THIS_MACHINE).listen({ host, port: 0 });
  serve(server, (socket) => proxy.accept(socket));
  return {
    env: proxyVariables(server.address() as net.AddressInfo),
    close(): void {
      server.close();
      proxy.close();
    },
  };
}

/**
 * For the programs that ignore proxy variables, such as Node's `fetch`, `psql` and `ssh`. With these mounts, a granted
 * name resolves to an address in `namespaces` at which a proxy listens.
 */
export async function openTransparentProxy(
  options: ProxyOptions,
  namespaces: Namespaces,
  work: WorkFolder,
): Promise<{ readonly mounts: readonly Mount[]; close(): void }> {
  const proxy = new EgressProxy(options);
  const standIns = standInsFor(options.rules);
  const places = new Map(standIns.map(({ address: host, port }) => [`${host} ${port}`, { host, port }]));
  const servers = await Promise.all(
    Array.from(places.values(), async ({ host, port }) => {
      const server = await namespaces.listen({ host, port }).catch(() => undefined);
      const candidates = standIns.filter((one) => one.address === host && one.port === port);
      if (server)
        serve(server, (socket) => (port === 80 ? proxy.accept(socket) : proxy.acceptDirect(socket, candidates)));
      return server;
    }),
  );
  const supplied = (file: string, content: string): Mount[] => {
    const real = realPathOf(file);
    return real ? [{ path: real, access: "read", source: work.file(content) }] : [];
  };
  const names = [...new Set(standIns.map(({ address, hostname }) => `${address} ${hostname}\n`))].join("");
  return {
    mounts: [
      ...supplied("/etc/hosts", names + (orAbsent(() => fs.readFileSync("/etc/hosts", "utf8")) ?? "")),
      ...supplied("/etc/ssh/ssh_config", SSH_CONFIG),
    ],
    close(): void {
      for (const server of servers) server?.close();
      proxy.close();
    },
  };
}
