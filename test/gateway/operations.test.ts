import { describe, expect, onTestFinished, test, vi } from "vitest";
import { listenAddress } from "../../src/doors/gateway/address.ts";
import { RateLimit } from "../../src/doors/gateway/rate-limit.ts";
import { Pins } from "../../src/ledger/stores/pins.ts";
import { CONFIG, eventually, refusalOf } from "../support/raw-client.ts";
import { call, greeting, open, send, session } from "./client.ts";
import { listenOnLoopback, startFixture } from "./fixture/http.ts";
import { spawnGateway } from "./process.ts";
import { isRunning, READS, serving, site, storeOf, textIn, writes } from "./support.ts";

const get = (url, headers = {}) => send(url, { method: "GET", headers });
const pidsIn = async ({ call: callIn }) => (await callIn("echo", { script: { spawn: true } })).result.pids;

describe("--listen", () => {
  const auth = { issuer: "https://id.example" };
  test.each([
    ["8080", {}, "127.0.0.1"],
    [":8080", {}, "127.0.0.1"],
    ["LocalHost:8080", {}, "127.0.0.1"],
    ["[::1]:8080", {}, "::1"],
    ["0.0.0.0:8080", { auth, url: "https://gw.example" }, "0.0.0.0"],
  ])("%s binds to its host", (written, table, host) =>
    expect(listenAddress(written, table)).toEqual({ host, port: 8080 }),
  );

  test.each([
    ["0.0.0.0:8080", {}, "[gateway.auth]"],
    ["[::]:8080", {}, "[gateway.auth]"],
    ["0:8080", {}, "[gateway.auth]"],
    ["127.example:8080", {}, "[gateway.auth]"],
    ["8080", { url: "https://gw.example" }, "[gateway.auth]"],
    ["8080", { hosts: ["gw.example"] }, "[gateway.auth]"],
    ["0.0.0.0:8080", { auth }, "gateway.url"],
    ["70000", {}, "HOST:PORT"],
    ["localhost", {}, "HOST:PORT"],
  ])("%s with %j is refused", (written, table, message) =>
    expect(() => listenAddress(written, table)).toThrow(message),
  );
});

test.each([
  ['[gateway.upstreams.t]\nurl = "http://127.0.0.1/"\ncommand = ["x"]', "either a command or a url"],
  ['[gateway.upstreams.t]\nurl = "http://127.0.0.1/"\nheaders = { Key = "${TF_UNSET}" }', "TF_UNSET, which is not set"],
  ['[gateway.upstreams.t]\ncommand = ["x"]\ngroups = ["a"]', "need [gateway.auth]"],
  ['[gateway.auth]\nissuer = "http://id.example"', "must be an https URL"],
])("a gateway does not start with %j", (rest, message) => expect(serving(site({ rest }))).rejects.toThrow(message));

test("each upstream has its own path and sessions, and gets only its own secrets", async () => {
  const keys = [];
  const fixture = await startFixture((request) => void keys.push(request.headers.get("x-key")));
  onTestFinished(fixture.close);
  const everything = new URL(
    "../../node_modules/@modelcontextprotocol/server-everything/dist/index.js",
    import.meta.url,
  );
  const place = site({
    rest: `[gateway.upstreams.far]\nurl = "${fixture.url}"\nheaders = { X-Key = "\${FAR}" }
[gateway.upstreams.near]\ncommand = ${JSON.stringify([process.execPath, everything.pathname])}\nenv = { OWN = "\${NEAR}" }
[gateway.upstreams.gone]\ncommand = ["no-such-program"]\n${READS}`,
  });
  vi.stubEnv("FAR", "for-far").stubEnv("NEAR", "for-near");
  const { origin, url, logs } = await serving(place);
  const [far, near] = await Promise.all(["far", "near"].map((name) => session(`${origin}/mcp/${name}`)));
  expect(textIn(await far.call("echo", { text: "hi" }))).toBe("hi");
  expect(new Set(keys)).toEqual(new Set(["for-far"]));
  const env = JSON.parse(textIn(await near.call("get-env", {})));
  expect([env.OWN, env.FAR, env.TOOLFENCE_HOME]).toEqual(["for-near", undefined, undefined]);
  expect((await send(url, { headers: far.headers, body: far.request("echo") })).status).toBe(404);
  expect((await send(`${origin}/mcp/gone`, { body: greeting() })).status).toBe(503);
  expect(logs.find(({ level }) => level === "error").msg).toContain("no-such-program");
});

