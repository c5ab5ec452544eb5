import { type Approval, attestApproval } from "../../kernel/approval.ts";
import { questionKey, questionKeyIn, type Reason } from "../../kernel/decision.ts";
import { accept, type Refusal, type Result, refusalSentence, refuse } from "../../kernel/refusal.ts";
import { validFor } from "../../kernel/validity.ts";
import type { AnswerRule, StoredQuestion } from "../../ledger/api/approvals.ts";
import { factsOf, forRecord, shownArguments } from "../facts.ts";
import type { JudgedCall } from "../judge.ts";
import { checkSpendable } from "../limits.ts";
import type { Services } from "../services.ts";
import { callerMayAnswer, OpenQuestion } from "./question.ts";
import { rememberedAs } from "./remembered.ts";
import { approveCommand } from "./views.ts";
import { argumentLines, explanation, whatYesCovers } from "./wording.ts";

const ATTESTED_MS = 60_000;
const CALLER = "caller";

const REPEAT: Reason = {
  id: "repeat",
  text: "an identical call is still running, or was cut off and may have taken effect",
};

/** A session that lasts a calendar day keeps its questions past midnight, since the answer may come the next morning. */
const bindingOf = ({ authority }: Services, { decision }: JudgedCall): string => questionKeyIn(authority.id, decision);

/** The question about this very call that is pending, granted or denied. */
export const liveQuestion = (services: Services, judged: JudgedCall): Promise<StoredQuestion | undefined> =>
  services.store.approvals.find(bindingOf(services, judged));

/** A `requestState` is valid only for this caller and this exact request. */
export function stateBinding({ decision, request }: JudgedCall): string {
  const { tenant, subject } = decision.input.context;
  return JSON.stringify([tenant, subject, request.digest]);
}

export const declined = (): Result<never> =>
  refuse("approval", "APPROVAL_DENIED", "the user declined it; do not try it again or look for another way");

/** Who may answer, by the policies that ask or else by the config. Where several groups are named, the approver must be in all. */
export function answerRuleFor(
  { policies, config: { approvals } }: Services,
  reasons: readonly Reason[],
): AnswerRule | undefined {
  const named = reasons.flatMap(({ id }) => {
    const asking = policies.own.filter((policy) => policy.asks && policy.id === id);
    return asking.length > 0 ? asking.map(({ approvers }) => approvers ?? approvals.approvers) : [approvals.approvers];
  });
  const listed = new Map(Object.entries(approvals.groups ?? {}));
  const groups = [...new Set(named)].flatMap((name) =>
    name && name !== CALLER ? [{ name, members: listed.get(name) ?? [] }] : [],
  );
  if (groups.length > 0) return { kind: "groups", groups };
  return named.includes(CALLER) ? { kind: "caller" } : undefined;
}

function howToApprove({ approvers, door, authority }: Services, id: string): string {
  if (approvers) return `have question ${id} approved at ${approvers.page}`;
  const command = `run ${approveCommand(id, authority.claims.tenant)}`;
  return door === "gateway" ? `have the gateway's operator ${command}` : `${command} in their own terminal`;
}

/** For the model, while the question waits. */
function waiting(services: Services, { id, approvers }: StoredQuestion, reasons: readonly Reason[]): Refusal {
  const because = reasons.map(({ text }) => text).join(", and ");
  const hint =
    approvers?.kind === "groups"
      ? `it needs the approval of a member of ${approvers.groups.map(({ name }) => name).join(" and ")} because ${because}; tell the user that question ${id} is waiting for them, and repeat exactly this call once it is approved`
      : `it needs the user's approval because ${because}; ask them to ${howToApprove(services, id)}, then repeat exactly this call`;
  return { fence: "approval", code: "APPROVAL_REQUIRED", hint, questionId: id };
}

interface Asking {
  /** The policy allows the call, but an identical one is running or was cut off. */
  readonly repeats: boolean;
  readonly hostCall?: string | undefined;
  readonly hostAsks?: boolean | undefined;
}

/** A person's yes to this very call, if there is one, or else the open question. */
export async function seekApproval(
  services: Services,
  judged: JudgedCall,
  { repeats, hostCall, hostAsks = false }: Asking,
): Promise<Result<Approval | OpenQuestion>> {
  const { store, authority, config, lineage, secrets } = services;
  const { decision, request } = judged;
  const known = await liveQuestion(services, judged);
  if (known?.state === "denied") return declined();
  if (known?.state === "granted") {
    const claims = {
      id: known.id,
      question: questionKey(decision),
      approver: known.answeredBy ?? "",
      validity: validFor(services.now(), ATTESTED_MS),
    };
    return attestApproval(authority.host.roles.approval, claims);
  }

  // Nobody is asked about a call that the ledger would then refuse.
  const spendable = await checkSpendable(services, judged);
  if (!spendable.ok) return spendable;

  const cutOff = repeats || (await store.spends.unknown()).some(({ call }) => call.request === request.digest);
  const why = [...(decision.verdict === "ask" ? decision.reasons : []), ...(cutOff ? [REPEAT] : [])];
  const reasons = secrets.redactValues(explanation(judged, lineage.coverage, cutOff ? [REPEAT] : []));
  const args = secrets.redactValues(request.arguments);
  const call = factsOf(services, judged);
  const approvers = answerRuleFor(services, why);
  // A host's own prompt is answered by the caller, and is not announced, since nobody else can answer it.
  const inHost = hostAsks && callerMayAnswer(services, { approvers });
  const webhook = inHost ? undefined : services.webhook;
  const isRemote = approvers?.kind === "groups" || webhook !== undefined;
  const stored = await store.approvals.ask({
    binding: bindingOf(services, judged),
    approvers,
    announced: webhook && { webhook: webhook.id, console: config.approvals.console_url ?? services.approvers?.page },
    hostCalls: hostCall === undefined ? undefined : [hostCall],
    remember: repeats ? undefined : rememberedAs(services, judged),
    call,
    reasons,
    display: shownArguments(args),
    expiresAt: services.now() + (isRemote ? config.remoteQuestionLifetimeMs : config.questionLifetimeMs),
    inHost,
  });
  if (!stored.ok) return stored;
  webhook?.wake();
  const { id } = stored.value;
  const refusal = waiting(services, stored.value, why);
  const summary = reasons.join(" ");
  const text = `Toolfence: ${[...reasons, ...argumentLines(args)].join("\n")}`;
  const hostPrompt = inHost ? `Toolfence: ${summary} ${whatYesCovers(stored.value.remember?.grants)}` : undefined;
  await store.spends.refused(
    { ...call, message: forRecord(services, hostPrompt ?? refusalSentence(refusal)) },
    { verdict: "ask", fence: refusal.fence, code: refusal.code },
    { question: id, askedInHost: inHost || undefined, sandboxed: judged.tool.source.derive?.sandboxed || undefined },
  );
  return accept(new OpenQuestion(services, stored.value, { summary, text, refusal, hostPrompt }, stateBinding(judged)));
}
