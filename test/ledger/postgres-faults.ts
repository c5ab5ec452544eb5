import { expect, test } from "vitest";
import { openLedger } from "../../src/ledger/open.ts";
import { freePort, query } from "../support/postgres.ts";
import { PAY, READ, setUp } from "./support.ts";

export function postgresFaults(server) {
  test("writers that start together migrate once, and take a chain each", async () => {
    const url = await server().database();
    const ledgers = await Promise.all(Array.from({ length: 6 }, () => openLedger({ url })));
    for (const [n, ledger] of ledgers.entries()) await ledger.tenant("t").policies.put("f", `v${n}`, "", "me");
    expect((await ledgers[0].tenant("t").audit.heads()).map(({ chain }) => chain).join()).toBe("1,2,3,4,5,6");
    await Promise.all(ledgers.map((ledger) => ledger.close()));
    await query(url, "INSERT INTO migrations VALUES (99)");
    await expect(openLedger({ url })).rejects.toThrow(/version 99.*upgrade Toolfence/);
  });

  test("calls are refused while the database is down, and service resumes by itself", async () => {
    const { issue, spend, spends, audit, open, records } = await setUp({ options: { url: await server().database() } });
    const { id } = (await spends.spend(issue(), PAY)).value;
    server().stop();
    try {
      expect([await spend(issue(), READ), await spend(issue(), PAY)]).toEqual([
        "LEDGER_UNAVAILABLE",
        "LEDGER_UNAVAILABLE",
      ]);
      await spends.finish(id, "ok");
    } finally {
      server().start();
    }
    // The newcomer takes the writer number that the restart freed, so the two now share a chain.
    const other = await open();
    const codes = await Promise.all(Array.from({ length: 20 }, (_, n) => (n % 2 ? spend : other.spend)(issue())));
    expect(new Set(codes)).toEqual(new Set(["ok"]));
    expect(await records({ type: "outcome" })).toMatchObject([{ outcome: "ok", spends: [id] }]);
    expect(await audit.verify()).toMatchObject({ records: 22, faults: [], heads: [{ chain: "1" }] });
  });

  test("no message holds the URL's password", async () => {
    const password = ["hunter", "2"].join("");
    const address = `127.0.0.1:${await freePort()}`;
    const urls = [
      `postgres://me:${password}@${address}/db`,
      `postgres://${address}/db?password=${password}`,
      `postgres://me:1/${password}@${address}/db`,
      `mysql://me:${password}@${address}/db`,
      `me:${password} ${address}`,
    ];
    const messages = await Promise.all(urls.map((url) => openLedger({ url }).then(String, ({ message }) => message)));
    expect(messages[0]).toBe(
      `the ledger at postgres://${address}/db cannot be used: the database is not accepting connections`,
    );
    for (const message of messages.slice(2)) expect(message).toMatch(/must look like/);
    expect(messages.join()).not.toContain(password);
  });
}
