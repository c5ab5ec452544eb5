import { describe, expect, test } from "vitest";
import { withCedar } from "../../src/policy/engine.ts";
import { PolicySet } from "../../src/policy/policy-set.ts";
import { lossless } from "../support/json.ts";

const inputSchema = lossless({
  type: "object",
  required: ["amount"],
  properties: {
    amount: { type: "number" },
    count: { anyOf: [{ type: "integer" }, { type: "null" }] },
    memo: { type: "string" },
    tags: { type: "array", items: { type: "string" } },
    payee: { $ref: "#/$defs/payee" },
  },
  $defs: { payee: { type: "object", properties: { country: { enum: ["DE", "FR"] } } } },
});
const tool = { server: "bank", name: "transfer", effects: ["read"], inputSchema };
const principal = { subject: "local", tenant: "local", groups: ["finance"], assurance: "asserted", delegation: [] };
const own = (text: string) => new PolicySet("balanced", [{ name: "own.cedar", text }]);
const decide = (policies: PolicySet, { input = { amount: 1 }, effects = ["read"], flags = [], ...rest } = {}) =>
  policies.decide({
    principal,
    tool,
    input: lossless(input),
    effects,
    destinations: [],
    flags: new Set(flags),
    ...rest,
  });
const forbid = (condition: string) =>
  `forbid (principal, action == Action::"bank/transfer", resource) when { ${condition} };`;

describe("the presets", () => {
  const [balanced, strict] = [new PolicySet("balanced"), new PolicySet("strict")];
  test.each([
    ["read", "tainted", "allow", "allow"],
    ["write", "tainted", "allow", "allow"],
    ["read", "outside_scope", "ask", "deny"],
    ["read", "credentials", "ask", "deny"],
    ["write", "runs_later vouched", "ask", "deny"],
    ["write", "guard_config vouched", "ask", "deny"],
    ["read", "guard_control outside_scope", "deny", "deny"],
    ["send", "secret vouched", "deny", "deny"],
    ["read", "secret", "deny", "deny"],
    ["delete", "loses_work vouched", "ask", "ask"],
    ...["send", "delete", "execute"].flatMap((effect) => [
      [effect, "", "allow", "ask"],
      [effect, "tainted", "ask", "ask"],
      [effect, "tainted vouched", "allow", "allow"],
    ]),
    ...["pay", "admin"].flatMap((effect) => [
      [effect, "", "ask", "ask"],
      [effect, "tainted vouched", "allow", "ask"],
    ]),
    ["execute", "hidden_code vouched", "ask", "ask"],
  ])("%s with [%s]: %s when balanced, %s when strict", (effect, flags, ...verdicts) => {
    const call = { effects: [effect], flags: flags.split(" ") };
    expect([decide(balanced, call).verdict, decide(strict, call).verdict]).toEqual(verdicts);
  });
});

