import { text as textOf } from "node:stream/consumers";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { personIn } from "../../src/doors/gateway/caller.ts";
import { freePort, hasPostgres, startPostgres } from "../support/postgres.ts";
import { systemProgram } from "../support/programs.ts";
import { CONFIG, eventually, refusalOf } from "../support/raw-client.ts";
import { call, greeting, open, send, session } from "./client.ts";
import { listenOnLoopback, startFixture } from "./fixture/http.ts";
import { startIssuer } from "./issuer.ts";
import { READS, serving, site, storeOf, textIn } from "./support.ts";

const AUDIENCE = "https://tools.example";
const MAIL = { to: "x@elsewhere.example" };
const accounts = {
  ann: { tenant: "acme", groups: ["staff"] },
  boss: { tenant: "acme", groups: ["staff", "approvers"] },
  intern: { tenant: "acme", groups: ["interns"] },
  rival: { tenant: "other", groups: ["staff"] },
  brief: { tenant: "acme" },
  homeless: {},
};
let [issuer, consolePort] = [undefined, 0];
beforeAll(async () => {
  consolePort = await freePort();
  const redirect_uris = [`http://127.0.0.1:${consolePort}/console/callback`];
  const clients = [{ client_id: "console", token_endpoint_auth_method: "none", redirect_uris }];
  issuer = await startIssuer({ accounts, clients, lifetimes: { brief: 3 } });
});
afterAll(() => issuer.close());

const team = ({ gateway = "", auth = `audience = "${AUDIENCE}"`, rest = CONFIG } = {}) =>
  site({ gateway: `${gateway}\n[gateway.auth]\nissuer = "${issuer.url}"\ntenant_claim = "tenant"\n${auth}`, rest });
const as = async (name) => ({ headers: { authorization: await issuer.bearer(name, AUDIENCE) } });

test("an issuer that publishes only its keys will do, and a new key is taken up", async () => {
  const keys = [];
  const { origin, close } = await listenOnLoopback(({ url }, response) => {
    const pages = {
      "/keys": { keys },
      "/.well-known/openid-configuration": { issuer: origin, jwks_uri: `${origin}/keys` },
    };
    response.writeHead(pages[url] ? 200 : 404).end(JSON.stringify(pages[url]));
  });
  onTestFinished(close);
  const { url } = await serving(site({ gateway: `[gateway.auth]\nissuer = "${origin}"\naudience = "${AUDIENCE}"` }));
  for (const kid of ["first", "next"]) {
    const { publicKey, privateKey } = await generateKeyPair("ES256");
    keys.push({ ...(await exportJWK(publicKey)), kid });
    const token = new SignJWT({ sub: "ann", iss: origin, aud: AUDIENCE }).setExpirationTime("1h");
    const authorization = `Bearer ${await token.setProtectedHeader({ alg: "ES256", kid }).sign(privateKey)}`;
    await eventually(async () =>
      expect(textIn(await call(url, "echo", {}, { headers: { authorization } }))).toBe("ok"),
    );
  }
});

