import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { Ledger } from "../../ledger/ledger.ts";
import { digest } from "../../text/digest.ts";
import type { McpEndpoint } from "./endpoint.ts";
import { Rejection, sendJson } from "./rejection.ts";
import type { Telemetry } from "./telemetry.ts";

const PING_MS = 2000;

const same = (a: string, b: string): boolean => timingSafeEqual(Buffer.from(digest(a)), Buffer.from(digest(b)));

/** The health, readiness and metrics endpoints. */
export class Probes {
  readonly #ledger: Ledger;
  readonly #endpoint: McpEndpoint;
  readonly #telemetry: Telemetry;
  #pinging: Promise<boolean> | undefined;

  constructor(ledger: Ledger, endpoint: McpEndpoint, telemetry: Telemetry) {
    this.#ledger = ledger;
    this.#endpoint = endpoint;
    this.#telemetry = telemetry;
  }

  async ready(response: ServerResponse): Promise<void> {
    const status = this.#endpoint.draining ? "draining" : (await this.#ledgerAnswers()) ? "ready" : "no ledger";
    sendJson(response, status === "ready" ? 200 : 503, JSON.stringify({ status }));
  }

  async metrics({ headers }: IncomingMessage, response: ServerResponse, token: string | undefined): Promise<void> {
    if (token !== undefined && !same(headers.authorization ?? "", `Bearer ${token}`))
      throw new Rejection(401, "the metrics token is needed", { headers: { "www-authenticate": "Bearer" } });
    const { registry, sessions, ledgerUp } = this.#telemetry;
    sessions.set(this.#endpoint.pool.size);
    ledgerUp.set(Number(await this.#ledgerAnswers()));
    const text = await registry.metrics();
    response.writeHead(200, { "content-type": registry.contentType }).end(text);
  }

  /** These need no authentication, so concurrent requests share one query. */
  #ledgerAnswers(): Promise<boolean> {
    this.#pinging ??= this.#ledger
      .ping()
      .then(
        () => true,
        () => false,
      )
      .finally(() => {
        this.#pinging = undefined;
      });
    return Promise.race([this.#pinging, sleep(PING_MS, false, { ref: false })]);
  }
}