describe("a user's policies", () => {
  test("read typed arguments, and a reused decision never outlives the value it was made for", () => {
    const policies = own(forbid('context.input.amount.greaterThan(decimal("100.0"))'));
    const verdicts = ["100", "100.0001", "1e2", "1.01e2", "100"].map(
      (amount) => decide(policies, { input: `{"amount":${amount}}` }).verdict,
    );
    expect(verdicts).toEqual(["allow", "deny", "allow", "deny", "allow"]);
  });

  test("refuse a number that would have to be rounded", () => {
    const policies = own(
      forbid(
        'context.input.amount.greaterThan(decimal("100.0")) || (context.input has count && context.input.count > 5)',
      ),
    );
    for (const input of ['{"amount":100.00001}', '{"amount":1e400}', '{"amount":1,"count":9007199254740993}']) {
      expect(decide(policies, { input }).verdict).toBe("error");
    }
    expect(decide(policies, { input: { amount: 1, count: null, memo: 0.123456 } }).verdict).toBe("allow");
  });

  test("reach nested values, sets, groups and destinations", () => {
    const policies = own(
      [
        forbid('context has input.payee.country && context.input.payee.country == "FR"'),
        forbid('context.input has tags && context.input.tags.contains("x")'),
        forbid('context.destinations.contains("a@example.com") && !(principal in Group::"finance")'),
      ].join("\n"),
    );
    expect(decide(policies, { input: { amount: 1, payee: { country: "FR" } } }).reasons).toMatchObject([
      { id: "own.cedar:1" },
    ]);
    expect(decide(policies, { input: { amount: 1, tags: ["y", "x"] } }).reasons).toMatchObject([{ id: "own.cedar:2" }]);
    expect(decide(policies, { destinations: ["a@example.com"] }).verdict).toBe("allow");
    expect(decide(policies, { destinations: ["a@example.com"], principal: { ...principal, groups: [] } }).verdict).toBe(
      "deny",
    );
  });

  test("@approval asks, unless a plain forbid applies too", () => {
    const policies = own(`@approval("it is a transfer") ${forbid("true")}`);
    expect(decide(policies)).toEqual({ verdict: "ask", reasons: [{ id: "own.cedar:1", text: "it is a transfer" }] });
    expect(decide(policies, { flags: ["guard_control"] }).verdict).toBe("deny");
    expect(decide(policies, { tool: { ...tool, name: "other" } }).verdict).toBe("allow");
  });

  test("cannot lift a built-in refusal, even under its id", () => {
    const policies = own('@id("guard-control") permit (principal, action, resource);');
    expect(decide(policies, { flags: ["guard_control"] }).verdict).toBe("deny");
    expect(policies.warnings).toEqual([expect.stringContaining("own.cedar:1: a permit changes nothing")]);
  });

  test("a forbid that fails to evaluate refuses", () => {
    const policies = own(forbid("context.input has count && context.input.count * 9223372036854775807 < 0"));
    expect(decide(policies, { input: { amount: 1, count: 2 } }).verdict).toBe("error");
  });

  test("an argument cannot pose as an entity or an unknown", () => {
    const policies = own(forbid('context.input has memo && context.input.memo == "x"'));
    const input = { amount: 1, memo: { __extn: { fn: "unknown", arg: "x" } } };
    expect(decide(policies, { input })).toMatchObject({
      verdict: "error",
      reasons: [{ text: expect.stringContaining("reserved key") }],
    });
  });

  test("a misspelt argument disables only the tool that it applies to", () => {
    const policies = own(`\n${forbid("context.input.amuont > 1")}`);
    expect(policies.problemsWith(tool)).toEqual([expect.stringMatching(/^own\.cedar:2: .*amuont/)]);
    expect(decide(policies).verdict).toBe("error");
    expect(decide(policies, { tool: { ...tool, name: "other" } }).verdict).toBe("allow");
  });

  test("keep their places past the tenth", () => {
    const policies = own(Array.from({ length: 12 }, () => forbid("context.secret")).join("\r\n\r\n"));
    expect(policies.own.map(({ place }) => place)).toEqual(
      Array.from({ length: 12 }, (_, index) => `own.cedar:${2 * index + 1}`),
    );
  });

  test.each([
    ["// é\nforbid (principal, action resource);", /own\.cedar:2: unexpected token/],
    [forbid("context.taintd"), /own\.cedar:1: .*taintd/],
    [forbid("context.destinations.containsAll([])"), /empty set/],
    ["forbid (principal, action in [], resource);", /empty set/],
    ['forbid (principal, action in Action::"snd", resource);', /"snd" is neither/],
    ['forbid (principal, action == Action::"send", resource);', /action in/],
    ['@approval("x") permit (principal, action, resource);', /belongs on a forbid/],
    ["forbid (principal == ?principal, action, resource);", /templates/],
    [forbid(Array(400).fill("context.secret").join(" || ")), /64 conditions/],
    [forbid(`${"(".repeat(1000)}true${")".repeat(1000)}`), /own\.cedar/],
  ])("are rejected at load: %#", (text, message) => expect(() => own(text)).toThrow(message));

  test("the longest policy allowed still decides", () => {
    const policies = own(forbid(Array(65).fill("context.secret").join(" || ")));
    expect(decide(policies).verdict).toBe("allow");
  });
});

test("a throw inside Cedar does not spoil later decisions", () => {
  const policies = new PolicySet("balanced");
  expect(decide(policies).verdict).toBe("allow");
  expect(() => withCedar((cedar) => cedar.isAuthorized({ context: { n: 1n } }))).toThrow();
  expect(decide(policies, { flags: ["credentials"] }).verdict).toBe("ask");
});
