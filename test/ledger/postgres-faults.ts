import { spawn } from "node:child_process";
import fs from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { openLedger } from "../../src/ledger/ledger.ts";
import { openPostgres } from "../../src/ledger/sql/postgres.ts";
import { freePort, query } from "../support/postgres.ts";
import { systemProgram } from "../support/programs.ts";
import { PAY, READ, setUp } from "./support.ts";

const pgbouncer = systemProgram("pgbouncer", ["/usr/sbin"]);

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

  const spendsAt = async (url) => {
    const { spend, issue } = await setUp({ options: { url } });
    return spend(issue(), PAY);
  };

  test.each([
    [
      "several hosts",
      ({ down, port, name }) =>
        `postgresql://toolfence@127.0.0.1:${down},127.0.0.1:${port}/${name}?target_session_attrs=read-write`,
    ],
    [
      "hosts as parameters",
      ({ down, port, name }) =>
        `postgres:///?host=127.0.0.1,127.0.0.1&port=${down},${port}&user=toolfence&dbname=${name}`,
    ],
    ["a socket", ({ root, port, name }) => `postgres://toolfence@/${name}?host=${root}&port=${port}`],
    ["an escaped socket", ({ root, port, name }) => `postgres://toolfence@${encodeURIComponent(root)}:${port}/${name}`],
    ["sslmode=prefer", ({ url }) => `${url}?sslmode=prefer`],
    ["sslmode=allow", ({ url }) => `${url}?sslmode=allow`],
  ])("a URL with %s works, as in psql", async (_, urlOf) => {
    const url = await server().database();
    expect(await spendsAt(urlOf({ ...server(), url, name: url.split("/").at(-1), down: await freePort() }))).toBe("ok");
  });

  test("sslmode=require never falls back to plain text", async () => {
    await expect(openLedger({ url: `${await server().database()}?sslmode=verify-full` })).rejects.toThrow(/SSL/);
    await expect(openLedger({ url: `${await server().database()}?sslmode=require` })).rejects.toThrow(
      /SSL.*sslmode=disable/,
    );
  });

  test.skipIf(!pgbouncer)("PgBouncer in session mode works, with the lock timeout set", async () => {
    const { root, port, user } = server();
    const [url, own] = [await server().database(), await freePort()];
    const settings = `[databases]\n* = host=127.0.0.1 port=${port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${own}
      \nunix_socket_dir =\nauth_type = trust\nauth_file = ${root}/users\npool_mode = session\n`;
    fs.writeFileSync(`${root}/users`, '"toolfence" ""\n');
    fs.writeFileSync(`${root}/pooler.ini`, settings);
    const pooler = spawn(pgbouncer, [`${root}/pooler.ini`], { ...user, stdio: "ignore" });
    onTestFinished(() => void pooler.kill("SIGKILL"));
    const pooled = url.replace(`:${port}/`, `:${own}/`);
    await vi.waitFor(() => query(pooled, "SELECT 1"), 20_000);
    expect(await spendsAt(pooled)).toBe("ok");
    const driver = await openPostgres(pooled);
    onTestFinished(() => driver.close());
    expect(await driver.all("SHOW lock_timeout")).toEqual([{ lock_timeout: "5s" }]);
  });

  test("no message holds the URL's password", async () => {
    const password = ["hunter", "2"].join("");
    const address = `127.0.0.1:${await freePort()}`;
    const urls = [
      `postgres://me:${password}@${address}/db`,
      `postgres://${address}/db?password=${password}`,
      `postgres://me:1/${password}@${address}/db`,
      `postgres://me:1?${password}@${address}/db`,
      `postgres://me:1#${password}@${address}/db`,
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
