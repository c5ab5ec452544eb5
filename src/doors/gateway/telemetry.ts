import type { IncomingMessage, ServerResponse } from "node:http";
import type { Logger } from "pino";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { FENCES } from "../../kernel/refusal.ts";
import { redactSecrets } from "../../knowledge/secrets.ts";
import { traceIdOf } from "../../mcp/http/trace.ts";
import type { Incoming } from "../../mcp/message.ts";
import { REFUSAL_KEY } from "../../mcp/refusal.ts";
import { type Json, member } from "../../text/json.ts";
import { inert } from "../../text/terminal.ts";
import type { GatewayCaller } from "./caller.ts";
import { resolveName } from "./combined/names.ts";
import type { HttpReply } from "./reply.ts";
import type { UpstreamMount } from "./routes.ts";

/** One HTTP request to an upstream's path, with what has become known of it. */
export interface EndpointRequest {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly mount: UpstreamMount;
  caller?: GatewayCaller;
  incoming?: Incoming;
  reply?: HttpReply;
}

export const loggable = (untrusted: string, limit = 8000): string => inert(redactSecrets(untrusted), limit);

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

/** The metrics and the request log. Neither holds an argument, a result or a token. */
export class Telemetry {
  readonly registry = new Registry();
  readonly #logger: Logger;
  readonly #requests = new Counter({
    name: "toolfence_http_requests_total",
    help: "Requests to an upstream's path, by HTTP status.",
    labelNames: ["upstream", "status"],
    registers: [this.registry],
  });
  readonly #calls = new Counter({
    name: "toolfence_calls_total",
    help: "Tool calls, by how they ended and the fence that stopped them.",
    labelNames: ["upstream", "outcome", "fence"],
    registers: [this.registry],
  });
  readonly #seconds = new Histogram({
    name: "toolfence_call_duration_seconds",
    help: "From a tool call's arrival to its answer.",
    labelNames: ["upstream"],
    buckets: SECONDS,
    registers: [this.registry],
  });
  readonly sessions = this.#gauge("toolfence_sessions", "Open sessions.");
  readonly ledgerUp = this.#gauge("toolfence_ledger_up", "Whether the ledger answers.");
  readonly questions = this.#gauge("toolfence_questions_waiting", "Questions that nobody has answered yet.");
  readonly withheld = new Gauge({
    name: "toolfence_tools_withheld",
    help: "Tools that are withheld until they are accepted, locked or renamed.",
    labelNames: ["upstream"],
    registers: [this.registry],
  });
  readonly backlog = this.#gauge("toolfence_forward_backlog", "Audit records that the collector has not acknowledged.");
  readonly configCurrent = this.#gauge("toolfence_config_current", "0 while a faulty change is being passed over.");

  constructor(logger: Logger) {
    this.#logger = logger;
    this.configCurrent.set(1);
    collectDefaultMetrics({ register: this.registry });
  }

  record({ request, response, mount, caller, incoming, reply }: EndpointRequest, ms: number, rejected?: string): void {
    const status = response.headersSent ? response.statusCode : 499;
    const { method, params } = incoming && "method" in incoming ? incoming : { method: undefined, params: undefined };
    const route = mount.isCombined ? resolveName(mount.routes, params?.get("name"))?.route : mount.routes[0];
    const upstream = route?.server.name ?? "";
    const ending = method === "tools/call" && rejected === undefined ? outcomeOf(reply?.answer) : undefined;
    this.#requests.inc({ upstream, status });
    if (ending) {
      this.#calls.inc({ upstream, fence: "", ...ending });
      this.#seconds.observe({ upstream }, ms / 1000);
    }
    if (!this.#logger.isLevelEnabled("info")) return;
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
    this.#logger.info(fields, "request");
  }

  #gauge(name: string, help: string): Gauge {
    return new Gauge({ name, help, registers: [this.registry] });
  }
}
