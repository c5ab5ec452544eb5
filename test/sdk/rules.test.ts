import fs from "node:fs";
import { afterEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { createGuard } from "../../src/doors/sdk/index.ts";
import { guardInternals } from "../../src/doors/sdk/internals.ts";
import { project } from "../support/project.ts";
import { app } from "./app.ts";
import { codeOf, OVER_100, shop } from "./shop.ts";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

const forbid = (scope, condition = "true") => `forbid (principal, ${scope}) when { ${condition} };`;
const ofTool = (address) => `action == Action::"${address}", resource`;
const daily = (changes) => ({
  tools: ["app/refund"],
  per: "subject",
  window: "24h",
  sum: "cents",
  max: 100,
  ...changes,
});

describe("a rule that would guard nothing", () => {
  it("is an error when a pattern matches no policy file", async () => {
    const file = project().write("toolfence.toml", 'policies = ["polices/*.cedar"]');
    await expect(createGuard({ config: file })).rejects.toThrow('no policy file matches "polices/*.cedar"');
  });

  it.each([
    [forbid(ofTool("app/*")), "no * in a name"],
    [forbid('action, resource == Server::"*"'), "no * in a name"],
    [forbid("action, resource", "principal has role"), "never true"],
    [forbid("action, resource", "resource has name"), "never true"],
  ])("is an error when Cedar would accept it and never apply it: %s", async (cedar, message) => {
    await expect(shop({ cedar })).rejects.toThrow(message);
  });

  it("is reported when a setting stands beside the config", async () => {
    const { log } = await shop({ preset: "strict" });
    expect(log.mock.calls).toEqual([[expect.stringContaining('"preset", so it is ignored; put it inside "config"')]]);
  });

  it.each(["", "app/refund"])("is an error when an intent's tools are the text %j", async (tools) => {
    await expect((await shop({})).open({ intent: { tools } })).rejects.toThrow("must be lists");
  });

  it("is none when it tests for an attribute that exists", async () => {
    const { refund } = await shop({ cedar: forbid("action, resource", "principal has tenant") });
    expect(codeOf(await refund(1))).toBe("POLICY_DENIED");
  });

  it.each([
    ["a limit on app/refnud*", { config: { limits: [daily({ tools: ["app/refnud*"] })] } }],
    ...[
      "app/refnud",
      "app/refunds",
      "app/Refund",
      "app/refumd",
      "pap/refund",
      "App/Refund",
      "shop/refund",
      "app/issue_refund",
    ].flatMap((address) => [
      [`a forbid of ${address}`, { cedar: forbid(ofTool(address)) }],
      [`max_calls of ${address}`, { config: { tools: { [address]: { max_calls: 5 } } } }],
      [`a limit on ${address}`, { config: { limits: [daily({ tools: [address] })] } }],
    ]),
    ["a tool in a condition", { cedar: forbid("action, resource", 'action == Action::"app/refnud"') }],
    ["a server", { cedar: forbid('action, resource == Server::"App"') }],
    ["max_total of cnets", { config: { tools: { "app/refund": { args: { cnets: { max_total: 5 } } } } } }],
    ["max of amount", { config: { tools: { "app/refund": { args: { amount: { max: 5 } } } } } }],
    ["max of cent, for all tools", { config: { tools: { "*": { args: { cent: { max: 5 } } } } } }],
    ["a sum of amount", { config: { limits: [daily({ sum: "amount" })] } }],
    ["has amount", { cedar: forbid(ofTool("app/refund"), "context.input has amount && context.input.amount > 5") }],
    ["has cnets, for all payments", { cedar: forbid('action in Action::"pay", resource', "context.input has cnets") }],
  ])("refuses the tool that was meant: %s", async (_, options) => {
    const { refund, run, log } = await shop(options);
    expect(codeOf(await refund(1))).toBe("RULE_MISSPELT");
    expect([run.mock.calls, log.mock.calls]).toEqual([[], [[expect.stringContaining("has no effect")]]]);
  });

  it.each([
    ["another tool", { cedar: forbid(ofTool("app/close_account")) }],
    ["another version", { cedar: forbid(ofTool("app/refund2")) }],
    ["another server", { cedar: forbid(ofTool("crm/export")) }],
    ["an argument of other tools", { config: { tools: { "*": { args: { amount: { max: 5 } } } } } }],
    ["only a trusted output", { config: { tools: { "app/refunds": { trusted_output: true } } } }],
    [
      "a tool that may be absent",
      { cedar: forbid(ofTool("app/refunds")), config: { tools: { "app/refunds": { may_be_absent: true } } } },
    ],
  ])("stops nothing when it is about %s", async (_, options) => {
    expect(codeOf(await (await shop(options)).refund(1))).toBe("ok");
  });

  it("is reported once if no tool of its server is wrapped", async () => {
    const { refund, log } = await shop({ cedar: forbid(ofTool("crm/export")) });
    await refund(1).then(() => refund(2));
    expect(log.mock.calls).toEqual([[expect.stringContaining('"crm/export", but no server')]]);
  });

  it("refuses a tool of another server when the rule names the default one", async () => {
    const { refund } = await (await shop({ cedar: forbid(ofTool("app/credit")) })).open(
      {},
      { server: "shop", name: "credit" },
    );
    expect(codeOf(await refund(1))).toBe("RULE_MISSPELT");
  });

  it("is no misspelling once a tool of that name is wrapped", async () => {
    const { refund, open, log } = await shop({ cedar: forbid(ofTool("app/refunds")) });
    const other = await open({}, { name: "refunds" });
    expect([codeOf(await refund(1)), codeOf(await other.refund(1)), log.mock.calls]).toEqual([
      "ok",
      "POLICY_DENIED",
      [],
    ]);
  });

  it.each([
    [forbid("action, resource", "context has taintd"), "no attribute `taintd`"],
    [forbid("action, resource", "context.facts has cots"), "do not declare `cots`"],
    [forbid("action, resource", 'context.facts.cost == "5"'), "<cedar>:1"],
    [`@approval @approver("finance") ${forbid("action, resource")}`, "write @approvers"],
    [`@approvers("finance") ${forbid("action, resource")}`, "goes with @approval"],
  ])("is an error at load: %s", async (cedar, message) => {
    await expect(shop({ cedar, config: { facts: { cost: "integer" } } })).rejects.toThrow(message);
  });
});

it("calls a tool's methods on the tool", async () => {
  const tool = {
    name: "get_price",
    input: z.object({}),
    price: 3,
    run() {
      return this.price;
    },
  };
  expect((await (await shop()).session.wrap(tool)({})).value).toBe(3);
});

it("hands back an image as it is, and takes empty text for no arguments", async () => {
  const image = Buffer.alloc(2_100_000, 7);
  const screenshot = (await shop()).session.wrap({ name: "get_image", input: z.object({}), run: () => ({ image }) });
  expect((await screenshot("")).value.image).toBe(image);
});

describe("a limit over a window", () => {
  it("holds for a subject across conversations, and frees room as calls grow old", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { open } = await shop({ config: { limits: [daily()] } });
    const hoursLater = (hours) => vi.setSystemTime(Date.now() + hours * 3_600_000);
    const attempt = async (cents, caller) => codeOf(await (await open(caller)).refund(cents));
    expect([await attempt(60), await attempt(41), await attempt(100, { subject: "customer-2" })]).toEqual([
      "ok",
      "LIMIT_EXCEEDED",
      "ok",
    ]);
    hoursLater(12);
    expect([await attempt(40), await attempt(1), await attempt(1, { tenant: "other" })]).toEqual([
      "ok",
      "LIMIT_EXCEEDED",
      "ok",
    ]);
    hoursLater(11.99);
    expect(await attempt(1)).toBe("LIMIT_EXCEEDED");
    hoursLater(0.3);
    expect([await attempt(61), await attempt(60)]).toEqual(["LIMIT_EXCEEDED", "ok"]);
  });

  it("holds for a destination across subjects, however it is spelt", async () => {
    const { open, refund } = await shop({ config: { limits: [daily({ per: "destination" })] } });
    const other = await open({ subject: "customer-2" });
    expect(codeOf(await refund(80))).toBe("ok");
    expect((await other.refund(30, { account: "a" })).refusal.hint).toBe(
      "cents of app/refund would pass the limit of 100 for each destination in 24h",
    );
    expect([codeOf(await other.refund(-30)), codeOf(await other.refund(30, { account: "B" }))]).toEqual([
      "LIMIT_EXCEEDED",
      "ok",
    ]);
  });

  it("counts the calls of several tools together, for each value of a fact", async () => {
    const limits = [{ tools: ["app/refund", "app/credit"], per: "facts.order", window: "1h", max: 2 }];
    const { open } = await shop({ config: { limits, facts: { order: "string" } } });
    const attempt = async (name, order) => codeOf(await (await open({ facts: { order } }, { name })).refund(1));
    const codes = [];
    for (const call of [["refund", "o1"], ["credit", "o1"], ["credit", "o1"], ["refund", "o2"], ["refund"]])
      codes.push(await attempt(...call));
    expect(codes).toEqual(["ok", "ok", "LIMIT_EXCEEDED", "ok", "FACT_INVALID"]);
  });

  it("is not escaped by leaving the amount to the tool", async () => {
    const { open } = await shop({ config: { limits: [daily()] } });
    const input = { type: "object", properties: { account: { type: "string" }, cents: { type: ["integer", "null"] } } };
    const { refund } = await open({}, { input });
    expect([codeOf(await refund(undefined)), codeOf(await refund(null))]).toEqual([
      "ARG_NOT_COUNTABLE",
      "ARG_NOT_COUNTABLE",
    ]);
  });

  it("is not escaped by leaving out an amount inside another argument", async () => {
    const { session } = await app({ config: { limits: [daily({ sum: "lines.cents" })] } });
    const input = z.object({ lines: z.array(z.object({ cents: z.number().optional() })).optional() });
    const refund = session.wrap({ name: "refund", input, effects: ["write"], run: () => "done" });
    const codes = [];
    for (const lines of [undefined, [{ cents: 1 }, {}], [{ cents: 1 }], []])
      codes.push(codeOf(await refund({ lines })));
    expect(codes).toEqual(["ARG_NOT_COUNTABLE", "ARG_NOT_COUNTABLE", "ok", "ok"]);
  });

  it("counts a call once under two limits on one total, of which the lower holds", async () => {
    const { refund } = await shop({ config: { limits: [daily(), daily({ max: 500, window: "1d" })] } });
    expect([codeOf(await refund(100)), codeOf(await refund(1))]).toEqual(["ok", "LIMIT_EXCEEDED"]);
  });

  it("asks nobody about a call that it would refuse, and is checked again after a yes", async () => {
    const { refund, guard } = await shop({ cedar: OVER_100, config: { limits: [daily({ max: 200 })] } });
    expect([codeOf(await refund(201)), await guard.questions()]).toEqual(["LIMIT_EXCEEDED", []]);
    const { questionId } = (await refund(150)).refusal;
    await refund(60);
    await guard.answer(questionId, true, { by: "supervisor-1", groups: ["supervisors"] });
    expect(codeOf(await refund(150))).toBe("LIMIT_EXCEEDED");
  });
});

