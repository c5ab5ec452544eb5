// Mastra: a question suspends the run. Answer it by its id with `guard.answer`, from any process, and then resume
// with `agent.resumeGenerate({}, { runId })` or `agent.resumeStream`.
import { createTool } from "@mastra/core/tools";

/** Takes what `session.wrap` takes, and gives a tool for an agent. Open the session with the thread's id. */
export function guardedTool(session, definition) {
  const { name: id, description, input: inputSchema } = definition;
  const guarded = session.wrap(definition);
  async function execute(args, { agent }) {
    const result = await guarded(args, { idempotencyKey: `${session.id} ${agent.toolCallId}` });
    if (result.ok) return result.value;
    const { questionId, hint } = result.refusal;
    return questionId ? agent.suspend({ questionId }) : `Toolfence: ${hint}`;
  }
  return createTool({ id, description, inputSchema, execute });
}