test("only the issuer's token for this gateway passes, and a client is told where to get one", async () => {
  const { url, origin, place } = await serving(team({ auth: 'scopes = ["mcp"]' }));
  const good = await issuer.bearer("ann", url);
  const [header, payload, signature] = good.slice(7).split(".");
  const encoded = (json) => Buffer.from(JSON.stringify(json)).toString("base64url");
  const [fields, claims] = [header, payload].map((part) => JSON.parse(Buffer.from(part, "base64url").toString()));
  const signed = async (alg, key) =>
    `Bearer ${await new SignJWT(claims).setProtectedHeader({ ...fields, alg }).sign(key)}`;
  const cases = {
    none: [undefined, 401],
    "not a JWT": ["Bearer x", 401],
    "another audience": [await issuer.bearer("ann", "https://other.example"), 401],
    "another upstream's": [await issuer.bearer("ann", `${origin}/mcp/t`), 401],
    altered: [`Bearer ${header}.${encoded({ ...claims, sub: "boss" })}.${signature}`, 401],
    unsigned: [`Bearer ${encoded({ alg: "none" })}.${payload}.`, 401],
    "another key": [await signed("RS256", (await generateKeyPair("RS256")).privateKey), 401],
    "a shared key": [await signed("HS256", new Uint8Array(32)), 401],
    "no scope": [await issuer.bearer("ann", url, ""), 403],
    "no tenant": [await issuer.bearer("homeless", url), 403],
  };
  for (const [name, [authorization, status]] of Object.entries(cases))
    expect([name, (await call(url, "echo", {}, { headers: { authorization } })).status]).toEqual([name, status]);
  expect(place.received()).toBe("");
  expect(textIn(await call(url, "echo", {}, { headers: { authorization: good } }))).toBe("ok");

  const [, where] = /resource_metadata="(.*?)"/.exec(
    (await send(url, { body: greeting() })).headers["www-authenticate"],
  );
  expect(await (await fetch(where)).json()).toMatchObject({ resource: url, authorization_servers: [issuer.url] });
  expect((await send(`${origin}/metrics`, { method: "GET" })).status).toBe(404);
});

test("a token that has expired ends its stream, and passes no more though it did before", async () => {
  const { url } = await serving(team());
  await call(url, "echo", {}, await as("ann"));
  const { headers, call: callIn } = await session(url, await as("brief"));
  await textOf(await open(url, { method: "GET", headers }));
  vi.setSystemTime(Date.now() + 10_000);
  onTestFinished(() => void vi.useRealTimers());
  expect((await callIn("echo", {})).status).toBe(401);
});

test("while the issuer cannot be reached, a token is neither let in nor called invalid", async () => {
  const { url } = await serving(site({ gateway: `[gateway.auth]\nissuer = "http://127.0.0.1:${await closedPort()}"` }));
  expect((await call(url, "echo", {}, await as("ann"))).status).toBe(503);
});
async function closedPort() {
  const { origin, close } = await startFixture();
  close();
  return new URL(origin).port;
}

test("the caller's token and cookies reach neither the upstream nor the log", async () => {
  const seen = [];
  const fixture = await startFixture(
    async (request) => void seen.push(...request.headers, await request.clone().text()),
  );
  onTestFinished(fixture.close);
  const { origin, logs } = await serving(team({ rest: `[gateway.upstreams.f]\nurl = "${fixture.url}"\n${READS}` }));
  const headers = { ...(await as("ann")).headers, cookie: "crumb=1" };
  expect(textIn(await call(`${origin}/mcp/f`, "echo", { text: "a" }, { headers }))).toBe("a");
  expect(textIn(await (await session(`${origin}/mcp/f`, { headers })).call("echo", { text: "b" }))).toBe("b");
  for (const secret of [headers.authorization.slice(-40), "crumb"])
    expect(JSON.stringify([seen, logs])).not.toContain(secret);
});

test("groups decide in Cedar and at an upstream's door; a session and a rate belong to one subject", async () => {
  const place = team({
    gateway: "requests_per_minute = 4",
    rest: `[gateway.upstreams.t]\ncommand = ["x"]\ngroups = ["approvers"]\n${CONFIG}`,
  });
  place.write("team.cedar", 'forbid (principal in Group::"interns", action, resource);');
  const { url, origin } = await serving(place);
  const [ann, intern] = [await as("ann"), await as("intern")];
  expect(refusalOf(await call(url, "echo", {}, intern)).code).toBe("POLICY_DENIED");
  expect((await call(`${origin}/mcp/t`, "echo", {}, ann)).status).toBe(403);
  const hers = await session(url, ann);
  expect((await hers.post(hers.request("echo"), intern.headers)).status).toBe(404);
  expect((await send(url, { method: "DELETE", headers: { ...hers.headers, ...intern.headers } })).status).toBe(404);
  const burst = await Promise.all([1, 2, 3, 4, 5].map(() => hers.call("echo", {})));
  expect(burst.map(({ status }) => status).sort()).toEqual([200, 200, 200, 429, 429]);
  expect((await call(url, "echo", {}, intern)).status).toBe(200);
});

