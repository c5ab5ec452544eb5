import path from "node:path";
import fc from "fast-check";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { openStore, readKeys, toPortable, unwrap } from "../../src/doors/sdk/kernel.ts";
import { createVerifier } from "../../src/doors/sdk/verifier.ts";
import { openLedger } from "../../src/ledger/ledger.ts";
import { Receipt } from "../../src/ledger/receipt.ts";
import { account, codeOf, doing, world } from "../kernel/world.ts";
import { project } from "../support/project.ts";

const OPERATOR = { by: "operator", tenant: "acme" };
afterEach(() => vi.useRealTimers());

async function open(file = path.join(project().root, "ledger.db")) {
  const store = await openStore({ file });
  onTestFinished(() => store.close());
  const call = (id, changes = {}) => world({ now: store.now(), ...changes, proposal: { id, ...changes.proposal } });
  return { store, file, call };
}

async function records(file) {
  const ledger = await openLedger({ file });
  onTestFinished(() => ledger.close());
  return (await ledger.tenant("acme").audit.query({ type: "call", oldestFirst: true })).records;
}

describe("the store", () => {
  it("runs one of many racing spends, and none after a restart", async () => {
    const { store, file, call } = await open();
    const [{ validated }, run] = [call("p-1"), vi.fn(Receipt.is)];
    const results = await Promise.all(Array.from({ length: 8 }, () => store.execute(validated, run)));
    expect(results.filter(({ ok }) => ok)).toEqual([{ ok: true, value: true, replayed: false }]);
    await store.close();
    expect(codeOf(await (await open(file)).store.execute(validated, run))).toBe("AUTHORIZATION_SPENT");
    expect(run).toHaveBeenCalledOnce();
  });

  it("spends nothing but a genuine validation", async () => {
    const { store, call } = await open();
    const [{ decision, authorization, validated }, run] = [call("p-1"), vi.fn()];
    const receipt = unwrap(await store.execute(call("p-2").validated, (given) => given));
    for (const fake of [decision, authorization, receipt, { ...validated }, Object.create(validated)]) {
      expect(codeOf(await store.execute(fake, run))).toBe("FORGED");
    }
    expect([validated, { ...receipt }].map(Receipt.is)).toEqual([false, false]);
    expect(run).not.toHaveBeenCalled();
  });

  it("checks obligations just before the run, and still answers a retry", async () => {
    const { store, call } = await open();
    const bound = { evaluation: { obligations: [{ name: "etag", value: "1" }] }, terms: { consumptionId: "edit-1" } };
    const [{ validated }, run] = [call("p-1", bound), vi.fn(() => "saved")];
    expect(codeOf(await store.execute(validated, run))).toBe("PRECONDITION_FAILED");
    expect(codeOf(await store.execute(validated, run, () => ({ etag: "0" })))).toBe("PRECONDITION_FAILED");
    expect(codeOf(await store.execute(validated, run, async () => ({ etag: "1" })))).toBe("ok");
    const retry = await store.execute(call("p-2", bound).validated, run, () => ({ etag: "2" }));
    expect(retry).toEqual({ ok: true, value: "saved", replayed: true });
    const revoked = call("p-3", bound).validated;
    await store.revoke({ kind: "authorization", target: revoked.binding.id }, OPERATOR);
    for (const etag of ["1", "2"])
      expect(codeOf(await store.execute(revoked, run, () => ({ etag })))).toBe("AUTHORIZATION_REVOKED");
    expect(run).toHaveBeenCalledOnce();
  });

  it("lists a call that was cut off, and never runs it again by itself", async () => {
    const { store, call } = await open();
    const run = vi.fn(() => Promise.reject(new Error("timed out")));
    const attempt = (id) => store.execute(call(id, { terms: { consumptionId: "invoice-7" } }).validated, run);
    await expect(attempt("p-1")).rejects.toThrow("timed out");
    expect(codeOf(await attempt("p-2"))).toBe("REQUEST_OUTCOME_UNKNOWN");
    expect(await store.unknown("acme")).toMatchObject([{ id: "p-1", subject: "user-1", tool: "transfer" }]);
    expect(await store.reconcile("p-1", "ok", OPERATOR)).toBe(true);
    expect(codeOf(await attempt("p-3"))).toBe("ALREADY_DONE");
    expect(await store.unknown("acme")).toEqual([]);
    expect(run).toHaveBeenCalledOnce();
  });

  it("does not fail a call whose result JSON cannot hold", async () => {
    const { store, call } = await open();
    const loop = [];
    loop.push(loop);
    const attempt = (id) => store.execute(call(id, { terms: { consumptionId: "k" } }).validated, () => loop);
    expect((await attempt("p-1")).value).toBe(loop);
    expect(codeOf(await attempt("p-2"))).toBe("ALREADY_DONE");
  });

  it("revives nothing when the clock goes back, even across a restart", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { store, file, call } = await open();
    const [start, { validated }] = [Date.now(), call("p-1")];
    vi.setSystemTime(start + 60_000);
    expect(codeOf(await store.execute(call("p-2").validated, () => {}))).toBe("ok");
    vi.setSystemTime(start + 5000);
    expect(codeOf(await store.execute(validated, () => {}))).toBe("EXPIRED");
    await store.close();
    expect(codeOf(await (await open(file)).store.execute(validated, () => {}))).toBe("EXPIRED");
  });

  it("keeps arguments and secrets out of the log", async () => {
    const { store, file, call } = await open();
    const secret = `gh${"p"}_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"}`;
    const tool = doing({ effects: ["pay"], destinations: [account(`x ${secret}`)] });
    await store.execute(call("p-1", { tool, proposal: { arguments: '{"memo":"private"}' } }).validated, () => {});
    const logged = JSON.stringify(await records(file));
    expect(logged).toContain("[redacted");
    expect(logged).not.toMatch(new RegExp(`${secret}|private`));
  });

  it.each([{}, { file: undefined }, { url: undefined }, { url: "" }])(
    "is never opened in memory: %o",
    async (place) => {
      await expect(openStore(place)).rejects.toThrow("a store needs a file");
    },
  );
});

