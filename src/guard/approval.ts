import { type Approval, attestApproval } from "../kernel/approval.ts";
import { questionKey, type Reason } from "../kernel/decision.ts";
import { accept, type Refusal, type Result, refusalSentence, refuse } from "../kernel/refusal.ts";
import { validFor } from "../kernel/validity.ts";
import { factsOf, forRecord, shownArguments } from "./facts.ts";
import type { JudgedCall } from "./judge.ts";
import { limitsOf } from "./limits.ts";
import { OpenQuestion } from "./question.ts";
import { rememberedAs } from "./remembered.ts";
import type { Services } from "./services.ts";
import { argumentLines, explanation, whatYesCovers } from "./wording.ts";

const ATTESTED_MS = 60_000;

const REPEAT: Reason = {
  id: "repeat",
  text: "an identical call is still running, or was cut off and may have taken effect",
};

export const isGranted = async ({ store }: Services, { decision }: JudgedCall): Promise<boolean> =>
  (await store.approvals.find(questionKey(decision)))?.state === "granted";

/** A `requestState` is valid only for this caller and this exact request. */
export function stateBinding({ decision, request }: JudgedCall): string {
  const { tenant, subject } = decision.input.context;
  return JSON.stringify([tenant, subject, request.digest]);
}

export const declined = (): Result<never> =>
  refuse("approval", "APPROVAL_DENIED", "the user declined it; do not try it again or look for another way");

function howToApprove({ approvers, door }: Services, id: string): string {
  if (approvers) return `have question ${id} approved at ${approvers.page}`;
  const command = `run \`toolfence approvals approve ${id}\``;
  return door === "gateway" ? `have the gateway's operator ${command}` : `${command} in their own terminal`;
}

/** A person's yes to this very call, if there is one, or else the open question. */
export async function seekApproval(
  services: Services,
  judged: JudgedCall,
  repeats: boolean,
  hostAsks = false,
): Promise<Result<Approval | OpenQuestion>> {
  const { store, authority, config, lineage, secrets } = services;
  const { decision, request } = judged;
  const binding = questionKey(decision);
  const known = await store.approvals.find(binding);
  if (known?.state === "denied") return declined();
  if (known?.state === "granted") {
    const claims = {
      id: known.id,
      question: binding,
      approver: known.answeredBy ?? "",
      validity: validFor(services.now(), ATTESTED_MS),
    };
    return attestApproval(authority.host.roles.approval, claims);
  }

  // Nobody is asked about a call that a limit would then refuse.
  const limits = limitsOf(judged);
  const room = limits.ok ? await store.spends.hasRoom(decision.input.context, limits.value) : limits;
  if (!room.ok) return room;

  const cutOff = repeats || (await store.spends.unknown()).some(({ call }) => call.request === request.digest);
  const why = [...(decision.verdict === "ask" ? decision.reasons : []), ...(cutOff ? [REPEAT] : [])];
  const reasons = secrets.redactValues(explanation(judged, lineage.coverage, cutOff ? [REPEAT] : []));
  const args = secrets.redactValues(request.arguments);
  const call = factsOf(services, judged);
  const inHost = hostAsks && services.approvers?.includeCaller !== false;
  const stored = await store.approvals.ask({
    binding,
    remember: repeats ? undefined : rememberedAs(services, judged),
    call,
    reasons,
    display: shownArguments(args),
    expiresAt: services.now() + config.questionLifetimeMs,
    inHost,
  });
  if (!stored.ok) return stored;
  const { id } = stored.value;
  const hint = `it needs the user's approval because ${why.map(({ text }) => text).join(", and ")}; ask them to ${howToApprove(services, id)}, then repeat exactly this call`;
  const refusal: Refusal = { fence: "approval", code: "APPROVAL_REQUIRED", hint };
  const summary = reasons.join(" ");
  const text = `Toolfence: ${[...reasons, ...argumentLines(args)].join("\n")}`;
  const hostPrompt = inHost ? `Toolfence: ${summary} ${whatYesCovers(stored.value.remember?.grants)}` : undefined;
  await store.spends.refused(
    { ...call, message: forRecord(services, hostPrompt ?? refusalSentence(refusal)) },
    { verdict: "ask", fence: refusal.fence, code: refusal.code },
    { question: id, askedInHost: inHost || undefined },
  );
  return accept(new OpenQuestion(services, stored.value, { summary, text, refusal, hostPrompt }, stateBinding(judged)));
}
