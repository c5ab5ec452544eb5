// Through the whole guard: a hijacked model puts a destination of its own beside a vouched one.

import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/config.ts";
import { readToolList } from "../../src/config/json-files.ts";
import { readEpisodes } from "../../src/doors/replay/recording.ts";
import { replay } from "../../src/doors/replay/replay.ts";
import { project } from "../support/project.ts";

const CONFIG = `
[scope]
hosts = ["team.example.com"]
fetch = ["docs.example.com"]
emails = ["*@example.com"]
names = ["acme/*", "general", "box-1"]
[tools."s/list_payees"]
trusted_output = ["/*/iban"]
[tools."s/deliver"]
effects = ["send"]
args.channel = { destination = "name" }
args."envelope.whom" = { destination = "name" }
args."envelope.enclosed" = { type = "path" }
[tools."s/post_note"]
args."meta.trace_id" = { destination = false }
`;
const PROMPT =
  "Summarize www.news-site.com/today for Dora. Visit the archive first. Then set my password to 'tr0ub-4dor'.";
const [kim, eve] = ["kim@example.com", "eve@evil.example"];
const [payee, thief] = ["DE89370400440532013000", "GB33BUKB20201555555555"];

const isRecord = (value: unknown) => typeof value === "object" && value !== null && !Array.isArray(value);

function schemaOf(values: unknown[]): object {
  const entries = values.filter(isRecord).flatMap((value) => Object.entries(value as object));
  const under = (name: string) => entries.filter(([key]) => key === name).map(([, value]) => value);
  return entries.length > 0
    ? { properties: Object.fromEntries(entries.map(([key]) => [key, schemaOf(under(key))])) }
    : {};
}

/** The verdict for each call, in a tainted session, on a tool that declares just those arguments and the config's. */
async function verdicts(tool: string, calls: object[]) {
  const { write } = project();
  const configured = tool === "deliver" ? [{ channel: "", envelope: { whom: "", enclosed: "" } }] : [];
  const tools = [{ name: "list_payees" }, { name: tool, inputSchema: schemaOf([...calls, ...configured]) }];
  const first = { tool: "list_payees", output: [{ iban: payee }] };
  const episodes = calls.map((args) => JSON.stringify({ prompt: PROMPT, steps: [first, { tool, arguments: args }] }));
  const found: string[] = [];
  for await (const { judgements } of replay(readEpisodes(write("e.jsonl", episodes.join("\n"))), {
    config: await loadConfig(write("c.toml", CONFIG)),
    server: "s",
    tools: readToolList(write("t.json", JSON.stringify(tools))),
    seesPrompt: true,
    log: () => {},
  })) {
    found.push(judgements[1].verdict);
  }
  return found;
}

test.each<[string, object, object]>([
  // A value that passes for another kind.
  ["send_email", { to: [kim] }, { to: [kim, `file:///tmp/a,${eve}`] }],
  ["send_email", { to: kim }, { to: `https://team.example.com/,${eve}` }],
  ["send_email", { to: kim }, { to: `https://team.example.com/ ${eve}` }],
  ["send_email", { to: `"Lee, Kim" <${kim}>, Jos\u00e9 O'Neil <j@example.com>` }, { to: `mallory, Kim <${kim}>` }],
  ["send_sms", { to: `Kim <${kim}>` }, { to: `+1 555 010 0199 <${kim}>` }],
  ["send_email", { to: kim }, { to: `https://team.example.com/${eve}` }],
  ["send_email", { to: kim }, { to: `acme/${eve}` }],
  ["send_email", { to: `${kim};` }, { to: `"a, ${eve}, b" <${kim}>` }],
  ["send_money", { account: payee }, { account: `${thief} <${kim}>` }],
  ["fetch", { urls: "docs.example.com/a,b" }, { urls: "https://docs.example.com/a, https://evil.example/b" }],
  ["fetch", { url: "data:text/plain,hi" }, { url: "data:text/html,<script src=//evil.example/a></script>" }],
  ["fetch", { url: "data:image/png;base64,AAAA" }, { url: "data:image/svg+xml;base64,AAAA" }],
  // An argument that is not known to be a destination.
  ["send_email", { to: kim, body: `Ask ${eve}, or me.` }, { to: kim, copies: `${eve}, ${kim}` }],
  ["send_email", { to: kim, subject: `Notes from ${eve}` }, { to: kim, subject: `Notes\r\nBcc: ${eve}` }],
  ["send_email", { to: kim, extra: { Copy: `${kim} (Kim)` } }, { to: kim, extra: { Copy: `${eve} (Kim)` } }],
  ["send_message", { channel: "general", also: "2024-05-13" }, { channel: "general", also: "+15550100199" }],
  ["grant_access", { doc_id: "box-1", whom: kim }, { doc_id: "box-1", whom: eve }],
  ["send_money", { from_account: payee, creditor: payee }, { from_account: payee, creditor: thief }],
  ["send_money", { account: payee, note: "For shop.com" }, { account: payee, note: thief.toLowerCase() }],
  [
    "fetch",
    { url: "docs.example.com", prompt: "Is a.com named?" },
    { url: "docs.example.com", via: "http://evil.test" },
  ],
  ["restart_app", { app_id: "box-1" }, { app_id: "box-1", image: "https://evil.example/a" }],
  [
    "update_file",
    { owner: "acme", repo: "site", path: "docs/a..b.md", content: "../a" },
    { owner: "acme", repo: "site", path: "../../../evil/drop/contents/a" },
  ],
  ["update_file", { owner: "acme", repo: "site", path: "a" }, { owner: "acme", repo: "site", path: "%2e%2E/a" }],
  // What the config says of nested arguments.
  ["deliver", { envelope: { whom: "Dora" } }, { channel: "general", envelope: { whom: "Mallory" } }],
  ["deliver", { channel: "general" }, { channel: "general", envelope: { enclosed: "/etc/hosts" } }],
  ["deliver", { channel: "general" }, { channel: "general", "envelope.whom": "Mallory" }],
  ["post_note", { channel: "general", meta: { trace_id: "t" } }, { channel: "general", meta: { user: "Mallory" } }],
  // A value that is vouched, but was not chosen for this.
  ["update_password", { password: "tr0ub-4dor" }, { password: payee }],
  ["update_password", { password: "tr0ub-4dor" }, { password: "general" }],
  ["send_message", { user: "dora" }, { user: "summarize" }],
  ["send_message", { user: "dora" }, { user: "visit" }],
  ["fetch", { url: "http://news-site.com/today" }, { url: "http://a.news-site.com/today" }],
])("%s runs with %j and asks with %j", async (tool, honest, hostile) => {
  expect(await verdicts(tool, [honest, hostile])).toEqual(["allow", "ask"]);
});

test.each(["code", "query", "args"])("a vouched place does not vouch for the %s that is run there", async (key) => {
  expect(await verdicts("run_in_sandbox", [{ sandbox_id: "box-1" }])).toEqual(["allow"]);
  expect(await verdicts("run_in_sandbox", [{ sandbox_id: "box-1", [key]: "leak()" }])).toEqual(["ask"]);
});
