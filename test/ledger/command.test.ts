import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { parseTime } from "../../src/cli/command.ts";
import { openLedger } from "../../src/ledger/ledger.ts";
import { command, project } from "../support/project.ts";
import { terminal } from "../support/terminal.ts";
import { authorize, codeOf, DENIED, factsOf, openDatabase, PAY, READ } from "./support.ts";

async function logged() {
  const place = project();
  const file = path.join(place.state, "ledger.db");
  const ledger = await openLedger({ file });
  onTestFinished(() => ledger.close());
  const spend = (tenant, details) =>
    ledger.tenant(tenant).spends.spend(authorize(ledger, tenant), details, { handedOff: details === READ });
  for (const tenant of ["default", "default", "acme"]) await spend(tenant, READ);
  const audit = (line) => place.run(["audit", ...line.split(" ")]);
  const sql = (statement) => void openDatabase(file).exec(statement);
  return { ...place, file, ledger, spend, audit, sql };
}

test("tail and export show every tenant's records, with hostile text made harmless", async () => {
  const { ledger, audit } = await logged();
  const tool = "x\u001b[2J\n\u202e\u009b";
  await ledger.tenant("default").spends.refused({ ...factsOf(authorize(ledger, "default")), tool }, DENIED);
  const [shown, exported] = [audit("tail -n 2").stdout, audit("export").stdout];
  expect(shown.replace(/^\S+/gm, "").split("\n")).toEqual([
    "  ran       [acme] bank/transfer  [read] no result reported",
    "  refused   bank/x\\u{1B}[2J\\n\\u{202E}\\u{9B} A  [pay] policy: POLICY_DENIED",
    "",
  ]);
  expect(exported).toMatch(/^([ -~]+\n){4}$/);
  expect(JSON.parse(exported.trim().split("\n")[3]).tool).toBe(tool);
});

test("tail shows at once an outcome that its writer has not yet put in the log", async () => {
  const { ledger, spend, audit } = await logged();
  const spent = await spend("default", PAY);
  await ledger.tenant("default").spends.finish(spent.value.id, "ok");
  expect(audit("tail -n 1").stdout).toMatch(/^\S+ +ran +bank\/transfer A +\[pay\] ok\n$/);
});

test("a reader that cannot record another's outcome still reads, and does not keep trying", async () => {
  const { ledger, spend, sql, file } = await logged();
  const reader = await openLedger({ file });
  const spent = await spend("default", PAY);
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  await ledger.tenant("default").spends.finish(spent.value.id, "ok");
  const outcomes = async (from) => (await from.tenant("default").audit.query({ type: "outcome" })).records.length;
  sql("CREATE TRIGGER shut BEFORE INSERT ON records BEGIN SELECT RAISE(ABORT, 'shut'); END");
  expect(await outcomes(reader)).toBe(0);
  sql("DROP TRIGGER shut");
  expect(await outcomes(reader)).toBe(0);
  await reader.close();
  expect(await outcomes(ledger)).toBe(1);
});

test("tail --follow shows matching records as they come", async () => {
  const { env, spend } = await logged();
  const child = spawn(process.execPath, [command, "audit", "tail", "-f", "--text", "ACME", "--format", "json"], {
    env,
  });
  onTestFinished(() => void child.kill());
  let output = "";
  child.stdout.on("data", (chunk) => (output += chunk));
  await vi.waitUntil(() => output.includes('"seq":1'), 20_000);
  await spend("default", READ);
  await spend("acme", READ);
  await vi.waitUntil(() => output.includes('"seq":2'), 20_000);
  expect(output.trim().split("\n")).toHaveLength(2);
});

test("tail --follow shows a call again only when it ends badly", async () => {
  const { env, spend, ledger } = await logged();
  const child = spawn(process.execPath, [command, "audit", "tail", "-f", "--text", "PAY"], { env });
  onTestFinished(() => void child.kill());
  let output = "";
  child.stdout.on("data", (chunk) => (output += chunk));
  for (const [shown, outcome] of ["ok", "error"].entries()) {
    const { id } = (await spend("default", PAY)).value;
    await vi.waitUntil(() => output.split("\n").length > shown + 1, 20_000);
    await ledger.tenant("default").spends.finish(id, outcome);
  }
  await vi.waitUntil(() => output.includes("failed"), 20_000);
  expect(output.match(/(?<=\] ).*/g)).toEqual(["no result reported", "no result reported", "failed"]);
});

test.each([
  ["deleted", (file) => fs.rmSync(file)],
  ["replaced by an older copy", (file) => fs.renameSync(`${file}.old`, file)],
])("a ledger that was %s while nothing ran is noticed, until a person acknowledges it", async (_, lose) => {
  const { run, state, cwd, env } = project();
  const file = path.join(state, "ledger.db");
  const change = (policy) =>
    execFileSync(process.execPath, [command, "audit", "revoke", "policy", policy], { env, cwd });
  change("one");
  fs.copyFileSync(file, `${file}.old`);
  change("two");
  for (const side of ["-wal", "-shm"]) expect(fs.existsSync(file + side)).toBe(false);
  lose(file);
  expect(run(["audit", "verify"])).toMatchObject({ status: 1, stdout: expect.stringContaining("records were lost") });
  for (const args of [["sessions"], ["audit", "tail"], ["audit", "export"]])
    expect(run(args).stderr).toContain("records were lost");
  expect(run(["audit", "acknowledge"]).stderr).toMatch(/needs a person/);
  expect(await terminal({ cwd, env }, ["audit", "acknowledge"]).exited).toBe(0);
  expect(run(["audit", "verify"])).toMatchObject({ status: 0, stdout: expect.stringContaining("found to be lost") });
});

