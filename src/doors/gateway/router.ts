import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Logger } from "pino";
import { errorResponse } from "../../mcp/message.ts";
import { digest } from "../../text/digest.ts";
import { messageOf } from "../../text/failure.ts";
import { canonical } from "../../text/json.ts";
import type { originCheck } from "./address.ts";
import { LOCAL_USER } from "./caller.ts";
import type { IdentitySigner } from "./credentials.ts";
import type { McpEndpoint } from "./endpoint.ts";
import { Rejection, sendJson } from "./reply.ts";
import { METADATA_PATH, type ResourceServer } from "./resource-server.ts";
import { mayUse, type UpstreamMount } from "./routes.ts";
import { loggable, type RequestContext, type Telemetry } from "./telemetry.ts";

export type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

interface RouterParts {
  readonly checkOrigin: ReturnType<typeof originCheck>;
  readonly resource: ResourceServer | undefined;
  readonly metricsToken: string | undefined;
  readonly mounts: readonly UpstreamMount[];
  readonly endpoint: McpEndpoint;
  readonly console: Handler | undefined;
  readonly signer: () => Promise<IdentitySigner>;
  readonly telemetry: Telemetry;
  readonly logger: Logger;
}

export const CONSOLE_PATH = "/console";
/** Where upstreams get the key that checks an identity header. */
const KEYS_PATH = "/.well-known/jwks.json";

const isSameSecret = (a: string, b: string): boolean => timingSafeEqual(Buffer.from(digest(a)), Buffer.from(digest(b)));

/** Routes each HTTP request, after the checks that its route needs. The handler never rejects. */
export function router(parts: RouterParts): Handler {
  const { checkOrigin, resource, metricsToken, mounts, endpoint, console, signer, telemetry, logger } = parts;
  const byPath = new Map(mounts.map((mount) => [mount.path, mount]));

  async function serveMcp(context: RequestContext): Promise<void> {
    const { request, response, mount } = context;
    if (checkOrigin(request, response)) return;
    const caller = resource ? await resource.identify(request.headers.authorization, mount.path) : LOCAL_USER;
    const admitted = Object.assign(context, { caller });
    if (!mount.routes.some((route) => mayUse(route, caller)))
      throw new Rejection(403, "you are in none of the groups that may use this server");
    await endpoint.handle(admitted);
  }

  async function serveOther(path: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const send = (body: unknown, status = 200): void => sendJson(response, status, JSON.stringify(body));
    const sendMetrics = (): Promise<void> => telemetry.sendMetrics(response, endpoint.pool.size);
    // Probes and scrapers call an instance by its address, so these come before the check of Host.
    if (path === "/healthz") return send({ status: "alive" });
    if (path === "/readyz") {
      const status = endpoint.draining ? "draining" : (await telemetry.ledgerAnswers()) ? "ready" : "no ledger";
      return send({ status }, status === "ready" ? 200 : 503);
    }
    if (path === "/metrics" && metricsToken !== undefined) {
      if (isSameSecret(request.headers.authorization ?? "", `Bearer ${metricsToken}`)) return sendMetrics();
      throw new Rejection(401, "the metrics token is needed", { headers: { "www-authenticate": "Bearer" } });
    }
    if (path === KEYS_PATH && resource) return send({ keys: [(await signer()).publicKey] });
    if (console && `${path}/`.startsWith(`${CONSOLE_PATH}/`)) return console(request, response);
    if (checkOrigin(request, response)) return;
    if (path === "/metrics" && resource) throw new Rejection(404, "set gateway.metrics_token_env to get /metrics");
    if (path === "/metrics") return sendMetrics();
    const described = ["", ...byPath.keys()].find((endpointPath) => path === METADATA_PATH + endpointPath);
    if (!resource || described === undefined) throw new Rejection(404, "there is nothing at this path");
    send(resource.metadata(described));
  }

  /** Answers with the error, and returns what the caller was told. */
  function reject(response: ServerResponse, error: unknown, context?: RequestContext): string {
    if (!(error instanceof Rejection) && !response.destroyed) logger.error(loggable(messageOf(error)));
    const { status, code, message, data, headers } =
      error instanceof Rejection ? error : new Rejection(503, "the gateway failed; its log says why");
    const id = context?.incoming && "id" in context.incoming ? context.incoming.id : undefined;
    const answer = errorResponse(id, code, `Toolfence refused a request: ${message}`, data);
    if (!response.headersSent) sendJson(response, status, canonical(answer), headers);
    else if (context?.reply) context.reply.finish(answer);
    else response.destroy();
    return message;
  }

  return async (request, response) => {
    const path = (request.url?.split("?")[0] ?? "").replace(/\/$/, "");
    const mount = byPath.get(path);
    if (!mount) return serveOther(path, request, response).catch((error: unknown) => void reject(response, error));
    const context: RequestContext = { request, response, mount };
    const start = performance.now();
    response.once("close", () => telemetry.record(context, performance.now() - start));
    await serveMcp(context).catch((error: unknown) => (context.rejected = reject(response, error, context)));
  };
}
