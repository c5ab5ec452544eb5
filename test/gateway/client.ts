// A bare HTTP client of both eras, for what an SDK never sends and for measuring.
import http from "node:http";
import { text as textOf } from "node:stream/consumers";

const agent = new http.Agent({ keepAlive: true });

/** Resolves when the headers have come. */
export const open = (url, { method = "POST", headers = {}, body = undefined, signal = undefined }) =>
  new Promise<http.IncomingMessage>((resolve, reject) => {
    const all = { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers };
    const sent = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
    http
      .request(url, { method, headers: sent, agent, signal }, resolve)
      .on("error", reject)
      .end(typeof body === "object" ? JSON.stringify(Array.isArray(body) ? body : { jsonrpc: "2.0", ...body }) : body);
  });

export const eventsIn = (text: string) =>
  Array.from(text.matchAll(/^data: ?(\S.*)$/gm), ([, data]) => JSON.parse(data));

/** The whole reply. Its last message's members stand beside `status`. */
export async function send(url, options = {}) {
  const response = await open(url, options);
  const text = await textOf(response);
  const json = response.headers["content-type"]?.startsWith("application/json");
  const messages = json ? [JSON.parse(text)] : eventsIn(text);
  return { ...messages.at(-1), status: response.statusCode, headers: response.headers, text, messages };
}

/** A request of the sessionless era, with the headers that it needs. */
export function modern(method, params = {}, { id = 1, headers = {}, capabilities = {}, signal = undefined } = {}) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": capabilities,
    ...params._meta,
  };
  return {
    signal,
    body: { id, method, params: { ...params, _meta } },
    headers: { "mcp-protocol-version": "2026-07-28", "mcp-method": method, "mcp-name": params.name, ...headers },
  };
}

export const call = (url, name, args = {}, { meta = {}, ...options } = {}) =>
  send(url, modern("tools/call", { name, arguments: args, _meta: meta }, options));

export const greeting = (capabilities = {}) => ({
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities, clientInfo: { name: "bare", version: "1" } },
});

/** A session of the handshake era. */
export async function session(url, { headers: given = {}, capabilities = {} } = {}) {
  const first = await send(url, { headers: given, body: greeting(capabilities) });
  if (!first.result) throw new Error(`HTTP ${first.status}: ${first.text}`);
  const headers = { ...given, "mcp-session-id": first.headers["mcp-session-id"], "mcp-protocol-version": "2025-11-25" };
  const post = (body, more = {}) => send(url, { headers: { ...headers, ...more }, body });
  await post({ method: "notifications/initialized" });
  let count = 1;
  const request = (name, args = {}, id = count++) => ({ id, method: "tools/call", params: { name, arguments: args } });
  return { headers, post, request, call: (name, args, id = undefined) => post(request(name, args, id)) };
}
