import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { orAbsent } from "../../text/failure.ts";
import { splice } from "./dial.ts";
import type { NamespaceAddress, Namespaces } from "./namespaces.ts";

/** Local services that would carry a program out of the sandbox. */
export const CLOSED_PORTS = Object.values({
  nameServers: [53, 853],
  proxies: [1080, 1087, 3128, 7890, 7891, 7897, 8118, 9050, 9150, 10808, 10809],
  docker: [2375, 2376],
  debuggers: [9222, 9229],
}).flat();

const [IPV4, IPV6] = ["127.0.0.1", "::1"];
/** A bound address as `/proc/net/tcp` writes it, and the loopback addresses at which it answers. */
const ANSWERS_AT: Readonly<Record<string, readonly string[]>> = {
  "0100007F": [IPV4],
  "00000000": [IPV4],
  "0000000000000000FFFF00000100007F": [IPV4],
  "00000000000000000000000001000000": [IPV6],
  "00000000000000000000000000000000": [IPV4, IPV6],
};
const LISTENER = /^ *\d+: (\w+):(\w+) \w+:\w+ 0A /gm;

const LONGEST_WAIT_MS = 1000;

const keyOf = ({ host, port }: NamespaceAddress): string => `${host} ${port}`;

/** How many TCP sockets a network has over IPv4 and over IPv6. Unlike their lists, this is quick to read. */
const socketCounts = (tables: string): number[] =>
  ["sockstat", "sockstat6"].map((name) =>
    Number(/^TCP6?: inuse (\d+)/m.exec(orAbsent(() => fs.readFileSync(`${tables}/${name}`, "latin1")) ?? "")?.[1] ?? 0),
  );

/** The kernel takes several milliseconds over each list, however short it is. */
async function listenersIn(tables: string): Promise<NamespaceAddress[]> {
  const counts = socketCounts(tables);
  const lists = ["tcp", "tcp6"].filter((_, index) => counts[index] !== 0);
  const rows = await Promise.all(
    lists.map((name) => fs.promises.readFile(`${tables}/${name}`, "latin1").catch(() => "")),
  );
  return [...rows.join("").matchAll(LISTENER)].flatMap(([, address = "", port = ""]) =>
    (ANSWERS_AT[address] ?? []).map((host) => ({ host, port: Number.parseInt(port, 16) })),
  );
}

/** One of the two networks. */
interface Side {
  readonly socketTables: string;
  listen(address: NamespaceAddress): Promise<net.Server>;
  connect(address: NamespaceAddress): Promise<net.Socket>;
}

export const THIS_MACHINE: Side = {
  socketTables: "/proc/self/net",
  async listen(address): Promise<net.Server> {
    const server = net.createServer().listen(address);
    await once(server, "listening");
    return server;
  },
  async connect(address): Promise<net.Socket> {
    const socket = net.connect({ ...address, allowHalfOpen: true });
    await once(socket, "connect");
    return socket;
  },
};

export function serve(server: net.Server, accept: (socket: net.Socket) => void): void {
  server.unref().on("error", () => {});
  server.on("connection", (socket) => {
    socket.allowHalfOpen = true;
    accept(socket.on("error", () => {}));
  });
}

/** Our listeners on one side, each of which stands for a server on the other. */
class Forwarders {
  readonly #here: Side;
  readonly #there: Side;
  readonly #servers = new Map<string, net.Server>();

  constructor(here: Side, there: Side) {
    this.#here = here;
    this.#there = there;
  }

  /** The servers on this side, not counting our own listeners. */
  async others(): Promise<NamespaceAddress[]> {
    return (await listenersIn(this.#here.socketTables)).filter((address) => !this.#servers.has(keyOf(address)));
  }

  async standFor(addresses: readonly NamespaceAddress[]): Promise<void> {
    const wanted = new Map(addresses.map((address) => [keyOf(address), address]));
    for (const [key, server] of this.#servers) {
      if (wanted.delete(key)) continue;
      server.close();
      this.#servers.delete(key);
    }
    await Promise.all(Array.from(wanted, ([key, address]) => this.#listen(key, address)));
  }

  async #listen(key: string, address: NamespaceAddress): Promise<void> {
    // A port that is taken, or that needs root, is tried again at the next look.
    const server = await this.#here.listen(address).catch(() => undefined);
    if (!server) return;
    this.#servers.set(key, server);
    serve(server, (client) => {
      this.#there.connect(address).then(
        (onward) => (client.destroyed ? onward.destroy() : splice(client, onward)),
        () => client.destroy(),
      );
    });
  }
}

/** Lets a sandbox reach these ports of the machine's loopback, and no others. */
export const forwardPorts = (namespaces: Namespaces, ports: readonly number[]): Promise<void> =>
  new Forwarders(namespaces, THIS_MACHINE).standFor(
    ports.flatMap((port) => [IPV4, IPV6].map((host) => ({ host, port }))),
  );

/** Makes a sandbox's loopback and the machine's act as one, by forwarding each listening TCP port to the other side. */
export class LoopbackBridge {
  readonly #namespaces: Namespaces;
  readonly #inside: Forwarders;
  readonly #outside: Forwarders;
  readonly #closedPorts: readonly number[];
  #last: Promise<unknown> = Promise.resolve();
  #seen = { counts: "", at: 0 };

  constructor(namespaces: Namespaces, closedPorts: readonly number[]) {
    this.#namespaces = namespaces;
    this.#inside = new Forwarders(namespaces, THIS_MACHINE);
    this.#outside = new Forwarders(THIS_MACHINE, namespaces);
    this.#closedPorts = closedPorts;
  }

  /** Catches up with the servers that have started and stopped. The kernel gives no notice of either. */
  update(): Promise<unknown> {
    this.#seen = { counts: this.#counts(), at: Date.now() };
    return this.#inTurn(async () => {
      const [inner, outer] = await Promise.all([
        this.#namespaces.hasProcesses() ? this.#inside.others() : [],
        this.#outside.others(),
      ]);
      const forwarded = (from: readonly NamespaceAddress[], to: readonly NamespaceAddress[]): NamespaceAddress[] =>
        from.filter(({ port }) => !this.#closedPorts.includes(port) && !to.some((other) => other.port === port));
      await Promise.all([
        this.#inside.standFor(forwarded(outer, inner)),
        this.#outside.standFor(forwarded(inner, outer)),
      ]);
    });
  }

  /** Updates only if the number of sockets has changed, or after a while, since one may have taken another's place. */
  poll(): Promise<unknown> {
    const isCurrent = this.#counts() === this.#seen.counts && Date.now() - this.#seen.at < LONGEST_WAIT_MS;
    return isCurrent ? this.#last : this.update();
  }

  /** Frees the machine's ports once the sandbox's servers have gone. */
  release(): Promise<unknown> {
    return this.#namespaces.hasProcesses() ? this.update() : this.#inTurn(() => this.#outside.standFor([]));
  }

  close(): Promise<unknown> {
    return this.#inTurn(() => Promise.all([this.#inside.standFor([]), this.#outside.standFor([])]));
  }

  #counts(): string {
    return [this.#namespaces, THIS_MACHINE].map(({ socketTables }) => socketCounts(socketTables)).join();
  }

  #inTurn(step: () => Promise<unknown>): Promise<unknown> {
    this.#last = this.#last.then(step);
    return this.#last;
  }
}
