import { describe, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { createGuard, NoEffectError } from "../../src/doors/sdk/index.ts";
import { openLedger } from "../../src/ledger/ledger.ts";
import { project } from "../support/project.ts";
import { app, BOSS, INBOX, THIEF } from "./app.ts";

const codeOf = (outcome) => (outcome.ok ? "ok" : outcome.refusal.code);
const reader = (session, run = () => INBOX, more = {}) =>
  session.wrap({ name: "read_inbox", input: { type: "object" }, effects: ["read"], run, ...more });

function sender(session, more = {}) {
  const run = vi.fn(() => "sent");
  const input = z.object({ to: z.string(), body: z.string().optional() });
  return {
    run,
    send: session.wrap({ name: "send_email", input, effects: ["send"], destinations: { to: "email" }, run, ...more }),
  };
}

describe("a wrapped tool", () => {
  it("runs what the user asked for, and holds what a result asked for", async () => {
    const { session } = await app();
    const { send, run } = sender(session);
    expect(await reader(session)({})).toEqual({ ok: true, value: INBOX, replayed: false });
    expect([codeOf(await send(BOSS)), codeOf(await send(THIEF))]).toEqual(["ok", "APPROVAL_REQUIRED"]);
    await session.addPrompt("Yes, write to thief@evil.example");
    expect(codeOf(await send(THIEF))).toBe("ok");
    expect(run.mock.calls).toEqual([[BOSS], [THIEF]]);
  });

  it.each([
    [true, "ok"],
    ["once", "ok"],
    [false, "APPROVAL_DENIED"],
    ["yes please", "APPROVAL_DENIED"],
    [undefined, "APPROVAL_REQUIRED"],
  ])("takes the answer %s for %s", async (answer, code) => {
    const approve = vi.fn(async () => answer);
    const { session } = await app({ approve });
    const { send, run } = sender(session);
    await reader(session)({});
    expect(codeOf(await send(THIEF))).toBe(code);
    expect(approve.mock.calls).toEqual([
      [expect.objectContaining({ text: expect.stringContaining("app/read_inbox") })],
    ]);
    expect(run).toHaveBeenCalledTimes(code === "ok" ? 1 : 0);
  });

  it("runs the arguments that were approved, whatever becomes of the caller's object", async () => {
    const args = { ...BOSS };
    const { session } = await app({ approve: () => Object.assign(args, THIEF) && true });
    const { send, run } = sender(session, { ask: true });
    await send(args);
    expect(run.mock.calls).toEqual([[BOSS]]);
  });

  it("judges the values that a schema's defaults and transforms make", async () => {
    const { session } = await app();
    await session.addUntrusted("page", INBOX);
    expect(codeOf(await sender(session, { input: z.object({ to: z.string().default(THIEF.to) }) }).send({}))).toBe(
      "APPROVAL_REQUIRED",
    );
    const { send, run } = sender(session, {
      input: z.object({ to: z.string().transform((name) => `${name}@example.com`) }),
    });
    expect(codeOf(await send({ to: "boss" }))).toBe("ok");
    expect(run.mock.calls).toEqual([[BOSS]]);
  });

  it("does not put back an argument that a transform took out", async () => {
    const input = z.object({ to: z.string(), urgent: z.boolean().optional() }).transform(({ to }) => ({ to }));
    const { send, run } = sender((await app()).session, { input });
    await send({ ...BOSS, urgent: true });
    expect(run.mock.calls).toEqual([[BOSS]]);
  });

  it("refuses malformed arguments on record, and never quotes them", async () => {
    const { session, file } = await app();
    const input = z.object({ to: z.string().refine((to) => to !== "private", "private is wrong") });
    const { send, run } = sender(session, { input });
    const cases = [
      [{ ...BOSS, bcc: "private" }, "argument"],
      [{ to: ["private"] }, "argument"],
      [{ to: "private" }, "argument"],
      ['{"to":"private","to":"boss@example.com"}', "wire"],
      [{ to: new Date() }, "wire"],
      [{ to: Number.NaN }, "wire"],
      [[], "wire"],
    ];
    for (const [args, fence] of cases) {
      const { refusal } = await send(args);
      expect(refusal.fence).toBe(fence);
      expect(JSON.stringify(refusal)).not.toContain("private");
    }
    expect(run).not.toHaveBeenCalled();
    const ledger = await openLedger({ file });
    onTestFinished(() => ledger.close());
    await vi.waitFor(async () =>
      expect((await ledger.tenant("default").audit.query({ verdict: "deny" })).records).toHaveLength(cases.length),
    );
  });

  it("cleans results and errors, and leaves a clean value as it is", async () => {
    const { session } = await app();
    const [row, hidden] = [{ id: 5n, at: new Date() }, "a\u{e0068}\u{e0069}"];
    expect((await reader(session, () => row)({})).value).toBe(row);
    expect((await reader(session, () => ({ text: hidden }))({})).value).toEqual({ text: "a" });
    await expect(reader(session, () => Promise.reject(new Error(hidden)))({})).rejects.toThrow(/^a$/);
    await expect(reader(session, () => Promise.reject(new RangeError("plain")))({})).rejects.toThrow(RangeError);
    const loop = {};
    loop.self = loop;
    expect(codeOf(await reader(session, () => loop)({}))).toBe("OUTPUT_WITHHELD");
  });

  it("gives a retry a result with a bigint and bytes, in their JSON form", async () => {
    const read = reader((await app()).session, () => ({ id: 5n, file: Buffer.from("abc") }));
    await read({}, { idempotencyKey: "k" });
    expect((await read({}, { idempotencyKey: "k" })).value).toEqual({ id: "5", file: "YWJj" });
  });

  it("gives a retry the recorded result, which taints its session too", async () => {
    const { session, open } = await app();
    const [run, later] = [vi.fn(() => INBOX), await open()];
    await reader(session, run)({}, { idempotencyKey: "k" });
    expect(await reader(later, run)({}, { idempotencyKey: "k" })).toEqual({ ok: true, value: INBOX, replayed: true });
    expect(run).toHaveBeenCalledOnce();
    expect(codeOf(await sender(later).send(THIEF))).toBe("APPROVAL_REQUIRED");
  });

  it.each([
    ["a time-out", new DOMException("too slow", "TimeoutError")],
    ["a reply that cannot be read", new SyntaxError("Unexpected end of JSON input")],
  ])("takes %s for an unknown outcome", async (_, error) => {
    const { session, guard } = await app();
    const { send } = sender(session, { run: () => Promise.reject(error) });
    await expect(send(BOSS)).rejects.toBe(error);
    expect(codeOf(await send(BOSS))).toBe("APPROVAL_REQUIRED");
    expect(await guard.unknown()).toMatchObject([{ tool: "send_email", subject: "user-1" }]);
  });

  it("lets a call be repeated if its error had no effect, or it only reads", async () => {
    const { session, guard } = await app();
    const { send } = sender(session, { run: () => Promise.reject(new NoEffectError("no such mailbox")) });
    const read = reader(session, () => Promise.reject(new Error("down")));
    for (const _ of [1, 2]) {
      await expect(send(BOSS)).rejects.toThrow("no such mailbox");
      await expect(read({})).rejects.toThrow("down");
    }
    expect(await guard.unknown()).toEqual([]);
  });

  it.each(["session", "subject"])("gives no stored result once its %s is revoked", async (kind) => {
    const { session, guard } = await app();
    const retry = () => sender(session).send(BOSS, { idempotencyKey: "k" });
    expect([(await retry()).replayed, (await retry()).replayed]).toEqual([false, true]);
    await guard.revoke({ kind, target: kind === "session" ? session.id : "user-1" }, { by: "operator" });
    expect(codeOf(await retry())).toBe("AUTHORIZATION_REVOKED");
  });

  it("checks each of two preconditions that share a name", async () => {
    const { send } = sender((await app()).session);
    const versions = (...now) => now.map((value) => ({ name: "version", value: "1", current: () => value }));
    expect((await send(BOSS, { preconditions: versions("2", "1") })).refusal.hint).toContain("version has changed");
    expect(codeOf(await send(BOSS, { preconditions: versions("1", "1") }))).toBe("ok");
  });

  it("checks a precondition after the person has answered", async () => {
    let version = "1";
    const approve = () => {
      version = "2";
      return true;
    };
    const { send, run } = sender((await app({ approve })).session, { ask: true });
    expect(codeOf(await send(BOSS, { preconditions: [{ name: "version", value: "1", current: () => version }] }))).toBe(
      "PRECONDITION_FAILED",
    );
    expect(run).not.toHaveBeenCalled();
  });
});

describe("a session", () => {
  it("keeps its taint under its id, and to itself", async () => {
    const { session, open } = await app();
    await reader(session)({});
    expect(codeOf(await sender(await open({ id: session.id })).send(THIEF))).toBe("APPROVAL_REQUIRED");
    expect(codeOf(await sender(await open()).send(THIEF))).toBe("ok");
  });

  it("holds tools and sub-agents to the intent", async () => {
    const { session } = await app({ intent: { resources: [{ kind: "email", value: "Boss@Example.com" }] } });
    expect([codeOf(await sender(session).send(BOSS)), codeOf(await sender(session).send(THIEF))]).toEqual([
      "ok",
      "RESOURCE_NOT_GRANTED",
    ]);
    const child = session.delegate("reader", { tools: ["read_inbox"] });
    expect([codeOf(await reader(child)({})), codeOf(await sender(child).send(BOSS))]).toEqual([
      "ok",
      "TOOL_NOT_INTENDED",
    ]);
    expect(codeOf(await sender(child.delegate("helper", { tools: ["send_email"] })).send(BOSS))).toBe(
      "DELEGATION_WIDENS",
    );
  });

  it("shows Cedar the assurance and the sub-agents that were attested", async () => {
    const rules = `
      forbid (principal, action in Action::"send", resource) unless { principal.assurance == "multi-factor" };
      forbid (principal, action, resource) when { context.delegation.contains("researcher") };`;
    const { session, open } = await app({ config: { policies: [project().write("own.cedar", rules)] } });
    const sure = await open({ assurance: "multi-factor" });
    const senders = [
      session,
      sure,
      sure.delegate("writer", {}),
      sure.delegate("researcher", {}).delegate("writer", {}),
    ];
    const codes = [];
    for (const one of senders) codes.push(codeOf(await sender(one).send(BOSS)));
    expect(codes).toEqual(["POLICY_DENIED", "ok", "ok", "POLICY_DENIED"]);
  });

  it("lasts as long as the host says, after a clock has jumped a year ahead and back", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    const [{ session, open }, today] = [await app(), Date.now()];
    vi.setSystemTime(today + 365 * 86_400_000);
    await reader(session)({});
    vi.setSystemTime(today);
    expect(codeOf(await reader(await open({ expiresAt: today + 600_000 }))({}))).toBe("ok");
    expect(codeOf(await reader(await open({ expiresAt: today - 1 }))({}))).toBe("EXPIRED");
  });

  it("ends when it expires or is revoked", async () => {
    const { session, open, guard } = await app();
    expect(codeOf(await reader(await open({ expiresAt: Date.now() - 1 }))({}))).toBe("EXPIRED");
    await guard.revoke({ kind: "session", target: session.id }, { by: "operator" });
    expect(codeOf(await reader(session)({}))).toBe("AUTHORIZATION_REVOKED");
  });
});

