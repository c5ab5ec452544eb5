import { setTimeout as sleep } from "node:timers/promises";
import type { Refusal } from "../../kernel/refusal.ts";
import type { StoredQuestion } from "../../ledger/api/approvals.ts";
import type { Answer } from "../../ledger/api/records.ts";
import type { Grant } from "../../lineage/grants.ts";
import type { Services } from "../services.ts";
import { grantsInWords } from "./wording.ts";

/** What each choice means, for a question whose yes may hold these grants. */
export const choiceLabels = (grants: readonly Grant[] = []): Readonly<Record<Answer, string>> => ({
  once: "Yes, only this once",
  session: `Yes, and allow ${grantsInWords(grants) || "the same"} for the rest of this session`,
  always: "Yes, and always for these very destinations",
  no: "No",
});

const POLL_MS = 500;

/** The policy decides if it names anyone. Otherwise the caller may, unless a team's console takes the questions. */
export const callerMayAnswer = ({ approvers }: Services, question: Pick<StoredQuestion, "approvers">): boolean =>
  question.approvers ? question.approvers.kind === "caller" : approvers?.includeCaller !== false;

/** A call that waits for a person. Whoever answers, and by whatever channel, the call must then be proposed again. */
export class OpenQuestion {
  readonly id: string;
  /** What will happen and why it is asked. Untrusted text in it is escaped. */
  readonly summary: string;
  /** The summary, then the arguments. */
  readonly text: string;
  /** None if the caller may not answer. */
  readonly choices: readonly Answer[];
  /** What the choice `session` covers. */
  readonly grants: readonly Grant[];
  /** For the model, where no question can be shown. */
  readonly refusal: Refusal;
  /** Set when the host is to show it, in these words. It can then be answered nowhere else. */
  readonly hostPrompt: string | undefined;
  readonly stored: StoredQuestion;
  readonly #services: Services;
  readonly #boundTo: string;

  constructor(
    services: Services,
    stored: StoredQuestion,
    wording: { summary: string; text: string; refusal: Refusal; hostPrompt?: string },
    boundTo: string,
  ) {
    this.id = stored.id;
    this.summary = wording.summary;
    this.text = wording.text;
    this.refusal = wording.refusal;
    this.hostPrompt = wording.hostPrompt;
    this.choices = callerMayAnswer(services, stored) ? stored.answers : [];
    this.stored = stored;
    this.grants = stored.remember?.grants ?? [];
    this.#services = services;
    this.#boundTo = boundTo;
  }

  /** Only for an answer that came by a channel which the model cannot drive. A late or second one changes nothing. */
  async answer(choice: Answer, by: string = this.#services.authority.claims.subject): Promise<void> {
    await this.#services.store.approvals.answer(this.id, choice, by);
  }

  /** For a call that was given up: a yes can then no longer be given or spent. */
  withdraw(): Promise<void> {
    return this.#services.store.approvals.withdraw(this.id);
  }

  /** For the client to bring back with the answer. */
  state(): Promise<string> {
    return this.#services.states.seal({ kind: "question", id: this.id }, this.#boundTo);
  }

  /** Settles when it was answered elsewhere or has expired, or on `signal`. */
  async closed(signal: AbortSignal): Promise<undefined> {
    do await sleep(POLL_MS, undefined, { signal }).catch(() => {});
    while (!signal.aborted && (await this.#services.store.approvals.get(this.id))?.state === "pending");
    return undefined;
  }
}
