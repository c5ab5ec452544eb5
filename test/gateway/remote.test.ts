import fs from "node:fs";
import path from "node:path";
import { Readable } from "node:stream";
import { text as textOf } from "node:stream/consumers";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { discover } from "../../src/discover/discover.ts";
import { openClient } from "../../src/mcp/client.ts";
import { follow } from "../../src/mcp/http/event-stream.ts";
import { connectRemote } from "../../src/mcp/http/upstream.ts";
import { capturable, listOffer } from "../../src/registry/capture.ts";
import { canonical, toJson } from "../../src/text/json.ts";
import { systemProgram } from "../support/programs.ts";
import { project } from "../support/project.ts";
import { eventually, rawClient, refusalOf, scripted } from "../support/raw-client.ts";
import { call, greeting, modern, send, session } from "./client.ts";
import { listenOnLoopback, startFixture } from "./fixture/http.ts";
import { READS, serving, site, textIn } from "./support.ts";

async function kept(starting) {
  const server = await starting;
  onTestFinished(server.close);
  return server;
}
async function clientOf(url, more = {}) {
  return kept(openClient(connectRemote({ url, tokenFolder: project().state, ...more }), () => {}));
}
const echoed = async (client) => canonical(await client.callTool("echo", toJson({ text: "hi" })));
const before = (url, place = site({ rest: READS })) =>
  serving(place, { backend: { name: "s", remote: { url, tokenFolder: place.state } } });

/** A server of the sessionless era whose `note` tool does what `onCall` says. */
const bare = (onCall) =>
  kept(
    listenOnLoopback(async (request, response) => {
      if (request.method !== "POST") return void response.writeHead(405).end();
      const body = await textOf(request);
      const { id, method } = JSON.parse(body);
      if (method === "tools/call") return onCall({ id: JSON.stringify(id), body, response });
      const tools = [{ name: "note", inputSchema: { type: "object" } }];
      response.end(JSON.stringify({ jsonrpc: "2.0", id, result: { tools } }));
    }),
  );

test("a key that the proxy gives a remote server is masked when the server repeats it", async () => {
  const [header, step, query] = ["Hq7LmB2xVt9KcW4rHn8Y", "Zq7LmB2xVt9KcW4rHn8YdP3sJf6G", "Wd3sJf6GQ2nR8vXk5TbC"];
  const server = await bare(({ id, response }) => {
    const content = [{ type: "text", text: `${header} ${step} ${query} notes` }];
    response.end(`{"jsonrpc":"2.0","id":${id},"result":${JSON.stringify({ content })}}`);
  });
  const url = new URL(`/${step}/mcp?api_key=${query}`, server.origin).href;
  const flags = ["--url", url, "--header", `Authorization: Bearer ${header}`, "--header", "X-Team: notes"];
  const client = rawClient(project({ "toolfence.toml": READS }), ["proxy", "--config", "toolfence.toml", ...flags]);
  await client.initialize();
  expect(textIn(await client.call("note", {}))).toMatch(/^(?:\[masked by Toolfence: \w+\] ){3}notes$/);
});

test("the command reaches a remote server with headers from the environment, and ends its session", async () => {
  const seen = [];
  const fixture = await kept(
    startFixture(({ headers }) => void seen.push(`${headers.get("x-a")} ${headers.get("x-b")}`)),
  );
  const place = project({ "toolfence.toml": READS });
  const flags = [
    "--config",
    "toolfence.toml",
    "--url",
    fixture.url,
    "--header",
    "X-A: a ${ONE}",
    "--header-env",
    "X-B=TWO",
  ];
  const client = rawClient({ ...place, env: { ...place.env, ONE: "1", TWO: "2" } }, ["proxy", ...flags]);
  // Not waiting for the handshake, as a script would not.
  const [, reply] = await Promise.all([client.initialize(), client.call("echo", { text: "hi" })]);
  expect([textIn(reply), fixture.sessions.size, await client.close(), fixture.sessions.size]).toEqual(["hi", 1, 0, 0]);
  expect(new Set(seen)).toEqual(new Set(["a 1 2"]));
});

test("capture lists a remote server, also behind the proxy", async () => {
  const fixture = await kept(
    startFixture(({ headers }) => (headers.get("x-key") === "k1" ? undefined : new Response(null, { status: 403 }))),
  );
  const args = ["proxy", "--url", fixture.url, "--header-env", "X-Key=KEY"];
  const mcpServers = {
    plain: { type: "http", url: fixture.url, headers: { "X-Key": "k${ONE}" } },
    wrapped: { command: "toolfence", args, env: { KEY: "k${ONE}" } },
  };
  const { root, surface } = discover({ paths: [project({ ".mcp.json": JSON.stringify({ mcpServers }) }).cwd] });
  vi.stubEnv("ONE", "1");
  onTestFinished(() => void vi.unstubAllEnvs());
  const offers = await Promise.all(surface.servers.map((server) => listOffer(capturable(server, root), 30)));
  expect(offers.map(({ tools }) => canonical(tools).includes("test_simple_text"))).toEqual([true, true]);
});

