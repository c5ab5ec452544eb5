import { setOf } from "../../../text/words.ts";

/**
 * What a verb says. `change` is a `write` or a `send`, according to where the thing changed lives.
 * `produce` is a `write` if the tool is told where to put its product, and else a `read`.
 */
export type VerbClass = "read" | "produce" | "change" | "delete" | "send" | "pay" | "execute" | "admin";

function classes(table: Readonly<Partial<Record<VerbClass, string>>>): ReadonlyMap<string, VerbClass> {
  const entries = Object.entries(table) as [VerbClass, string][];
  return new Map(entries.flatMap(([verbClass, words]) => [...setOf(words)].map((word) => [word, verbClass] as const)));
}

/** Words that are verbs wherever they stand in a name. */
export const VERBS = classes({
  read: `get list read search find fetch retrieve describe show lookup inspect calculate compute analyze analyse
    validate compare explain summarize summarise estimate predict recommend suggest detect discover explore
    browse extract parse translate identify determine evaluate assess classify decode encode echo grep ls cat
    multiply subtract divide solve think wait scrape crawl obtain enumerate diagnose whoami`,
  change: `create add update set write edit modify append insert save rename move put patch upsert replace apply
    assign unassign attach detach enable disable toggle initialize init configure manage mark unmark remember
    restore reopen duplicate undo redo switch pause resume increment adjust resize rotate unlink unarchive
    unstar unpin dismiss activate deactivate register connect disconnect rewrite make customize finalize
    migrate unregister upgrade`,
  produce: "generate render simulate visualize convert",
  delete:
    "delete remove destroy drop purge erase wipe truncate prune rm rmdir del forget discard terminate uninstall cancel",
  send: `send publish reply notify invite upload submit tweet retweet broadcast unsubscribe subscribe unfollow
    respond click navigate approve reject curl wget nmap`,
  pay: "pay buy sell purchase withdraw donate reserve",
  execute: "execute exec eval invoke spawn install deploy kill restart reboot",
  admin: "grant revoke ban unban kick impersonate authorize promote demote",
});

/** Words that are as often nouns, and count only in a name with none of the others. */
export const WEAK_VERBS = classes({
  read: `query view check count info status stats statistics details history summary diff help preview peek
    look ping health version verify resolve filter sum scan lint tree metadata schema overview
    analysis load screenshot snapshot ask research locate measure match detail current docs documentation logs instructions`,
  produce: "download plot hash encrypt decrypt",
  change: `store record log commit checkout stage copy clone import export close start stop complete merge
    reset revert archive link tag label pin star change draw fill select press type play schedule reschedule
    sync new track format fix index lock unlock setup clear refresh compress gzip zip unzip
    place sign join leave confirm scale split`,
  delete: "trash clean cleanup flush",
  send: "post push share forward comment message email react follow like vote fork request dispatch hover drag",
  pay: "transfer refund charge swap trade book stake unstake deposit mint bridge",
  execute: "run shell bash command call launch build compile test",
});

/** Verbs that also name a thing, and so can be the object of a read: `get_tweet`, `describe_change_set`. */
export const ALSO_NOUNS =
  setOf(`tweet retweet reply invite upload broadcast click purchase reserve update patch edit set
  duplicate move switch deploy install grant ban`);
/** Read verbs that are never the topic of a name, as "list" is in `list_update`. */
export const NEVER_A_TOPIC = setOf("get describe show inspect retrieve lookup");

/** A name with no verb that ends in one of these looks it up, as `go_diagnostics` does. */
export const LOOKED_UP = setOf(`diagnostic reference definition declaration implementation caller callee usage symbol
  outline impact timeline replies recall`);

export const OPEN_UNTIL_RESOLVED = setOf(
  "thread comment conversation discussion review issue ticket incident alert conflict",
);

/** Changing one of these changes who can do what. */
export const ACCESS_NOUNS = setOf(`permission role password credential secret acl collaborator member membership
  privilege iam apikey token firewall mfa ownership access policy`);
export const PEOPLE_NOUNS = setOf("user account admin");
/** Creating one of these moves money. */
export const MONEY_NOUNS = setOf(`payment money refund payout transfer transaction order trade charge fund
  withdrawal swap booking reservation`);

/** Things that live on the user's machine. */
export const LOCAL_NOUNS = setOf(`file directory folder dir memory git local thought entity relation observation
  clipboard scene canvas cache journal`);
export const LOCAL_SUMMARY = /\b(?:knowledge graph|in[- ]memory|memory bank|locally|local file)/i;
export const REMOTE_SUMMARY =
  /\b(?:github|gitlab|gist|remote|cloud|google drive|dropbox|sharepoint|s3|bucket|upload|publish)/i;
/** Arguments that show a tool to work on a remote service. */
export const REMOTE_PARAMETER =
  /^(?:owner|org|organization|bucket|bucket_name|repo_slug|repository_id|api_key|(?:project|workspace|team|account|drive|site)_(?:id|key|slug))$/;

export const CODE_PARAMETER =
  /^(?:command|cmd|script|sql|javascript|js|(?:python|js|javascript|shell|sql)_(?:code|command|script|query|statement))$/;
export const ACTION_PARAMETER = /^(?:action|operation|method|op|command)$/;

/** The words of a name in any casing convention, in lower case. */
export const wordsOf = (name: string): string[] =>
  name
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, "$1$3 $2$4")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);

export const singular = (word: string): string =>
  word.endsWith("ies") ? `${word.slice(0, -3)}y` : word.replace(/(?<=ss|sh|ch|x)es$|(?<![su])s$/, "");

export const hasAny = (words: readonly string[], set: ReadonlySet<string>): boolean =>
  words.some((word) => set.has(word) || set.has(singular(word)));
