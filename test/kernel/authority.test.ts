import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { issue } from "../../src/kernel/authorization.ts";
import { attestContext } from "../../src/kernel/context.ts";
import { decide } from "../../src/kernel/decision.ts";
import { attestInfluence } from "../../src/kernel/influence.ts";
import { attestIntent, delegate } from "../../src/kernel/intent.ts";
import { EFFECTS } from "../../src/kernel/operation.ts";
import { defineTool } from "../../src/kernel/registry.ts";
import { canonicalize } from "../../src/kernel/request.ts";
import { ANY_RESOURCE } from "../../src/kernel/scope.ts";
import { validate } from "../../src/kernel/validation.ts";
import { validFor } from "../../src/kernel/validity.ts";
import { account, codeOf, doing, EVERYTHING, HOUR, must, NOW, outcome, toolSpec, world } from "./world.ts";

const otherTool = () => must(defineTool(toolSpec({ name: "close_account" })));
const CEILINGS = {
  host: (ceiling) => ({ ceiling }),
  intent: (intent) => ({ intent }),
  policy: (ceiling) => ({ evaluation: { ceiling: { ...EVERYTHING, ...ceiling } } }),
};

describe("scope", () => {
  it.each(Object.entries(CEILINGS))("is limited by the %s", (_, limited) => {
    expect(outcome(limited({ effects: ["pay"], resources: [account("A"), account("B")] }))).toBe("ok");
    expect(outcome(limited({ effects: ["read"] }))).toBe("EFFECT_NOT_GRANTED");
    for (const resources of [[], [account("B")], [account("*")], [account("a")], [{ kind: "name", value: "A" }]]) {
      expect(outcome(limited({ resources }))).toBe("RESOURCE_NOT_GRANTED");
    }
  });

  it("is limited by the tool's definition", () => {
    expect(outcome({ tool: { effects: ["read"] } })).toBe("EFFECT_NOT_GRANTED");
  });

  it.each(Object.entries(CEILINGS))("never passes the %s's list by vacuous truth", (_, limited) => {
    const under = (resources, ...operations) => outcome({ ...limited({ resources }), tool: doing(...operations) });
    const listed = { effects: ["pay"], destinations: [account("A")] };
    expect(under([account("A")], { effects: ["pay"] })).toBe("RESOURCE_UNKNOWN");
    expect(under([account("A")], listed, { effects: ["send"] })).toBe("RESOURCE_UNKNOWN");
    expect(under([account("A")], { ...listed, hazards: ["unknown-target"] })).toBe("RESOURCE_UNKNOWN");
    expect(under([account("A")], { ...listed, hazards: ["destructive"] }, { effects: ["read"] })).toBe("ok");
    expect(under([], { effects: ["write"] })).toBe("ok");
  });

  it("is granted exactly when every ceiling holds all of the call", () => {
    const effects = fc.oneof(fc.constant([...EFFECTS]), fc.subarray(["read", "send", "pay"], { minLength: 1 }));
    const accounts = (minLength) => fc.subarray(["A", "B", "C"], { minLength });
    const ceiling = fc.record({ effects, accounts: fc.option(accounts(0), { freq: 2 }) });
    const call = fc.record({ effects: fc.subarray(["read", "send", "pay"], { minLength: 1 }), accounts: accounts(1) });
    const real = ({ effects, accounts }) => ({ effects, resources: accounts?.map(account) ?? ANY_RESOURCE });
    const seen = new Set();
    fc.assert(
      fc.property(call, effects, ceiling, ceiling, ceiling, (call, maximum, host, intent, policy) => {
        const holds = [{ effects: maximum }, host, intent, policy].every(
          (limit) =>
            call.effects.every((effect) => limit.effects.includes(effect)) &&
            call.accounts.every((name) => limit.accounts?.includes(name) ?? true),
        );
        const tool = {
          ...doing({ effects: call.effects, destinations: call.accounts.map(account) }),
          effects: maximum,
        };
        const code = outcome({
          tool,
          ceiling: real(host),
          intent: real(intent),
          evaluation: { ceiling: real(policy) },
        });
        seen.add(code);
        expect(code === "ok").toBe(holds);
      }),
    );
    expect(seen).toEqual(new Set(["ok", "EFFECT_NOT_GRANTED", "RESOURCE_NOT_GRANTED"]));
  });
});