test("a server that speaks only the older SSE transport is found out", async () => {
  let transport: SSEServerTransport;
  const { url } = await kept(
    listenOnLoopback((request, response) => {
      if (request.url.startsWith("/messages")) return transport.handlePostMessage(request, response);
      if (request.method !== "GET") return response.writeHead(405).end();
      const server = new McpServer({ name: "old", version: "1" });
      server.registerTool("echo", {}, () => ({ content: [{ type: "text", text: "old hi" }] }));
      transport = new SSEServerTransport("/messages", response);
      return server.connect(transport);
    }),
  );
  expect(await echoed(await clientOf(url))).toContain("old hi");
});

test("a redirect is followed within the origin only, so that headers go nowhere else", async () => {
  const elsewhere = await kept(listenOnLoopback(vi.fn()));
  const targets = { "/moved": "/mcp", "/away": elsewhere.url };
  const { origin } = await kept(
    startFixture(({ url }) => {
      const location = targets[new URL(url).pathname];
      return location && new Response(null, { status: 307, headers: { location } });
    }),
  );
  expect(await echoed(await clientOf(`${origin}/moved`))).toContain("hi");
  await expect(clientOf(`${origin}/away?key=private`)).rejects.toThrow(`${origin} points to another origin`);
});

test.each([
  [401, ""],
  [401, "me:private@"],
  [429, ""],
  [502, ""],
  [undefined, ""],
])("a failure (%s, %s) shows no key that is in the URL", async (status, login) => {
  const { origin } = await kept(
    listenOnLoopback((_, response) => (status ? response.writeHead(status).end() : response.destroy())),
  );
  const { url } = await before(`${origin.replace("//", `//${login}`)}/private/mcp?key=private`);
  const { error } = await send(url, { body: greeting() });
  expect(error.message).toContain(origin);
  expect(error.message).not.toContain("private");
});

test("a server that wants a key and offers no sign-in is answered with the flag to use", async () => {
  const { url } = await kept(listenOnLoopback((_, response) => response.writeHead(401).end()));
  await expect(clientOf(url, { signIn: { show: vi.fn() } })).rejects.toThrow("give it a valid key with --header");
});

test("a session that the server has lost is made again, and the call that found out does not run", async () => {
  const fixture = await kept(startFixture());
  const client = await session((await before(fixture.url)).url);
  await client.call("echo", { text: "a" });
  fixture.sessions.clear();
  expect((await client.call("echo", { text: "b" })).error.message).toContain("did not run");
  expect(textIn(await client.call("echo", { text: "b" }))).toBe("b");
  fixture.sessions.clear();
  expect((await client.post({ id: 1, method: "prompts/list" })).result.prompts).not.toEqual([]);
});

test("a server that answers a lost session with 400 gets a new one, and another 400 costs none", async () => {
  const refuse = () => Response.json({ jsonrpc: "2.0", error: { code: -32000, message: "Bad" } }, { status: 400 });
  const fixture = await kept(
    startFixture(async (request) => {
      const id = request.headers.get("mcp-session-id");
      return (id && !fixture.sessions.has(id)) || (await request.clone().text()).includes("bad") ? refuse() : undefined;
    }),
  );
  const client = await session((await before(fixture.url)).url);
  expect((await client.call("echo", { text: "bad" })).error.message).toBe("Bad");
  expect(textIn(await client.call("echo", { text: "a" }))).toBe("a");
  expect(fixture.sessions.size).toBe(1);
  fixture.sessions.clear();
  expect((await client.call("echo", { text: "b" })).error.message).toContain("did not run");
  expect(textIn(await client.call("echo", { text: "b" }))).toBe("b");
});

test("a server that restarts is subscribed to again, while the client only waits", async () => {
  const posted = [];
  const fixture = await kept(startFixture(async (request) => void posted.push(await request.clone().text())));
  const { post } = await session((await before(fixture.url)).url);
  for (const [method, uri] of [
    ["subscribe", "test://a"],
    ["subscribe", "test://b"],
    ["unsubscribe", "test://b"],
  ])
    await post({ id: 1, method: `resources/${method}`, params: { uri } });
  await eventually(() => expect(posted).toContain(""));
  posted.length = 0;
  for (const transport of fixture.sessions.values()) await transport.close();
  fixture.sessions.clear();
  await eventually(() => expect(posted.join().match(/test:..\w/g)).toEqual(["test://a"]));
});

test("a stream that breaks off is taken up at its last event, and the call is not sent again", async () => {
  const outage = [new Response(null, { status: 503 })];
  const [stream, calls] = [(body) => new Response(body, { headers: { "content-type": "text/event-stream" } }), []];
  const { url } = await kept(
    startFixture(async (request) => {
      const answer = JSON.stringify({ jsonrpc: "2.0", id: calls[0], result: { late: true } });
      if (request.headers.get("last-event-id") === "e1") return outage.pop() ?? stream(`\ufeffdata: ${answer}\r\n\r\n`);
      const { id, method } = await request
        .clone()
        .json()
        .catch(() => ({}));
      return method === "tools/call" ? calls.push(id) && stream("id: e1\nretry: 50\ndata: \n\n") : undefined;
    }),
  );
  expect([await echoed(await clientOf(url)), calls.length]).toEqual(['{"late":true}', 1]);
});

test("a stream whose server has died is given up after its attempts", async () => {
  const first = Object.assign(Readable.from([Buffer.from("id: 1\ndata: x\n\n")]), {
    statusCode: 200,
    headers: { "content-type": "text/event-stream" },
  });
  const reopen = vi.fn().mockRejectedValue(new Error("refused"));
  await follow(first, { reopen, attempts: 1, wanted: () => true, onData() {}, signal: new AbortController().signal });
  expect(reopen.mock.calls).toEqual([[{ "last-event-id": "1" }]]);
});

test.each([
  ["a broken connection", (response) => response.destroy(), "APPROVAL_REQUIRED"],
  ["a balancer's 502", (response) => response.writeHead(502).end(), "APPROVAL_REQUIRED"],
  ["a page that is not MCP", (response) => response.end("<html>"), "APPROVAL_REQUIRED"],
  ["a 429", (response) => response.writeHead(429).end(), undefined],
])("after %s, a repeat asks only if the call may have run", async (_, fail, code) => {
  const onCall = vi.fn(({ response }) => fail(response));
  const { url } = await before((await bare(onCall)).url, site());
  expect((await call(url, "note")).error.code).toBe(-32603);
  expect(onCall).toHaveBeenCalledOnce();
  expect(refusalOf(await call(url, "note"))?.code).toBe(code);
});

test("a server's complaint is cleaned where the proxy quotes it", async () => {
  const { url } = await kept(
    listenOnLoopback(async (request, response) => {
      const { id, params } = JSON.parse(await textOf(request));
      const outcome = params.cursor
        ? { error: { code: 1, message: "no\u{e0041}" } }
        : { result: { tools: [], nextCursor: "2" } };
      response.end(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
    }),
  );
  const { error } = await send((await before(url)).url, modern("tools/list"));
  expect(error.message).toMatch(/tools\/list failed: "no"$/);
});

test("number text from a remote server arrives unchanged", async () => {
  const result = '{"content":[],"structuredContent":{"2":9007199254740993,"1":1.10}}';
  const remote = await bare(({ id, response }) => response.end(`{"jsonrpc":"2.0","id":${id},"result":${result}}`));
  expect((await call((await before(remote.url)).url, "note")).text).toContain(result);
});

test.each([
  [{ url: "file:///etc/hosts" }, "must start with http"],
  [{ headers: { "X-A": "one\r\nX-B: two" } }, "holds a line break"],
  [{ headers: { "X A": "one" } }, "only letters"],
  [{ headers: { "Mcp-Session-Id": "one" } }, "set by the protocol"],
])("%j is refused before anything is sent", (remote, message) =>
  expect(() => connectRemote({ url: "http://127.0.0.1/", tokenFolder: "", ...remote })).toThrow(message),
);

test.runIf(systemProgram("bwrap"))(
  "a sandboxed server reaches only what it was given, under the same pins",
  async () => {
    const place = scripted();
    const outside = place.write("../home/canary", "canary");
    const server = place.write(
      "server.mjs",
      `import fs from "node:fs";
    fs.writeFileSync("out/seen", String(fs.existsSync(${JSON.stringify(outside)})));
    await import(${JSON.stringify(place.server[1])});`,
    );
    place.write("out/seen", "");
    const [node, script, offer, log] = place.server;
    const argsWith = (...flags) => [
      "proxy",
      "--config",
      "toolfence.toml",
      "--name",
      "s",
      ...flags,
      "--",
      node,
      server,
      offer,
      log,
    ];
    const flags = ["--sandbox-read", script, "--sandbox-write", "out", "--sandbox-write", log];
    for (const [given, sees] of [
      [[], "true"],
      [flags, "false"],
    ]) {
      const client = rawClient(place, argsWith(...given));
      expect(textIn(await client.call("echo"))).toBe("ok");
      await eventually(() => expect(fs.readFileSync(path.join(place.cwd, "out/seen"), "utf8")).toBe(sees));
      await client.close();
    }

    place.write("out/seen", "never");
    const { status, stderr } = place.run(argsWith("--sandbox"), { env: { ...place.env, PATH: place.tmp } });
    expect([status, fs.readFileSync(path.join(place.cwd, "out/seen"), "utf8")]).toEqual([2, "never"]);
    expect(stderr).toContain("so nothing runs");
  },
);
