import type { Grant } from "../../lineage/grants.ts";
import type { Answer, CallFacts } from "./records.ts";

/** Who may answer a question: only the caller, or anyone else who is in every one of the groups. */
export type AnswerRule =
  | { readonly kind: "caller" }
  /** `members` are those whom the config lists. Others are in a group if their sign-in says so. */
  | {
      readonly kind: "groups";
      readonly groups: readonly { readonly name: string; readonly members: readonly string[] }[];
    };

export interface NewQuestion {
  /** A digest of the exact request and whoever may retry it. */
  readonly binding: string;
  /** The keys under which the answers `session` and `always` are stored. An answer without one is not offered. */
  readonly remember?: { readonly session?: string; readonly grants?: readonly Grant[]; readonly always?: string };
  readonly call: CallFacts;
  /** Without one, anyone who can reach the ledger may answer. */
  readonly approvers?: AnswerRule | undefined;
  /** Set if the question and its answer are announced: the webhook's id, and the console to link to. */
  readonly announced?: { readonly webhook: string; readonly console?: string | undefined } | undefined;
  /** The host's own names for the calls that wait on it. Asking again adds to them. */
  readonly hostCalls?: readonly string[] | undefined;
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

export type AnswerCode = "QUESTION_UNKNOWN" | "QUESTION_CLOSED" | "ANSWER_NOT_OFFERED" | "ANSWER_NOT_PERMITTED";

/** Why this person may not answer, if they may not. Every channel's answer is held to this, in `Approvals.answer`. */
export function whyNotPermitted(
  { approvers, call }: Pick<StoredQuestion, "approvers" | "call">,
  by: string,
  groups: readonly string[] = [],
): string | undefined {
  if (!approvers) return undefined;
  if (approvers.kind === "caller")
    return by === call.subject ? undefined : "only the person whose call it is may answer";
  // One person's name often differs in case from one system to the next.
  if (by.toLowerCase() === call.subject.toLowerCase()) return "nobody may answer their own question where a group must";
  const missing = approvers.groups.find(({ name, members }) => !groups.includes(name) && !members.includes(by));
  return missing && `only a member of ${missing.name} may answer`;
}
