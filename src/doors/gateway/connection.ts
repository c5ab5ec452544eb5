import type { Logger } from "pino";
import type { GuardCore } from "../../guard/guard.ts";
import type { GuardSession } from "../../guard/session.ts";
import type { ServerTools } from "../../guard/tools/server-tools.ts";
import type { Upstream, UpstreamEvents } from "../../mcp/upstream.ts";
import { messageOf } from "../../text/failure.ts";
import { Relay, type RelayOptions } from "../proxy/relay.ts";
import type { GatewayCaller } from "./caller.ts";
import type { ReloadingGuard } from "./reloading-guard.ts";
import { Rejection, retryAfter } from "./reply.ts";
import type { Route } from "./routes.ts";
import { loggable } from "./telemetry.ts";

export interface ConnectionOptions {
  readonly caller: GatewayCaller;
  readonly guards: ReloadingGuard;
  readonly logger: Logger;
  /** Settles when the connection that this one replaces has closed. Nothing is started before that. */
  readonly slotFree: Promise<void>;
}

export interface ConnectionEvents extends Pick<RelayOptions, "toClient" | "announcesChanges"> {
  /** Sees what goes to the server. */
  readonly onForwarded?: RelayOptions["toServer"];
}

/** What a transport needs of a relay, or of several that act as one. */
export type ClientSide = Pick<Relay, "fromClient" | "schemaFor">;

/** The server side of one session. */
export interface Connection {
  /** Settles when it has gone and all that was open is answered. */
  readonly ended: Promise<void>;
  /** Runs `work` once messages are judged by the policy in force and by this token's groups. */
  use<T>(caller: GatewayCaller, work: (side: ClientSide) => T | Promise<T>): Promise<T>;
  /** Settles when all that is open is answered. Calls that wait for a person are given up. */
  drain(): Promise<void>;
  close(reason: string): Promise<void>;
}

interface GuardBinding {
  readonly guard: GuardCore;
  readonly claimsKey: string;
  readonly registry: ServerTools;
  readonly session: GuardSession;
}

/** One person's connection to one upstream, behind a relay. No two people ever share one. */
export class UpstreamConnection implements Connection {
  readonly ended: Promise<void>;
  readonly #route: Route;
  readonly #options: ConnectionOptions;
  readonly #started: Promise<{ readonly relay: Relay; readonly upstream: Upstream }>;
  #caller: GatewayCaller;
  #bound: GuardBinding | undefined;
  #closedBecause: string | undefined;

  constructor(route: Route, options: ConnectionOptions, events: ConnectionEvents) {
    const { logger } = options;
    this.#route = route;
    this.#caller = options.caller;
    this.#options = options;
    this.#started = this.#start(events).catch((error: unknown) => {
      logger.error({ upstream: route.server.name }, `cannot be used: ${loggable(messageOf(error))}`);
      throw new Rejection(503, `${route.server.name} cannot be used now; the gateway's log says why`, retryAfter(5));
    });
    this.ended = this.#started.then(
      async ({ relay, upstream }) => {
        route.connections.add(this);
        const how = await upstream.ended;
        route.connections.delete(this);
        if (this.#closedBecause === undefined) logger.warn({ upstream: route.server.name }, `the server ${how}`);
        await upstream.close();
        await relay.end(this.#closedBecause ?? `the server ${route.server.name} ${how}`);
      },
      () => {},
    );
  }

  get withheld(): string[] {
    return this.#bound?.registry.withheld ?? [];
  }

  async use<T>(caller: GatewayCaller, work: (side: ClientSide) => T | Promise<T>): Promise<T> {
    const { relay } = await this.#started;
    const known = this.#bound;
    const isCurrent = known?.guard === this.#options.guards.current && known.claimsKey === caller.claimsKey;
    const bound = isCurrent ? known : await this.#bind(caller);
    if (bound !== known || known !== this.#bound) relay.rebind(bound.session, bound.registry);
    this.#bound = bound;
    this.#caller = caller;
    return work(relay);
  }

  drain(): Promise<void> {
    return this.#started.then(({ relay }) => relay.clientLeft()).catch(() => {});
  }

  async close(reason: string): Promise<void> {
    this.#closedBecause ??= reason;
    await this.#started.then(({ upstream }) => upstream.close()).catch(() => {});
    await this.ended;
  }

  async #bind(caller: GatewayCaller): Promise<GuardBinding> {
    const route = this.#route;
    const { guards } = this.#options;
    const guard = guards.current;
    const registry =
      this.#bound?.guard === guard ? this.#bound.registry : guard.registry(route.server, caller.person?.tenant);
    return { guard, registry, claimsKey: caller.claimsKey, session: await guards.session(guard, caller, route) };
  }

  async #start(events: ConnectionEvents): Promise<{ relay: Relay; upstream: Upstream }> {
    const route = this.#route;
    const { caller, logger, slotFree } = this.#options;
    const fields = { upstream: route.server.name, subject: caller.person?.subject, tenant: caller.person?.tenant };
    await slotFree;
    this.#bound = await this.#bind(caller);
    const receive: UpstreamEvents["receive"] = (incoming, relatedTo) => relay.fromServer(incoming, relatedTo);
    const { session, registry } = this.#bound;
    const log = (line: string): void =>
      logger.info({ ...fields, line: loggable(session.mask(line)) }, "the server wrote");
    const upstream = await route.open({ receive, log }, () => this.#caller);
    const relay = new Relay({
      ...events,
      session,
      registry,
      shared: caller.person !== undefined,
      conceal: caller.person && ((text): string => this.#options.guards.conceal(text)),
      toServer: (message): void => {
        events.onForwarded?.(message);
        upstream.send(message);
      },
      log: (line): void => logger.warn(fields, loggable(line)),
    });
    return { relay, upstream };
  }
}