test("a server that lists everyone's tasks shows each subject only their own", async () => {
  const { url } = await serving(team());
  const ann = await session(url, await as("ann"));
  await ann.call("echo", { script: { result: { task: { taskId: "ann's" } } } });
  const tasks = [{ taskId: "ann's" }, { taskId: "rival's" }];
  const { result } = await ann.post({ id: "list", method: "tasks/list", params: { result: { tasks } } });
  expect(result).toEqual({ tasks: [{ taskId: "ann's" }] });
});

test("an approval and a record stay with their subject and tenant", async () => {
  const { url, place } = await serving(team());
  const mail = async (name) => refusalOf(await call(url, "mail", MAIL, await as(name)))?.code;
  expect(refusalOf(await call(url, "mail", MAIL, await as("ann"))).hint).toContain("have the gateway's operator run");
  const [acme, other] = [await storeOf(place, "acme"), await storeOf(place, "other")];
  expect(await other.approvals.pending()).toEqual([]);
  await acme.approvals.answer((await acme.approvals.pending())[0].id, "always", "boss");
  expect([await mail("rival"), await mail("boss"), await mail("ann")]).toEqual([
    "APPROVAL_REQUIRED",
    "APPROVAL_REQUIRED",
    undefined,
  ]);
  const callers = async ({ audit }) =>
    new Set((await audit.query({ type: "call" })).records.map(({ subject }) => subject));
  expect([await callers(acme), await callers(other)]).toEqual([new Set(["ann", "boss"]), new Set(["rival"])]);
});

test.each([
  [{ sub: "a", realm: { roles: ["y", "x"] } }, "realm.roles", ["x", "y"]],
  [{ sub: "a", "https://x.example/roles": "x" }, "https://x.example/roles", ["x"]],
  [{ sub: "a" }, "constructor", []],
  [{ sub: "a", roles: ["x", 1] }, "roles", undefined],
  [{ sub: "" }, "roles", undefined],
])("the groups in %j", (claims, groups_claim, groups) =>
  expect(personIn(claims, { issuer: "", groups_claim })?.groups).toEqual(groups),
);

const executablePath = systemProgram("chromium");
test.skipIf(!executablePath || !hasPostgres)(
  "an approval asked on one gateway and granted in the browser is spent once on another",
  async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.remove);
    const page = `http://127.0.0.1:${consolePort}`;
    const place = team({
      gateway: `url = "${page}"\n[gateway.console]\nclient_id = "console"\napprover_role = "approvers"`,
      rest: `[ledger]\nurl = "${await postgres.database()}"\n${CONFIG}`,
    });
    const [first, second] = await Promise.all([serving(place, { listen: String(consolePort) }), serving(place)]);
    const capabilities = { elicitation: {} };
    const [ann, boss] = [
      { ...(await as("ann")), capabilities },
      { ...(await as("boss")), capabilities },
    ];
    // Her client could show a form, but she is no approver.
    expect(refusalOf(await call(first.url, "mail", MAIL, ann)).hint).toContain(`${page}/console`);

    const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
    onTestFinished(() => browser.close());
    const tab = await browser.newPage();
    await tab.goto(`${page}/console`);
    await tab.getByRole("link", { name: "Sign in" }).click();
    await tab.locator("input[name=name]").fill("boss");
    await tab.keyboard.press("Enter");
    await tab.getByRole("link", { name: "Approvals" }).click();
    await tab.getByRole("button", { name: "Approve once" }).click();
    await tab.getByText("No call is waiting").waitFor();

    expect(textIn(await call(second.url, "mail", MAIL, ann))).toBe("ok");
    for (const { url } of [first, second])
      expect(refusalOf(await call(url, "mail", MAIL, ann)).code).toBe("APPROVAL_REQUIRED");
    expect(place.calls()).toHaveLength(1);
    expect((await call(first.url, "mail", MAIL, boss)).result.resultType).toBe("input_required");
  },
);
