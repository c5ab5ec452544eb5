import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { backlogOf, type OtlpCollector } from "../../ledger/forward.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { DEFAULT_TENANT } from "../../ledger/tenant.ts";
import { pinnedServers } from "../../registry/pins.ts";
import { digest } from "../../text/digest.ts";
import type { McpEndpoint } from "./endpoint.ts";
import { Rejection, sendJson } from "./rejection.ts";
import type { Telemetry } from "./telemetry.ts";

export interface ProbeParts {
  readonly ledger: Ledger;
  readonly endpoint: McpEndpoint;
  readonly telemetry: Telemetry;
  readonly upstreams: readonly string[];
  readonly collector: OtlpCollector | undefined;
}

const PING_MS = 2000;

const same = (a: string, b: string): boolean => timingSafeEqual(Buffer.from(digest(a)), Buffer.from(digest(b)));

/** The health, readiness and metrics endpoints. */
export class Probes {
  readonly #parts: ProbeParts;
  #pinging: Promise<boolean> | undefined;

  constructor(parts: ProbeParts) {
    this.#parts = parts;
  }

  async ready(response: ServerResponse): Promise<void> {
    const status = this.#parts.endpoint.draining ? "draining" : (await this.#ledgerAnswers()) ? "ready" : "no ledger";
    sendJson(response, status === "ready" ? 200 : 503, JSON.stringify({ status }));
  }

  async metrics({ headers }: IncomingMessage, response: ServerResponse, token: string | undefined): Promise<void> {
    if (token !== undefined && !same(headers.authorization ?? "", `Bearer ${token}`))
      throw new Rejection(401, "the metrics token is needed", { headers: { "www-authenticate": "Bearer" } });
    const { registry, sessions, ledgerUp } = this.#parts.telemetry;
    sessions.set(this.#parts.endpoint.pool.size);
    const isUp = await this.#ledgerAnswers();
    ledgerUp.set(Number(isUp));
    // The other metrics matter most while the ledger is failing, so these then keep their last values.
    if (isUp) await this.#countInLedger().catch(() => ledgerUp.set(0));
    const text = await registry.metrics();
    response.writeHead(200, { "content-type": registry.contentType }).end(text);
  }

  /** Over all tenants, so every gateway on a ledger reports the same. */
  async #countInLedger(): Promise<void> {
    const { ledger, endpoint, telemetry, upstreams, collector } = this.#parts;
    const withheld = new Map(upstreams.map((name) => [name, new Set<string>()]));
    // What a lock or a clash of names withholds is known only to the open sessions.
    for (const { upstream, tool } of endpoint.pool.withheld) withheld.get(upstream)?.add(tool);
    let [questions, backlog] = [0, 0];
    for (const name of new Set([DEFAULT_TENANT, ...(await ledger.tenants())])) {
      const tenant = ledger.tenant(name);
      questions += (await tenant.approvals.pending()).length;
      if (collector) backlog += await backlogOf(tenant, collector);
      for (const server of await pinnedServers(tenant.pins))
        for (const tool of server.tools) if (tool.pending) withheld.get(server.name)?.add(tool.name);
    }
    telemetry.questions.set(questions);
    telemetry.backlog.set(backlog);
    for (const [upstream, tools] of withheld) telemetry.withheld.set({ upstream }, tools.size);
  }

  /** These need no authentication, so concurrent requests share one query. */
  #ledgerAnswers(): Promise<boolean> {
    this.#pinging ??= this.#parts.ledger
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
