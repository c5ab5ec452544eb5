import { randomUUID } from "node:crypto";
import { type RpcRequest, readMessage } from "../../mcp/message.ts";
import { digest } from "../../text/digest.ts";
import { canonical, type JsonObject, member, toJson } from "../../text/json.ts";

/** Well within what proxies allow for one header. */
const LONGEST_ID = 2048;
export const HANDSHAKE_ID = "toolfence-resumed-handshake";

const withDigest = (scope: string, body: string): string => `${body}.${digest(`${scope} ${body}`).slice(-32)}`;

/**
 * An id can carry its handshake, so that any gateway can make that again after a restart. Its digest needs no key:
 * whoever could forge an id for themselves could as well send the `initialize` in it. `scope` is what the id is good
 * for: a path and a subject.
 */
export function newSessionId(scope: string, handshake: JsonObject | undefined): string {
  if (!handshake) return randomUUID();
  const client = handshake.get("clientInfo");
  const kept = toJson({
    protocolVersion: handshake.get("protocolVersion"),
    capabilities: handshake.get("capabilities"),
    clientInfo: { name: member(client, "name"), version: member(client, "version") },
  });
  const id = withDigest(scope, `${randomUUID()}.${Buffer.from(canonical(kept)).toString("base64url")}`);
  return id.length <= LONGEST_ID ? id : randomUUID();
}

/** The `initialize` request that an id of this scope carries. */
export function handshakeIn(scope: string, id: string): RpcRequest | undefined {
  const [nonce, encoded = ""] = id.split(".");
  if (id !== withDigest(scope, `${nonce}.${encoded}`)) return undefined;
  const params = Buffer.from(encoded, "base64url").toString();
  const request = `{"jsonrpc":"2.0","id":"${HANDSHAKE_ID}","method":"initialize","params":${params}}`;
  const read = readMessage(request, "client");
  return read.kind === "request" ? read : undefined;
}
