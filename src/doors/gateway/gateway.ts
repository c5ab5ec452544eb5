import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { type DestinationStream, type Logger, pino } from "pino";
import type { Config } from "../../config/config.ts";
import type { AuthTable, GatewayTable } from "../../config/gateway.ts";
import { startForwarding } from "../../ledger/forward.ts";
import { type Ledger, openLedger } from "../../ledger/ledger.ts";
import { codeOf, Failure } from "../../text/failure.ts";
import type { Backend } from "../proxy/backend.ts";
import { type Address, listenAddress, originAt, originCheck } from "./address.ts";
import { type IdentitySigner, openSigner, secretIn } from "./credentials.ts";
import { McpEndpoint } from "./endpoint.ts";
import { ReloadingGuard } from "./reloading-guard.ts";
import { ResourceServer } from "./resource-server.ts";
import { CONSOLE_PATH, type Handler, router } from "./router.ts";
import { mountsOf, routesOf } from "./routes.ts";
import { Telemetry } from "./telemetry.ts";

export interface ConsoleOptions {
  readonly ledger: Ledger;
  /** As browsers reach it. The provider must know `<url>/callback` as a redirect URI. */
  readonly url: string;
  readonly auth: AuthTable;
  readonly table: NonNullable<GatewayTable["console"]>;
  /** The groups that the policy in force names as approvers. */
  readonly approverGroups: () => readonly string[];
  readonly log: (line: string) => void;
}

export interface GatewayOptions {
  /** Called again for every reload. */
  readonly load: () => Promise<Config>;
  readonly listen: string;
  /** In place of the config's upstreams. */
  readonly backend: Backend | undefined;
  readonly makeConsole: (options: ConsoleOptions) => Promise<Handler>;
  readonly logTo: DestinationStream;
}

export interface Gateway {
  /** Where it listens. */
  readonly origin: string;
  reload(): Promise<void>;
  /** Takes no more calls, lets running ones finish unless `hurry` says otherwise, and ends everything. */
  stop(hurry?: AbortSignal): Promise<void>;
}

const DEFAULT_DRAIN_SECONDS = 25;
/** Longer than a load balancer keeps a connection, so that it never sends on one that we are closing. */
const KEEP_CONNECTION_MS = 75_000;
const SILENT_SOCKET_MS = 600_000;
const LAST_BYTES_MS = 1000;

const waitAtMost = (ms: number, work: Promise<unknown>, signal?: AbortSignal): Promise<unknown> =>
  Promise.race([work, sleep(ms, undefined, { signal, ref: false }).catch(() => {})]);

async function listen(server: http.Server, address: Address): Promise<string> {
  await once(server.listen(address.port, address.host), "listening").catch((error: unknown) => {
    throw new Failure(
      `cannot listen on ${originAt(address)} (${codeOf(error)}); give --listen another address or port`,
    );
  });
  return originAt({ ...address, port: (server.address() as AddressInfo).port });
}

function loggerFor({ log_level: level = "info" }: GatewayTable, to: DestinationStream): Logger {
  const formatters = { level: (label: string): object => ({ level: label }) };
  return pino({ level, timestamp: pino.stdTimeFunctions.isoTime, formatters }, to);
}

/** What `startGateway` opens, and closes again if the start fails. */
interface Resources {
  readonly config: Config;
  readonly address: Address;
  readonly ledger: Ledger;
  readonly server: http.Server;
  readonly logger: Logger;
}

async function serve(options: GatewayOptions, resources: Resources): Promise<Gateway> {
  const { config, address, ledger, server, logger } = resources;
  const table = config.settings.gateway ?? {};
  const metricsToken = secretIn(table.metrics_token_env);
  const warn = (line: string): void => logger.warn(line);
  let knownSigner: IdentitySigner | undefined;
  const signer = async (): Promise<IdentitySigner> => (knownSigner ??= await openSigner(ledger, publicOrigin));
  const routes = await routesOf(config, options.backend, signer);
  const mounts = mountsOf(routes);
  const collector = config.settings.audit?.forward;
  const telemetry = new Telemetry({ logger, ledger, collector, routes });

  // The rest needs the port, which the system may choose.
  let handle: Handler = async (_, response) => void response.writeHead(503).end();
  server.on("request", (request, response) => void handle(request, response));
  const origin = await listen(server, address);
  const publicOrigin = new URL(table.url ?? origin).origin;
  const checkOrigin = originCheck(publicOrigin, table);
  const resource = table.auth && new ResourceServer(table.auth, publicOrigin, warn);
  const consoleUrl = publicOrigin + CONSOLE_PATH;
  const approvers = table.console && { page: consoleUrl, role: table.console.approver_role };
  const approverGroups = (): string[] => guards.current.approverGroups;
  const forConsole = { ledger, url: consoleUrl, approverGroups, log: warn };
  const console =
    table.auth &&
    table.console &&
    (await options.makeConsole({ ...forConsole, auth: table.auth, table: table.console }));
  const onReload = (ok: boolean): void => telemetry.configCurrent.set(Number(ok));
  const guards = await ReloadingGuard.open(config, { load: options.load, ledger, routes, logger, approvers, onReload });
  const endpoint = new McpEndpoint(table, guards, logger);
  handle = router({ checkOrigin, resource, metricsToken, mounts, endpoint, console, signer, telemetry, logger });
  const forwarding = collector && startForwarding(ledger, collector, warn);
  const endpoints = mounts.map(({ path }) => publicOrigin + path);
  // Whoever starts the gateway needs this line at any log level.
  const always = logger.child({}, { level: "info" });
  always.info({ address: origin, endpoints, console: approvers?.page, ledger: ledger.place }, "listening");

  async function stop(hurry?: AbortSignal): Promise<void> {
    endpoint.draining = true;
    logger.info("draining");
    const drainMs = (table.drain_seconds ?? DEFAULT_DRAIN_SECONDS) * 1000;
    await waitAtMost(drainMs, endpoint.pool.drain(), hurry);
    await Promise.all([endpoint.pool.close("the gateway was stopped"), guards.stop()]);
    await waitAtMost(LAST_BYTES_MS, once(server.close(), "close"));
    server.closeAllConnections();
    await forwarding?.stop();
    await ledger.close();
    logger.info("stopped");
  }
  return { origin, reload: (): Promise<void> => guards.reload(), stop };
}

/** Rejects with a `Failure`, and leaves nothing open, if anything in the config cannot be used. */
export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const config = await options.load();
  const address = listenAddress(options.listen, config.settings.gateway ?? {});
  const logger = loggerFor(config.settings.gateway ?? {}, options.logTo);
  const ledger = await openLedger({ ...config.ledger, warn: (line) => logger.warn(line) });
  const server = http.createServer({ keepAliveTimeout: KEEP_CONNECTION_MS, keepAlive: true });
  server.setTimeout(SILENT_SOCKET_MS);
  try {
    return await serve(options, { config, address, ledger, server, logger });
  } catch (error) {
    server.close().closeAllConnections();
    await ledger.close();
    throw error;
  }
}
