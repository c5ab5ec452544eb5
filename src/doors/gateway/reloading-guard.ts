import fs from "node:fs";
import path from "node:path";
import type { Logger } from "pino";
import type { Config } from "../../config/config.ts";
import { GuardCore, localProxySession } from "../../guard/guard.ts";
import type { GuardSession } from "../../guard/session.ts";
import { rulesForOtherServers } from "../../guard/tools/config-warnings.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { COVERAGE } from "../../lineage/session.ts";
import { LOCK_NAME } from "../../registry/file.ts";
import { messageOf } from "../../text/failure.ts";
import type { GatewayCaller } from "./caller.ts";
import type { Route } from "./routes.ts";
import { loggable } from "./telemetry.ts";

interface ReloadOptions {
  readonly load: () => Promise<Config>;
  readonly ledger: Ledger;
  readonly routes: readonly Route[];
  readonly logger: Logger;
  /** Set where a console takes the questions. */
  readonly approvers: { readonly page: string; readonly role: string } | undefined;
  readonly onReload: (ok: boolean) => void;
}

const POLL_MS = 1000;

function fingerprint(config: Config): string {
  const locks = [config.file, config.managed?.base.file].map((file) => {
    const lock = file && fs.statSync(path.join(path.dirname(file), LOCK_NAME), { throwIfNoEntry: false });
    return lock && [lock.mtimeMs, lock.size];
  });
  return JSON.stringify([config, locks]);
}

const fixedAtStart = ({ settings, ledger }: Config): string =>
  JSON.stringify([settings.gateway, settings.audit, ledger]);

async function openGuard(config: Config, { ledger, routes, logger }: ReloadOptions): Promise<GuardCore> {
  // A lock that disagrees with an upstream's command shows here, before the policy is on record as in force.
  const trial = await GuardCore.open({ config, ledger, dry: true });
  for (const { server } of routes) trial.registry(server);
  const servers = routes.map(({ server }) => server.name);
  for (const line of rulesForOtherServers(config, trial.policies.own, servers)) logger.warn(line);
  return GuardCore.open({ config, ledger, log: (line): void => logger.warn(line) });
}

/** The guard in force. A change to the config, a policy or the lock replaces it, unless that change is faulty. */
export class ReloadingGuard {
  current: GuardCore;
  readonly #options: ReloadOptions;
  readonly #started: string;
  #inForce: string;
  #lastSeen: string | undefined;
  #lastFault: string | undefined;
  /** Polls run one at a time. */
  #polling = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;

  private constructor(guard: GuardCore, options: ReloadOptions) {
    this.current = guard;
    this.#options = options;
    this.#started = fixedAtStart(guard.config);
    this.#inForce = fingerprint(guard.config);
    this.#timer = setTimeout(() => this.#queue(false).then(() => this.#timer?.refresh()), POLL_MS).unref();
  }

  static async open(config: Config, options: ReloadOptions): Promise<ReloadingGuard> {
    return new ReloadingGuard(await openGuard(config, options), options);
  }

  session(guard: GuardCore, { person }: GatewayCaller, { server, serverValues }: Route): Promise<GuardSession> {
    if (!person) return guard.session({ ...localProxySession(server.folder, server.launch), serverValues });
    const { approvers } = this.#options;
    return guard.session({
      ...person,
      door: "gateway",
      serverValues,
      id: `subject ${person.subject}`,
      coverage: COVERAGE.proxy,
      daily: true,
      approvers: approvers && { page: approvers.page, includeCaller: person.groups.includes(approvers.role) },
    });
  }

  /** A message for a remote caller, without the folders of the operator's files or the ledger's address. */
  conceal(text: string): string {
    const { config } = this.current;
    const files = [config.file, config.managed?.base.file, ...config.policies.map(({ name }) => name)];
    const short = files.reduce<string>(
      (rest, file) => (file ? rest.replaceAll(file, path.basename(file)) : rest),
      text,
    );
    // The driver's reason goes too, since it often repeats the address.
    const outage = short.indexOf(`the ledger at ${this.#options.ledger.place} `);
    if (outage < 0) return short;
    this.#options.logger.warn(loggable(text));
    return `${short.slice(0, outage)}the ledger cannot be used now; the gateway's log says why`;
  }

  reload(): Promise<void> {
    return this.#queue(true);
  }

  async stop(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    await this.#polling;
  }

  #queue(forced: boolean): Promise<void> {
    this.#polling = this.#polling.then(() => this.#poll(forced));
    return this.#polling;
  }

  async #poll(forced: boolean): Promise<void> {
    const { load, logger, onReload } = this.#options;
    try {
      const config = await load();
      const seen = fingerprint(config);
      // A half-written file can be valid and allow more, so a change counts only once two polls in a row have seen it.
      const isSettled = seen === this.#lastSeen;
      this.#lastSeen = seen;
      if (!forced && (!isSettled || (seen === this.#inForce && !this.#lastFault))) return;
      this.current = await openGuard(config, this.#options);
      this.#inForce = seen;
      this.#lastFault = undefined;
      onReload(true);
      logger.info({ policy: this.current.policies.version }, "reloaded");
      if (fixedAtStart(config) !== this.#started)
        logger.warn("changes to [gateway], [ledger] and [audit] need a restart");
    } catch (error) {
      const fault = loggable(messageOf(error));
      if (forced || fault !== this.#lastFault)
        logger.error({ policy: this.current.policies.version }, `not reloaded, the last good version stays: ${fault}`);
      this.#lastFault = fault;
      onReload(false);
    }
  }
}
