// Many people, each with official clients, call through a balancer and two gateway processes on one PostgreSQL while
// one gateway restarts. The upstreams check who each call is from, and count what ran.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { buffer, json } from "node:stream/consumers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as FirstTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { createRemoteJWKSet, jwtVerify } from "jose";
import { freePort, startPostgres } from "../support/postgres.ts";
import { listenOnLoopback } from "./fixture/http.ts";
import { startIssuer } from "./issuer.ts";
import { spawnGateway } from "./process.ts";

const AT_ONCE = 16;
const WHOAMI = { name: "whoami", inputSchema: { type: "object", properties: { ref: { type: "string" } } } };

/** Keeps each person on one gateway, and uses the other while that one is down or draining. */
const startBalancer = (ports: number[], homeOf: (authorization: string) => number) =>
  listenOnLoopback(async (request, response) => {
    const { method, url: target, headers } = request;
    const [body, home] = [await buffer(request), homeOf(headers.authorization)];
    for (const port of [ports[home], ports[1 - home]]) {
      const outgoing = http.request({ host: "127.0.0.1", port, method, path: target, headers, agent: false });
      const [answer] = await once(outgoing.end(body), "response").catch(() => []);
      outgoing.on("error", () => {});
      if (!answer || answer.statusCode === 503) continue;
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      response.once("close", () => answer.destroy());
      return void answer.on("error", () => response.destroy()).pipe(response);
    }
    response.writeHead(503).end();
  });

/** Any number of upstreams, one at each path, whose tool says whom the gateway's signed header names. */
async function startUpstreams(gateway: string, runs: Map<string, number>) {
  const keys = createRemoteJWKSet(new URL("/.well-known/jwks.json", gateway), { timeoutDuration: 60_000 });
  const server = await listenOnLoopback(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const { id, method, params } = await json(request);
    const expected = { issuer: gateway, audience: server.origin + request.url };
    const verified = await jwtVerify(String(request.headers["x-identity"]), keys, expected).catch(() => undefined);
    if (!verified || id === undefined) return void response.writeHead(verified ? 202 : 401).end();
    if (method === "tools/call") runs.set(params.arguments.ref, (runs.get(params.arguments.ref) ?? 0) + 1);
    const serverInfo = { name: "upstream", version: "1" };
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
      "tools/list": { tools: [WHOAMI] },
      "tools/call": { content: [{ type: "text", text: `${verified.payload.sub} at ${request.url}` }] },
    }[method];
    response.setHeader("content-type", "application/json").end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });
  return server;
}

async function inTurns(items, work) {
  const queue = [...items];
  const worker = async () => {
    for (let item = queue.shift(); item; item = queue.shift()) await work(item);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
}

/** Each person has one client for each upstream, and one for the combined endpoint. */
export async function crowd(people: number, upstreamCount: number) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "tf-crowd-"));
  const names = Array.from({ length: people }, (_, index) => `person-${index}`);
  const upstreams = Array.from({ length: upstreamCount }, (_, index) => `u${index}`);
  const [runs, homes, clients, gateways, faults] = [new Map(), new Map(), [], [], []];
  const issuer = await startIssuer({ accounts: Object.fromEntries(names.map((name) => [name, {}])) });
  const ports = [await freePort(), await freePort()];
  const balancer = await startBalancer(ports, (authorization) => homes.get(authorization) ?? 1);
  const servers = await startUpstreams(balancer.origin, runs);
  const postgres = await startPostgres();
  try {
    const tables = upstreams.map(
      (name) => `[gateway.upstreams.${name}]\nurl = "${servers.origin}/${name}"\nidentity_header = "X-Identity"`,
    );
    const config = `[gateway]\nurl = "${balancer.origin}"\nlog_level = "warn"\n[gateway.auth]\nissuer = "${issuer.url}"`;
    fs.writeFileSync(
      path.join(cwd, "toolfence.toml"),
      [config, ...tables, '[tools."*"]\neffects = ["read"]'].join("\n"),
    );
    const env = {
      PATH: process.env.PATH,
      HOME: cwd,
      TOOLFENCE_HOME: cwd,
      TOOLFENCE_LEDGER_URL: await postgres.database(),
    };
    const start = async (index: number) => {
      gateways[index] = await spawnGateway(["--config", "toolfence.toml"], { cwd, env, port: ports[index] });
    };
    await Promise.all([0, 1].map(start));

    await inTurns(names.entries(), async ([index, name]) => {
      const authorization = await issuer.bearer(name, balancer.origin);
      homes.set(authorization, index % 2);
      const [Kind, Transport] = index % 4 < 2 ? [Client, StreamableHTTPClientTransport] : [FirstClient, FirstTransport];
      for (const upstream of [...upstreams, undefined]) {
        const client = new Kind({ name, version: "1" });
        clients.push({ client, name, upstream });
        const url = new URL(upstream ? `/mcp/${upstream}` : "/mcp", balancer.origin);
        await client.connect(new Transport(url, { requestInit: { headers: { authorization } } }));
      }
    });

    let calls = 0;
    const round = (halfway = () => {}) =>
      inTurns(clients.entries(), async ([index, { client, name, upstream }]) => {
        if (index === clients.length >> 1) halfway();
        const target = upstream ?? upstreams[calls % upstreams.length];
        const call = { name: upstream ? "whoami" : `${target}__whoami`, arguments: { ref: `call-${calls++}` } };
        const said = await client.callTool(call).then(({ content }) => content[0].text, String);
        if (said !== `${name} at /${target}`) faults.push(`${name}: ${said}`);
      });
    let stopped: Promise<number>;
    await round();
    await round(() => (stopped = gateways[0].stop()));
    await stopped;
    await Promise.all([round(), start(0)]);
    await round();
    const ranTwice = [...runs].filter(([, count]) => count > 1).map(([ref]) => ref);
    return { clients: clients.length, calls, ran: runs.size, ranTwice, faults };
  } finally {
    await Promise.all(clients.map(({ client }) => client.close()));
    await Promise.all(gateways.map(({ stop }) => stop("SIGKILL")));
    for (const { close } of [balancer, servers, issuer]) await close();
    postgres.remove();
    fs.rmSync(cwd, { recursive: true, force: true });
  }
}
