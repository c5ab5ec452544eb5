import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Guard } from "../../guard/guard.ts";
import { localProxySession } from "../../guard/local-session.ts";
import { realPath } from "../../guard/paths/resolve.ts";
import { messageWriter, readMessages } from "../../mcp/stdio.ts";
import { startStdioServer } from "../../mcp/upstream.ts";
import type { Launch } from "../../process/start.ts";
import { Failure } from "../../text/failure.ts";
import { redactSecrets } from "../../text/secrets.ts";
import { inert } from "../../text/terminal.ts";
import { announceProxy } from "../presence.ts";
import { Relay } from "./relay.ts";
import { serverNameOf } from "./server-name.ts";

export interface StdioProxyOptions {
  readonly guard: Guard;
  readonly name: string | undefined;
  readonly launch: Launch;
  readonly log: (line: string) => void;
}

/** How long calls that are still running may take after the client has closed its side. */
const DRAIN_MS = 2000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** `node server.js` is another server in another folder. */
const absolute = (argument: string): string =>
  argument !== "" && fs.existsSync(argument) ? path.resolve(argument) : argument;

/** Guards one stdio server for the client on our own stdio, until either ends. Rejects if the server ends first. */
export async function proxyStdio({ guard, name: given, launch, log }: StdioProxyOptions): Promise<void> {
  const { stdin, stdout } = process;
  const argv = [launch.command, ...launch.args];
  const [name, folder] = [given ?? serverNameOf(argv), realPath(process.cwd())];
  const registry = guard.registry({
    name,
    named: given !== undefined,
    folder,
    command: argv.map(absolute),
    launch: { argv },
  });
  const session = await guard.session(localProxySession(folder));

  if (guard.config.mode === "enforce") announceProxy(name, folder);

  const interrupted = new Promise<void>((resolve) => {
    for (const signal of SIGNALS) process.on(signal, resolve);
    stdout.once("close", resolve);
  });
  const serverSays = (line: string): unknown => process.stderr.write(`[${name}] ${inert(redactSecrets(line), 8000)}\n`);
  const server = await startStdioServer(
    launch,
    { receive: (incoming) => relay.fromServer(incoming), log: serverSays },
    stdin,
  );
  const relay = new Relay({
    session,
    registry,
    toClient: messageWriter(stdout, server.output),
    toServer: server.send,
    log,
  });
  const clientLeft = readMessages(stdin, "client", (incoming) => relay.fromClient(incoming));
  let leaving = false;
  const drained = clientLeft.then(() => {
    leaving = true;
    return Promise.race([relay.clientLeft(), sleep(DRAIN_MS, undefined, { ref: false })]);
  });

  const crash = await Promise.race([server.ended, drained, interrupted]);
  await server.close();
  const reason = `the server ${name} ${crash ?? "was stopped"}`;
  await relay.end(reason);
  stdin.destroy();
  if (crash && !leaving) throw new Failure(reason);
}
