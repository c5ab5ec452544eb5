import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { thisMachine } from "../../config/locations.ts";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { resolveTemplate } from "../../knowledge/paths.ts";
import type { Activity } from "../../ledger/api/records.ts";
import type { FullLaunch } from "../../process/start.ts";
import { bashPath } from "../../sandbox/back-end.ts";
import {
  adviceOn,
  type Block,
  blocksShownIn,
  explainBlock,
  type Observer,
  type SandboxView,
} from "../../sandbox/blocks.ts";
import type { CommandGrant } from "../../sandbox/grant.ts";
import { canNest } from "../../sandbox/probe.ts";
import { realPathOf } from "../../sandbox/profile.ts";
import { Sandboxes } from "../../sandbox/sandboxes.ts";
import { Failure } from "../../text/failure.ts";
import { shellWord } from "../../text/words.ts";
import { readLauncherArgument } from "./launcher.ts";
import { type ExecRequest, type Execution, IN_SANDBOX, unconfined } from "./protocol.ts";
import { readTicket } from "./tickets.ts";

/** Past these, a command's hosts and blocks are neither told nor recorded. */
const MOST_NOTED = 100;
const MOST_TOLD = 5;
// These are no security decisions: such a line is confined like any other, and only its processes outlive it or see others.
export const STARTS_JOBS = /(?<![&|<>])&(?![&>])|(?:^|[\s;|&(/])(?:nohup|setsid|disown|pg_ctl|--daemonize)(?=\s|$)/;
const LOOKS_FOR_JOBS = /(?:^|[\s;|&(/])(?:ps|pgrep|pidof|kill|pkill|killall|lsof|fuser|top)(?=\s|$)/;

const GIT_ALONE =
  "Git may change such files only on a line that runs no other code, so run it on its own. If it has already switched commits, `git status` shows the files that are still to be restored or removed.";

/** What one command did at the sandbox's edge. Each thing goes on record at once, and is told to the agent once. */
export class CommandReport implements Observer {
  readonly #record: (activity: Activity) => Promise<unknown>;
  readonly #seen = new Set<string>();
  readonly #untold: Block[] = [];
  #recorded: Promise<unknown> = Promise.resolve();
  #view: SandboxView | undefined;
  #checksOut = false;

  constructor(record: (activity: Activity) => Promise<unknown>) {
    this.#record = record;
  }

  started(view: SandboxView, { checksOut, onlyGit }: CommandGrant): void {
    this.#view = view;
    this.#checksOut = checksOut && !onlyGit;
  }

  contacted(host: string): void {
    this.#note(`contacted ${host}`, { contacted: [host] });
  }

  blocked(block: Block): void {
    if (this.#note(`${block.kind} ${block.target}`, { blocked: [block] })) this.#untold.push(block);
  }

  exited(exitCode: number): void {
    if (exitCode !== 0) this.#note("exited", { exitCode });
  }

  /** The sentences that the agent has not had yet, also about what this output of the command shows. */
  async notices(output: string): Promise<string[]> {
    if (!this.#view) return [];
    for (const block of blocksShownIn(output, this.#view)) this.blocked(block);
    await this.#recorded;
    const blocks = this.#untold.splice(0);
    const stoppedGit = this.#checksOut && blocks.some(({ kind }) => kind === "write");
    const advice = [...adviceOn(output, this.#view), ...(stoppedGit ? [GIT_ALONE] : [])];
    return [...blocks.slice(0, MOST_TOLD).map(explainBlock), ...advice.filter((told) => !output.includes(told))];
  }

  #note(key: string, activity: Activity): boolean {
    if (this.#seen.has(key) || this.#seen.size >= MOST_NOTED) return false;
    this.#seen.add(key);
    this.#recorded = this.#recorded.then(() => this.#record(activity)).catch(() => {});
    return true;
  }
}

/**
 * The agent is told to ask with `toolfence exec`, so that must be found however Toolfence was installed. A folder on
 * the PATH would not do, since Claude Code's line sets the PATH anew.
 */
function withOwnCommand(line: string): string {
  if (!line.includes("toolfence")) return line;
  const words = [process.execPath, fs.realpathSync(process.argv[1] as string)];
  return `toolfence() { ${words.map(shellWord).join(" ")} "$@"; }; ${line}`;
}

/** How a host would have run this line itself. */
export function shellLaunch(line: string, { env, invocation }: ExecRequest, host: HookedHost): FullLaunch {
  const users = host.hook.sandbox?.usesLoginShell && /\/(?:ba|z)sh$/.test(env.SHELL ?? "") ? env.SHELL : undefined;
  return { command: users ?? bashPath(), args: ["-c", withOwnCommand(line)], cwd: invocation.cwd, env };
}

/** What the host's own wrapping of a command reads, such as its snapshot of the user's shell. */
function readByHost(host: HookedHost, env: NodeJS.ProcessEnv): string[] {
  const machine = { ...thisMachine(), env };
  const { reads = [], programVariable = "" } = host.hook.sandbox ?? {};
  const files = [...reads.map((template) => resolveTemplate(template, machine, host.movedBy)), env[programVariable]];
  return files.flatMap((file) => (file && path.isAbsolute(file) && realPathOf(file)) || []);
}

export interface Confined {
  readonly launch: FullLaunch;
  readonly grant: CommandGrant;
  /** As the agent typed it. */
  readonly command: string;
  readonly host: HookedHost;
  readonly terminal: string | undefined;
  readonly report: CommandReport;
}

export async function confined(sandboxes: Sandboxes, what: Confined): Promise<Execution> {
  const { launch, grant, command: line, host, terminal, report } = what;
  const startsJobs = STARTS_JOBS.test(line);
  const sharesProcesses = startsJobs || LOOKS_FOR_JOBS.test(line);
  const env = { ...launch.env, [IN_SANDBOX]: "1" };
  const hostReads = readByHost(host, launch.env);
  const command = { ...launch, env, line, hostReads, home: os.homedir(), sharesProcesses, terminal };
  const sandbox = await sandboxes.open(grant, command, report);
  report.started(sandbox.view, grant);
  return {
    launch: { ...sandbox.launch, isWrapper: process.platform === "linux", leavesJobs: sharesProcesses },
    startsJobs,
    end(ending): Promise<string[]> {
      sandbox.end(ending !== undefined);
      if (ending) report.exited(ending.status);
      return report.notices(ending?.complaints ?? "");
    },
  };
}

/**
 * Inside a host's own sandbox there is no daemon to ask and no network to grant. Ours is made within it, so the command
 * gets only what both allow. Where one cannot be made in another, the guard has judged the command as unconfined.
 */
export async function prepareInHostsSandbox(request: ExecRequest, agent: string, given: string): Promise<Execution> {
  const { host, id, line } = readLauncherArgument(agent, given, request.env);
  const ticket = readTicket(id);
  if (!ticket) throw new Failure("its hook did not see it; `toolfence doctor` checks the hook");
  const { command, grant, sandboxed } = ticket;
  const launch = shellLaunch(line ?? command, request, host);
  if (!grant || (!sandboxed && !(await canNest()))) return unconfined(launch);
  const report = new CommandReport(async () => {});
  return confined(new Sandboxes(undefined), { launch, grant, command, host, terminal: request.terminal, report });
}
