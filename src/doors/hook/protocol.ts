import fs from "node:fs";
import type { Socket } from "node:net";
import path from "node:path";
import { stateFault, stateFolder } from "../../config/locations.ts";
import { Failure } from "../../text/failure.ts";

/** What the hook's process prints, and how it ends. */
export interface HookReply {
  readonly status: 0 | 2;
  readonly stdout: string;
  readonly stderr: string;
}

export interface HookFlags {
  readonly host?: string | undefined;
  readonly config?: string | undefined;
}

/** What the hook's own process knows, beside the event. */
export interface HookInvocation extends HookFlags {
  readonly cwd: string;
  readonly platform: NodeJS.Platform;
  /** The process that started it. */
  readonly parent: number;
  /** Those in which hosts name the project, their shell and themselves, and those that move their folders. */
  readonly variables: Readonly<Record<string, string | undefined>>;
  /** All of them, since any may hold a secret. The daemon was started from another shell, and keeps these in memory only. */
  readonly environment?: Readonly<Record<string, string | undefined>>;
}

/** One line of JSON, followed by `length` bytes of the event. A daemon that hangs up makes way for a newer one. */
export type DaemonRequest =
  | { readonly stop: true; readonly length: 0 }
  | { readonly identity: string; readonly invocation: HookInvocation; readonly length: number }
  | { readonly identity: string; readonly exec: unknown; readonly length: 0 };

export const LARGEST_EVENT = 64 * 1024 * 1024;
export const SOCKET_SUFFIX = ".sock";

/** Starts the session id of `doctor`'s calls. They leave no record, so none of them may run: each is denied. */
export const TEST_SESSION = "doctor-";
export const testVerdict = (verdict: "allow" | "ask" | "deny"): string => `Toolfence would ${verdict} this test call`;

/** Status 2 with a reason on standard error, and nothing else, blocks the call on every host. */
export const blocked = (reason: string): HookReply => ({
  status: 2,
  stdout: "",
  stderr: `Toolfence blocked this call: ${reason}\n`,
});

/** The client must start fast, so it knows these by their form and does not load the hosts' records. */
export const HOST_VARIABLE = /^[A-Z_]+_(?:PROJECT_DIR|CONFIG(?:_DIR)?|HOME(?:_OVERRIDE)?|SHELL_PREFIX|SESSION_ID|PID)$/;

const LONGEST_VALUE = 8_192;

export function invocationOf({ host, config }: HookFlags): HookInvocation {
  const all = Object.entries(process.env).filter(([, value = ""]) => value.length <= LONGEST_VALUE);
  const variables = Object.fromEntries(all.filter(([name]) => HOST_VARIABLE.test(name)));
  const { platform, ppid: parent } = process;
  const environment = Object.fromEntries(all);
  return { host, config: config && path.resolve(config), cwd: process.cwd(), platform, parent, variables, environment };
}

export const daemonFolder = (): string => path.join(stateFolder(), "daemon");

/** A socket's path may be only about 100 bytes long, so both ends work in its folder and use its bare name. */
export function enterDaemonFolder(): void {
  // The daemon inherits the variable, and must not resolve it from here.
  if (process.env.TOOLFENCE_HOME) process.env.TOOLFENCE_HOME = stateFolder();
  try {
    fs.mkdirSync(daemonFolder(), { recursive: true, mode: 0o700 });
    process.chdir(daemonFolder());
  } catch (error) {
    throw stateFault(error);
  }
  // Whoever else could put a socket here would see every call, and could pass it.
  const { uid, mode } = fs.statSync(".");
  if (process.getuid && (uid !== process.getuid() || mode & 0o022))
    throw new Failure(`${daemonFolder()} can be changed by another user; remove it`);
}

const SHAPING_VARIABLES = [
  "HOME",
  "USERPROFILE",
  "TMPDIR",
  "TEMP",
  "XDG_CONFIG_HOME",
  "TOOLFENCE_LEDGER_URL",
  "TOOLFENCE_ADMIN_CONFIG",
];

/** Each installation and environment has its own daemon. `identity` also changes when the installation is upgraded. */
export function daemonOf(script: string): { name: string; identity: string } {
  const home = JSON.stringify([script, ...SHAPING_VARIABLES.map((variable) => process.env[variable])]);
  // Loading `node:crypto` would cost more than the rest of the call, and a collision only restarts a daemon.
  let hash = 0;
  for (let index = 0; index < home.length; index++) hash = (Math.imul(hash, 31) + home.charCodeAt(index)) >>> 0;
  return { name: hash.toString(36), identity: `${home} ${fs.statSync(script).ctimeMs}` };
}

/** Windows has no sockets in folders: there the file holds the unguessable name of a pipe. */
export const addressIn = (file: string): string =>
  process.platform === "win32" && fs.existsSync(file) ? fs.readFileSync(file, "utf8") : file;

/** One end of a connection on which each message is a line of JSON. */
export class Connection {
  readonly #socket: Socket;
  readonly #unread: string[] = [];
  readonly #readers: ((line?: string) => void)[] = [];

  constructor(socket: Socket) {
    this.#socket = socket;
    let unfinished = "";
    socket.setEncoding("utf8").on("error", () => {});
    socket.resume().on("data", (text: string) => {
      const lines = text.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        const reader = this.#readers.shift();
        if (reader) reader(line);
        else this.#unread.push(line);
      }
    });
    socket.once("close", () => {
      for (const reader of this.#readers.splice(0)) reader();
    });
  }

  /** `undefined` if nobody listens. */
  static open(socket: Socket): Promise<Connection | undefined> {
    return new Promise((resolve) =>
      socket.once("connect", () => resolve(new Connection(socket))).once("error", () => resolve(undefined)),
    );
  }

  send(message: unknown, body?: Uint8Array): void {
    this.#socket.write(`${JSON.stringify(message)}\n`);
    if (body) this.#socket.write(body);
  }

  /** `undefined` once the other end has hung up. */
  async receive<Message>(): Promise<Message | undefined> {
    const mustWait = this.#unread.length === 0 && !this.#socket.destroyed;
    const line = mustWait
      ? await new Promise<string | undefined>((resolve) => this.#readers.push(resolve))
      : this.#unread.shift();
    return line === undefined ? undefined : JSON.parse(line);
  }

  exchange<Answer>(message: unknown, body?: Uint8Array): Promise<Answer | undefined> {
    this.send(message, body);
    return this.receive();
  }
}
