// What git's subcommands and settings do. How each takes its arguments is in the table of programs.
import { byName, setOf, wordPattern } from "../text/words.ts";

const ONLY_READ = "status log diff show blame grep ls-files rev-parse describe shortlog";
const READ = `${ONLY_READ} branch remote tag merge-base rev-list cat-file ls-tree show-ref for-each-ref check-ignore
  diff-tree name-rev`;

export const GIT_SUBCOMMANDS = {
  /** Mostly used to look at a repository. */
  read: setOf(READ),
  /** Leave the files as they are, so that the record shows no write for them. */
  writeNoFiles: setOf(`${READ} push ls-remote reflog`),
  /** Change neither the checked-out files nor the config. */
  keepCheckout: setOf(`${ONLY_READ} add commit tag`),
  printContent: setOf("diff log show archive format-patch"),
  /** Make a commit or a tag, which git may have to sign. */
  sign: setOf("commit tag merge pull rebase cherry-pick revert"),
  /** Can bring the commits that they name into a branch. */
  takeCommits: setOf("checkout switch restore merge pull rebase cherry-pick reset branch tag update-ref"),
  /** Write what they are handed, and not what a commit holds. */
  writeAnything: setOf("apply am mv checkout-index read-tree update-index merge-file mailsplit"),
  /** Those of which it is known what they start and write. */
  known: setOf(`${READ} add stage commit checkout switch restore reset clean rm mv stash merge rebase cherry-pick revert
    apply am init clone fetch pull push ls-remote config worktree submodule subtree sparse-checkout lfs bisect notes
    reflog gc prune repack fsck archive format-patch bundle symbolic-ref update-ref hash-object count-objects cherry
    range-diff whatchanged show-branch check-attr verify-commit verify-tag var version help`),
} as const;

const COMMIT_HOOKS = "pre-commit prepare-commit-msg commit-msg post-commit post-rewrite";

/** The hooks that each subcommand runs. */
export const GIT_HOOKS = byName({
  push: setOf("pre-push"),
  "commit cherry-pick revert": setOf(COMMIT_HOOKS),
  "merge pull rebase": setOf(`${COMMIT_HOOKS} pre-merge-commit post-merge pre-rebase post-checkout`),
  "checkout switch worktree": setOf("post-checkout"),
});

const STEERS_GIT = wordPattern(
  `alias.* core.hooksPath* core.fsmonitor* core.sshCommand* core.editor* core.pager* core.askPass* core.gitProxy*
  core.worktree* credential* url.* include* filter.* remote.* protocol.* http*.proxy* http*.sslVerify* sequence.editor*
  pager.* gpg.*program* init.templateDir* safe.bare* diff*.external* diff*.textconv* diff*.command* diff*.cmd*
  merge*.driver* merge*.cmd* submodule.*.update* branch.*.remote* branch.*.pushRemote*`,
  "i",
);

/** Whether a key of git's config, alone or with `=value`, can make it run a program or talk to another server. */
export const isRiskyGitSetting = (setting: string): boolean =>
  STEERS_GIT.test(setting) && !/^remote\.\w+\.(?:fetch|prune)(?:tags)?(?:=|$)/i.test(setting);

/** A key as git spells it, such as `branch.main.remote`, with its value. */
export type GitSetting = readonly [key: string, value: string];

const CONFIG_ENTRY =
  /^[ \t]*(?:\[([\w.-]+)(?: +"(.*?)")?\][ \t]*)?(?:([\w-]+)[ \t]*=((?:"(?:\\.|[^"\\\n])*"|\\.|[^#;\n])*))?/gm;

/** The last one comes first, since that is the one that holds. */
export function settingsIn(config = ""): GitSetting[] {
  const settings: GitSetting[] = [];
  let prefix = "";
  for (const [, section, subsection, key, value = ""] of config.replace(/\\\r?\n/g, "").matchAll(CONFIG_ENTRY)) {
    if (section) prefix = section.toLowerCase() + (subsection === undefined ? "" : `.${subsection}`);
    if (key) settings.push([`${prefix}.${key.toLowerCase()}`, value.replace(/\\(["\\])|"/g, "$1").trim()]);
  }
  return settings.reverse();
}
