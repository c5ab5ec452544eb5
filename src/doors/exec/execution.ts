import os from "node:os";
import path from "node:path";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { resolveTemplate } from "../../knowledge/paths.ts";
import type { Activity } from "../../ledger/api/records.ts";
import type { FullLaunch } from "../../process/start.ts";
import { type Block, explainBlock, type Observer } from "../../sandbox/activity.ts";
import { bashPath } from "../../sandbox/back-end.ts";
import type { CommandGrant } from "../../sandbox/grant.ts";
import { type Mount, realPathOf } from "../../sandbox/profile.ts";
import type { Sandboxes } from "../../sandbox/sandboxes.ts";
import { blocksShownIn } from "../../sandbox/symptoms.ts";
import { type ExecRequest, type Execution, IN_SANDBOX } from "./protocol.ts";

/** Past these, a command's hosts and blocks are neither told nor recorded. */
const MOST_NOTED = 100;
const MOST_TOLD = 5;
/** Not a security decision: such a line is confined like any other, and only its processes outlive it or see others. */
const MANAGES_PROCESSES =
  /(?<![&|<>])&(?![&>])|(?:^|[\s;|&(/])(?:nohup|setsid|disown|ps|pgrep|pidof|kill|pkill|killall|lsof|fuser|top|pg_ctl|--daemonize)(?=\s|$)/;

const NEEDS_ROOT = /^sudo: .*(?:no new privileges|must be owned by uid 0)/m;
const NO_ROOT = "Toolfence's sandbox lets no command act as root; ask the user to run this one in their own terminal.";

/** What one command did at the sandbox's edge. Each thing goes on record at once, and is told to the agent once. */
export class CommandReport implements Observer {
  readonly #record: (activity: Activity) => Promise<unknown>;
  readonly #seen = new Set<string>();
  readonly #untold: Block[] = [];
  #recorded: Promise<unknown> = Promise.resolve();
  #view: { cwd: string; mounts: readonly Mount[] } | undefined;

  constructor(record: (activity: Activity) => Promise<unknown>) {
    this.#record = record;
  }

  started(cwd: string, mounts: readonly Mount[]): void {
    this.#view = { cwd, mounts };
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
    for (const block of this.#view ? blocksShownIn(output, this.#view.cwd, os.homedir(), this.#view.mounts) : [])
      this.blocked(block);
    await this.#recorded;
    const asRoot = NEEDS_ROOT.test(output) && !output.includes(NO_ROOT) ? [NO_ROOT] : [];
    return [...this.#untold.splice(0).slice(0, MOST_TOLD).map(explainBlock), ...asRoot];
  }

  #note(key: string, activity: Activity): boolean {
    if (this.#seen.has(key) || this.#seen.size >= MOST_NOTED) return false;
    this.#seen.add(key);
    this.#recorded = this.#recorded.then(() => this.#record(activity)).catch(() => {});
    return true;
  }
}

/** How a host would have run this line itself. */
export function shellLaunch(line: string, { env, invocation }: ExecRequest, host: HookedHost): FullLaunch {
  const users = host.hook.sandbox?.usesLoginShell && /\/(?:ba|z)sh$/.test(env.SHELL ?? "") ? env.SHELL : undefined;
  return { command: users ?? bashPath(), args: ["-c", line], cwd: invocation.cwd, env };
}

/** What the host's own wrapping of a command reads, such as its snapshot of the user's shell. */
function readByHost(host: HookedHost, env: NodeJS.ProcessEnv): string[] {
  const machine = { home: os.homedir(), platform: process.platform, env, systemRoot: "/" };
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
  const sharesProcesses = MANAGES_PROCESSES.test(line);
  const env = { ...launch.env, [IN_SANDBOX]: "1" };
  const hostReads = readByHost(host, launch.env);
  const command = { ...launch, env, line, hostReads, home: os.homedir(), sharesProcesses, terminal };
  const sandbox = await sandboxes.open(grant, command, report);
  report.started(launch.cwd, sandbox.mounts);
  return {
    launch: { ...sandbox.launch, isWrapper: process.platform === "linux", leavesJobs: sharesProcesses },
    end(ending): Promise<string[]> {
      sandbox.end(ending !== undefined);
      if (ending) report.exited(ending.status);
      return report.notices(ending?.complaints ?? "");
    },
  };
}
