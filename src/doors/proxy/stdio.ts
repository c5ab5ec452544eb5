import { setTimeout as sleep } from "node:timers/promises";
import type { GuardCore } from "../../guard/guard.ts";
import { localProxySession } from "../../guard/guard.ts";
import { realPath } from "../../guard/paths/resolve.ts";
import { redactSecrets } from "../../knowledge/secrets.ts";
import { messageWriter, readMessages, writeLog } from "../../mcp/stdio.ts";
import { Failure } from "../../text/failure.ts";
import { inert } from "../../text/terminal.ts";
import { announceProxy } from "../presence.ts";
import { type Backend, liveServer, prepare } from "./backend.ts";
import { valuesGivenTo } from "./given-values.ts";
import { Relay } from "./relay.ts";

export interface StdioProxyOptions {
  readonly guard: GuardCore;
  readonly backend: Backend;
  readonly log: (line: string) => void;
}

/** How long calls that are still running may take after the client has closed its side. */
const DRAIN_MS = 2000;
const LAST_RESORT_MS = 10_000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Guards one server for the client on our own stdio, until either ends. Rejects if the server ends first. */
export async function proxyStdio({ guard, backend, log }: StdioProxyOptions): Promise<void> {
  const { stdin, stdout } = process;
  const folder = realPath(process.cwd());
  const registry = guard.registry(liveServer(backend, folder));
  const { name } = registry.server;
  const open = await prepare(backend);
  const session = await guard.session({
    ...localProxySession(folder, registry.server.launch),
    serverValues: valuesGivenTo(backend),
  });

  if (guard.config.mode === "enforce") announceProxy(name, folder);

  const interrupted = new Promise<void>((resolve) => {
    const leave = (): void => {
      resolve();
      // A client that has stopped reading would keep the last write, and so this process, waiting for ever.
      setTimeout(() => process.exit(), LAST_RESORT_MS).unref();
    };
    for (const signal of SIGNALS) process.on(signal, leave);
    // Other commands exit at once on a closed pipe; here the outcomes must first be recorded and the server ended.
    stdout.removeAllListeners("error").on("error", leave).once("close", leave);
  });
  process.stderr.on("error", () => {});
  const serverSays = (line: string): void => writeLog(`[${name}] ${inert(redactSecrets(session.mask(line)), 8000)}`);
  const server = await open({ receive: (incoming) => relay.fromServer(incoming), log: serverSays }, stdin);
  const relay = new Relay({
    session,
    registry,
    toClient: messageWriter(stdout, server.output),
    toServer: server.send,
    log,
  });
  const clientLeft = readMessages(stdin, "client", (incoming) => relay.fromClient(incoming));
  // Whatever stops this also stops the first listing, which reports it.
  setImmediate(() => registry.warmUp().catch(() => {}));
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
