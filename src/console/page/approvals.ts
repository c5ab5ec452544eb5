import type { CallFacts } from "../../ledger/api/records.ts";
import type { ShownQuestion, Waiting } from "../shapes.ts";
import { button, type Content, chip, empty, exact, fill, h, heading, moment, set, type View } from "./dom.ts";
import { type Card, questionCard } from "./question.ts";
import { act, get } from "./server.ts";

/** After the list moves, a click that was aimed at something else must not answer. */
const SETTLE_MS = 700;

const callRow = (call: CallFacts, note: Content[], ...actions: Content[]): HTMLElement =>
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

const panel = (title: string, note: string, rows: HTMLElement[]): Content =>
  rows.length > 0 && h("section.panel", h("h2", title), h("p.meta", note), h("ul.card.rows", ...rows));

function sidePanels({ unknown, remembered }: Waiting): Content[] {
  const cutOff = unknown.map(({ id, call, startedAt }) =>
    callRow(
      call,
      [`For ${call.subject}, started `, moment(startedAt)],
      button("plain", "It took effect", () => act("reconcile", { id, outcome: "ok" }, "Recorded as done.")),
      button("plain", "It did not", () => act("reconcile", { id, outcome: "error" }, "Recorded as failed.")),
    ),
  );
  const standing = remembered.map(({ id, call, span, by, at }) =>
    callRow(
      call,
      [`For ${call.subject}, approved by ${by}, `, moment(at)],
      chip(span),
      button("plain", "Revoke", () => act("revoke", { id }, "Revoked.")),
    ),
  );
  return [
    panel("Cut off", "These calls may have taken effect. Check, and record what happened.", cutOff),
    panel("Remembered", "These answers cover later calls to the same destinations.", standing),
  ];
}

export class ApprovalsView implements View {
  readonly #cards = new Map<string, Card>();
  readonly #list = h("div.stack");
  readonly #none = empty("No call is waiting", "Questions appear here as they are asked.");
  readonly #panels = h("div");
  readonly element = h(
    "div",
    heading("Approvals", "Calls that wait for a person."),
    this.#list,
    this.#none,
    this.#panels,
  );
  #panelState = "";
  #settling: ReturnType<typeof setTimeout> | undefined;

  /** Cards stay in place between updates, so that focus and what was unfolded are kept. */
  async show(waiting: Waiting): Promise<void> {
    const fresh = waiting.questions.filter((id) => !this.#cards.has(id));
    const questions = await Promise.all(fresh.map((id) => get<ShownQuestion | null>("question", { id })));
    const gone = [...this.#cards].filter(([id]) => !waiting.questions.includes(id));
    const hadFocus = gone.some(([, { element }]) => element.contains(document.activeElement));
    for (const [id, { element }] of gone) {
      element.remove();
      this.#cards.delete(id);
    }
    for (const question of questions) {
      if (question?.state !== "pending") continue;
      const card = questionCard(question);
      this.#cards.set(question.id, card);
      this.#list.append(card.element);
    }
    for (const card of this.#cards.values()) card.tick(waiting.now);
    this.#none.hidden = this.#cards.size > 0;
    if (hadFocus) ([...this.#cards.values()][0]?.element ?? set(this.#none, { tabIndex: -1 })).focus();

    const panelState = JSON.stringify([waiting.unknown, waiting.remembered]);
    const moved = panelState !== this.#panelState;
    if (moved) fill(this.#panels, ...sidePanels(waiting));
    this.#panelState = panelState;
    if (moved || fresh.length + gone.length > 0) this.#settle();
  }

  #settle(): void {
    const hold = (held: boolean): void => {
      for (const each of this.element.querySelectorAll("footer button, .actions button"))
        each.ariaDisabled = String(held);
    };
    hold(true);
    clearTimeout(this.#settling);
    this.#settling = setTimeout(hold, SETTLE_MS, false);
  }
}
