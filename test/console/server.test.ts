import { describe, expect, onTestFinished, test, vi } from "vitest";
import { apiRoutes } from "../../src/console/api.ts";
import { gatewayConsole } from "../../src/console/gateway.ts";
import { countRefusals } from "../../src/console/refusals.ts";
import { DENIED, factsOf, MINUTE, setUp } from "../ledger/support.ts";
import { project } from "../support/project.ts";
import { terminal } from "../support/terminal.ts";
import { ask, definition, laptop, request, SERVER } from "./support.ts";

describe("signing in at a terminal", () => {
  test("the command shows no code to a pipe", () => {
    expect(project().run(["console"])).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(/needs a person/),
    });
  });

  test("the command signs in whoever reads its terminal, and ends on Ctrl-C", async () => {
    const { waitFor, screen, type, exited } = terminal(project(), ["console"]);
    await waitFor("with the code");
    await vi.waitUntil(() => /code +\S{9}/.test(screen()));
    const [url, code] = [/http\S+/.exec(screen())[0], /code +(\S{9})/.exec(screen())[1]];
    const headers = { origin: new URL(url).origin, "content-type": "application/json" };
    expect((await request(`${url}login`, { headers, body: JSON.stringify(code) })).status).toBe(200);
    expect((await request(url)).headers["content-security-policy"]).toMatch(
      /default-src 'none'.*frame-ancestors 'none'/,
    );
    await waitFor("The next code");
    type("\u0003");
    expect(await exited).toBe(0);
  });

  test("a code works once, however it is typed, and guesses are slowed", async () => {
    const { call, codes } = await laptop();
    const [code] = codes;
    expect((await call("login", "", ` ${code.toLowerCase().replace("-", " ")}`)).status).toBe(200);
    vi.useFakeTimers({ toFake: ["performance"] });
    onTestFinished(() => void vi.useRealTimers());
    expect((await call("login", "", code)).status).toBe(403);
    expect((await call("login", "", codes[1])).status).toBe(429);
    vi.advanceTimersByTime(1000);
    expect((await call("login", "", codes[1])).status).toBe(200);
  });

  test("no route answers without a token, and the token that a browser stores changes nothing", async () => {
    const { call, signIn, ledger, codes } = await laptop();
    const { read } = await signIn();
    for (const route of Object.keys(apiRoutes(ledger))) {
      const [method, path] = route.split(" ");
      for (const token of method === "POST" ? ["", codes[1], read] : ["", codes[1]])
        expect([route, (await call(path, token, method === "POST" ? {} : undefined)).status]).toEqual([route, 401]);
    }
    expect((await call("api/waiting", read)).status).toBe(200);
  });

  test("signing out ends both tokens", async () => {
    const { call, signIn } = await laptop();
    const { read, act } = await signIn();
    await call("logout", read, null);
    expect([(await call("api/waiting", read)).status, (await call("api/waiting", act)).status]).toEqual([401, 401]);
  });
});

test.each([
  ["a rebound name", { host: "evil.example", origin: "http://evil.example" }],
  ["another site", { origin: "https://evil.example" }],
  ["another port of this machine", { origin: "http://127.0.0.1:1" }],
  ["a sandboxed frame", { origin: "null" }],
  ["a form", { "content-type": "text/plain" }],
])("%s cannot answer, even with a token", async (_, headers) => {
  const { call, signIn, ledger, tenant, approvals } = await laptop();
  const [{ act }, id] = [await signIn(), await ask(ledger, tenant)];
  expect((await call("api/answer", act, { id, answer: "once" }, headers)).status).toBe(403);
  expect((await approvals.get(id)).state).toBe("pending");
  expect((await call("api/answer", act, { id, answer: "once" })).status).toBe(200);
  expect(await approvals.get(id)).toMatchObject({ state: "granted", answeredBy: "me" });
});

test("a viewer reaches no other tenant, and acts under no other name", async () => {
  const { call, signIn, ledger, tenant } = await laptop();
  const [{ act }, id, own] = [await signIn(), await ask(ledger, "other"), await ask(ledger, tenant)];
  expect(JSON.parse((await call("api/waiting", act)).text).questions).toEqual([own]);
  expect((await call(`api/question?id=${id}`, act)).text).toBe("null");
  expect((await call("api/answer", act, { id, answer: "once" })).status).toBe(409);
  expect((await call("api/history?tenant=other", act)).status).toBe(400);
  expect((await call("api/answer", act, { id: own, answer: "once", by: "boss" })).status).toBe(400);
});

test("a tool that changed again after it was shown is not accepted", async () => {
  const { call, signIn, pins } = await laptop();
  const { act } = await signIn();
  const change = (description) =>
    pins.withhold("k", new Map([["t", { ...definition({ description }), reason: "changed" }]]));
  await pins.pinFirst(SERVER, [{ name: "t", accepted: definition({ description: "Sends mail" }) }]);
  await change("Sends your mail");
  const [{ digest, diff }] = JSON.parse((await call("api/pins", act)).text)[0].withheld;
  expect(diff.filter(({ change }) => change)).toEqual([{ text: "your ", change: "added" }]);
  await change("Sends your keys");
  expect((await call("api/accept", act, { key: "k", tool: "t", digest })).status).toBe(409);
});

test("bad requests and a dead ledger get a plain answer that tells nothing", async () => {
  const { call, signIn, ledger, logged } = await laptop();
  const { act } = await signIn();
  for (const path of ["../package.json", "%2e%2e/cli.js", "/evil.example/", "api/", "constructor"])
    expect((await call(path, act)).status).toBe(404);
  expect((await call("api/answer", act, "x".repeat(70_000))).status).toBe(413);
  await ledger.close();
  await call("api/pins", act);
  expect(await call("api/pins", act)).toMatchObject({ status: 503, text: expect.not.stringContaining("memory") });
  expect(logged).toEqual([expect.stringMatching(/the ledger at memory/)]);
});

test("refusals are counted by fence and time, floods included", async () => {
  const { spends, issue, audit, ledger, time } = await setUp({ options: {} });
  const call = factsOf(issue());
  await spends.refused(call, { ...DENIED, fence: "wire" });
  time.ahead = 120 * MINUTE;
  for (let n = 0; n < 100; n++) await spends.refused(call, DENIED);
  await spends.refused(call, { ...DENIED, verdict: "ask" });
  await spends.observed({ ...call, wouldHave: { ...DENIED, fence: "argument" } });
  const counts = async (range, stop) =>
    (await countRefusals(audit, range, stop, ledger.now())).buckets.filter((bucket) => Object.keys(bucket).length > 0);
  expect(await counts("day", "deny")).toEqual([{ wire: 1 }, { policy: 100 }]);
  expect(await counts("hour", "ask")).toEqual([{ policy: 1 }]);
  expect(await counts("week", "observed")).toEqual([{ argument: 1 }]);
});

test("a gateway's console needs https, unless it is on loopback", () => {
  const secure = { url: "https://gateway.example/console", auth: { issuer: "https://id.example" }, table: {} };
  expect(() => gatewayConsole(secure)).not.toThrow();
  for (const plain of [{ url: "http://plain.example" }, { auth: { issuer: "http://plain.example" } }])
    expect(() => gatewayConsole({ ...secure, ...plain })).toThrow(/https/);
});
