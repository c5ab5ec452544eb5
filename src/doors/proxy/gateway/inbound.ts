import type { IncomingHttpHeaders } from "node:http";
import { isModern, META, MODERN_VERSION } from "../../../mcp/era.ts";
import { disagreeing, HEADER, mirroredEnvelope } from "../../../mcp/http/mirror.ts";
import { type Message, type Request, RPC } from "../../../mcp/message.ts";
import { isObject, member } from "../../../text/json.ts";
import { Rejection } from "./rejection.ts";

const [HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION] = [-32020, -32021, -32022];
const LEGACY_VERSIONS = ["2024-10-07", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];

/** The errors that the modern era also states in the HTTP status. */
export const MODERN_STATUS = new Map<number, number>([
  [RPC.parse, 400],
  [RPC.invalidRequest, 400],
  [RPC.unknownMethod, 404],
  [HEADER_MISMATCH, 400],
  [MISSING_CAPABILITY, 400],
  [UNSUPPORTED_VERSION, 400],
]);

export const headerMismatch = (name: string): Rejection =>
  new Rejection(400, `the header ${name} is missing or does not match the body`, { code: HEADER_MISMATCH });

/** Whether the body or the headers say that this is of the sessionless era. */
export const claimsModern = (message: Message, headers: IncomingHttpHeaders): boolean =>
  ("params" in message && isModern(message.params)) || headers[HEADER.version] === MODERN_VERSION;

/** What routes on headers in front of us must have seen what we are about to judge. */
export function checkModern({ method, params }: Request, headers: IncomingHttpHeaders): void {
  const meta = params?.get("_meta");
  if (typeof member(meta, META.version) !== "string" || !isObject(member(meta, META.capabilities)))
    throw new Rejection(400, `params._meta needs ${META.version} and ${META.capabilities}`, {
      code: RPC.invalidParams,
    });
  const header = disagreeing(mirroredEnvelope(method, params), headers);
  if (header !== undefined) throw headerMismatch(header);
  const requested = member(meta, META.version);
  // A later version might run tools in a way that the guard does not know.
  if (requested !== MODERN_VERSION) {
    const data = { supported: [MODERN_VERSION], requested };
    throw new Rejection(400, "its protocol version is not supported", { code: UNSUPPORTED_VERSION, data });
  }
  // On a connection that is shared, a handshake would change the ground under the other clients.
  if (method === "initialize") throw new Rejection(404, "this era has no initialize", { code: RPC.unknownMethod });
}

/** The older era needs no mirrored header, but one that is sent must be true. */
export function checkLegacy(messages: readonly Message[], headers: IncomingHttpHeaders): void {
  const version = headers[HEADER.version]?.toString();
  const greets = messages.some((message) => message.kind === "request" && message.method === "initialize");
  if (version !== undefined && !greets && !LEGACY_VERSIONS.includes(version))
    throw new Rejection(400, `the header ${HEADER.version} names no version that this gateway knows`);
  for (const message of messages) {
    if (!("method" in message)) continue;
    const sent = [...mirroredEnvelope(message.method, message.params)].filter(
      ([name]) => name !== HEADER.version && name in headers,
    );
    const header = disagreeing(new Map(sent), headers);
    if (header !== undefined) throw headerMismatch(header);
  }
}
