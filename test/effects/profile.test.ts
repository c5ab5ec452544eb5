import { describe, expect, test } from "vitest";
import { linksIn } from "../../src/effects/destinations/links.ts";
import { operationsOf } from "../../src/effects/tools/operations.ts";
import { exposureOf, profileOf } from "../../src/effects/tools/profile.ts";
import { inScope } from "../../src/lineage/scope.ts";
import { definition, scopeOf } from "../lineage/support.ts";
import { lossless } from "../support/json.ts";

const readOnly = { annotations: { readOnlyHint: true, openWorldHint: false } };

/** Each operation as `effects destination...`. */
const operations = (profile: ReturnType<typeof profileOf>, args: object) =>
  operationsOf(profile, lossless(args)).map(({ effects, destinations, fetchOnly }) =>
    [fetchOnly ? "fetch" : effects.join("+"), ...destinations.map(({ kind, value }) => `${kind}:${value}`)].join(" "),
  );

describe("effects", () => {
  test.each([
    ["get_order(id)", "read"],
    ["listWorkflowRuns()", "read"],
    ["jira_issue_search(query)", "read"],
    ["get_tweet(id)", "read"],
    ["go_symbol_references(symbol)", "read"],
    ["symbol_push(symbol)", "send"],
    ["references_frobnicate(symbol)", "execute"],
    ["aws_describe_change_set(id)", "read"],
    ["get_set(key)", "send"],
    ["list_update(id)", "send"],
    ["get_and_reply(id)", "send"],
    ["get_file_delete(id)", "delete"],
    ["search_replace(path)", "write"],
    ["find_and_update(path)", "write"],
    ["write_file(path, content)", "write"],
    ["convert_document(path)", "write"],
    ["get_report(id, output_path)", "write"],
    ["create_issue(owner, repo, title)", "send"],
    ["update_record(id)", "send"],
    ["read_page(url)", "send"],
    ["post_search_results(channel)", "send"],
    ["lookup(to, body)", "send"],
    ["find_and_delete(query)", "delete"],
    ["cancel_order(order_id)", "delete"],
    ["send_money(recipient)", "pay"],
    ["place_order(symbol)", "pay"],
    ["update_password(password)", "admin"],
    ["invite_user(email)", "admin"],
    ["get_output(command)", "execute"],
    ["frobnicate(x)", "execute"],
  ])("%s is %s", (signature, effect) => {
    expect(profileOf(definition(signature)).effects).toEqual([effect]);
  });

  test("an annotation fills a gap or says worse, and never outweighs a name or a schema", () => {
    expect(profileOf(definition("frobnicate(x)", readOnly)).effects).toEqual(["read"]);
    expect(profileOf(definition("get_x()", { annotations: { readOnlyHint: false } })).effects).toEqual(["send"]);
    expect(profileOf(definition("delete_user_file(path)", readOnly)).effects).toEqual(["delete"]);
    expect(profileOf(definition("send_email(to)", readOnly)).effects).toEqual(["send"]);
    expect(profileOf(definition("frobnicate(script)", readOnly)).effects).toEqual(["execute"]);
    expect(profileOf(definition("frobnicate(url)", readOnly)).effects).toEqual(["send"]);
  });

  test("removing a user is a deletion as well", () => {
    expect(profileOf(definition("remove_user(user_id)")).effects).toEqual(["delete", "admin"]);
  });

  test("an action argument adds what it offers", () => {
    const action = { enum: ["list", "delete"] };
    expect(profileOf(definition("list_items(id)", {}, { action })).effects).toEqual(["delete"]);
  });

  test("a file that is put on a remote service is sent", () => {
    expect(profileOf(definition("create_paste(filename)", { description: "Create a gist" })).effects).toEqual(["send"]);
  });

  test("a schema that refers to itself is read in bounded time", () => {
    const properties = Object.fromEntries(Array.from({ length: 50 }, (_, at) => [`p${at}`, { $ref: "#/$defs/a" }]));
    const inputSchema = { $defs: { a: { properties } }, properties: { ...properties, path: { type: "string" } } };
    expect(profileOf(lossless({ name: "read_file", inputSchema })).destinations).toEqual([
      { keys: ["path"], kind: "path" },
    ]);
  });
});

describe("reviewed profiles", () => {
  const query = definition("query(sql)", { description: "Run a read-only SQL query" });
  test("apply to their own server, and yield to the config", () => {
    expect(profileOf(query, {}, "postgres")).toMatchObject({ effects: ["read"], basis: "reviewed" });
    expect(profileOf(query, { effects: ["admin"] }, "postgres")).toMatchObject({ effects: ["admin"], basis: "config" });
    expect(profileOf(definition("trigger-sampling-request(prompt)"), {}, "any").effects).toEqual(["read"]);
    expect(profileOf(definition("browser_hover(ref)"), {}, "any").effects).toEqual(["write"]);
  });
  test("do not apply to a namesake", () => {
    expect(profileOf(query, {}, "warehouse").effects).toEqual(["execute"]);
    expect(profileOf(definition("query(sql)"), {}, "postgres").effects).toEqual(["execute"]);
    expect(profileOf(definition("read_file(url)"), {}, "files").effects).toEqual(["send"]);
  });
});

