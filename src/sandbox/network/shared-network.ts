import { isLoopback } from "../../knowledge/endpoints.ts";
import { Failure } from "../../text/failure.ts";
import type { WorkFolder } from "../work-folder.ts";
import { portOf } from "./dial.ts";
import { type Egress, openEgress } from "./egress.ts";
import { CLOSED_PORTS, LoopbackBridge } from "./loopback.ts";
import { Namespaces } from "./namespaces.ts";
import type { ProxyOptions } from "./proxy.ts";

const MOST_COMMANDS = 60_000;

/** The user's own proxy would take a program anywhere, so one on this machine is kept out of its reach. */
const proxyPorts = ({ userProxy }: ProxyOptions): number[] =>
  [userProxy.http, userProxy.https].flatMap((address) => {
    const url = URL.parse(address ?? "");
    return url && isLoopback(url.hostname) ? [portOf(url)] : [];
  });

/**
 * The network of the commands that may reach the same hosts. Each has a proxy of its own, so that what it tried is
 * known; to use another's would gain it nothing.
 */
export class SharedNetwork {
  readonly namespaces: Namespaces;
  readonly loopback: LoopbackBridge;
  readonly #work: WorkFolder;
  readonly #taken = new Set<number>();
  #lastUsed = Date.now();

  private constructor(namespaces: Namespaces, options: ProxyOptions, work: WorkFolder) {
    this.namespaces = namespaces;
    this.loopback = new LoopbackBridge(namespaces, [...CLOSED_PORTS, ...proxyPorts(options)]);
    this.#work = work;
  }

  static async create(options: ProxyOptions, work: WorkFolder): Promise<SharedNetwork> {
    return new SharedNetwork(await Namespaces.create(work.emptyFolder), options, work);
  }

  /** How long it has had no command, in milliseconds. */
  get idleFor(): number {
    return this.#taken.size > 0 ? 0 : Date.now() - this.#lastUsed;
  }

  get inUse(): boolean {
    return this.#taken.size > 0;
  }

  async join(options: ProxyOptions): Promise<Egress> {
    let slot = 0;
    while (this.#taken.has(slot)) slot++;
    if (slot >= MOST_COMMANDS)
      throw new Failure("too many commands are running; wait for some, or end them all with `toolfence daemon stop`");
    this.#taken.add(slot);
    const leave = (): void => {
      this.#taken.delete(slot);
      this.#lastUsed = Date.now();
    };
    // The bridge forwards only 127.0.0.1 and ::1, so these addresses are never seen outside.
    const address = `127.77.${Math.floor(slot / 250)}.${(slot % 250) + 1}`;
    const egress = await openEgress(options, { namespaces: this.namespaces, address, work: this.#work }).catch(
      (error: unknown) => {
        leave();
        throw error;
      },
    );
    const close = (): void => {
      egress.close();
      leave();
      void this.loopback.release();
    };
    return { ...egress, close };
  }

  close(): void {
    void this.loopback.close();
    this.namespaces.close();
  }
}
