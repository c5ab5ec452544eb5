import type { Approval } from "../kernel/approval.ts";
import { accept, type Refusal, type Result, refuse } from "../kernel/refusal.ts";
import { issueToSpend } from "../kernel/validation.ts";
import type { Answer, Objection } from "../ledger/api/records.ts";
import type { EarlierCall } from "../ledger/api/spends.ts";
import type { TrackedCall } from "../lineage/tracker.ts";
import { declined, liveQuestion, seekApproval, stateBinding } from "./approvals/approval.ts";
import { callerMayAnswer, OpenQuestion } from "./approvals/question.ts";
import { rememberedYes } from "./approvals/remembered.ts";
import { factsOf } from "./facts.ts";
import { allowedBecause, type JudgedCall, type ModelCall, revealsSecrets } from "./judge.ts";
import { limitsOf } from "./limits.ts";
import { AuthorizedRun, type RunParts } from "./run.ts";
import type { Services } from "./services.ts";
import { spend } from "./spend.ts";
import { noteStart } from "./work/recording.ts";

/** A call, and how the host wants it carried out. */
export interface ProposedCall extends ModelCall {
  /** A state that the guard gave out for this call, and the person's choice if it came with a question. */
  readonly resume?: { readonly state: string; readonly choice: Answer | undefined } | undefined;
  /** A retry with the same key gets the first outcome, and never a second run. */
  readonly idempotencyKey?: string | undefined;
  /** Someone else runs the tool and may never report its end. */
  readonly handedOff?: boolean | undefined;
  /** A digest under which the host will report its result, to `GuardSession.recordEnding`. */
  readonly resultKey?: string | undefined;
  /** The host can show a question in its own prompt. */
  readonly hostAsks?: boolean | undefined;
}

export type NextStep =
  | { readonly kind: "run"; readonly run: AuthorizedRun }
  | { readonly kind: "ask"; readonly question: OpenQuestion }
  /** Only with an idempotency key. */
  | { readonly kind: "earlier"; readonly earlier: EarlierCall };

/** Why a call may run although the policy did not simply allow it. */
interface Grounds {
  readonly approval?: Approval | undefined;
  /** In observe mode, what enforcing would have done. Limits and repeats then stop nothing. */
  readonly wouldHave?: Objection | undefined;
}

const AUTHORIZATION_LIFETIME_MS = 30_000;
/** The ledger's refusals of a call whose identical twin is running or was cut off. A person may allow it. */
const REPEATS = ["REQUEST_IN_FLIGHT", "REQUEST_OUTCOME_UNKNOWN"];

const trackedCall = ({ request, tool }: JudgedCall): TrackedCall => ({
  server: request.tool.server,
  tool: request.tool.name,
  profile: tool.profile,
  args: request.arguments,
});

function running(
  services: Services,
  judged: JudgedCall,
  id: string,
  round: number,
  { binding, continues }: Pick<RunParts, "binding" | "continues">,
): Result<NextStep> {
  const call = trackedCall(judged);
  const parts = {
    call,
    settings: judged.tool.settings,
    endingIn: judged.tool.source.manifest?.endingIn,
    source: `${call.server}/${call.tool}`,
    spend: { id, round, boundTo: stateBinding(judged) },
    binding,
    continues,
    revealsSecrets: revealsSecrets(judged),
    snapshotted: judged.saved.length > 0,
  };
  return accept({ kind: "run", run: new AuthorizedRun(services, parts) });
}

export function denial({ decision, objected }: JudgedCall): Refusal {
  // Told which secret it is, the model can leave it out.
  const leak = objected.find(({ operation }) => operation.hazards?.includes("sends-secret"))?.operation.summary;
  const reasons = decision.reasons.map(({ id, text }) => (leak && id === "secret-in-send" ? `it ${leak}` : text));
  return { fence: "policy", code: "POLICY_DENIED", hint: `${reasons.join(", and ")}, which the policy does not allow` };
}

/** The same call, allowed if a person has already said yes to its destinations. */
export async function withRememberedAnswer(services: Services, judged: JudgedCall): Promise<Result<JudgedCall>> {
  const remembered = judged.decision.verdict === "ask" && (await rememberedYes(services, judged));
  return remembered ? allowedBecause(services, judged, remembered) : accept(judged);
}

/** Issues the call's authorization and spends it. Every call that runs passes through here. */
async function start(
  services: Services,
  judged: JudgedCall,
  { idempotencyKey, preconditions = [], handedOff }: ProposedCall,
  { approval, wouldHave }: Grounds = {},
): Promise<Result<NextStep>> {
  const { authority, tracker, lineage, store } = services;
  const limits = wouldHave ? accept([]) : limitsOf(services, judged);
  if (!limits.ok) return limits;
  const marks = await tracker.prepareCall(lineage, trackedCall(judged), judged.assessment);
  const issuance = { approval, consumptionId: idempotencyKey, lifetimeMs: AUTHORIZATION_LIFETIME_MS };
  const authorization = issueToSpend(authority.host.roles.issuer, judged.decision, issuance, services.now());
  if (!authorization.ok) return authorization;
  const spent = await spend(store.spends, {
    authorization: authorization.value,
    facts: wouldHave ? { ...factsOf(services, judged), wouldHave } : factsOf(services, judged),
    readObligations: () => Promise.all(preconditions.map((precondition) => precondition.current())),
    limits: limits.value,
    marks,
    handedOff,
    allowRepeat: wouldHave !== undefined,
  });
  if (!spent.ok) return spent;
  if (!spent.value.run) return accept({ kind: "earlier", earlier: spent.value });
  noteStart(services, judged);
  return running(services, judged, spent.value.id, 0, { binding: spent.value.binding });
}

