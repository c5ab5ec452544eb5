import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { PACKAGE_REGISTRIES } from "../knowledge/endpoints.ts";
import type { Machine } from "../knowledge/paths.ts";
import { configuresGuard, runsLater } from "../knowledge/runs-later.ts";
import type { FullLaunch, Launch } from "../process/start.ts";
import { orAbsent } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";
import { shellWord } from "../text/words.ts";
import type { Observer } from "./activity.ts";
import { backEnd } from "./back-end.ts";
import { type CommandGrant, isAlwaysOpen, pathFolders, temporaryFolders, unlessShadowed } from "./grant.ts";
import { grantedLogins } from "./logins.ts";
import { commandMounts, createIfMissing } from "./mounts.ts";
import { userProxyIn } from "./network/dial.ts";
import { type Egress, openEgress } from "./network/egress.ts";
import type { ProxyOptions } from "./network/proxy.ts";
import type { HostRules } from "./network/rules.ts";
import { SharedNetwork } from "./network/shared-network.ts";
import { bundlesIn, createTrust, type Trust } from "./network/trust.ts";
import { type Mount, type Profile, realPathOf, statOf } from "./profile.ts";
import { ProtectedFiles } from "./protected-files.ts";
import { type Survey, surveyOf } from "./survey.ts";
import { WorkFolder } from "./work-folder.ts";

/** A command that is about to be started. */
export interface Command extends FullLaunch {
  readonly home: string;
  /** As the agent typed it. */
  readonly line?: string;
  /** What its host's own wrapping of it reads. */
  readonly hostReads?: readonly string[];
  /** Whether it starts background jobs or looks for them. */
  readonly sharesProcesses: boolean;
  readonly terminal: string | undefined;
}

export interface Sandbox {
  /** Starts the command, confined. */
  readonly launch: Launch;
  readonly mounts: readonly Mount[];
  /**
   * Call it once the command has exited, or its launcher was killed. The proxy and the watch on files last as long as
   * its processes may.
   */
  end(seenToExit: boolean): void;
}

interface Running {
  readonly network: SharedNetwork | undefined;
  readonly trees: readonly ProtectedFiles[];
  readonly release: () => void;
  exited: boolean;
}

const OWN_PROGRAMS = "/run/toolfence/bin";
/** Long enough for a launcher to start, and too short for a person to answer a question and log in somewhere. */
const SURVEY_KEPT_MS = 300;
const TICK_MS = 100;
const IDLE_NETWORK_MS = 10 * 60_000;
/** A look at a large tree is slow, so it is repeated only after this many times as long as it took. */
const SWEEP_PAUSE_FACTOR = 50;
const LEAST_SWEEP_PAUSE_MS = 500;

/** A host's sandbox that has cut the network off lets no new one be set up, and needs none. */
function noNetwork(): "none" | "open" {
  const interfaces = orAbsent(() => fs.readFileSync("/proc/net/dev", "latin1").match(/^ *\w+(?=:)/gm));
  return interfaces?.join().trim() === "lo" ? "open" : "none";
}

function withUsualHosts(given: HostRules, ofLogins: readonly string[], usersRegistries: readonly string[]): HostRules {
  const registries = [...PACKAGE_REGISTRIES, ...usersRegistries];
  return {
    send: [...given.send, ...ofLogins],
    fetch: [...given.fetch, ...registries],
    configured: [...(given.configured ?? []), ...registries],
  };
}

const trusting = ({ env, mounts, close }: Egress, trust: Trust): Egress => ({
  env: { ...env, ...trust.env },
  mounts: [...mounts, trust.mount],
  close,
});

function obtain<Value>(kept: Map<string, Value>, key: string, make: () => Value): Value {
  const value = kept.get(key) ?? make();
  kept.set(key, value);
  return value;
}

/** Confines agents' commands, and keeps what is costly to make from one to the next. */
export class Sandboxes {
  readonly #work: WorkFolder | undefined;
  readonly #networks = new Map<string, Promise<SharedNetwork>>();
  readonly #ready = new Map<string, SharedNetwork>();
  readonly #trusts = new Map<string, Promise<Trust>>();
  readonly #trees = new Map<string, ProtectedFiles>();
  readonly #running = new Set<Running>();
  #timer: NodeJS.Timeout | undefined;
  #nextSweep = 0;
  /** Where the last command ran, which is the best guess for the next. */
  #last: { readonly machine: Machine; readonly network: SharedNetwork | undefined } | undefined;
  #early: { readonly machine: Machine; readonly survey: Survey; readonly at: number } | undefined;

  /** With no `folder` to work in, as inside a host's own sandbox, commands get no network. */
  constructor(folder: string | undefined) {
    this.#work = folder === undefined ? undefined : new WorkFolder(folder);
  }

  /** Whether any command or background job is running. */
  get busy(): boolean {
    return this.#running.size > 0;
  }

