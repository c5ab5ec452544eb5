import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import type { Ledger } from "../ledger/ledger.ts";
import { codeOf, Failure, messageOf } from "../text/failure.ts";
import { localChanges } from "./changes.ts";
import { consoleHandler } from "./console.ts";
import type { ConsoleLogin } from "./http.ts";

export interface LocalConsole {
  readonly url: string;
  close(): Promise<void>;
}

/** Listens on loopback only. Port 0 is any free one. */
export async function startLocalConsole(
  ledger: Ledger,
  login: ConsoleLogin,
  port: number,
  log: (line: string) => void,
): Promise<LocalConsole> {
  const server = http.createServer();
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: unknown) => {
    const cause = codeOf(error) === "EADDRINUSE" ? "it is in use; choose another with --port" : messageOf(error);
    throw new Failure(`the console cannot listen on port ${port}: ${cause}`);
  });
  const bound = (server.address() as AddressInfo).port;
  const addresses = [new URL(`http://127.0.0.1:${bound}/`), new URL(`http://localhost:${bound}/`)];
  server.on("request", consoleHandler({ ledger, login, addresses, changes: localChanges, log }));
  return {
    url: String(addresses[0]),
    async close(): Promise<void> {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
