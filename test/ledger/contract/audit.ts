import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { headFileOf, LOSS } from "../../../src/ledger/loss.ts";
import { digest } from "../../../src/text/digest.ts";
import { ASKED, DENIED, factsOf, MINUTE, PAY, READ } from "../support.ts";

const YEAR = 365 * 24 * 60 * MINUTE;

export const auditContract = (start) =>
  describe("the audit log", () => {
    async function filled(count = 6) {
      const place = await start();
      const spent = Array.from({ length: count }, () => place.issue({ issuance: { lifetimeMs: 4 * MINUTE } }));
      for (const validated of spent) await place.spend(validated, READ, { handedOff: true });
      const problems = async (expected) =>
        (await place.audit.verify(expected)).faults.map(({ problem }) => problem).join();
      return { ...place, spent, problems };
    }

    test.each([
      ["an edited record", "UPDATE records SET body = replace(body, 'user-1', 'user-2') WHERE seq = 3", /changed/],
      ["a record made unreadable", "UPDATE records SET body = '{' WHERE seq = 6", /changed/],
      ["an erased spend", "UPDATE records SET spend = NULL WHERE seq = 3", /changed/],
      ["a record hidden from searches by time", "UPDATE records SET at = 0 WHERE seq = 1", /changed/],
      ["a deleted record", "DELETE FROM records WHERE seq = 3", /3 to 3 are missing/],
      ["a deleted start", "DELETE FROM records WHERE seq < 3", /no prune accounts/],
    ])("verify finds %s", async (_, statement, problem) => {
      const { sql, problems } = await filled();
      expect(await problems()).toBe("");
      await sql(statement);
      expect(await problems()).toMatch(problem);
    });

    test("verify finds a record that was edited and hashed again", async () => {
      const { sql, problems } = await filled();
      const body = (await sql("SELECT body FROM records WHERE seq = 3"))[0].body.replace("user-1", "user-2");
      await sql(`UPDATE records SET body = '${body}', hash = '${digest(body)}' WHERE seq = 3`);
      expect(await problems()).toMatch(/does not follow/);
    });

    test("a checkpoint shows truncation and a rewritten chain", async () => {
      const place = await filled();
      const { audit, sql } = place;
      const checkpoint = await audit.heads();
      await sql("DELETE FROM records WHERE seq > 4");
      // Whoever can cut the log can also remove what tells of the cut.
      if (place.ledger.place.endsWith(".db")) fs.rmSync(headFileOf(place.ledger.place));
      await place.ledger.close();
      const later = await place.open();
      const problems = async (expected) =>
        (await later.audit.verify(expected)).faults.map(({ problem }) => problem).join();
      expect([await problems(), await problems(checkpoint)]).toEqual(["", expect.stringMatching(/cut short/)]);
      for (let n = 0; n < 3; n++) await later.spend(later.issue());
      expect([await problems(), await problems(checkpoint)]).toEqual(["", expect.stringMatching(/rewritten/)]);
      await sql("DELETE FROM records");
      expect(await problems(checkpoint)).toMatch(/cut short/);
    });

    test("pruning keeps the chain verifiable and makes nothing spendable again", async () => {
      const { audit, open, time, spent, spend, issue, problems, sql, records } = await filled();
      const checkpoint = await audit.heads();
      time.ahead = MINUTE;
      const other = await open();
      await other.spend(other.issue());
      expect(await other.audit.prune(Date.now() + MINUTE / 2, "admin")).toBeGreaterThanOrEqual(5);
      expect(await spend(issue())).toBe("ok");
      for (const validated of spent) expect(await spend(validated)).toMatch(/EXPIRED|SPENT/);
      expect(await problems(checkpoint)).toBe("");
      await other.audit.prune(Date.now() + 2 * MINUTE, "admin");
      expect(await problems(checkpoint)).toBe("");
      await spend(issue());
      const [{ chain, seq }] = (await records()).filter((record) => record.chain === checkpoint[0].chain);
      await sql(`DELETE FROM records WHERE chain = '${chain}' AND seq = ${seq}`);
      expect(await problems()).toMatch(/no prune accounts/);
    });

    test("an idle writer's chain still verifies after the record of its pruning is pruned", async () => {
      const { open, problems } = await filled();
      const { audit, ledger, spend, issue } = await open();
      for (let round = 0; round < 3; round++) {
        await spend(issue());
        await audit.prune(ledger.now() + 1, "admin");
        await sleep(2);
        expect(await problems()).toBe("");
      }
    });

    test("pruning waits for forwarders", async () => {
      const { audit, ledger, forwarding } = await filled();
      const { progress } = await audit.after({}, 2);
      await forwarding.release("collector", await forwarding.progress("collector"), progress);
      expect(await audit.prune(ledger.now() + 1, "admin")).toBe(2);
      await forwarding.forget("collector");
      expect(await audit.prune(ledger.now() + 1, "admin")).toBe(4);
    });

    test("a reader that follows several writers misses nothing", async () => {
      const first = await start();
      const writers = [first, await first.open(), await first.open()];
      let progress = {};
      const seen = [];
      const read = async () => {
        const page = await first.audit.after(progress, 4);
        progress = page.progress;
        return seen.length < seen.push(...page.records.map(({ spend }) => spend));
      };
      const spent = Array.from({ length: 30 }, () => first.issue());
      await Promise.all([...spent.map((validated, n) => writers[n % 3].spend(validated)), read()]);
      while (await read());
      expect(seen.sort()).toEqual(spent.map(({ binding }) => binding.replayId).sort());
      expect(await first.audit.verify()).toMatchObject({ records: 30, faults: [] });
    });

    test("queries filter exactly and page both ways", async () => {
      const { spends, issue, records, audit, time, ledger } = await start();
      const tools = ["a_b", "axb", "A_B", '","tool":"a_b', "100%", "nul\u0000"];
      for (const tool of tools) await spends.refused({ ...factsOf(issue()), tool }, DENIED);
      time.ahead = 20 * MINUTE;
      await spends.spend(issue(), READ);
      const found = async (query) => (await records(query)).map(({ tool }) => tool);
      for (const tool of tools) expect(await found({ tool })).toEqual([tool]);
      expect(await found({ text: "0%" })).toEqual(["100%"]);
      expect(await found({ verdict: "deny", fence: "policy" })).toEqual(tools);
      expect(await found({ since: ledger.now() - MINUTE })).toEqual(["transfer"]);
      expect(await found({ until: ledger.now() - MINUTE })).toEqual(tools);
      for (const oldestFirst of [true, false]) {
        const one = await audit.query({ limit: 4, oldestFirst });
        const two = await audit.query({ limit: 4, oldestFirst, cursor: one.next });
        const order = [...one.records, ...two.records].map(({ seq }) => seq);
        expect([oldestFirst ? order : order.reverse(), two.next]).toEqual([[1, 2, 3, 4, 5, 6, 7], undefined]);
      }
      expect((await ledger.tenant("stranger").audit.query()).records).toEqual([]);
    });

    test("a flood of refusals is counted, and hides no other call", async () => {
      const { spends, issue, records } = await start();
      const call = factsOf(issue());
      for (let n = 0; n < 100; n++) await spends.refused(call, DENIED);
      for (let n = 0; n < 600; n++) await spends.refused({ ...call, tool: `t${n}` }, DENIED);
      await spends.refused(call, { ...DENIED, code: "OTHER" });
      expect(await records({ type: "call", tool: call.tool })).toHaveLength(31);
      expect(await records({ type: "call" })).toHaveLength(601);
      expect(await records({ type: "refusals" })).toMatchObject([{ ...DENIED, count: 100 }]);
    });

    test("every question is named, however fast they come", async () => {
      const { spends, issue, records } = await start();
      const call = factsOf(issue());
      for (let n = 0; n < 40; n++) await spends.refused(call, ASKED, { question: `q${n}` });
      expect(await records({ type: "call" })).toHaveLength(40);
    });

    test("a clock that jumped ahead misdates only the records of that moment", async () => {
      const { spend, issue, time, open } = await start();
      await spend(issue());
      time.ahead = YEAR;
      await spend(issue());
      time.ahead = 0;
      // Two, since pruning keeps each chain's last record.
      for (let n = 0; n < 2; n++) await spend(issue());
      const later = await open();
      for (const details of [READ, PAY]) expect(await later.spend(later.issue(), details)).toBe("ok");
      const isNow = ({ time }) => Math.abs(Date.parse(time) - Date.now()) < 10 * MINUTE;
      expect((await later.records()).map(isNow)).toEqual([true, false, true, true, true, true]);
      expect(await later.records({ since: Date.now() - 10 * MINUTE, until: Date.now() + MINUTE })).toHaveLength(5);
      expect((await later.audit.verify()).faults).toEqual([]);
      await later.audit.prune(Date.now() + MINUTE, "me");
      expect((await later.records()).every(isNow)).toBe(true);
    });

    test("a record dated in the far past takes no newer ones with it", async () => {
      const { spend, issue, time, audit } = await start();
      for (const ahead of [0, -YEAR, 0]) {
        time.ahead = ahead;
        await spend(issue());
      }
      expect(await audit.prune(Date.now() - 10 * MINUTE, "me")).toBe(0);
    });

    test("a running writer notices that its records are gone, and a person can go on from there", async () => {
      const { spend, issue, sql, audit, history, records } = await start();
      for (let n = 0; n < 3; n++) await spend(issue());
      expect((await history.query()).rows).toHaveLength(3);
      await sql("DELETE FROM records WHERE seq > 1");
      const problems = async () => (await audit.verify()).faults.map(({ problem }) => problem);
      expect([await problems(), await history.hasLoss()]).toEqual([[LOSS], true]);
      expect(await spend(issue())).toBe("ok");
      expect(await records()).toMatchObject([
        { type: "call" },
        { type: "loss", missing: { seq: 3 } },
        { type: "call" },
      ]);
      expect((await history.query()).rows.map(({ label }) => label)).toEqual(["ran", "lost", "ran"]);
      expect([await problems(), await history.hasLoss()]).toEqual([[LOSS], true]);
      await audit.acknowledgeLosses("me");
      expect([await problems(), await history.hasLoss()]).toEqual([[], false]);
      expect((await audit.verify()).losses).toHaveLength(1);
    });

    test("no caller can inflate a record", async () => {
      const { spends, issue, records } = await start();
      const destinations = Array(5000).fill({ kind: "url", value: "x".repeat(5000), field: "/u" });
      await spends.refused({ ...factsOf(issue()), tool: "t".repeat(1e6), destinations }, DENIED);
      const [record] = await records();
      expect(record.moreDestinations).toBe(4800);
      expect(JSON.stringify(record).length).toBeLessThan(500_000);
    });

    test("a call that observe mode let through is on record, with its output's digest where one is given", async () => {
      const { spends, issue, records, audit } = await start();
      await spends.observed({ ...factsOf(issue()), wouldHave: DENIED });
      await spends.finish((await spends.spend(issue(), READ)).value.id, "ok", undefined, "abc");
      expect(await records()).toMatchObject([{ verdict: "allow", wouldHave: DENIED }, {}, { output: "abc" }]);
      expect((await audit.verify()).faults).toEqual([]);
    });

    test("the outcomes of reads share a record", async () => {
      const { spends, issue, records } = await start();
      const ids = [];
      for (let n = 0; n < 3; n++) ids.push((await spends.spend(issue(), READ)).value.id);
      await Promise.all(ids.map((id) => spends.finish(id, "ok")));
      expect(await records({ type: "outcome" })).toMatchObject([{ outcome: "ok", spends: ids }]);
    });
  });
