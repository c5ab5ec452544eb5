// Whether a call would lose work: changes that the session did not make, a filled env file, or what no snapshot holds.
import os from "node:os";
import path from "node:path";
import { type Fact, type FileAccess, factsOfKind } from "../../effects/facts.ts";
import type { Operation } from "../../kernel/operation.ts";
import { isWithin } from "../../text/within.ts";
import { isInRepository } from "../../undo/repository.ts";
import { statusOf } from "../../undo/stamps.ts";
import { realPath } from "../paths/resolve.ts";
import { discardedFiles, lostRefs } from "./discards.ts";
import { type Deletion, FolderLosses, isDisposable, isFilledEnvFile, type Loss } from "./folder-losses.ts";
import { changesFiles, type SavedFolder, savedAt } from "./project-work.ts";
import { relativeTo } from "./roots.ts";

/** What a call does. A server's tool has operations alone, unless it runs commands. */
export interface CallBehaviour {
  readonly facts: readonly Fact[];
  readonly operations: readonly Operation[];
}

/** The words before and after the names. */
const WORDING: Readonly<Record<Loss["kind"], readonly [verb: string, reason: string]>> = {
  unsaved: ["destroys", ", which no snapshot holds"],
  changed: ["discards uncommitted changes to", ", which this session did not make"],
  untracked: ["deletes", ", which this session did not make and git does not hold"],
  env: ["overwrites the values in", ""],
  stash: ["drops", ", with changes that this session did not make"],
  branch: ["drops commits of the branch", ", which this session did not make and no other branch has"],
};
const MOST_NAMED = 3;

/** Whether a call deletes or discards anything, so that its snapshot must miss nothing. */
export const destroys = ({ facts, operations }: CallBehaviour): boolean =>
  facts.some(({ kind }) => kind === "discard") || operations.some(({ effects }) => effects.includes("delete"));

function deletedBy({ facts, operations }: CallBehaviour): Deletion[] {
  if (facts.length === 0) {
    // One that also writes is a move.
    const deleting = operations.filter(({ effects }) => effects.includes("delete") && !effects.includes("write"));
    const paths = deleting.flatMap(({ destinations }) => destinations).filter(({ kind }) => kind === "path");
    return paths.map(({ value }) => ({ path: value }));
  }
  const deletions = factsOfKind(facts, "file").filter(({ access }) => access === "delete");
  // In `mv a b && rm b`, the file `b` does not exist yet, so the move counts as the deletion.
  const lastOfNewName = deletions.findLastIndex(
    ({ how, path: file }) => how !== "move" && !/[*?[]/.test(file) && !statusOf(file),
  );
  return deletions
    .filter(({ how }, index) => how !== "move" || index < lastOfNewName)
    .map(({ path: file, anyDepth }) => ({
      // Deleting a link leaves what it leads to.
      path: path.join(realPath(path.dirname(file)), path.basename(file)),
      anyDepth,
    }));
}

const replacedBy = ({ facts }: CallBehaviour): FileAccess[] =>
  factsOfKind(facts, "file")
    .filter(({ access, how }) => access === "write" && how === "replace")
    .map((fact) => ({ ...fact, path: realPath(fact.path) }));

/** With no snapshot, every file is a loss except leftovers and build output. */
const unsaved = (name: string, failure?: string): Loss[] =>
  isDisposable(name) || isDisposable(`${name}/`) ? [] : [{ kind: "unsaved", name, failure }];

async function lossesOf(call: CallBehaviour, saved: readonly SavedFolder[], session: string): Promise<Loss[]> {
  const projects = saved.flatMap((one) => (one.snapshot ? new FolderLosses(one, one.snapshot.state, session) : []));
  const projectOf = (file: string): FolderLosses | undefined => projects.find(({ root }) => isWithin(file, root));
  const failures = saved.filter(({ failure }) => failure);
  const losses: Loss[][] = [];
  const replaced = replacedBy(call);
  const deleted = [...deletedBy(call), ...replaced.filter(({ discards }) => discards)];

  for (const discard of factsOfKind(call.facts, "discard")) {
    if (!(await isInRepository(discard.folder))) continue;
    losses.push(await lostRefs(discard, projectOf(realPath(discard.folder))));
    for (const file of await discardedFiles(discard)) {
      const project = projectOf(file);
      // What git tracks is work, even in a folder that passes for a tool's.
      if (discard.what === "changes" && project?.skips(file))
        losses.push([{ kind: "unsaved", name: relativeTo(project.root, file) }]);
      else if (project || savedAt(failures, file)) deleted.push({ path: file });
      // The scope's check covers the paths that a call names outside the project, but git names none.
      else if (!isWithin(file, realPath(os.tmpdir()))) losses.push(unsaved(file));
    }
  }
  for (const project of projects)
    losses.push(await project.at(deleted.filter((one) => projectOf(one.path) === project)));
  for (const { path: file, anyDepth } of deleted) {
    const failed = savedAt(failures, file);
    if (failed && (anyDepth || statusOf(file)))
      losses.push(unsaved(relativeTo(failed.history.root, file) || ".", failed.failure));
  }
  for (const { path: file } of replaced) {
    const project = projectOf(file);
    if (project) losses.push(await project.ofOverwriting(file));
    else if (isFilledEnvFile(file)) losses.push([{ kind: "env", name: file }]);
  }
  return losses.flat();
}

function phrase(losses: readonly Loss[], [verb, reason]: readonly [string, string]): string {
  // A name is quoted unless it is plainly one word, so that it cannot pass for a part of the sentence.
  const names = [...new Set(losses.map(({ name }) => (/^[!#-~]+$/.test(name) ? name : JSON.stringify(name))))];
  const more = names.length > MOST_NAMED ? [`${names.length - MOST_NAMED} more`] : [];
  const listed = new Intl.ListFormat("en-GB").format([...names.slice(0, MOST_NAMED), ...more]);
  const failure = losses.find((loss) => loss.failure)?.failure;
  return `${verb} ${listed}${reason}${failure ? ` (${failure})` : ""}`;
}

/** What a call would lose, as phrases that follow "This". */
export async function lostWork(call: CallBehaviour, saved: readonly SavedFolder[], session: string): Promise<string[]> {
  const losses = await lossesOf(call, saved, session);
  const mayChange = call.operations.some(changesFiles) || call.facts.some(({ kind }) => kind === "run");
  if (losses.length === 0 && mayChange && saved.some(({ pending }) => pending))
    return ["could not be undone, since the project's snapshot is still being taken"];
  return Object.entries(WORDING).flatMap(([kind, words]) => {
    const ofKind = losses.filter((loss) => loss.kind === kind);
    return ofKind.length > 0 ? phrase(ofKind, words) : [];
  });
}
