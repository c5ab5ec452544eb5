// What a push would send. Git knows what a remote has only from remote-tracking refs, which any program can write. So a
// remote is trusted to have only what they held before the first call, and what was searched for a push that then ran.
import fs from "node:fs";
import path from "node:path";
import { repositoryName } from "../effects/commands/repository.ts";
import { digest } from "../text/digest.ts";
import { orAbsent } from "../text/failure.ts";
import { asLines, gitRecords, gitRecordsOrNone, readObjects } from "./git.ts";
import { commitsBeyond, objectsOf } from "./repository.ts";
import { type SnapshotStore, writeAtomically } from "./store.ts";

export interface Push {
  readonly folder: string;
  readonly remote: string | undefined;
  /** One may be `--all` or `--tags`. Those that git does not know are passed over. */
  readonly revisions: readonly string[];
}

export interface CommitText {
  readonly text: string;
  /** The commits that these build on. */
  readonly bases: readonly string[];
}

export interface Outgoing {
  /** The refs, and the commits that no remote is said to have. */
  readonly unpushed: CommitText;
  /** The commits that only a remote-tracking ref says the remote has, unless they are too many to search. */
  readonly unverified: CommitText | undefined;
  /** Lines for `noteSearched`. */
  readonly tips: readonly string[];
}

const MOST_UNVERIFIED_COMMITS = 5_000;
/** The text must still be searched before the hook's deadline. */
const READING_MS = 2_000;
const AT_ONCE = 100;
const MOST_BASES = 5;
const PATCH = ["--root", "-r", "-c", "--patch", "--text", "--unified=0", "--no-ext-diff", "--no-textconv"];

/** Each line is a remote's key and a commit that it is trusted to have. */
const trustedFile = ({ folder }: SnapshotStore): string => path.join(folder, "trusted-tips");
/** The id of the last call whose push was searched, and then such lines. */
const searchedFile = ({ folder }: SnapshotStore): string => path.join(folder, "searched-tips");
const linesIn = (file: string): string[] => orAbsent(() => fs.readFileSync(file, "utf8").split("\n")) ?? [];

/** A name can be pointed elsewhere, and an address may hold a password. Git contacts nobody for this. */
async function keyOf(folder: string, remote: string | undefined, use: "fetch" | "push"): Promise<string> {
  const named = remote === undefined ? [] : ["--", remote];
  const pushUrls =
    use === "push" ? await gitRecordsOrNone({ folder }, ["remote", "get-url", "--push", "--all", ...named]) : [];
  const urls =
    pushUrls.length > 0 ? pushUrls : await gitRecordsOrNone({ folder }, ["ls-remote", "--get-url", ...named]);
  // Many people fetch over HTTPS from the repository that they push to over SSH.
  return digest(String(urls.map((url) => repositoryName(url) ?? url)));
}

/** Runs before each call, and acts before the first, when no agent has written a ref. */
export async function trustFirstTips(folder: string, store: SnapshotStore): Promise<void> {
  if (fs.existsSync(trustedFile(store))) return;
  let lines = "";
  for (const remote of await gitRecordsOrNone({ folder }, ["remote"])) {
    const format = `--format=${await keyOf(folder, remote, "fetch")} %(objectname)`;
    lines += asLines(await gitRecordsOrNone({ folder }, ["for-each-ref", format, `refs/remotes/${remote}`]));
  }
  writeAtomically(trustedFile(store), lines);
}

/** Where this fails, the commits are only searched again. */
export function noteSearched(store: SnapshotStore, call: string, tips: readonly string[]): void {
  orAbsent(() => writeAtomically(searchedFile(store), asLines([call, ...tips])));
}

/** For a call that has run. Its commits held no secret, or the person let them go. */
export function trustSearched(store: SnapshotStore, call: string): void {
  const [searchedFor, ...tips] = linesIn(searchedFile(store));
  if (searchedFor !== call) return;
  fs.appendFileSync(trustedFile(store), tips.join("\n"), { mode: 0o600 });
  fs.rmSync(searchedFile(store), { force: true });
}