async function startIfApproved(
  services: Services,
  judged: JudgedCall,
  proposal: ProposedCall,
  repeats: boolean,
): Promise<Result<NextStep>> {
  const sought: Result<Approval | OpenQuestion> = await seekApproval(services, judged, {
    repeats,
    hostAsks: proposal.hostAsks,
  });
  if (!sought.ok) return sought;
  return sought.value instanceof OpenQuestion
    ? accept({ kind: "ask", question: sought.value })
    : start(services, judged, proposal, { approval: sought.value });
}

async function enforce(services: Services, given: JudgedCall, proposal: ProposedCall): Promise<Result<NextStep>> {
  if (given.decision.verdict === "deny") return { ok: false, refusal: denial(given) };
  // A yes to this very call is spent by it, even if it is also remembered: left over, it would excuse a repeat.
  const granted = given.decision.verdict === "ask" && (await liveQuestion(services, given))?.state === "granted";
  const judged = granted ? accept(given) : await withRememberedAnswer(services, given);
  if (!judged.ok) return judged;
  if (judged.value.decision.verdict === "ask") return startIfApproved(services, judged.value, proposal, false);
  const started = await start(services, judged.value, proposal);
  // The question is about the call as the policy saw it, so that a yes given to that one is found.
  return !started.ok && REPEATS.includes(started.refusal.code)
    ? startIfApproved(services, given, proposal, true)
    : started;
}

async function observe(services: Services, given: JudgedCall, proposal: ProposedCall): Promise<Result<NextStep>> {
  const judged = await withRememberedAnswer(services, given);
  if (!judged.ok) return judged;
  const { verdict } = judged.value.decision;
  let wouldHave: Objection =
    verdict === "ask"
      ? { verdict, fence: "approval", code: "APPROVAL_REQUIRED" }
      : { verdict: "deny", fence: "policy", code: "POLICY_DENIED" };
  if (verdict === "allow") {
    const started = await start(services, judged.value, proposal);
    if (started.ok) return started;
    const { fence, code } = started.refusal;
    wouldHave = { verdict: REPEATS.includes(code) ? "ask" : "deny", fence, code };
  }
  const allowed = allowedBecause(services, judged.value, { id: "observe", text: "the guard only observes" });
  return allowed.ok ? start(services, allowed.value, proposal, { wouldHave }) : allowed;
}

const invalidState = (): Result<never> =>
  refuse(
    "approval",
    "CONTINUATION_INVALID",
    "its requestState was not given for this call, or is used up; start the call again",
  );

/** A state either carries the answer to a question, and the call is then judged as a new one, or continues a spend. */
async function resume(
  services: Services,
  judged: JudgedCall,
  { state, choice }: NonNullable<ProposedCall["resume"]>,
): Promise<Result<NextStep> | undefined> {
  const { store, states, authority } = services;
  const opened = await states.open(state, stateBinding(judged));
  if (!opened) return invalidState();
  if (opened.kind === "continuation") {
    const resumed = await store.spends.resume(opened.id, opened.round, factsOf(services, judged));
    return resumed.ok
      ? running(services, judged, opened.id, opened.round, { continues: { state: opened.upstream } })
      : resumed;
  }
  const asked = choice && (await store.approvals.get(opened.id));
  if (choice && asked && callerMayAnswer(services, asked))
    await store.approvals.answer(opened.id, choice, authority.claims.subject);
  const answered = (await store.approvals.get(opened.id))?.state;
  if (answered === "denied") return declined();
  return answered === "granted" || answered === "pending" ? undefined : invalidState();
}

/** The stages from the decision to the spend. */
export async function authorize(
  services: Services,
  judged: JudgedCall,
  proposal: ProposedCall,
): Promise<Result<NextStep>> {
  const { resume: resumed, idempotencyKey } = proposal;
  const continued = resumed && (await resume(services, judged, resumed));
  if (continued) return continued;
  if (idempotencyKey !== undefined) {
    const retry = { id: judged.request.proposalId, issuedAt: services.now() };
    const recalled = await services.store.spends.recall(idempotencyKey, factsOf(services, judged), retry);
    if (!recalled.ok) return recalled;
    if (recalled.value) return accept({ kind: "earlier", earlier: recalled.value });
  }
  return (services.config.mode === "observe" ? observe : enforce)(services, judged, proposal);
}
