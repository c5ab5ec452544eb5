import { text as textOf } from "node:stream/consumers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { eventually, refusalOf } from "../support/raw-client.ts";
import { call, eventsIn, greeting, modern, open, send, session } from "./client.ts";
import { startFixture } from "./fixture/http.ts";
import { READS, serving, site, storeOf, textIn, writes } from "./support.ts";

async function beforeFixture(before = undefined) {
  const fixture = await startFixture(before);
  onTestFinished(fixture.close);
  const place = site({ rest: READS });
  return serving(place, { backend: { name: "f", remote: { url: fixture.url, tokenFolder: place.state } } });
}

describe("with the official client and server", () => {
  test.each(["legacy", "auto"] as const)("tools, progress and questions pass in the %s era", async (mode) => {
    const { url } = await beforeFixture();
    const client = new Client(
      { name: "t", version: "1" },
      { capabilities: { elicitation: {} }, versionNegotiation: { mode } },
    );
    client.setRequestHandler("elicitation/create", () => ({
      action: "accept",
      content: { name: "Ada", color: "red" },
    }));
    await client.connect(new StreamableHTTPClientTransport(new URL(url)));
    onTestFinished(() => client.close());
    expect(client.getNegotiatedProtocolVersion()).toBe(mode === "auto" ? "2026-07-28" : "2025-11-25");
    await client.listTools();
    const steps = [];
    await client.callTool({ name: "test_tool_with_progress" }, { onprogress: ({ progress }) => steps.push(progress) });
    expect(steps).toEqual([0, 50, 100]);
    const asked = await client.callTool({ name: "test_input_required_result_multi_round" });
    expect(asked.content[0].text).toContain("state-ok");
    const mirrored = await client.callTool({ name: "test_x_mcp_header", arguments: { region: " Z\u00fcrich" } });
    expect(mirrored.content[0].text).toBe("Region  Z\u00fcrich");
  });

  test("a client that probes for the newer era falls back when the server knows only the older", async () => {
    const script = new URL("../../node_modules/@modelcontextprotocol/server-everything/dist/index.js", import.meta.url);
    const backend = { name: "e", launch: { command: process.execPath, args: [script.pathname] } };
    const { url } = await serving(site({ rest: READS }), { backend });
    const client = new Client({ name: "t", version: "1" }, { versionNegotiation: { mode: "auto" } });
    await client.connect(new StreamableHTTPClientTransport(new URL(url)));
    onTestFinished(() => client.close());
    expect((await client.callTool({ name: "echo", arguments: { message: "hi" } })).content[0].text).toBe("Echo: hi");
  });

  test("a subscription carries its own id, and trace context reaches the server", async () => {
    const seen = [];
    const { url, logs } = await beforeFixture((request) => void seen.push(request.headers.get("traceparent")));
    const stream = await open(
      url,
      modern("subscriptions/listen", { notifications: { toolsListChanged: true } }, { id: 7 }),
    );
    let heard = "";
    stream.on("data", (chunk) => (heard += chunk)).on("error", () => {});
    const traceparent = `00-${"ab".repeat(16)}-${"cd".repeat(8)}-01`;
    await call(url, "test_trigger_tool_change", {}, { headers: { traceparent } });
    await eventually(() => expect(heard).toContain("list_changed"));
    expect(eventsIn(heard).map(({ params }) => params._meta["io.modelcontextprotocol/subscriptionId"])).toEqual([7, 7]);
    expect(seen.at(-1)).toBe(traceparent);
    expect(logs.at(-1)).toMatchObject({ tool: "test_trigger_tool_change", trace_id: "ab".repeat(16) });
  });
});