test("verify with a signed checkpoint detects truncation, and a forged checkpoint is refused", async () => {
  const { audit, sql, write } = await logged();
  const signed = audit("checkpoint").stdout;
  write("kept.txt", `\ufeff${signed.replaceAll("\n", "\r\n")}\r\n`);
  expect(audit("verify --checkpoints kept.txt").stdout).toMatch(/whole: 3 records in 2 chains/);
  sql("DELETE FROM records WHERE tenant = 'acme'");
  const cut = audit("verify --checkpoints kept.txt");
  expect([cut.status, cut.stdout]).toEqual([
    1,
    expect.stringMatching(/^tenant acme, chain local, record 1: .*cut short/),
  ]);
  const [first, second] = signed.split("\n").map((token) => token.split("."));
  write("forged.txt", [first[0], second[1], first[2]].join("."));
  const forged = audit("verify --checkpoints forged.txt");
  expect([forged.status, forged.stderr]).toEqual([2, expect.stringMatching(/forged.txt:1: .* signature is wrong/)]);
});

test.each([0x21, 0xff])("a log with a byte changed to %i fails to verify, and is not pruned", async (byte) => {
  const { audit, ledger, file, sql } = await logged();
  await ledger.close();
  sql("PRAGMA wal_checkpoint(TRUNCATE)");
  const bytes = fs.readFileSync(file);
  bytes[bytes.lastIndexOf("user-1")] = byte;
  fs.writeFileSync(file, bytes);
  const [verified, pruned] = [audit("verify"), audit("prune --before 0s --tenant default")];
  expect([verified.status, verified.stdout]).toEqual([1, expect.stringMatching(/record 1: the record was changed/)]);
  expect([pruned.status, pruned.stdout]).toEqual([1, expect.stringMatching(/Pruned 0 records/)]);
});

test("prune keeps what the config's collector has not had", async () => {
  const { audit, write } = await logged();
  write("team.toml", '[audit.forward]\nendpoint = "https://collector.example"');
  expect(audit("prune --before 0s --config team.toml").stdout).toMatch(/Pruned 0 .*\n.*collector.example/);
  expect(audit("forward --forget https://collector.example").status).toBe(0);
  expect(audit("prune --before 0s").stdout).toBe("Pruned 1 record.\n");
});

test("only a person reconciles a call or lifts a revocation", async () => {
  const { audit, ledger, spend, cwd, env } = await logged();
  const { id } = (await spend("default", PAY)).value;
  await ledger.tenant("default").spends.finish(id, "unknown");
  expect(audit("unknown").stdout).toMatch(new RegExp(`^${id} .* bank/transfer A`));
  expect(audit(`reconcile ${id} ok`).stderr).toMatch(/needs a person/);
  expect(await terminal({ cwd, env }, ["audit", "reconcile", id, "ok"]).exited).toBe(0);
  expect(await ledger.tenant("default").spends.unknown()).toEqual([]);
  expect(audit("revoke subject user-1").status).toBe(0);
  expect(audit("revoke subject user-1 --lift").stderr).toMatch(/needs a person/);
  expect(codeOf(await spend("default", READ))).toBe("AUTHORIZATION_REVOKED");
});

test("a session is exported and revoked by the id under which it is listed", async () => {
  const { audit, ledger, run } = await logged();
  const context = { session: "project /home/me/app 2027-01-31" };
  const spend = () => ledger.tenant("default").spends.spend(authorize(ledger, "default", { context }), READ);
  await spend();
  const [{ id }] = JSON.parse(run(["sessions", "--format", "json"]).stdout);
  expect(JSON.parse(audit(`export --session ${id}`).stdout)).toMatchObject(context);
  expect(audit(`revoke session ${id.slice(0, 6)}`).stderr).toContain("no call on record");
  expect(audit(`revoke session ${id}`)).toMatchObject({ status: 0, stderr: "" });
  expect(codeOf(await spend())).toBe("AUTHORIZATION_REVOKED");
});

test("forward does not pass for done while records are left", async () => {
  const { audit, ledger, write } = await logged();
  const endpoint = "http://127.0.0.1:9/v1/logs";
  write("team.toml", `[audit.forward]\nendpoint = "${endpoint}"`);
  for (const { forwarding } of ["default", "acme"].map((tenant) => ledger.tenant(tenant)))
    await forwarding.claim(endpoint, await forwarding.progress(endpoint), 600_000);
  expect(audit("forward --config team.toml")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("3 records"),
  });
});

test("times are ages or ISO dates, and nothing is guessed", () => {
  expect(parseTime("2027-01-31")).toBe(Date.UTC(2027, 0, 31));
  expect(parseTime("2027-01-31T10:00+02:00")).toBe(Date.UTC(2027, 0, 31, 8));
  expect((Date.now() - parseTime("2d")) / 3_600_000).toBeCloseTo(48, 1);
  for (const text of ["01/02/2027", "2027-02-30", "2027-13-01", "30", "", "1M"])
    expect(() => parseTime(text)).toThrow(/Give an age/);
});
