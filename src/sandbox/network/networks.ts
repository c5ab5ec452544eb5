import { isLoopback } from "../../knowledge/endpoints.ts";
import { Recent } from "../../text/recent.ts";
import type { Observer } from "../blocks.ts";
import { type Mount, statOf } from "../profile.ts";
import type { WorkFolder } from "../work-folder.ts";
import { portOf, userProxyIn } from "./dial.ts";
import { type Egress, literalAddresses, openEgress, openTransparentProxy, privateLoopback } from "./egress.ts";
import { CLOSED_PORTS, LoopbackBridge } from "./loopback.ts";
import { Namespaces } from "./namespaces.ts";
import type { ProxyOptions } from "./proxy.ts";
import { bundlesIn, createTrust, type Trust } from "./trust.ts";

export const IDLE_NETWORK_MS = 10 * 60_000;

/** The user's own proxy would take a program anywhere, so one on this machine is kept out of its reach. */
const proxyPorts = ({ userProxy }: ProxyOptions): number[] =>
  [userProxy.http, userProxy.https].flatMap((address) => {
    const url = URL.parse(address ?? "");
    return url && isLoopback(url.hostname) ? [portOf(url)] : [];
  });

/**
 * The network of the commands that may reach the same hosts. Each has a proxy of its own, so that what it tried is
 * known; to use another's would gain it nothing. A connection that ignores those is put down to all that are running.
 */
class SharedNetwork {
  readonly namespaces: Namespaces;
  readonly loopback: LoopbackBridge;
  readonly #transparent: ReturnType<typeof openTransparentProxy>;
  /** The running commands, by the number in their proxy's address. */
  readonly #commands = new Map<number, Observer>();
  #lastUsed = Date.now();

  constructor(namespaces: Namespaces, options: ProxyOptions, work: WorkFolder) {
    this.namespaces = namespaces;
    this.loopback = new LoopbackBridge(namespaces, [...CLOSED_PORTS, ...proxyPorts(options)]);
    const tellAll = (tell: (observer: Observer) => void): void => this.#commands.forEach(tell);
    const observer: Observer = {
      contacted: (host): void => tellAll((one) => one.contacted(host)),
      blocked: (block): void => tellAll((one) => one.blocked(block)),
    };
    this.#transparent = openTransparentProxy({ ...options, observer }, namespaces, work);
  }

  get inUse(): boolean {
    return this.#commands.size > 0;
  }

  get isIdle(): boolean {
    return !this.inUse && Date.now() - this.#lastUsed >= IDLE_NETWORK_MS;
  }

  async join(options: ProxyOptions): Promise<Route> {
    const { mounts } = await this.#transparent;
    let slot = 0;
    while (this.#commands.has(slot)) slot++;
    this.#commands.set(slot, options.observer);
    const leave = (): void => {
      this.#commands.delete(slot);
      this.#lastUsed = Date.now();
      void this.loopback.release();
    };
    const egress = await openEgress(options, this.namespaces, privateLoopback(77, slot)).catch((error: unknown) => {
      leave();
      throw error;
    });
    const close = (): void => {
      egress.close();
      leave();
    };
    return { env: egress.env, mounts, namespaces: this.namespaces, close };
  }

  close(): void {
    this.#transparent.then((proxy) => proxy.close()).catch(() => {});
    void this.loopback.close();
    this.namespaces.close();
  }
}

/** A command's way out, and on Linux the namespaces that it must be started in. */
export type Route = Egress & { readonly mounts?: readonly Mount[]; readonly namespaces?: Namespaces };

export interface RouteRequest extends Pick<ProxyOptions, "rules" | "observer"> {
  /** Commands share a network and a process table only if they have the same rules, and this is the same. */
  readonly group: unknown;
  /** The folders in which no symbolic link is followed. */
  readonly withoutLinks: readonly string[];
  readonly env: NodeJS.ProcessEnv;
}

/** The networks of one daemon's commands. Each is kept for a while, since making one costs a start of Node. */
export class Networks {
  readonly #work: WorkFolder;
  readonly #trusts = new Recent<Promise<Trust>>();
  readonly #starting = new Recent<Promise<SharedNetwork>>();
  readonly #ready = new Map<string, SharedNetwork>();
  #lastUsed: SharedNetwork | undefined;

  constructor(work: WorkFolder) {
    this.#work = work;
  }

  get isEmpty(): boolean {
    return this.#ready.size === 0;
  }

  async connect(request: RouteRequest): Promise<Route> {
    const { rules, observer, env } = request;
    const bundles = bundlesIn(env);
    const trust = await this.#trusts.open(bundles.join(), () => createTrust(bundles, this.#work));
    const options = { rules, observer, userProxy: userProxyIn(env), inspection: trust.inspection };
    const network = process.platform === "linux" ? await this.#networkFor(request, options) : undefined;
    const route: Route = await (network ? network.join(options) : openEgress(options));
    return { ...route, env: { ...route.env, ...trust.env }, mounts: [...(route.mounts ?? []), trust.mount] };
  }

  /** Looks for the machine's servers ahead of the next command. */
  prepare(): void {
    if (this.#lastUsed?.namespaces.alive) void this.#lastUsed.loopback.update();
  }

  /** Forwards the ports of new servers, and closes the networks that have long been idle. */
  poll(): void {
    for (const [key, network] of this.#ready) {
      if (network.isIdle) this.#drop(key);
      else if (network.inUse) void network.loopback.poll();
    }
  }

  close(): void {
    for (const key of this.#ready.keys()) this.#drop(key);
  }

  async #networkFor({ group, withoutLinks }: RouteRequest, options: ProxyOptions): Promise<SharedNetwork> {
    // A folder that has been made anew has lost its mount.
    const folders = withoutLinks.map((folder) => [folder, statOf(folder)?.birthtimeMs]);
    const key = JSON.stringify([group, folders, options.rules, options.userProxy]);
    if (this.#ready.get(key)?.namespaces.alive === false) this.#drop(key);
    const network = await this.#starting.open(key, async () => {
      const namespaces = await Namespaces.create(this.#work.emptyFolder, literalAddresses(options.rules), withoutLinks);
      return new SharedNetwork(namespaces, options, this.#work);
    });
    this.#ready.set(key, network);
    this.#lastUsed = network;
    // A server in another network reaches this one by way of the machine's, so those go first.
    const others = [...this.#ready.values()].filter((other) => other !== network && other.inUse);
    await Promise.all(others.map((other) => other.loopback.poll()));
    await network.loopback.poll();
    return network;
  }

  #drop(key: string): void {
    this.#ready.get(key)?.close();
    this.#ready.delete(key);
    this.#starting.take(key);
  }
}
