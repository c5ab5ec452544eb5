import fs from "node:fs";
import path from "node:path";
import { PACKAGE_REGISTRIES } from "../knowledge/endpoints.ts";
import type { Machine } from "../knowledge/paths.ts";
import { configuresGuard, runsLater } from "../knowledge/runs-later.ts";
import type { FullLaunch, Launch } from "../process/start.ts";
import { isWithin } from "../text/within.ts";
import { shellWord } from "../text/words.ts";
import type { Observer } from "./activity.ts";
import { backEnd } from "./back-end.ts";
import { dotfilesOf } from "./dotfiles.ts";
import { environmentFor, loginHosts, loginPaths, loginsIn } from "./environment.ts";
import type { CommandGrant } from "./grant.ts";
import { commandMounts, createIfMissing, isAlwaysOpen, temporaryFolders } from "./mounts.ts";
import { userProxyIn } from "./network/dial.ts";
import { type Egress, openEgress } from "./network/egress.ts";
import type { ProxyOptions } from "./network/proxy.ts";
import { SharedNetwork } from "./network/shared-network.ts";
import { bundlesIn, createTrust, type Trust } from "./network/trust.ts";
import { type Mount, orMissing, realPathOf, statOf } from "./profile.ts";
import { ProtectedFiles } from "./protected-files.ts";
import { WorkFolder } from "./work-folder.ts";

/** A command that is about to be started. */
export interface Command extends FullLaunch {
  readonly home: string;
  /** Whether it starts background jobs or looks for them. */
  readonly sharesProcesses: boolean;
  readonly terminal: string | undefined;
}

export interface Sandbox {
  /** Starts the command, confined. */
  readonly launch: Launch;
  readonly mounts: readonly Mount[];
  /** Call it once the command has exited. The proxy and the watch on files last as long as its background jobs do. */
  end(): void;
}

interface Running {
  readonly network: SharedNetwork | undefined;
  readonly trees: readonly ProtectedFiles[];
  readonly release: () => void;
  exited: boolean;
}

const OWN_PROGRAMS = "/run/toolfence/bin";
const TICK_MS = 100;
const IDLE_NETWORK_MS = 10 * 60_000;
/** A look at a large tree is slow, so it is repeated only after this many times as long as it took. */
const SWEEP_PAUSE_FACTOR = 50;
const LEAST_SWEEP_PAUSE_MS = 500;

/** A host's sandbox that has cut the network off lets no new one be set up, and needs none. */
function noNetwork(): "none" | "open" {
  const interfaces = orMissing(() => fs.readFileSync("/proc/net/dev", "latin1").match(/^ *\w+(?=:)/gm));
  return interfaces?.join().trim() === "lo" ? "open" : "none";
}

function obtain<Value>(kept: Map<string, Value>, key: string, make: () => Value): Value {
  const value = kept.get(key) ?? make();
  kept.set(key, value);
  return value;
}

/** Confines agents' commands, and keeps what is costly to make from one to the next. */
export class Sandboxes {
  readonly #work: WorkFolder | undefined;
  readonly #ownCaches: string | undefined;
  readonly #networks = new Map<string, Promise<SharedNetwork>>();
  readonly #ready = new Map<string, SharedNetwork>();
  readonly #trusts = new Map<string, Promise<Trust>>();
  readonly #trees = new Map<string, ProtectedFiles>();
  readonly #running = new Set<Running>();
  #timer: NodeJS.Timeout | undefined;
  #nextSweep = 0;

