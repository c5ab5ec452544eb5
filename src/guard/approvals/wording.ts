import os from "node:os";
import type { Reason } from "../../kernel/decision.ts";
import type { Destination, Effect, Operation } from "../../kernel/operation.ts";
import type { CallFacts } from "../../ledger/api/records.ts";
import type { Grant, GrantAccess } from "../../lineage/grants.ts";
import type { Coverage } from "../../lineage/session.ts";
import type { JsonObject } from "../../text/json.ts";
import { inert } from "../../text/terminal.ts";
import { isWithin } from "../../text/within.ts";
import { shownArguments, shownValue } from "../facts.ts";
import type { JudgedCall, ObjectedOperation } from "../judge.ts";

const MOST_NAMED = 8;
const MOST_SENTENCES = 8;
const LONGEST_VALUE = 200;
const LONGEST_ARGUMENT = 400;
const MOST_ARGUMENTS = 24;

/** By effect, the gravest first: what is done to a destination, and what is said where there is none. */
const VERBS: readonly (readonly [Effect, aimed: string, unaimed: string])[] = [
  ["pay", "moves money to", "moves money"],
  ["admin", "changes who has access to", "changes who has access"],
  ["delete", "deletes", "deletes something"],
  ["execute", "runs code on", "runs code"],
  ["send", "sends data to", "sends data off this machine"],
  ["write", "changes", "makes a change"],
  ["read", "reads", "reads data"],
];

/** The built-in policies, the gravest first, with how each ends a sentence. Only the first that objects is told. */
const REASONS: ReadonlyMap<string, readonly [aimed: string, unaimed: string]> = new Map([
  ["guard-config", [", which can change what Toolfence allows", " to Toolfence's own settings"]],
  ["destructive", [", which cannot be undone", ", which cannot be undone"]],
  ["loses-work", [", which loses work", ", which loses work"]],
  ["credentials", [", where credentials are kept", " that includes credentials"]],
  ["hidden-code", [", and the code cannot be read beforehand", " that cannot be read beforehand"]],
  [
    "unknown-target",
    [", and on more that is known only when it runs", " on something that is known only when it runs"],
  ],
  ["runs-later", [", which will be run or obeyed after this session", " that will run after this session"]],
  ["outside-scope", [", outside the project", " outside the project"]],
]);
const UNVOUCHED = ["unvouched", "unvouched-pay-or-admin"];

const ACCESS_WORDS: Readonly<Record<GrantAccess, string>> = {
  read: "reading",
  write: "changing",
  fetch: "fetching from",
  send: "sending to",
  execute: "running code on",
};

/** Both ends stay: a host's real owner stands at its end. */
function shortened(text: string, limit: number): string {
  const plain = text.replace(/\s{4,}/g, (gap) => ` (${gap.length} blanks) `);
  const half = Math.floor(limit / 2);
  return plain.length <= limit
    ? inert(plain)
    : `${inert(plain.slice(0, half))} …(${plain.length - 2 * half} more characters)… ${inert(plain.slice(-half))}`;
}

