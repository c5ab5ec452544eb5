// A call that a host runs itself reaches the guard twice: before it runs, and with its result. The ledger joins the two.
import type { CallFacts } from "../ledger/api/records.ts";
import { NOT_JUDGED } from "../ledger/history/describe.ts";
import { newId } from "../ledger/ids.ts";
import type { Handoff } from "../ledger/stores/handoffs.ts";
import type { OpenQuestion } from "./approvals/question.ts";
import { factsOf } from "./facts.ts";
import { type JudgedCall, revealsSecrets } from "./judge.ts";
import { limitsOf } from "./limits.ts";
import type { Services } from "./services.ts";
import { noteEnd, noteStart } from "./work/recording.ts";

/** How the host says that a call ended. `declined` means that it never ran. */
export type HostEnding = "ok" | "error" | "declined";

/** If this is lost, the result is still recorded, as that of a call that was not judged. */
export async function handOffRun({ store }: Services, key: string, judged?: JudgedCall): Promise<void> {
  const id = judged?.request.proposalId ?? newId();
  await store.handoffs
    .put(key, { told: "allow", id, revealsSecrets: judged && revealsSecrets(judged) })
    .catch(() => {});
}

export function handOffQuestion(
  services: Services,
  key: string,
  judged: JudgedCall,
  question: OpenQuestion,
): Promise<void> {
  const limits = limitsOf(services, judged);
  noteStart(services, judged, true);
  return services.store.handoffs.put(key, {
    told: "ask",
    id: judged.request.proposalId,
    call: factsOf(services, judged),
    revealsSecrets: revealsSecrets(judged),
    question: question.id,
    limits: limits.ok ? limits.value : [],
  });
}

/**
 * Records what the host reports, and gives the hand-off of a judged call that ran. Nothing is decided here: the call
 * has run, whatever the policy would now say. `describe` is for a call that the guard never saw, or refused.
 */
export async function recordEnding(
  services: Services,
  key: string,
  ending: HostEnding,
  describe: () => Promise<CallFacts>,
): Promise<Handoff | undefined> {
  const { store, authority, local } = services;
  const { handoffs, spends, approvals } = store;
  // With the ledger down, `ranInHost` keeps the record until it is back.
  const handoff = await handoffs.take(key).catch(() => undefined);
  const answer = (question: string): Promise<void> =>
    approvals.answeredInHost(question, ending !== "declined", authority.claims.subject);
  if (ending === "declined") {
    if (handoff?.told === "ask") await answer(handoff.question);
    else if (handoff) await spends.noteActivity(handoff.id, { declinedInHost: true });
    if (handoff) local?.work.forget(handoff.id);
    return undefined;
  }
  if (handoff?.told === "allow") await spends.finish(handoff.id, ending);
  else if (handoff) {
    await spends.ranInHost({ ...handoff, approval: handoff.question, outcome: ending });
    await answer(handoff.question);
  } else
    await spends.ranInHost({ id: newId(), call: { ...(await describe()), reasons: [NOT_JUDGED] }, outcome: ending });
  if (handoff) await noteEnd(services, handoff.id);
  return handoff;
}