describe("the host's facts", () => {
  const options = {
    config: { facts: { cost: "integer", roles: "strings" } },
    cedar: `@reason("it is more than the order cost") ${forbid(ofTool("app/refund"), "context.input.cents > context.facts.cost")}`,
  };

  it("are looked up for each call, once its arguments are valid", async () => {
    const facts = vi.fn(async ({ account }) => ({ cost: account === "A" ? 50 : 10 }));
    const input = {
      type: "object",
      properties: { account: { type: "string" }, cents: { type: "integer" } },
      required: ["account", "cents"],
    };
    const { refund } = await (await shop(options)).open({ facts: { cost: 1000, roles: ["vip"] } }, { facts, input });
    expect([codeOf(await refund(1, { account: {} })), facts.mock.calls]).toEqual(["ARG_WRONG_TYPE", []]);
    expect([codeOf(await refund(50)), codeOf(await refund(51)), codeOf(await refund(50, { account: "B" }))]).toEqual([
      "ok",
      "POLICY_DENIED",
      "POLICY_DENIED",
    ]);
  });

  it.each([
    ["missing", () => ({}), "POLICY_ERROR"],
    ["of another type", () => ({ cost: "50" }), "FACT_INVALID"],
    ["not exact", () => ({ cost: 2 ** 60 }), "FACT_INVALID"],
    ["not declared", () => ({ cost: 50, coast: 1 }), "FACT_INVALID"],
    ["not to be had", () => Promise.reject(new Error("private")), "FACT_INVALID"],
  ])("refuse the call when one is %s", async (_, facts, code) => {
    const outcome = await (await (await shop(options)).open({}, { facts })).refund(1);
    expect(codeOf(outcome)).toBe(code);
    expect(outcome.refusal.hint).not.toContain("private");
  });
});

