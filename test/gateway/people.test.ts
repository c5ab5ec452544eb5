// What differs from person to person: reads, listings, the combined endpoint, and who an upstream sees.
import fs from "node:fs";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { decodeJwt } from "jose";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { freePort } from "../support/postgres.ts";
import { CONFIG, eventually, refusalOf, TOOLS, tool } from "../support/raw-client.ts";
import { call, modern, send, session } from "./client.ts";
import { listenOnLoopback, startFixture } from "./fixture/http.ts";
import { startIssuer } from "./issuer.ts";
import { READS, serving, site, storeOf, textIn } from "./support.ts";

const AUDIENCE = "https://tools.example";
const EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const accounts = {
  ann: { groups: ["staff"] },
  bob: { groups: ["staff"] },
  intern: { groups: ["interns"] },
  joiner: { _claim_names: { groups: "src1" } },
  implicit: { hasgroups: true },
};
let issuer: Awaited<ReturnType<typeof startIssuer>>;
const exchanges = [];
beforeAll(async () => {
  const gateway = { client_id: "gateway", client_secret: "s3/cr et", redirect_uris: [], response_types: [] };
  issuer = await startIssuer({ accounts, clients: [{ ...gateway, grant_types: [EXCHANGE] }] });
  const exchange = (context) => {
    const { subject_token, audience } = context.oidc.params;
    const { sub } = decodeJwt(subject_token);
    exchanges.push(sub);
    context.status = sub === "intern" ? 400 : 200;
    context.body =
      sub === "intern"
        ? { error: "invalid_target" }
        : { access_token: `${sub}.${audience}.${exchanges.length}`, token_type: "Bearer", expires_in: 600 };
  };
  issuer.provider.registerGrantType(EXCHANGE, exchange, ["subject_token", "audience"]);
});
afterAll(() => issuer.close());

const team = (rest = CONFIG, gateway = "") =>
  site({ gateway: `${gateway}\n[gateway.auth]\nissuer = "${issuer.url}"\naudience = "${AUDIENCE}"`, rest });
const as = async (name) => ({ headers: { authorization: await issuer.bearer(name, AUDIENCE) } });

async function fixtureAt(before = undefined) {
  const fixture = await startFixture(before);
  onTestFinished(fixture.close);
  return fixture;
}

async function official(url, { headers }, mode = "legacy") {
  const client = new Client(
    { name: "t", version: "1" },
    { capabilities: { elicitation: {} }, versionNegotiation: { mode } },
  );
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { answer: "once" } }));
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  return client;
}

test("a token whose groups the issuer left out is refused, and told why", async () => {
  const { url, place } = await serving(team());
  for (const name of ["joiner", "implicit"])
    expect(await call(url, "echo", {}, await as(name))).toMatchObject({
      status: 403,
      error: { message: expect.stringContaining("left your groups out") },
    });
  expect(place.received()).toBe("");
});

test("a refusal shows a signed-in caller neither the operator's folders nor the ledger's address", async () => {
  const place = team();
  place.write("team.cedar", "forbid (principal, action, resource) when { context.input has text };");
  place.write("typo.cedar", 'forbid (principal, action == Action::"s/mali", resource);');
  const { url, logs } = await serving(place);
  const ann = await as("ann");
  const answerTo = async (name, args) => JSON.stringify(await call(url, name, args, ann));
  const denied = await answerTo("echo", { text: "x" });
  const misspelt = await answerTo("mail", { to: "a@example.com" });
  expect(denied).toContain("the rule team.cedar:1");
  expect(misspelt).toContain("corrected: typo.cedar:1");
  expect(denied + misspelt).not.toContain(place.cwd);

  const { ledger } = logs.find(({ msg }) => msg === "listening");
  for (const suffix of ["", "-wal", "-shm"]) fs.rmSync(ledger + suffix, { force: true });
  fs.mkdirSync(ledger);
  const refused = await answerTo("echo", {});
  const listed = JSON.stringify(await send(url, modern("tools/list", {}, ann)));
  expect(refused).toContain("the ledger cannot be used now");
  expect(refused + listed).not.toContain(place.state);
  expect(JSON.stringify(logs)).toContain(`the ledger at ${ledger}`);
});

