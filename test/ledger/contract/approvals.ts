import { describe, expect, test } from "vitest";
import { codeOf, factsOf, MINUTE, PAY } from "../support.ts";

export const approvalContract = (start) =>
  describe("approvals", () => {
    async function asked(changes = {}) {
      const place = await start();
      const expiresAt = place.ledger.now() + MINUTE;
      const question = {
        binding: "b",
        call: factsOf(place.issue()),
        reasons: ["why"],
        display: "SHOWN",
        expiresAt,
        ...changes,
      };
      const { id } = (await place.approvals.ask(question)).value;
      const approved = (more) => place.issue({ evaluation: { verdict: "ask" }, approval: { id }, ...more });
      const displays = () =>
        place.sql(`SELECT 1 FROM questions WHERE tenant = '${place.tenant}' AND display IS NOT NULL`);
      return { ...place, id, question, approved, displays };
    }

    test("a yes is spent once, on the request that was shown", async () => {
      const { approvals, id, approved, spend, open, records, displays } = await asked();
      expect(await approvals.pending()).toMatchObject([{ id, display: "SHOWN", answers: ["once", "no"] }]);
      expect(await spend(approved(), PAY)).toBe("APPROVAL_SPENT");
      await approvals.answer(id, "once", "boss");
      expect(await displays()).toEqual([]);
      expect(await spend(approved({ proposal: { arguments: '{"to":"B"}' } }), PAY)).toBe("APPROVAL_SPENT");
      expect(await spend(approved({ context: { subject: "b" } }), PAY)).toBe("APPROVAL_SPENT");
      expect(await spend(approved(), PAY, { limits: [{ name: "n", add: "1", max: "0" }] })).toBe("LIMIT_EXCEEDED");
      const racers = [await open(), await open(), await open()];
      const codes = await Promise.all(racers.map((racer) => racer.spend(approved(), PAY)));
      expect(codes.sort()).toEqual(["APPROVAL_SPENT", "APPROVAL_SPENT", "ok"]);
      expect(await approvals.find("b")).toBeUndefined();
      expect(await records()).toMatchObject([{ type: "approval", answer: "once", by: "boss" }, { approval: id }]);
    });

    test("a host's own approval id is spent once, and lets an identical request run", async () => {
      const { issue, spend } = await start();
      await spend(issue(), PAY);
      const approved = () => issue({ evaluation: { verdict: "ask" }, approval: { id: "ticket-7" } });
      expect([await spend(approved(), PAY), await spend(approved(), PAY)]).toEqual(["ok", "APPROVAL_SPENT"]);
    });

    test("a retry finds its question, and the first answer wins", async () => {
      const { approvals, id, question, open, approved, spend } = await asked();
      expect((await (await open()).approvals.ask(question)).value.id).toBe(id);
      expect(codeOf(await approvals.answer(id, "always", "boss"))).toBe("ANSWER_NOT_OFFERED");
      expect(codeOf(await approvals.answer("other", "once", "boss"))).toBe("QUESTION_UNKNOWN");
      expect(codeOf(await approvals.answer(id, "no", "boss"))).toBe("ok");
      expect(codeOf(await approvals.answer(id, "once", "boss"))).toBe("QUESTION_CLOSED");
      expect((await approvals.ask(question)).value).toMatchObject({ id, state: "denied" });
      expect(await spend(approved(), PAY)).toBe("APPROVAL_SPENT");
    });

    test("a late answer grants nothing, and the request's text is erased", async () => {
      const { approvals, id, time, displays } = await asked();
      time.ahead = 2 * MINUTE;
      expect(codeOf(await approvals.answer(id, "once", "boss"))).toBe("QUESTION_CLOSED");
      expect(await approvals.pending()).toEqual([]);
      expect(await displays()).toEqual([]);
    });

    test.each(["expires", "is withdrawn"])("a yes that %s is not spent", async (fate) => {
      const { approvals, id, time, approved, spend } = await asked();
      await approvals.answer(id, "once", "boss");
      if (fate === "expires") time.ahead = 2 * MINUTE;
      else await approvals.withdraw(id);
      expect(await spend(approved(), PAY)).toBe("APPROVAL_SPENT");
    });

    test("a remembered approval is found by its binding until it is revoked", async () => {
      const { approvals, id, ledger, approved, spend } = await asked({ remember: { session: "s", always: "a" } });
      await approvals.answer(id, "always", "boss");
      expect(await approvals.remembered(["s", "x"])).toEqual([]);
      expect(await approvals.remembered(["s", "a"])).toMatchObject([{ id, span: "always", by: "boss" }]);
      const stranger = ledger.tenant("stranger").approvals;
      expect([await stranger.remembered(), await stranger.get(id), await stranger.revoke(id, "x")]).toEqual([
        [],
        undefined,
        false,
      ]);
      expect(await approvals.revoke(id, "boss")).toBe(true);
      expect(await approvals.remembered()).toEqual([]);
      expect(await spend(approved(), PAY)).toBe("APPROVAL_SPENT");
    });

    test("one subject's flood of questions does not silence another's", async () => {
      const { approvals, question } = await asked();
      for (let n = 1; n < 100; n++) await approvals.ask({ ...question, binding: `b${n}` });
      expect(codeOf(await approvals.ask({ ...question, binding: "more" }))).toBe("TOO_MANY_QUESTIONS");
      expect(
        codeOf(await approvals.ask({ ...question, binding: "more", call: { ...question.call, subject: "b" } })),
      ).toBe("ok");
    });
  });
