import type { Reason } from "../../kernel/decision.ts";
import type { NewQuestion } from "../../ledger/api/approvals.ts";
import { type AssessedDestination, exactGrants, neededGrant } from "../../lineage/assessment.ts";
import { covers, type Grant } from "../../lineage/grants.ts";
import { digest } from "../../text/digest.ts";
import type { JudgedCall, ObjectedOperation } from "../judge.ts";
import { folderAround, holdsPrograms, isFolder } from "../paths/folders.ts";
import type { Services } from "../services.ts";
import { sessionKey } from "./session-answers.ts";

/** The policies whose objection a grant answers. */
const ANSWERED_BY_GRANTS = ["unvouched", "outside-scope", "runs-later", "hidden-code"];
/** The policies that object only to a call's destinations, so that "always" can cover later calls to the same ones. */
const ABOUT_DESTINATIONS = ["unvouched", "outside-scope", "runs-later", "unvouched-pay-or-admin", "credentials"];
/** A question names all that its yes covers, and nobody reads a longer list. */
const MOST_GRANTS = 8;

function grantsAnswering(
  { tool, context, workspace }: JudgedCall,
  { operation, destinations, reasons }: ObjectedOperation,
): Grant[] {
  if (!reasons.every(({ id }) => ANSWERED_BY_GRANTS.includes(id))) return [];
  const exact = exactGrants(operation, context);
  // Another file could be copied into a folder each time.
  if (reasons.some(({ id }) => id === "runs-later")) return exact.some(({ value }) => isFolder(value)) ? [] : exact;
  if (exact.length > 0 && (destinations.length === 0 || tool.profile.basis === "unknown")) return exact;
  const widened = (destination: AssessedDestination): Grant[] => {
    const grant = destination.vouched ? undefined : neededGrant(operation, destination, context);
    // In a command, a bare name such as "origin" is an alias that could not be followed, and may lead elsewhere next time.
    if (tool.source.derive && grant?.kind === "recipient" && !/[/@]/.test(grant.value)) return [];
    const folder = grant?.kind === "file" ? folderAround(grant.value, workspace.home, workspace.folder) : undefined;
    if (!grant) return [];
    const staysNarrow = !folder || (grant.access === "write" && holdsPrograms(folder, workspace.home));
    return [staysNarrow ? grant : { ...grant, kind: "folder", value: folder }];
  };
  return destinations.flatMap(widened);
}

/** What a yes to this call would cover for the rest of the session, without the grants that others among them hold. */
function offeredGrants(judged: JudgedCall): Grant[] {
  const grants: Grant[] = [];
  const byWidth = judged.objected
    .flatMap((objected) => grantsAnswering(judged, objected))
    .sort((a, b) => a.value.length - b.value.length);
  for (const grant of byWidth) {
    const needed: Grant = grant.kind === "folder" ? { ...grant, kind: "file" } : grant;
    if (grants.length < MOST_GRANTS && !grants.some((wider) => covers(wider, needed))) grants.push(grant);
  }
  return grants;
}

/** What "always" binds: the tool and all its destinations together. It never covers a payment. */
function alwaysBinding({ request, decision, objected }: JudgedCall): string | undefined {
  const reasons = decision.reasons.map(({ id }) => id).sort();
  const bounded =
    objected.length > 0 &&
    objected.every(({ operation }) => operation.destinations.length > 0 && !operation.hazards?.length);
  if (!bounded || request.scope.effects.includes("pay") || !reasons.every((id) => ABOUT_DESTINATIONS.includes(id)))
    return undefined;
  const { subject, delegation } = decision.input.context;
  // Each destination goes with what is done to it: a yes to reading a file is no yes to deleting it.
  const acts = request.operations.map(({ effects, fetchOnly = false, destinations }) =>
    JSON.stringify([
      effects,
      fetchOnly,
      [...new Set(destinations.map(({ kind, value }) => `${kind}:${value}`))].sort(),
    ]),
  );
  return digest(JSON.stringify([subject, delegation, request.tool.digest, [...new Set(acts)].sort(), reasons]));
}

/** What the answers "for this session" and "always" would store, for those of them that this call can take. */
export function rememberedAs(services: Services, judged: JudgedCall): NewQuestion["remember"] {
  // A grant is stored as it is written.
  const grants = offeredGrants(judged).filter(({ value }) => services.secrets.find(value).length === 0);
  return { always: alwaysBinding(judged), ...(grants.length > 0 && { session: sessionKey(services), grants }) };
}

export const answeredBy = (id: string): Reason => ({
  id: `remembered:${id}`,
  text: "a person approved these destinations",
});

/** The reason to let a call run, if a person has said "always" to its destinations. */
export async function rememberedYes({ store }: Services, judged: JudgedCall): Promise<Reason | undefined> {
  const binding = alwaysBinding(judged);
  const [found] = binding ? await store.approvals.remembered([binding]) : [];
  return found && answeredBy(found.id);
}
