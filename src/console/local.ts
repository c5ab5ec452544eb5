// The console on the agent's own machine, behind a code that only the terminal shows.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { shortId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { digest } from "../text/digest.ts";
import { codeOf, Failure, messageOf } from "../text/failure.ts";
import type { Tokens } from "./api-types.ts";
import { localChanges } from "./changes.ts";
import { consoleHandler } from "./console.ts";
import { type ConsoleLogin, type ConsoleReply, type ConsoleRequest, HttpError, json, type Viewer } from "./http.ts";

const SESSION_MS = 12 * 3_600_000;
/** With 31^8 codes, guessing at this pace takes thousands of years. */
const PAUSE_AFTER_MISS_MS = 500;

const bearerOf = ({ headers }: ConsoleRequest): string => digest(headers.authorization?.replace(/^Bearer /, "") ?? "");

/**
 * Signs in whoever can read the terminal. There is no link, which would pass through a command line and the browser's
 * history, and no cookie, which the browser would write to disk and send to every other port on this machine.
 */
export class CodeLogin implements ConsoleLogin {
  readonly kind = "code";
  readonly #person: Omit<Viewer, "mayAct">;
  readonly #show: (code: string) => void;
  /** By the digest of the token, so that a lookup's timing tells nothing. */
  readonly #tokens = new Map<string, { readonly session: { endsAt: number }; readonly mayAct: boolean }>();
  #code: string | undefined;
  #pausedUntil = 0;

  constructor(person: Omit<Viewer, "mayAct">, show: (code: string) => void) {
    this.#person = person;
    this.#show = show;
  }

  /** Shows a new code. The previous one no longer works. */
  issueCode(): void {
    const code = shortId();
    this.#code = digest(code);
    this.#show(`${code.slice(0, 4)}-${code.slice(4)}`.toUpperCase());
  }

  async serve(request: ConsoleRequest): Promise<ConsoleReply | undefined> {
    if (request.route === "POST login") return json(this.#signIn(request.body));
    if (request.route !== "POST logout") return undefined;
    const token = this.#tokens.get(bearerOf(request));
    if (token) token.session.endsAt = 0;
    return json(null);
  }

  async viewer(request: ConsoleRequest): Promise<Viewer | undefined> {
    const token = this.#tokens.get(bearerOf(request));
    return token && token.session.endsAt > Date.now() ? { ...this.#person, mayAct: token.mayAct } : undefined;
  }

  #signIn(typed: unknown): Tokens {
    if (performance.now() < this.#pausedUntil) throw new HttpError(429, "Too fast. Try again.");
    if (typeof typed !== "string" || digest(typed.toLowerCase().replace(/[\s-]/g, "")) !== this.#code) {
      this.#pausedUntil = performance.now() + PAUSE_AFTER_MISS_MS;
      throw new HttpError(403, "That is not the latest code in the terminal.");
    }
    this.issueCode();
    const session = { endsAt: Date.now() + SESSION_MS };
    const mint = (mayAct: boolean): string => {
      const token = randomBytes(32).toString("base64url");
      this.#tokens.set(digest(token), { session, mayAct });
      return token;
    };
    // The page stores only the first, so that nothing on disk can approve.
    return { read: mint(false), act: mint(true) };
  }
}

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
    const cause = codeOf(error) === "EADDRINUSE" ? "it is in use" : messageOf(error);
    throw new Failure(`the console cannot listen on port ${port}: ${cause}; choose another with --port`);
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
