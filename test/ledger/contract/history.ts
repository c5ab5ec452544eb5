import { describe, expect, test } from "vitest";
import { reportOn } from "../../../src/ledger/history/report.ts";
import { ASKED, DENIED, factsOf, MINUTE, PAY, READ } from "../support.ts";

export const historyContract = (start) =>
  describe("the history", () => {
    async function agent() {
      const place = await start();
      const facts = (changes) => ({ ...factsOf(place.issue(), READ), door: "hook", project: "/p", ...changes });
      let calls = 0;
      /** A call that a host ran. */
      async function ran(changes, { outcome = "ok", approval, ...activity } = {}) {
        const id = `call-${++calls}`;
        await place.spends.ranInHost({ id, call: facts(changes), outcome, approval });
        if (Object.keys(activity).length > 0) await place.spends.noteActivity(id, activity);
        return id;
      }
      const rows = async (query) => (await place.history.query(query)).rows.toReversed();
      const texts = async (query) => (await rows(query)).map(({ text }) => text);
      return { ...place, facts, ran, rows, texts };
    }

    test.each([true, false])(
      "a question, its answer, the run and its end are one row (read between: %s)",
      async (reads) => {
        const { approvals, spends, issue, ledger, rows, ran } = await agent();
        const call = factsOf(issue());
        const question = { binding: "b", call, reasons: [], display: "{}", expiresAt: ledger.now() + MINUTE };
        const { id } = (await approvals.ask(question)).value;
        const shows = async (label) =>
          reads && expect((await rows({ tool: call.tool, verdict: "ask" })).map((row) => row.label)).toEqual([label]);
        for (let n = 0; n < 3; n++) await spends.refused({ ...call, message: "It pays." }, ASKED, { question: id });
        await shows("asked");
        await approvals.answer(id, "once", "boss");
        await shows("approved");
        await ran({ command: "meanwhile" });
        const spent = await spends.spend(issue({ evaluation: { verdict: "ask" }, approval: { id } }), PAY);
        await shows("ran");
        await spends.finish(spent.value.id, "error");
        expect(await rows({ type: "call" })).toMatchObject([
          { text: "meanwhile" },
          { label: "ran", result: "failed; approved by boss", call: { message: "It pays.", id: spent.value.id } },
        ]);
        expect(await rows({ verdict: "ask" })).toHaveLength(1);
      },
    );

    test("search finds the words that a row shows, in any case and order, and nothing else", async () => {
      const { ran, texts, spends, facts } = await agent();
      await ran({ command: "git commit -m 'Ünïcode 100%'" });
      await ran(
        { command: "npm test\u0000" },
        { outcome: "error", changed: [{ path: "src/Made.ts", change: "added" }] },
      );
      await spends.refused(facts({ command: "rm a_b", message: "It deletes your work." }), DENIED);
      for (const [text, found] of [
        ["ÜNÏCODE git", /^git/],
        ["0%", /^git/],
        ["FAILED npm", /^npm/],
        ["made.ts", /^npm/],
        ["refused", /^rm/],
        ["your work", /^rm/],
        ["policy_denied", /^rm/],
      ])
        expect(await texts({ text })).toEqual([expect.stringMatching(found)]);
      for (const text of ["failed git", "a%b", "verdict", "' OR 1=1 --"]) expect(await texts({ text })).toEqual([]);
    });

    test("filters are exact, pages miss nothing, and tenants stay apart", async () => {
      const { ran, texts, history, ledger } = await agent();
      const tools = ["a", "ab", "A", 'x\ntool="a"'];
      for (const tool of tools) await ran({ tool, command: tool });
      expect(await texts({ tool: "a" })).toEqual(["a"]);
      const first = await history.query({ limit: 3 });
      const second = await history.query({ limit: 3, cursor: first.next });
      expect([...first.rows, ...second.rows].map(({ call }) => call.tool).reverse()).toEqual(tools);
      expect(second.next).toBeUndefined();
      expect((await ledger.tenant("stranger").history.query()).rows).toEqual([]);
    });

    test("readers that index at once, across batches, list each call once with its outcome", async () => {
      const { spends, issue, open, rows } = await agent();
      const ids = [];
      for (let n = 0; n < 520; n++) ids.push((await spends.spend(issue(), READ)).value.id);
      await Promise.all(ids.map((id) => spends.finish(id, "error")));
      await Promise.all([rows(), (await open()).history.query()]);
      expect((await rows({ limit: 1000, text: "failed" })).map(({ call }) => call.id)).toEqual(ids);
    });

    test("a session is found by our id, the host's, or their start, and has its project's proxied calls", async () => {
      const { ran, history, spends, facts, time } = await agent();
      await ran(
        { session: "abc-1", host: "codex", hostSession: "sub-7", command: "own" },
        { changed: [{ path: "a", change: "added" }] },
      );
      await spends.refused(facts({ session: "abc-1", command: "stopped" }), DENIED);
      await ran({ session: "abc-2" });
      const proxied = { door: "proxy", session: "project /p 2027-01-01" };
      await ran({ ...proxied, command: "proxied" });
      await ran({ ...proxied, session: "project /q", project: "/q" });
      time.ahead = 60 * MINUTE;
      await ran({ ...proxied, command: "much later" });
      const ids = async (id) => (await history.findSessions(id)).map(({ session }) => session).sort();
      expect([await ids("abc-1"), await ids("sub-7"), await ids("abc"), await ids("b")]).toEqual([
        ["abc-1"],
        ["abc-1"],
        ["abc-1", "abc-2"],
        [],
      ]);
      const [latest, , , own] = await history.sessions(10);
      expect([latest.id, await ids(latest.id), await ids(proxied.session)]).toEqual([
        expect.stringMatching(/^\w{12}$/),
        [proxied.session],
        [proxied.session],
      ]);
      expect(own).toMatchObject({ id: "abc-1", host: "codex", project: "/p", calls: 2, changes: 1, stopped: 1 });
      expect((await history.callsOf(own)).rows.map(({ text }) => text)).toEqual(["proxied", "stopped", "own"]);
      expect((await history.callsOf(own, { notable: true })).rows).toHaveLength(2);
    });

    test("the report nets out changes, and lists only what really left the machine", async () => {
      const { ran, rows, spends, facts } = await agent();
      const to = (value, more) => ({ effects: ["send"], destinations: [{ kind: "url", value, field: "/u", ...more }] });
      const changed = (change, ...paths) => ({ changed: paths.map((path) => ({ path, change })) });
      await ran({}, changed("added", "kept", "scratch"));
      await ran({}, changed("modified", "kept", "old"));
      await ran({}, changed("deleted", "scratch"));
      await ran({}, { ...changed("deleted", "back"), undone: { by: "me" } });
      await ran(to("https://docs.example/a", { fetchOnly: true }));
      await ran(to("https://drop.example/in"), { outcome: "error" });
      await ran(to("http://localhost:3000/"));
      await ran(to("https://walled.example/"), {
        contacted: ["registry.example:443"],
        blocked: [{ kind: "host", target: "walled.example:443", reason: "not granted" }],
      });
      await spends.refused(facts(to("https://refused.example/")), DENIED);
      const { files, contacts, stopped } = reportOn(await rows());
      expect(files.map(({ path, change }) => `${change} ${path}`)).toEqual(["added kept", "modified old"]);
      expect(contacts.map(({ how, destination }) => `${how} ${destination}`)).toEqual([
        "sent to drop.example",
        "fetched from docs.example",
        "contacted registry.example",
      ]);
      expect(stopped.map(({ label }) => label)).toEqual(["blocked", "refused"]);
    });

    test("the report hides no place that a call reached", async () => {
      const { ran, rows } = await agent();
      const blocked = [{ kind: "host", target: "git.example:22", reason: "not granted" }];
      await ran({}, { contacted: ["git.example:443"], blocked });
      // As a host, this number is 127.141.247.0.
      await ran({ effects: ["pay"], destinations: [{ kind: "account", value: "2140010240", field: "/to" }] });
      expect(reportOn(await rows()).contacts.map(({ destination }) => destination)).toEqual([
        "2140010240",
        "git.example",
      ]);
    });

    test("pruning leaves no word of a call in the index", async () => {
      const { ran, audit, history, sql, tenant } = await agent();
      await ran({ command: "old secret plan", session: "old" });
      await history.query();
      await audit.prune(Date.now() + MINUTE, "me");
      expect([
        await history.sessions(10),
        await sql(`SELECT * FROM history WHERE tenant = '${tenant}' AND words LIKE '%plan%'`),
      ]).toEqual([[], []]);
    });

    test("a call that a host asked about has run once the sandbox reports on it", async () => {
      const { handoffs, spends, facts, rows } = await agent();
      const call = facts({ command: "deploy" });
      await spends.refused(call, ASKED, { question: "q", askedInHost: true });
      await handoffs.put("key", { told: "ask", id: "c", call, question: "q", limits: [] });
      expect(await rows()).toMatchObject([{ label: "asked" }]);
      await spends.noteActivity("c", { exitCode: 3, contacted: ["a.example"] });
      const ran = [{ label: "ran", result: "failed with exit code 3; contacted a.example" }];
      expect(await rows()).toMatchObject(ran);
      await spends.ranInHost({ id: "c", call, approval: "q", outcome: "error" });
      expect(await rows()).toMatchObject(ran);
    });

    test("a hand-off is taken once, the latest first, by any process", async () => {
      const { handoffs, open } = await agent();
      for (const id of ["1", "2"]) await handoffs.put("key", { told: "allow", id });
      const other = (await open()).handoffs;
      expect(await other.take("key")).toEqual({ told: "allow", id: "2" });
      expect((await Promise.all([handoffs.take("key"), other.take("key")])).filter(Boolean)).toHaveLength(1);
    });
  });
