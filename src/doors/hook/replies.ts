// Replies in each host's own dialect. The thin client loads them, from a bundle of their own, only when the hook fails.
import type { HookDecision, HookDialect } from "../../knowledge/hosts/hook.ts";
import { orAbsent } from "../../text/failure.ts";
import { canonical, isArray, isObject, type Json, type JsonLike, toJson } from "../../text/json.ts";
import { hostNamed, readEvent } from "./event.ts";
import { blocked, type HookInvocation, type HookReply } from "./protocol.ts";

/** These say what kind of result it is, or hold a picture, which could not be masked anyway. */
const STRUCTURAL_KEY = /^(?:type|status|mode|base64|mimeType|media_type)$/;

export const printing = (output: JsonLike | undefined): HookReply => ({
  status: 0,
  stdout: output === undefined ? "" : `${canonical(toJson(output))}\n`,
  stderr: "",
});

export const verdictFor = ({ verdict }: HookDialect, decision: HookDecision, reason: string): HookReply =>
  verdict ? printing(verdict(decision, reason)) : { status: 2, stdout: "", stderr: `${reason}\n` };

/** A notice in the place of each text. The shape stays, since a host ignores a replacement that does not fit its tool. */
function withheld(json: Json, notice: string): Json {
  if (typeof json === "string") return json && notice;
  if (isArray(json)) return json.slice(0, 1).map((item) => withheld(item, notice));
  if (!isObject(json)) return json;
  const isKept = (key: string, value: Json): boolean =>
    typeof value === "string" &&
    (STRUCTURAL_KEY.test(key) || (key === "data" && /^(?:image|audio|base64)$/.test(String(json.get("type")))));
  return new Map(Array.from(json, ([key, value]) => [key, isKept(key, value) ? value : withheld(value, notice)]));
}

/** Blocks a call, or keeps a result that was not checked for secrets from the model, where the host allows that. */
export function replyToFailure(reason: string, bytes: Uint8Array, invocation: HookInvocation): HookReply {
  const event = orAbsent(() => readEvent(bytes, invocation));
  if (event?.kind === "after" && event.call.kind !== "inert") {
    const { replacement, withholding } = event.host.hook.dialect;
    const notice = `The call ran, but Toolfence withheld its result, which it could not check: ${reason}`;
    if (replacement && event.isResult) return printing(replacement(withheld(event.output, notice)));
    if (withholding) return printing(withholding(notice));
  }
  const reply = blocked(reason);
  const dialect = hostNamed(invocation.host)?.hook.dialect;
  return dialect?.ignoresStatus ? verdictFor(dialect, "deny", reply.stderr.trim()) : reply;
}
