// The Mastra recipe, and AI SDK tools under Mastra, on the real framework with a scripted model.
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core";
import { Agent } from "@mastra/core/agent";
import { InMemoryStore } from "@mastra/core/storage";
import { tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { createGuard } from "toolfence";
import { guardTools } from "toolfence/ai";
import { z } from "zod";
import { guardedTool } from "./recipes/mastra.mjs";

const guard = await createGuard({
  store: { memory: true },
  cedar: '@approval @approvers("supervisors") forbid (principal, action, resource) when { context.input.cents > 100 };',
});
const input = z.object({ order: z.string(), cents: z.int() });
const facts = { effects: ["pay"], destinations: { order: "name" } };
const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** The model asks for a small refund, and then for a large one. */
async function play(makeTool, resume) {
  const [refunded, amounts] = [[], [5, 500]];
  const session = await guard.session({ subject: "customer-1", prompt: "Refund order-7" });
  const model = new MockLanguageModelV3({
    async doGenerate() {
      const cents = amounts.shift();
      const call = {
        type: "tool-call",
        toolCallId: `call-${cents}`,
        toolName: "refund",
        input: JSON.stringify({ order: "order-7", cents }),
      };
      const content = [cents ? call : { type: "text", text: "done" }];
      return { content, finishReason: { unified: cents ? "tool-calls" : "stop" }, usage, warnings: [] };
    },
  });
  const tools = { refund: await makeTool(session, ({ cents }) => refunded.push(cents)) };
  const agents = { shop: new Agent({ id: "shop", name: "shop", instructions: "Help.", model, tools }) };
  const agent = new Mastra({ agents, storage: new InMemoryStore(), logger: false }).getAgent("shop");

  const { finishReason, runId } = await agent.generate("Refund order-7");
  assert.deepEqual([finishReason, refunded], ["suspended", [5]]);
  const [question] = await guard.questions();
  await guard.answer(question.id, true, { by: "supervisor-1", groups: ["supervisors"] });
  assert.deepEqual([(await resume(agent, runId)).text, refunded], ["done", [5, 500]]);
}

await play(
  (session, run) => guardedTool(session, { name: "refund", description: "Refunds", input, ...facts, run }),
  (agent, runId) => agent.resumeGenerate({}, { runId }),
);
await play(
  async (session, execute) => {
    const refund = tool({ description: "Refunds", inputSchema: input, execute });
    return (await guardTools(session, { refund }, { tools: { refund: facts } })).refund;
  },
  (agent, runId) => agent.approveToolCallGenerate({ runId }),
);
await guard.close();
