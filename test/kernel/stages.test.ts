import { describe, expect, it } from "vitest";
import { Approval, attestApproval } from "../../src/kernel/approval.ts";
import { Authorization, issue } from "../../src/kernel/authorization.ts";
import { createHost, HostBoundary, Role } from "../../src/kernel/boundary.ts";
import { attestContext, delegatedContext, SecurityContext } from "../../src/kernel/context.ts";
import { Decision, decide } from "../../src/kernel/decision.ts";
import { attestInfluence, Influence } from "../../src/kernel/influence.ts";
import { attestIntent, delegate, Intent } from "../../src/kernel/intent.ts";
import { toPortable } from "../../src/kernel/portable.ts";
import { publishRegistry, RegistrySnapshot, ToolDefinition } from "../../src/kernel/registry.ts";
import { CanonicalRequest, canonicalize } from "../../src/kernel/request.ts";
import { ANY_RESOURCE } from "../../src/kernel/scope.ts";
import { bindingToSpend, ValidatedAuthorization, validate } from "../../src/kernel/validation.ts";
import { account, codeOf, EVERYTHING, NOW, world } from "./world.ts";

const full = () => world({ approval: {}, evaluation: { verdict: "ask" } });
const decideOn = (w, changes, role = w.roles.policy) =>
  decide(role, { ...w.input, ...changes }, () => w.evaluation, NOW);

const STAGES = {
  boundary: HostBoundary,
  tool: ToolDefinition,
  registry: RegistrySnapshot,
  context: SecurityContext,
  intent: Intent,
  request: CanonicalRequest,
  influence: Influence,
  decision: Decision,
  approval: Approval,
  authorization: Authorization,
  validated: ValidatedAuthorization,
};

const lookAlikes = (real) => [
  { ...real },
  Object.create(real),
  Object.assign(Object.create(Object.getPrototypeOf(real)), real),
  new Proxy(real, {}),
  JSON.parse(JSON.stringify(real)),
  "text",
  null,
];

describe("seals", () => {
  it.each(Object.entries({ ...STAGES, role: Role }))("only its own stage constructs a %s", (name, Stage) => {
    const real = name === "role" ? full().roles.issuer : full()[name];
    expect(Stage.is(real)).toBe(true);
    expect(Object.isFrozen(real)).toBe(true);
    for (const fake of lookAlikes(real)) expect(Stage.is(fake)).toBe(false);
    class Subclass extends Stage {}
    for (const Maker of [Stage, Subclass]) {
      expect(() => new Maker(Symbol(), real, real, real)).toThrow("only its own stage can construct this");
    }
  });

  const USES = [
    ["tool", (w, tool) => publishRegistry(w.roles.registry, [tool])],
    ["tool", (w, tool) => attestIntent(w.roles.intent, w.context, { ...w.intentClaims, tools: [w.tool, tool] })],
    ["tool", (w, tool) => delegate(w.intent, "sub", { ...w.intentClaims, tools: [tool] })],
    ["registry", (w, registry) => canonicalize(registry, w.proposal)],
    ["context", (w, context) => attestIntent(w.roles.intent, context, w.intentClaims)],
    ["context", (_, context) => delegatedContext(context, "sub")],
    ["intent", (w, intent) => delegate(intent, "sub", w.intentClaims)],
    ["request", (w, request) => attestInfluence(w.roles.lineage, request, { collectors: [] })],
    ...["request", "context", "intent", "influence"].map((name) => [name, (w, part) => decideOn(w, { [name]: part })]),
    ["decision", (w, decision) => issue(w.roles.issuer, decision, w.issuance, NOW)],
    ["approval", (w, approval) => issue(w.roles.issuer, w.decision, { ...w.issuance, approval }, NOW)],
    ["authorization", (w, authorization) => validate(w.boundary, authorization, w.expected, NOW)],
    ["validated", (_, validated) => bindingToSpend(validated, NOW)],
  ];

  it.each(USES)("refuses a look-alike or another stage in place of a %s", (name, use) => {
    const w = full();
    const others = Object.keys(STAGES).filter((other) => other !== name);
    expect(codeOf(use(w, w[name]))).toBe("ok");
    for (const fake of [...lookAlikes(w[name]), ...others.map((other) => w[other])]) {
      expect(codeOf(use(w, fake))).toBe("FORGED");
    }
  });

  it("signs nothing but a genuine authorization", () => {
    const w = full();
    for (const fake of [w.decision, ...lookAlikes(w.authorization)]) {
      expect(codeOf(toPortable(fake, "executor", undefined))).toBe("FORGED");
    }
  });

  it("leaves nothing in a binding that can be changed", () => {
    const { validated } = world({
      approval: {},
      evaluation: { obligations: [{ name: "etag", value: "1" }] },
    });
    const unfrozen = (value) =>
      typeof value === "object" && value !== null && (!Object.isFrozen(value) || Object.values(value).some(unfrozen));
    expect(unfrozen(validated)).toBe(false);
  });

  it("copies what it is told, so that later changes to the claims grant nothing", () => {
    const ceiling = { effects: ["pay"], resources: [account("A")] };
    const [validity, groups] = [{ issuedAt: NOW, expiresAt: NOW + 5, maxAgeMs: 5 }, ["staff"]];
    const w = world({ ceiling, intent: { ...ceiling, validity }, context: { validity, groups } });
    ceiling.effects.push("admin");
    ceiling.resources[0].value = "B";
    groups.push("admins");
    validity.expiresAt += 1;
    for (const kept of [w.boundary.ceiling, w.intent.ceiling]) {
      expect(kept).toEqual({ effects: ["pay"], resources: [account("A")] });
    }
    expect([w.context.validity.expiresAt, w.intent.validity.expiresAt]).toEqual([NOW + 5, NOW + 5]);
    expect(w.context.groups).toEqual(["staff"]);
  });
});

