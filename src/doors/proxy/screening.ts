// The requests that are neither a call nor a read. Some show what a server's resources and prompts are, and a caller
// who has been revoked may send none.

import type { GuardSession } from "../../guard/session.ts";
import { readCall } from "../../guard/tools/reads.ts";
import type { Toolset } from "../../guard/tools/toolset.ts";
import type { Refusal } from "../../kernel/refusal.ts";
import { LISTEN, resultInEra } from "../../mcp/era.ts";
import { envelope, errorResponse, RPC, type RpcRequest } from "../../mcp/message.ts";
import type { ReadMethod } from "../../policy/facts.ts";
import { isArray, type JsonObject, member } from "../../text/json.ts";

/** Each listing, with the member of its result that holds the items, and the read that it leads to. */
const LISTINGS = new Map<string, readonly [string, ReadMethod]>([
  ["resources/list", ["resources", "resources/read"]],
  ["resources/templates/list", ["resourceTemplates", "resources/read"]],
  ["prompts/list", ["prompts", "prompts/get"]],
]);

export const BROWSING_METHODS = [...LISTINGS.keys(), "resources/subscribe", "completion/complete"];

const UNREADABLE: Refusal = { fence: "policy", code: "POLICY_DENIED", hint: "you may not read what it names" };

function watchedUris({ method, params }: RpcRequest): readonly unknown[] {
  if (method === "resources/subscribe") return [params?.get("uri")];
  const uris = method === LISTEN ? member(params, "notifications", "resourceSubscriptions") : undefined;
  return isArray(uris) ? uris : [];
}

const isBrowsing = (request: RpcRequest): boolean =>
  BROWSING_METHODS.includes(request.method) || watchedUris(request).length > 0;

async function mayBrowse(session: GuardSession, reads: Toolset, request: RpcRequest): Promise<boolean> {
  const completesPrompt = member(request.params, "ref", "type") === "ref/prompt";
  const read = LISTINGS.get(request.method)?.[1] ?? (completesPrompt ? "prompts/get" : "resources/read");
  if (!(await session.usableTools(reads)).has(read)) return false;
  for (const uri of watchedUris(request)) {
    const call = readCall("resources/read", new Map([["uri", String(uri)]]));
    if (await session.wouldRefuse(reads, call)) return false;
  }
  return true;
}

/** The answer to give in the server's place, if the request must not reach it. */
export async function answerInstead(
  session: GuardSession,
  reads: Toolset,
  request: RpcRequest,
): Promise<JsonObject | undefined> {
  const isUnreadable = isBrowsing(request) && !(await mayBrowse(session, reads, request));
  const refusal = isUnreadable ? UNREADABLE : await session.revocation();
  if (!refusal) return undefined;
  const { id, method, params } = request;
  const [items] = LISTINGS.get(method) ?? [];
  if (items) return envelope({ id, result: resultInEra({ [items]: [] }, params) });
  await session.refuseEarly(reads.server, method, refusal);
  return errorResponse(id, RPC.invalidParams, `Toolfence refused this request: ${refusal.hint}`, { ...refusal });
}
