import { execFileSync } from "node:child_process";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import pg from "pg";
import { systemProgram } from "./programs.ts";

const DEBIAN = "/usr/lib/postgresql";
const folders = fs.existsSync(DEBIAN) ? fs.readdirSync(DEBIAN).map((version) => path.join(DEBIAN, version, "bin")) : [];
const initdb = systemProgram("initdb", folders);

export const hasPostgres = initdb !== undefined;

export function freePort() {
  return new Promise<number>((resolve) => {
    const server = net.createServer().listen(0, "127.0.0.1", () => {
      const { port } = server.address() as net.AddressInfo;
      server.close(() => resolve(port));
    });
  });
}

/** A throwaway server on loopback. Call `remove` when done. */
export async function startPostgres() {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "tf-pg-"));
  // PostgreSQL will not run as root.
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  const user = process.getuid?.() === 0 ? { uid: id("-u"), gid: id("-g") } : undefined;
  if (user) fs.chownSync(root, user.uid, user.gid);
  const run = (program: string, ...args: string[]) =>
    execFileSync(path.join(path.dirname(fs.realpathSync(initdb)), program), ["-D", path.join(root, "data"), ...args], {
      ...user,
      cwd: root,
      stdio: "ignore",
    });
  const port = await freePort();
  const settings = `-c listen_addresses=127.0.0.1 -c port=${port} -c unix_socket_directories=${root} -c fsync=off`;
  const start = () => run("pg_ctl", "start", "-w", "-l", path.join(root, "log"), "-o", settings);
  /** As in a crash: no checkpoint, and no goodbye to clients. */
  const stop = () => run("pg_ctl", "stop", "-w", "-m", "immediate");
  run("initdb", "-A", "trust", "-U", "toolfence", "-E", "UTF8", "--no-sync", "--no-locale");
  start();

  const urlOf = (database: string) => `postgres://toolfence@127.0.0.1:${port}/${database}`;
  let databases = 0;
  return {
    root,
    port,
    user,
    start,
    stop,
    /** The URL of a new, empty database. */
    async database() {
      const name = `ledger_${++databases}`;
      await query(urlOf("postgres"), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    remove() {
      if (fs.existsSync(path.join(root, "data/postmaster.pid"))) stop();
      fs.rmSync(root, { recursive: true, force: true });
    },
  };
}

export async function query(url: string, statement: string) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(statement).finally(() => client.end());
}
