import { asSchema, type ModelMessage, type Tool, type ToolSet } from "ai";
import type { ApprovalOptions, Session } from "./api.ts";
import { textOf } from "./arguments.ts";
import { checkOptions, type FrameworkApproval, FrameworkGate, refusalError } from "./framework.ts";
import { internalsOf, type SessionInternals, sessionInternals } from "./internals.ts";

type MessagePart = Exclude<ModelMessage["content"], string>[number];

const partsIn = ({ content }: ModelMessage): readonly MessagePart[] => (typeof content === "string" ? [] : content);

/** Other frameworks run AI SDK tools too, and pass only some of these, or none. */
interface ToolCallContext {
  readonly messages?: readonly ModelMessage[];
  readonly toolCallId?: string;
}

export interface AiOptions extends ApprovalOptions {
  /** The messages of this request. The SDK tells no tool of a call that was declined, so the guard reads it here. */
  readonly messages?: readonly ModelMessage[];
}

interface ApprovalResponse extends FrameworkApproval {
  readonly approved: boolean;
}

/** The answers with which this very request resumes. The model chooses call ids, so no older answer counts. */
function responsesIn(messages: readonly ModelMessage[]): ApprovalResponse[] {
  const last = messages.at(-1);
  if (last?.role !== "tool") return [];
  const finished = new Set(last.content.flatMap((part) => (part.type === "tool-result" ? [part.toolCallId] : [])));
  const requests = messages.flatMap(partsIn).filter((part) => part.type === "tool-approval-request");
  return last.content.flatMap((part) => {
    if (part.type !== "tool-approval-response") return [];
    const callId = requests.find(({ approvalId }) => approvalId === part.approvalId)?.toolCallId;
    // `useChat` sends a declined call with its result already filled in.
    const isOpen = callId !== undefined && !(part.approved && finished.has(callId));
    return isOpen ? [{ id: part.approvalId, callId, approved: part.approved }] : [];
  });
}

const approvalFor = ({ messages = [], toolCallId }: ToolCallContext): FrameworkApproval | undefined =>
  responsesIn(messages).find(({ callId, approved }) => approved && callId === toolCallId);

async function recordDeclines(
  gates: ReadonlyMap<string, FrameworkGate>,
  messages: readonly ModelMessage[],
): Promise<void> {
  const calls = messages.flatMap(partsIn).filter((part) => part.type === "tool-call");
  for (const { callId } of responsesIn(messages).filter(({ approved }) => !approved)) {
    const name = calls.findLast(({ toolCallId }) => toolCallId === callId)?.toolName;
    await gates.get(name ?? "")?.decline(callId);
  }
}

/** What the model has read without the guard seeing it is untrusted: attachments, and results from elsewhere. */
async function noteUnseen(
  { session, resumable, seenCalls }: SessionInternals,
  guarded: readonly string[],
  messages: readonly ModelMessage[],
): Promise<void> {
  for (const part of messages.flatMap(partsIn)) {
    if (part.type === "file" || part.type === "image") return void (await session.admit("an attachment", null));
    if (part.type !== "tool-result" || part.output.type === "execution-denied") continue;
    const seen = guarded.includes(part.toolName) && (resumable || seenCalls.has(part.toolCallId));
    if (!seen) return void (await session.admit(part.toolName, null));
  }
}

/** A tool that streams is shown only its last value, which is all that the model gets. */
async function lastOf(output: unknown): Promise<unknown> {
  if (typeof output !== "object" || output === null || !(Symbol.asyncIterator in output)) return output;
  let last: unknown;
  for await (last of output as AsyncIterable<unknown>);
  return last;
}

function guardTool(tool: Tool, gate: FrameworkGate, internals: SessionInternals, guarded: readonly string[]): Tool {
  const { needsApproval: own, onInputAvailable, execute } = tool;
  const judged = new WeakMap<object, Promise<boolean>>();

  /** Opens the call's question, if it has one. The SDK passes both of its hooks the same input object. */
  function asks(input: unknown, { messages = [], toolCallId = "" }: ToolCallContext): Promise<boolean> {
    const text = textOf(input);
    const asking =
      judged.get(Object(input)) ??
      noteUnseen(internals, guarded, messages).then(() => text.ok && gate.needsApproval(text.value, toolCallId));
    judged.set(Object(input), asking);
    return asking;
  }

  return {
    ...tool,
    // Version 7's `toolApproval` asks a person without calling `needsApproval`, and their yes needs a question too.
    async onInputAvailable(options): Promise<void> {
      await asks(options.input, options);
      await onInputAvailable?.(options);
    },
    async needsApproval(input: unknown, options): Promise<boolean> {
      // The SDK asks again on resuming, and would take a no for a denial.
      if (approvalFor({ ...options }) || (await asks(input, { ...options }))) return true;
      return typeof own === "function" ? own(input, options) : own === true;
    },
    async execute(input: unknown, options): Promise<unknown> {
      const { messages = [], toolCallId = "" }: ToolCallContext = { ...options };
      await noteUnseen(internals, guarded, messages);
      internals.seenCalls.add(toolCallId);
      const text = textOf(input);
      const run = async (args: unknown): Promise<unknown> => lastOf(await execute?.call(tool, args, options));
      const approval = approvalFor({ messages, toolCallId });
      const outcome = await (text.ok ? gate.run(text.value, approval, run) : gate.tool.reject(input, text.refusal));
      if (outcome.ok) return outcome.value;
      throw refusalError(outcome.refusal);
    },
  } as Tool;
}

/** Guards each tool that has an `execute`. A question becomes the SDK's approval request, and a refusal a tool error. */
export async function guardTools<Tools extends ToolSet>(
  session: Session,
  tools: Tools,
  options: AiOptions = {},
): Promise<Tools> {
  const internals = internalsOf(sessionInternals, session);
  const executable = Object.entries(tools as Record<string, Tool>).filter(([, { execute }]) => execute !== undefined);
  const names = executable.map(([name]) => name);
  checkOptions(names, options, internals);
  const gates = new Map<string, FrameworkGate>();
  const all: Record<string, Tool> = { ...tools };
  for (const [name, tool] of executable) {
    const description = typeof tool.description === "string" ? tool.description : undefined;
    const input = await asSchema(tool.inputSchema).jsonSchema;
    // The SDK's MCP client makes dynamic tools.
    const described = { name, description, input, fromServer: tool.type === "dynamic" };
    const gate = new FrameworkGate(internals, described, options);
    gates.set(name, gate);
    all[name] = guardTool(tool, gate, internals, names);
  }
  await recordDeclines(gates, options.messages ?? []);
  // The model is not shown such a tool, but the host's code and earlier messages can still name it and be refused.
  for (const [name, gate] of gates) Object.defineProperty(all, name, { enumerable: await gate.tool.isUsable() });
  return all as Tools;
}
