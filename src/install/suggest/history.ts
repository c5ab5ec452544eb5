import { TEST_SESSION } from "../../doors/hook/protocol.ts";
import type { Audit, CallFacts, RecordedDestination } from "../../ledger/api/records.ts";
import { allRecords } from "../../ledger/audit/query.ts";

/** One time that the guard asked, or in observe mode would have. */
export interface PastQuestion extends Pick<CallFacts, "server" | "tool" | "session" | "project"> {
  readonly changesFiles: boolean;
  /** The ids of the policies that asked. */
  readonly reasons: readonly string[];
  /** Those that nothing vouched for. */
  readonly destinations: readonly RecordedDestination[];
  readonly answer: "observed" | "yes" | "no" | "none";
}

export interface History {
  readonly calls: number;
  readonly refused: number;
  readonly asked: readonly PastQuestion[];
  /** Destinations of any call, refused ones too, that first appeared in untrusted content. */
  readonly planted: readonly RecordedDestination[];
}

/** What an answer's record has in common with the question's: the tool and its destinations, in one session. */
function callKey(call: Pick<PastQuestion, "session" | "server" | "tool" | "destinations">): string {
  return JSON.stringify([call.session, call.server, call.tool, call.destinations.map(({ value }) => value).sort()]);
}

export async function readHistory(audit: Audit, since: number): Promise<History> {
  const asked: { -readonly [Key in keyof PastQuestion]: PastQuestion[Key] }[] = [];
  const planted: RecordedDestination[] = [];
  /** By `callKey`, then by request: a call that is tried again while its question is open is still one question. */
  const open = new Map<string, Map<string | undefined, (typeof asked)[number]>>();
  let calls = 0;
  let refused = 0;
  for await (const record of allRecords(audit, { since, oldestFirst: true })) {
    if (record.type === "approval" && record.answer !== "revoked") {
      const waiting = open.get(callKey(record));
      const [request, question] = [...(waiting ?? [])].at(-1) ?? [];
      if (question) question.answer = record.answer === "no" ? "no" : "yes";
      waiting?.delete(request);
    }
    if (record.type !== "call" || record.session?.startsWith(TEST_SESSION)) continue;
    const { server, tool, session, project, effects, reasons = [], request, wouldHave } = record;
    const destinations = record.destinations.filter(({ vouchedBy }) => vouchedBy === undefined);
    planted.push(...destinations.filter(({ seenIn }) => seenIn !== undefined));
    const verdict = wouldHave?.verdict ?? record.verdict;
    if (record.verdict === "allow" && record.approval !== undefined) continue;
    const waiting = open.get(callKey(record)) ?? new Map();
    if (record.verdict === "ask" && waiting.has(request)) continue;
    calls++;
    if (verdict === "deny") refused++;
    if (verdict !== "ask") continue;
    const changesFiles = effects.includes("write") || effects.includes("delete");
    // An earlier answer that covered a part of the call is among its reasons too.
    const policies = reasons.filter((id) => id !== "observe" && !id.startsWith("remembered:"));
    const question = { server, tool, session, project, changesFiles, destinations, reasons: policies };
    asked.push({ ...question, answer: wouldHave ? "observed" : "none" });
    if (!wouldHave) open.set(callKey(record), waiting.set(request, asked.at(-1)));
  }
  return { calls, refused, asked, planted };
}
