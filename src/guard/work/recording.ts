// Ties a call's snapshots to its record in the audit log.
import { summarize } from "../../undo/diff.ts";
import { commandIn } from "../facts.ts";
import type { JudgedCall } from "../judge.ts";
import type { Services } from "../services.ts";
import { changedPaths } from "./project-work.ts";
import { relativeTo } from "./roots.ts";

const LONGEST_SUMMARY = 300;

/** `tentative` is for a call that the host has yet to ask the person about. */
export function noteStart({ local, secrets, lineage }: Services, judged: JudgedCall, tentative = false): void {
  const { tool, request, workspace, saved } = judged;
  if (saved.length === 0) return;
  const paths = changedPaths(request).map((file) => relativeTo(workspace.folder, file));
  const summary = secrets.redact(
    commandIn(request.tool.name, request.arguments) ?? [request.tool.name, ...paths].join(" "),
  );
  // A host's own editor changes only the files that it names. Those names are then stored, so none may hold a secret.
  const changesOnlyNamed =
    tool.source.derive?.runsCommands === false &&
    paths.length > 0 &&
    paths.every((file) => secrets.redact(file) === file);
  local?.work.start(
    judged,
    { session: lineage.id, summary: summary.slice(0, LONGEST_SUMMARY), tentative },
    changesOnlyNamed,
  );
}

/** Both a command's launcher and its host report its end, and the later must not record it again. */
const beingNoted = new Map<string, Promise<void>>();

/** Never rejects. */
export function noteEnd(services: Services, id: string): Promise<void> {
  const noted = beingNoted.get(id) ?? noteChanges(services, id).finally(() => beingNoted.delete(id));
  beingNoted.set(id, noted);
  return noted;
}

async function noteChanges({ local, secrets, store }: Services, id: string): Promise<void> {
  const changes = summarize((await local?.work.end(id)) ?? []);
  const changed = changes.map(({ path, status }) => ({ path: secrets.redact(path), change: status }));
  if (changed.length > 0) await store.spends.noteActivity(id, { changed });
}
