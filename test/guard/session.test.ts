import { pathToFileURL } from "node:url";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { resolveConfig } from "../../src/config/config.ts";
import { GuardCore } from "../../src/guard/guard.ts";
import { readCall } from "../../src/guard/tools/reads.ts";
import { COVERAGE } from "../../src/lineage/session.ts";
import { lossless } from "../support/json.ts";
import { project } from "../support/project.ts";

const inputSchema = { type: "object", properties: { amount: { type: "integer" } }, required: ["amount"] };
const EFFECTS = { list: ["read"], pay: ["pay"], purge: ["read", "delete"] };

async function hr(cedar, settings = {}) {
  const place = project();
  const config = { ...(await resolveConfig(settings)), policies: [{ name: "own.cedar", text: cedar }], ledger: {} };
  const guard = await GuardCore.open({ config });
  onTestFinished(() => guard.close());
  const tools = Object.entries(EFFECTS).map(([name, effects]) => ({
    name,
    definition: lossless({ name, inputSchema }),
    settings: { effects },
  }));
  const toolset = guard.toolset({ server: "hr", folder: place.cwd, tools });
  const open = (caller) =>
    guard.session({ door: "gateway", id: "s", coverage: COVERAGE.proxy, subject: "a", ...caller });
  async function read(caller, method, params) {
    const session = await open(caller);
    const verdict = await session.propose(
      session.readsOf({ name: "hr", folder: place.cwd }),
      readCall(method, lossless(params)),
    );
    await verdict.run?.end("ok");
    return verdict.refusal?.code ?? verdict.kind;
  }
  const propose = async (caller, more) =>
    (await open(caller)).propose(toolset, { tool: "list", arguments: '{"amount":1}', ...more });
  const usable = async (caller) => [...(await (await open(caller)).usableTools(toolset))];
  return { store: guard.ledger.tenant("default"), usable, read, place, propose };
}

describe("the tools that a caller can ever use", () => {
  const all = Object.keys(EFFECTS);
  const pay = 'forbid (principal, action == Action::"hr/pay", resource)';

  it.each([
    ['forbid (principal, action, resource == Server::"hr") unless { principal in Group::"hr" };', []],
    ['forbid (principal, action in Action::"delete", resource) unless { principal in Group::"hr" };', ["list", "pay"]],
    [`${pay} unless { principal in Group::"hr" && context.input.amount < 5 };`, ["list", "purge"]],
    [`${pay} when { context.input.amount > 5 };`, all],
    [`${pay} when { context.tainted } unless { principal in Group::"hr" };`, all],
    [`@approval ${pay};`, all],
  ])("under %s", async (cedar, forOthers) => {
    const { usable } = await hr(cedar);
    expect([await usable({ groups: ["sales"] }), await usable({ groups: ["hr"] })]).toEqual([forOthers, all]);
  });

  it("follow the task, the config and revocations, but not in observe mode", async () => {
    const { usable, store } = await hr("", { tools: { "hr/purge": { max_calls: 0 } } });
    await store.revocations.revoke({ kind: "subject", target: "gone" }, "operator");
    expect([await usable({}), await usable({ task: { tools: ["pay"] } }), await usable({ subject: "gone" })]).toEqual([
      ["list", "pay"],
      ["pay"],
      [],
    ]);
    expect(await (await hr("forbid (principal, action, resource);", { mode: "observe" })).usable({})).toEqual(all);
  });
});

describe("reading a resource or a prompt", () => {
  const salaries = { uri: "hr://salaries", _meta: { progressToken: 1 } };

  it("is authorized and recorded like a call", async () => {
    const { read, store } = await hr('forbid (principal in Group::"interns", action, resource == Server::"hr");', {
      contracts: "only",
    });
    await store.revocations.revoke({ kind: "subject", target: "gone" }, "operator");
    const results = [];
    for (const caller of [{}, { groups: ["interns"] }, { subject: "gone" }])
      results.push([
        await read(caller, "resources/read", salaries),
        await read(caller, "prompts/get", { name: "review", arguments: { of: "a" } }),
      ]);
    expect(results).toEqual(["run", "POLICY_DENIED", "AUTHORIZATION_REVOKED"].map((result) => [result, result]));
    const { records } = await store.audit.query({ type: "call", tool: "resources/read", oldestFirst: true });
    expect(records).toMatchObject(
      ["allow", "deny", "deny"].map((verdict) => ({
        verdict,
        effects: ["read"],
        destinations: [{ value: "hr://salaries" }],
      })),
    );
  });

  it("can be forbidden by its URI, and needs one", async () => {
    const { read } = await hr(
      'forbid (principal, action == Action::"hr/resources/read", resource) when { context.input.uri like "hr://salar*" };',
    );
    const uris = ["hr://salaries", "hr://handbook", ["hr://salaries"], undefined];
    const results = await Promise.all(uris.map((uri) => read({}, "resources/read", { uri })));
    expect(results).toEqual(["POLICY_DENIED", "run", "ARG_WRONG_TYPE", "ARG_MISSING"]);
  });

  it("is judged as a path where it names a file of this machine", async () => {
    const { read, place } = await hr("");
    const uris = [place.write(".env", "A=1"), place.write("notes.txt", "a"), "/remote/only.txt"].map(
      (file) => pathToFileURL(file).href,
    );
    expect(await Promise.all(uris.map((uri) => read({}, "resources/read", { uri })))).toEqual(["ask", "run", "run"]);
  });
});

describe("a question for a group", () => {
  const cedar = '@approval @approvers("leads") forbid (principal, action, resource);';

  it("is put neither to the host's own prompt nor to the caller, and takes no answer that comes from there", async () => {
    const { propose } = await hr(cedar);
    const { question } = await propose({ groups: ["leads"] }, { hostAsks: true });
    expect([question.hostPrompt, question.choices]).toEqual([undefined, []]);
    await question.answer("once");
    expect(
      (await propose({ groups: ["leads"] }, { resume: { state: await question.state(), choice: "once" } })).kind,
    ).toBe("ask");
  });

  it("can be answered the next morning, although a gateway's session ends at midnight", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    vi.setSystemTime(new Date(2040, 0, 1, 18));
    const { propose, store } = await hr(cedar);
    const { question } = await propose({ daily: true });
    vi.setSystemTime(new Date(2040, 0, 2, 9));
    await store.approvals.answer(question.id, "once", "b", ["leads"]);
    expect([(await propose({ daily: true })).kind, (await propose({ daily: true })).kind]).toEqual(["run", "ask"]);
  });
});
