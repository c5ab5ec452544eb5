import type { Hazard, Operation } from "../kernel/operation.ts";
import { accept, type Result, refuse } from "../kernel/refusal.ts";
import { messageOf } from "../text/failure.ts";
import { holdsMask } from "./content/known-secrets.ts";
import { type InspectedCall, leaksOf } from "./content/leaks.ts";
import type { Services } from "./services.ts";
import { runsCommands } from "./tool.ts";
import { destroys, lostWork } from "./work/losses.ts";
import type { SavedFolder } from "./work/project-work.ts";

export interface Inspection {
  /** The snapshots from which the call would start. */
  readonly saved: readonly SavedFolder[];
  /** For the policy to judge beside the call's own. Each has a hazard. */
  readonly operations: readonly Operation[];
}

const NOTHING: Inspection = { saved: [], operations: [] };

/** Snapshots what the call may change, and looks for losses and leaks. It finds none where the door serves others. */
export async function inspect(
  { local, secrets, lineage }: Services,
  call: InspectedCall,
  cwd: string,
): Promise<Result<Inspection>> {
  if (!local) return accept(NOTHING);
  const { tool, request, facts, assess } = call;
  const { operations, scope } = request;
  if ((runsCommands(tool) || scope.effects.some((effect) => effect !== "read")) && holdsMask(request.text)) {
    const hint =
      "it holds a mask that stands for a secret, and would replace the real value; change only the text around the mask, and leave the mask out of the call";
    return refuse("content", "MASK_IN_ARGUMENTS", hint);
  }
  // An operation may have no effect that its tool lacks.
  const effects = tool.policy.effects.includes("read") ? (["read"] as const) : scope.effects;
  const found = (hazard: Hazard, summary: string): Operation => ({
    effects,
    destinations: [],
    hazards: [hazard],
    summary: secrets.redact(summary),
  });

  const saved = await local.work.save(tool, request, cwd, destroys({ facts, operations }));
  const [losses, leaks] = await Promise.all([
    lostWork({ facts, operations }, saved, lineage.id).catch((error: unknown) => [
      `may lose work, which could not be checked (${messageOf(error)})`,
    ]),
    leaksOf({ tool, request, facts, assess, secrets, masksResults: local.masksResults, isRemote: local.isRemote }),
  ]);
  return accept({
    saved,
    operations: [
      ...losses.map((summary) => found("loses-work", summary)),
      ...leaks.map(({ hazard, summary }) => found(hazard, summary)),
    ],
  });
}