describe("sessions", () => {
  test("one that is idle ends with all its processes, unless its stream is open", async () => {
    const { url } = await serving(site({ gateway: "idle_seconds = 1" }));
    const listening = await session(url);
    await open(url, { method: "GET", headers: listening.headers });
    const pids = await pidsIn(await session(url));
    await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
    expect(textIn(await listening.call("echo", {}))).toBe("ok");
  });

  test("at the limit an unused one gives way, and one in use does not", async () => {
    const { url } = await serving(site({ gateway: "max_sessions = 1" }));
    const first = await session(url);
    const second = await session(url);
    expect((await first.call("echo", {})).status).toBe(404);
    await open(url, { method: "GET", headers: second.headers });
    expect(await send(url, { body: greeting() })).toMatchObject({ status: 503, headers: { "retry-after": "5" } });
  });

  test("a server that dies fails its call, and the next request starts another", async () => {
    const { url } = await serving();
    expect((await call(url, "echo", { script: { exit: 3 } })).error.message).toContain("exited with status 3");
    expect(textIn(await call(url, "echo"))).toBe("ok");
  });
});

test("an allowance is spent at once, earned back evenly, and belongs to one subject", () => {
  const limit = new RateLimit(7);
  for (let count = 0; count < 7; count++) limit.take("a", 1, 1000);
  expect(() => limit.take("a", 1, 1000)).toThrow("more than 7");
  limit.take("b", 7, 1000);
  limit.take("a", 1, 10_000);
  expect(() => limit.take("a", 1, 10_000)).toThrow(expect.objectContaining({ headers: { "retry-after": "9" } }));
});

test("metrics and logs count calls by fence, and hold no argument", async () => {
  const { url, origin, logs } = await serving();
  await call(url, "echo", { text: "private words" });
  await call(url, "echo", { undeclared: "private words" });
  await call(url, "mail", { to: "x@elsewhere.example" });
  const { text } = await get(`${origin}/metrics`);
  for (const labels of [
    'fence="",outcome="ok"',
    'fence="argument",outcome="refused"',
    'fence="approval",outcome="held"',
  ])
    expect(text).toContain(`toolfence_calls_total{upstream="s",${labels}} 1`);
  expect(text).toMatch(/^toolfence_sessions 1$.*^toolfence_ledger_up 1$/ms);
  expect(logs.filter(({ msg }) => msg === "request").map(({ outcome }) => outcome)).toEqual(["ok", "refused", "held"]);
  expect(text + JSON.stringify(logs)).not.toContain("private");
  expect((await get(`${origin}/metrics`, { host: "rebound.example" })).status).toBe(403);
  expect((await get(`${origin}/readyz`, { host: "10.1.2.3:8080" })).status).toBe(200);
});

test("on one person's gateway, a known secret that a server prints is masked in the log", async () => {
  const [place, key] = [site(), crypto.randomUUID().replaceAll("-", "Q")];
  const server = place.write(
    "loud.mjs",
    `console.error("using ${key}"); await import(${JSON.stringify(place.server[1])});`,
  );
  vi.stubEnv("WIKI_TOKEN", key);
  const launch = { command: process.execPath, args: [server, ...place.server.slice(2)] };
  const { url, logs } = await serving(place, { backend: { name: "s", launch } });
  await session(url);
  await eventually(() => expect(logs.map(({ line }) => line)).toContain("using [masked by Toolfence: WIKI_TOKEN]"));
});

test("a task that its server leaves unfinished is recorded as unknown, though the gateway runs on", async () => {
  const { url, place } = await serving();
  const client = await session(url);
  await client.call("note", { script: { result: { task: { taskId: "t" } } } });
  await send(url, { method: "DELETE", headers: client.headers });
  await eventually(() => expect(place.records().at(-1)).toMatchObject({ type: "outcome", outcome: "unknown" }));
});