it("counts toward a session's total the default of an amount that is left out", async () => {
  const { session } = await app({ config: { tools: { "app/refund": { args: { cents: { max_total: 100 } } } } } });
  const input = { type: "object", properties: { cents: { type: "integer", default: 60 } } };
  const refund = session.wrap({ name: "refund", input, effects: ["write"], run: () => "done" });
  expect([codeOf(await refund({})), codeOf(await refund({}))]).toEqual(["ok", "LIMIT_EXCEEDED"]);
});

it("lets the host vouch for one value, in one session", async () => {
  const { session, refund, open } = await shop();
  for (const account of ["acct_9f3", "1042"]) await session.vouch("account", account);
  const attempts = [
    refund(1, { account: "acct_9f3" }),
    refund(1, { account: "1042" }),
    refund(1, { account: "acct_9f" }),
    (await open()).refund(2, { account: "acct_9f3" }),
  ];
  expect((await Promise.all(attempts)).map(codeOf)).toEqual(["ok", "ok", "APPROVAL_REQUIRED", "APPROVAL_REQUIRED"]);
  await expect(session.vouch("path", "/etc")).rejects.toThrow("scope.paths");
});

it("tries a policy with a dry run, which asks, runs, counts and writes nothing", async () => {
  const { state } = project();
  vi.stubEnv("TOOLFENCE_HOME", state);
  const cedar = `${OVER_100} @id("closed") ${forbid(ofTool("app/refund"), 'context.input.account == "B"')}`;
  const { wrapped, refund, run, guard } = await shop({ cedar, config: { limits: [daily({ max: 200 })] } });
  const dry = (cents, account = "A") => wrapped.dryRun({ account, cents });
  for (let round = 0; round < 3; round++) expect(await dry(100)).toEqual({ verdict: "allow", reasons: [] });
  expect(await dry(101)).toEqual({
    verdict: "ask",
    reasons: [{ id: "large-refund", text: "it is more than 100" }],
    approvers: ["supervisors"],
  });
  expect(await dry(1, "B")).toMatchObject({
    verdict: "deny",
    reasons: [{ id: "closed" }],
    refusal: { code: "POLICY_DENIED" },
  });
  expect([(await dry(201)).refusal.code, (await dry("1")).refusal.field]).toEqual(["LIMIT_EXCEEDED", "/cents"]);
  expect([run.mock.calls.length, await guard.questions(), codeOf(await refund(100))]).toEqual([0, [], "ok"]);
  await guard.revoke({ kind: "subject", target: "customer-1" }, { by: "operator" });
  expect((await dry(1)).refusal.code).toBe("AUTHORIZATION_REVOKED");
  expect(fs.existsSync(state) ? fs.readdirSync(state) : []).toEqual([]);
});

it("keeps the config's retention for a store that the host names", async () => {
  const guard = await createGuard({ config: { audit: { retention_days: 30 } }, store: { memory: true } });
  expect(guardInternals.get(guard).core.config.ledger).toEqual({ retentionDays: 30 });
  await guard.close();
});
