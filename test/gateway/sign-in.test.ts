import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import readline from "node:readline";
import { text as textOf } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { openClient } from "../../src/mcp/client.ts";
import { connectRemote } from "../../src/mcp/http/upstream.ts";
import { signInAt } from "../support/oidc.ts";
import { freePort } from "../support/postgres.ts";
import { command, project } from "../support/project.ts";
import { eventually, rawClient } from "../support/raw-client.ts";
import { listenOnLoopback } from "./fixture/http.ts";
import { startIssuer } from "./issuer.ts";
import { serving, site } from "./support.ts";

const secret = crypto.randomUUID();
const asAnn = (page: URL) => signInAt(page, "ann");
const returning = (query: string) => (page: URL) =>
  fetch(`${page.searchParams.get("redirect_uri")}?state=${page.searchParams.get("state")}&${query}`);

/** A server that wants a token, its authorization server with two clients set up by hand, and a user's machine. */
async function remote({ registers = true } = {}) {
  const port = await freePort();
  const client = {
    redirect_uris: [`http://127.0.0.1:${port}/callback`],
    grant_types: ["authorization_code", "refresh_token"],
  };
  const clients = [
    { ...client, client_id: "private", client_secret: secret },
    { ...client, client_id: "public", token_endpoint_auth_method: "none" },
  ];
  const issuer = await startIssuer({ accounts: { ann: {} }, clients, registers });
  onTestFinished(issuer.close);
  const { url } = await serving(site({ gateway: `[gateway.auth]\nissuer = "${issuer.url}"\nscopes = ["mcp"]` }));
  const place = project();
  const tokenFolder = path.join(place.state, "sign-ins");
  const file = () => path.join(tokenFolder, fs.readdirSync(tokenFolder)[0]);
  const stored = () => JSON.parse(fs.readFileSync(file(), "utf8"));
  const spoil = (tokens) =>
    fs.writeFileSync(file(), JSON.stringify({ ...stored(), tokens: { ...stored().tokens, ...tokens } }));
  async function connect(signIn = undefined) {
    const connected = await openClient(connectRemote({ url, tokenFolder, signIn }), () => {});
    await connected.listTools().finally(connected.close);
  }
  return { url, port, place, file, stored, spoil, connect };
}

/** Runs `proxy --login`, and has `person` deal with each page that it prints. */
async function login({ url, place }, flags: string[], env = {}, person = asAnn) {
  const args = [command, "proxy", "--login", "--url", url, ...flags];
  const child = spawn(process.execPath, args, { cwd: place.cwd, env: { ...place.env, BROWSER: "true", ...env } });
  onTestFinished(() => void child.kill());
  const [errors, pages] = [[], []];
  readline.createInterface(child.stderr).on("line", (line) => {
    errors.push(line);
    const page = /open (http\S+)/.exec(line)?.[1];
    if (page && pages.push(page)) void person(new URL(page));
  });
  const [stdout, [status]] = await Promise.all([textOf(child.stdout), once(child, "close")]);
  return { status, stdout, stderr: errors.join("\n"), pages };
}

test("--login opens the browser once, and later proxies need none", async () => {
  const server = await remote();
  const { place, url } = server;
  const BROWSER = place.write("browser", '#!/bin/sh\nprintf %s "$1" >> opened\n');
  fs.chmodSync(BROWSER, 0o755);
  const { status, pages } = await login(server, [], { BROWSER });
  expect(status).toBe(0);
  expect(fs.statSync(server.file()).mode & 0o777).toBe(0o600);

  const client = rawClient({ ...place, env: { ...place.env, BROWSER } }, ["proxy", "--url", url]);
  await client.initialize();
  expect(await client.listed()).toContain("echo");
  await eventually(() => expect([fs.readFileSync(path.join(place.cwd, "opened"), "utf8")]).toEqual(pages));
});

test("--client-id signs in where clients cannot register, and its secret is never shown", async () => {
  const server = await remote({ registers: false });
  const flags = ["--client-id", "private", "--callback-port", String(server.port)];
  const wrong = await login(server, flags, { TOOLFENCE_CLIENT_SECRET: `${secret}-wrong` });
  expect(wrong).toMatchObject({ status: 2, stderr: expect.stringContaining("TOOLFENCE_CLIENT_SECRET") });
  const right = await login(server, flags, { TOOLFENCE_CLIENT_SECRET: secret });
  expect(right.status).toBe(0);
  for (const { stdout, stderr, pages } of [wrong, right]) {
    expect(pages).toHaveLength(1);
    expect(stdout + stderr).not.toContain(secret);
  }
  server.spoil({ access_token: "lapsed" });
  await server.connect();
});

