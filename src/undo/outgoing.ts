// What a push would send. Git knows what a remote has only from remote-tracking refs, which may be stale, and which any
// program can write. So a remote is believed to have only its main branches, as they stood at least a day ago.
import fs from "node:fs";
import path from "node:path";
import { orAbsent } from "../text/failure.ts";
import { git, gitRecords, gitRecordsOrNone } from "./git.ts";
import type { ProjectHistory } from "./history.ts";
import { ageOf, DAY_MS } from "./stamps.ts";
import { writeAtomically } from "./store.ts";

export interface Push {
  readonly folder: string;
  readonly remote: string;
  /** One may be `--all` or `--tags`. Those that git does not know are passed over. */
  readonly revisions: readonly string[];
}

export interface Outgoing {
  /** The text of the refs, and of the commits that no remote is said to have. */
  readonly surely: string;
  /** That of the commits which only a doubtful remote-tracking ref holds back. */
  readonly perhaps: string;
}

/** Each is a list of "COMMIT REF". `seen` becomes `believed` once it is a day old. */
interface RemoteTips {
  readonly believed: readonly string[];
  readonly seen: readonly string[];
}

const MAIN_BRANCHES = ["HEAD", "main", "master", "trunk", "develop"].map((name) => `refs/remotes/*/${name}`);
const MOST_DOUBTFUL_COMMITS = 200;
const PATCH = ["--root", "-r", "-c", "--patch", "--text", "--unified=0", "--no-ext-diff", "--no-textconv"];

const tipsFile = ({ store }: ProjectHistory): string => path.join(store.folder, "remote-tips.json");
const tipsOf = (history: ProjectHistory): RemoteTips | undefined =>
  orAbsent(() => JSON.parse(fs.readFileSync(tipsFile(history), "utf8")));

/** Runs before each call. What is there before the first is believed at once, since no agent has written it. */
export async function noteRemoteTips(history: ProjectHistory): Promise<void> {
  if (ageOf(tipsFile(history)) < DAY_MS) return;
  const listing = ["for-each-ref", "--format=%(objectname) %(refname)", ...MAIN_BRANCHES];
  const seen = await gitRecordsOrNone({ folder: history.root }, listing);
  const tips: RemoteTips = { believed: tipsOf(history)?.seen ?? seen, seen };
  writeAtomically(tipsFile(history), JSON.stringify(tips));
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

/** The commits that the revisions hold and `others` do not, newest first. */
function commitsBeyond({ folder, revisions }: Push, others: readonly string[], most = -1): Promise<string[]> {
  const tips = revisions.flatMap((revision) => {
    if (revision === "--all" || revision === "--tags") return revision.replace("all", "branches");
    if (revision.includes("*")) return `--glob=${revision}`;
    return revision.startsWith("-") ? [] : revision;
  });
  return gitRecords({ folder }, [
    "rev-list",
    "--ignore-missing",
    `--max-count=${most}`,
    ...tips,
    "--not",
    ...others,
    "--",
  ]);
}

/** The commits' authors, messages, added lines and new files' names. */
async function commitsText({ folder }: Push, commits: readonly string[]): Promise<string[]> {
  if (commits.length === 0) return [];
  const show = ["diff-tree", "--stdin", "--always", "--format=%w(0,1,1)%an %ae %cn %ce%n%B", ...PATCH];
  // With no context asked for, only a message's lines start with a space.
  const lines = String(await git({ folder }, show, [`${commits.join("\n")}\n`])).split("\n");
  return lines.filter((line, index) => /^[+ ]/.test(line) || lines[index + 1]?.startsWith("new file mode"));
}

/** Rejects if git cannot list or read the commits. */
export async function outgoingText(push: Push, history: ProjectHistory | undefined): Promise<Outgoing> {
  const believed = ((history && tipsOf(history))?.believed ?? [])
    .filter((tip) => tip.includes(` refs/remotes/${push.remote}/`))
    .map((tip) => tip.replace(/ .*/, ""));
  const unpushed = new Set(await commitsBeyond(push, ["--remotes"]));
  const unproven = await commitsBeyond(push, believed, unpushed.size + MOST_DOUBTFUL_COMMITS);
  const doubtful = unproven.filter((commit) => !unpushed.has(commit));
  const [refs, surely, perhaps] = await Promise.all([
    refsText(push),
    commitsText(push, [...unpushed]),
    // A partial clone lacks the content of commits that it fetched, and so cannot send it either.
    commitsText(push, doubtful).catch(() => []),
  ]);
  return { surely: [...refs, ...surely].join("\n"), perhaps: perhaps.join("\n") };
}

/** What a push that names no branch sends. The repository's config can make that more than the current one. */
export async function defaultRevisions(folder: string, words: readonly string[]): Promise<string[]> {
  const keys = String.raw`^(remote\..*\.(push|mirror)|push\.(default|followtags))$`;
  const settings = [...(await gitRecordsOrNone({ folder }, ["config", "--get-regexp", keys])), ...words].join("\n");
  const sendsAll = /^remote\..*\.(?:push\b|mirror.true)|^push\.default.matching/im.test(settings);
  return ["HEAD", ...(sendsAll ? ["--all"] : []), ...(sendsAll || /followtags.true/i.test(settings) ? ["--tags"] : [])];
}
