import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { forwardAll as forwardReporting, startForwarding } from "../../src/ledger/forward.ts";
import { digest } from "../../src/text/digest.ts";
import { authorize, READ, setUp, sqliteStore } from "./support.ts";

const forwardAll = (ledger, target, onRejected = expect.unreachable) => forwardReporting(ledger, target, onRejected);

/** A collector that keeps what it acknowledges. `state.answer` may give another status and body. */
async function collector() {
  const state = { logs: [], requests: [], answer: () => undefined };
  const server = http.createServer(async (request, response) => {
    const logs = (await json(request)).resourceLogs[0].scopeLogs[0].logRecords;
    state.requests.push(request);
    const [status, body = {}, headers] = (await state.answer(logs)) ?? [];
    if (!status) state.logs.push(...logs);
    response.writeHead(status ?? 200, { location: "/elsewhere", ...headers }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { state, endpoint: `http://127.0.0.1:${server.address().port}` };
}

test("every tenant's records arrive once, whole, however many processes forward", async () => {
  const { state, endpoint } = await collector();
  const { ledger, spend, issue, open } = await setUp(sqliteStore());
  for (let n = 0; n < 600; n++) await spend(issue());
  await ledger.tenant("other").spends.spend(authorize(ledger, "other"), READ);
  const target = { endpoint, headers: { "x-team": "blue" } };
  await Promise.all([ledger, (await open()).ledger].map((each) => forwardAll(each, target)));
  expect(await forwardAll(ledger, target)).toBe(0);
  expect(new Set(state.logs.map(({ body }) => body.stringValue)).size).toBe(601);
  expect(state.logs).toHaveLength(601);
  expect(state.requests[0]).toMatchObject({ url: "/v1/logs", headers: { "x-team": "blue" } });
  const { hash, ...record } = JSON.parse(state.logs[0].body.stringValue);
  expect(digest(JSON.stringify(record))).toBe(hash);
  expect(state.logs[0].attributes).toContainEqual({ key: "toolfence.tool", value: { stringValue: "transfer" } });
});

test.each([
  [[503], /status 503/],
  [[307], /status 307/],
  [[401], /status 401/],
])("nothing is lost or pruned while the collector answers %j", async (answer, message) => {
  const { state, endpoint } = await collector();
  const { ledger, spend, issue, audit } = await setUp({ options: {} });
  await Promise.all([spend(issue()), spend(issue())]);
  state.answer = () => answer;
  await expect(forwardAll(ledger, { endpoint })).rejects.toThrow(message);
  expect([state.requests.length, await audit.prune(ledger.now() + 1, "me")]).toEqual([1, 0]);
  state.answer = () => undefined;
  expect(await forwardAll(ledger, { endpoint })).toBe(2);
});

test.each([
  [[400], /rejected 2 of the 2/],
  [[413], /rejected 2 of the 2/],
  [[200, { partialSuccess: { rejectedLogRecords: "1" } }], /rejected 1 of the 2/],
])("what the collector rejects with %j is reported, and holds up nothing", async (answer, message) => {
  const { state, endpoint } = await collector();
  const { ledger, spend, issue } = await setUp({ options: {} });
  await Promise.all([spend(issue()), spend(issue())]);
  state.answer = () => answer;
  const problems = [];
  await forwardAll(ledger, { endpoint }, (problem) => problems.push(problem));
  expect(problems).toEqual([expect.stringMatching(message)]);
  state.answer = () => undefined;
  await spend(issue());
  await forwardAll(ledger, { endpoint });
  expect(state.logs.map(({ body }) => JSON.parse(body.stringValue).seq)).toEqual([3]);
});

test.each([() => "120", () => new Date(Date.now() + 120_000).toUTCString()])(
  "every process obeys Retry-After",
  async (retryAfter) => {
    const { state, endpoint } = await collector();
    const { ledger, spend, issue, open, time } = await setUp(sqliteStore());
    await spend(issue());
    state.answer = () => [429, {}, { "retry-after": retryAfter() }];
    await expect(forwardAll(ledger, { endpoint })).rejects.toThrow("status 429");
    state.answer = () => undefined;
    time.ahead = 60_000;
    expect([await forwardAll((await open()).ledger, { endpoint }), state.requests.length]).toEqual([0, 1]);
    time.ahead = 121_000;
    expect(await forwardAll(ledger, { endpoint })).toBe(1);
  },
);

test("a header's variable is read from the environment, and records wait until it is set", async () => {
  const { state, endpoint } = await collector();
  const { ledger, spend, issue } = await setUp({ options: {} });
  await spend(issue());
  const target = { endpoint, headers: { authorization: "Bearer ${COLLECTOR_TOKEN}" } };
  await expect(forwardAll(ledger, target)).rejects.toThrow("COLLECTOR_TOKEN, which is not set");
  vi.stubEnv("COLLECTOR_TOKEN", "ours");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await forwardAll(ledger, target)).toBe(1);
  expect(state.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer ours"]);
});

test("a batch that is too large is split", async () => {
  const { state, endpoint } = await collector();
  const { ledger, spend, issue } = await setUp({ options: {} });
  for (let n = 0; n < 7; n++) await spend(issue());
  state.answer = (logs) => (logs.length > 2 ? [413] : undefined);
  await forwardAll(ledger, { endpoint });
  expect(state.logs.map(({ body }) => JSON.parse(body.stringValue).seq)).toEqual([1, 2, 3, 4, 5, 6, 7]);
});

test("a collector that hangs delays no call and no exit, and the next process sends the rest", async () => {
  const { state, endpoint } = await collector();
  const { ledger, spend, issue } = await setUp({ options: {} });
  await spend(issue());
  state.answer = () => new Promise(() => {});
  const problems = [];
  const hanging = startForwarding(ledger, { endpoint }, (problem) => problems.push(problem));
  await vi.waitUntil(() => state.requests.length > 0, 5000);
  expect(await spend(issue())).toBe("ok");
  await hanging.stop();
  state.answer = () => undefined;
  await startForwarding(ledger, { endpoint }, (problem) => problems.push(problem)).stop();
  expect([state.logs.length, problems]).toEqual([2, []]);
});

test("no message holds a token from the endpoint or the headers", async () => {
  const { endpoint } = await collector();
  const { ledger, spend, issue } = await setUp({ options: {} });
  await spend(issue());
  for (const target of [
    { endpoint: endpoint.replace("//", "//me:sesame@") },
    { endpoint: `${endpoint}/?key=sesame`, headers: { authorization: "sesame\nsesame" } },
  ])
    expect(await forwardAll(ledger, target).catch(({ message }) => message)).toMatch(/^(?!.*sesame).*forward/);
});