test("a server that registers no clients is answered with the flags to use", async () => {
  const { connect } = await remote({ registers: false });
  await expect(connect({ show: asAnn })).rejects.toThrow("--client-id");
});

test("with nobody to sign in, the message says how to", async () => {
  const { connect } = await remote();
  await expect(connect()).rejects.toThrow("toolfence proxy --login");
});

test("a forged return is ignored, and a lapsed token is refreshed with no browser and no port", async () => {
  const { connect, spoil, stored } = await remote();
  const show = vi.fn(async (page: URL) => {
    expect((await fetch(`${page.searchParams.get("redirect_uri")}?code=x&state=forged`)).status).toBe(404);
    await asAnn(page);
  });
  await connect({ show });
  const squatter = http.createServer().listen(stored().port, "127.0.0.1");
  onTestFinished(() => void squatter.close());
  await once(squatter, "listening");
  spoil({ access_token: "lapsed" });
  await Promise.all([connect({ show }), connect({ show })]);
  spoil({ access_token: "lapsed" });
  await connect();
  expect(show).toHaveBeenCalledOnce();
});

test("a refresh token that is refused leads to a new sign-in", async () => {
  const { connect, spoil } = await remote();
  const show = vi.fn(asAnn);
  await connect({ show });
  spoil({ access_token: "lapsed", refresh_token: "revoked" });
  await connect({ show });
  expect(show).toHaveBeenCalledTimes(2);
});

test.each([
  ["error=access_denied", "the sign-in was declined"],
  ["error=invalid_scope", "invalid_scope"],
])("a sign-in that ends in %s says so, and opens no second page", async (query, message) => {
  const { connect } = await remote();
  const show = vi.fn(returning(query));
  await expect(connect({ show })).rejects.toThrow(message);
  expect(show).toHaveBeenCalledOnce();
});

test("naming another client signs in again, and the old sign-in lasts until that has worked", async () => {
  const { connect, stored, port } = await remote();
  await connect({ show: asAnn });
  const before = stored();
  const client = { id: "public", secret: undefined };
  await expect(connect({ client, port, show: returning("error=access_denied") })).rejects.toThrow("declined");
  expect(stored()).toEqual(before);
  await connect({ client, port, show: asAnn });
  expect(stored()).toMatchObject({ client: { client_id: "public" }, port });
});

test("a sign-in outlasts a run that names its client with a wrong secret, or with none", async () => {
  const { connect, spoil, port } = await remote();
  const show = vi.fn(asAnn);
  await connect({ client: { id: "private", secret }, port, show });
  spoil({ access_token: "lapsed" });
  await expect(connect({ client: { id: "private", secret: "typo" }, show: asAnn })).rejects.toThrow(
    "rejects the client",
  );
  await connect({ client: { id: "private", secret: undefined }, show });
  expect(show).toHaveBeenCalledOnce();
});

test.each([
  [true, "https://client.example/toolfence.json"],
  [false, "registered"],
])("where metadata documents are supported is %s, the client is %s", async (supported, clientId) => {
  const server = await listenOnLoopback(async (request, response) => {
    const { origin, url } = server;
    const [authorization_endpoint, token_endpoint, registration_endpoint] = ["page", "token", "register"].map(
      (name) => `${origin}/${name}`,
    );
    const answer = {
      "/.well-known/oauth-protected-resource/mcp": { resource: url, authorization_servers: [origin] },
      "/.well-known/oauth-authorization-server": {
        ...{ issuer: origin, authorization_endpoint, token_endpoint, registration_endpoint },
        ...{ response_types_supported: ["code"], code_challenge_methods_supported: ["S256"] },
        client_id_metadata_document_supported: supported,
      },
      "/register": { client_id: "registered", redirect_uris: [] },
    }[request.url];
    response.writeHead(answer ? 200 : 401, { "content-type": "application/json" }).end(JSON.stringify(answer ?? {}));
  });
  onTestFinished(server.close);
  const flags = ["--client-metadata", "https://client.example/toolfence.json"];
  const { pages } = await login({ url: server.url, place: project() }, flags, {}, returning("error=access_denied"));
  expect(new URL(pages[0]).searchParams.get("client_id")).toBe(clientId);
});
