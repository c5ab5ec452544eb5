// The folders that a session works in, each with a history of its own.
import path from "node:path";
import { stateFolder } from "../../config/locations.ts";
import { digest } from "../../text/digest.ts";
import { isWithin } from "../../text/within.ts";
import { ProjectHistory, type RecordedCall } from "../../undo/history.ts";
import { DAY_MS, statusOf } from "../../undo/stamps.ts";
import { realPath } from "../paths/resolve.ts";

export const relativeTo = (root: string, file: string): string => path.relative(root, file).replaceAll(path.sep, "/");

export const historyOf = (root: string): ProjectHistory => ProjectHistory.of(root, realPath(stateFolder()));

/** The project comes first, and its snapshots hold the worktrees inside it too. */
export const rootHolding = (roots: readonly string[], file: string): string | undefined =>
  roots.find((root) => isWithin(file, root));

export const changedRecently = (file: string): boolean => Date.now() - (statusOf(file)?.ctimeMs ?? 0) < DAY_MS;

/** The calls of this session and, since a fork goes on under another id, those of any other in the last day. */
export const agentCalls = (history: ProjectHistory, session: string): RecordedCall[] =>
  history
    .recorded()
    .filter((call) => call.session === session || (call.session !== undefined && Date.now() - call.at < DAY_MS));

/** Whether one of those calls may have written a file. */
export function changedByAgent(roots: readonly string[], session: string, file: string): boolean {
  const root = rootHolding(roots, file) ?? roots[0];
  if (root === undefined) return changedRecently(file);
  const history = historyOf(root);
  // A store with no snapshot means that taking one has failed, so the calls so far are not known.
  if (!history.snapshots.latest) return statusOf(history.store.folder) !== undefined && changedRecently(file);
  const relative = relativeTo(root, file);
  const changedAt = statusOf(file)?.ctimeMs ?? 0;
  return agentCalls(history, session).some(({ at, named, only, after, changes }) => {
    if (named?.includes(digest(file))) return true;
    return after ? changes.some((change) => change.path === relative) : !only && changedAt > at;
  });
}
