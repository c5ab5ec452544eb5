// What the combined endpoint must route to one upstream among several, or gather from all.
import { text as textOf } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually, scripted } from "../support/raw-client.ts";
import { call, eventsIn, modern, open, send, session } from "./client.ts";
import { listenOnLoopback, startFixture } from "./fixture/http.ts";
import { READS, serving, site, textIn, writes } from "./support.ts";

/** Two scripted servers, `s` and `t`, and the fixture `f`, which alone has resources and prompts. */
async function threeUpstreams() {
  const [t, posted] = [scripted(), []];
  const fixture = await startFixture(async (request) => {
    if (request.method === "POST") posted.push(await request.clone().json());
    return undefined;
  });
  onTestFinished(fixture.close);
  const tables = `[gateway.upstreams.t]\ncommand = ${JSON.stringify(t.server)}\n[gateway.upstreams.f]\nurl = "${fixture.url}"`;
  const { origin, place: s, stop } = await serving(site({ rest: `${tables}\n${READS}` }));
  const postedTo = (method) => posted.filter((message) => message.method === method).map(({ params }) => params);
  return { url: `${origin}/mcp`, s, t, postedTo, stop };
}

/** The messages that have come on a stream so far. */
function watching(stream) {
  let text = "";
  stream.on("data", (chunk) => (text += chunk)).on("error", () => {});
  onTestFinished(() => void stream.destroy());
  return () => eventsIn(text);
}

test("a subscription or a completion goes only to the upstream that has the resource or prompt", async () => {
  const { url, s, t, postedTo } = await threeUpstreams();
  const { post } = await session(url);
  const argument = { name: "id", value: "1" };
  const complete = (ref) => post({ id: 1, method: "completion/complete", params: { ref, argument } });
  const uri = "test://static-text";
  for (const method of ["resources/subscribe", "resources/unsubscribe"]) {
    expect((await post({ id: 1, method, params: { uri } })).result).toEqual({});
    expect(postedTo(method)).toEqual([{ uri }]);
  }
  const template = { type: "ref/resource", uri: "test://template/{id}/data" };
  for (const ref of [{ type: "ref/prompt", name: "f__test_simple_prompt" }, template])
    expect((await complete(ref)).result).toEqual({ completion: { values: [] } });
  expect(postedTo("completion/complete").map(({ ref }) => ref)).toEqual([
    { type: "ref/prompt", name: "test_simple_prompt" },
    template,
  ]);
  expect((await complete({ type: "ref/prompt", name: "test_simple_prompt" })).error.message).toContain("no such");
  expect((await post({ id: 1, method: "resources/subscribe", params: { uri: "hr://x" } })).error.code).toBe(-32602);
  expect(s.received() + t.received()).not.toMatch(/subscribe|completion/);
});

test("in the older era, an upstream's notices reach the session's stream", async () => {
  const { url } = await threeUpstreams();
  const { headers, call } = await session(url);
  const heard = watching(await open(url, { method: "GET", headers }));
  const updated = { method: "notifications/resources/updated", params: { uri: "test://static-text" } };
  await call("t__echo", writes([updated]));
  await eventually(() => expect(heard()).toMatchObject([updated]));
});

test("in the newer era, one stream carries every upstream's changes, and no upstream learns a URI", async () => {
  const { url, s, postedTo } = await threeUpstreams();
  const notifications = { promptsListChanged: true, resourceSubscriptions: ["hr://salaries"] };
  const heard = watching(await open(url, modern("subscriptions/listen", { notifications }, { id: "mine" })));
  await eventually(() => expect(postedTo("subscriptions/listen")).toHaveLength(1));
  const _meta = { "io.modelcontextprotocol/subscriptionId": "mine" };
  await eventually(async () => {
    await call(url, "f__test_trigger_prompt_change");
    expect(heard().slice(0, 2)).toMatchObject([
      { method: "notifications/subscriptions/acknowledged", params: { _meta } },
      { method: "notifications/prompts/list_changed", params: { _meta } },
    ]);
  });
  expect(heard()[0].params.notifications).toEqual({ promptsListChanged: true });
  expect(s.received() + JSON.stringify(postedTo("subscriptions/listen"))).not.toContain("hr:");
});

test("an upstream that is started again is subscribed to again", async () => {
  const { url, t } = await threeUpstreams();
  watching(await open(url, modern("subscriptions/listen", { notifications: { toolsListChanged: true } })));
  const subscriptions = () => t.received().match(/subscriptions\/listen/g);
  await eventually(() => expect(subscriptions()).toHaveLength(1));
  await call(url, "t__echo", { script: { exit: 3 } });
  await eventually(async () => expect(textIn(await call(url, "t__echo"))).toBe("ok"));
  expect(subscriptions()).toHaveLength(2);
});

test("a stdio upstream that dies is started and subscribed to again, while the client only waits", async () => {
  const { url, t } = await threeUpstreams();
  const { post, call } = await session(url);
  const link = { type: "resource_link", uri: "notes://1", name: "n" };
  await call("t__echo", { script: { result: { content: [link] } } });
  await post({ id: "s", method: "resources/subscribe", params: { uri: link.uri } });
  await call("t__echo", { script: { exit: 3 } });
  await eventually(() => expect(t.received().match(/resources\/subscribe/g)).toHaveLength(2));
});

