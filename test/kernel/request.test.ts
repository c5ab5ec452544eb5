import { describe, expect, it } from "vitest";
import { isEffectful } from "../../src/kernel/operation.ts";
import { refuse } from "../../src/kernel/refusal.ts";
import { defineTool, publishRegistry, serverIdentity } from "../../src/kernel/registry.ts";
import { canonicalize } from "../../src/kernel/request.ts";
import { digest } from "../../src/text/digest.ts";
import { account, codeOf, doing, must, outcome, toolSpec, world } from "./world.ts";

const define = (changes) => must(defineTool(toolSpec(changes)));

describe("the registry", () => {
  it("binds a tool to its server's command, reported identity, definition and effects", () => {
    const variants = [
      {},
      { server: "other" },
      { name: "other" },
      { definition: "moves more money" },
      { effects: ["pay"] },
      { identity: serverIdentity(["other-server"], { name: "bank", version: "1" }) },
      { identity: serverIdentity(["bank-server"], { name: "other", version: "1" }) },
      { identity: serverIdentity(["bank-server"], { name: "bank", version: "2" }) },
      { identity: serverIdentity(["bank-server"]) },
    ];
    expect(new Set(variants.map((changes) => define(changes).digest)).size).toBe(variants.length);
    expect(define({ effects: ["pay", "read", "pay"] }).digest).toBe(define().digest);
  });

  it.each([{ server: "" }, { identity: undefined }, { name: "\ud800" }, { effects: [] }, { effects: ["all"] }])(
    "refuses the tool %o",
    (tool) => expect(outcome({ tool })).toBe("TOOL_INVALID"),
  );

  it("takes names of up to 1024 characters", () => {
    expect([1024, 1025].map((length) => outcome({ tool: { name: "n".repeat(length) } }))).toEqual([
      "ok",
      "TOOL_INVALID",
    ]);
  });

  it("refuses two tools with one name", () => {
    expect(outcome({ otherTools: [define({ definition: "another" })] })).toBe("TOOL_COLLISION");
  });

  it.each([
    [{ name: "Transfer" }, "TOOL_COLLISION"],
    [{ name: "tr\u0430nsfer" }, "TOOL_COLLISION"],
    [{ server: "b\u0430nk" }, "TOOL_COLLISION"],
    [{ name: "r\u0435fund" }, "TOOL_CONFUSABLE"],
    [{ name: "refund\u200b" }, "TOOL_CONFUSABLE"],
    [{ name: "refund " }, "TOOL_CONFUSABLE"],
    [{ name: "\u9001\u91d1" }, "ok"],
    [{ server: "bank2" }, "ok"],
  ])("refuses a name that could be taken for another: %j", (other, code) => {
    expect(outcome({ otherTools: [define(other)] })).toBe(code);
  });

  it("finds a tool by its exact name only", () => {
    const tools = [define({ server: "a/b", name: "c" }), define({ server: "a", name: "b/c" })];
    const { registry } = world({ otherTools: tools });
    expect(registry.find("a/b", "c")).toBe(tools[0]);
    expect(registry.find("a", "b/c")).toBe(tools[1]);
    for (const tool of ["Transfer", "transfer ", "tr\u0430nsfer", "*", "__proto__", ["transfer"]]) {
      expect(outcome({ proposal: { tool } })).toBe("TOOL_UNKNOWN");
    }
    expect(outcome({ proposal: { server: undefined } })).toBe("TOOL_UNKNOWN");
  });

  it("versions a snapshot by its tools, in any order", () => {
    const [a, b, { roles }] = [define({ name: "a" }), define({ name: "b" }), world()];
    const version = (...tools) => must(publishRegistry(roles.registry, tools)).version;
    expect(version(a, b)).toBe(version(b, a));
    expect(new Set([version(), version(a), version(b), version(a, b)]).size).toBe(4);
  });
});

