import fs from "node:fs";
import net from "node:net";
import { isLoopback } from "../../knowledge/endpoints.ts";
import { orAbsent } from "../../text/failure.ts";
import { type Mount, realPathOf } from "../profile.ts";
import type { WorkFolder } from "../work-folder.ts";
import { THIS_MACHINE } from "./loopback.ts";
import type { Namespaces } from "./namespaces.ts";
import { EgressProxy, type ProxyOptions } from "./proxy.ts";
import type { EgressTarget, HostRules } from "./rules.ts";

/** A running proxy, and what a confined program needs in order to find it. */
export interface Egress {
  readonly env: Readonly<Record<string, string>>;
  readonly mounts: readonly Mount[];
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

/** The granted hosts that have a plain name, each with the ports that are known for it. */
function namedTargets({ send, fetch }: HostRules): EgressTarget[] {
  return [...new Set([...send, ...fetch])].flatMap((pattern) => {
    const [, hostname, port] = /^([a-z\d.-]+)(?::(\d+))?$/.exec(pattern) ?? [];
    if (!hostname || net.isIP(hostname) || isLoopback(hostname)) return [];
    return [{ hostname, port: port === undefined ? 443 : Number(port) }];
  });
}

function proxyVariables({ address, port }: net.AddressInfo): Record<string, string> {
  const inBothCases = (names: readonly string[], value: string): [string, string][] =>
    names.flatMap((name) => [name, name.toUpperCase()]).map((name) => [name, value]);
  return Object.fromEntries([
    ...inBothCases(PROXY_VARIABLES, `http://${address}:${port}`),
    ...inBothCases(["no_proxy"], "localhost,127.0.0.1,::1,0.0.0.0,.localhost"),
  ]);
}

/**
 * Starts a proxy for one program. In `namespaces` it listens at `address`, and the granted names resolve to that
 * address too, so that programs which ignore proxy variables, such as Node's `fetch`, arrive at it all the same.
 */
export async function openEgress(
  options: ProxyOptions,
  place: { namespaces: Namespaces; address: string; work: WorkFolder } | undefined,
): Promise<Egress> {
  const proxy = new EgressProxy(options);
  const targets = place ? namedTargets(options.rules) : [];
  const ports = [...new Set([0, ...(targets.length > 0 ? [80] : []), ...targets.map(({ port }) => port)])];
  const listen = (port: number): Promise<net.Server> =>
    place ? place.namespaces.listen({ host: place.address, port }) : THIS_MACHINE.listen({ host: "127.0.0.1", port });
  const [main, ...direct] = await Promise.all([
    listen(0),
    ...ports.slice(1).map((port) => listen(port).catch(() => undefined)),
  ]);
  [main, ...direct].forEach((server, index) => {
    const candidates = targets.filter(({ port }) => port === ports[index] && port !== 80);
    server?.unref().on("error", () => {});
    server?.on("connection", (socket) => {
      socket.allowHalfOpen = true;
      if (candidates.length > 0) proxy.acceptDirect(socket, candidates);
      else proxy.accept(socket);
    });
  });
  const supplied = (file: string, content: string): Mount[] => {
    const real = realPathOf(file);
    return place && real ? [{ path: real, access: "read", source: place.work.file(content) }] : [];
  };
  const names = [...new Set(targets.map(({ hostname }) => `${place?.address} ${hostname}\n`))].join("");
  return {
    env: proxyVariables(main.address() as net.AddressInfo),
    mounts: [
      ...supplied("/etc/hosts", names + (orAbsent(() => fs.readFileSync("/etc/hosts", "utf8")) ?? "")),
      ...supplied("/etc/ssh/ssh_config", SSH_CONFIG),
    ],
    close(): void {
      for (const server of [main, ...direct]) server?.close();
      proxy.close();
    },
  };
}
