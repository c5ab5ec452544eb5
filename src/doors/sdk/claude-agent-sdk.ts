// The Claude Agent SDK runs two kinds of tool: the host's own, in this process, and Claude Code's, in a child process
// that reports each call to hooks. The SDK's types are matched by shape, so that it is no dependency of ours.
import * as z from "zod";
import { type Project, projectAt } from "../../guard/paths/project.ts";
import type { GuardSession } from "../../guard/session.ts";
import { NoEffectError } from "../../guard/spend.ts";
import { DEFAULT_SERVER } from "../../guard/tools/config-warnings.ts";
import { refusalSentence } from "../../kernel/refusal.ts";
import { claudeCode } from "../../knowledge/hosts/claude-code.ts";
import { digest } from "../../text/digest.ts";
import { Failure } from "../../text/failure.ts";
import { toPlain } from "../../text/json.ts";
import { setOf } from "../../text/words.ts";
import { type HookEvent, readEvent } from "../hook/event.ts";
import { OpenGuard } from "../hook/guards.ts";
import { replyToFailure } from "../hook/replies.ts";
import type { AdapterOptions, Session } from "./api.ts";
import { textOf } from "./arguments.ts";
import { adapterGate, checkOptions } from "./framework.ts";
import { proposeAndAsk, type ToolGate } from "./gate.ts";
import { internalsOf, type SessionInternals, sessionInternals } from "./internals.ts";

export interface ToolResult {
  readonly content: readonly { readonly type: string; readonly text?: string }[];
  readonly isError?: boolean | undefined;
}

/** What the SDK's `tool()` makes. */
export interface SdkTool {
  readonly name: string;
  readonly description: string;
  /** A Zod shape. */
  readonly inputSchema: object;
  handler(args: never, extra: unknown): Promise<ToolResult>;
}

export interface HookAnswer {
  hookSpecificOutput?:
    | { hookEventName: "PreToolUse"; permissionDecision: "deny"; permissionDecisionReason: string }
    | { hookEventName: "PostToolUse"; updatedToolOutput: unknown };
}

export interface HookMatcher {
  hooks: ((input: object) => Promise<HookAnswer>)[];
  timeout: number;
}

export interface HookOptions {
  /** The agent's folder, as given to `query`. By default the working folder. */
  readonly cwd?: string;
}

/** A hook may wait for the session's `approve`, which takes longer than the SDK would otherwise allow it. */
const HOOK_SECONDS = 7 * 86_400;

function guardTool<Tool extends SdkTool>(tool: Tool, gate: ToolGate, approve: SessionInternals["approve"]): Tool {
  const handler = async (given: unknown, extra: unknown): Promise<ToolResult> => {
    const run = async (args: unknown): Promise<ToolResult> => {
      const result = await tool.handler(args as never, extra);
      // Thrown, it goes on record as an error, and the SDK turns it back into an error result.
      if (result.isError) throw new NoEffectError(result.content.map(({ text }) => text).join("\n"));
      return result;
    };
    const text = textOf(given);
    const outcome = await (text.ok ? gate.run(text.value, run, { approve }) : gate.reject(given, text.refusal));
    return outcome.ok
      ? outcome.value
      : { content: [{ type: "text", text: refusalSentence(outcome.refusal) }], isError: true };
  };
  return { ...tool, handler };
}

/**
 * Guards the tools of an in-process MCP server, and leaves out those that the policy can never allow.
 * `options.server` must be that server's key in `mcpServers`.
 */
export async function guardTools<Tool extends SdkTool>(
  session: Session,
  tools: readonly Tool[],
  options: AdapterOptions = {},
): Promise<Tool[]> {
  const internals = internalsOf(sessionInternals, session);
  const names = tools.map(({ name }) => name);
  checkOptions(names, options, internals);
  const gated = tools.map((tool) => {
    const { name, description, inputSchema } = tool;
    const gate = adapterGate(internals, { name, description, input: z.object(inputSchema as z.ZodRawShape) }, options);
    internals.guardedInProcess.add(`${options.server ?? DEFAULT_SERVER}/${name}`);
    return { tool, gate };
  });
  const usable: Tool[] = [];
  for (const { tool, gate } of gated) if (await gate.isUsable()) usable.push(guardTool(tool, gate, internals.approve));
  return usable;
}

const deny = (permissionDecisionReason: string): HookAnswer => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason },
});

const reasonFor = (error: unknown): string => (error instanceof Failure ? error.message : "it could not be judged");

const bytesOf = (input: object): Buffer => Buffer.from(JSON.stringify(input));

const resultKeyOf = ({ session, callId }: HookEvent): string => digest(JSON.stringify([session, callId]));