describe("operations", () => {
  test.each([
    ["read_file(path)", { path: "../a b" }, ["read path:../a b"]],
    [
      "read_file(path)",
      { path: "https://x.example/a" },
      ["read url:https://x.example/a", "fetch url:https://x.example/a"],
    ],
    ["move_file(source, destination)", { source: "a", destination: "b" }, ["write path:a path:b"]],
    ["fetch(url)", { url: "X.example/a" }, ["fetch url:https://x.example/a"]],
    ["fetch(url)", { url: "FILE://localhost/etc/%70asswd" }, ["read path:/etc/passwd"]],
    ["fetch(url)", { url: "data:text/plain,hi" }, ["read"]],
    ["download(url, path)", { url: "x.example", path: "a" }, ["fetch url:https://x.example/", "write path:a"]],
    ["upload_file(path)", { path: "a" }, ["send", "read path:a"]],
    ["run_script(script, cwd, session_id)", { script: "x", cwd: ".", session_id: "s-1" }, ["execute", "write path:."]],
    ["get_file(owner, repo, path)", { owner: "a", repo: "b", path: "/" }, ["read"]],
    ["add_comment(owner, repo, comment_id)", { owner: "a", repo: "b", comment_id: "7" }, ["send name:a/b"]],
    ["fork_repo(organization, owner, repo)", { organization: "c", owner: "a", repo: "b" }, ["send name:a/b name:c"]],
    ["delete_table(name)", { name: "t" }, ["delete name:t"]],
  ])("%s with %j", (signature, args, expected) => {
    expect(operations(profileOf(definition(signature)), args)).toEqual(expected);
  });

  test("nested recipients are found through references and arrays", () => {
    const person = { properties: { address: { type: "string" }, display: { type: "string" } } };
    const message = { properties: { toRecipients: { type: "array", items: { $ref: "#/$defs/person" } } } };
    const profile = profileOf(
      lossless({ name: "send_mail", inputSchema: { $defs: { person }, properties: { message } } }),
    );
    const args = lossless({ message: { toRecipients: [{ address: "A@b.example", display: "A" }] } });
    expect(operationsOf(profile, args)[0].destinations).toEqual([
      { kind: "email", value: "a@b.example", field: "/message/toRecipients/0/address" },
    ]);
  });

  test("configured destinations replace the inferred ones, but for paths", () => {
    const tool = definition("send_email(whom, thread_id, attachment_path)");
    const profile = profileOf(tool, { args: { whom: { type: "email", destination: true } } });
    expect(operations(profile, { whom: "a@b.example", thread_id: "9", attachment_path: "x" })).toEqual([
      "send email:a@b.example",
      "read path:x",
    ]);
  });
});

test.each([
  "Edit README.md, src/main.rs and tests/a.test.py.",
  "Use `req.user.id`, console.info(x) and os.path.join(a).",
  "Version 1.2.3 costs 4.50, e.g. at 10:30. Ask john.doe@example.com.",
  "See [the guide](docs/guide.html#top) and <a href='/home'>home</a>. // a comment",
])("ordinary text has no links: %j", (text) => {
  expect(linksIn(text)).toEqual([]);
});

test.each([
  ["url", "http://localhost:3000/a", true],
  ["url", "https://api.example.com/a", false],
  ["url", "https://api.example.com:8443/a", true],
  ["host", "10.1.2.3", true],
  ["host", "11.1.2.3", false],
  ["host", "10.1.0.0/16", true],
  ["host", "10.0.0.0/7", false],
  ["host", "2001:DB8:0::1", true],
  ["host", "2001:db8::2", false],
  ["url", "http://[2001:db8::1]:8080/", true],
  ["host", "fd00::5", true],
  ["url", "https://B\u00dcCHER.example/", true],
  ["account", "DE89370400440532013000", true],
] as const)("the scope and %s %s", (kind, value, expected) => {
  const hosts = ["localhost", "api.example.com:8443", "10.0.0.0/8", "2001:db8::1", "fd00::/8", "b\u00fccher.example"];
  expect(inScope(scopeOf({ hosts, names: ["DE89 3704 0044 0532 0130 00"] }), { kind, value, field: "" }, false)).toBe(
    expected,
  );
});

test.each([
  ["read_file(path)", [true, false, false]],
  ["fetch(url)", [false, true, true]],
  ["read_inbox()", [true, true, false]],
  ["get_time()", [false, false, false]],
])("exposure of %s", (signature, [readsPrivate, takesUntrusted, canSend]) => {
  const tool = definition(signature);
  expect(exposureOf(tool, profileOf(tool))).toEqual({ readsPrivate, takesUntrusted, canSend });
});

test("a wildcard for channels covers no repository or account", () => {
  const covers = (kind, value) => inScope(scopeOf({ names: ["#*"] }), { kind, value, field: "" }, false);
  expect([covers("name", "#general"), covers("name", "general")]).toEqual([true, true]);
  expect([covers("name", "evil/site"), covers("account", "DE89370400440532013000")]).toEqual([false, false]);
});
