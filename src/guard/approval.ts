import { type Approval, attestApproval } from "../kernel/approval.ts";
import { questionKey, type Reason } from "../kernel/decision.ts";
import { accept, type Refusal, type Result, refuse } from "../kernel/refusal.ts";
import { validFor } from "../kernel/validity.ts";
import { digest } from "../text/digest.ts";
import { factsOf, shownArguments } from "./facts.ts";
import type { JudgedCall } from "./judge.ts";
import { limitsOf } from "./limits.ts";
import { OpenQuestion } from "./question.ts";
import type { Services } from "./services.ts";
import { argumentLines, explanation, headline } from "./wording.ts";

/** The policies that object only to a call's destinations, so that one answer can cover later calls to them. */
const ABOUT_DESTINATIONS = ["unvouched", "unvouched-pay-or-admin", "outside-scope", "credentials", "runs-later"];
const ATTESTED_MS = 60_000;

const REPEAT: Reason = {
  id: "repeat",
  text: "an identical call is still running, or was cut off and may have taken effect",
};

/** What a remembered approval binds: the tool and all its destinations together. It never covers a payment. */
function rememberedAs({ request, decision, objected }: JudgedCall): { session: string; always: string } | undefined {
  const reasons = decision.reasons.map(({ id }) => id).sort();
  const bounded =
    objected.length > 0 &&
    objected.every(({ destinations, operation }) => destinations.length > 0 && !operation.hazards?.length);
  if (!bounded || request.scope.effects.includes("pay") || !reasons.every((id) => ABOUT_DESTINATIONS.includes(id)))
    return undefined;
  const { subject, session, delegation } = decision.input.context;
  // Each destination goes with what is done to it: a yes to reading a file is no yes to deleting it.
  const acts = request.operations.map(({ effects, fetchOnly = false, destinations }) =>
    JSON.stringify([
      effects,
      fetchOnly,
      [...new Set(destinations.map(({ kind, value }) => `${kind}:${value}`))].sort(),
    ]),
  );
  const always = digest(JSON.stringify([subject, delegation, request.tool.digest, [...new Set(acts)].sort(), reasons]));
  return { always, session: digest(JSON.stringify([session, always])) };
}

/** The reason to let a call run, if a person has already said yes to its destinations. */
export async function rememberedYes({ store }: Services, judged: JudgedCall): Promise<Reason | undefined> {
  const bindings = rememberedAs(judged);
  const [found] = bindings ? await store.approvals.remembered([bindings.session, bindings.always]) : [];
  return found && { id: `remembered:${found.id}`, text: "a person approved these destinations" };
}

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
): Promise<Result<Approval | OpenQuestion>> {
  const { store, authority, config, lineage } = services;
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
  const reasons = explanation(judged, why, lineage.coverage);
  const call = factsOf(services, judged);
  const stored = await store.approvals.ask({
    binding,
    remember: repeats ? undefined : rememberedAs(judged),
    call,
    reasons,
    display: shownArguments(request.arguments),
    expiresAt: services.now() + config.questionLifetimeMs,
  });
  if (!stored.ok) return stored;
  await store.spends.refused(call, { verdict: "ask", fence: "approval", code: "APPROVAL_REQUIRED" });
  const { id } = stored.value;
  const hint = `it needs the user's approval because ${why.map(({ text }) => text).join(", and ")}; ask them to ${howToApprove(services, id)}, then repeat exactly this call`;
  const refusal: Refusal = { fence: "approval", code: "APPROVAL_REQUIRED", hint };
  const summary = [headline(call), ...reasons].join(" ");
  const text = [`Toolfence: ${headline(call)}`, ...reasons, ...argumentLines(request.arguments)].join("\n");
  return accept(new OpenQuestion(services, stored.value, { summary, text, refusal }, stateBinding(judged)));
}
