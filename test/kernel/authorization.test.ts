import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { issue } from "../../src/kernel/authorization.ts";
import { unmetObligation } from "../../src/kernel/binding.ts";
import { decide, questionKey } from "../../src/kernel/decision.ts";
import { delegate } from "../../src/kernel/intent.ts";
import { defineTool, publishRegistry } from "../../src/kernel/registry.ts";
import { bindingToSpend, validate } from "../../src/kernel/validation.ts";
import { validFor } from "../../src/kernel/validity.ts";
import { account, codeOf, doing, HOUR, must, NOW, outcome, toolSpec, world } from "./world.ts";

const reason = (id) => ({ id, text: `because of ${id}` });

describe("a decision", () => {
  it("shows the evaluator the exact input, and keeps its reasons", () => {
    const w = world();
    let shown = {};
    const evaluate = (input) => {
      shown = input;
      return { verdict: "deny", reasons: [reason("limit")], policyVersion: "9" };
    };
    const decision = must(decide(w.roles.policy, w.input, evaluate, NOW));
    expect(decision).toMatchObject({ verdict: "deny", reasons: [reason("limit")], policyVersion: "9" });
    expect(shown.request).toBe(w.request);
    expect(Object.isFrozen(shown)).toBe(true);
  });

  it.each([
    { verdict: "error" },
    { verdict: true },
    { policyVersion: "" },
    { reasons: undefined },
    { ceiling: { effects: [], resources: [] } },
    { obligations: [{ name: "etag", value: "1" }, { name: "version" }] },
    { obligations: [{ value: "1" }] },
  ])("is not made from the answer %o", (evaluation) => expect(outcome({ evaluation })).toBe("POLICY_ERROR"));

  it("is not made when the evaluator throws or answers later", () => {
    const w = world();
    for (const evaluate of [() => JSON.parse("{"), async () => w.evaluation]) {
      expect(codeOf(decide(w.roles.policy, w.input, evaluate, NOW))).toBe("POLICY_ERROR");
    }
  });
});

describe("an approval", () => {
  const asking = { verdict: "ask", reasons: [reason("a"), reason("b")] };

  it("makes an ask issuable, and never a deny", () => {
    expect(outcome({ evaluation: asking })).toBe("APPROVAL_REQUIRED");
    expect(world({ evaluation: asking, approval: {} }).validated.binding.approval).toEqual({
      id: "yes-1",
      approver: "boss",
    });
    expect(outcome({ evaluation: { verdict: "deny" }, approval: {} })).toBe("POLICY_DENIED");
    for (const approval of [{ id: "" }, { approver: "" }, { question: "" }])
      expect(outcome({ approval })).toBe("CLAIM_INVALID");
  });

  it("covers an identical retry and nothing else", () => {
    const question = questionKey(world({ evaluation: asking, approval: {} }).decision);
    const retry = (changes) =>
      outcome({ ...changes, evaluation: { ...asking, ...changes.evaluation }, approval: { question } });
    expect(retry({ proposal: { id: "p-2" }, evaluation: { reasons: [reason("b"), reason("a"), reason("b")] } })).toBe(
      "ok",
    );
    const changed = [
      { proposal: { arguments: '{"to":"A","amount":50}' } },
      { context: { subject: "user-2" } },
      { context: { tenant: "other" } },
      { context: { session: "s-2" } },
      { delegate: (parent, claims) => delegate(parent, "sub", claims) },
      { tool: { definition: "reworded" } },
      { tool: { operations: doing({ effects: ["pay"], destinations: [account("where A leads now")] }).operations } },
      { evaluation: { reasons: [reason("a"), reason("c")] } },
      { evaluation: { obligations: [{ name: "etag", value: "2" }] } },
    ];
    for (const changes of changed) expect(retry(changes)).toBe("APPROVAL_MISMATCH");
  });

  it("is not outlived by its authorization", () => {
    expect(world({ approval: { validity: validFor(NOW, 7) } }).authorization.binding.expiresAt).toBe(NOW + 7);
  });
});

describe("issuance", () => {
  it("binds the whole call", () => {
    const { authorization, tool, registry, request } = world({ terms: { consumptionId: "invoice-7", generation: 0 } });
    expect(authorization.binding).toEqual({
      ...{ id: "a-1", replayId: "p-1", consumptionId: "invoice-7", generation: 0 },
      ...{ subject: "user-1", tenant: "acme", session: "s-1", delegation: [] },
      ...{ server: "bank", tool: "transfer", toolDigest: tool.digest, requestDigest: request.digest },
      ...{ registryVersion: registry.version, policyVersion: "policy-1" },
      scope: { effects: ["pay"], resources: [account("A")] },
      ...{ approval: null, obligations: [], issuedAt: NOW, expiresAt: NOW + 30_000 },
    });
  });

  it.each([
    { id: "" },
    { consumptionId: "" },
    { generation: 1.5 },
    { lifetimeMs: 0 },
    { lifetimeMs: -1 },
    { lifetimeMs: 300_001 },
  ])("returns nothing for %o", (issuance) => expect(outcome({ issuance })).toBe("CLAIM_INVALID"));

  it("refuses when the registry or the policy changed after the decision", () => {
    const w = world({ issuance: { lifetimeMs: 300_000 } });
    const registry = must(publishRegistry(w.roles.registry, [w.tool, must(defineTool(toolSpec({ name: "new" })))]));
    for (const change of [{ registry }, { policyVersion: "policy-2" }]) {
      expect(codeOf(issue(w.roles.issuer, w.decision, { ...w.issuance, ...change }, NOW))).toBe("BINDING_MISMATCH");
    }
  });

  it("refuses a stale decision", () => {
    const w = world({ context: { validity: validFor(0, NOW + HOUR) }, intent: { validity: validFor(0, NOW + HOUR) } });
    const codes = [-1, 299_999, 300_000].map((later) =>
      codeOf(issue(w.roles.issuer, w.decision, w.issuance, NOW + later)),
    );
    expect(codes).toEqual(["NOT_YET_VALID", "ok", "EXPIRED"]);
  });
});

