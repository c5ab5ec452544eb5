import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { type Helper, startHelper } from "../../process/detached.ts";
import type { Launch } from "../../process/start.ts";
import { Failure, orAbsent } from "../../text/failure.ts";
import { systemProgram } from "../bubblewrap.ts";

export interface NamespaceAddress {
  readonly host: string;
  readonly port: number;
}

/**
 * A socket belongs to the network namespace that it was made in, whoever holds it later. This script runs in the
 * namespace, makes the sockets that it is asked for, and passes them out. No data goes through it, so it hangs up on a
 * client that comes before a listener has been passed out.
 */
const SOCKET_MAKER = `
const net = require("node:net");
process.on("message", ({ id, listen, connect }) => {
  const socket = listen ? net.createServer((early) => early.destroy()).listen(listen) : new net.Socket({ allowHalfOpen: true }).pause().connect(connect);
  socket.on("error", (error) => process.send({ id, error: error.code }));
  socket.once(listen ? "listening" : "connect", () => process.send({ id }, socket, () => listen && socket.close()));
});
process.on("disconnect", () => process.exit());`;

const SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin:/run/current-system/sw/bin";

/**
 * Process 1. It lets anyone listen on the low ports, takes its addresses, turns links off in its folders, says whether
 * that worked, and reaps orphans until its input closes. An old `mount` or kernel ignores `nosymfollow` in silence.
 */
const HOLDER = `echo 0 2>/dev/null >"$0/sys/net/ipv4/ip_unprivileged_port_start"
for address in $ADDRESSES; do ip address add "$address" dev lo; done
links=off
for folder; do
  mount --rbind "$folder" "$folder" && mount -o remount,bind,nosymfollow,nosuid,nodev "$folder"
  [[ $(findmnt -no VFS-OPTIONS -M "$folder") == *nosymfollow* ]] || links=on
done
echo $links; read _`;

/**
 * A network with only loopback, and a process table, that sandboxed commands are started in. Starting it costs as much
 * as starting Node, so commands with the same hosts share one.
 */
export class Namespaces {
  /** Whether links are really off in all the folders that were to be without them. */
  readonly linksAreOff: boolean;
  readonly #holder: Helper;
  readonly #maker: Helper;
  readonly #pid: number;
  readonly #waiting = new Map<number, (socket: unknown, error?: string) => void>();
  #lastId = 0;
  #alive = true;

  private constructor(holder: Helper, pid: number, linksAreOff: boolean) {
    this.linksAreOff = linksAreOff;
    this.#holder = holder;
    this.#pid = pid;
    const maker = this.enter({ command: process.execPath, args: ["-e", SOCKET_MAKER], env: {} }, false);
    this.#maker = startHelper(maker, ["ignore", "ignore", "ignore", "ipc"]);
    this.#maker.on("message", ({ id, error }: { id: number; error?: string }, socket) => {
      const answer = this.#waiting.get(id);
      if (answer) answer(socket, error);
      // A socket that was on its way when this closed would keep the process running for ever.
      else if (socket instanceof net.Server) socket.close();
      else if (socket instanceof net.Socket) socket.destroy();
      this.#waiting.delete(id);
      if (this.#waiting.size === 0) this.#maker.channel?.unref();
    });
    // Neither keeps this process running, and both leave when it does.
    for (const helper of [holder, this.#maker]) {
      helper
        .on("error", () => this.close())
        .once("exit", () => this.close())
        .unref();
    }
    for (const stream of holder.stdio) (stream as net.Socket).unref();
    this.#maker.channel?.unref();
  }

  /**
   * The kernel mounts a new `/proc` only while an uncovered one is in sight, and bubblewrap covers parts of its own. So
   * the real one is also mounted on `spareFolder`, which no sandbox may show. Loopback also answers at
   * `addresses`, and no symbolic link is followed that lies in the folders `withoutLinks`.
   */
  static async create(
    spareFolder: string,
    addresses: readonly string[],
    withoutLinks: readonly string[] = [],
  ): Promise<Namespaces> {
    const args = [
      ...["--unshare-user", "--unshare-net", "--unshare-pid", "--as-pid-1", "--cap-add", "CAP_NET_ADMIN"],
      ...(withoutLinks.length > 0 ? ["--cap-add", "CAP_SYS_ADMIN"] : []),
      ...["--dev-bind", "/", "/", "--bind", "/proc", spareFolder, "--proc", "/proc", "--info-fd", "3"],
      ...[systemProgram("bash"), "--norc", "-c", HOLDER, spareFolder, ...withoutLinks],
    ];
    const env = { PATH: SYSTEM_PATH, ADDRESSES: addresses.join(" ") };
    const holder = startHelper({ command: systemProgram("bwrap"), args, env }, ["pipe", "pipe", "pipe", "pipe"]);
    const [, output, errors, info] = holder.stdio as unknown as [unknown, Readable, Readable, Readable];
    const [complaint, described] = [text(errors), text(info)];
    const ready = await Promise.race([once(output, "data").then(String), once(holder, "exit").then(() => "")]);
    if (!ready) throw new Failure((await complaint).trim());
    const { "child-pid": pid } = JSON.parse(await described) as { "child-pid": number };
    return new Namespaces(holder, pid, ready === "off\n");
  }

  get alive(): boolean {
    return this.#alive;
  }

  /** Where the kernel lists this network's sockets. */
  get socketTables(): string {
    return `/proc/${this.#pid}/net`;
  }

  /** Whether anything runs here besides process 1. */
  hasProcesses(): boolean {
    const names = orAbsent(() => fs.readdirSync(`/proc/${this.#pid}/root/proc`)) ?? [];
    return this.#alive && names.some((name) => Number(name) > 1);
  }

  /** The same launch, started in this network and, with `processTable`, among these processes. */
  enter(launch: Launch, processTable: boolean): Launch {
    const namespaces = ["--user", "--net", ...(processTable ? ["--pid", "--mount"] : [])];
    const args = ["--target", String(this.#pid), ...namespaces, "--preserve-credentials", "--"];
    return { ...launch, command: systemProgram("nsenter"), args: [...args, launch.command, ...launch.args] };
  }

  listen(address: NamespaceAddress): Promise<net.Server> {
    return this.#ask({ listen: address });
  }

  connect(address: NamespaceAddress): Promise<net.Socket> {
    return this.#ask({ connect: address });
  }

  /** Ends every process here. */
  close(): void {
    this.#alive = false;
    this.#holder.stdin?.destroy();
    this.#maker.kill();
    for (const answer of this.#waiting.values()) answer(undefined, "it has closed");
    this.#waiting.clear();
  }

  #ask<Socket>(request: object): Promise<Socket> {
    return new Promise((resolve, reject) => {
      const answer = (socket: unknown, error?: string): void =>
        socket ? resolve(socket as Socket) : reject(new Failure(`the sandbox's network made no socket: ${error}`));
      if (!this.#alive) return answer(undefined, "it has closed");
      this.#waiting.set(++this.#lastId, answer);
      this.#maker.channel?.ref();
      this.#maker.send({ ...request, id: this.#lastId });
    });
  }
}