test("a changed policy reaches open sessions, and a faulty one leaves the last good in force", async () => {
  const { url, origin, place, reload, logs } = await serving();
  const open = await session(url);
  const codes = async () =>
    [await open.call("echo", {}), await call(url, "echo")].map((reply) => refusalOf(reply)?.code);
  expect(await codes()).toEqual([undefined, undefined]);
  place.write("team.cedar", "forbid (principal, action, resource);");
  await eventually(() => expect(logs.map(({ msg }) => msg)).toContain("reloaded"));
  expect(await codes()).toEqual(["POLICY_DENIED", "POLICY_DENIED"]);
  place.write("team.cedar", "forbid (principal");
  await reload();
  expect(logs.at(-1).msg).toMatch(/last good version stays.*team\.cedar/);
  expect(await codes()).toEqual(["POLICY_DENIED", "POLICY_DENIED"]);
  expect((await get(`${origin}/metrics`)).text).toContain("toolfence_config_current 0");
  place.write("team.cedar", "");
  await reload();
  expect(await codes()).toEqual([undefined, undefined]);
});

test("a rule for a server that is no upstream is reported at the start", async () => {
  const place = site();
  place.write("a.cedar", 'forbid (principal, action, resource == Server::"payroll");');
  expect((await serving(place)).logs).toContainEqual(
    expect.objectContaining({ msg: expect.stringContaining("payroll") }),
  );
});

test("a listing that met a ledger outage costs no call afterwards", async () => {
  const { post, call } = await session((await serving()).url);
  expect(textIn(await call("echo"))).toBe("ok");
  vi.spyOn(Pins.prototype, "revision").mockRejectedValueOnce(new Error("down"));
  onTestFinished(() => void vi.restoreAllMocks());
  expect((await post({ id: "l", method: "tools/list" })).error.message).toContain("down");
  expect(textIn(await call("echo"))).toBe("ok");
});

test("a drain takes no new call and lets a running one finish", async () => {
  const { url, origin, place, stop } = await serving();
  const { call: callIn, post } = await session(url);
  const running = callIn("note", writes([], true), 4);
  await eventually(() => expect(place.calls()).toHaveLength(1));
  const hurry = new AbortController();
  const stopped = stop(hurry.signal);
  const statuses = [await get(`${origin}/readyz`), await get(`${origin}/healthz`), await callIn("echo", {})];
  expect(statuses.map(({ status }) => status)).toEqual([503, 200, 503]);
  expect((await post({ id: "theirs", result: {} })).status).toBe(202);
  hurry.abort();
  expect((await running).error.message).toContain("the gateway was stopped");
  await stopped;
  expect(await (await storeOf(place)).spends.unknown()).toHaveLength(1);
});

test("on SIGTERM the command answers its running call, forwards its records and leaves with 0", async () => {
  const [arrived, released] = [[], []];
  const fixture = await startFixture(async ({ headers }) => {
    if (headers.get("mcp-method") === "tools/call") await new Promise((resolve) => released.push(resolve));
    return undefined;
  });
  const collector = await listenOnLoopback((request, response) =>
    request.on("data", (chunk) => arrived.push(chunk)).on("end", () => response.end("{}")),
  );
  const place = site({ rest: `[audit.forward]\nendpoint = "${collector.origin}"\n${CONFIG}` });
  const { url, logs, stop } = await spawnGateway(
    ["--config", "toolfence.toml", "--name", "s", "--url", fixture.url],
    place,
  );
  onTestFinished(() => Promise.all([stop("SIGKILL"), fixture.close(), collector.close()]).then(() => {}));
  const running = call(url, "echo", { text: "late" });
  await eventually(() => expect(released).toHaveLength(1));
  const exited = stop();
  await eventually(() => expect(logs.at(-1).msg).toBe("draining"));
  released[0]();
  expect([textIn(await running), await exited]).toEqual(["late", 0]);
  expect(arrived.join("")).toContain("echo");
});