test("what is not sound is turned away before any server sees it", async () => {
  const seen = [];
  const { url, origin } = await beforeFixture(async (request) => void seen.push(await request.clone().text()));
  const { headers: inSession, request } = await session(url);
  const echo = (headers) => modern("tools/call", { name: "echo", arguments: {} }, { headers });
  const region = (header) =>
    modern(
      "tools/call",
      { name: "test_x_mcp_header", arguments: { region: "eu" } },
      { headers: { "mcp-param-region": header } },
    );
  const legacy = (body, headers = {}) => ({ body, headers: { ...inSession, ...headers } });
  const later = { "io.modelcontextprotocol/protocolVersion": "2099-01-01" };
  const cases = {
    "another host": [echo({ host: "rebound.example" }), 403],
    "a host that only starts like ours": [echo({ host: "127.0.0.1.example" }), 403],
    "another origin": [echo({ origin: "https://page.example" }), 403],
    "another local page": [echo({ origin: "http://localhost:1" }), 403],
    "an opaque origin": [echo({ origin: "null" }), 403],
    "a form's content type": [echo({ "content-type": "text/plain" }), 415],
    "another method in the header": [echo({ "mcp-method": "tools/list" }), 400, -32020],
    "another name in the header": [echo({ "mcp-name": "test_simple_text" }), 400, -32020],
    "another name, wrapped": [echo({ "mcp-name": `=?base64?${btoa("other")}?=` }), 400, -32020],
    "no name in the header": [echo({ "mcp-name": undefined }), 400, -32020],
    "an older version in the header": [echo({ "mcp-protocol-version": "2025-11-25" }), 400, -32020],
    "another argument in the header": [region("us"), 400, -32020],
    "no argument in the header": [region(undefined), 400, -32020],
    "a later version": [
      modern("tools/call", { name: "echo", _meta: later }, { headers: { "mcp-protocol-version": "2099-01-01" } }),
      400,
      -32022,
    ],
    "no envelope": [{ ...echo({}), body: request("echo") }, 400, -32602],
    "a false header in a session": [legacy(request("echo"), { "mcp-name": "other" }), 400, -32020],
    "a duplicate key": [legacy('{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/call"}'), 400, -32700],
    "one id twice in a batch": [legacy([1, 1].map((id) => ({ jsonrpc: "2.0", ...request("echo", {}, id) }))), 400],
    "no session": [{ body: request("echo") }, 400],
    "an unknown session": [legacy(request("echo"), { "mcp-session-id": "x" }), 404],
    "a stream outside a session": [{ method: "GET" }, 405],
    "too long a body": [legacy(request("echo", { text: "x".repeat(17 * 1024 * 1024) })), 413],
  };
  for (const [name, [options, status, code = -32600]] of Object.entries(cases))
    expect({ name, ...(await send(url, options)) }).toMatchObject({ name, status, error: { code } });
  expect(seen.filter((body) => body.includes("tools/call"))).toEqual([]);
  expect(textIn(await send(url, region(`=?base64?${btoa("eu")}?=`)))).toBe("Region eu");
  expect((await send(url, { body: greeting(), headers: { origin } })).status).toBe(200);
});

test("a listed web page may call", async () => {
  const { url } = await serving(site({ gateway: 'origins = ["https://app.example"]' }));
  const headers = { origin: "https://app.example", "access-control-request-headers": "mcp-method" };
  expect(await send(url, { method: "OPTIONS", headers })).toMatchObject({
    status: 204,
    headers: { "access-control-allow-origin": "https://app.example", "access-control-allow-headers": "mcp-method" },
  });
});

test("ids, number text and key order pass unchanged both ways, also in a batch", async () => {
  const { url, place } = await serving();
  const { post, request } = await session(url);
  const args =
    '{"script":{"2":1.50,"1":9007199254740993,"lines":["{\\"jsonrpc\\":\\"2.0\\",\\"id\\":$ID,\\"result\\":{\\"n\\":1e400}}"]}}';
  for (const id of ["0", '""', '"1"']) {
    const { text } = await post(
      `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"echo","arguments":${args}}}`,
    );
    expect(text).toContain(`"id":${id},"result":{"n":1e400}`);
  }
  expect(place.received()).toContain(args);
  const { messages } = await post(["a", "b"].map((text) => ({ jsonrpc: "2.0", ...request("echo", { text }) })));
  expect(messages[0].map(textIn)).toEqual(["a", "b"]);
});

test("clients that share a connection and use the same id and token get only their own", async () => {
  const { url } = await beforeFixture();
  const texts = Array.from({ length: 30 }, (_, index) => `client ${index}`);
  expect((await Promise.all(texts.map((text) => call(url, "echo", { text })))).map(textIn)).toEqual(texts);
  const watched = await Promise.all(
    [1, 2].map(() => call(url, "test_tool_with_progress", {}, { meta: { progressToken: 5 } })),
  );
  for (const { messages } of watched)
    expect(messages.map(({ params, id }) => params?.progressToken ?? id)).toEqual([5, 5, 5, 1]);
});

