import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import Database from "libsql";
import { expect, test } from "vitest";
import { command } from "../support/project.ts";
import { CONFIG, eventually, proxied, rawClient, refusalOf, scripted } from "../support/raw-client.ts";

const running = (pid: number) =>
  /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim());

test("a proxy killed at random moments leaves a whole log that holds every call the server got", async () => {
  const place = scripted({ config: `${CONFIG}\n[tools."s/*e*"]\nargs.text = { audit = true }` });
  for (const [round, delay] of fc.sample(fc.integer({ min: 0, max: 120 }), 6).entries()) {
    const client = await proxied(place);
    await client.call("echo", { text: `${round} first` });
    for (let index = 0; index < 300; index++)
      void client.call(index % 3 ? "echo" : "note", { text: `${round} ${index}` });
    await eventually(() => expect(place.received()).toContain(`"${round} 0"`));
    await sleep(delay);
    client.child.kill("SIGKILL");
    await client.exited;
  }
  await sleep(200);
  expect(place.run(["audit", "verify"]).status).toBe(0);
  const recorded = new Set(
    place
      .records()
      .filter(({ verdict }) => verdict === "allow")
      .map((record) => JSON.parse(record.arguments).text),
  );
  const reached = place.calls().map((params) => params.arguments.text);
  expect(reached.length).toBeGreaterThan(6);
  expect(reached.filter((text) => !recorded.has(text))).toEqual([]);
});

test.each(["end of input", "SIGTERM", "SIGKILL"])("on %s, a server that will not leave is ended", async (how) => {
  const { call, child } = await proxied(scripted({ offer: { stubborn: true } }));
  const [server, grandchild] = (await call("echo", { script: { spawn: true } })).result.pids;
  if (how === "end of input") child.stdin.end();
  else child.kill(how);
  await eventually(() => expect(running(server)).toBe(false));
  // Killed outright, the proxy cannot look for descendants that left the server's process group.
  if (how === "SIGKILL") process.kill(grandchild, "SIGKILL");
  else await eventually(() => expect(running(grandchild)).toBe(false));
});

test("a client that leaves is noticed though the server has stopped reading", async () => {
  const { call, child } = await proxied();
  await call("echo", { script: { stall: true } });
  for (const letter of "abc") void call("echo", { text: letter.repeat(1_000_000) });
  child.stdin.end();
  await eventually(() => expect(child.exitCode).toBe(0));
});

test("a crash fails the open call, records it as unknown, and names the server", async () => {
  const { call, exited, stderr, place } = await proxied();
  expect((await call("note", { script: { exit: 3 } })).error.message).toContain("the server s exited with status 3");
  expect((await exited)[0]).toBe(2);
  expect(stderr()).toBe("toolfence: the server s exited with status 3\n");
  expect(place.records().at(-1)).toMatchObject({ type: "outcome", outcome: "unknown" });
});

test("calls piped in are answered before the proxy leaves", () => {
  const place = scripted();
  const { stdout, status } = place.run(place.proxyArgs, {
    input: '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo"}}',
  });
  expect([status, JSON.parse(stdout).result.content[0].text]).toEqual([0, "ok"]);
});

test("a locked ledger refuses calls by name, and service resumes when it is free", async () => {
  const { call, place, stderr } = await proxied();
  // Their outcomes' batch then waits behind the call that meets the lock.
  await call("note");
  await call("echo");
  const holder = new Database(path.join(place.state, "ledger.db"));
  holder.exec("PRAGMA busy_timeout = 5000; BEGIN IMMEDIATE");
  const refusal = refusalOf(await call("echo", { text: "CANARY" }));
  holder.exec("ROLLBACK");
  holder.close();
  expect(refusal).toMatchObject({ fence: "ledger", hint: expect.stringMatching(/ledger\.db.*locked/) });
  expect((await call("echo")).result.isError).toBeUndefined();
  expect(place.received()).not.toContain("CANARY");
  expect(stderr()).toMatch(/calls are refused.*locked/);
  await eventually(() => expect(place.records().flatMap(({ spends }) => spends ?? [])).toHaveLength(3));
});

test("when the disk takes no more, calls are refused and none runs unrecorded", async () => {
  const place = scripted();
  const calls = Array.from({ length: 150 }, (_, id) =>
    JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name: "echo" } }),
  );
  const limited = ["-c", 'ulimit -f 1000; exec "$@"', "sh", process.execPath, command, ...place.proxyArgs];
  const { stdout } = spawnSync("sh", limited, {
    cwd: place.cwd,
    env: place.env,
    input: calls.join("\n"),
    encoding: "utf8",
  });
  expect(stdout).toMatch(/"fence":"ledger".*ledger\.db/);
  expect(place.run(["audit", "verify"]).status).toBe(0);
  expect(place.records().filter(({ verdict }) => verdict === "allow").length).toBeGreaterThanOrEqual(
    place.calls().length,
  );
});

test("what cannot start says why in one line, and starts nothing", () => {
  const place = scripted({ config: "[scope]\nhost = []" });
  const failure = (args: string[]) => {
    const { status, stdout, stderr } = place.run(args);
    expect([status, stdout]).toEqual([2, ""]);
    return stderr;
  };
  expect(failure(place.proxyArgs)).toBe(
    `toolfence: ${place.cwd}/toolfence.toml:2: scope.host: unknown key; did you mean "hosts"?\n`,
  );
  place.write("toolfence.toml", "");
  expect(failure(["proxy", "--config", "toolfence.toml", "--", "no-such-server"])).toMatch(
    /^toolfence: cannot start "no-such-server": there is no such command.*\n$/,
  );
  const token = ["ghp", "Zx81Lq0aVb7Nc2Md9Ke4Jf6Hg3Pi5Ro8StUw"].join("_");
  expect(failure(["proxy", "--config", "toolfence.toml", "--", `node server.js ${token}`])).toMatch(
    /"node server\.js \[redacted .*separate words/,
  );
  fs.writeFileSync(path.join(place.state, "ledger.db"), "not a database, though long enough to be looked at as one");
  expect(failure(place.proxyArgs)).toMatch(/^toolfence: .*ledger\.db.*\n$/);
  expect(place.received()).toBe("");
});

test("a project's own config is passed over, and mentioned", async () => {
  const place = scripted({ config: 'mode = "observe"' });
  const client = rawClient(place, ["proxy", "--", ...place.server]);
  expect(refusalOf(await client.call("pay", { account: "a" })).code).toBe("APPROVAL_REQUIRED");
  expect(client.stderr()).toContain("toolfence.toml is not used");
});

test("a secret in arguments, results or the server's own output reaches no log and no ledger", async () => {
  const secret = ["ghp", "Zx81Lq0aVb7Nc2Md9Ke4Jf6Hg3Pi5Ro8StUw"].join("_");
  const { call, close, stderr, lines, place } = await proxied(
    scripted({ config: `scope.emails = ["*@x.example"]\n${CONFIG}` }),
  );
  expect(refusalOf(await call("mail", { to: "r@x.example", text: `key: ${secret}` })).code).toBe("POLICY_DENIED");
  await call("pay", { account: secret, text: secret });
  await call("echo", { [secret]: 1 });
  await call(secret);
  expect(lines.join()).not.toContain(secret);
  await call("note", { text: secret, script: { lines: [`token ${secret}`] } });
  await close();
  const stored = fs
    .readdirSync(place.state, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile());
  expect(
    [stderr(), ...stored.map((entry) => fs.readFileSync(path.join(entry.parentPath, entry.name), "latin1"))].join(),
  ).not.toContain(secret.slice(8));
});
