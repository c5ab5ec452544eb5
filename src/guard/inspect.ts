import type { Hazard, Operation } from "../kernel/operation.ts";
import { accept, type Result, refuse } from "../kernel/refusal.ts";
import { messageOf } from "../text/failure.ts";
import { holdsMask, holdsRedaction } from "./content/known-secrets.ts";
import { type InspectedCall, leaksOf, secretsInArguments } from "./content/leaks.ts";
import { leaksInPushes } from "./content/pushes.ts";
import type { Services } from "./services.ts";
import { runsCommands } from "./tools/tool.ts";
import { harmInChangedModules } from "./work/changed-modules.ts";
import { saveDroppedCommits } from "./work/discards.ts";
import { destroys, lostWork } from "./work/losses.ts";
import { mayChangeFiles, type SavedFolder } from "./work/project-work.ts";

export interface Inspection {
  /** The snapshots from which the call would start. */
  readonly saved: readonly SavedFolder[];
  /** For the policy to judge beside the call's own. Each has a hazard. */
  readonly operations: readonly Operation[];
  /** Whether one of them is that the model may be shown a secret. */
  readonly showsSecret: boolean;
}

interface Risk extends Pick<Operation, "repeats"> {
  readonly hazard: Hazard;
  readonly summary: string;
}

const NOTHING = accept<Inspection>({ saved: [], operations: [], showsSecret: false });

/** Whether a call could write what the model was shown in the place of a secret over the secret itself. */
function writesMask({ local, secrets, config }: Services, { tool, request }: InspectedCall): boolean {
  if (!runsCommands(tool) && request.scope.effects.every((effect) => effect === "read")) return false;
  if ((local || secrets.knowsValues) && holdsMask(request.text)) return true;
  // Where no result is redacted, these are ordinary words.
  return Object.values(config.tools).some(({ redact_secrets }) => redact_secrets) && holdsRedaction(request.text);
}

/** What a call that changes files or runs a command would lose, load or push. */
async function risksToProject(
  { secrets, lineage }: Services,
  call: InspectedCall,
  saved: readonly SavedFolder[],
): Promise<Risk[]> {
  const { tool, request, facts } = call;
  await saveDroppedCommits(facts, saved);
  const losses = await lostWork({ facts, operations: request.operations }, saved, lineage.id).catch(
    (error: unknown) => [`may lose work, which could not be checked (${messageOf(error)})`],
  );
  const risks = losses.map((summary): Risk => ({ hazard: "loses-work", summary }));
  // A yes holds while the module does no more than the question said.
  for (const { history } of tool.source.derive?.sandboxed ? [] : saved)
    for (const [file, harm] of await harmInChangedModules(facts, history, lineage.id, secrets)) {
      const summary = `may load ${file}, which an agent changed, and which ${harm}`;
      risks.push({ hazard: "hidden-code", summary, repeats: secrets.redact(`code in ${file} that ${harm}`) });
    }
  return [...risks, ...(await leaksInPushes(call, secrets, saved))];
}

/** Snapshots what the call may change, and looks for losses and leaks. It finds none where the door serves others. */
export async function inspect(services: Services, call: InspectedCall, cwd: string): Promise<Result<Inspection>> {
  const { local, secrets } = services;
  if (writesMask(services, call)) {
    const hint =
      "it holds a mask that stands for a secret, and would replace the real value; change only the text around the mask, and leave the mask out of the call";
    return refuse("content", "MASK_IN_ARGUMENTS", hint);
  }
  if (!local) return NOTHING;
  const { tool, request, facts } = call;
  const given = secretsInArguments(call, secrets);
  const onlyReads = facts.length === 0 && !mayChangeFiles(tool, request) && !request.scope.effects.includes("send");
  if (onlyReads && given.length === 0) return NOTHING;
  const saved = await local.work.save(tool, request, cwd, destroys({ facts, operations: request.operations }));
  const leaks = await leaksOf(call, given, { secrets, masksResults: local.masksResults, isRemote: local.isRemote });
  const risks: Risk[] = [...(await risksToProject(services, call, saved)), ...leaks];
  // An operation may have no effect that its tool lacks.
  const effects = tool.policy.effects.includes("read") ? (["read"] as const) : request.scope.effects;
  const operations = risks.map(
    ({ hazard, summary, repeats }): Operation => ({
      effects,
      destinations: [],
      hazards: [hazard],
      summary: secrets.redact(summary),
      ...(repeats && { repeats }),
    }),
  );
  return accept({ saved, operations, showsSecret: leaks.some(({ isShown }) => isShown) });
}