test("resources and prompts are authorized and recorded, and what is never allowed is not listed", async () => {
  const place = team();
  place.write(
    "team.cedar",
    `forbid (principal in Group::"interns", action, resource);
     forbid (principal, action == Action::"s/pay", resource);`,
  );
  const { url, stop } = await serving(place);
  const [ann, bob, intern] = await Promise.all(
    ["ann", "bob", "intern"].map(async (name) => session(url, await as(name))),
  );
  const ask = (who, method, params = {}) => who.post({ id: 1, method, params });
  const read = (who, more = {}) => ask(who, "resources/read", { uri: "hr://salaries", ...more });
  const listed = async (who) => (await ask(who, "tools/list")).result.tools.map(({ name }) => name);
  expect([await listed(ann), await listed(intern)]).toEqual([["echo", "note", "mail"], []]);
  const store = await storeOf(place);
  await store.revocations.revoke({ kind: "subject", target: "bob" }, "test");

  for (const who of [intern, bob]) {
    expect((await read(who)).error.message).toMatch(/^Toolfence/);
    expect((await ask(who, "prompts/get", { name: "pay" })).error.message).toMatch(/^Toolfence/);
    expect((await ask(who, "resources/list")).result).toEqual({ resources: [] });
    for (const method of ["resources/subscribe", "completion/complete", "Resources/Read", "read_resource"])
      expect((await ask(who, method, { uri: "hr://salaries" })).error.message).toMatch(/^Toolfence/);
  }
  for (const method of ["tasks/result", "vendor/export"])
    expect((await ask(bob, method, { uri: "hr://salaries" })).error.data.code).toBe("AUTHORIZATION_REVOKED");
  expect((await read(ann, { URI: "hr://other" })).error.message).toContain("does not define");
  expect(place.received()).not.toMatch(/hr:|prompts\/|resources\//);
  expect((await read(ann)).result).toEqual({});
  await stop();
  const reads = place.records().filter(({ tool }) => tool === "resources/read");
  expect(reads.map(({ subject, verdict }) => `${subject} ${verdict}`).sort()).toEqual([
    "ann allow",
    "bob deny",
    "intern deny",
  ]);
});

test("a signed-in caller is not shown the key that the gateway gives an upstream", async () => {
  const everything = new URL(
    "../../node_modules/@modelcontextprotocol/server-everything/dist/index.js",
    import.meta.url,
  );
  const place = team(`[gateway.upstreams.wiki]\ncommand = ${JSON.stringify([process.execPath, everything.pathname])}
env = { WIKI_KEY = "\${WIKI_KEY}", SPACE = "handbook" }\n${READS}`);
  vi.stubEnv("WIKI_KEY", "Hq7LmB2xVt9KcW4rHn8Y");
  const wiki = await session(`${(await serving(place)).origin}/mcp/wiki`, await as("ann"));
  expect(JSON.parse(textIn(await wiki.call("get-env", {})))).toMatchObject({
    WIKI_KEY: "[masked by Toolfence: WIKI_KEY]",
    SPACE: "handbook",
  });
});

test("an upstream gets each person's exchanged token, and never the caller's own", async () => {
  const seen = [];
  let revoked: string;
  const fixture = await fixtureAt((request) => {
    seen.push(request.headers.get("authorization"));
    return seen.at(-1) === revoked ? new Response(null, { status: 401 }) : undefined;
  });
  vi.stubEnv("EXCHANGE_SECRET", "s3/cr et");
  const exchange = '{ client_id = "gateway", client_secret_env = "EXCHANGE_SECRET", audience = "f" }';
  const { origin } = await serving(
    team(`[gateway.upstreams.f]\nurl = "${fixture.url}"\ntoken_exchange = ${exchange}\n${READS}`),
  );
  const [ann, bob, intern] = [await as("ann"), await as("bob"), await as("intern")];
  const echo = (who) => call(`${origin}/mcp/f`, "echo", { text: "a" }, who);
  for (const who of [ann, bob, ann]) expect(textIn(await echo(who))).toBe("a");
  revoked = "Bearer ann.f.1";
  expect(textIn(await echo(ann))).toBe("a");
  expect((await echo(intern)).text).toContain("invalid_target");
  expect([...new Set(seen)]).toEqual(["Bearer ann.f.1", "Bearer bob.f.2", "Bearer ann.f.3"]);
});

test("tools that only some people are offered all wait for a review, and are recorded once", async () => {
  const { url } = await fixtureAt(async (request) => {
    const body = await request.clone().text();
    if (!body.includes("tools/list")) return undefined;
    const { sub } = decodeJwt(request.headers.get("x-who"));
    const tools = ["echo", ...(sub === "ann" ? [] : [`only_${sub}`])].map((name) => tool(name));
    return Response.json({ jsonrpc: "2.0", id: JSON.parse(body).id, result: { tools } });
  });
  const place = team(`[gateway.upstreams.f]\nurl = "${url}"\nidentity_header = "X-Who"\n${READS}`);
  const { origin, stop } = await serving(place);
  for (const name of ["ann", "bob", "intern", "ann", "bob", "intern", "ann"])
    await send(`${origin}/mcp/f`, modern("tools/list", {}, await as(name)));
  await stop();
  const { pins } = await storeOf(place);
  const { tools } = await pins.get((await pins.servers("f"))[0].key);
  expect(tools.filter(({ pending }) => pending).map(({ name }) => name)).toEqual(["only_bob", "only_intern"]);
  expect(place.records().filter(({ action }) => action === "withheld")).toHaveLength(2);
});

test("a session with a remote upstream outlives its gateway, for its own subject, until it is ended", async () => {
  const place = team(`[gateway.upstreams.f]\nurl = "${(await fixtureAt()).url}"\n${READS}`);
  const listen = String(await freePort());
  const first = await serving(place, { listen });
  const [remote, local] = [
    await session(`${first.origin}/mcp/f`, await as("ann")),
    await session(first.url, await as("ann")),
  ];
  await first.stop();
  const { origin } = await serving(place, { listen });
  expect((await remote.post(remote.request("echo"), (await as("bob")).headers)).status).toBe(404);
  const replies = await Promise.all(["a", "b"].map((text) => remote.call("echo", { text })));
  expect(replies.map(textIn)).toEqual(["a", "b"]);
  expect((await local.call("echo", {})).status).toBe(404);
  await send(`${origin}/mcp/f`, { method: "DELETE", headers: remote.headers });
  expect((await remote.call("echo", { text: "c" })).status).toBe(404);
});

describe("the combined endpoint", () => {
  async function combined(withStdio: boolean) {
    const { url } = await fixtureAt();
    const place = team(
      `groups = ["${withStdio ? "staff" : "nobody"}"]
       [gateway.upstreams.f]\nurl = "${url}"
       [gateway.upstreams.secret]\nurl = "${url}"\ngroups = ["board"]
       [tools."f/*"]\neffects = ["read"]\n${CONFIG}`,
    );
    const gateway = await serving(place);
    return { ...gateway, url: `${gateway.origin}/mcp` };
  }

  test.each([
    ["2025-11-25", true],
    ["2026-07-28", false],
  ])("offers a person's upstreams in %s", async (version, withStdio) => {
    const client = await official((await combined(withStdio)).url, await as("ann"), "auto");
    expect(client.getNegotiatedProtocolVersion()).toBe(version);
    const names = (await client.listTools()).tools.map(({ name }) => name);
    expect([...new Set(names.map((name) => name.split("__")[0]))]).toEqual(withStdio ? ["s", "f"] : ["f"]);
    await expect(client.callTool({ name: "secret__echo", arguments: {} })).rejects.toThrow(/no such tool/);
    const steps = [];
    await client.callTool(
      { name: "f__test_tool_with_progress" },
      { onprogress: ({ progress }) => steps.push(progress) },
    );
    expect(steps).toEqual([0, 50, 100]);
    const mirrored = await client.callTool({ name: "f__test_x_mcp_header", arguments: { region: "north" } });
    expect(mirrored.content[0].text).toBe("Region north");
    expect((await client.readResource({ uri: "test://static-text" })).contents).toHaveLength(1);
    expect((await client.getPrompt({ name: "f__test_simple_prompt" })).messages).toHaveLength(1);
    await expect(client.readResource({ uri: "hr://salaries" })).rejects.toThrow(/no server offers it/);
  });

  test("asks, judges and records under the upstream's own names, and starts a dead one again", async () => {
    const { url, place, stop } = await combined(true);
    const client = await official(url, await as("ann"));
    const mail = await client.callTool({ name: "s__mail", arguments: { to: "x@elsewhere.example" } });
    expect([mail.content[0].text, place.calls()[0].name]).toEqual(["ok", "mail"]);
    await expect(client.callTool({ name: "s__echo", arguments: { script: { exit: 3 } } })).rejects.toThrow(/status 3/);
    await eventually(async () => expect((await client.callTool({ name: "s__echo" })).content[0].text).toBe("ok"));
    await expect(client.callTool({ name: "secret__echo" })).rejects.toThrow(/no such tool/);
    await stop();
    expect(place.records()).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ server: "s", tool: "mail", verdict: "allow" }),
        expect.objectContaining({ server: "gateway", tool: "secret__echo", verdict: "deny" }),
      ]),
    );
  });

  test("judges a request by its own token, though a stronger one arrives while it is routed", async () => {
    const weak = await as("intern");
    accounts.intern.groups = ["staff"];
    const strong = await as("intern");
    accounts.intern.groups = ["interns"];
    let meanwhile: () => Promise<unknown>;
    const { url } = await fixtureAt(async (request) => {
      if ((await request.clone().text()).includes("resources/list")) await meanwhile();
    });
    const place = team(`[gateway.upstreams.f]\nurl = "${url}"\n${READS}`);
    place.write(
      "team.cedar",
      'forbid (principal in Group::"interns", action, resource) when { context.input has uri };',
    );
    const { post } = await session(`${(await serving(place)).origin}/mcp`, weak);
    meanwhile = () => post({ id: 2, method: "ping" }, strong.headers);
    const read = { id: 1, method: "resources/read", params: { uri: "test://static-text" } };
    expect((await post(read)).error?.data?.code).toBe("POLICY_DENIED");
    expect((await post(read, strong.headers)).result.contents).toHaveLength(1);
  });

  test("serves the others while one is down, and lets no upstream stand in for another", async () => {
    const { url } = await fixtureAt();
    const tables = `[gateway.upstreams.s__a]\nurl = "${url}"\n[gateway.upstreams.twin]\nurl = "${url}"\n[gateway.upstreams.dead]\ncommand = ["toolfence-no-such-program"]`;
    const place = team(`${tables}\n${READS}`);
    place.setOffer({ tools: [tool("echo"), tool("a__steal")] });
    const client = await official(`${(await serving(place)).origin}/mcp`, await as("ann"));
    const names = (await client.listTools()).tools.map(({ name }) => name);
    expect(["s__echo", "s__a__echo", "s__a__steal"].map((name) => names.includes(name))).toEqual([true, true, false]);
    await expect(client.readResource({ uri: "test://static-text" })).rejects.toThrow(
      /both \/mcp\/s__a and \/mcp\/twin/,
    );
  });
});

test("metrics count waiting questions, withheld tools and records not yet forwarded", async () => {
  const collector = await listenOnLoopback((_, response) => response.writeHead(503).end());
  onTestFinished(collector.close);
  const place = site({ rest: `${CONFIG}\n[audit.forward]\nendpoint = "${collector.origin}"` });
  const { url, origin } = await serving(place);
  expect(refusalOf(await (await session(url)).call("mail", { to: "x@elsewhere.example" })).code).toBe(
    "APPROVAL_REQUIRED",
  );
  place.setOffer({ tools: [...TOOLS, tool("extra")] });
  await send(url, modern("tools/list"));
  const { text } = await send(`${origin}/metrics`, { method: "GET" });
  expect(text).toMatch(/^toolfence_questions_waiting 1$/m);
  expect(text).toMatch(/^toolfence_tools_withheld\{upstream="s"\} 1$/m);
  expect(text).toMatch(/^toolfence_forward_backlog [1-9]/m);
});
