import { describe, expect, test } from "vitest";
import { Receipt } from "../../../src/ledger/receipt.ts";
import { world } from "../../kernel/world.ts";
import { authorize, codeOf, factsOf, MINUTE, PAY, READ } from "../support.ts";

const amount = (n) => ({ proposal: { arguments: `{"to":"A","amount":${n}}` } });

export const spendContract = (start) =>
  describe("spending", () => {
    test.each([READ, PAY])("an authorization is spent once, with its record: $effects", async (details) => {
      const { issue, spend, records, open } = await start();
      await spend(issue());
      const validated = issue();
      expect(await spend(validated, details)).toBe("ok");
      expect(await spend(validated, details)).toBe("AUTHORIZATION_SPENT");
      expect(await (await open()).spend(validated, details)).toBe("AUTHORIZATION_SPENT");
      const { replayId, requestDigest, registryVersion } = validated.binding;
      expect((await records({ type: "call" })).slice(1)).toMatchObject([
        { ...details, spend: replayId, request: requestDigest, registry: registryVersion, policy: "policy-1" },
      ]);
    });

    test("two authorizations for one proposal are one spend", async () => {
      const { issue, spend } = await start();
      expect(await spend(issue({ proposal: { id: "p" } }))).toBe("ok");
      expect(await spend(issue({ proposal: { id: "p" } }))).toBe("AUTHORIZATION_SPENT");
    });

    test("only a genuine validation is spent, and only a spend gives a receipt", async () => {
      const { issue, spend, spends, tenant, ledger } = await start();
      const { validated, authorization, decision } = world({ now: ledger.now(), context: { tenant } });
      for (const fake of [{ ...validated }, new Proxy(validated, {}), authorization, decision])
        expect(await spend(fake)).toBe("FORGED");
      expect(await spend(authorize(ledger, "another"))).toBe("TENANT_MISMATCH");
      const { value } = await spends.spend(issue(), { ...READ, subject: "someone else" });
      expect([value, { ...value }, validated].map(Receipt.is)).toEqual([true, false, false]);
      expect(() => new Receipt(Symbol(), validated.binding)).toThrow();
    });

    test("the record names what was authorized, whatever the caller says", async () => {
      const { issue, spend, records } = await start();
      await spend(issue(), { ...READ, subject: "x", tool: "x", request: "x", type: "prune", seq: 9, token: "x" });
      const [record] = await records();
      expect(record).toMatchObject({ type: "call", seq: 1, subject: "user-1", tool: "transfer" });
      expect(record).not.toHaveProperty("token");
    });

    test("a clock that goes back revives nothing, even in a new process", async () => {
      const { issue, spend, time, open, ledger } = await start();
      const validated = issue();
      time.ahead = 10 * MINUTE;
      await spend(issue());
      const latest = ledger.now();
      time.ahead = 0;
      expect(ledger.now()).toBeGreaterThanOrEqual(latest);
      expect(await spend(validated)).toMatch(/EXPIRED/);
      const later = await open();
      expect(await later.spend(validated)).toMatch(/EXPIRED/);
      expect(await later.spend(later.issue())).toBe("ok");
    });

    test.each([
      ["authorization", (binding) => binding.id],
      ["session", (binding) => binding.session],
      ["subject", (binding) => binding.subject],
      ["policy", (binding) => binding.policyVersion],
    ])("revoking by %s stops a spend in another process", async (kind, targetOf) => {
      const { issue, spend, open, time } = await start();
      await spend(issue());
      const validated = issue();
      const revocation = { kind, target: targetOf(validated.binding) };
      const { revocations } = await open();
      await revocations.revoke(revocation, "admin");
      const bystander = { context: { subject: "b", session: "b" }, evaluation: { policyVersion: "b" } };
      expect(await spend(issue(bystander))).toBe("ok");
      for (const details of [READ, PAY]) expect(await spend(validated, details)).toBe("AUTHORIZATION_REVOKED");
      expect(await revocations.list()).toEqual([revocation]);
      expect(await revocations.lift(revocation, "admin")).toBe(true);
      time.ahead = 1000;
      expect([await spend(validated), await spend(issue())]).toEqual(["AUTHORIZATION_REVOKED", "ok"]);
    });

    test("sums are exact, per session, and untouched by a refused call", async () => {
      const { issue, spend } = await start();
      const add = (add, changes) => spend(issue(changes), READ, { limits: [{ name: "amount", add, max: "0.3" }] });
      for (const odd of ["-1", "1e999", "NaN", "", "1e-99", "0.30000000000000001"])
        expect(await add(odd)).toBe("LIMIT_EXCEEDED");
      expect([await add("0.1"), await add("2e-1"), await add("0"), await add("1e-30")]).toEqual([
        "ok",
        "ok",
        "ok",
        "LIMIT_EXCEEDED",
      ]);
      expect(await add("0.3", { context: { session: "next" } })).toBe("ok");
    });

    test("a limit holds across racing writers", async () => {
      const first = await start();
      const writers = [first, await first.open(), await first.open()];
      const limits = [{ name: "calls", add: "1", max: "5" }];
      const calls = Array.from({ length: 18 }, (_, n) => writers[n % 3].spend(first.issue(amount(n)), PAY, { limits }));
      expect((await Promise.all(calls)).filter((code) => code === "ok")).toHaveLength(5);
    });

    test("an idempotency key returns the recorded outcome, never a second run", async () => {
      const { issue, spends, open, audit, ledger } = await start();
      const keyed = (changes) => issue({ terms: { consumptionId: "order-1" }, ...changes });
      const { id } = (await spends.spend(keyed(), PAY)).value;
      const other = await open();
      expect((await other.spends.spend(keyed(), PAY)).value).toEqual({ run: false, id, state: "running" });
      await spends.finish(id, "ok", "paid\u0000");
      expect((await other.spends.spend(keyed(), PAY)).value).toEqual({
        run: false,
        id,
        state: "ok",
        result: "paid\u0000",
      });
      expect((await other.spends.recall("order-1", factsOf(keyed()), keyed().binding)).value.state).toBe("ok");
      expect(await other.spend(keyed(amount(6)), PAY)).toBe("IDEMPOTENCY_KEY_REUSED");
      expect((await spends.spend(keyed({ context: { subject: "b" } }), PAY)).value.run).toBe(true);
      await audit.prune(ledger.now() + 1000, "admin");
      expect((await spends.spend(keyed(), PAY)).value).toEqual({ run: false, id, state: "ok" });
    });

    test("an identical effectful request waits for the first to end", async () => {
      const first = await start();
      const { issue, spend, spends } = first;
      const racers = [first, await first.open(), await first.open()];
      const results = await Promise.all(racers.map((racer) => racer.spends.spend(issue(), PAY)));
      expect(results.map(codeOf).sort()).toEqual(["REQUEST_IN_FLIGHT", "REQUEST_IN_FLIGHT", "ok"]);
      expect([await spend(issue(), READ), await spend(issue(amount(6)), PAY)]).toEqual(["ok", "ok"]);
      const winner = results.findIndex(({ ok }) => ok);
      await racers[winner].spends.finish(results[winner].value.id, "error");
      expect(await spend(issue(), PAY, { handedOff: true })).toBe("ok");
      expect(await spend(issue(), PAY)).toBe("ok");
      expect(await spend(issue(), PAY, { allowRepeat: true })).toBe("ok");
      expect(await spends.unknown()).toEqual([]);
    });

    test("a writer that has just written still sees another's identical request, and another's later time", async () => {
      const { issue, spend, open } = await start();
      const other = await open();
      await other.spend(issue(), PAY);
      await spend(issue());
      expect(await spend(issue(), PAY)).toBe("REQUEST_IN_FLIGHT");
      for (const details of [READ, PAY]) {
        const writer = await open();
        await writer.spend(writer.issue());
        const validated = writer.issue(amount(7));
        const ahead = await open({ clock: () => writer.ledger.now() + 2 * MINUTE });
        await ahead.ledger.tenant("ahead").spends.spend(authorize(ahead.ledger, "ahead"), READ);
        expect(await writer.spend(validated, details)).toBe("AUTHORIZATION_EXPIRED");
      }
    });

    test("racing readers put an effectful call's outcome on record once", async () => {
      const first = await start();
      const readers = [first, await first.open(), await first.open()];
      const { id } = (await first.spends.spend(first.issue(), PAY)).value;
      await first.spends.finish(id, "ok");
      await Promise.all(readers.map(({ records }) => records()));
      expect(await first.records({ type: "outcome" })).toMatchObject([{ outcome: "ok", spends: [id] }]);
    });

    test.each([[[]], [[{ name: "calls", add: "1", max: "9" }]]])(
      "marks are stored with their spend, or not at all: %j",
      async (limits) => {
        const { issue, spend, ledger, open } = await start();
        const marked = (digest) => ({
          limits,
          marks: { session: "s", type: "written", source: "", expiresAt: ledger.now() + MINUTE, digests: [digest] },
        });
        await spend(issue());
        expect([await spend(issue(), PAY, marked("ran")), await spend(issue(), PAY, marked("refused"))]).toEqual([
          "ok",
          "REQUEST_IN_FLIGHT",
        ]);
        expect((await (await open()).lineage.lookup(["s"], ["ran", "refused"])).marks).toMatchObject([
          { digest: "ran" },
        ]);
      },
    );

    test("a call cut off is unknown until it is reconciled", async () => {
      const { issue, spend, spends, open, records } = await start();
      const cutOff = await open();
      const { id } = (await cutOff.spends.spend(issue(), { ...PAY, arguments: "{}" })).value;
      await cutOff.ledger.close();
      expect(await spend(issue(), PAY)).toBe("REQUEST_OUTCOME_UNKNOWN");
      expect(await spends.unknown()).toMatchObject([{ id, call: { tool: "transfer" } }]);
      expect([await spends.reconcile(id, "ok", "admin"), await spends.reconcile(id, "error", "admin")]).toEqual([
        true,
        false,
      ]);
      expect(await spend(issue(), PAY)).toBe("ok");
      expect(await records({ type: "outcome" })).toMatchObject([
        { outcome: "unknown" },
        { outcome: "ok", by: "admin" },
      ]);
    });

    test("once a repeat is approved, the call that was cut off stays listed but asks no more", async () => {
      const { issue, spend, spends } = await start();
      const repeat = async (id) =>
        (await spends.spend(issue({ evaluation: { verdict: "ask" }, approval: { id } }), PAY)).value.id;
      const { id } = (await spends.spend(issue(), PAY)).value;
      await spends.finish(await repeat("while running"), "ok");
      await spends.finish(id, "unknown");
      expect(await spend(issue(), PAY)).toBe("REQUEST_OUTCOME_UNKNOWN");
      await spends.finish(await repeat("after the cut"), "ok");
      expect([await spend(issue(), PAY), await spends.unknown()]).toMatchObject(["ok", [{ id }]]);
    });

    test("a silent writer's call becomes unknown, and its late word corrects that", async () => {
      const { issue, spends, open, time } = await start();
      const { id } = (await spends.spend(issue(), PAY)).value;
      time.ahead = MINUTE;
      const other = await open();
      expect(await other.spends.unknown()).toHaveLength(1);
      await spends.finish(id, "ok");
      expect(await other.spends.unknown()).toEqual([]);
    });

    test.each([READ, PAY])("a continuation is resumed once, anywhere: $effects", async (details) => {
      const { issue, spends, open, ledger, time, revocations } = await start();
      const validated = issue();
      const call = factsOf(validated, details);
      const first = await open();
      const { id } = (await first.spends.spend(validated, details)).value;
      await first.spends.suspend(id, 1, ledger.now() + MINUTE);
      await first.ledger.close();
      expect(await spends.unknown()).toEqual([]);
      const resume = async (store, round, changes) => codeOf(await store.resume(id, round, { ...call, ...changes }));
      for (const [round, changes] of [[2], [1, { request: "other" }], [1, { subject: "b" }]])
        expect(await resume(spends, round, changes)).toBe("CONTINUATION_INVALID");
      const both = [spends, (await open()).spends];
      const codes = await Promise.all(both.map((store) => resume(store, 1)));
      expect(codes.toSorted()).toEqual(["CONTINUATION_INVALID", "ok"]);
      await both[codes.indexOf("ok")].suspend(id, 2, ledger.now() + MINUTE);
      expect(await resume(spends, 1)).toBe("CONTINUATION_INVALID");
      await revocations.revoke({ kind: "authorization", target: validated.binding.id }, "admin");
      expect(await resume(spends, 2)).toBe("AUTHORIZATION_REVOKED");
      time.ahead = 2 * MINUTE;
      expect(await resume(spends, 2)).toBe("CONTINUATION_INVALID");
    });
  });