describe("the host boundary", () => {
  const ACTS = {
    registry: (w, role) => publishRegistry(role, [w.tool]),
    identity: (w, role) => attestContext(role, w.contextClaims),
    intent: (w, role) => attestIntent(role, w.context, w.intentClaims),
    lineage: (w, role) => attestInfluence(role, w.request, { collectors: [] }),
    policy: (w, role) => decideOn(w, {}, role),
    approval: (w, role) => attestApproval(role, w.approval),
    issuer: (w, role) => issue(role, w.decision, w.issuance, NOW),
  };

  it.each(Object.entries(ACTS))("lets only the %s role attest its own kind of fact", (name, act) => {
    const w = full();
    for (const [other, role] of Object.entries(w.roles)) {
      expect(codeOf(act(w, role))).toBe(other === name ? "ok" : "WRONG_ROLE");
    }
    for (const fake of [w.boundary, ...lookAlikes(w.roles[name])]) expect(codeOf(act(w, fake))).toBe("FORGED");
  });

  it("rejects a parallel boundary with identical claims", () => {
    const [w, twin] = [full(), full()];
    expect(twin.authorization.binding).toEqual(w.authorization.binding);
    for (const boundary of [twin.boundary, ...lookAlikes(w.boundary)]) {
      expect(codeOf(validate(boundary, w.authorization, w.expected, NOW))).toBe("BOUNDARY_MISMATCH");
    }
    for (const name of ["intent", "lineage", "policy", "issuer"]) {
      expect(codeOf(ACTS[name](w, twin.roles[name]))).toBe("BOUNDARY_MISMATCH");
    }
  });

  it("rejects every mix of two boundaries", () => {
    const [w, twin] = [full(), full()];
    const parts = ["request", "context", "intent", "influence"];
    for (let mix = 1; mix < 2 ** parts.length; mix++) {
      const taken = parts.filter((_, index) => mix & (1 << index));
      const code = taken.includes("request") || taken.includes("context") ? "BOUNDARY_MISMATCH" : "BINDING_MISMATCH";
      expect(codeOf(decideOn(w, Object.fromEntries(taken.map((part) => [part, twin[part]]))))).toBe(code);
    }
    const approved = issue(w.roles.issuer, w.decision, { ...w.issuance, approval: twin.approval }, NOW);
    expect(codeOf(approved)).toBe("BOUNDARY_MISMATCH");
  });

  it.each([
    { effects: [] },
    { effects: ["read", "*"] },
    { effects: "read" },
    { resources: "*" },
    { resources: undefined },
    { resources: Symbol(ANY_RESOURCE.description) },
    { resources: [account("A"), null] },
    { resources: [{ kind: "*", value: "A" }] },
    { resources: [account(1)] },
  ])("takes no ceiling such as %o", (change) => {
    expect(() => createHost({ ...EVERYTHING, ...change })).toThrow("a ceiling needs known effects");
  });
});