  async open(granted: CommandGrant, command: Command, observer: Observer): Promise<Sandbox> {
    const releases: (() => void)[] = [];
    const release = (): void => {
      for (const step of releases.splice(0)) step();
    };
    try {
      const home = realPathOf(command.home) ?? command.home;
      const machine: Machine = { home, platform: process.platform, env: command.env, systemRoot: "/" };
      const folders = pathFolders(granted, machine, command.cwd);
      const earned = unlessShadowed(granted, command.line ?? "", folders.open);
      const grant = { ...earned, read: [...earned.read, ...(command.hostReads ?? [])] };
      const survey = this.#surveyOf(machine);
      const logins = grantedLogins(grant, machine, this.#work);
      releases.push(logins.removeCopies);
      const rules = withUsualHosts(grant.hosts, logins.hosts, survey.registries);
      // A job could signal a neighbour into opening its debugger, so only commands with the same logins are neighbours.
      const neighbours = [grant.project, logins.paths, grant.logins, grant.variables];
      const route = await this.#connect(neighbours, command.env, { rules, observer });
      if (route) releases.push(route.close);
      const { trees, readOnly, endWatches } = this.#watchFiles(grant, machine, observer);
      releases.push(endWatches);

      const homeLink: Mount[] = home === command.home ? [] : [{ path: command.home, access: "link", source: home }];
      const supplied = [homeLink, survey.dotfiles, logins.copies, this.#ownCommand(grant), route?.mounts ?? []].flat();
      const mounts = commandMounts(grant, {
        machine,
        readOnly,
        supplied,
        survey,
        loginPaths: logins.paths,
        searchPath: folders.fixed,
      });
      const env = { ...logins.env, ...route?.env, PATH: `${command.env.PATH ?? "/usr/bin:/bin"}:${OWN_PROGRAMS}` };
      const network = route?.network;
      const sharesProcesses = command.sharesProcesses && network !== undefined;
      const profile: Profile = {
        mounts,
        network: route ? "proxied" : noNetwork(),
        sharesProcesses,
        terminal: command.terminal,
      };
      const confined = backEnd()({ command: command.command, args: command.args, cwd: command.cwd, env }, profile);

      const running: Running = { network, trees, release, exited: false };
      this.#running.add(running);
      releases.push(() => this.#running.delete(running));
      this.#last = { machine, network };
      this.#schedule();
      const end = (seenToExit: boolean): void => {
        running.exited = true;
        if ((sharesProcesses || !seenToExit) && network?.namespaces.hasProcesses()) this.#sweep([running]);
        else release();
      };
      return { launch: network?.namespaces.enter(confined, true) ?? confined, mounts, end };
    } catch (error) {
      release();
      throw error;
    }
  }

  /** Looks at the machine and its servers while a command's launcher is still starting. */
  expectCommand(): void {
    if (!this.#last) return;
    const { machine, network } = this.#last;
    if (network?.namespaces.alive) void network.loopback.update();
    this.#early = orAbsent(() => ({ machine, at: performance.now(), survey: surveyOf(machine, this.#work) }));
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

  #surveyOf(machine: Machine): Survey {
    const early = this.#early;
    this.#early = undefined;
    const isFresh = early && performance.now() - early.at < SURVEY_KEPT_MS && isDeepStrictEqual(early.machine, machine);
    return isFresh ? early.survey : surveyOf(machine, this.#work);
  }

  /** The agent is told to ask with `toolfence exec`, so that must be found however Toolfence was installed. */
  #ownCommand({ guardCode }: CommandGrant): Mount[] {
    const words = [process.execPath, path.join(guardCode, "toolfence.cjs")].map(shellWord).join(" ");
    const source = this.#work?.file(`#!/bin/sh\nexec ${words} "$@"\n`);
    return source ? [{ path: `${OWN_PROGRAMS}/toolfence`, access: "read", source }] : [];
  }

  async #connect(
    neighbours: unknown,
    env: NodeJS.ProcessEnv,
    given: Pick<ProxyOptions, "rules" | "observer">,
  ): Promise<(Egress & { readonly network?: SharedNetwork }) | undefined> {
    const work = this.#work;
    if (!work) return undefined;
    const bundles = bundlesIn(env);
    const trust = await obtain(this.#trusts, bundles.join(), () => createTrust(bundles, work));
    const options = { ...given, userProxy: userProxyIn(env), inspection: trust.inspection };
    if (process.platform !== "linux") return trusting(await openEgress(options, undefined), trust);
    const key = JSON.stringify([neighbours, options.rules, options.userProxy]);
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
      [...this.#ready.values()].map((other) => other !== network && other.inUse && other.loopback.poll()),
    );
    await network.loopback.poll();
    const egress = await network.join(options);
    return { ...trusting(egress, trust), network };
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
      else if (network.inUse) void network.loopback.poll();
    }
    if (Date.now() >= this.#nextSweep) this.#sweep(this.#running);
    this.#schedule();
  }
}
