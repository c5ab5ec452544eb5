import { randomUUID } from "node:crypto";
import type { FunctionTool, RunContext, Tool } from "@openai/agents-core";
import { messageOf } from "../../text/failure.ts";
import type { ApprovalOptions, Session } from "./api.ts";
import { checkOptions, FrameworkGate, refusalError } from "./framework.ts";
import { internalsOf, sessionInternals } from "./internals.ts";
import type { Outcome } from "./store.ts";

/** The SDK catches a tool's error and answers with this, which is the only sign of it. */
const FAILURE = "An error occurred while running the tool.";

function throwIfFailed(answer: unknown): unknown {
  if (typeof answer === "string" && answer.startsWith(FAILURE)) throw new Error(answer);
  return answer;
}

function failureAsAnswer(error: unknown): Outcome<string> {
  if (messageOf(error).startsWith(FAILURE)) return { ok: true, value: messageOf(error), replayed: false };
  throw error;
}

const rejectedCalls = (context: RunContext): string[] =>
  Object.values(context.toJSON().approvals).flatMap(({ rejected }) => (Array.isArray(rejected) ? rejected : []));

function guardTool<Context>(
  tool: FunctionTool<Context>,
  gate: FrameworkGate,
  sessionId: string,
): FunctionTool<Context> {
  const declined = new Set<string>();
  return {
    ...tool,
    // The SDK tells a tool nothing of a rejected call, but it asks this on resuming and before every turn.
    async isEnabled(context, agent): Promise<boolean> {
      for (const callId of rejectedCalls(context).filter((id) => !declined.has(id))) {
        await gate.decline(callId);
        declined.add(callId);
      }
      return (await gate.tool.isUsable()) && tool.isEnabled(context, agent);
    },
    needsApproval: async (context, input, callId = "") =>
      (await gate.needsApproval(JSON.stringify(input), callId)) || tool.needsApproval(context, input, callId),
    async invoke(context, text, details): Promise<unknown> {
      const callId = details?.toolCall?.callId;
      const isApproved = (id: string): boolean => context.isToolApproved({ toolName: tool.name, callId: id }) === true;
      // Only `alwaysApprove` covers a call that was never made.
      const approval =
        callId !== undefined && isApproved(callId)
          ? { callId, id: JSON.stringify([sessionId, tool.name, callId]), standing: isApproved(randomUUID()) }
          : undefined;
      const outcome = await gate
        .run(text, approval, () => tool.invoke(context, text, details).then(throwIfFailed))
        .catch(failureAsAnswer);
      if (outcome.ok) return outcome.value;
      const error = refusalError(outcome.refusal);
      // A sentence would not fit the tool's output schema.
      if (!tool.outputSchema) return error.message;
      if (tool.errorFunction) return tool.errorFunction(context, error, details);
      throw error;
    },
  };
}

/** Guards each function tool. A question becomes an interruption of the run, and a refusal the tool's answer. */
export async function guardTools<Context>(
  session: Session,
  tools: readonly Tool<Context>[],
  options: ApprovalOptions = {},
): Promise<Tool<Context>[]> {
  const internals = internalsOf(sessionInternals, session);
  const names = tools.flatMap(({ type, name }) => (type === "function" ? name : []));
  checkOptions(names, options, internals);
  // The output of any other kind of tool reaches the model unseen.
  const unseen = tools.find(({ type }) => type !== "function");
  if (unseen) await internals.session.admit(unseen.name, null);
  return tools.map((tool) => {
    if (tool.type !== "function") return tool;
    const { name, description, parameters: input } = tool;
    return guardTool(tool, new FrameworkGate(internals, { name, description, input }, options), session.id);
  });
}