describe("context and intent", () => {
  it.each([
    { subject: "" },
    { tenant: undefined },
    { session: 7 },
    { groups: ["staff", ""] },
    { groups: "staff" },
    { assurance: "root" },
  ])("refuses the context %o", (context) => expect(outcome({ context })).toBe("CLAIM_INVALID"));

  it.each(["asserted", "authenticated", "multi-factor"])("keeps the assurance %s for the policy", (assurance) => {
    expect(world({ context: { assurance } }).decision.input.context).toMatchObject({ assurance, groups: [] });
  });

  it("takes no wildcard and no free text as an intent", () => {
    for (const intent of [{ effects: [] }, { effects: ["*"] }, { resources: "*" }, { resources: ["the rent"] }]) {
      expect(outcome({ intent })).toBe("CLAIM_INVALID");
    }
    expect(outcome({ intent: { tools: ["*"] } })).toBe("FORGED");
  });

  it("refuses a tool that the intent does not name, or that has changed since", () => {
    const changed = must(defineTool(toolSpec({ definition: "earlier wording" })));
    for (const tools of [[], [otherTool()], [changed]])
      expect(outcome({ intent: { tools } })).toBe("TOOL_NOT_INTENDED");
  });

  it("refuses an intent under another context, even an equal one", () => {
    const w = world();
    const context = must(attestContext(w.roles.identity, w.contextClaims));
    expect(codeOf(decide(w.roles.policy, { ...w.input, context }, () => w.evaluation, NOW))).toBe("BINDING_MISMATCH");
  });

  it.each(["context", "intent", "approval"])("needs a bounded validity for the %s", (part) => {
    const wrong = [
      { maxAgeMs: 0 },
      { maxAgeMs: Infinity },
      { expiresAt: Infinity },
      { expiresAt: NOW },
      { issuedAt: -1 },
    ];
    for (const change of wrong) {
      expect(outcome({ [part]: { validity: { ...validFor(NOW, HOUR), ...change } } })).toBe("CLAIM_INVALID");
    }
    expect(outcome({ [part]: { validity: validFor(0, NOW + 1) } })).toBe("ok");
    expect(outcome({ [part]: { validity: validFor(0, NOW) } })).toBe("EXPIRED");
    expect(outcome({ [part]: { validity: validFor(NOW + 1, HOUR) } })).toBe("NOT_YET_VALID");
  });

  it.each(["context", "intent"])("checks the %s's expiry and age again at each stage", (part) => {
    for (const change of [{ expiresAt: NOW + 10 }, { maxAgeMs: 10 }]) {
      const w = world({ [part]: { validity: { ...validFor(NOW, HOUR), ...change } } });
      const stages = [
        (now) => decide(w.roles.policy, w.input, () => w.evaluation, now),
        (now) => issue(w.roles.issuer, w.decision, w.issuance, now),
        (now) => validate(w.boundary, w.authorization, w.expected, now),
      ];
      for (const stage of stages) {
        const codes = [NOW - 1, NOW + 9, NOW + 10, Number.NaN, NOW + 0.5].map((now) => codeOf(stage(now)));
        expect(codes).toEqual(["NOT_YET_VALID", "ok", "EXPIRED", "TIME_INVALID", "TIME_INVALID"]);
      }
      expect(w.authorization.binding.expiresAt).toBe(NOW + 10);
    }
  });
});

