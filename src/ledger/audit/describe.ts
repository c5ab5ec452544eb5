import { inert } from "../../text/terminal.ts";
import { counted } from "../../text/words.ts";
import type { AuditRecord, CallFacts } from "../api/records.ts";

const MOST_NAMED = 3;
const VERDICTS = { allow: "ran", ask: "asked", deny: "refused" } as const;
const ANSWERS = {
  once: "approved",
  session: "approved",
  always: "approved",
  no: "declined",
  revoked: "revoked",
} as const;

const name = (text: string): string => inert(text, 120);

export function describeCall({
  server,
  tool,
  destinations,
  moreDestinations = 0,
}: Pick<CallFacts, "server" | "tool" | "destinations" | "moreDestinations">): string {
  const named = destinations.slice(0, MOST_NAMED).map(({ value }) => JSON.stringify(value));
  const unnamed = destinations.length - named.length + moreDestinations;
  const more = unnamed > 0 ? ` and ${unnamed} more` : "";
  return [name(`${server}/${tool}`), ...named.map(name)].join(" ") + more;
}

/** Most calls succeed, and a listing that says so after each one buries the calls themselves. */
export const isRoutine = (record: AuditRecord): boolean =>
  record.type === "outcome" && record.outcome === "ok" && !record.by;

/** One word and one line for a person, with untrusted text made harmless. */
export function describeRecord(record: AuditRecord): readonly [label: string, text: string] {
  switch (record.type) {
    case "call": {
      const objection = record.verdict === "allow" ? record.wouldHave : record;
      const would = record.verdict === "allow" && objection ? `would have been ${VERDICTS[objection.verdict]}, ` : "";
      const why = objection ? ` (${would}${objection.fence}: ${objection.code})` : "";
      return [VERDICTS[record.verdict], describeCall(record) + why];
    }
    case "refusals":
      return [
        VERDICTS[record.verdict],
        `${counted(record.count, "more call")} of ${name(record.subject)} (${record.fence}: ${record.code})`,
      ];
    case "outcome": {
      const which =
        record.spends.length === 1 ? `call ${name(record.spends.join())}` : counted(record.spends.length, "call");
      return [record.outcome, record.by ? `${which}, reconciled by ${name(record.by)}` : which];
    }
    case "continuation":
      return ["resumed", `call ${name(record.spend)}, round ${record.round}`];
    case "approval":
      return [ANSWERS[record.answer], `${describeCall(record)} (${record.answer}, by ${name(record.by)})`];
    case "pin":
      return [
        record.action,
        name(record.tool ? `${record.server}/${record.tool}` : record.server) +
          (record.by ? `, by ${name(record.by)}` : ""),
      ];
    case "revocation":
      return [record.action, `${record.kind} ${name(record.target)}, by ${name(record.by)}`];
    case "policy":
      return ["policy", `version ${name(record.version)}, by ${name(record.by)}`];
    case "prune":
      return ["pruned", `${counted(record.count, "record")}, by ${name(record.by)}`];
  }
}
