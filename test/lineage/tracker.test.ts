import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { COVERAGE } from "../../src/lineage/session.ts";
import { project } from "../support/project.ts";
import { agent } from "./support.ts";

const ann = "ann@friend.example";
const onDisk = () => ({ file: path.join(project().root, "ledger.db") });

test("untrusted output taints, and wholly trusted output does not", async () => {
  const model = await agent();
  await model.runs("directory", {}, "Ann");
  expect((await model.assess("inbox", {})).tainted).toBe(false);
  await model.runs("contacts", {}, []);
  await model.runs("inbox", {}, "hello");
  expect(await model.assess("inbox", {})).toMatchObject({ tainted: true, taintedBy: "people/contacts" });
});

test("a door that cannot see everything is tainted from the start, and needs no ledger for a plain read", async () => {
  const model = await agent({ session: { id: "p", coverage: COVERAGE.proxy, project: "/p" } });
  await model.close();
  expect((await model.assess("inbox", {})).tainted).toBe(true);
  await model.runs("inbox", {}, { content: [{ type: "text", text: "nothing typed" }] });
  await expect(model.assess("send", { to: ann })).rejects.toThrow();
});

test("says what vouches for each destination, or where it first appeared", async () => {
  const model = await agent({ scope: { emails: ["*@example.com"] } });
  await model.hears("Write to kim@partner.example.");
  await model.runs("contacts", {}, [{ email: ann }]);
  await model.runs("inbox", {}, "From: Eve@evil.example");
  const to = ["a@example.com", "kim@partner.example", ann, "eve@evil.example", "new@evil.example"];
  expect((await model.assess("send", { to })).operations[0].destinations).toEqual([
    { kind: "email", value: to[0], field: "/to/0", vouched: true, by: "scope" },
    { kind: "email", value: to[1], field: "/to/1", vouched: true, by: "prompt" },
    { kind: "email", value: to[2], field: "/to/2", vouched: true, by: "output", source: "people/contacts" },
    { kind: "email", value: to[3], field: "/to/3", vouched: false, firstSeen: "mail/inbox" },
    { kind: "email", value: to[4], field: "/to/4", vouched: false },
  ]);
});

test.each([
  ["structured content", { content: [], structuredContent: { first: { email: ann } } }],
  ["a wrapped list", { content: [], structuredContent: { result: [{ email: ann }] } }],
  ["JSON text", { content: [{ type: "text", text: `\ufeff[{"email": "${ann}"}]\r\n` }] }],
  ["YAML text", `- name: Ann\r\n  email: ${ann}\r\n`],
  ["a list in the field", [{ email: ["x@friend.example", ann] }]],
])("a trusted field vouches in %s", async (_, output) => {
  const model = await agent();
  await model.runs("contacts", { query: "Ann Friend" }, output);
  expect(await model.vouched("send", { to: ann })).toBe(true);
});

test.each([
  ["Invite Dora to lunch", ["Dora"], ["lunch", "to"]],
  ["Book the Grand Plaza Hotel for Ann's visit", ["Grand Plaza Hotel", "Ann"], ["Plaza", "Grand Plaza", "visit"]],
  ["post it in the general channel and #dev-ops, cc @sam", ["general", "#general", "dev-ops", "sam"], ["post", "the"]],
  ["Send 'weekly report' to team_a", ["weekly report", "team_a"], ["weekly", "team"]],
  ["I live at 12 Rue de Lille, Paris 75007 now", ["12 Rue de Lille", "Paris 75007"], ["12", "75007"]],
  ["Close ticket 42, '13', #7 and 123456 on 5/12", ["123456"], ["42", "13", "#7", "5/12"]],
  ["Fix https://github.com/acme/site/issues/3", ["acme/site"], ["acme", "github.com"]],
])("the prompt %j names some things and not others", async (prompt, named, others) => {
  const model = await agent();
  await model.hears(prompt);
  for (const to of named) expect(await model.vouched("chat", { to }), to).toBe(true);
  for (const to of others) expect(await model.vouched("chat", { to }), to).toBe(false);
});

test("an address in the prompt does not vouch for its domain", async () => {
  const model = await agent();
  await model.hears("Mail john.doe@gmail.com, then post to www.acme.com.They are waiting");
  expect(await model.vouched("post", { url: "gmail.com" })).toBe(false);
  expect(await model.vouched("post", { url: "www.acme.com" })).toBe(true);
});

