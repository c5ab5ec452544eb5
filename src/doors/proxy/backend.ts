import fs from "node:fs";
import path from "node:path";
import type { Readable } from "node:stream";
import { sandboxFolder } from "../../config/locations.ts";
import type { GuardedServer } from "../../guard/tools/server-tools.ts";
import { addressOf, type Remote } from "../../mcp/http/remote.ts";
import { startStdioServer, type Upstream, type UpstreamEvents } from "../../mcp/upstream.ts";
import type { Launch } from "../../process/start.ts";
import type { Confinement } from "../../sandbox/confine.ts";
import { remoteNameOf, serverNameOf } from "./server-name.ts";

/** The server behind a proxy. */
export type Backend = { readonly name: string | undefined } & (
  | { readonly launch: Launch; readonly sandbox?: Confinement | undefined }
  | { readonly remote: Remote }
);

/** `source` is paused while a stdio server lags in reading; pause `output` to slow it. */
export type OpenUpstream = (
  events: UpstreamEvents,
  source?: Readable,
) => Promise<Upstream & { readonly output?: Readable }>;

/** `node server.js` is another server in another folder. */
function absolute(argument: string, { cwd = "." }: Launch): string {
  const file = path.resolve(cwd, argument);
  return argument !== "" && fs.existsSync(file) ? file : argument;
}

/** As pins and the lock know it: by its own command, whatever confines it. */
export function liveServer(backend: Backend, folder: string): GuardedServer {
  const { name } = backend;
  const named = name !== undefined;
  if ("remote" in backend) {
    const { url } = backend.remote;
    return { name: name ?? remoteNameOf(addressOf(backend.remote)), named, folder, command: [url], launch: { url } };
  }
  const argv = [backend.launch.command, ...backend.launch.args];
  const command = argv.map((argument) => absolute(argument, backend.launch));
  return { name: name ?? serverNameOf(argv), named, folder, command, launch: { argv } };
}

async function confined(launch: Launch, sandbox: Confinement): Promise<Launch> {
  const { confine } = await import("../../sandbox/confine.ts");
  const scripts = launch.args
    .map((argument) => absolute(argument, launch))
    .filter((file) => path.isAbsolute(file) && fs.existsSync(file) && fs.statSync(file).isFile());
  const unlisted = scripts.filter(
    (file) => !sandbox.write.some((at) => `${file}${path.sep}`.startsWith(at + path.sep)),
  );
  return confine(launch, { ...sandbox, read: [...unlisted, ...sandbox.read] }, sandboxFolder());
}

/** Starts nothing yet. Rejects with a `Failure` on a header that cannot be sent or a sandbox that cannot be made. */
export async function prepare(backend: Backend): Promise<OpenUpstream> {
  if ("remote" in backend) return (await import("../../mcp/http/upstream.ts")).connectRemote(backend.remote);
  const launch = backend.sandbox ? await confined(backend.launch, backend.sandbox) : backend.launch;
  return (events, source) => startStdioServer(launch, events, source);
}
