import { AIMessage } from "@langchain/core/messages";
import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { expect, it } from "vitest";
import { z } from "zod";
import { guardedTool, openSession } from "../../examples/frameworks/langgraph.mjs";
import { OVER_100, SUPERVISOR, shop } from "./shop.ts";

/** The model asks for a small and a large refund in one step. Each request to the host builds its graph anew. */
async function interrupted() {
  const { guard, run } = await shop({ cedar: OVER_100 });
  const checkpointer = new MemorySaver();
  async function request(input) {
    const session = await openSession(guard, "thread-1", { subject: "customer-1", prompt: "" });
    await session.vouch("account", "A");
    const schema = z.object({ account: z.string(), cents: z.int() });
    const refund = guardedTool(session, {
      name: "refund",
      input: schema,
      effects: ["pay"],
      destinations: { account: "account" },
      run,
    });
    const graph = new StateGraph(MessagesAnnotation).addNode("tools", new ToolNode([refund])).addEdge(START, "tools");
    return graph.compile({ checkpointer }).invoke(input, { configurable: { thread_id: session.id } });
  }
  const calls = [5, 500].map((cents) => ({ id: `call-${cents}`, name: "refund", args: { account: "A", cents } }));
  const paused = await request({ messages: [new AIMessage({ content: "", tool_calls: calls })] });
  const resume = async () =>
    (await request(new Command({ resume: true }))).messages.slice(1).map(({ content }) => content);
  const refunded = () => run.mock.calls.map(([{ cents }]) => cents);
  return { guard, question: paused.__interrupt__[0].value, resume, refunded };
}

it("interrupts the graph, and runs each call of the step once after a supervisor's yes", async () => {
  const { guard, question, resume, refunded } = await interrupted();
  await guard.answer(question.id, true, SUPERVISOR);
  expect([await resume(), refunded()]).toEqual([
    ["refunded", "refunded"],
    [5, 500],
  ]);
});

it("takes no resumption for a yes", async () => {
  const { resume, refunded } = await interrupted();
  expect([await resume(), refunded()]).toEqual([["refunded", expect.stringContaining("a member of supervisors")], [5]]);
});
