// Whether a call would lose work: changes that the session did not make, a filled env file, or what no snapshot holds.
import os from "node:os";
import path from "node:path";
import { type Discard, type Fact, factsOfKind } from "../../effects/facts.ts";
import type { Operation } from "../../kernel/operation.ts";
import { isWithin } from "../../text/within.ts";
import { stashesOf } from "../../undo/refs.ts";
import { hasCommitsOfItsOwn, type Uncommitted, uncommittedIn, worktreesOf } from "../../undo/repository.ts";
import { statusOf } from "../../undo/stamps.ts";
import { realPath } from "../paths/resolve.ts";
import { type Deletion, FolderLosses, isDisposable, isFilledEnvFile, type Loss } from "./folder-losses.ts";
import { relativeTo, type SavedFolder } from "./project-work.ts";

/** Each reads "This … NAMES …". */
const WORDING: Readonly<Record<Loss["kind"], readonly [verb: string, reason: string]>> = {
  unsaved: ["destroys", ", which no snapshot holds"],
  changed: ["discards uncommitted changes to", ", which this session did not make"],
  untracked: ["deletes", ", which this session did not make and git does not hold"],
  env: ["overwrites the values in", ""],
  stash: ["drops", ", with changes that this session did not make"],
  branch: ["deletes the branch", ", with commits that no other branch has"],
};

const MOST_NAMED = 3;
const DISCARDED: Readonly<Record<string, Uncommitted["how"]>> = {
  changes: "changed",
  untracked: "untracked",
  ignored: "ignored",
};

/** Deleting a link leaves what it leads to. */
const withRealParent = (file: string): string => path.join(realPath(path.dirname(file)), path.basename(file));

/** The files that git would reset or remove. */
async function discardedBy({ what, folder, targets }: Discard): Promise<string[]> {
  if (what !== "worktree") {
    const listed = (await uncommittedIn(folder, targets)) ?? [];
    return listed.filter(({ how }) => how === DISCARDED[what]).map(({ path: file }) => file);
  }
  const isNamed = (worktree: string): boolean =>
    targets.some(
      (target) => worktree === realPath(path.resolve(folder, target)) || worktree.endsWith(path.sep + target),
    );
  const listed = await Promise.all(
    (await worktreesOf(folder)).filter(isNamed).map((worktree) => uncommittedIn(worktree, [])),
  );
  return listed.flatMap((files = []) => files.map(({ path: file }) => file));
}

async function droppedBy({ what, folder, targets }: Discard, project: FolderLosses | undefined): Promise<Loss[]> {
  const losses: Loss[] = [];
  if (what === "branch") {
    for (const name of targets)
      if ((await hasCommitsOfItsOwn(folder, name, targets)) && !(await project?.ownsBranch(name)))
        losses.push({ kind: "branch", name });
    return losses;
  }
  for (const [index, commit] of (await stashesOf({ folder })).entries()) {
    // A stash that is named in any other way than by its number could be any of them.
    const isNamed = (target: string): boolean => Number(/^(?:stash@\{)?(\d+)\}?$/.exec(target)?.[1] ?? index) === index;
    if ((targets.length === 0 || targets.some(isNamed)) && !(await project?.ownsStash(commit)))
      losses.push({ kind: "stash", name: `stash@{${index}}` });
  }
  return losses;
}

/** The files that a call deletes for good and those that it replaces, from its facts or else from its operations. */
function filesDestroyed(
  facts: readonly Fact[],
  operations: readonly Operation[],
): { deleted: Deletion[]; replaced: string[] } {
  const files = factsOfKind(facts, "file");
  const onlyDeleting = operations.filter(
    ({ effects }) => facts.length === 0 && effects.includes("delete") && !effects.includes("write"),
  );
  const deleted: Deletion[] = [
    ...files.filter(({ access, how }) => access === "delete" && how !== "move"),
    ...onlyDeleting.flatMap(({ destinations }) =>
      destinations.filter(({ kind }) => kind === "path").map(({ value }) => ({ path: value })),
    ),
  ];
  return {
    deleted: deleted.map(({ path: file, anyDepth }) => ({ path: withRealParent(file), anyDepth })),
    replaced: files
      .filter(({ access, how }) => access === "write" && how === "replace")
      .map(({ path: file }) => realPath(file)),
  };
}

/** Whether a call deletes or discards anything, so that its snapshot must miss nothing. */
export const destroys = (facts: readonly Fact[], operations: readonly Operation[]): boolean =>
  facts.some(({ kind }) => kind === "discard") || operations.some(({ effects }) => effects.includes("delete"));

async function lossesOf(
  facts: readonly Fact[],
  operations: readonly Operation[],
  saved: readonly SavedFolder[],
  session: string,
): Promise<Loss[]> {
  const { deleted, replaced } = filesDestroyed(facts, operations);
  const discards = factsOfKind(facts, "discard");
  if (deleted.length + replaced.length + discards.length === 0) return [];
  const projects = saved.flatMap((one) => (one.snapshot ? new FolderLosses(one, one.snapshot.state, session) : []));
  const projectOf = (file: string): FolderLosses | undefined => projects.find(({ root }) => isWithin(file, root));
  const losses: Loss[] = [];

  const discarded: Deletion[] = [];
  for (const discard of discards) {
    if (discard.what === "stash" || discard.what === "branch")
      losses.push(...(await droppedBy(discard, projectOf(realPath(discard.folder)))));
    else for (const file of await discardedBy(discard)) discarded.push({ path: file });
  }
  for (const project of projects)
    losses.push(
      ...(await project.at([...deleted, ...discarded].filter(({ path: file }) => projectOf(file) === project))),
    );
  for (const file of replaced)
    losses.push(
      ...((await projectOf(file)?.ofOverwriting(file)) ??
        (isFilledEnvFile(file) ? [{ kind: "env" as const, name: file }] : [])),
    );

  // A deletion outside the project is the scope's business. What git discards there, no path in the call names.
  for (const { path: file, anyDepth } of [...deleted, ...discarded]) {
    const failed = saved.find(({ history, failure }) => failure && isWithin(file, history.root));
    const name = failed ? relativeTo(failed.history.root, file) || "." : file;
    const isUnsaved =
      failed || (!projectOf(file) && !isWithin(file, os.tmpdir()) && discarded.some((one) => one.path === file));
    if (isUnsaved && (anyDepth || statusOf(file)) && !isDisposable(name) && !isDisposable(`${name}/`))
      losses.push({ kind: "unsaved", name, failure: failed?.failure });
  }
  return losses;
}

/** What a call would lose, as phrases that follow "This". */
export async function lostWork(
  facts: readonly Fact[],
  operations: readonly Operation[],
  saved: readonly SavedFolder[],
  session: string,
): Promise<string[]> {
  const losses = await lossesOf(facts, operations, saved, session);
  return Object.entries(WORDING).flatMap(([kind, [verb, reason]]) => {
    const ofKind = losses.filter((loss) => loss.kind === kind);
    const names = [...new Set(ofKind.map(({ name }) => (/^[!#-~]+$/.test(name) ? name : JSON.stringify(name))))];
    if (names.length === 0) return [];
    const more = names.length > MOST_NAMED ? [`${names.length - MOST_NAMED} more`] : [];
    const failure = ofKind.find((loss) => loss.failure)?.failure;
    return `${verb} ${new Intl.ListFormat("en-GB").format([...names.slice(0, MOST_NAMED), ...more])}${reason}${failure ? ` (${failure})` : ""}`;
  });
}