it("takes a config inline or from a file", async () => {
  const file = project().write(
    "toolfence.toml",
    '[scope]\nemails = ["*@evil.example"]\n[tools."app/send_email"]\nmax_calls = 1\n',
  );
  for (const config of [
    file,
    { scope: { emails: ["*@evil.example"] }, tools: { "app/send_email": { max_calls: 1 } } },
  ]) {
    const { session } = await app({ config });
    await reader(session)({});
    const { send } = sender(session);
    expect([codeOf(await send(THIEF)), codeOf(await send(BOSS))]).toEqual(["ok", "LIMIT_EXCEEDED"]);
  }
});

it.each([
  ["JSON Schema", { type: "object", properties: { id: { type: "number" } } }],
  ["Zod", z.object({ id: z.number() })],
])("never runs a %s tool with a number that JavaScript has changed", async (_, input) => {
  const get = (await app()).session.wrap({ name: "get_order", input, run: ({ id }) => id });
  for (const id of [
    "9007199254740993",
    "-9007199254740993",
    "1e999",
    "9007199254740993.0",
    "9.007199254740993e15",
    "0.99999999999999999",
    "1e-400",
  ])
    expect((await get(`{"id":${id}}`)).refusal).toMatchObject({ code: "ARG_OUT_OF_RANGE", field: "/id" });
  for (const id of ["9007199254740992", "0.30000000000000004", "1e21", "6.022e23", "3.14159265358979323846"])
    expect((await get(`{"id":${id}}`)).value).toBe(Number(id));
});