describe("the verifier", () => {
  it("never hands its executor a neighbour of the integer that was authorized", async () => {
    const { store, call } = await open();
    const { signingKey, publicKeys } = readKeys(project().state);
    const text = '{"to":"A","amount":9007199254740993}';
    const token = unwrap(
      toPortable(call("p-1", { proposal: { arguments: text } }).authorization, "payments", signingKey),
    );
    const [verifier, run] = [createVerifier({ keys: publicKeys, audience: "payments", store }), vi.fn()];
    const { refusal } = await verifier.execute(token, { server: "bank", tool: "transfer", arguments: text }, run);
    expect([refusal, run.mock.calls]).toMatchObject([{ code: "ARG_OUT_OF_RANGE", field: "/amount" }, []]);
  });

  it("spends a token once, for the exact request, and records what it refuses", async () => {
    const { store, file, call } = await open();
    const { signingKey, publicKeys } = readKeys(project().state);
    const { authorization, request } = call("p-1", { approval: {} });
    const token = unwrap(toPortable(authorization, "payments", signingKey));
    const verifier = createVerifier({ keys: publicKeys, audience: "payments", store });
    const run = vi.fn();
    const present = async (text) =>
      codeOf(await verifier.execute(token, { server: "bank", tool: "transfer", tenant: "acme", arguments: text }, run));
    expect(await present(request.text.replace("A", "B"))).toBe("BINDING_MISMATCH");
    expect(await present(JSON.parse(request.text))).toBe("ARGUMENTS_UNREADABLE");
    expect([await present(request.text), await present(request.text)]).toEqual(["ok", "AUTHORIZATION_SPENT"]);
    expect(run.mock.calls).toMatchObject([[{ to: "A", amount: 5 }, { binding: authorization.binding }]]);
    await store.close();
    expect((await records(file)).map(({ code }) => code ?? "ran").sort()).toEqual([
      "ARGUMENTS_UNREADABLE",
      "AUTHORIZATION_SPENT",
      "BINDING_MISMATCH",
      "ran",
    ]);
  });
});

/** The rules, stated again with nothing but sets. It answers with what becomes of each spend. */
class Model {
  now = 0;
  revoked = new Set();
  spent = new Set();
  approvals = new Set();
  keys = new Map();
  cutOff = new Set();

