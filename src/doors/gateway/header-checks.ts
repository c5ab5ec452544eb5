import type { IncomingHttpHeaders } from "node:http";
import { isModern, LEGACY_VERSIONS, META, MODERN_VERSION } from "../../mcp/era.ts";
import {
  HEADER,
  type Mirrored,
  mirroredArguments,
  mirroredEnvelope,
  mismatchedHeader,
} from "../../mcp/http/headers.ts";
import { type Message, RPC, type RpcRequest } from "../../mcp/message.ts";
import { isObject, member } from "../../text/json.ts";
import type { ClientSide } from "./connection.ts";
import { Rejection, retryAfter } from "./reply.ts";

const HEADER_MISMATCH = -32020;
const MISSING_CAPABILITY = -32021;
const UNSUPPORTED_VERSION = -32022;

const BAD_REQUESTS = [RPC.parse, RPC.invalidRequest, HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION];

/** The modern era states some errors in the HTTP status too. */
export const statusForError = (code: number | undefined): number =>
  code === RPC.unknownMethod ? 404 : BAD_REQUESTS.some((bad) => bad === code) ? 400 : 200;

function checkAll(mirrored: Mirrored, headers: IncomingHttpHeaders): void {
  const name = mismatchedHeader(mirrored, headers);
  if (name !== undefined)
    throw new Rejection(400, `the header ${name} is missing or does not match the body`, { code: HEADER_MISMATCH });
}

/** Whether the body or the headers say that this is of the sessionless era. */
export const claimsModern = (message: Message, headers: IncomingHttpHeaders): boolean =>
  ("params" in message && isModern(message.params)) || headers[HEADER.version] === MODERN_VERSION;

/** A load balancer may route on the headers, so they must agree with the body that is judged. */
export function checkModern({ method, params }: RpcRequest, headers: IncomingHttpHeaders): void {
  const meta = params?.get("_meta");
  if (typeof member(meta, META.version) !== "string" || !isObject(member(meta, META.capabilities)))
    throw new Rejection(400, `params._meta needs ${META.version} and ${META.capabilities}`, {
      code: RPC.invalidParams,
    });
  checkAll(mirroredEnvelope(method, params), headers);
  const requested = member(meta, META.version);
  // A later version might run tools in a way that the guard does not know.
  if (requested !== MODERN_VERSION) {
    const data = { supported: [MODERN_VERSION], requested };
    throw new Rejection(400, "its protocol version is not supported", { code: UNSUPPORTED_VERSION, data });
  }
  // On a connection that is shared, a handshake would change the protocol version for the other clients.
  if (method === "initialize") throw new Rejection(404, "this era has no initialize", { code: RPC.unknownMethod });
}

/** Where a mirrored header is not needed, one that is sent must still be true. */
function checkSent(mirrored: Mirrored, headers: IncomingHttpHeaders): void {
  checkAll(new Map([...mirrored].filter(([name]) => name !== HEADER.version && name in headers)), headers);
}

export function checkEnvelopes(messages: readonly Message[], headers: IncomingHttpHeaders): void {
  for (const message of messages)
    if ("method" in message) checkSent(mirroredEnvelope(message.method, message.params), headers);
}

export function checkLegacy(messages: readonly Message[], headers: IncomingHttpHeaders): void {
  const version = headers[HEADER.version]?.toString();
  const initializes = messages.some((message) => message.kind === "request" && message.method === "initialize");
  if (version !== undefined && !initializes && !LEGACY_VERSIONS.includes(version))
    throw new Rejection(400, `the header ${HEADER.version} names no version that this gateway knows`);
  checkEnvelopes(messages, headers);
}

export const mirrorsArguments = (headers: IncomingHttpHeaders): boolean =>
  Object.keys(headers).some((name) => name.startsWith("mcp-param-"));

/** Only a tool's schema says which arguments the `Mcp-Param-*` headers repeat. */
export async function checkArguments(
  relay: ClientSide,
  { method, params }: RpcRequest,
  headers: IncomingHttpHeaders,
): Promise<void> {
  if (method !== "tools/call") return;
  // Without the list, the relay refuses the call and says why. If the relay does get the list, no header may go unchecked.
  const schema = await relay.schemaFor(params).catch(() => {
    if (mirrorsArguments(headers)) throw new Rejection(503, "the server's tools cannot be listed", retryAfter(5));
    return undefined;
  });
  (isModern(params) ? checkAll : checkSent)(mirroredArguments(schema, params?.get("arguments")), headers);
}