/** Quoted unless it is plainly one word, so that it cannot pass for a part of our sentence. */
function quoted(value: string, field = ""): string {
  const home = os.homedir();
  const text = shortened(
    shownValue(isWithin(value, home) ? `~${value.slice(home.length)}` : value, field),
    LONGEST_VALUE,
  );
  if (/^[!#-~]+$/.test(text)) return text;
  const escaped = (odd: string): string => `\\u{${odd.codePointAt(0)?.toString(16).toUpperCase()}}`;
  return `"${text.replaceAll('"', '\\"').replace(/[^ -~\u2026]/gu, escaped)}"`;
}

const joined = (items: readonly string[]): string => new Intl.ListFormat("en-GB").format(items);
const sentence = (text: string): string => `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/\.$/, "")}.`;

function named(destinations: readonly Pick<Destination, "value" | "field">[], unlisted = 0): string {
  const distinct = [...new Map(destinations.map((destination) => [destination.value, destination])).values()];
  const more = Math.max(distinct.length - MOST_NAMED, 0) + unlisted;
  const names = distinct.slice(0, MOST_NAMED).map(({ value, field }) => quoted(value, field));
  return joined(more > 0 ? [...names, `${more} more`] : names);
}

/** Such as "sends data to", or with no destination "sends data off this machine". */
function verbOf(
  { effects, fetchOnly, onPage }: Pick<Operation, "effects" | "fetchOnly" | "onPage">,
  isAimed: boolean,
): string {
  if (onPage) return isAimed ? "acts on the page at" : "acts on a page whose address is not known";
  if (fetchOnly && isAimed) return "fetches";
  const [, aimed, unaimed] = VERBS.find(([effect]) => effects.includes(effect)) ?? ["read", "uses", "does something"];
  return isAimed ? aimed : unaimed;
}

/** A sentence without its subject, in parts, so that those which differ only in their targets can be joined. */
interface Clause {
  readonly verb: string;
  readonly targets: readonly Destination[];
  readonly reason: string;
}

const clauseOf = (operation: Operation, targets: readonly Destination[], reason = ""): Clause => ({
  verb: verbOf(operation, targets.length > 0),
  targets,
  reason,
});

function unvouched({ operation, destinations }: ObjectedOperation, { prompts }: Coverage): Clause {
  const unknown = destinations.flatMap((destination) => (destination.vouched ? [] : [destination]));
  if (unknown.length === 0)
    return clauseOf(operation, [], operation.effects.includes("execute") ? " that Toolfence cannot check" : "");
  const seenIn = unknown.find(({ firstSeen }) => firstSeen)?.firstSeen;
  const origin = seenIn ? ` and which first appeared in the result of ${inert(seenIn, 100)}` : "";
  return clauseOf(operation, unknown, `, which you ${prompts ? "never mentioned" : "have not allowed"}${origin}`);
}

/** What one operation will do and, of the built-in policies' reasons to ask, the gravest. */
function objection({ tool }: JudgedCall, objected: ObjectedOperation, coverage: Coverage): Clause {
  const { operation, destinations, reasons } = objected;
  if (operation.summary) return { verb: inert(operation.summary, 600), targets: [], reason: "" };
  const [id, endings] = [...REASONS].find(([policy]) => reasons.some((reason) => reason.id === policy)) ?? [];
  if (id && endings) {
    const flag = id.replace("-", "_");
    const flagged = destinations.filter(
      ({ flags, vouched }) => flags?.includes(flag) && !(vouched && flag === "outside_scope"),
    );
    return clauseOf(operation, flagged.length > 0 ? flagged : destinations, endings[destinations.length > 0 ? 0 : 1]);
  }
  if (!reasons.some((reason) => UNVOUCHED.includes(reason.id))) return clauseOf(operation, destinations);
  if (tool.profile.basis !== "unknown") return unvouched(objected, coverage);
  return { verb: "could do anything", targets: [], reason: ", since Toolfence cannot tell what the tool is for" };
}

function inWords(clauses: readonly Clause[]): string[] {
  const alike = new Map<string, Clause>();
  for (const clause of clauses) {
    const key = `${clause.verb}\n${clause.reason}`;
    alike.set(key, { ...clause, targets: [...(alike.get(key)?.targets ?? []), ...clause.targets] });
  }
  return Array.from(alike.values(), ({ verb, targets, reason }) => `${verb} ${named(targets)}`.trimEnd() + reason);
}

/** What will happen and why a person is asked, in sentences. `others` are reasons that are not the policy's. */
export function explanation(judged: JudgedCall, coverage: Coverage, others: readonly Reason[] = []): string[] {
  const { tool, request, objected, assessment } = judged;
  const subject = tool.source.derive ? "This" : inert(`${request.tool.server}/${request.tool.name}`, 200);
  const clauses = inWords(
    objected.length > 0
      ? objected.map((one) => objection(judged, one, coverage))
      : assessment.operations.map(({ operation, destinations }) => clauseOf(operation, destinations)),
  );
  const told = clauses.slice(0, MOST_SENTENCES).map((text, at) => `${at === 0 ? subject : "It also"} ${text}.`);
  if (clauses.length > told.length)
    told.push(`It does ${clauses.length - told.length} more things that need your yes.`);
  const own = [...objected.flatMap(({ reasons }) => reasons), ...others].filter(
    ({ id }) => !REASONS.has(id) && !UNVOUCHED.includes(id),
  );
  return [...told, ...new Set(own.map(({ text }) => sentence(inert(text, 300))))];
}

/** Such as `["reading", "anything in ~/notes"]`. */
function grantWords({ access, kind, value }: Grant): [verb: string, object: string] {
  if (kind === "tool") return ["using", `${quoted(value)} again`];
  if (kind === "command") return ["running", inert(value)];
  if (kind === "link") return ["fetching", quoted(value)];
  const what = { folder: "anything in ", repository: "the repository ", file: "", host: "", recipient: "" }[kind];
  return [ACCESS_WORDS[access], what + quoted(value)];
}

/** Such as "reading anything in ~/notes and fetching from x.example and y.example". */
export function grantsInWords(grants: readonly Grant[]): string {
  const objects = new Map<string, string[]>();
  for (const [verb, object] of grants.map(grantWords)) objects.set(verb, [...(objects.get(verb) ?? []), object]);
  const phrases = Array.from(objects, ([verb, all]) => `${verb} ${joined(all)}`);
  return phrases.length < grants.length ? phrases.join(", and ") : joined(phrases);
}

/** For a question that takes only a yes or a no. */
export const whatYesCovers = (grants: readonly Grant[] = []): string =>
  grants.length > 0
    ? `A yes also covers ${grantsInWords(grants)} for the rest of this session.`
    : "A yes covers only this call.";

/** A recorded call in a few words, such as "mail/send_email sends data to r@x.example." */
export function headline({ server, tool, effects, destinations, moreDestinations }: CallFacts): string {
  const fetchOnly = destinations.every((destination) => destination.fetchOnly);
  const verb = verbOf({ effects, fetchOnly }, destinations.length > 0);
  return `${[inert(`${server}/${tool}`, 200), verb, named(destinations, moreDestinations)].join(" ").trimEnd()}.`;
}

/** One line for each argument, each cut on its own, so that a long one hides no other. */
export function argumentLines(args: JsonObject): string[] {
  const shown = [...args];
  const lines = shown
    .slice(0, MOST_ARGUMENTS)
    .map((entry) => `  ${shortened(shownArguments(new Map([entry])).slice(1, -1), LONGEST_ARGUMENT)}`);
  return shown.length > MOST_ARGUMENTS ? [...lines, `  and ${shown.length - MOST_ARGUMENTS} more arguments`] : lines;
}
