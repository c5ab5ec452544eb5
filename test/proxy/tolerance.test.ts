// What real servers do that is no reason to refuse a call.
import { describe, expect, test } from "vitest";
import { compileContract } from "../../src/contract/contract.ts";
import { changeBetween, pin } from "../../src/registry/entry.ts";
import { normalDigest, toolDigest } from "../../src/registry/normal.ts";
import { review } from "../../src/registry/review.ts";
import { canonical, toJson } from "../../src/text/json.ts";
import { storeOf } from "../gateway/support.ts";
import { hasPostgres, startPostgres } from "../support/postgres.ts";
import { eventually, proxied, refusalOf, scripted, TOOLS, tool } from "../support/raw-client.ts";

const text = { type: "string" };
const MISSING = { $ref: "#/$defs/Missing" };

describe("a server's schema", () => {
  const check = (schema, args, exceptFor = []) => {
    const contract = compileContract(toJson(schema), {}, { tolerant: { exceptFor: new Set(exceptFor) } });
    return contract.ok ? contract.value.check(toJson(args)).refusal : contract.refusal;
  };
  const withA = (a, rest = {}) => ({ type: "object", properties: { a, b: text }, ...rest });

  test.each([
    [withA(MISSING), { b: "x" }, undefined],
    [withA(MISSING), { a: 1 }, "SCHEMA_INVALID"],
    [withA({ not: MISSING }), { a: 1 }, "SCHEMA_INVALID"],
    [withA({ not: { anyOf: [MISSING, text] } }), { a: 1 }, "SCHEMA_INVALID"],
    [withA({ anyOf: [MISSING, { type: "null" }] }), { a: null }, undefined],
    [withA("string"), { b: "x" }, undefined],
    [withA("string"), { a: "x" }, "SCHEMA_INVALID"],
    [withA({ $ref: "#/properties/a" }), { b: "x" }, undefined],
    [withA({ $ref: "#/properties/a" }), { a: "x" }, "SCHEMA_INVALID"],
    [withA({ pattern: "(" }), { a: null }, undefined],
    [withA({ pattern: "(" }), { a: "x" }, "SCHEMA_INVALID"],
    [withA({ pattern: "\\A[a-z]+\\Z" }), { a: "abc" }, undefined],
    [withA({ pattern: "\\A(?!x)[a-z]+\\Z" }), { a: "abc" }, undefined],
    [withA({ pattern: "\\A[a-z]+\\Z" }), { a: "abcZ" }, "ARG_PATTERN_MISMATCH"],
    [{ type: "object", properties: [] }, { a: 1 }, "ARG_UNDECLARED"],
    [withA({ ...text, default: null }), { a: null }, undefined],
    [withA({ ...text, default: null }), { a: 1 }, "ARG_WRONG_TYPE"],
    [withA({ enum: ["png"], default: "png" }, { required: ["a"] }), {}, undefined],
    [withA({ enum: ["png"], default: "png" }, { required: ["a", "b"] }), {}, "ARG_MISSING"],
  ])("%j with %j gives %s", (schema, args, code) => expect(check(schema, args)?.code).toBe(code));

  test("an argument that the config has a rule for must be given", () =>
    expect(check(withA({ default: 900 }, { required: ["a"] }), {}, ["a"]).code).toBe("ARG_MISSING"));

  test("nothing is coerced, and the hint names the types to send", () =>
    expect(check(withA({ anyOf: [{ type: "integer" }, { type: "null" }] }), { a: "12" }).hint).toBe(
      "send a JSON integer or null",
    ));
});

describe("a set in another order", () => {
  const ordered = (order, more = {}) => ({
    name: "t",
    inputSchema: { required: order, properties: { a: { enum: order, ...more } } },
  });
  const same = (a, b) => toolDigest(toJson(a)) === toolDigest(toJson(b));

  test("is no change, unless its order means something", () => {
    expect(same(ordered(["a", "b"]), ordered(["b", "a"]))).toBe(true);
    expect(same(ordered(["a", "b"]), ordered(["b", "a", "c"]))).toBe(false);
    const labels = { enumNames: ["Keep", "Delete"] };
    expect(same(ordered(["a", "b"], labels), ordered(["b", "a"], labels))).toBe(false);
    expect(
      same(
        ...[
          [1, 2],
          [2, 1],
        ].map((type) => ordered([], { default: { type } })),
      ),
    ).toBe(false);
  });

  test("still matches a lock entry and a pin that were stored unsorted", async () => {
    const definition = toJson(ordered(["b", "a"]));
    expect(changeBetween({ content: new Map([["definition", definition]]) }, pin({ definition }))).toBe("");
    const { pins } = await storeOf(scripted());
    const server = { name: "s", named: true, folder: "/", command: ["s"] };
    const reviewed = (digest) => review({ server, pins, tools: [{ name: "t", definition, digest }] });
    const { key } = await reviewed(normalDigest(definition));
    expect((await pins.get(key)).tools[0].accepted).toEqual({
      text: canonical(definition),
      digest: normalDigest(definition),
    });
    expect(toolDigest(definition)).not.toBe(normalDigest(definition));
    expect((await reviewed(toolDigest(definition))).withheld.size).toBe(0);
  });
});

test("tools that arrive before the first call of the very first start are pinned, and no later ones", async () => {
  const place = scripted();
  const first = await proxied(place);
  await first.listed();
  const changed = [tool("echo", {}, "Another."), ...TOOLS.slice(1)];
  place.setOffer({ tools: [...changed, tool("early")] });
  expect(await first.listed()).toEqual(["note", "mail", "pay", "early"]);
  await first.call("early");
  place.setOffer({ tools: [...TOOLS, tool("early"), tool("late")] });
  expect(await first.listed()).not.toContain("late");
  await first.close();
  expect(await (await proxied(place)).listed()).toEqual(["echo", "note", "mail", "pay", "early"]);
});

test("a completed task that holds an error is recorded as one", async () => {
  const { call, request, close, place } = await proxied();
  await call("note", { script: { result: { resultType: "task", taskId: "t" } } });
  await request("tasks/get", { taskId: "t", result: { status: "completed", result: { content: [], isError: true } } });
  await close();
  expect(place.records().flatMap(({ outcome }) => outcome ?? [])).toEqual(["error"]);
});

test.skipIf(!hasPostgres)(
  "a pipeline accepts one reviewed definition by its digest, on a shared ledger only",
  async () => {
    const postgres = await startPostgres();
    try {
      const place = scripted();
      const byDigest = (digest) => place.run(["pins", "accept", "s", "--digest", digest]);
      expect(byDigest("x")).toMatchObject({ status: 2, stderr: expect.stringContaining("terminal") });
      place.env.TOOLFENCE_LEDGER_URL = await postgres.database();
      const { call, listed, close } = await proxied(place);
      await call("echo");
      place.setOffer({ tools: [...TOOLS, tool("reviewed"), tool("unseen")] });
      await listed();
      const [, digest] = /reviewed[\s\S]*?digest: (\S+)/.exec(place.run(["pins"]).stdout);
      expect([`${digest}0`, digest, digest].map((one) => byDigest(one).status)).toEqual([1, 0, 0]);
      await eventually(async () => expect(await listed()).toContain("reviewed"));
      expect(refusalOf(await call("unseen")).code).toBe("TOOL_ADDED");
      await close();
    } finally {
      postgres.remove();
    }
  },
  90_000,
);
