import type { Result } from "../../kernel/refusal.ts";
import type { StoredQuestion } from "../../ledger/api/approvals.ts";
import type { Answer } from "../../ledger/api/records.ts";
import { judge, type ModelCall } from "../judge.ts";
import { withRememberedAnswer } from "../pipeline.ts";
import type { Services } from "../services.ts";
import type { Toolset } from "../tools/toolset.ts";
import { liveQuestion, seekApproval } from "./approval.ts";
import { OpenQuestion } from "./question.ts";
import type { Approver } from "./views.ts";

/** For a host program that puts one session's questions to people in its own way. */
export class HostQuestions {
  readonly #services: Services;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Opens the question that a call needs, if it needs one, and lets nothing run. `hostCall` is to find it again by. */
  async open(toolset: Toolset, call: ModelCall, hostCall: string): Promise<OpenQuestion | undefined> {
    const services = this.#services;
    if (services.config.mode === "observe") return undefined;
    const judged = await judge(services, toolset, call);
    if (!judged.ok || judged.value.decision.verdict === "deny") return undefined;
    const remembered = await withRememberedAnswer(services, judged.value);
    const repeats = remembered.ok && remembered.value.decision.verdict === "allow";
    // A call that the policy allows waits only if it repeats another, which an earlier attempt has found out.
    if (repeats && !(await liveQuestion(services, judged.value))) return undefined;
    const sought = await seekApproval(services, judged.value, { repeats, hostCall });
    return sought.ok && sought.value instanceof OpenQuestion ? sought.value : undefined;
  }

  /** This caller's pending questions that were opened for one call of the host's. */
  async pendingFor(hostCall: string): Promise<StoredQuestion[]> {
    const { store, authority } = this.#services;
    const pending = await store.approvals.pending();
    return pending.filter(
      ({ call, hostCalls }) => call.subject === authority.claims.subject && hostCalls?.includes(hostCall),
    );
  }

  /** Where the host names nobody, the log must not claim that the caller answered, unless only the caller may. */
  answer(
    { id, approvers, call }: StoredQuestion,
    answer: Answer,
    approver: Approver | undefined,
  ): Promise<Result<StoredQuestion>> {
    const by = approver?.by ?? (approvers?.kind === "caller" ? call.subject : "unnamed");
    return this.#services.store.approvals.answer(id, answer, by, approver?.groups);
  }

  /** Records a no. If it comes from someone who may not answer, the host has given up the call all the same. */
  async decline(question: StoredQuestion, approver: Approver | undefined): Promise<void> {
    const answered = await this.answer(question, "no", approver);
    if (answered.ok || answered.refusal.code !== "ANSWER_NOT_PERMITTED") return;
    await this.withdraw(question);
    await this.#services.store.spends.refused(question.call, {
      verdict: "deny",
      fence: "approval",
      code: "APPROVAL_DENIED",
    });
  }

  withdraw({ id }: StoredQuestion): Promise<void> {
    return this.#services.store.approvals.withdraw(id);
  }
}