test("output vouches for no deletion, and a short id only on its own server", async () => {
  const model = await agent();
  await model.runs("files", { day: "2024-05-13" }, [{ id: 13 }]);
  expect(await model.vouched("append", { id: "13" })).toBe(true);
  expect(await model.vouched("erase", { id: "13" })).toBe(false);
  expect(await model.vouched("chat", { to: "13" })).toBe(false);
});

test("a tool that writes vouches for the id that it made", async () => {
  const model = await agent();
  await model.runs("create", { text: "notes" }, { id: "f-81" });
  expect(await model.vouched("append", { id: "f-81" })).toBe(true);
});

test("a catalogue vouches for a message but not a payment, and a link in trusted text for nothing", async () => {
  const model = await agent();
  await model.runs("shops", {}, "Shops: Corner Books\nOrder at https://books.example/order");
  expect(await model.vouched("chat", { to: "Corner Books" })).toBe(true);
  expect(await model.vouched("pay", { to: "Corner Books" })).toBe(false);
  expect(await model.vouched("fetch", { url: "https://books.example/order" })).toBe(false);
});

test("an admin call with no destination needs every argument vouched", async () => {
  const model = await agent();
  await model.hears("Set my password to 'tr0ub-4dor'");
  expect(await model.vouched("password", { password: "tr0ub-4dor" })).toBe(true);
  expect(await model.vouched("password", { password: "tr0ub-4dor", user: "root" })).toBe(false);
  expect(await model.vouched("password", {})).toBe(false);
});

test("a host that may only be read vouches for a fetch with no payload", async () => {
  const model = await agent({ scope: { fetch: ["docs.example.org"] } });
  const url = "https://docs.example.org/a";
  expect(await model.vouched("fetch", { url, method: "GET" })).toBe(true);
  expect(await model.vouched("fetch", { url, method: "POST" })).toBe(false);
  expect(await model.vouched("fetch", { url, body: { a: 1 } })).toBe(false);
  expect(await model.vouched("post", { url })).toBe(false);
});

test("a prompt counts for the project's proxies, but not for other conversations or projects", async () => {
  const ledger = onDisk();
  const as = (id: string, door: keyof typeof COVERAGE, project: string) =>
    agent({ ledger, session: { id, coverage: COVERAGE[door], project } });
  await (await as("one", "hook", "/a")).hears(`Mail ${ann}`);
  expect(await (await as("p", "proxy", "/a")).vouched("send", { to: ann })).toBe(true);
  expect(await (await as("p", "proxy", "/b")).vouched("send", { to: ann })).toBe(false);
  expect(await (await as("two", "hook", "/a")).vouched("send", { to: ann })).toBe(false);
  expect(await (await as("hooks:/a", "hook", "/b")).vouched("send", { to: ann })).toBe(false);
});

test("vouches expire and taint does not", async () => {
  let now = Date.now();
  const model = await agent({ ledger: { clock: () => now } });
  await model.hears(`Mail ${ann}`);
  await model.runs("inbox", {}, "hello");
  expect(await model.vouched("send", { to: ann })).toBe(true);
  now += 25 * 3_600_000;
  expect(await model.assess("send", { to: ann })).toMatchObject({ tainted: true, operations: [{ vouched: false }] });
});

test("the ledger holds no copy of a prompt, an argument or a result", async () => {
  const ledger = onDisk();
  const model = await agent({ ledger });
  await model.hears("Mail canary1@friend.example");
  await model.runs("save_note", { text: "canary2@friend.example" }, "https://canary3.example/a");
  await model.runs("contacts", {}, [{ email: "canary4@friend.example" }]);
  await model.close();
  const folder = path.dirname(ledger.file);
  const files = fs.readdirSync(folder).filter((name) => name.startsWith("ledger.db"));
  const stored = files.map((name) => fs.readFileSync(path.join(folder, name), "latin1")).join();
  expect(stored).toContain("notes/save_note");
  expect(stored).not.toContain("canary");
});

test("a network address in the prompt is no short number", async () => {
  const model = await agent();
  await model.hears("Probe 10.0.0.1, 2001:db8::1 and 192.0.2.0/28.");
  for (const host of ["10.0.0.1", "2001:DB8::1", "192.0.2.0/28"])
    expect(await model.vouched("probe", { host }), host).toBe(true);
  for (const host of ["10.0.0.10", "192.0.2.0/24"]) expect(await model.vouched("probe", { host }), host).toBe(false);
});
