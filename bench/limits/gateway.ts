import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { KiB, type Limits, MiB, times, words } from "./limit.ts";
import { call, FAILED, RAN } from "./messages.ts";

const INITIALIZE = JSON.stringify({
  jsonrpc: "2.0",
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "limits", version: "1" } },
});
const PING = '{"jsonrpc":"2.0","id":1,"method":"ping"}';

/** A client of the handshake era. */
class Client {
  readonly #url: string;
  readonly #headers: Record<string, string> = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };

  constructor(url: string) {
    this.#url = url;
  }

  /** From now on, no reply streams. */
  takeOnlyJson(): void {
    this.#headers.accept = "application/json";
  }

  /** Resolves when the headers have come. With no body, it opens the stream of notifications. */
  async open(body?: string): Promise<http.IncomingMessage> {
    const request = http.request(this.#url, { method: body === undefined ? "GET" : "POST", headers: this.#headers });
    // Refusing a body may mean not reading it all.
    const [response] = await once(request.on("error", () => {}).end(body), "response");
    return response.on("error", () => {});
  }

  /** The status, then the body. */
  async post(body: string): Promise<string> {
    const response = await this.open(body);
    const session = response.headers["mcp-session-id"];
    if (session) this.#headers["mcp-session-id"] = String(session);
    return `${response.statusCode} ${await text(response)}`;
  }
}

async function greeted(url: string): Promise<Client> {
  const client = new Client(url);
  await client.post(INITIALIZE);
  return client;
}

/** Starts `count` sessions and keeps each in use. Tells how the last one fared. */
async function holdSessions(url: string, count: number): Promise<string> {
  let last = "";
  for (const client of times(count, () => new Client(url))) {
    last = await client.post(INITIALIZE);
    if (last.startsWith("200")) await client.open();
  }
  return last;
}

async function neverReading(url: string, size: number): Promise<string> {
  const client = await greeted(url);
  const stream = (await client.open()).pause();
  const notice = { jsonrpc: "2.0", method: "notifications/message", params: { level: "info", data: words(MiB) } };
  const script = JSON.stringify({ script: { lines: [JSON.stringify(notice)] } });
  // A reply that does not stream leaves each notice to the stream that nobody reads.
  client.takeOnlyJson();
  for (let sent = 0; sent < size / MiB; sent++) await client.post(call(script));
  await sleep(500);
  stream.resume();
  await sleep(500);
  return stream.destroyed ? "cut off" : "open";
}

export const GATEWAY: Limits = {
  "gateway request bytes": [
    [15.9 * MiB, RAN],
    [400 * MiB, /^413/],
    (trial, size) => trial.gateway("", async (url) => (await greeted(url)).post(call(`{"a":"${words(size)}"}`))),
  ],
  "gateway requests a minute": [
    [1199, /^0 refused/],
    [10_000, /^[78]\d{3} refused/],
    (trial, size) =>
      trial.gateway("requests_per_minute = 1200", async (url) => {
        const client = await greeted(url);
        let refused = 0;
        for (let sent = 0; sent < size; sent++) refused += Number((await client.post(PING)).startsWith("429"));
        return `${refused} refused`;
      }),
  ],
  "gateway sessions, set to 8": [
    [8, /^200/],
    [2000, /^503/],
    (trial, size) => trial.gateway("max_sessions = 8", (url) => holdSessions(url, size)),
  ],
  "gateway sessions of one subject": [
    [32, /^200/],
    [2000, /^429/],
    (trial, size) => trial.gateway("max_sessions_per_subject = 32", (url) => holdSessions(url, size)),
  ],
  "gateway idle milliseconds, set to 2,000": [
    [1000, /^200/],
    [6000, /^404/],
    (trial, size) =>
      trial.gateway("idle_seconds = 2", async (url) => {
        const client = await greeted(url);
        await sleep(size);
        return client.post(PING);
      }),
  ],
  "gateway unread bytes": [
    [15 * MiB, /^open/],
    [200 * MiB, /^cut off/],
    (trial, size) => trial.gateway("", (url) => neverReading(url, size)),
  ],
  "gateway bytes kept for a retry": [
    [255 * KiB, /"text":"a b /],
    [30 * MiB, /ALREADY_DONE/],
    (trial, size) =>
      trial.gateway("", async (url) => {
        const client = await greeted(url);
        const keyed = call(`{"text":"a b ","script":{"repeat":${size / 4}}},"_meta":{"toolfence/idempotencyKey":"k"}`);
        await client.post(keyed);
        return client.post(keyed);
      }),
  ],
  "gateway retry key characters": [
    [200, RAN],
    [10_000_000, FAILED],
    (trial, size) =>
      trial.gateway("", async (url) =>
        (await greeted(url)).post(call(`{},"_meta":{"toolfence/idempotencyKey":"${"k".repeat(size)}"}`)),
      ),
  ],
  "gateway bytes that a server leaves unread": [
    [120 * MiB, /^200/],
    [400 * MiB, /^404/],
    (trial, size) =>
      trial.gateway("", async (url) => {
        const client = await greeted(url);
        await client.post(call('{"script":{"stall":true}}'));
        const notice = JSON.stringify({
          jsonrpc: "2.0",
          method: "notifications/progress",
          params: { message: words(8 * MiB) },
        });
        for (let sent = 0; sent < size; sent += 8 * MiB) await client.post(notice);
        await sleep(3000);
        return String((await client.open()).statusCode);
      }),
  ],
};
