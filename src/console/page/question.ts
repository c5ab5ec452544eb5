import type { Answer, CallFacts, RecordedDestination } from "../../ledger/api/records.ts";
import { canonical, isObject, type Json } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";
import { counted, duration } from "../../text/words.ts";
import type { ShownQuestion } from "../api-types.ts";
import { act } from "./actions.ts";
import { button, chip, exact, fill, h, lines, type PageContent } from "./dom.ts";

const SHOWN_AT_FIRST = 1500;

const CHOICES: Readonly<Record<Answer, readonly [classes: string, label: string, done: string]>> = {
  no: ["danger", "Decline", "Declined."],
  once: ["primary", "Approve once", "Approved once. The agent can now repeat the call."],
  session: ["plain", "For this session", "Approved for the rest of this session."],
  always: ["plain", "Always for these destinations", "Approved for these destinations from now on."],
};

function origin({ vouchedBy, seenIn }: RecordedDestination): PageContent[] {
  if (!vouchedBy)
    return [chip("not vouched", "asked"), seenIn ? `First seen in the result of ${seenIn}` : "Its origin is unknown"];
  const sources: Readonly<Record<string, string>> = {
    scope: "In the config's scope",
    prompt: "Named in the prompt",
    host: "Vouched for by the host program",
    output: "From a trusted tool's output",
    answer: "Approved earlier in this session",
  };
  return [chip("vouched", "ran"), sources[vouchedBy] ?? vouchedBy];
}

export function destinationList({ destinations, moreDestinations }: CallFacts): HTMLElement {
  const rows = destinations.map((destination) =>
    h("li", h("span.meta", destination.kind), exact(destination.value), h("span.origin", ...origin(destination))),
  );
  return h("ul.destinations", ...rows, !!moreDestinations && h("li", `and ${moreDestinations} more`));
}

/** Each value is cut on its own and says so, so that a long one hides no other. */
export function foldable(text: string): HTMLElement {
  const block = h("pre", lines(text.slice(0, SHOWN_AT_FIRST)));
  const hidden = text.length - SHOWN_AT_FIRST;
  if (hidden > 0)
    block.append(button("more", `Show ${counted(hidden, "more character")}`, () => fill(block, lines(text))));
  return block;
}

const shownValue = (value: Json): string => (typeof value === "string" ? `"${value}"` : canonical(value));

function argumentList(display: string): HTMLElement {
  const parsed = parseJson(display);
  if (!parsed.ok || !isObject(parsed.value) || parsed.value.size === 0) return foldable(display);
  return h(
    "dl.arguments",
    ...[...parsed.value].map(([name, value]) => h("div", h("dt", exact(name)), h("dd", foldable(shownValue(value))))),
  );
}

export function questionCard(question: ShownQuestion): HTMLElement {
  const { id, call, reasons, display = "", answers, covers, expiresAt, notPermitted } = question;
  const clock = h("span.clock.meta");
  clock.dataset.expiresAt = String(expiresAt);
  const choices = Object.entries(CHOICES)
    .filter(([answer]) => answers.includes(answer as Answer))
    .map(([answer, [classes, label, done]]) => button(classes, label, () => act("answer", { id, answer }, done)));
  const title = h("h2", exact(`${call.server}/${call.tool}`));
  return h(
    "article.card.question",
    h("header", title, ...call.effects.map((effect) => chip(effect)), clock),
    h("p.meta", `For ${call.subject}, through the ${call.door}. Question `, h("code", id)),
    h("ul.reasons.why", ...reasons.map((reason) => h("li", reason))),
    call.destinations.length > 0 && h("section", h("h3", "Destinations"), destinationList(call)),
    h("section", h("h3", "Arguments"), argumentList(display)),
    h("details", h("summary", "Canonical request"), foldable(display), h("p.meta", "Digest ", h("code", call.request))),
    notPermitted
      ? h("footer", h("p.meta", `You cannot answer this: ${notPermitted}.`))
      : h(
          "footer",
          ...choices,
          covers && h("p.meta", `"For this session" also allows ${covers} until the session ends.`),
        ),
  );
}

export function showTimeLeft(within: HTMLElement, now: number): void {
  for (const clock of within.querySelectorAll<HTMLElement>(".clock"))
    fill(clock, `Expires in ${duration(Number(clock.dataset.expiresAt) - now)}`);
}
