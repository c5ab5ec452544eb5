// Whether a push would send a secret, in commits that exist or that the same line makes first.
import path from "node:path";
import { type Fact, type FactOf, factsOfKind } from "../../effects/facts.ts";
import { GIT_SUBCOMMANDS } from "../../knowledge/git.ts";
import type { Secret } from "../../knowledge/secrets.ts";
import { messageOf } from "../../text/failure.ts";
import { gitRecords, readObjects } from "../../undo/git.ts";
import {
  type CommitText,
  defaultRevisions,
  isCommitted,
  noteSearched,
  type Outgoing,
  outgoingOf,
} from "../../undo/outgoing.ts";
import { isInRepository, uncommittedIn } from "../../undo/repository.ts";
import type { SnapshotStore } from "../../undo/store.ts";
import { realPath } from "../paths/resolve.ts";
import { type SavedFolder, savedAt } from "../work/project-work.ts";
import { type KnownSecrets, namesOf } from "./known-secrets.ts";
import type { InspectedCall, Leak } from "./leaks.ts";

const MOST_LOOKED_UP = 20;
/** Any repository may hold a word, a number or a short text by chance. */
const COMMON_TEXT = /^(?:.{0,7}|[A-Z]?[a-z]+|\d+)$/;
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

/** The files that a line stages. */
async function stagedBy(before: readonly Fact[], store?: SnapshotStore): Promise<string[]> {
  const files: string[] = [];
  const commits = factsOfKind(before, "git").filter(isCommit);
  for (const { folder: from, targets, force, command } of factsOfKind(before, "git-stage")) {
    const listed = await uncommittedIn(from, targets);
    // `git commit -a` takes no file that git does not know.
    const takesNew = !commits.some((commit) => commit.command === command);
    for (const { path: file, how } of listed ?? [])
      if (how === "changed" || (takesNew && (force || how === "untracked"))) files.push(file);
    // The line makes the repository too.
    const untracked = ["ls-files", "-z", "--others", ...(force ? [] : ["--exclude-standard"]), "--", ...targets];
    if (!listed && store)
      for (const file of await gitRecords(store.standInFor(from), untracked)) files.push(path.join(from, file));
  }
  return files;
}

/** The ids of what is staged now, but for these files. */
async function stagedBlobs(folder: string, except: ReadonlySet<string>): Promise<string[]> {
  if (!(await isInRepository(folder))) return [];
  const [top = folder] = await gitRecords({ folder }, ["rev-parse", "--show-toplevel"]);
  const listing = ["diff", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames", "--diff-filter=AMT"];
  // Each record of modes and ids is followed by its path.
  return (await gitRecords({ folder: top }, listing)).flatMap((record, index, all) =>
    index % 2 === 1 || except.has(path.resolve(top, all[index + 1] ?? "")) ? [] : (record.split(" ")[3] ?? []),
  );
}

/** What a line would commit before it pushes. What is staged already counts as the index has it, whatever its file holds now. */
async function aboutToBeCommitted(
  before: readonly Fact[],
  folder: string,
  secrets: KnownSecrets,
  store?: SnapshotStore,
): Promise<string> {
  if (!before.some(isCommit)) return "";
  const files = new Set(await stagedBy(before, store));
  const blobs = await readObjects({ folder }, await stagedBlobs(folder, files));
  return [...[...files].flatMap((file) => secrets.textsAt(file)), ...blobs.values()].join("\n");
}

async function outgoingIn(
  push: FactOf<"git-push">,
  before: readonly Fact[],
  secrets: KnownSecrets,
  store?: SnapshotStore,
): Promise<Outgoing> {
  const { folder, targets, remote } = push;
  const pending = await aboutToBeCommitted(before, folder, secrets, store);
  if (!(await isInRepository(folder)))
    return { unpushed: { text: pending, bases: [] }, unverified: { text: "", bases: [] }, tips: [] };
  const revisions = [
    ...(targets.length > 0 ? targets : await defaultRevisions(folder, wordsOf(push))),
    ...factsOfKind(before, "git").flatMap(revisionsTakenBy),
  ];
  const outgoing = await outgoingOf({ folder, remote, revisions }, store);
  const { text, bases } = outgoing.unpushed;
  return { ...outgoing, unpushed: { text: `${text}\n${pending}`, bases } };
}

/** The secrets in commits, less those that the remote's files hold already, as they do a test's fixture. */
async function newSecrets(
  folder: string,
  { text, bases }: CommitText,
  find: (text: string) => Secret[],
): Promise<Secret[]> {
  const byValue = new Map(find(text).map((secret) => [text.slice(secret.start, secret.end), secret]));
  for (const value of [...byValue.keys()].slice(0, MOST_LOOKED_UP))
    if (!COMMON_TEXT.test(value) && (await isCommitted(folder, bases, value))) byValue.delete(value);
  return [...byValue.values()];
}

async function leakIn(folder: string, { unpushed, unverified }: Outgoing, secrets: KnownSecrets): Promise<Leak[]> {
  const findCertain = (text: string): Secret[] => secrets.findCertain(text);
  const likely = await newSecrets(folder, unpushed, (text) => secrets.findWithKeys(text));
  const certain = likely.length > 0 ? await newSecrets(folder, unpushed, findCertain) : [];
  if (certain.length > 0)
    return [{ hazard: "sends-secret", summary: `would push commits that hold a secret (${namesOf(certain)})` }];
  const doubtful = unverified ? await newSecrets(folder, unverified, findCertain) : [];
  // A yes lets all of these commits go, so the question names every doubt.
  const doubts = [
    // A key that is known only by its format may be a test's, and a refusal would leave no way to push that.
    likely.length > 0 && `commits that hold what looks like a secret (${namesOf(likely)})`,
    doubtful.length > 0 && `commits that hold a secret (${namesOf(doubtful)}), unless the remote has them already`,
    !unverified && secrets.knowsValues && "more commits than can be searched for secrets",
  ];
  return doubts.filter(Boolean).map((doubt) => ({ hazard: "credentials", summary: `pushes ${doubt}` }));
}

/** Never rejects. */
export async function leaksInPushes(
  { facts, request }: InspectedCall,
  secrets: KnownSecrets,
  saved: readonly SavedFolder[],
): Promise<Leak[]> {
  const leaks: Leak[] = [];
  const searched: string[] = [];
  for (const push of factsOfKind(facts, "git-push")) {
    const at = facts.indexOf(push);
    // A loop can run a commit before the push that is written ahead of it. What merely follows is not sent.
    const before = facts.filter((fact, index) => index < at || isCommit(fact));
    const store = (savedAt(saved, realPath(push.folder)) ?? saved[0])?.history.store;
    try {
      const outgoing = await outgoingIn(push, before, secrets, store);
      leaks.push(...(await leakIn(push.folder, outgoing, secrets)));
      searched.push(...outgoing.tips);
      if (store) noteSearched(store, request.proposalId, searched);
    } catch (error) {
      const summary = `pushes commits that could not be searched for secrets (${messageOf(error)})`;
      leaks.push({ hazard: "credentials", summary });
    }
  }
  return leaks;
}