  /** With no `folder` to work in, as inside a host's own sandbox, commands get no network. */
  constructor(folder: string | undefined) {
    this.#work = folder === undefined ? undefined : new WorkFolder(folder);
    this.#ownCaches = folder && path.join(folder, "caches");
    if (this.#ownCaches) fs.mkdirSync(this.#ownCaches, { recursive: true });
  }

  /** Whether any command or background job is running. */
  get busy(): boolean {
    return this.#running.size > 0;
  }

  async open(grant: CommandGrant, command: Command, observer: Observer): Promise<Sandbox> {
    const wrap = backEnd();
    const home = realPathOf(command.home) ?? command.home;
    const machine: Machine = { home, platform: process.platform, env: command.env, systemRoot: "/" };
    const dotfiles = dotfilesOf(machine, this.#work);
    const { send, fetch, configured = [] } = grant.hosts;
    const usual = [...PACKAGE_REGISTRIES, ...dotfiles.registries];
    const logins = loginsIn(grant, machine);
    const rules = {
      send: [...send, ...logins.flatMap((login) => loginHosts(login, machine))],
      fetch: [...fetch, ...usual],
      configured: [...configured, ...usual],
    };
    const { network, egress, trust } = await this.#connect(grant.project, command.env, { rules, observer });
    const { trees, readOnly, endWatches } = this.#watchFiles(grant, machine, observer);
    const running: Running = {
      network,
      trees,
      exited: false,
      release: (): void => {
        if (!this.#running.delete(running)) return;
        endWatches();
        egress?.close();
        void network?.loopback.release();
      },
    };
    this.#running.add(running);
    this.#schedule();
    try {
      const homeLink: Mount[] = home === command.home ? [] : [{ path: command.home, access: "link", source: home }];
      const mounts = commandMounts(grant, {
        machine,
        readOnly,
        ownCaches: this.#ownCaches,
        supplied: [
          ...homeLink,
          ...dotfiles.mounts,
          ...this.#ownCommand(grant),
          ...(egress?.mounts ?? []),
          ...(trust ? [trust.mount] : []),
        ],
        loginPaths: logins.flatMap((login) => loginPaths(login, machine)),
      });
      const env = {
        ...environmentFor(grant, logins, command.env),
        ...egress?.env,
        ...trust?.env,
        PATH: `${command.env.PATH ?? "/usr/bin:/bin"}:${OWN_PROGRAMS}`,
      };
      const sharesProcesses = command.sharesProcesses && network !== undefined;
      const profile = {
        mounts,
        network: egress ? "proxied" : noNetwork(),
        sharesProcesses,
        terminal: command.terminal,
      } as const;
      const confined = wrap({ command: command.command, args: command.args, cwd: command.cwd, env }, profile);
      const end = (): void => {
        running.exited = true;
        if (sharesProcesses && network.namespaces.hasProcesses()) this.#sweep([running]);
        else running.release();
      };
      return { launch: network?.namespaces.enter(confined, true) ?? confined, mounts, end };
    } catch (error) {
      running.release();
      throw error;
    }
  }

  /** For files that the agent's own tools have just written, so that a command which is still running is not blamed. */
  accept(files: readonly string[]): void {
    for (const [root, tree] of this.#trees) if (files.some((file) => isWithin(file, root))) tree.accept(files);
  }

  /** Ends every command and background job. */
  close(): void {
    clearTimeout(this.#timer);
    for (const network of this.#ready.values()) network.close();
    for (const running of this.#running) running.release();
    this.#work?.remove();
  }

  /** The agent is told to ask with `toolfence exec`, so that must be found however Toolfence was installed. */
  #ownCommand({ guardCode }: CommandGrant): Mount[] {
    const words = [process.execPath, path.join(guardCode, "toolfence.cjs")].map(shellWord).join(" ");
    const source = this.#work?.file(`#!/bin/sh\nexec ${words} "$@"\n`);
    return source ? [{ path: `${OWN_PROGRAMS}/toolfence`, access: "read", source }] : [];
  }

  async #connect(
    project: string,
    env: NodeJS.ProcessEnv,
    given: Pick<ProxyOptions, "rules" | "observer">,
  ): Promise<{ network?: SharedNetwork; egress?: Egress; trust?: Trust }> {
    const work = this.#work;
    if (!work) return {};
    const bundles = bundlesIn(env);
    const trust = await obtain(this.#trusts, bundles.join(), () => createTrust(bundles, work));
    const options = { ...given, userProxy: userProxyIn(env), inspection: trust.inspection };
    if (process.platform !== "linux") return { egress: await openEgress(options, undefined), trust };
    const key = JSON.stringify([project, options.rules, options.userProxy]);
    if (this.#ready.get(key)?.namespaces.alive === false) this.#drop(key);
    const network = await obtain(this.#networks, key, () => SharedNetwork.create(options, work)).catch(
      (error: unknown) => {
        this.#networks.delete(key);
        throw error;
      },
    );
    this.#ready.set(key, network);
    // A server in another network reaches this one by way of the machine's, so those go first.
    await Promise.all(
      [...this.#ready.values()].map((other) => other !== network && other.inUse && other.loopback.update()),
    );
    const [egress] = await Promise.all([network.join(options), network.loopback.update()]);
    return { network, egress, trust };
  }

  #watchFiles(
    grant: CommandGrant,
    machine: Machine,
    observer: Observer,
  ): { trees: ProtectedFiles[]; readOnly: string[]; endWatches(): void } {
    const isGuarded = (file: string): boolean => grant.guardPaths.some((guarded) => isWithin(file, guarded));
    const opened = [...grant.write, ...grant.delete].filter((file) => {
      const root = grant.roots
        .filter((one) => isWithin(file, one))
        .sort()
        .at(-1);
      const name = path.relative(root ?? "/", file);
      return runsLater(name) || configuresGuard(name);
    });
    const temporary = temporaryFolders(machine);
    const outside = grant.fullyKnown
      ? []
      : grant.write.filter((file) => !isAlwaysOpen(file, grant, machine) && !isGuarded(file));
    for (const file of outside) createIfMissing(file);
    const folders = [...grant.roots.filter((root) => !temporary.includes(root)), ...outside];
    const trees = folders
      .filter((folder) => statOf(folder)?.isDirectory())
      .map((folder) => obtain(this.#trees, folder, () => new ProtectedFiles(folder)));
    const watches = trees.map((tree) => tree.watch(grant, opened, observer));
    const readOnly = watches.flatMap((watch) => watch.readOnly);
    for (const file of grant.write) if (readOnly.some((folder) => isWithin(file, folder))) createIfMissing(file);
    const endWatches = (): void => {
      for (const watch of watches) watch.end();
    };
    return { trees, readOnly, endWatches };
  }

  #sweep(commands: Iterable<Running>): void {
    const started = Date.now();
    for (const tree of new Set([...commands].flatMap(({ trees }) => trees))) tree.sweep();
    this.#nextSweep = Date.now() + Math.max(LEAST_SWEEP_PAUSE_MS, (Date.now() - started) * SWEEP_PAUSE_FACTOR);
  }

  #drop(key: string): void {
    this.#ready.get(key)?.close();
    this.#ready.delete(key);
    this.#networks.delete(key);
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    if (this.#running.size + this.#ready.size === 0) return;
    this.#timer = setTimeout(() => this.#tick(), this.busy ? TICK_MS : IDLE_NETWORK_MS).unref();
  }

  #tick(): void {
    for (const running of this.#running)
      if (running.exited && !running.network?.namespaces.hasProcesses()) running.release();
    for (const [key, network] of this.#ready) {
      if (network.idleFor >= IDLE_NETWORK_MS) this.#drop(key);
      else if (network.inUse) network.loopback.poll();
    }
    if (Date.now() >= this.#nextSweep) this.#sweep(this.#running);
    this.#schedule();
  }
}
