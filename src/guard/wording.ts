import type { Reason } from "../kernel/decision.ts";
import type { CallFacts } from "../ledger/api/records.ts";
import type { AssessedOperation } from "../lineage/assessment.ts";
import type { Coverage } from "../lineage/session.ts";
import type { JsonObject } from "../text/json.ts";
import { inert } from "../text/terminal.ts";
import { shownArguments, shownValue } from "./facts.ts";
import type { JudgedCall } from "./judge.ts";

type AssessedDestination = AssessedOperation["destinations"][number];

const MOST_NAMED = 8;
const LONGEST_VALUE = 200;
const LONGEST_ARGUMENT = 400;
const MOST_ARGUMENTS = 24;
const NOUNS = { path: "path", url: "link", host: "host", email: "address", account: "account", name: "name" } as const;

/** Both ends stay: a host's real owner stands at its end. */
function shortened(text: string, limit: number): string {
  const plain = text.replace(/\s{4,}/g, (gap) => ` (${gap.length} blanks) `);
  const half = Math.floor(limit / 2);
  return plain.length <= limit
    ? inert(plain)
    : `${inert(plain.slice(0, half))} …(${plain.length - 2 * half} more characters)… ${inert(plain.slice(-half))}`;
}

/** Quoted unless it is plainly one word, so that it cannot pass for a part of our sentence. */
function quoted({ value, field }: Pick<AssessedDestination, "value" | "field">): string {
  const text = shortened(shownValue(value, field), LONGEST_VALUE);
  return /^[!#-~]+$/.test(text)
    ? text
    : `"${text.replaceAll('"', '\\"').replace(/[^ -~\u2026]/gu, (odd) => `\\u{${odd.codePointAt(0)?.toString(16).toUpperCase()}}`)}"`;
}

const unique = <T extends { readonly value: string }>(destinations: readonly T[]): T[] => [
  ...new Map(destinations.map((item) => [item.value, item])).values(),
];
const sentence = (text: string): string => `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/\.$/, "")}.`;

function origin(destination: AssessedDestination & { vouched: false }, { prompts }: Coverage): string {
  const noun = NOUNS[destination.kind];
  const unknown = prompts
    ? `You never mentioned the ${noun} ${quoted(destination)}`
    : `You have not allowed the ${noun} ${quoted(destination)}`;
  return destination.firstSeen
    ? `${unknown}; it first appeared in the result of ${inert(destination.firstSeen, 100)}.`
    : `${unknown}.`;
}

/** What will happen, such as "mail/send_email (send) to r@x.example." */
export function headline({ server, tool, effects, destinations: all, moreDestinations = 0 }: CallFacts): string {
  const destinations = unique(all);
  const named = destinations.slice(0, MOST_NAMED).map(quoted).join(", ");
  const unnamed = Math.max(destinations.length - MOST_NAMED, 0) + moreDestinations;
  const more = unnamed > 0 ? ` and ${unnamed} more` : "";
  const preposition = effects.includes("send") || effects.includes("pay") ? "to" : "on";
  return `${inert(`${server}/${tool}`, 200)} (${effects.join(", ")})${named && ` ${preposition} ${named}${more}`}.`;
}

/** Why a person is asked, in sentences. */
export function explanation({ objected, tool }: JudgedCall, reasons: readonly Reason[], coverage: Coverage): string[] {
  return reasons.flatMap(({ id, text }) => {
    if (!id.startsWith("unvouched")) return [sentence(inert(text, 300))];
    if (tool.profile.basis === "unknown")
      return ["What this tool does could not be worked out; you can set its effects in the config."];
    const destinations = unique(
      objected.flatMap((operation) => operation.destinations).filter(({ vouched }) => !vouched),
    );
    const doubted = destinations
      .slice(0, MOST_NAMED)
      .flatMap((destination) => (destination.vouched ? [] : [origin(destination, coverage)]));
    return doubted.length > 0 ? doubted : ["Nothing limits what it acts on, and the model may have read hostile text."];
  });
}

/** One line for each argument, each cut on its own, so that a long one hides no other. */
export function argumentLines(args: JsonObject): string[] {
  const shown = [...args];
  const lines = shown
    .slice(0, MOST_ARGUMENTS)
    .map((entry) => `  ${shortened(shownArguments(new Map([entry])).slice(1, -1), LONGEST_ARGUMENT)}`);
  return shown.length > MOST_ARGUMENTS ? [...lines, `  and ${shown.length - MOST_ARGUMENTS} more arguments`] : lines;
}
