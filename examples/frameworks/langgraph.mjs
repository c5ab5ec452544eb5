// LangGraph: a question interrupts the graph. Answer it by its id with `guard.answer`, from any process, and then
// resume the thread with `new Command({ resume: true })`.
import { tool } from "@langchain/core/tools";
import { interrupt } from "@langchain/langgraph";

/** The resume value is ignored, so that it can never answer a later question than the one that it was meant for. */
export const openSession = (guard, threadId, caller) =>
  guard.session({ ...caller, id: threadId, approve: (question) => void interrupt(question) });

/** Takes what `session.wrap` takes, and gives a tool for a `ToolNode`. */
export function guardedTool(session, definition) {
  const { name, description, input: schema } = definition;
  const guarded = session.wrap(definition);
  async function call(args, { toolCall }) {
    // On resuming, LangGraph runs every call of the interrupted step again. The key makes each run only once.
    const result = await guarded(args, { idempotencyKey: `${session.id} ${toolCall.id}` });
    return result.ok ? result.value : `Toolfence: ${result.refusal.hint}`;
  }
  return tool(call, { name, description, schema });
}
