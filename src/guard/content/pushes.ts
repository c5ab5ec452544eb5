// Whether a push would send a secret, in commits that exist or that the same line makes first.
import path from "node:path";
import { type Fact, type FactOf, factsOfKind } from "../../effects/facts.ts";
import { GIT_SUBCOMMANDS } from "../../knowledge/git.ts";
import { messageOf } from "../../text/failure.ts";
import { gitRecords, gitRecordsOrNone } from "../../undo/git.ts";
import type { ProjectHistory } from "../../undo/history.ts";
import { defaultRevisions, type Outgoing, outgoingText } from "../../undo/outgoing.ts";
import { uncommittedIn } from "../../undo/repository.ts";
import { realPath } from "../paths/resolve.ts";
import { type SavedFolder, savedAt } from "../work/project-work.ts";
import { type KnownSecrets, namesOf } from "./known-secrets.ts";
import type { Leak } from "./leaks.ts";

const NAMES_HEAD = /^(?:(?:checkout|switch) (?:.* )?(?:-[a-z]*[bBcC]|--(?:force-)?create)\b|branch|tag|worktree add)/;

const isCommit = (fact: Fact): boolean =>
  fact.kind === "git-stage" || (fact.kind === "git" && fact.subcommand === "commit");

const wordsOf = ({ command }: Fact): string[] => command?.args.map(({ value }) => value) ?? [];

/** The commits that a git command may put under another name, or onto the current branch. */
function revisionsTakenBy(fact: FactOf<"git">): string[] {
  const words = wordsOf(fact).slice(wordsOf(fact).indexOf(fact.subcommand));
  const line = words.join(" ");
  if (/^stash (?:pop|apply)/.test(line)) return ["refs/stash"];
  if (/ (?:-[dD]|--delete|-l|--list|--show-current)\b/.test(line)) return [];
  const named = GIT_SUBCOMMANDS.takeCommits.has(fact.subcommand)
    ? words.slice(1).filter((word) => /^\w[\w./~^-]*$/.test(word))
    : [];
  return NAMES_HEAD.test(line) && named.length > 0 ? ["HEAD", ...named] : named;
}

/** The files that a line would commit before it pushes. */
async function aboutToBeCommitted(
  before: readonly Fact[],
  folder: string,
  history?: ProjectHistory,
): Promise<string[]> {
  if (!before.some(isCommit)) return [];
  const files = ((await uncommittedIn(folder, [])) ?? []).filter(({ staged }) => staged).map((file) => file.path);
  for (const { folder: from, targets, force } of factsOfKind(before, "git-stage")) {
    const listed = await uncommittedIn(from, targets);
    for (const file of listed ?? []) if (force || file.how !== "ignored") files.push(file.path);
    // The line makes the repository too.
    const untracked = ["ls-files", "-z", "--others", ...(force ? [] : ["--exclude-standard"]), "--", ...targets];
    if (!listed && history)
      for (const file of await gitRecords(history.store.standInFor(from), untracked)) files.push(path.join(from, file));
  }
  return files;
}

async function textOf(
  push: FactOf<"git-push">,
  before: readonly Fact[],
  secrets: KnownSecrets,
  history?: ProjectHistory,
): Promise<Outgoing> {
  const { folder, targets, remote = "origin" } = push;
  const files = await aboutToBeCommitted(before, folder, history);
  const pending = files.flatMap((file) => secrets.textsAt(file)).join("\n");
  const isRepository = (await gitRecordsOrNone({ folder }, ["rev-parse", "--git-dir"])).length > 0;
  if (!isRepository) return { surely: pending, perhaps: "" };
  const revisions = [
    ...(targets.length > 0 ? targets : await defaultRevisions(folder, wordsOf(push))),
    ...factsOfKind(before, "git").flatMap(revisionsTakenBy),
  ];
  const { surely, perhaps } = await outgoingText({ folder, remote, revisions }, history);
  return { surely: `${surely}\n${pending}`, perhaps };
}

function leakIn({ surely, perhaps }: Outgoing, secrets: KnownSecrets): Leak[] {
  const certain = secrets.findCertain(surely);
  if (certain.length > 0)
    return [{ hazard: "sends-secret", summary: `would push commits that hold a secret (${namesOf(certain)})` }];
  // A key that is known only by its format may be a test's, and a refusal would leave no way to push that.
  const likely = secrets.findWithKeys(surely);
  if (likely.length > 0)
    return [
      { hazard: "credentials", summary: `pushes commits that hold what looks like a secret (${namesOf(likely)})` },
    ];
  const doubtful = secrets.findCertain(perhaps);
  const summary = `pushes commits that hold a secret (${namesOf(doubtful)}), unless the remote has them already`;
  return doubtful.length > 0 ? [{ hazard: "credentials", summary }] : [];
}

/** Never rejects. */
export async function leaksInPushes(
  facts: readonly Fact[],
  secrets: KnownSecrets,
  saved: readonly SavedFolder[],
): Promise<Leak[]> {
  const leaks: Leak[] = [];
  for (const push of factsOfKind(facts, "git-push")) {
    const at = facts.indexOf(push);
    // A loop can run a commit before the push that is written ahead of it. What merely follows is not sent.
    const before = facts.filter((fact, index) => index < at || isCommit(fact));
    try {
      leaks.push(
        ...leakIn(await textOf(push, before, secrets, savedAt(saved, realPath(push.folder))?.history), secrets),
      );
    } catch (error) {
      const summary = `pushes commits that could not be searched for secrets (${messageOf(error)})`;
      leaks.push({ hazard: "credentials", summary });
    }
  }
  return leaks;
}
