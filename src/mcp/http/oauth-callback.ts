import { randomUUID } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { codeOf, Failure } from "../../text/failure.ts";

export interface Callback {
  readonly port: number;
  readonly state: string;
  /** The query that the browser came back with. */
  arrival(signal: AbortSignal): Promise<URLSearchParams>;
  close(): void;
}

const PATIENCE_MS = 300_000;

export const callbackUrl = (port: number): string => `http://127.0.0.1:${port}/callback`;

/** Waits on loopback for a browser that carries our `state`. Any other visitor changes nothing. */
export async function openCallback(port: number): Promise<Callback> {
  const state = randomUUID();
  const server = http.createServer((request, response) => {
    const query = new URLSearchParams(request.url?.split("?")[1]);
    const ours = query.get("state") === state;
    response.writeHead(ours ? 200 : 404, { "content-type": "text/plain", connection: "close" });
    response.end(ours ? "Toolfence has the answer. You can close this page.\n" : "Not found.\n");
    if (ours) server.emit("arrival", query);
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: unknown) => {
    throw new Failure(`cannot wait for the sign-in on port ${port} (${codeOf(error)}); give another --callback-port`);
  });
  return {
    port: (server.address() as AddressInfo).port,
    state,
    async arrival(signal: AbortSignal): Promise<URLSearchParams> {
      const timer = setTimeout(
        () => server.emit("error", new Failure("nobody signed in in time; run the command again")),
        PATIENCE_MS,
      );
      const [query] = await once(server, "arrival", { signal }).finally(() => clearTimeout(timer));
      return query as URLSearchParams;
    },
    close: () => void server.close(),
  };
}
