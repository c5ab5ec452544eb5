import { sandboxFolder } from "../../config/locations.ts";
import { analyseHostTool } from "../../effects/commands/host-tools.ts";
import { factsOfKind } from "../../effects/facts.ts";
import { revealsSecrets } from "../../guard/judge.ts";
import { type Project, projectAt } from "../../guard/paths/project.ts";
import { realPath } from "../../guard/paths/resolve.ts";
import { commandGrant } from "../../guard/sandbox-grant.ts";
import type { CallVerdict, GuardSession } from "../../guard/session.ts";
import { shellContext } from "../../guard/tools/shell-context.ts";
import { refusalSentence } from "../../kernel/refusal.ts";
import { claudeCode } from "../../knowledge/hosts/claude-code.ts";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import type { FullLaunch } from "../../process/start.ts";
import { isAvailable, requirePrograms } from "../../sandbox/back-end.ts";
import { canNest } from "../../sandbox/probe.ts";
import { Sandboxes } from "../../sandbox/sandboxes.ts";
import { Failure, messageOf } from "../../text/failure.ts";
import { forEachLeaf, type Json, type JsonLike } from "../../text/json.ts";
import { Recent } from "../../text/recent.ts";
import { shellWord } from "../../text/words.ts";
import { TICK_MS } from "../../undo/stamps.ts";
import type { HookCall, HookEvent } from "../hook/event.ts";
import type { Guards, OpenGuard } from "../hook/guards.ts";
import type { Connection } from "../hook/protocol.ts";
import type { SessionProjects } from "../hook/session-projects.ts";
import { CommandReport, confined, STARTS_JOBS, shellLaunch } from "./execution.ts";
import { type LaunchedCall, onlyMasks, readLauncherArgument, rewritten } from "./launcher.ts";
import type { OutputMask } from "./output.ts";
import {
  type ExecEnding,
  type ExecOutput,
  type ExecRequest,
  type ExecStart,
  type Execution,
  unconfined,
} from "./protocol.ts";
import { issueTicket, readSpentTicket, removeOldTickets, spendTicket, type Ticket, withdrawTicket } from "./tickets.ts";

/** A shell call, with the guard and the session that judge it. */
export interface ShellCall {
  readonly event: HookEvent;
  readonly project: Project;
  readonly open: OpenGuard;
  readonly session: GuardSession;
  /** Whether it was judged as sandboxed. */
  readonly sandboxed: boolean;
}

type Allowed = Exclude<CallVerdict, { kind: "refuse" | "earlier" }>;

const BACKGROUND_FLAGS = ["run_in_background", "is_background"];
/** How much of the end of a command's output is searched for what the sandbox blocked. */
const OUTPUT_READ = 32 * 1024;

/** Stands in the record for a command that no host's agent made. */
const NO_HOST: HookedHost = { ...claudeCode, id: "exec", hook: { ...claudeCode.hook, sandbox: undefined } };

const hasSandbox = (host: HookedHost): boolean => isAvailable() && !onlyMasks(host);

async function ticketFor(shell: ShellCall, command: string, { judged }: Allowed): Promise<Ticket> {
  const { event, project, session, sandboxed } = shell;
  const { config } = shell.open.guard;
  const enforces = judged !== undefined && config.mode !== "observe";
  // The hook masks the other hosts' results itself, also those of a failed command.
  const masks = enforces && event.host.hook.sandbox?.prefix !== undefined && !revealsSecrets(judged);
  const ticket = { command, sandboxed, masks, project, session: event.session, callId: judged?.request.proposalId };
  if (!enforces || !hasSandbox(event.host)) return { ...ticket, grant: undefined };
  const { request, behaviour: facts, workspace } = judged;
  const context = shellContext(event.cwd, project.root);
  const answers = await session.grants();
  const allowed = { operations: request.operations, facts, context, config, workspace, answers };
  return { ...ticket, grant: commandGrant(allowed, event.host.hook.sandbox?.reloads) };
}