describe("validation", () => {
  it("is pure: it spends nothing, and answers for the time it is given", () => {
    const w = world();
    const at = (later) => codeOf(validate(w.boundary, w.authorization, w.expected, NOW + later));
    expect([0, 0, 30_000, 29_999].map(at)).toEqual(["ok", "ok", "EXPIRED", "ok"]);
  });

  it("lapses before the spend, and cannot be spent at an earlier time", () => {
    const w = world();
    const validated = must(validate(w.boundary, w.authorization, w.expected, NOW + 5));
    expect([4, 5, 30_000].map((later) => codeOf(bindingToSpend(validated, NOW + later)))).toEqual([
      "NOT_YET_VALID",
      "ok",
      "EXPIRED",
    ]);
    expect(must(bindingToSpend(validated, NOW + 5))).toBe(w.authorization.binding);
  });

  it("fails on a wider scope and on a narrower one", () => {
    const w = world({ tool: doing({ effects: ["read", "pay"], destinations: [account("A"), account("B")] }) });
    const against = (change) =>
      codeOf(validate(w.boundary, w.authorization, { ...w.expected, scope: { ...w.request.scope, ...change } }, NOW));
    expect(against({ effects: ["pay", "read"], resources: [account("B"), account("A")] })).toBe("ok");
    const different = [
      ...[["pay"], [], ["read", "pay", "admin"]].map((effects) => ({ effects })),
      ...[["A"], [], ["A", "B", "C"]].map((names) => ({ resources: names.map(account) })),
    ];
    for (const change of different) expect(against(change)).toBe("BINDING_MISMATCH");
  });

  // Each gives a genuine authorization of the same host that differs in that one field, and what to expect of it.
  const CHANGES = {
    id: ["id", (id) => ({ terms: { id } })],
    consumptionId: ["consumptionId", (consumptionId) => ({ terms: { consumptionId } })],
    generation: ["generation", (text) => ({ terms: { generation: 1 + text.length } })],
    policyVersion: ["policyVersion", (policyVersion) => ({ evaluation: { policyVersion } })],
    registryVersion: ["registry", (name) => ({ otherTools: [must(defineTool(toolSpec({ name: encodeURI(name) })))] })],
    replayId: ["request", (id) => ({ proposal: { id } })],
    requestDigest: ["request", (memo) => ({ proposal: { arguments: JSON.stringify({ to: "A", memo }) } })],
    server: ["request", (server) => ({ tool: { server } })],
    tool: ["request", (name) => ({ tool: { name: encodeURI(name) } })],
    toolDigest: ["request", (definition) => ({ tool: { definition } })],
    subject: ["context", (subject) => ({ context: { subject } })],
    tenant: ["context", (tenant) => ({ context: { tenant } })],
    session: ["context", (session) => ({ context: { session } })],
    delegation: ["context", (agent) => ({ delegate: (parent, claims) => delegate(parent, agent, claims) })],
    scope: ["scope", (to) => ({ proposal: { arguments: JSON.stringify({ to }) } })],
  };

  it.each(Object.entries(CHANGES))("rejects any change to the bound %s", (field, [expectation, change]) => {
    const w = world();
    fc.assert(
      fc.property(fc.string({ unit: "grapheme" }), (text) => {
        const other = world({ host: w.host, ...change(`~${text}`) });
        expect(other.authorization.binding[field]).not.toEqual(w.authorization.binding[field]);
        for (const [own, theirs] of [
          [w, other],
          [other, w],
        ]) {
          const expected = { ...own.expected, [expectation]: theirs.expected[expectation] };
          expect(codeOf(validate(w.boundary, own.authorization, expected, NOW))).toBe("BINDING_MISMATCH");
        }
      }),
      { numRuns: 20 },
    );
  });
});

it("meets obligations only when each was observed with its value", () => {
  const obligations = [
    { name: "etag", value: "7" },
    { name: "version", value: "2" },
  ];
  const { binding } = world({ evaluation: { obligations } }).validated;
  expect(unmetObligation(binding.obligations, ["7", "2"])).toBeUndefined();
  for (const observed of [[], ["7"], ["8", "2"], [7, "2"], ["2", "7"]]) {
    expect(codeOf(unmetObligation(binding.obligations, observed))).toBe("PRECONDITION_FAILED");
  }
});
