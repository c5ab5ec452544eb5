import type { CallFacts } from "../../ledger/api/records.ts";
import type { ShownQuestion, Waiting } from "../api-types.ts";
import { act } from "./actions.ts";
import { button, chip, exact, h, link, moment, type PageContent } from "./dom.ts";
import { holdButtons, KeyedList } from "./list.ts";
import { questionCard, showTimeLeft } from "./question.ts";
import { get } from "./server.ts";
import { empty, glossary, heading, type View } from "./view.ts";

const callRow = (call: CallFacts, note: PageContent[], ...actions: PageContent[]): HTMLElement =>
  h(
    "li.row",
    h(
      "div.what.row",
      h("strong", exact(`${call.server}/${call.tool}`)),
      ...call.destinations.map(({ value }) => exact(value)),
      h("p.meta", ...note),
    ),
    h("div.actions.row", ...actions),
  );

const cutOffRow = ({ id, call, startedAt }: Waiting["unknown"][number]): HTMLElement =>
  callRow(
    call,
    [`For ${call.subject}, started `, moment(startedAt)],
    button("plain", "It took effect", () => act("reconcile", { id, outcome: "ok" }, "Recorded as done.")),
    button("plain", "It did not", () => act("reconcile", { id, outcome: "error" }, "Recorded as failed.")),
  );

const rememberedRow = ({ id, call, span, covers, by, at }: Waiting["remembered"][number]): HTMLElement =>
  callRow(
    call,
    [covers && `Allows ${covers}. `, `For ${call.subject}, approved by ${by}, `, moment(at)],
    chip(span),
    button("plain", "Revoke", () => act("revoke", { id }, "Revoked.")),
  );

const panel = (title: string, note: string, rows: HTMLElement): HTMLElement =>
  h("section.panel", h("h2", title), h("p.meta", note), rows);

/** Unlike the other views, it is shown what the page's own polling finds. */
export function approvalsView(): View & { show(waiting: Waiting): Promise<void> } {
  /** A request can be megabytes, so each is fetched once. */
  let questions = new Map<string, ShownQuestion>();
  /** The question that a link named, until it has been looked for. */
  let linked = "";
  const cards = new KeyedList<string>(
    h("div.stack"),
    (id) => id,
    (id) => questionCard(questions.get(id) as ShownQuestion),
  );
  const cutOff = new KeyedList(h("ul.card.rows"), ({ id }) => id, cutOffRow);
  const remembered = new KeyedList(h("ul.card.rows"), ({ id }) => id, rememberedRow);
  const closed = h("p.why", "The question in this link was already answered, or has expired.");
  const none = empty(
    "No call is waiting",
    "Keep this page open, and questions appear as they are asked. A question that your agent shows itself is answered there. ",
    link("#sessions", "See what the agent did"),
    ".",
  );
  const element = h(
    "div",
    heading("Approvals", "Calls that wait for a person."),
    closed,
    cards.element,
    none,
    panel("Cut off", "These calls may have taken effect. Check, and record what happened.", cutOff.element),
    panel("Remembered", "These answers cover later calls to the same destinations.", remembered.element),
    glossary("Call", "Effects", "Destination", "Vouched"),
  );

  function open(id: string): void {
    linked = id;
    closed.hidden = true;
    holdButtons(element);
  }

  async function show(waiting: Waiting): Promise<void> {
    const found = await Promise.all(
      waiting.questions.map((id) => questions.get(id) ?? get<ShownQuestion | null>("question", { id })),
    );
    questions = new Map(found.flatMap((one) => (one?.state === "pending" ? [[one.id, one]] : [])));
    const moved = [
      cards.show([...questions.keys()]),
      cutOff.show(waiting.unknown),
      remembered.show(waiting.remembered),
    ];
    if (moved.includes(true)) holdButtons(element);
    showTimeLeft(element, waiting.now);
    none.hidden = questions.size > 0;
    if (!linked) return;
    closed.hidden = questions.has(linked);
    cards.elementOf(linked)?.focus();
    linked = "";
  }
  return { element, open, show };
}