  spend(call, crashes) {
    if (this.now >= call.at + call.seconds) return "EXPIRED";
    const depends = { authorization: call.id, session: call.session, subject: call.subject, policy: call.policy };
    if (Object.entries(depends).some((entry) => this.revoked.has(entry.join()))) return "AUTHORIZATION_REVOKED";
    const [key, request] = [call.key && `${call.subject} ${call.key}`, `${call.subject} ${call.to}`];
    const earlier = this.keys.get(key);
    if (earlier && earlier.to !== call.to) return "IDEMPOTENCY_KEY_REUSED";
    if (earlier) return earlier.crashes ? "REQUEST_OUTCOME_UNKNOWN" : `replayed ${earlier.id}`;
    if (this.spent.has(call.proposal)) return "AUTHORIZATION_SPENT";
    if (!call.approval && this.cutOff.has(request)) return "REQUEST_OUTCOME_UNKNOWN";
    if (this.approvals.has(call.approval)) return "APPROVAL_SPENT";
    this.spent.add(call.proposal);
    if (call.approval) this.approvals.add(call.approval);
    if (key) this.keys.set(key, { ...call, crashes });
    if (crashes) this.cutOff.add(request);
    return crashes ? "crashed" : `ran ${call.id}`;
  }
}

it("agrees with a reference model on any order of issuing, spending, revoking and clock changes", async () => {
  const one = (...choices) => fc.constantFrom(...choices);
  const call = fc.record({
    ...{ proposal: one("p1", "p2", "p3", "p4", "p5", "p6"), to: one("A", "B"), seconds: one(10, 100) },
    ...{ subject: one("u1", "u2"), session: one("s1", "s2"), policy: one("v1", "v2") },
    ...{ key: one(undefined, undefined, "k1", "k2"), approval: one(undefined, undefined, "y1") },
  });
  const step = fc.oneof(
    { weight: 6, arbitrary: fc.record({ issue: call }) },
    { weight: 12, arbitrary: fc.record({ spend: fc.nat(20), crashes: one(false, false, true) }) },
    { weight: 1, arbitrary: fc.record({ revoke: one("authorization,a1", "session,s1", "subject,u1", "policy,v1") }) },
    { weight: 2, arbitrary: fc.record({ seconds: one(-40, 10, 30) }) },
  );
  const seen = new Set();
  vi.useFakeTimers({ toFake: ["Date", "performance"] });

  async function play(steps, store) {
    const [model, issued, start] = [new Model(), [], store.now()];
    let wall = 0;
    for (const { issue, spend, crashes, revoke, seconds } of steps) {
      if (issue) {
        const [id, { subject, session, key, approval }] = [`a${issued.length}`, issue];
        const { validated } = world({
          ...{ now: store.now(), context: { subject, session }, approval: approval && { id: approval } },
          proposal: { id: issue.proposal, arguments: JSON.stringify({ to: issue.to }) },
          ...{ evaluation: { policyVersion: issue.policy }, terms: { id, consumptionId: key } },
          issuance: { lifetimeMs: issue.seconds * 1000 },
        });
        issued.push({ ...issue, id, at: model.now, validated });
      } else if (revoke) {
        const [kind, target] = revoke.split(",");
        await store.revoke({ kind, target }, OPERATOR);
        model.revoked.add(revoke);
      } else if (seconds) {
        wall += seconds;
        vi.setSystemTime(start + wall * 1000);
        model.now = Math.max(model.now, wall);
        expect(store.now()).toBe(start + model.now * 1000);
      } else if (issued.length > 0) {
        const chosen = issued[spend % issued.length];
        const real = await store
          .execute(chosen.validated, () => (crashes ? Promise.reject(new Error("crashed")) : chosen.id))
          .then(
            ({ ok, value, replayed, refusal }) => (ok ? `${replayed ? "replayed" : "ran"} ${value}` : refusal.code),
            ({ message }) => message,
          );
        expect(real).toBe(model.spend(chosen, crashes));
        seen.add(real.split(" ")[0]);
      }
    }
  }

  const { root } = project();
  let run = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 50 }), async (steps) => {
      const store = await openStore({ file: path.join(root, `${run++}.db`) });
      await play(steps, store).finally(() => store.close());
    }),
    { numRuns: 50 },
  );
  expect(seen.size).toBe(9);
});
