import type { IncomingMessage, ServerResponse } from "node:http";
import type { Logger } from "pino";
import { errorResponse } from "../../mcp/message.ts";
import { messageOf } from "../../text/failure.ts";
import { canonical } from "../../text/json.ts";
import type { OriginCheck } from "./address.ts";
import { LOCAL_USER } from "./caller.ts";
import type { McpEndpoint } from "./endpoint.ts";
import type { IdentitySigner } from "./identity-header.ts";
import type { Probes } from "./probes.ts";
import { Rejection, sendJson } from "./rejection.ts";
import type { ResourceServer } from "./resource-server.ts";
import { mayUse, type UpstreamMount } from "./routes.ts";
import type { EndpointRequest } from "./telemetry.ts";
import { loggable, type Telemetry } from "./telemetry.ts";

export type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export interface RouterParts {
  readonly mounts: readonly UpstreamMount[];
  readonly signer: () => Promise<IdentitySigner>;
  readonly browsers: OriginCheck;
  readonly resource: ResourceServer | undefined;
  readonly endpoint: McpEndpoint;
  readonly probes: Probes;
  readonly metricsToken: string | undefined;
  readonly console: Handler | undefined;
  readonly telemetry: Telemetry;
  readonly logger: Logger;
}

export const CONSOLE_PATH = "/console";
/** Where upstreams get the key that checks an identity header. */
const KEYS_PATH = "/.well-known/jwks.json";

/** Routes each HTTP request, after the checks that its route needs. */
export class Router {
  readonly #parts: RouterParts;
  readonly #mounts: ReadonlyMap<string, UpstreamMount>;

  constructor(parts: RouterParts) {
    this.#parts = parts;
    this.#mounts = new Map(parts.mounts.map((mount) => [mount.path, mount]));
  }

  /** Never rejects. */
  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = (request.url?.split("?")[0] ?? "").replace(/\/$/, "");
    const mount = this.#mounts.get(path);
    if (!mount)
      return this.#other(path, request, response).catch((error: unknown) => void this.#reject(response, error));
    const [visit, start]: [EndpointRequest, number] = [{ request, response, mount }, performance.now()];
    let rejected: string | undefined;
    response.once("close", () => this.#parts.telemetry.record(visit, performance.now() - start, rejected));
    try {
      await this.#mcp(visit);
    } catch (error) {
      rejected = this.#reject(response, error, visit);
    }
  }

  async #mcp(visit: EndpointRequest): Promise<void> {
    const { browsers, resource, endpoint } = this.#parts;
    const { request, response, mount } = visit;
    if (browsers.check(request, response)) return;
    const caller = resource ? await resource.identify(request.headers.authorization, mount.path) : LOCAL_USER;
    const admitted = Object.assign(visit, { caller });
    if (!mount.routes.some((route) => mayUse(route, caller)))
      throw new Rejection(403, "you are in none of the groups that may use this server");
    await endpoint.handle(admitted);
  }

  async #other(path: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { browsers, resource, probes, metricsToken, console, signer } = this.#parts;
    // Probes and scrapers call an instance by its address, which is no name of ours.
    if (path === "/healthz") return sendJson(response, 200, JSON.stringify({ status: "alive" }));
    if (path === "/readyz") return probes.ready(response);
    if (path === "/metrics" && metricsToken !== undefined) return probes.metrics(request, response, metricsToken);
    if (path === KEYS_PATH && resource)
      return sendJson(response, 200, JSON.stringify({ keys: [(await signer()).publicKey] }));
    if (console && `${path}/`.startsWith(`${CONSOLE_PATH}/`)) return console(request, response);
    if (browsers.check(request, response)) return;
    if (path === "/metrics" && resource) throw new Rejection(404, "set gateway.metrics_token_env to get /metrics");
    if (path === "/metrics") return probes.metrics(request, response, undefined);
    const described = resource?.describedAt(path);
    if (resource && described !== undefined && (described === "" || this.#mounts.has(described)))
      return sendJson(response, 200, JSON.stringify(resource.metadata(described)));
    throw new Rejection(404, "there is nothing at this path");
  }

  #reject(response: ServerResponse, error: unknown, visit?: EndpointRequest): string {
    if (!(error instanceof Rejection) && !response.destroyed) this.#parts.logger.error(loggable(messageOf(error)));
    const { status, code, message, data, headers } =
      error instanceof Rejection ? error : new Rejection(503, "the gateway failed; its log says why");
    const id = visit?.incoming && "id" in visit.incoming ? visit.incoming.id : undefined;
    const answer = errorResponse(id, code, `Toolfence refused a request: ${message}`, data);
    if (!response.headersSent) sendJson(response, status, canonical(answer), headers);
    else if (visit?.reply) visit.reply.finish(answer);
    else response.destroy();
    return message;
  }
}