interface Agent {
  readonly project: Project;
  /** The library's session, for an agent that works on this machine's files. */
  readonly local: GuardSession;
  readonly guard: OpenGuard;
  /** Nothing for an event that the guard has no part in. */
  eventIn(input: object): HookEvent | undefined;
  /** The answer that keeps an unchecked result from the model. */
  withhold(input: object, reason: string): HookAnswer;
}

async function agentAt(internals: SessionInternals, cwd = process.cwd()): Promise<Agent> {
  const project = projectAt(cwd);
  const local = await internals.openLocal({ folder: project.root, project, masksResults: true });
  const { platform, pid: parent } = process;
  const invocation = { host: claudeCode.id, config: undefined, cwd: project.start, platform, parent, variables: {} };
  const eventIn: Agent["eventIn"] = (input) => {
    const event = readEvent(bytesOf(input), invocation);
    const isGuarded =
      event && "call" in event && internals.guardedInProcess.has(`${event.call.server}/${event.call.tool}`);
    return event && !isGuarded ? { ...event, session: internals.id } : undefined;
  };
  const withhold: Agent["withhold"] = (input, reason) =>
    JSON.parse(replyToFailure(reason, bytesOf(input), invocation).stdout || "{}") as HookAnswer;
  return { project, local, guard: new OpenGuard(internals.core, new Set()), eventIn, withhold };
}

/** The `disallowedTools` for `query`: those of Claude Code's built-in tools that the policy can never allow. */
export async function forbiddenTools(session: Session, { cwd }: HookOptions = {}): Promise<string[]> {
  const { project, local, guard, eventIn } = await agentAt(internalsOf(sessionInternals, session), cwd);
  const forbidden: string[] = [];
  for (const name of setOf(Object.values(claudeCode.hook.tools.kinds).join(" "))) {
    const event = eventIn({ hook_event_name: "PreToolUse", session_id: session.id, tool_name: name, tool_input: {} });
    if (event?.kind !== "before" || name.includes("*")) continue;
    if ((await local.usableTools(guard.toolsetFor(event, event.call, project))).size === 0) forbidden.push(name);
  }
  return forbidden;
}

/**
 * The `hooks` for `query`. They judge Claude Code's built-in tools, and those of MCP servers outside this process, as
 * `toolfence hook` does, but for one session of the library.
 */
export async function guardHooks(
  session: Session,
  { cwd }: HookOptions = {},
): Promise<Record<"PreToolUse" | "PostToolUse" | "PostToolUseFailure", HookMatcher[]>> {
  const internals = internalsOf(sessionInternals, session);
  // Claude Code reads instruction files and more that no hook sees.
  await internals.session.admit("the agent's own context", null);
  const { project, local, guard, eventIn, withhold } = await agentAt(internals, cwd);

  /** An allowed call gets no decision, so that the SDK's own permissions still apply to it. */
  async function before(input: object): Promise<HookAnswer> {
    const event = eventIn(input);
    if (event?.kind !== "before") return {};
    const { call } = event;
    const proposal = { tool: call.tool, arguments: call.input, handedOff: true, resultKey: resultKeyOf(event) };
    const toolset = guard.toolsetFor(event, call, project);
    const verdict = await proposeAndAsk({ ...internals, session: local }, toolset, proposal, internals.approve);
    if (verdict.kind === "run") return {};
    if (verdict.kind === "earlier") throw new Failure("the call was made before");
    return deny(refusalSentence(verdict.kind === "ask" ? verdict.question.refusal : verdict.refusal));
  }

  async function after(input: object): Promise<HookAnswer> {
    const event = eventIn(input);
    if (event?.kind !== "after") return {};
    const { call, output, failed, isResult } = event;
    const toolset = guard.toolsetFor(event, call, project);
    const proposed = { tool: call.tool, arguments: call.input };
    const handoff = await local.recordEnding(toolset, proposed, resultKeyOf(event), failed ? "error" : "ok");
    guard.noteRan(event, call, project);
    const shown = await local.admitResult(toolset, call.tool, call.input, output, failed, {
      revealsSecrets: handoff?.revealsSecrets,
      // A file must be seen as it is, or the agent could not edit it.
      verbatim: call.kind !== "fetch" && call.server === undefined,
    });
    if (shown === output || !isResult) return {};
    return { hookSpecificOutput: { hookEventName: "PostToolUse", updatedToolOutput: toPlain(shown) } };
  }

  const matching = (hook: HookMatcher["hooks"][number]): HookMatcher[] => [{ hooks: [hook], timeout: HOOK_SECONDS }];
  // If a hook throws, the SDK goes ahead: the call runs, or the model gets its result.
  return {
    PreToolUse: matching((input) =>
      before(input).catch((error) => deny(`Toolfence refused this call: ${reasonFor(error)}.`)),
    ),
    PostToolUse: matching((input) => after(input).catch((error) => withhold(input, reasonFor(error)))),
    PostToolUseFailure: matching(after),
  };
}
