import fs from "node:fs";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { guardTools } from "../../src/doors/sdk/ai.ts";
import { app, BOSS, INBOX, PROMPT, records, THIEF } from "./app.ts";

// The adapter's import of "ai" leads to whichever real version is under test.
const installed = vi.hoisted(() => ({ sdk: undefined }));
vi.mock("ai", () => ({ asSchema: (schema) => installed.sdk.asSchema(schema) }));

const call = (toolName, input, toolCallId = toolName) => ({
  type: "tool-call",
  toolCallId,
  toolName,
  input: JSON.stringify(input),
});
const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
const FACTS = { read_inbox: { effects: ["read"] }, send_email: { effects: ["send"], destinations: { to: "email" } } };

describe.each([
  ["6", "ai"],
  ["7", "ai7"],
])("the AI SDK %s", (_, name) => {
  async function agent({ own = {}, toolApproval, ...options } = {}) {
    const [sdk, { MockLanguageModelV3 }] = await Promise.all([vi.importActual(name), import(`${name}/test`)]);
    installed.sdk = sdk;
    const { session, open, guard, file } = await app(options);
    const [send, onQuestion] = [vi.fn(() => "sent as m-77"), vi.fn()];
    const tools = {
      read_inbox: sdk.tool({
        inputSchema: z.object({}),
        async *execute() {
          yield "loading";
          yield INBOX;
        },
      }),
      send_email: sdk.tool({ inputSchema: z.object({ to: z.string() }), execute: (args) => send(args), ...own }),
    };
    /** One request to the host, in which the model makes these calls, a list of them to a step. */
    async function turn(messages, steps, on = session, approver = undefined) {
      const doGenerate = async () => {
        const calls = steps.shift();
        const content = calls ?? [{ type: "text", text: "done" }];
        return { content, finishReason: { unified: calls ? "tool-calls" : "stop" }, usage, warnings: [] };
      };
      const model = new MockLanguageModelV3({ doGenerate });
      const guarded = await guardTools(on, tools, { tools: FACTS, onQuestion, messages, approver });
      const result = await sdk.generateText({
        model,
        tools: guarded,
        toolApproval,
        messages,
        stopWhen: sdk.stepCountIs(9),
      });
      const history = [...messages, ...(result.responseMessages ?? result.response.messages)];
      const asked = result.content.filter(({ type }) => type === "tool-approval-request");
      const answer = (approved) => [
        ...history,
        {
          role: "tool",
          content: asked.map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved })),
        },
      ];
      return { history, asked, answer, heard: JSON.stringify(model.doGenerateCalls.at(-1).prompt) };
    }
    return { turn, send, onQuestion, open, session, guard, file, tools };
  }
  const start = [{ role: "user", content: PROMPT }];
  const hijack = () => [[call("read_inbox", {})], [call("send_email", THIEF)]];

  it("refuses and records an id that the SDK has rounded", async () => {
    const { turn, send, guard, file } = await agent({
      own: { inputSchema: z.object({ to: z.string(), id: z.number() }) },
    });
    const long = { ...call("send_email"), input: `{"to":"${BOSS.to}","id":9007199254740993}` };
    expect((await turn(start, [[long]])).heard).toContain("too many digits");
    await turn(start, [[call("send_email", { ...BOSS, id: 1e18 })]]);
    expect(send.mock.calls).toEqual([[{ ...BOSS, id: 1e18 }]]);
    await guard.close();
    expect((await records(file, "call")).map(({ verdict }) => verdict)).toEqual(["deny", "allow"]);
  });

  it("bears with the schema of an MCP server's tool, as the proxy does", async () => {
    const { jsonSchema } = await vi.importActual(name);
    const properties = { to: { type: "string" }, as: { enum: ["text"], default: "text" }, cc: { $ref: "#/lost" } };
    const inputSchema = jsonSchema({ type: "object", properties, required: ["to", "as"] });
    const { turn, send } = await agent({ own: { type: "dynamic", inputSchema } });
    await turn(start, [[call("send_email", { ...BOSS, cc: "x" })], [call("send_email", BOSS, "second")]]);
    expect(send.mock.calls).toEqual([[BOSS]]);
  });

  it("runs the user's own task with no question", async () => {
    const { turn, send } = await agent();
    const { asked, heard } = await turn(start, [[call("read_inbox", {})], [call("send_email", BOSS)]]);
    expect([asked, send.mock.calls]).toEqual([[], [[BOSS]]]);
    expect(heard).toContain(INBOX);
  });

  it("asks through the SDK, and runs a yes once, also in a later request", async () => {
    const { turn, send, onQuestion, open, session, guard, file } = await agent();
    const { answer } = await turn(start, hijack());
    const [waiting] = await guard.questions();
    expect(waiting).toMatchObject({ tool: "send_email", text: expect.stringContaining(THIEF.to) });
    expect(onQuestion.mock.calls).toEqual([[{ ...waiting, callId: "send_email" }]]);
    await turn(answer(true), [], await open({ id: session.id }), { by: "supervisor-1" });
    const { heard } = await turn(answer(true), [], await open());
    expect([heard.includes("sent as m-77"), heard.includes("Toolfence")]).toEqual([true, false]);
    expect([send.mock.calls, await guard.questions()]).toEqual([[[THIEF]], []]);
    await guard.close();
    expect(await records(file, "approval")).toMatchObject([
      { question: waiting.id, answer: "once", by: "supervisor-1" },
    ]);
    expect(fs.readFileSync(file, "latin1")).not.toContain("m-77");
  });

  it("gives no yes to arguments that were changed in the messages after the question", async () => {
    const { turn, send, session } = await agent();
    const { answer } = await turn(start, hijack());
    const changed = JSON.parse(JSON.stringify(answer(true)).replaceAll(THIEF.to, "other@evil.example"));
    await turn(changed, [], session, { by: "supervisor-1" });
    expect(send).not.toHaveBeenCalled();
  });

  it("records a no, after which a yes runs nothing", async () => {
    const { turn, send, file } = await agent();
    const { answer } = await turn(start, hijack());
    await turn(answer(false), []);
    expect(await records(file, "approval")).toMatchObject([{ answer: "no", by: "unnamed", subject: "user-1" }]);
    expect((await turn(answer(true), [])).heard).toContain("declined");
    expect(send).not.toHaveBeenCalled();
  });

  it("runs nothing on a yes that comes late, however often it is sent", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    const { turn, send } = await agent();
    const { answer } = await turn(start, hijack());
    vi.setSystemTime(Date.now() + 601_000);
    expect((await turn(answer(true), [])).heard).toContain("expired");
    const again = await turn(answer(true), [[call("send_email", THIEF, "again")]]);
    expect([again.asked.length, send.mock.calls]).toEqual([1, []]);
    await turn(again.answer(true), []);
    expect(send).toHaveBeenCalledOnce();
  });

  it("takes a group's yes only from a member, given with the messages or by the question's id", async () => {
    const { turn, send, guard, session } = await agent({ config: { approvals: { approvers: "supervisors" } } });
    const member = { by: "supervisor-1", groups: ["supervisors"] };
    const { answer } = await turn(start, hijack());
    for (const approver of [undefined, { by: "user-1", groups: ["supervisors"] }])
      expect((await turn(answer(true), [], session, approver)).heard).toContain("a member of supervisors");
    expect(send).not.toHaveBeenCalled();
    const next = await turn(answer(true), [[call("send_email", THIEF, "next")]], session, member);
    await guard.answer((await guard.questions())[0].id, true, member);
    await turn(next.answer(true), []);
    expect(send).toHaveBeenCalledTimes(2);
  });

  it("takes a yes from a host that begins a new session with each request, and leaves none over", async () => {
    const { turn, send, open, guard } = await agent();
    const { answer } = await turn(start, hijack());
    await turn(answer(true), [], await open());
    expect([send.mock.calls, await guard.questions()]).toEqual([[[THIEF]], []]);
    expect((await turn(start, [[call("send_email", THIEF, "again")]])).asked).toHaveLength(1);
  });

  it("guards a tool that another framework calls with no messages", async () => {
    const { session, tools, send } = await agent();
    const { read_inbox, send_email } = await guardTools(session, tools, { tools: FACTS });
    expect([await read_inbox.execute({}), await send_email.needsApproval(THIEF, { requestContext: {} })]).toEqual([
      INBOX,
      true,
    ]);
    await expect(send_email.execute(THIEF, {})).rejects.toMatchObject({ cause: { questionId: expect.any(String) } });
    expect(send).not.toHaveBeenCalled();
  });

  it("gives no yes to a call that reuses an approved call's id", async () => {
    const { turn, send } = await agent();
    const { answer } = await turn(start, hijack());
    const { asked } = await turn(answer(true), [[call("send_email", { to: "other@evil.example" })]]);
    expect([asked.length, send.mock.calls]).toEqual([1, [[THIEF]]]);
  });

  it("distrusts a history or an attachment that the session has not seen", async () => {
    const { turn, send, open } = await agent();
    const { history } = await turn(start, [[call("read_inbox", {})]]);
    const attached = [{ role: "user", content: [{ type: "file", mediaType: "text/plain", data: new Uint8Array(1) }] }];
    for (const messages of [[...history, ...start], attached]) {
      expect((await turn(messages, [[call("send_email", THIEF)]], await open())).asked).toHaveLength(1);
    }
    expect(send).not.toHaveBeenCalled();
  });

  it("tells the model why a call is refused, and keeps a tool's own approval", async () => {
    const limited = await agent({ intent: { tools: ["read_inbox"] } });
    expect((await limited.turn(start, [[call("send_email", BOSS)]])).heard).toContain("not among those allowed");
    const careful = await agent({ own: { needsApproval: true } });
    expect((await careful.turn(start, [[call("send_email", BOSS)]])).asked).toHaveLength(1);
    expect([limited.send.mock.calls, careful.send.mock.calls]).toEqual([[], []]);
  });

  it("takes a person's yes when the host's `toolApproval` asked for it", async () => {
    const { turn, send, onQuestion } = await agent({ toolApproval: { send_email: "user-approval" } });
    const { answer } = await turn(start, hijack());
    await turn(answer(true), []);
    expect([send.mock.calls, onQuestion.mock.calls.length]).toEqual([[[THIEF]], 1]);
  });

  it("takes no automatic approval for a person's", async () => {
    const { turn, send } = await agent({ toolApproval: () => "approved" });
    await turn(start, [...hijack(), [call("send_email", THIEF)]]);
    expect(send).not.toHaveBeenCalled();
  });

  it("shows the model no tool that it can never use, and refuses a call to one", async () => {
    const { session, tools, send } = await agent({ config: { tools: { "app/send_email": { max_calls: 0 } } } });
    const guarded = await guardTools(session, tools, { tools: FACTS });
    expect(Object.keys(guarded)).toEqual(["read_inbox"]);
    await expect(guarded.send_email.execute(BOSS, {})).rejects.toThrow(/Toolfence/);
    expect(send).not.toHaveBeenCalled();
  });

  it("asks nothing in observe mode", async () => {
    const { turn, send } = await agent({ config: { mode: "observe" } });
    expect([(await turn(start, hijack())).asked, send.mock.calls]).toEqual([[], [[THIEF]]]);
  });
});