/** Runs commands in the sandbox, each under the authorization that the guard spent on it. */
export class ExecDoor {
  readonly #guards: Guards;
  readonly #projects: SessionProjects;
  /** By ticket, for what is still to be told when the host reports the result. */
  readonly #reports = new Recent<CommandReport>(100);
  #sandboxes: Sandboxes | undefined;
  #nests: Promise<boolean> | undefined;

  constructor(guards: Guards, projects: SessionProjects) {
    this.#guards = guards;
    this.#projects = projects;
    removeOldTickets();
  }

  get busy(): boolean {
    return this.#sandboxes?.busy === true;
  }

  /** Whether a call that goes to the launcher will surely be confined, and may be judged so. */
  async willConfine(host: HookedHost, { tool }: HookCall, { guard }: OpenGuard): Promise<boolean> {
    const { sandbox } = host.hook;
    if (tool !== sandbox?.tool || guard.config.mode === "observe" || !hasSandbox(host)) return false;
    if (sandbox.hasOwnSandbox) this.#nests ??= canNest();
    return !sandbox.hasOwnSandbox || (await this.#nests) === true;
  }

  /** For a call that is allowed, or that its host is about to ask the person about. Gives what the host must be told. */
  async authorize(shell: ShellCall, { id, command }: LaunchedCall, verdict: Allowed): Promise<JsonLike | undefined> {
    const { host } = shell.event;
    const { prefix, rewriting } = host.hook.sandbox ?? {};
    const ticket = await ticketFor(shell, command, verdict);
    if (!prefix && !ticket.grant) return undefined;
    issueTicket(id, { ...ticket, asked: verdict.kind === "ask" }, prefix !== undefined);
    setImmediate(() => this.#sandboxes?.expectCommand());
    return rewriting?.answer(rewritten(host, id, command));
  }

  /** For a call's result: what the agent has not yet been told of it. */
  async settle({ id, call }: LaunchedCall, output: Json): Promise<string[]> {
    withdrawTicket(id, call.tool === "Monitor" || BACKGROUND_FLAGS.some((flag) => call.input.get(flag) === true));
    const texts: string[] = [];
    forEachLeaf(output, (leaf) => typeof leaf === "string" && texts.push(leaf.slice(-OUTPUT_READ)));
    return (await this.#reports.take(id)?.notices(texts.join("\n"))) ?? [];
  }

  /** For a call of the agent's own editing tools that has run. A command that is still running must not be blamed for it. */
  accept({ input }: HookCall, cwd: string, project: Project): void {
    if (!this.busy) return;
    const context = shellContext(cwd, project.root);
    const files = factsOfKind(analyseHostTool("write", input, context).facts, "file");
    this.#sandboxes?.trees.accept(files.filter(({ access }) => access === "write").map(({ path }) => realPath(path)));
  }

  /** Answers one `toolfence exec` until its command has ended. */
  async serve(client: Connection, request: ExecRequest): Promise<void> {
    const execution = await this.#prepare(request).catch((error: unknown) =>
      client.send({ refusal: messageOf(error) } satisfies ExecStart),
    );
    if (!execution) return;
    const { launch, startsJobs, mask } = execution;
    const start: ExecStart = { launch, startsJobs, masks: mask !== undefined };
    let message = await client.exchange<ExecEnding | ExecOutput>(start);
    while (message && "text" in message)
      message = await client.exchange((await mask?.(message.text, message.isUnfinished)) ?? null);
    client.send(await execution.end(message));
  }

  /** Ends every command that is still running. */
  close(): void {
    this.#sandboxes?.close();
  }

  async #prepare(request: ExecRequest): Promise<Execution> {
    const { target, invocation, env } = request;
    if ("argv" in target) {
      const flags = Object.entries({ "--host": target.hosts, "--read": target.read, "--write": target.write });
      const asked = flags.flatMap(([flag, values]) => values.flatMap((value) => [flag, value]));
      const words = [...(asked.length > 0 ? ["toolfence", "exec", ...asked, "--"] : []), ...target.argv];
      requirePrograms();
      const line = words.map(shellWord).join(" ");
      const ticket = await this.#judge(NO_HOST, projectAt(invocation.cwd).root, line, request);
      const [command = "", ...args] = target.argv;
      return this.#start(ticket, { command, args, cwd: invocation.cwd, env }, request, NO_HOST);
    }
    const { host, id, line, command: typed } = readLauncherArgument(target.agent, target.given, env);
    const launchOf = (text: string): FullLaunch => shellLaunch(line ?? text, request, host);
    const issued = spendTicket(id);
    if (issued) return this.#start(issued, launchOf(issued.command), request, host, id);
    // A command with no ticket was typed by the person, changed by another hook, or is running a second time.
    const spent = readSpentTicket(id);
    const command = spent?.command ?? typed;
    if (command === undefined) throw new Failure("its hook did not see it; `toolfence doctor` checks the hook");
    // With the sandbox off, the hook alone judges commands, so what the person types runs as it would with no launcher.
    if (!spent && onlyMasks(host)) return unconfined(launchOf(command));
    const session = spent?.session ?? env[host.hook.sandbox?.prefix?.sessionVariable ?? ""] ?? invocation.cwd;
    return this.#start(await this.#judge(host, session, command, request), launchOf(command), request, host);
  }

  async #judge(host: HookedHost, sessionId: string, command: string, { invocation }: ExecRequest): Promise<Ticket> {
    const { cwd } = invocation;
    const tool = host.hook.sandbox?.tool ?? "Bash";
    const call: HookCall = { server: undefined, tool, kind: "bash", input: new Map([["command", command]]) };
    const event: HookEvent = { kind: "before", host, call, session: sessionId, cwd, roots: [], start: cwd };
    const project = await this.#projects.of(event, invocation);
    const { open } = await this.#guards.open(invocation.config, project);
    const sandboxed = open.guard.config.mode === "enforce" && hasSandbox(host);
    const session = await open.sessionFor("exec", event, project, invocation);
    const toolset = open.toolsetFor(event, call, project, sandboxed);
    const verdict = await session.propose(toolset, { tool, arguments: call.input, handedOff: true });
    if (verdict.kind === "earlier") throw new Failure("it was run before; send it as a new call");
    if (verdict.kind !== "run")
      throw new Failure(refusalSentence(verdict.kind === "ask" ? verdict.question.refusal : verdict.refusal));
    return ticketFor({ event, project, open, session, sandboxed }, command, verdict);
  }

