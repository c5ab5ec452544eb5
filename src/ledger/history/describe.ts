import { inert } from "../../text/terminal.ts";
import { counted } from "../../text/words.ts";
import type { HistoryRow, LoggedCall } from "../api/history.ts";
import type { AuditRecord, CallFacts, Objection } from "../api/records.ts";
import { LOSS } from "../loss.ts";

type RowWords = Pick<HistoryRow, "label" | "source" | "text" | "result">;
type NamedCall = Pick<CallFacts, "server" | "tool" | "destinations" | "moreDestinations" | "project" | "command">;

/** Stands in a call's `reasons` when a host ran it although the guard had not allowed it or asked about it. */
export const NOT_JUDGED = "not-judged";

const MOST_NAMED = 3;
const LONGEST_COMMAND = 400;
const VERDICTS = { ask: "asked", deny: "refused" } as const;
const OUTCOMES = { ok: "ok", error: "failed", unknown: "cut off, outcome unknown" } as const;

const name = (text: string): string => inert(text, 120);
const codeOf = ({ fence, code }: Objection): string => `${fence}: ${code}`;

function someOf(items: readonly string[], unnamed = 0): string {
  const more = Math.max(items.length - MOST_NAMED, 0) + unnamed;
  return items.slice(0, MOST_NAMED).map(name).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function targetOf({ command, destinations, moreDestinations, project }: NamedCall): string {
  // One word, such as the `view` of an editing tool, says little without what it acts on.
  if (command && /\s/.test(command)) return inert(command, LONGEST_COMMAND);
  const values = destinations.map(({ value }) =>
    project && value.startsWith(`${project}/`) ? value.slice(project.length + 1) : value,
  );
  // A value that is not one word is quoted, so that it cannot pass for a part of our line.
  const quoted = [...new Set(values)].map((value) => (/^[!#-~]+$/.test(value) ? value : JSON.stringify(value)));
  return `${inert(command ?? "", LONGEST_COMMAND)} ${someOf(quoted, moreDestinations)}`.trim();
}

/** The tool, with its command or destinations. */
export const describeCall = (call: NamedCall): string =>
  `${name(`${call.server}/${call.tool}`)} ${targetOf(call)}`.trimEnd();

/** A host reports only calls that finished, so its silence after a question proves nothing. The sandbox's does. */
export const mayHaveRun = ({ status, askedInHost, sandboxed }: LoggedCall): boolean =>
  status === "asked" && askedInHost === true && !sandboxed;

function endingOf(call: LoggedCall): string | undefined {
  const { status, outcome, exitCode, objection, host = "the host" } = call;
  if (status === "refused") return objection && codeOf(objection);
  if (mayHaveRun(call)) return `declined in ${name(host)}, or run and never reported`;
  if (status === "asked") return call.askedInHost ? `not approved in ${name(host)}` : "not answered";
  if (status === "approved") return "not run yet";
  if (status === "declined") return call.answeredBy ? undefined : `${name(host)} did not run it`;
  if (exitCode) return `failed with exit code ${exitCode}`;
  return outcome ? OUTCOMES[outcome] : exitCode === 0 ? "ok" : "no result reported";
}

export function callWords(call: LoggedCall): RowWords {
  const { answer, answeredBy, reconciledBy, wouldHave, changed, contacted, blocked, undone } = call;
  const result = [
    endingOf(call),
    // The library and the gateway keep no sentence that would say why.
    call.status !== "ran" && !call.message && call.reasons?.length && `stopped by the policy ${someOf(call.reasons)}`,
    call.reasons?.includes(NOT_JUDGED) && "the guard had not allowed it",
    reconciledBy && `reconciled by ${name(reconciledBy)}`,
    answeredBy && `${answer === "no" ? "declined" : "approved"} by ${name(answeredBy)}`,
    wouldHave && `enforcing would have ${VERDICTS[wouldHave.verdict]} (${codeOf(wouldHave)})`,
    changed?.length && `changed ${someOf(changed.map(({ path }) => path))}`,
    contacted?.length && `contacted ${someOf(contacted)}`,
    blocked?.length && `the sandbox blocked ${someOf(blocked.map(({ target }) => target))}`,
    undone && `undone by ${name(undone.by)}`,
  ];
  const source = name(`${call.server}/${call.tool}`);
  return { label: call.status, source, text: targetOf(call), result: result.filter(Boolean).join("; ") };
}

/** For a record that belongs to no call in the log. The outcome of a call that was pruned gets no words. */
export function eventWords(record: AuditRecord): RowWords | undefined {
  const result = "by" in record && record.by ? `by ${name(record.by)}` : "";
  const words = (label: string, text: string): RowWords => ({ label, source: "", text, result });
  switch (record.type) {
    case "refusals": {
      const text = `${counted(record.count, "more call")} of ${name(record.subject)}`;
      return { ...words(VERDICTS[record.verdict], text), result: codeOf(record) };
    }
    case "approval": {
      const label = record.answer === "no" ? "declined" : record.answer === "revoked" ? "revoked" : "approved";
      return words(label, describeCall(record));
    }
    case "pin":
      return words(record.action, name(record.tool ? `${record.server}/${record.tool}` : record.server));
    case "revocation":
      return words(record.action, `${record.kind} ${name(record.target)}`);
    case "policy":
      return words("policy", `version ${name(record.version)} came into force`);
    case "prune":
      return words("pruned", counted(record.count, "record"));
    case "loss":
      return words("lost", `${LOSS}; it had reached record ${record.missing.seq}`);
    case "acknowledgement":
      return words("noted", "the loss of records was acknowledged");
    default:
      return undefined;
  }
}