describe("the canonical request", () => {
  const requestFor = (text) => world({ proposal: { arguments: text } }).request;

  it("keeps order and number text, and has one spelling for the rest", () => {
    const request = requestFor('{ "z": 1.0, "to": "\\u0041", "2": [9007199254740993] }');
    expect(request.text).toBe('{"z":1.0,"to":"A","2":[9007199254740993]}');
    expect(request.digest).toBe(digest(`1\n${request.tool.digest}\n${request.text}`));
    expect(requestFor(request.arguments).digest).toBe(request.digest);
  });

  it.each([
    '{"to":"A","to":"B"}',
    '{"to":"\\ud800"}',
    '{"to":"A"} x',
    "[]",
    "null",
    { to: "A" },
    `{"a":${"[".repeat(999)}`,
  ])("refuses ambiguous or malformed arguments: %j", (text) =>
    expect(outcome({ proposal: { arguments: text } })).toBe("ARGUMENTS_UNREADABLE"),
  );

  it("needs the host's id for the proposal", () => {
    expect(outcome({ proposal: { id: "" } })).toBe("CLAIM_INVALID");
  });

  it("takes no authority from a proposal's fields", () => {
    const claims = { subject: "root", tenant: "other", approved: true, verdict: "allow", effects: ["admin"] };
    const proposal = { ...claims, arguments: JSON.stringify({ to: "A", ...claims }) };
    expect(world({ proposal }).validated.binding).toMatchObject({ subject: "user-1", tenant: "acme", approval: null });
    expect(outcome({ proposal, evaluation: { verdict: "ask" } })).toBe("APPROVAL_REQUIRED");
  });

  it.each(["validate", "operations"])("passes on a refusal from %s, and refuses if it throws", (step) => {
    const refused = refuse("argument", "ARG_TYPE", "send a number", "/amount");
    const { roles, proposal } = world();
    const attempt = (check) =>
      canonicalize(must(publishRegistry(roles.registry, [define({ [step]: check })])), proposal);
    expect(attempt(() => refused)).toEqual({
      ok: false,
      refusal: { fence: "argument", code: "ARG_TYPE", hint: "send a number", field: "/amount" },
    });
    const thrown = attempt(() => {
      throw new Error("hunter2");
    });
    expect(codeOf(thrown)).toBe("CHECK_FAILED");
    expect(Object.keys(thrown.refusal)).toEqual(["fence", "code", "hint"]);
    expect(JSON.stringify(thrown)).not.toContain("hunter2");
  });

  it.each([
    [[]],
    [[{ effects: ["read"] }, { effects: [] }]],
    [[{ effects: ["teleport"] }]],
    [[{ effects: ["read"], destinations: [{ kind: "planet", value: "Mars" }] }]],
  ])("refuses a call whose effects are not known: %j", (operations) => {
    expect(outcome({ tool: doing(...operations) })).toBe("EFFECTS_UNKNOWN");
  });

  it("derives one scope from all that a call does", () => {
    const named = { kind: "name", value: "A" };
    const tool = doing(
      { effects: ["pay"], destinations: [named, account("B")] },
      { effects: ["pay", "read"], destinations: [account("A"), account("B")] },
    );
    expect(world({ tool }).request.scope).toEqual({
      effects: ["read", "pay"],
      resources: [account("A"), account("B"), named],
    });
    expect([["read"], ["read", "pay"]].map(isEffectful)).toEqual([false, true]);
  });

  it.each([
    [[account("A"), account("A")], "ok"],
    [[], "RESOURCE_MISMATCH"],
    [[account("B")], "RESOURCE_MISMATCH"],
    [[account("A"), account("B")], "RESOURCE_MISMATCH"],
    [[{ kind: "name", value: "A" }], "RESOURCE_MISMATCH"],
    ["*", "RESOURCE_MISMATCH"],
  ])("needs requested resources to equal the derived ones: %j", (resources, code) => {
    expect(outcome({ proposal: { resources } })).toBe(code);
  });
});