  /** `ticketId` is set if a hook judged the command, and so will hear of its result. */
  async #start(
    { command, grant, project, callId, session: id, masks, asked }: Ticket,
    launch: FullLaunch,
    { terminal, invocation }: ExecRequest,
    host: HookedHost,
    ticketId?: string,
  ): Promise<Execution> {
    let opened: Promise<GuardSession> | undefined;
    const session = (): Promise<GuardSession> => {
      opened ??= this.#guards
        .open(invocation.config, project)
        .then(({ open }) => open.sessionFor("exec", { host, session: id }, project, invocation));
      return opened;
    };
    if (asked && callId) await (await session()).noteActivity(callId, {});
    const report = new CommandReport(async (activity) => callId && (await session()).noteActivity(callId, activity));
    if (ticketId) this.#reports.set(ticketId, report);
    if (grant) this.#sandboxes ??= new Sandboxes(sandboxFolder());
    const execution =
      grant && this.#sandboxes
        ? await confined(this.#sandboxes, { launch, grant, command, host, terminal, report })
        : unconfined(launch, !masks || STARTS_JOBS.test(command));
    const mask: OutputMask = async (text, isUnfinished) => {
      const shown = (await session()).maskOutput(text, isUnfinished);
      return shown === text ? null : shown;
    };
    const noteChanges = async (): Promise<unknown> => callId && (await session()).noteChanges(callId);
    const end: Execution["end"] = async (ending) => {
      const notices = await execution.end(ending);
      if (!ticketId) await noteChanges();
      // The hook waits for this snapshot, so it is taken while the hook starts, once the files' times have settled.
      else if (ending) setTimeout(() => noteChanges().catch(() => {}), TICK_MS);
      return notices;
    };
    return { ...execution, mask: masks ? mask : undefined, end };
  }
}
