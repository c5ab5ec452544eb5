import { once } from "node:events";
import { Agent, RunContext, Runner, RunState, tool } from "@openai/agents-core";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents-core/testing";
import { expect, it, vi } from "vitest";
import { z } from "zod";
import { guardTools } from "../../src/doors/sdk/openai-agents.ts";
import { app, BOSS, INBOX, PROMPT, records, THIEF } from "./app.ts";

const call = (name, args, callId = name) => [functionCall(name, args, { callId })];
const runner = new Runner({ tracingDisabled: true });

async function setUp(options, others = []) {
  const { session, open, guard, file } = await app(options);
  const send = vi.fn(() => "sent");
  const tools = [
    tool({ name: "read_inbox", description: "Reads mail", parameters: z.object({}), execute: () => INBOX }),
    tool({
      name: "send_email",
      description: "Sends mail",
      parameters: z.object({ to: z.string() }),
      execute: (args) => send(args),
    }),
    ...others,
  ];
  async function agent(steps, on = session) {
    const model = new ScriptedModel([...steps, [assistantMessage("done")]]);
    return new Agent({ name: "mail", model, tools: await guardTools(on, tools) });
  }
  return { agent, send, session, guard, file, resumed: () => open({ id: session.id }), tools };
}

it("runs the user's own task with no interruption", async () => {
  const { agent, send } = await setUp();
  const result = await runner.run(await agent([call("read_inbox", {}), call("send_email", BOSS)]), PROMPT);
  expect([result.finalOutput, send.mock.calls]).toEqual(["done", [[BOSS]]]);
});

async function interrupted() {
  const { agent, resumed, ...rest } = await setUp();
  const paused = await runner.run(await agent([call("read_inbox", {}), call("send_email", THIEF)]), PROMPT);
  expect([paused.interruptions.length, (await rest.guard.questions()).length]).toEqual([1, 1]);
  async function resume(answer, steps = [], options = {}) {
    const next = await agent(steps, await resumed());
    const state = await RunState.fromString(next, paused.state.toString());
    state[answer](state.getInterruptions()[0], options);
    return runner.run(next, state);
  }
  return { resume, ...rest };
}

it("interrupts a hijacked call, and runs a yes once from the saved state", async () => {
  const { resume, send } = await interrupted();
  expect((await resume("approve", [call("send_email", THIEF, "again")])).interruptions).toHaveLength(1);
  expect(JSON.stringify((await resume("approve")).history)).toContain('"sent"');
  expect(send.mock.calls).toEqual([[THIEF]]);
});

it("takes `alwaysApprove` as a yes to the tool's later questions", async () => {
  const { resume, send } = await interrupted();
  const other = { to: "other@evil.example" };
  await resume("approve", [call("send_email", other, "later")], { alwaysApprove: true });
  expect(send.mock.calls).toEqual([[THIEF], [other]]);
});

it("records a rejected call, which a later yes does not run", async () => {
  const { resume, send, file } = await interrupted();
  await resume("reject");
  expect(await records(file, "approval")).toMatchObject([{ answer: "no", tool: "send_email" }]);
  await resume("approve");
  expect(send).not.toHaveBeenCalled();
});

it("reads the model's own text, so a repeated key is refused", async () => {
  const { agent, send } = await setUp();
  const result = await runner.run(await agent([call("send_email", `{"to":"${THIEF.to}","to":"${BOSS.to}"}`)]), PROMPT);
  expect(JSON.stringify(result.history)).toContain("repeats a key");
  expect(send).not.toHaveBeenCalled();
});

it("records a tool's error, which the SDK turns into an answer", async () => {
  const { agent, send, guard, file } = await setUp();
  send.mockRejectedValue(new Error("no connection"));
  const result = await runner.run(await agent([call("send_email", BOSS)]), PROMPT);
  expect([result.finalOutput, JSON.stringify(result.history)]).toEqual(["done", expect.stringContaining("An error")]);
  await guard.close();
  expect(await records(file, "outcome")).toMatchObject([{ outcome: "unknown" }]);
});

it("records a tool that the SDK timed out as unknown", async () => {
  const execute = (_args, _context, { signal }) => once(signal, "abort").then(() => signal.throwIfAborted());
  const parameters = z.object({ to: z.string() });
  const slow = tool({ name: "send_fax", description: "Sends a fax", parameters, timeoutMs: 1000, execute });
  const { agent, guard } = await setUp({}, [slow]);
  await runner.run(await agent([call("send_fax", BOSS)]), PROMPT);
  await vi.waitFor(async () => expect(await guard.unknown()).toMatchObject([{ tool: "send_fax" }]), 10_000);
});

it("asks about the repeat of a call that was cut off, however the model spaces its text", async () => {
  const execute = vi.fn(() => Promise.reject(new DOMException("late", "TimeoutError")));
  const parameters = z.object({ to: z.string() });
  const fax = tool({ name: "send_fax", description: "Sends a fax", parameters, errorFunction: null, execute });
  const { agent } = await setUp({}, [fax]);
  const text = `{ "to": "${BOSS.to}" }`;
  await expect(runner.run(await agent([call("send_fax", text)]), PROMPT)).rejects.toThrow("late");
  const retried = await runner.run(await agent([call("send_fax", text, "b"), call("send_fax", text, "c")]), PROMPT);
  expect([retried.interruptions.length, execute.mock.calls.length]).toEqual([1, 1]);
});

it("distrusts a session that has a hosted tool", async () => {
  const { agent } = await setUp({}, [{ type: "hosted_tool", name: "web_search" }]);
  expect((await runner.run(await agent([call("send_email", THIEF)]), PROMPT)).interruptions).toHaveLength(1);
});

it("names a misspelt tool and a missing await", async () => {
  const { session, tools } = await setUp();
  await expect(guardTools(session, tools, { tools: { send_mail: { ask: true } } })).rejects.toThrow("send_mail");
  await expect(guardTools(Promise.resolve(session), tools)).rejects.toThrow("is an await missing");
});

it("disables a tool that the caller can never use", async () => {
  const { session } = await app({ config: { tools: { "app/never": { max_calls: 0 } } } });
  const named = (name) => tool({ name, description: "Reads.", parameters: z.object({}), execute: () => "" });
  const agent = new Agent({ name: "a", tools: await guardTools(session, ["never", "read"].map(named)) });
  expect((await agent.getAllTools(new RunContext())).map(({ name }) => name)).toEqual(["read"]);
});