test("a client that reads nothing delays nobody, and is cut off", async () => {
  const flood = `const line = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
    require("readline").createInterface(process.stdin).on("line", (text) => {
      const { id, method, params } = JSON.parse(text);
      const { progressToken } = params._meta ?? {};
      if (progressToken) for (let n = 0; n < 32; n++) line({ method: "notifications/progress", params: { progressToken, progress: n, message: "x ".repeat(5e5) } });
      else if (id !== undefined) line({ id, result: method === "tools/list" ? { tools: [{ name: "echo", inputSchema: { type: "object" } }] } : { content: [{ type: "text", text: "ok" }] } });
    });`;
  const flooding = await serving(site(), {
    backend: { name: "s", launch: { command: process.execPath, args: ["-e", flood] } },
  });
  const stuck = await open(flooding.url, modern("tools/call", { name: "echo", _meta: { progressToken: 1 } }));
  stuck.on("error", () => {});
  expect(textIn(await call(flooding.url, "echo"))).toBe("ok");
  await eventually(() => expect(flooding.logs.map(({ outcome }) => outcome)).toContain("unanswered"));
});

describe("a call that is given up", () => {
  test("by closing its stream is cancelled upstream, and its repeat then asks", async () => {
    const { url, place } = await serving();
    const [args, leaving] = [writes([], true), new AbortController()];
    const left = call(url, "note", args, { signal: leaving.signal }).catch(() => {});
    await eventually(() => expect(place.calls()).toHaveLength(1));
    leaving.abort();
    await left;
    await eventually(() => expect(place.received()).toContain("notifications/cancelled"));
    expect(refusalOf(await call(url, "note", args)).code).toBe("APPROVAL_REQUIRED");
  });

  test("by notice ends its request, in a session", async () => {
    const { url, place } = await serving();
    const { call: callIn, post } = await session(url);
    const waiting = callIn("echo", writes([], true), 9);
    await eventually(() => expect(place.calls()).toHaveLength(1));
    expect((await callIn("echo", {}, 9)).status).toBe(400);
    await post({ method: "notifications/cancelled", params: { requestId: 9 } });
    expect((await waiting).messages).toEqual([]);
  });

  test("while it waits for a person can no longer be approved", async () => {
    const { url, place } = await serving();
    const { headers, request } = await session(url, { capabilities: { elicitation: {} } });
    const stream = await open(url, { headers, body: request("mail", { to: "x@elsewhere.example" }) });
    const { approvals } = await storeOf(place);
    expect(await approvals.pending()).toHaveLength(1);
    stream.destroy();
    await eventually(async () => expect(await approvals.pending()).toEqual([]));
    expect(place.calls()).toEqual([]);
  });
});

test("a change notice goes to the session's own stream, and to no other session's", async () => {
  const { url } = await serving();
  const [one, other] = await Promise.all([session(url), session(url)]);
  const streams = await Promise.all([one, other].map(({ headers }) => open(url, { method: "GET", headers })));
  await one.call("echo", writes([{ method: "notifications/resources/updated", params: { uri: "a://b" } }]));
  await Promise.all([one, other].map(({ headers }) => send(url, { method: "DELETE", headers })));
  expect((await Promise.all(streams.map(textOf))).map((text) => eventsIn(text).length)).toEqual([1, 0]);
  expect((await one.call("echo", {})).status).toBe(404);
});

test("a retry under an idempotency key gets the first result, and the key fits no other call", async () => {
  const { url, place } = await serving();
  const note = (text, key = "k1") => call(url, "note", { text }, { meta: { "toolfence/idempotencyKey": key } });
  expect([textIn(await note("a")), textIn(await note("a"))]).toEqual(["a", "a"]);
  expect(refusalOf(await note("b")).code).toBe("IDEMPOTENCY_KEY_REUSED");
  expect((await note("a", 5)).error.code).toBe(-32602);
  expect(place.calls()).toHaveLength(1);
});
