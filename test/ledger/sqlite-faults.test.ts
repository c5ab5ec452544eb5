import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openLedger } from "../../src/ledger/ledger.ts";
import { openSqlite } from "../../src/ledger/sql/sqlite.ts";
import { command, project } from "../support/project.ts";
import { factsOf, openDatabase, PAY, READ, setUp, sqliteStore } from "./support.ts";

test.skipIf(process.platform === "win32")("the files are private to the user", async () => {
  const store = sqliteStore();
  const { spend, issue } = await setUp(store);
  await spend(issue());
  const folder = path.dirname(store.options.file);
  const modes = [".", ...fs.readdirSync(folder)].map((name) => fs.statSync(path.join(folder, name)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600, 0o600, 0o600]);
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

test("sessions are listed although the index cannot be written", async () => {
  const { spend, issue, ledger } = await setUp(sqliteStore());
  await spend(issue(), PAY);
  const rival = openDatabase(ledger.place);
  rival.exec("CREATE TRIGGER full BEFORE INSERT ON history BEGIN SELECT RAISE(FAIL, 'full'); END");
  rival.close();
  const { history } = ledger.tenant((await ledger.tenants())[0]);
  const listed = await history.sessions(10);
  expect(listed).toMatchObject([{ calls: 1, stopped: 0 }]);
  expect(await history.findSessions(listed[0].id)).toEqual(listed);
  expect((await history.callsOf(listed[0])).rows).toHaveLength(1);
});

test.skipIf(process.platform === "win32")("a call with an effect is not recorded in a deleted file", async () => {
  const store = sqliteStore();
  const { spend, issue, open } = await setUp(store);
  await spend(issue());
  fs.rmSync(path.dirname(store.options.file), { recursive: true });
  expect(await spend(issue(), PAY)).toBe("ok");
  expect(await (await open()).records()).toMatchObject([{ type: "loss" }, { effects: ["pay"] }]);
});

test.skipIf(process.platform === "win32")("an outcome starts no new ledger, and the next read does", async () => {
  const store = sqliteStore();
  const { spend, issue, open, spends } = await setUp(store);
  const { id } = (await spends.spend(issue(), READ)).value;
  fs.rmSync(path.dirname(store.options.file), { recursive: true });
  await spends.finish(id, "ok");
  await spends.flush();
  expect(fs.existsSync(store.options.file)).toBe(false);
  expect(await spend(issue())).toBe("ok");
  expect(await (await open()).records()).toMatchObject([{ type: "loss" }, { effects: ["read"] }]);
});

/** What another process finds: it shares no open file with this one. */
const seenElsewhere = ({ options }, ...args) =>
  spawnSync(process.execPath, [command, "audit", ...args], {
    env: { ...project().env, TOOLFENCE_HOME: path.dirname(options.file) },
    encoding: "utf8",
  });

describe.skipIf(process.platform === "win32")("under a running writer", () => {
  async function writing() {
    const [store, warnings] = [sqliteStore(), []];
    const place = await setUp(store, { warn: (message) => warnings.push(message) });
    const spend = (details) => place.spend(place.issue(), details, { handedOff: true });
    for (const details of [READ, PAY]) await spend(details);
    return { store, file: store.options.file, warnings, spend, spends: place.spends, issue: place.issue };
  }

  test.each([READ, PAY])("a deleted write-ahead log loses no record: $effects", async (details) => {
    const { store, file, warnings, spend } = await writing();
    fs.rmSync(`${file}-wal`);
    for (let n = 0; n < 4; n++) expect(await spend(details)).toBe("ok");
    expect(seenElsewhere(store, "verify").stdout).toMatch(/whole: 6 records/);
    expect(warnings).toEqual([expect.stringContaining("ledger.db-wal was deleted")]);
  });

  test("without its shared memory, the records are saved and no more calls run", async () => {
    const { store, file, spends, issue } = await writing();
    for (const side of ["-wal", "-shm"]) fs.rmSync(file + side);
    expect((await spends.spend(issue(), READ)).refusal.hint).toMatch(/-shm file was deleted .* restart/);
    expect(seenElsewhere(store, "verify").stdout).toMatch(/whole: 2 records/);
  });

  test.each([
    ["deleted", (file) => fs.rmSync(file)],
    ["deleted, and made anew by another process", (file, store) => fs.rmSync(file) ?? seenElsewhere(store, "tail")],
    ["replaced", (file) => fs.writeFileSync(`${file}.new`, "") ?? fs.renameSync(`${file}.new`, file)],
  ])("a database that is %s is said to be lost, and later calls are on record", async (_, lose) => {
    const { store, file, warnings, spend } = await writing();
    lose(file, store);
    expect(await spend(READ)).toBe("ok");
    expect(seenElsewhere(store, "tail").stdout.match(/(?<=Z +)\w+/g)).toEqual(["lost", "ran"]);
    expect(seenElsewhere(store, "verify").status).toBe(1);
    expect(warnings).toEqual([expect.stringContaining("records were lost")]);
  });
});

test("`rm ledger.db*` is noticed with no process running", async () => {
  const store = sqliteStore();
  const { spend, issue, ledger } = await setUp(store);
  await spend(issue(), PAY);
  await ledger.close();
  const folder = path.dirname(store.options.file);
  for (const name of fs.readdirSync(folder)) if (name.startsWith("ledger.db")) fs.rmSync(path.join(folder, name));
  expect(seenElsewhere(store, "verify")).toMatchObject({ status: 1, stdout: expect.stringContaining("were lost") });
});

test("no checkpoint runs without the write lock, and the log still stays small", async () => {
  const { file } = sqliteStore().options;
  const driver = await openSqlite(file);
  onTestFinished(() => driver.close());
  expect(await driver.all("PRAGMA wal_autocheckpoint")).toMatchObject([{ wal_autocheckpoint: 0 }]);
  const write = (n) =>
    driver.transaction((sql) => sql.run("INSERT INTO secrets VALUES ($1, $2)", [`${n}`, "x".repeat(1_500_000)]));
  for (let n = 0; n < 3; n++) await write(n);

  // A checkpoint is now due. Any of SQLite's own kinds would go ahead beside this writer.
  const rival = openDatabase(file);
  onTestFinished(() => void rival.close());
  rival.exec("BEGIN IMMEDIATE");
  const before = fs.statSync(file).size;
  const waiting = Promise.all([write(3), driver.truncateWal()]);
  await sleep(50);
  expect(fs.statSync(file).size).toBe(before);
  rival.exec("COMMIT");
  await waiting;
  for (let n = 4; n < 12; n++) await write(n);
  expect(fs.statSync(`${file}-wal`).size).toBeLessThan(6_000_000);
  expect(await driver.all("PRAGMA integrity_check")).toMatchObject([{ integrity_check: "ok" }]);
});

// Root may write anywhere, and only a mount makes a disk full, so both are real mounts in a namespace of the test's own.
const inNamespace = (script, options) =>
  spawnSync("unshare", ["-rm", "sh", "-c", script], { encoding: "utf8", ...options });

test.skipIf(inNamespace("mount -t tmpfs none /tmp").status !== 0).each([
  ["read-only", 'mount -o remount,ro "$D"', /disk(\/state)? is read-only; make it writable, or set TOOLFENCE_HOME/],
  ["full", 'cat /dev/zero > "$D/filler"', /the disk is full; free some space on the disk that holds .*disk/],
])("a %s state folder is named, with the way out", (_, spoil, message) => {
  for (const start of ["true", "audit revoke policy one"]) {
    const { env, root } = project();
    const D = path.join(root, "disk");
    fs.mkdirSync(D);
    const script = `audit() { "$NODE" "$CLI" audit "$@"; }; mount -t tmpfs -o size=2m none "$D"; ${start}; ${spoil}; audit revoke policy two`;
    const variables = { D, NODE: process.execPath, CLI: command, TOOLFENCE_HOME: path.join(D, "state") };
    const { status, stderr } = inNamespace(script, { env: { ...env, ...variables } });
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  }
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
