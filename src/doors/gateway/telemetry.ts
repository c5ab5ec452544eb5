import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { Counter, collectDefaultMetrics, Gauge, type GaugeConfiguration, Histogram, Registry } from "prom-client";
import { FENCES } from "../../kernel/refusal.ts";
import { redactSecrets } from "../../knowledge/secrets.ts";
import { backlogOf, type OtlpCollector } from "../../ledger/forward.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { ServerPins } from "../../ledger/stores/pins.ts";
import { DEFAULT_TENANT } from "../../ledger/tenant.ts";
import { traceIdOf } from "../../mcp/http/headers.ts";
import type { Incoming, RpcNotification, RpcRequest } from "../../mcp/message.ts";
import { REFUSAL_KEY } from "../../mcp/refusal.ts";
import { pinnedServers } from "../../registry/pins.ts";
import { type Json, member } from "../../text/json.ts";
import { inert } from "../../text/terminal.ts";
import type { GatewayCaller } from "./caller.ts";
import { resolveName } from "./combined/names.ts";
import type { HttpReply } from "./reply.ts";
import type { Route, UpstreamMount } from "./routes.ts";

/** One HTTP request to an upstream's path, with what has become known of it. */
export interface RequestContext {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly mount: UpstreamMount;
  caller?: GatewayCaller;
  incoming?: Incoming;
  reply?: HttpReply;
  /** Why it was turned away, if it was. */
  rejected?: string;
}

export const loggable = (untrusted: string, limit = 8000): string => inert(redactSecrets(untrusted), limit);

const PING_MS = 2000;
const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60];

/** Labels come from closed sets, so that neither a caller nor a server can make the metrics grow. */
function outcomeOf(answer: Json | undefined): { outcome: string; fence?: string } {
  const refusal = member(answer, "result", "_meta", REFUSAL_KEY) ?? member(answer, "error", "data");
  const fence = FENCES.find((name) => name === member(refusal, "fence"));
  if (fence) return { outcome: member(refusal, "code") === "APPROVAL_REQUIRED" ? "held" : "refused", fence };
  if (answer === undefined) return { outcome: "unanswered" };
  const result = member(answer, "result");
  if (member(result, "resultType") === "input_required") return { outcome: "input_required" };
  return { outcome: result === undefined || member(result, "isError") === true ? "error" : "ok" };
}

interface TelemetryOptions {
  readonly logger: Logger;
  readonly ledger: Ledger;
  readonly routes: readonly Route[];
  readonly collector: OtlpCollector | undefined;
}

/** The metrics and the request log. Neither holds an argument, a result or a token. */
export class Telemetry {
  readonly #options: TelemetryOptions;
  #ping: Promise<unknown> | undefined;
  readonly #registry = new Registry();
  readonly #requests = new Counter(
    this.#metric("http_requests_total", "Requests to an upstream's path, by HTTP status.", "upstream", "status"),
  );
  readonly #calls = new Counter(
    this.#metric("calls_total", "Tool calls, by how they ended and what stopped them.", "upstream", "outcome", "fence"),
  );
  readonly #seconds = new Histogram({
    ...this.#metric("call_duration_seconds", "From a tool call's arrival to its answer.", "upstream"),
    buckets: SECONDS,
  });
  readonly #sessions = new Gauge(this.#metric("sessions", "Open sessions."));
  readonly #ledgerUp = new Gauge(this.#metric("ledger_up", "Whether the ledger answers."));
  readonly #questions = new Gauge(this.#metric("questions_waiting", "Questions that nobody has answered yet."));
  readonly #withheld = new Gauge(this.#metric("tools_withheld", "Tools that wait for a review.", "upstream"));
  readonly #backlog = new Gauge(this.#metric("forward_backlog", "Audit records that the collector lacks."));
  readonly configCurrent = new Gauge(this.#metric("config_current", "0 while a faulty change is being passed over."));

  constructor(options: TelemetryOptions) {
    this.#options = options;
    this.configCurrent.set(1);
    collectDefaultMetrics({ register: this.#registry });
  }

  /** Anyone may ask for readiness, so concurrent requests share one query. */
  ledgerAnswers(): Promise<boolean> {
    this.#ping ??= this.#options.ledger.ping().finally(() => (this.#ping = undefined));
    return Promise.race([this.#ping.then(() => true), sleep(PING_MS, false, { ref: false })]).catch(() => false);
  }

  async sendMetrics(response: ServerResponse, sessions: number): Promise<void> {
    const isUp = await this.ledgerAnswers();
    this.#sessions.set(sessions);
    this.#ledgerUp.set(Number(isUp));
    // The other metrics matter most while the ledger is failing, so these then keep their last values.
    if (isUp) await this.#countInLedger().catch(() => this.#ledgerUp.set(0));
    const text = await this.#registry.metrics();
    response.writeHead(200, { "content-type": this.#registry.contentType }).end(text);
  }

  record({ request, response, mount, caller, incoming, reply, rejected }: RequestContext, ms: number): void {
    const status = response.headersSent ? response.statusCode : 499;
    const { method, params }: Partial<RpcNotification | RpcRequest> = incoming && "method" in incoming ? incoming : {};
    const route = mount.isCombined ? resolveName(mount.routes, params?.get("name"))?.route : mount.routes[0];
    const upstream = route?.server.name ?? "";
    const ending = method === "tools/call" && rejected === undefined ? outcomeOf(reply?.answer) : undefined;
    this.#requests.inc({ upstream, status });
    if (ending) {
      this.#calls.inc({ upstream, fence: "", ...ending });
      this.#seconds.observe({ upstream }, ms / 1000);
    }
    if (!this.#options.logger.isLevelEnabled("info")) return;
    const tool = ending && params?.get("name");
    const fields = {
      upstream,
      subject: caller?.person?.subject,
      tenant: caller?.person?.tenant,
      method: method === undefined ? request.method : loggable(method, 100),
      tool: typeof tool === "string" ? loggable(tool, 256) : undefined,
      status,
      ...ending,
      rejected: rejected && loggable(rejected, 500),
      ms: Math.round(ms * 10) / 10,
      trace_id: traceIdOf(params),
    };
    this.#options.logger.info(fields, "request");
  }

  /** Over all tenants, so every gateway on a ledger reports the same. */
  async #countInLedger(): Promise<void> {
    const { ledger, routes, collector } = this.#options;
    const pinned: ServerPins[] = [];
    let questions = 0;
    let backlog = 0;
    for (const name of new Set([DEFAULT_TENANT, ...(await ledger.tenants())])) {
      const tenant = ledger.tenant(name);
      questions += (await tenant.approvals.pending()).length;
      if (collector) backlog += await backlogOf(tenant, collector);
      pinned.push(...(await pinnedServers(tenant.pins)));
    }
    this.#questions.set(questions);
    this.#backlog.set(backlog);
    for (const { server, connections } of routes) {
      // What a lock or a clash of names withholds is known only to the open connections.
      const withheld = new Set([...connections].flatMap((connection) => connection.withheld));
      for (const { tools } of pinned.filter(({ name }) => name === server.name))
        for (const tool of tools) if (tool.pending) withheld.add(tool.name);
      this.#withheld.set({ upstream: server.name }, withheld.size);
    }
  }

  #metric(name: string, help: string, ...labelNames: string[]): Omit<GaugeConfiguration<string>, "collect"> {
    return { name: `toolfence_${name}`, help, labelNames, registers: [this.#registry] };
  }
}
