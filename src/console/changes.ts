import { historyOfCall, noteUndone, redactedDiff } from "../guard/work/changes.ts";
import { digest } from "../text/digest.ts";
import { Failure } from "../text/failure.ts";
import type { ProjectHistory } from "../undo/history.ts";
import { type Kept, planUndo, type UndoPlan } from "../undo/plan.ts";
import { applyUndo } from "../undo/restore.ts";
import type { ProjectChanges } from "./api.ts";
import type { UndoPreview } from "./api-types.ts";

function historyOf(id: string): ProjectHistory {
  const history = historyOfCall(id);
  if (!history) throw new Failure("the snapshots of this call are no longer kept");
  return history;
}

const planFor = async (history: ProjectHistory, id: string): Promise<UndoPlan> =>
  planUndo(history, await history.snapshots.take({ thorough: true }), { id });

const nameOf = ({ steps }: UndoPlan): string => digest(JSON.stringify(steps));
const withReason = ({ path, reason }: Kept): string => `${path}: ${reason}`;

/** The snapshots in this machine's state folder. */
export const localChanges: ProjectChanges = {
  async diff(id): Promise<string[]> {
    const history = historyOf(id);
    return redactedDiff(history, history.recorded().find((call) => call.id === id)?.changes ?? []);
  },

  async preview(id): Promise<UndoPreview> {
    const history = historyOf(id);
    const plan = await planFor(history, id);
    const diff = await redactedDiff(history, plan.steps);
    return { plan: nameOf(plan), laterCalls: plan.later.length, diff, kept: plan.kept.map(withReason) };
  },

  async undo(id, shown, store, by): Promise<string[]> {
    const history = historyOf(id);
    const plan = await planFor(history, id);
    if (nameOf(plan) !== shown) throw new Failure("the project has changed since the preview; choose Undo again");
    const { kept, failed } = await applyUndo(history, plan);
    await noteUndone(store, plan, by);
    return [...kept, ...failed].map(withReason);
  },
};
