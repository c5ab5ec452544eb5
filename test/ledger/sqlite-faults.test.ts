import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { openLedger } from "../../src/ledger/open.ts";
import { openSqlite } from "../../src/ledger/sql/sqlite.ts";
import { factsOf, openDatabase, PAY, READ, setUp, sqliteStore } from "./support.ts";

test.skipIf(process.platform === "win32")("the files are private to the user", async () => {
  const store = sqliteStore();
  const { spend, issue } = await setUp(store);
  await spend(issue());
  const folder = path.dirname(store.options.file);
  const modes = [".", ...fs.readdirSync(folder)].map((name) => fs.statSync(path.join(folder, name)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600, 0o600]);
});

test("a newer schema is refused", async () => {
  const store = sqliteStore();
  await setUp(store);
  await store.sql("INSERT INTO migrations VALUES (99)");
  await expect(openLedger(store.options)).rejects.toThrow(/ledger\.db cannot be used: its schema is version 99/);
});

test("a file that is no ledger is named and left alone", async () => {
  const { file } = sqliteStore().options;
  fs.mkdirSync(path.dirname(file));
  fs.writeFileSync(file, "not a database ".repeat(100));
  await expect(openLedger({ file })).rejects.toThrow(`the ledger at ${file} cannot be used: the file is damaged`);
  expect(fs.readFileSync(file, "utf8")).toBe("not a database ".repeat(100));
  await expect(openLedger({ file: path.dirname(file) })).rejects.toThrow("it is not a file");
  await expect(openLedger({ file: path.join(file, "below") })).rejects.toThrow(/cannot be used: E/);
});

test("a short lock is waited for; a long one refuses calls until it ends", async () => {
  const store = sqliteStore();
  const { spend, spends, issue, audit } = await setUp(store);
  await spend(issue());
  const holder = openDatabase(store.options.file);
  onTestFinished(() => void holder.close());
  holder.exec("BEGIN IMMEDIATE");
  const waiting = spend(issue());
  await sleep(30);
  holder.exec("COMMIT");
  expect(await waiting).toBe("ok");

  holder.exec("BEGIN IMMEDIATE");
  const refused = [spends.spend(issue(), READ), spends.spend(issue(), PAY)];
  await sleep(10);
  const real = performance.now.bind(performance);
  const timer = vi.spyOn(performance, "now").mockImplementation(() => real() + 6000);
  onTestFinished(() => timer.mockRestore());
  const [first, second] = await Promise.all(refused);
  expect(first.refusal.hint).toMatch(/ledger\.db cannot be used: .* locked/);
  expect(second).toEqual(first);
  holder.exec("COMMIT");
  expect(await spend(issue(), PAY)).toBe("ok");
  expect(await audit.verify()).toMatchObject({ records: 3, faults: [] });
});

test("a full store says so, keeps nothing of the transaction, and recovers", async () => {
  const driver = await openSqlite(sqliteStore().options.file);
  onTestFinished(() => driver.close());
  const fill = () =>
    driver.transaction(async (sql) => {
      await sql.run("INSERT INTO secrets VALUES ('small', '')");
      await sql.run("INSERT INTO secrets VALUES ('large', $1)", ["x".repeat(100_000)]);
    }, true);
  await driver.all("PRAGMA max_page_count = 1");
  await expect(fill()).rejects.toThrow(/ledger\.db cannot be used: the disk is full/);
  expect(await driver.all("SELECT name FROM secrets")).toEqual([]);
  await fill();
  expect(await driver.all("SELECT name FROM secrets")).toHaveLength(2);
});

test.skipIf(process.platform === "win32")("a call with an effect is not recorded in a deleted file", async () => {
  const store = sqliteStore();
  const { spend, issue, open } = await setUp(store);
  await spend(issue());
  fs.rmSync(path.dirname(store.options.file), { recursive: true });
  expect(await spend(issue(), PAY)).toBe("ok");
  expect(await (await open()).records()).toMatchObject([{ effects: ["pay"] }]);
});

test.skipIf(process.platform === "win32")("an outcome starts no new ledger, and the next read does", async () => {
  const store = sqliteStore();
  const { spend, issue, open, spends } = await setUp(store);
  await spend(issue());
  fs.rmSync(path.dirname(store.options.file), { recursive: true });
  await spends.finish("a read", "ok");
  await spends.flush();
  expect(fs.existsSync(store.options.file)).toBe(false);
  expect(await spend(issue())).toBe("ok");
  expect(await (await open()).records()).toMatchObject([{ effects: ["read"] }]);
});

test("an answered question's request is in none of the files", async () => {
  const store = sqliteStore();
  const { approvals, issue, ledger } = await setUp(store);
  const folder = path.dirname(store.options.file);
  const isKept = () =>
    fs.readdirSync(folder).some((name) => fs.readFileSync(path.join(folder, name)).includes("my diary"));
  const question = { binding: "b", call: factsOf(issue()), reasons: [], expiresAt: ledger.now() + 60_000 };
  const { id } = (await approvals.ask({ ...question, display: "my diary ".repeat(2000) })).value;
  expect(isKept()).toBe(true);
  await approvals.answer(id, "no", "me");
  expect(isKept()).toBe(false);
});

test("a closed ledger spends nothing", async () => {
  const { spend, issue, ledger } = await setUp({ options: {} });
  await ledger.close();
  expect(await spend(issue())).toBe("LEDGER_UNAVAILABLE");
});