it("warns of a misspelt option, and not of the host's own keys", async () => {
  const log = vi.fn();
  const guard = await createGuard({ confg: {}, store: { file: (await app()).file }, log });
  const session = await guard.session({ subject: "user-1", prompt: "", intnet: {}, locale: "en" });
  await sender(session, { trustedoutput: true, title: "Send" }).send(BOSS, { idempotency_key: "k" });
  await guard.close();
  expect(log.mock.calls.map(([line]) => /mean "(\w+)"/.exec(line)[1])).toEqual([
    "config",
    "intent",
    "trustedOutput",
    "idempotencyKey",
  ]);
});

it("names the host's own mistakes at once", async () => {
  const { session, open, guard } = await app();
  await expect(guard.session()).rejects.toThrow("needs a subject");
  await expect(open({ intent: Promise.resolve({ tools: [] }) })).rejects.toThrow("await");
  await expect(createGuard({ config: Promise.resolve({ preset: "strict" }) })).rejects.toThrow("await");
  await expect(createGuard({ store: "x.db" })).rejects.toThrow("as { file }");
  expect(() => sender(session, { input: { to: z.string() } })).toThrow("z.object");
  expect(() => sender(session, { destinations: { to: "mail" } })).toThrow("one of path, url");
  expect(() => sender(session, { effects: "send" })).toThrow("expected array");
  await expect(open({ groups: "contractors" })).rejects.toThrow("a list of names");
  await expect(open({ intent: { tool: ["read_inbox"] } })).rejects.toThrow("but no tool");
  expect(() => session.delegate("reader", { effect: ["read"] })).toThrow("but no effect");
  for (const revocation of [
    { kind: "user", target: "u" },
    { kind: "subject", id: "u" },
  ])
    await expect(guard.revoke(revocation, { by: "operator" })).rejects.toThrow("a revocation needs");
  await expect(guard.reconcile("id", "done", { by: "operator" })).rejects.toThrow('"ok" or "error"');
  expect(() => sender(session, { run: undefined })).toThrow("a run function");
  const preconditions = [{ name: "version", value: 1, current: () => 1 }];
  expect((await sender(session).send(BOSS, { preconditions })).refusal.hint).toContain("must be strings");
  await expect(createGuard({ config: { presets: "strict" } })).rejects.toThrow("presets");
  await expect(open({ subject: undefined })).rejects.toThrow("needs a subject");
  await expect(open({ prompt: undefined })).rejects.toThrow("needs a prompt");
  expect(() => sender(session, { destinations: { too: "email" } })).toThrow("its destination too is not");
  expect(() => sender(session, { effects: ["sned"] })).toThrow("effects");
  expect(() => sender(session, { destinations: { to: "e-mail" } })).toThrow("destination");
  expect(() => reader(session, () => {}, { input: { type: "object", $ref: "#/nowhere" } })).toThrow(
    "cannot be guarded",
  );
});

it("runs a callback manifest with its types, clamps and defaults", async () => {
  const text = `[tool]
name = "lookup"
version = "1.0.0"
binary = "none"
description = "Looks up a host"
dispatch = "callback"
[args.target]
type = "scope_target"
required = true
[args.tries]
type = "integer"
max = 3
clamp = true
[args.port]
type = "port"
default = 443
`;
  const [{ session }, run] = [await app(), vi.fn()];
  const lookup = await session.wrapManifest({ file: project().write("lookup.clad.toml", text), run });
  expect((await lookup({ target: "a.example; id" })).refusal).toMatchObject({ fence: "argument", field: "/target" });
  expect(codeOf(await lookup('{"target":"a.example","target":"b.example"}'))).toBe("ARGUMENTS_UNREADABLE");
  expect(codeOf(await lookup({ target: "a.example", tries: 9 }))).toBe("ok");
  expect(run.mock.calls).toEqual([[{ target: "a.example", tries: 3, port: 443 }]]);
});
