import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../text/failure.ts";
import type { ExecRequest } from "../exec/protocol.ts";
import type { HookDoor } from "./door.ts";
import {
  addressIn,
  blocked,
  Connection,
  type DaemonRequest,
  daemonFolder,
  daemonOf,
  enterDaemonFolder,
  LARGEST_EVENT,
  SOCKET_SUFFIX,
} from "./protocol.ts";

const IDLE_MS = 30 * 60_000;
const WATCH_MS = 2_000;
const POLL_MS = 200;
const DRAIN_MS = 5_000;
const STOP_MS = 8_000;
const LONGEST_HEADER = 1024 * 1024;

async function readRequest(socket: net.Socket): Promise<{ request: DaemonRequest; event: Buffer }> {
  let chunks: Buffer[] = [];
  let length = 0;
  let request: DaemonRequest | undefined;
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    chunks.push(chunk);
    length += chunk.length;
    if (!request) {
      const all = Buffer.concat(chunks);
      const end = all.indexOf("\n");
      if (end >= 0) request = JSON.parse(all.toString("utf8", 0, end)) as DaemonRequest;
      if (end >= 0) [chunks, length] = [[all.subarray(end + 1)], length - end - 1];
    }
    if (length > (request ? LARGEST_EVENT : LONGEST_HEADER)) break;
    if (request && length >= request.length) return { request, event: Buffer.concat(chunks) };
  }
  throw new Error("the request is incomplete");
}

/** Listens under a name of its own, then takes the shared one in one step. A daemon that had it notices, and leaves. */
async function listen(server: net.Server, file: string): Promise<void> {
  const own = `${process.pid}.new`;
  const pipe = process.platform === "win32" ? `\\\\.\\pipe\\toolfence-${randomUUID()}` : undefined;
  fs.rmSync(own, { force: true });
  await once(server.listen(pipe ?? own), "listening");
  if (pipe) fs.writeFileSync(own, pipe);
  fs.chmodSync(own, 0o600);
  fs.renameSync(own, file);
}

/** Answers hooks until it is stopped, replaced or idle. */
export async function runDaemon(): Promise<void> {
  const { name, identity } = daemonOf(fs.realpathSync.native(process.argv[1] as string));
  enterDaemonFolder();
  fs.chmodSync(".", 0o700);
  const [file, pidFile] = [name + SOCKET_SUFFIX, `${name}.pid`];
  const door: Promise<HookDoor> = import("./door.ts").then((loaded) => new loaded.HookDoor());
  const working = new Set<Promise<unknown>>();
  const retirement = new AbortController();
  const inodeNow = (): number | undefined => fs.statSync(file, { throwIfNoEntry: false })?.ino;
  let lastUsed = Date.now();
  let stopped = false;

  const retire = (): void => {
    if (!retirement.signal.aborted && inodeNow() === inode)
      for (const own of [file, pidFile]) fs.rmSync(own, { force: true });
    retirement.abort();
  };
  const stop = (): void => {
    stopped = true;
    retire();
  };
  async function serve(socket: net.Socket): Promise<void> {
    const { request, event } = await readRequest(socket);
    lastUsed = Date.now();
    // Whoever stops it sees the connection close only when the process has gone.
    if ("stop" in request) return stop();
    const client = new Connection(socket);
    if (request.identity !== identity) retire();
    else if ("invocation" in request) {
      const answered = door.then((loaded) => loaded.answer(event, request.invocation));
      client.send(await answered.catch((error: unknown) => blocked(messageOf(error))));
    } else {
      socket.setTimeout(0);
      await (await door).exec.serve(client, request.exec as ExecRequest);
    }
    await new Promise<void>((resolve) => socket.end(resolve));
  }
  const server = net.createServer((socket) => {
    socket.on("error", () => {}).setTimeout(60_000, () => socket.destroy());
    const work = serve(socket).catch(() => socket.destroy());
    working.add(work);
    void work.then(() => working.delete(work));
  });

  await listen(server, file);
  const inode = inodeNow();
  fs.writeFileSync(pidFile, String(process.pid));
  fs.rmSync(`${name}.starting`, { force: true });
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, stop);
  setInterval(async () => {
    if ((await door).exec.busy) lastUsed = Date.now();
    if (inodeNow() !== inode || Date.now() - lastUsed > IDLE_MS) retire();
  }, WATCH_MS);

  await once(retirement.signal, "abort");
  server.close();
  // Sandboxes end with the daemon that made them, so one that is only being replaced waits for its commands.
  const { exec } = await door;
  while (exec.busy && !stopped) await sleep(POLL_MS);
  exec.close();
  await Promise.race([Promise.all(working).then(async () => (await door).close()), sleep(DRAIN_MS)]);
}

/** Stops every daemon of this state folder, and says how many there were. */
export async function stopDaemons(): Promise<number> {
  if (!fs.existsSync(daemonFolder())) return 0;
  const back = process.cwd();
  enterDaemonFolder();
  const sockets = fs.readdirSync(".").filter((file) => file.endsWith(SOCKET_SUFFIX));
  const stops = sockets.map(async (file) => {
    const pidFile = file.replace(SOCKET_SUFFIX, ".pid");
    const pid = fs.existsSync(pidFile) ? Number(fs.readFileSync(pidFile, "utf8")) : undefined;
    const socket = net.connect(addressIn(file));
    // One that holds the socket open and does not leave is stuck.
    const timer = setTimeout(() => (pid ? process.kill(pid, "SIGKILL") : socket.destroy()), STOP_MS);
    const daemon = await Connection.open(socket);
    await daemon?.exchange({ stop: true, length: 0 });
    clearTimeout(timer);
    return daemon !== undefined;
  });
  const stopped = (await Promise.all(stops)).filter(Boolean).length;
  process.chdir(back);
  return stopped;
}
