import { describe, expect, test } from "vitest";
import { MINUTE } from "../support.ts";

const server = { key: "k", name: "mail", folder: "/p", command: "mail-server", identity: "mail 1" };
const definition = (text) => ({ text, digest: `digest of ${text}` });
const changed = (name, text) => new Map([[name, { ...definition(text), reason: "changed" }]]);
const many = (prefix, count) => Array.from({ length: count }, (_, n) => `${prefix}${n}`);

export function stateContract(start) {
  describe("pins", () => {
    test("of racing first uses, one is pinned", async () => {
      const first = await start();
      const racers = [first, await first.open(), await first.open()];
      const pinned = await Promise.all(
        racers.map(({ pins }, n) => pins.pinFirst(server, [{ name: "t", accepted: definition(`v${n}`) }])),
      );
      expect(pinned).toEqual([pinned[0], pinned[0], pinned[0]]);
      expect(await first.records()).toHaveLength(1);
      expect([(await first.pins.servers("mail")).length, (await first.pins.servers("other")).length]).toEqual([1, 0]);
      expect(await first.ledger.tenant("stranger").pins.get("k")).toBeUndefined();
    });

    test("only the definition that was shown is accepted", async () => {
      const { pins } = await start();
      const name = `odd\u0000\ud800${"x".repeat(9000)}`;
      await pins.pinFirst(server, [{ name, accepted: definition("1") }]);
      await pins.withhold("k", changed(name, "2"));
      const { revision } = await pins.withhold("k", changed(name, "3"));
      expect((await pins.withhold("k", changed(name, "3"))).revision).toBe(revision);
      expect(await pins.accept("k", name, "digest of 2", "me")).toBe(false);
      expect(await pins.accept("k", name, "digest of 3", "me")).toBe(true);
      expect(await pins.revision("k")).not.toBe(revision);
      expect((await pins.withhold("k", changed(name, "3"))).tools).toEqual([{ name, accepted: definition("3") }]);
    });

    test("a pending tool that goes away is dropped, and a server can be forgotten", async () => {
      const { pins } = await start();
      await pins.pinFirst(server, []);
      expect((await pins.withhold("k", changed("new", "1"))).tools).toHaveLength(1);
      expect((await pins.withhold("k", new Map())).tools).toEqual([]);
      await pins.update({ ...server, identity: "mail 2" });
      expect((await pins.get("k")).identity).toBe("mail 2");
      expect([await pins.forget("k", "me"), await pins.forget("k", "me"), await pins.get("k")]).toEqual([
        true,
        false,
        undefined,
      ]);
    });
  });

  describe("lineage", () => {
    test("marks are shared between processes and expire, and taint stays", async () => {
      const { lineage, ledger, open, time } = await start();
      const mark = { type: "vouch", source: "prompt", expiresAt: ledger.now() + MINUTE };
      await lineage.put({ session: "a", ...mark, digests: ["x", "x", "y"] });
      await lineage.put({ session: "b", ...mark, type: "seen", digests: ["x"] });
      await lineage.put({ session: "a", ...mark, expiresAt: mark.expiresAt + 5 * MINUTE, digests: ["y"] });
      await lineage.taint("b", "inbox");
      const other = (await open()).lineage;
      await other.taint("b", "later");
      expect((await other.lookup(["a", "b", "c"], ["x", "z"])).marks.map(({ type }) => type).sort()).toEqual([
        "seen",
        "vouch",
      ]);
      expect((await ledger.tenant("stranger").lineage.lookup(["a", "b"], ["x"])).marks).toEqual([]);
      time.ahead = 2 * MINUTE;
      const view = await other.lookup(["a", "b"], ["x", "y"]);
      expect(view).toMatchObject({
        marks: [{ digest: "y", session: "a", source: "prompt" }],
        taints: new Map([["b", "inbox"]]),
      });
    });

    test("overflow loses vouches, never taint, and fails closed for what was written", async () => {
      const { lineage, ledger, time } = await start({ marksPerSession: 10 });
      const put = (type, digests, minutes) =>
        lineage.put({ session: "s", type, source: "t", expiresAt: ledger.now() + minutes * MINUTE, digests });
      await lineage.taint("s", "inbox");
      await put("vouch", ["old"], 1);
      await put("seen", many("s", 50), 2);
      expect((await lineage.lookup(["s"], ["old"])).marks).toHaveLength(1);
      await put("vouch", many("v", 50), 2);
      const view = await lineage.lookup(["s"], ["old", ...many("v", 50)]);
      expect([view.marks.length, view.marks.some(({ digest }) => digest === "old"), view.writtenOverflow]).toEqual([
        10,
        false,
        false,
      ]);
      await put("written", many("w", 11), 2);
      expect((await lineage.lookup(["s"], [])).writtenOverflow).toBe(true);
      time.ahead = 3 * MINUTE;
      expect(await lineage.lookup(["s"], [])).toMatchObject({
        writtenOverflow: false,
        taints: new Map([["s", "inbox"]]),
      });
    });
  });

  test("a named secret is the same for every process", async () => {
    const { ledger, open, tenant } = await start();
    const other = (await open()).ledger;
    const [a, b, c] = await Promise.all([ledger.secret(tenant), other.secret(tenant), other.secret("different")]);
    expect([a.length, a.equals(b), a.equals(c)]).toEqual([32, true, false]);
  });

  test("each change of policy is recorded, and earlier versions can be fetched", async () => {
    const { policies, records } = await start();
    for (const version of ["1", "1", "2", "1"]) await policies.put("file", version, `text ${version}`, "me");
    expect((await records()).map(({ version }) => version)).toEqual(["1", "2", "1"]);
    expect(await policies.list()).toMatchObject([{ version: "1", by: "me", origin: "file" }, { version: "2" }]);
    expect([await policies.text("2"), await policies.text("3")]).toEqual(["text 2", undefined]);
  });
}