describe("delegation", () => {
  const intent = { effects: ["read", "pay"], resources: [account("A"), account("B")] };
  const to = (changes, agent = "sub") => ({
    intent,
    delegate: (parent, claims) => delegate(parent, agent, { ...claims, ...changes }),
  });

  it("binds the sub-agent, and holds it to its narrower intent", () => {
    expect(world(to({ effects: ["pay"] })).validated.binding).toMatchObject({ subject: "user-1", delegation: ["sub"] });
    expect(outcome(to({ resources: [account("B")] }))).toBe("RESOURCE_NOT_GRANTED");
    expect(outcome({ ...to({ resources: [account("A")] }), intent: {} })).toBe("ok");
    expect(outcome(to({ tools: [] }))).toBe("TOOL_NOT_INTENDED");
    expect(outcome(to({}, ""))).toBe("CLAIM_INVALID");
  });

  it("only narrows", () => {
    const wider = [
      { effects: ["pay", "admin"] },
      { resources: [account("A"), account("C")] },
      { resources: ANY_RESOURCE },
      { tools: [world().tool, otherTool()] },
      { validity: validFor(NOW, HOUR + 1) },
    ];
    for (const changes of wider) expect(outcome(to(changes))).toBe("DELEGATION_WIDENS");
    expect(outcome(to({ validity: validFor(NOW - 1, HOUR) }))).toBe("NOT_YET_VALID");
  });

  it("gives a sub-agent's context no fresh intent", () => {
    const w = world(to({}));
    expect(codeOf(attestIntent(w.roles.intent, w.context, w.intentClaims))).toBe("DELEGATION_WIDENS");
  });

  it("goes 16 deep at most", () => {
    const w = world();
    let deepest = w.intent;
    for (let depth = 0; depth < 16; depth++) deepest = must(delegate(deepest, `agent-${depth}`, w.intentClaims));
    expect(deepest.context.delegation.slice(0, 2)).toEqual(["agent-0", "agent-1"]);
    expect(codeOf(delegate(deepest, "one-more", w.intentClaims))).toBe("CLAIM_INVALID");
  });
});

describe("influence", () => {
  const clean = { name: "prompt", complete: true, trusted: true };

  it.each([
    [[clean], false],
    [[], true],
    [[clean, { ...clean, complete: false }], true],
    [[clean, { ...clean, trusted: false }], true],
    [[{ ...clean, trusted: "yes" }], true],
    [[{ ...clean, complete: "yes" }], true],
  ])("counts what is unseen as untrusted: %j", (collectors, tainted) => {
    expect(world({ influence: { collectors } }).influence.tainted).toBe(tainted);
  });

  it("vouches only when there are resources and each is vouched", () => {
    const vouched = (names, vouched) =>
      world({ tool: doing({ effects: ["pay"], destinations: names.map(account) }), influence: { vouched } }).influence
        .vouched;
    expect(vouched(["A"], [account("A"), account("B")])).toBe(true);
    expect([vouched(["A", "B"], [account("A")]), vouched([], [account("A")]), vouched(["A"])]).toEqual([
      false,
      false,
      false,
    ]);
    expect(outcome({ influence: { vouched: ANY_RESOURCE } })).toBe("CLAIM_INVALID");
    expect(outcome({ influence: { collectors: [clean, { ...clean, name: "" }] } })).toBe("CLAIM_INVALID");
  });

  it("vouches for one use of a resource, and not for another use of it", () => {
    const [reads, pays] = [["read"], ["pay"]].map((effects) => ({ effects, destinations: [account("A")] }));
    const { roles, request } = world({ tool: doing(reads, pays, { effects: ["pay"] }) });
    const [read, , untargeted] = request.operations;
    const claims = { collectors: [], vouchedOperations: [read, untargeted, pays] };
    const influence = must(attestInfluence(roles.lineage, request, claims));
    expect(request.operations.map((operation) => influence.vouchesFor(operation))).toEqual([true, false, false]);
    expect(influence.vouched).toBe(false);
  });

  it("counts for one proposal, and not for an identical one", () => {
    const w = world({ influence: { collectors: [clean] } });
    const request = must(canonicalize(w.registry, w.proposal));
    expect(codeOf(decide(w.roles.policy, { ...w.input, request }, () => w.evaluation, NOW))).toBe("BINDING_MISMATCH");
  });
});
