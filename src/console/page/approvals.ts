import type { CallFacts } from "../../ledger/api/records.ts";
import type { ShownQuestion, Waiting } from "../api-types.ts";
import { act } from "./actions.ts";
import { button, chip, empty, exact, h, heading, link, moment, type PageContent, type View } from "./dom.ts";
import { holdButtons, KeyedList } from "./list.ts";
import { questionCard, showTimeLeft } from "./question.ts";
import { get } from "./server.ts";
import { glossary } from "./terms.ts";

const callRow = (call: CallFacts, note: PageContent[], ...actions: PageContent[]): HTMLElement =>
  h(
    "li",
    h(
      "div.what",
      h("strong", exact(`${call.server}/${call.tool}`)),
      ...call.destinations.map(({ value }) => exact(value)),
      h("p.meta", ...note),
    ),
    h("div.actions", ...actions),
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

export class ApprovalsView implements View {
  /** A request can be megabytes, so each is fetched once. */
  #questions = new Map<string, ShownQuestion>();
  readonly #cards = new KeyedList<string>(
    h("div.stack"),
    (id) => id,
    (id) => questionCard(this.#questions.get(id) as ShownQuestion),
  );
  readonly #cutOff = new KeyedList(h("ul.card.rows"), ({ id }) => id, cutOffRow);
  readonly #remembered = new KeyedList(h("ul.card.rows"), ({ id }) => id, rememberedRow);
  readonly #closed = h("p.why", "The question in this link was already answered, or has expired.");
  readonly #none = empty(
    "No call is waiting",
    "Keep this page open, and questions appear as they are asked. A question that your agent shows itself is answered there. ",
    link("#sessions", "See what the agent did"),
    ".",
  );
  readonly element = h(
    "div",
    heading("Approvals", "Calls that wait for a person."),
    this.#closed,
    this.#cards.element,
    this.#none,
    panel("Cut off", "These calls may have taken effect. Check, and record what happened.", this.#cutOff.element),
    panel("Remembered", "These answers cover later calls to the same destinations.", this.#remembered.element),
    glossary("Call", "Effects", "Destination", "Vouched"),
  );
  /** The question that a link named, until it has been looked for. */
  #linked = "";

  open(id: string): void {
    this.#linked = id;
    this.#closed.hidden = true;
    holdButtons(this.element);
  }

  async show(waiting: Waiting): Promise<void> {
    const questions = await Promise.all(
      waiting.questions.map((id) => this.#questions.get(id) ?? get<ShownQuestion | null>("question", { id })),
    );
    this.#questions = new Map(questions.flatMap((one) => (one?.state === "pending" ? [[one.id, one]] : [])));
    const moved = [
      this.#cards.show([...this.#questions.keys()]),
      this.#cutOff.show(waiting.unknown),
      this.#remembered.show(waiting.remembered),
    ];
    if (moved.includes(true)) holdButtons(this.element);
    showTimeLeft(this.element, waiting.now);
    this.#none.hidden = this.#questions.size > 0;
    if (!this.#linked) return;
    this.#closed.hidden = this.#questions.has(this.#linked);
    this.#cards.elementOf(this.#linked)?.focus();
    this.#linked = "";
  }
}
