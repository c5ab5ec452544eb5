import { asSchema, type ModelMessage, type Tool, type ToolSet } from "ai";
import type { AdapterOptions, Session } from "./api.ts";
import { textOf } from "./arguments.ts";
import { checkNames, FrameworkGate, refusalError } from "./framework.ts";
import { partsOf, type SessionParts, sessionParts } from "./internals.ts";

type MessagePart = Exclude<ModelMessage["content"], string>[number];

const partsIn = ({ content }: ModelMessage): readonly MessagePart[] => (typeof content === "string" ? [] : content);

/** The id of the yes with which this very turn resumes the call. The model chooses call ids, so no older yes counts. */
function approvalOf(messages: readonly ModelMessage[], callId: string): string | undefined {
  const last = messages.at(-1);
  if (last?.role !== "tool") return undefined;
  if (last.content.some((part) => part.type === "tool-result" && part.toolCallId === callId)) return undefined;
  const granted = last.content.flatMap((part) =>
    part.type === "tool-approval-response" && part.approved ? [part.approvalId] : [],
  );
  for (const part of messages.flatMap(partsIn)) {
    if (part.type === "tool-approval-request" && part.toolCallId === callId && granted.includes(part.approvalId))
      return part.approvalId;
  }
  return undefined;
}

/** What the model has read without the guard seeing it is untrusted: attachments, and results from elsewhere. */
async function noteUnseen(
  { session, resumable, seenCalls }: SessionParts,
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

function guardTool(tool: Tool, gate: FrameworkGate, parts: SessionParts, guarded: readonly string[]): Tool {
  const { needsApproval: own, execute } = tool;
  return {
    ...tool,
    async needsApproval(input: unknown, options): Promise<boolean> {
      // The SDK asks again on resuming, and would take a no for a denial.
      if (approvalOf(options.messages, options.toolCallId) !== undefined) return true;
      await noteUnseen(parts, guarded, options.messages);
      const text = textOf(input);
      if (text.ok && (await gate.needsApproval(text.value, options.toolCallId))) return true;
      return typeof own === "function" ? own(input, options) : own === true;
    },
    async execute(input: unknown, options): Promise<unknown> {
      const { messages, toolCallId } = options;
      await noteUnseen(parts, guarded, messages);
      parts.seenCalls.add(toolCallId);
      const text = textOf(input);
      const run = async (args: unknown): Promise<unknown> => lastOf(await execute?.call(tool, args, options));
      const outcome = text.ok ? await gate.run(text.value, approvalOf(messages, toolCallId), run) : text;
      if (outcome.ok) return outcome.value;
      throw refusalError(outcome.refusal);
    },
  } as Tool;
}

/** Guards each tool that has an `execute`. A question becomes the SDK's approval request, and a refusal a tool error. */
export async function guardTools<Tools extends ToolSet>(
  session: Session,
  tools: Tools,
  options: AdapterOptions = {},
): Promise<Tools> {
  const parts = partsOf(sessionParts, session);
  const executable = Object.entries(tools as Record<string, Tool>).filter(([, { execute }]) => execute !== undefined);
  const names = executable.map(([name]) => name);
  checkNames(names, options);
  const guarded = executable.map(async ([name, tool]) => {
    const description = typeof tool.description === "string" ? tool.description : undefined;
    const gate = new FrameworkGate(
      parts,
      { name, description, input: await asSchema(tool.inputSchema).jsonSchema },
      options,
    );
    return [name, guardTool(tool, gate, parts, names)] as const;
  });
  return { ...tools, ...Object.fromEntries(await Promise.all(guarded)) };
}