/** The names of the branches and tags among the revisions, and the tags' own messages. */
function refsText({ folder, revisions }: Push): Promise<string[]> {
  const patterns = revisions.flatMap((revision) => {
    if (revision.startsWith("--")) return revision === "--tags" ? "refs/tags" : "refs/heads";
    return ["refs/", "refs/tags/"].map((prefix) => prefix + revision.replace(/^refs\//, ""));
  });
  const format = "--format=%(refname) %(if)%(object)%(then)%(contents)%(end)";
  return gitRecordsOrNone({ folder }, ["for-each-ref", format, ...patterns]);
}

function tipsOf({ folder, revisions }: Push): Promise<string[]> {
  const names = revisions.flatMap((revision) => {
    if (revision === "--all" || revision === "--tags") return revision.replace("all", "branches");
    if (revision.includes("*")) return `--glob=${revision}`;
    // A range must not take commits out of the search.
    return revision.split(/\.{2,}|\^[-!].*/).filter((name) => /^[^^-]/.test(name));
  });
  return gitRecords({ folder }, ["rev-list", "--ignore-missing", "--no-walk", ...names, "--"]);
}

/** The commits' authors, messages, added lines and new files' names. */
async function textOf(folder: string, commits: readonly string[]): Promise<string> {
  if (commits.length === 0) return "";
  const show = ["diff-tree", "--stdin", "--always", "--format=%w(0,1,1)%an %ae %cn %ce%n%B", ...PATCH];
  // With no context asked for, only a message's lines start with a space.
  const lines = await gitRecords({ folder }, show, commits);
  const kept = lines.filter((line, index) => /^[+ ]/.test(line) || lines[index + 1]?.startsWith("new file mode"));
  return kept.map((line) => line.slice(1)).join("\n");
}

/** Nothing, if there is no time to read them all. */
async function readInTime(
  ids: readonly string[],
  read: (some: string[]) => Promise<string>,
): Promise<string | undefined> {
  const deadline = performance.now() + READING_MS;
  let text = "";
  for (let next = 0; next < ids.length; next += AT_ONCE) {
    if (performance.now() > deadline) return undefined;
    text += `${await read(ids.slice(next, next + AT_ONCE))}\n`;
  }
  return text;
}

async function unverifiedText(
  folder: string,
  commits: readonly string[],
  bases: readonly string[],
): Promise<string | undefined> {
  if (commits.length > MOST_UNVERIFIED_COMMITS) return undefined;
  // Git cannot show a change to a file that a partial clone lacks. Then the objects that it does have are read whole.
  const whole = async (objects: string[]): Promise<string> => {
    const ids = objects.map((object) => object.replace(/ .*/s, ""));
    return [...(await readObjects({ folder }, ids)).values()].join("\n");
  };
  return readInTime(commits, (some) => textOf(folder, some)).catch(async () =>
    readInTime(await objectsOf(folder, [...commits, ...bases.map((base) => `^${base}`)]), whole),
  );
}

/** Rejects if git cannot list or read the commits. */
export async function outgoingOf(push: Push, store: SnapshotStore | undefined): Promise<Outgoing> {
  const { folder } = push;
  const [key, tips, refs, tracked] = await Promise.all([
    keyOf(folder, push.remote, "push"),
    tipsOf(push),
    refsText(push),
    gitRecords({ folder }, ["rev-parse", "--remotes"]),
  ]);
  const trusted = (store ? linesIn(trustedFile(store)) : []).flatMap((line) => line.split(`${key} `)[1] ?? []);
  const unpushed = await commitsBeyond(folder, tips, tracked);
  const untrusted = await commitsBeyond(folder, tips, trusted, unpushed.commits.size + MOST_UNVERIFIED_COMMITS + 1);
  const unverified = [...untrusted.commits].filter((commit) => !unpushed.commits.has(commit));
  const text = await unverifiedText(folder, unverified, untrusted.bases);
  return {
    unpushed: { text: asLines(refs) + (await textOf(folder, [...unpushed.commits])), bases: unpushed.bases },
    unverified: text === undefined ? undefined : { text, bases: untrusted.bases },
    tips: tips.map((tip) => `${key} ${tip}`),
  };
}

/** Whether a file in one of the commits holds every line of a text. */
export async function isCommitted(folder: string, commits: readonly string[], text: string): Promise<boolean> {
  const search = ["grep", "-l", "--fixed-strings", "--all-match", "-f", "-", ...commits.slice(0, MOST_BASES), "--"];
  // With no commit, git would search the working tree.
  return commits.length > 0 && (await gitRecordsOrNone({ folder }, search, [text])).length > 0;
}

/** What a push that names no branch sends. The repository's config can make that more than the current one. */
export async function defaultRevisions(folder: string, words: readonly string[]): Promise<string[]> {
  const keys = String.raw`^(remote\..*\.(push|mirror)|push\.(default|followtags))$`;
  const settings = [...(await gitRecordsOrNone({ folder }, ["config", "--get-regexp", keys])), ...words].join("\n");
  const sendsAll = /^remote\..*\.(?:push\b|mirror.true)|^push\.default.matching/im.test(settings);
  return ["HEAD", ...(sendsAll ? ["--all"] : []), ...(sendsAll || /followtags.true/i.test(settings) ? ["--tags"] : [])];
}
