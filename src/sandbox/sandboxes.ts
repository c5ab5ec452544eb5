import fs from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { PACKAGE_REGISTRIES } from "../knowledge/endpoints.ts";
import type { Machine } from "../knowledge/paths.ts";
import type { FullLaunch, Launch } from "../process/start.ts";
import { Failure, orAbsent } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";
import { backEnd } from "./back-end.ts";
import type { Observer, SandboxView } from "./blocks.ts";
import { type CommandGrant, pathFolders, temporaryFolders, unlessShadowed } from "./grant.ts";
import { grantedLogins } from "./logins.ts";
import { commandMounts, seesMoreThanItNames } from "./mounts.ts";
import type { Namespaces } from "./network/namespaces.ts";
import { IDLE_NETWORK_MS, Networks } from "./network/networks.ts";
import type { HostRules } from "./network/rules.ts";
import { type Mount, realPathOf } from "./profile.ts";
import { ProtectedTrees } from "./protected-trees.ts";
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
  readonly view: SandboxView;
  /**
   * Call it once the command has exited, or its launcher was killed. The proxy and the watch on files last as long as
   * its processes may.
   */
  end(seenToExit: boolean): void;
}

interface Running {
  readonly namespaces: Namespaces | undefined;
  readonly release: () => void;
  exited: boolean;
}

/** Long enough for a launcher to start, and too short for a person to answer a question and log in somewhere. */
const SURVEY_KEPT_MS = 300;
const POLL_MS = 100;
const LINKS_STAY_ON =
  "symbolic links cannot be turned off here, and one could lead a program to the login or folder that another on this line gets; run them as separate commands";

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

/** Where an earlier command can have planted a link. A folder that holds the home folder needs the links there. */
function plantableFolders({ roots }: CommandGrant, machine: Machine, { caches }: Survey): string[] {
  const written = caches.flatMap(({ access, path: folder, source }) => (access === "write" ? (source ?? folder) : []));
  return [...new Set([...temporaryFolders(machine), ...roots, ...written])]
    .filter((folder) => fs.existsSync(folder) && !isWithin(machine.home, folder))
    .sort();
}

/** Confines agents' commands, and keeps what is costly to make from one to the next. */
export class Sandboxes {
  readonly trees = new ProtectedTrees();
  readonly #work: WorkFolder | undefined;
  readonly #networks: Networks | undefined;
  readonly #running = new Set<Running>();
  #timer: NodeJS.Timeout | undefined;
  /** The last command's environment is the best guess for the next one's. */
  #lastMachine: Machine | undefined;
  #early: { readonly machine: Machine; readonly survey: Survey; readonly at: number } | undefined;

  /** With no `folder` to work in, as inside a host's own sandbox, commands get no network. */
  constructor(folder: string | undefined) {
    this.#work = folder === undefined ? undefined : new WorkFolder(folder);
    this.#networks = this.#work && new Networks(this.#work);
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
      const { cwd, terminal } = command;
      const home = realPathOf(command.home) ?? command.home;
      const machine: Machine = { home, platform: process.platform, env: command.env, systemRoot: "/" };
      const survey = this.#surveyOf(machine);
      const searchPath = pathFolders(granted, machine, cwd);
      const earned = unlessShadowed(granted, command.line ?? "", searchPath.open);
      const grant = { ...earned, read: [...earned.read, ...(command.hostReads ?? [])] };
      const logins = grantedLogins(grant, machine, this.#work);
      releases.push(logins.removeCopies);

      const followsLinks = !seesMoreThanItNames(grant, machine, survey);
      const route = await this.#networks?.connect({
        // A job could signal another command into opening its debugger, so those with other logins are kept apart.
        group: [grant.project, logins.paths, grant.logins, grant.variables],
        withoutLinks: followsLinks ? [] : plantableFolders(grant, machine, survey),
        rules: withUsualHosts(grant.hosts, logins.hosts, survey.registries),
        env: command.env,
        observer,
      });
      if (route) releases.push(route.close);
      if (!followsLinks && grant.mayFollowLinks && !route?.namespaces?.linksAreOff) throw new Failure(LINKS_STAY_ON);
      const { end: endWatch, ...protection } = this.trees.watch(grant, machine, observer);
      releases.push(endWatch);

      const homeLink: Mount[] = home === command.home ? [] : [{ path: command.home, access: "link", source: home }];
      const mounts = commandMounts(grant, {
        ...protection,
        machine,
        survey,
        supplied: [homeLink, survey.dotfiles, logins.copies, route?.mounts ?? []].flat(),
        loginPaths: logins.paths,
        searchPath,
      });
      const env = { ...logins.env, ...route?.env };
      const namespaces = route?.namespaces;
      const sharesProcesses = command.sharesProcesses && namespaces !== undefined;
      const confined = backEnd()(
        { command: command.command, args: command.args, cwd, env },
        { mounts, network: route ? "proxied" : noNetwork(), sharesProcesses, terminal },
      );

      const running: Running = { namespaces, release, exited: false };
      this.#running.add(running);
      releases.push(() => this.#running.delete(running));
      this.#schedule();
      const end = (seenToExit: boolean): void => {
        running.exited = true;
        if ((sharesProcesses || !seenToExit) && namespaces?.hasProcesses()) this.trees.sweep();
        else release();
      };
      return {
        launch: namespaces?.enter(confined, true) ?? confined,
        view: { cwd, machine, mounts, followsLinks },
        end,
      };
    } catch (error) {
      release();
      throw error;
    }
  }

  /** Looks at the machine and its servers while a command's launcher is still starting. */
  expectCommand(): void {
    const machine = this.#lastMachine;
    this.#networks?.prepare();
    this.#early =
      machine && orAbsent(() => ({ machine, at: performance.now(), survey: surveyOf(machine, this.#work) }));
  }

  /** Ends every command and background job. */
  close(): void {
    clearTimeout(this.#timer);
    this.#networks?.close();
    for (const running of this.#running) running.release();
    this.#work?.remove();
  }

  #surveyOf(machine: Machine): Survey {
    const early = this.#early;
    this.#early = undefined;
    this.#lastMachine = machine;
    const isFresh = early && performance.now() - early.at < SURVEY_KEPT_MS && isDeepStrictEqual(early.machine, machine);
    return isFresh ? early.survey : surveyOf(machine, this.#work);
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    if (!this.busy && this.#networks?.isEmpty !== false) return;
    this.#timer = setTimeout(() => this.#poll(), this.busy ? POLL_MS : IDLE_NETWORK_MS).unref();
  }

  #poll(): void {
    for (const running of this.#running) if (running.exited && !running.namespaces?.hasProcesses()) running.release();
    this.#networks?.poll();
    this.trees.sweepIfDue();
    this.#schedule();
  }
}
