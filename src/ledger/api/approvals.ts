import type { Result } from "../../kernel/refusal.ts";
import type { Grant } from "../../lineage/grants.ts";
import type { Answer, CallFacts } from "./records.ts";

export interface NewQuestion {
  /** A digest of the exact request and whoever may retry it. */
  readonly binding: string;
  /** The keys under which the answers `session` and `always` are stored. An answer without one is not offered. */
  readonly remember?: { readonly session?: string; readonly grants?: readonly Grant[]; readonly always?: string };
  readonly call: CallFacts;
  /** Why it is asked, in sentences. */
  readonly reasons: readonly string[];
  /** The canonical request with secrets redacted. Erased once the question is answered or has expired. */
  readonly display: string;
  /** A yes may then be spent for as long again as the question was given. */
  readonly expiresAt: number;
  /** The host shows it in its own prompt, so it can be answered nowhere else. */
  readonly inHost?: boolean;
}

export interface StoredQuestion extends Omit<NewQuestion, "display" | "inHost"> {
  /** Short enough to type. */
  readonly id: string;
  readonly askedAt: number;
  readonly state: "pending" | "in-host" | "granted" | "denied" | "spent" | "expired";
  readonly answers: readonly Answer[];
  readonly display?: string;
  readonly answeredBy?: string;
}

export interface Remembered {
  /** That of the question it answered. */
  readonly id: string;
  readonly binding: string;
  readonly span: "session" | "always";
  /** What an answer for the session covers. */
  readonly grants?: readonly Grant[];
  readonly call: CallFacts;
  readonly by: string;
  readonly at: number;
}

export type AnswerCode = "QUESTION_UNKNOWN" | "QUESTION_CLOSED" | "ANSWER_NOT_OFFERED";

export interface Approvals {
  /** Returns the live (pending, granted or denied) question with this binding, or else a new one. */
  ask(question: NewQuestion): Promise<Result<StoredQuestion, "TOO_MANY_QUESTIONS">>;
  /** The live question with this binding. */
  find(binding: string): Promise<StoredQuestion | undefined>;
  get(id: string): Promise<StoredQuestion | undefined>;
  pending(): Promise<StoredQuestion[]>;
  /** The first answer wins. Every yes also grants the exact request once. */
  answer(id: string, answer: Answer, by: string): Promise<Result<StoredQuestion, AnswerCode>>;
  /** Records the answer to a question that a host showed, however late. A yes holds for the session if that was offered. */
  answeredInHost(id: string, yes: boolean, by: string): Promise<void>;
  /** Closes a pending or granted question whose call was abandoned. */
  withdraw(id: string): Promise<void>;
  /** Those with these bindings, or all. */
  remembered(bindings?: readonly string[]): Promise<Remembered[]>;
  /** The answers that hold in the session with this key. */
  ofSession(session: string): Promise<Remembered[]>;
  revoke(id: string, by: string): Promise<boolean>;
}