/** The scripted server beside a fixture that does what `trouble.now` says. */
async function withTrouble(now) {
  const trouble = { now };
  const fixture = await startFixture(() => trouble.now?.());
  onTestFinished(fixture.close);
  const { origin } = await serving(site({ rest: `[gateway.upstreams.f]\nurl = "${fixture.url}"\n${READS}` }));
  return { url: `${origin}/mcp`, trouble };
}
const upstreamsIn = ({ result }) => [...new Set(result.tools.map(({ name }) => name.split("__")[0]))];

test("a client is told when an upstream that was left out is back", async () => {
  const { url, trouble } = await withTrouble(() => new Response(null, { status: 503 }));
  const { headers, post } = await session(url);
  const notifications = { toolsListChanged: true };
  const older = watching(await open(url, { method: "GET", headers }));
  const newer = watching(await open(url, modern("subscriptions/listen", { notifications })));
  expect(upstreamsIn(await post({ id: 1, method: "tools/list" }))).toEqual(["s"]);
  expect(upstreamsIn(await send(url, modern("tools/list")))).toEqual(["s"]);
  trouble.now = undefined;
  for (const heard of [older, newer])
    await eventually(() => expect(heard().map(({ method }) => method)).toContain("notifications/tools/list_changed"));
  expect(upstreamsIn(await post({ id: 1, method: "tools/list" }))).toEqual(["s", "f"]);
});

test("a changed policy is announced, though the upstream itself announces nothing", async () => {
  const { url: upstream, close } = await listenOnLoopback(async (request, response) => {
    const { id } = JSON.parse((await textOf(request)) || "{}");
    response.end(JSON.stringify({ jsonrpc: "2.0", id, result: { capabilities: { tools: {} }, tools: [] } }));
  });
  onTestFinished(close);
  const place = site();
  place.write("toolfence.toml", `[gateway.upstreams.f]\nurl = "${upstream}"`);
  const { origin, reload } = await serving(place);
  const { headers, post } = await session(`${origin}/mcp`);
  const heard = watching(await open(`${origin}/mcp`, { method: "GET", headers }));
  await reload();
  const { messages } = await post({ id: 1, method: "tools/list" });
  await eventually(() =>
    expect([...messages, ...heard()].map(({ method }) => method)).toContain("notifications/tools/list_changed"),
  );
});

test("once an upstream has timed out, later clients do not wait out its time limit", async () => {
  const limit = new AbortController();
  const timeout = vi.spyOn(AbortSignal, "timeout");
  onTestFinished(() => timeout.mockRestore());
  const { url } = await withTrouble(() => {
    limit.abort();
    return new Promise(() => {});
  });
  const never = () => new AbortController().signal;
  // The first limit is the scripted server's, and the second the fixture's.
  timeout.mockImplementation(never).mockImplementationOnce(never).mockReturnValueOnce(limit.signal);
  const { post } = await session(url);
  expect(upstreamsIn(await post({ id: 1, method: "tools/list" }))).toEqual(["s"]);
});

test.each(["older", "newer"])(
  "in the %s era, a cancellation reaches only the upstream that has the call",
  async (era) => {
    const { url, s, t, stop } = await threeUpstreams();
    const [legacy, leaving] = [era === "older" && (await session(url)), new AbortController()];
    const hang = { script: { hang: true } };
    const reply = legacy ? legacy.call("t__echo", hang, 7) : call(url, "t__echo", hang, { signal: leaving.signal });
    await eventually(() => expect(t.calls()).toHaveLength(1));
    if (legacy) await legacy.post({ method: "notifications/cancelled", params: { requestId: 7 } });
    else leaving.abort();
    expect((await reply.catch(() => ({}))).result).toBeUndefined();
    await eventually(() => expect(t.received()).toContain("notifications/cancelled"));
    expect(textIn(await (legacy ? legacy.call("s__echo") : call(url, "s__echo")))).toBe("ok");
    expect(s.received()).not.toContain("cancelled");
    await stop();
    expect(s.records()).toContainEqual(expect.objectContaining({ type: "outcome", outcome: "unknown" }));
  },
);

test("two upstreams' tasks with the same id stay apart", async () => {
  const { url, s, t } = await threeUpstreams();
  const task = { resultType: "task", taskId: "1", status: "working" };
  const start = async (tool) => (await call(url, tool, { script: { result: task } })).result.taskId;
  const [first, second] = [await start("s__echo"), await start("t__echo")];
  const get = (taskId) => send(url, modern("tasks/get", { taskId, result: task }, { headers: { "mcp-name": taskId } }));
  expect((await get(second)).result.taskId).toBe(second);
  expect([first === second, s.received().includes("tasks/get"), t.received().includes('"taskId":"1"')]).toEqual([
    false,
    false,
    true,
  ]);
  expect((await get("1")).error.message).toContain("no such task");
});
