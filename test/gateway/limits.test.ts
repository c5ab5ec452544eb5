import { EventEmitter, once } from "node:events";
import { text as textOf } from "node:stream/consumers";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { expect, onTestFinished, test, vi } from "vitest";
import { ResourceServer } from "../../src/doors/gateway/resource-server.ts";
import { SessionPool } from "../../src/doors/gateway/session-pool.ts";
import { tool } from "../support/raw-client.ts";
import { call, modern, send, session } from "./client.ts";
import { listenOnLoopback } from "./fixture/http.ts";
import { READS, serving, site, storeOf, textIn } from "./support.ts";

test.each([
  [{}, 256],
  [{ auth: { issuer: "https://login.example" } }, 32],
  [{ max_sessions_per_subject: 3 }, 3],
])("with %j, one subject may have %i sessions in use", async (table, most) => {
  const pool = new SessionPool(table);
  const connection = { ended: new Promise(() => {}), close: async () => {} };
  const add = (n) => pool.add(String(n), "", new EventEmitter(), () => ({ connection }));
  for (let n = 0; n < most; n++) add(n);
  expect(() => add(most)).toThrow(`${most} sessions in use`);
  await pool.close("done");
});

test("a header that need not be sent must still be true", async () => {
  const place = site({ rest: READS });
  place.setOffer({ tools: [tool("echo", { text: { type: "string", "x-mcp-header": "Text" } })] });
  const { url } = await serving(place);
  const { post, request } = await session(url);
  const echo = (headers) => post(request("echo", { text: "a" }), headers);
  const notice = (method, headers) =>
    send(url, { ...modern(method, { name: "echo" }, { id: null, headers }), body: { method } });
  expect((await echo({ "mcp-param-text": "b" })).error.code).toBe(-32020);
  expect((await notice("notifications/x", { "mcp-method": "ping" })).error.code).toBe(-32020);
  expect((await notice("tools/call", { "mcp-name": undefined })).status).toBe(400);
  expect((await (await storeOf(place)).audit.query({ fence: "wire" })).records).toHaveLength(1);
  expect(place.calls()).toEqual([]);
  expect((await notice("notifications/x", {})).status).toBe(202);
  expect([textIn(await echo({ "mcp-param-text": "a" })), textIn(await echo({}))]).toEqual(["a", "a"]);
});

test("the gateway's own origin goes by either loopback name, on its own port only", async () => {
  const { url, origin } = await serving();
  const { port } = new URL(origin);
  const from = async (page) => (await call(url, "echo", {}, { headers: { origin: page } })).status;
  const pages = [
    `http://localhost:${port}`,
    "http://localhost:1",
    "http://localhost",
    `http://localhost.example:${port}`,
  ];
  expect(await Promise.all(pages.map(from))).toEqual([200, 403, 403, 403]);
});

test("a page served over plain HTTP is not an https gateway's own", async () => {
  const { url } = await serving(site({ gateway: 'url = "https://tools.example"\nauth.issuer = "http://127.0.0.1:1"' }));
  const from = async (origin) => (await call(url, "echo", {}, { headers: { host: "tools.example", origin } })).status;
  expect([await from("https://tools.example"), await from("http://tools.example")]).toEqual([401, 403]);
});

test("a server on the command line does not get the gateway's secrets", async () => {
  const place = site({
    gateway: 'metrics_token_env = "SCRAPER"',
    rest: '[approvals.webhook]\nurl = "http://127.0.0.1:1"\nsecret = "${SIGNING}"',
  });
  vi.stubEnv("SIGNING", `whsec_${btoa("k".repeat(32))}`);
  vi.stubEnv("SCRAPER", "hidden").stubEnv("OTHER", "kept");
  const program = 'console.error("has", process.env.SCRAPER ?? process.env.SIGNING, process.env.OTHER)';
  const launch = { command: process.execPath, args: ["-e", program] };
  const { url, logs } = await serving(place, { backend: { name: "s", launch } });
  await send(url, modern("server/discover"));
  await vi.waitFor(() => expect(logs.map(({ line }) => line)).toContain("has undefined kept"));
});

test("a stream that a remote server leaves open after its answer is closed", async () => {
  let closed: Promise<unknown>;
  const remote = await listenOnLoopback(async (request, response) => {
    const { id } = JSON.parse(await textOf(request));
    closed = once(response, "close");
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", id, result: { prompts: [] } })}\n\n`);
  });
  onTestFinished(remote.close);
  const place = site();
  const { url } = await serving(place, {
    backend: { name: "s", remote: { url: remote.url, tokenFolder: place.state } },
  });
  expect((await send(url, modern("prompts/list"))).result).toEqual({ prompts: [] });
  await closed;
});

test("a token with an unknown key, while the issuer is down, locks nobody else out", async () => {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const keys = [{ ...(await exportJWK(publicKey)), kid: "known" }];
  const { origin: issuer, close } = await listenOnLoopback((_, response) => {
    const endpoints = { authorization_endpoint: issuer, token_endpoint: issuer, jwks_uri: `${issuer}/keys` };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ issuer, ...endpoints, response_types_supported: ["code"], keys }));
  });
  const server = new ResourceServer({ issuer, audience: "us" }, "https://tools.example", () => {});
  async function identify(sub, kid) {
    const token = new SignJWT({ sub, iss: issuer, aud: "us" }).setProtectedHeader({ alg: "ES256", kid });
    return server.identify(`Bearer ${await token.setExpirationTime("1h").sign(privateKey)}`, "/mcp");
  }
  await identify("ann", "known");
  close();
  vi.setSystemTime(Date.now() + 60_000);
  onTestFinished(() => void vi.useRealTimers());
  await expect(identify("stranger", "unknown")).rejects.toMatchObject({ status: 503 });
  expect((await identify("bob", "known")).person.subject).toBe("bob");
});
