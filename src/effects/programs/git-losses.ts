import type { Discard } from "../facts.ts";
import { splitArguments } from "../shell/arguments.ts";
import { isKnown, literal, type ShellWord, type SimpleCommand, valuesOf } from "../shell/command.ts";
import type { Invocation, ProgramTable } from "./spec.ts";

const HEAD = literal("HEAD");

/** A target that is known only at run time may be any, which is said by naming none. */
export const targetsOf = (words: readonly ShellWord[]): string[] => (words.every(isKnown) ? valuesOf(words) : []);

/** The kinds of file that a git command puts into a stash or a commit, all of each kind. */
function keptBy({ args: [verb, ...args] }: SimpleCommand, staged: readonly string[], atTop = false): readonly string[] {
  const split = splitArguments(args, "-m --message -F --file");
  const operands = valuesOf(split.operands);
  if (split.has("-p --patch -S --staged -k --keep-index --dry-run -n")) return [];
  if (verb?.value === "add") {
    const addsAll = operands.length === 0 ? split.has("-A --all") : atTop && operands.join() === ".";
    return addsAll ? ["changes", ...(split.has("-u --update") ? [] : ["untracked"])] : [];
  }
  if (verb?.value === "commit" && operands.length === 0) return split.has("-a --all") ? ["changes", ...staged] : staged;
  if (verb?.value !== "stash" || !(operands.length === 0 || operands[0] === "save" || operands.join() === "push"))
    return [];
  if (split.has("-a --all")) return ["changes", "untracked", "ignored"];
  return split.has("-u --include-untracked") ? ["changes", "untracked"] : ["changes"];
}

/** What the git commands before this one in a chain of `&&` have put away safely. */
function savedBefore({ whole, context }: Invocation, dropsCommits: boolean): ReadonlySet<string> {
  const chain: SimpleCommand[] = [];
  for (let link = whole.after; link && chain.length < 32; link = link.after) chain.unshift(link);
  const saved = new Set<string>();
  let staged: readonly string[] = [];
  for (const link of chain) {
    if (link.negated || link.name !== "git" || link.folder !== whole.folder) continue;
    const verb = link.args[0]?.value;
    const kept = keptBy(link, staged, context.files.kind(`${link.folder}/.git`) !== undefined);
    if (verb === "add") staged = kept;
    else if (kept.length === 0 && (verb === "stash" || (verb === "reset" && link.args[1]?.value !== "--hard")))
      saved.clear();
    else if (verb !== "commit" || !dropsCommits) for (const what of kept) saved.add(what);
  }
  return saved;
}

function discard(call: Invocation, what: Discard["what"], targets: readonly string[] = [], dropsCommits = false): void {
  const { command, whole } = call;
  if (command.folder === whole.folder && savedBefore(call, dropsCommits).has(what)) return;
  call.record({ kind: "discard", what, folder: command.folder, targets });
}

/** Points a branch, which may exist already, at another commit. */
function resetBranch(call: Invocation, name: ShellWord | undefined, to: ShellWord = HEAD): void {
  const { folder } = call.command;
  if (name && isKnown(name) && isKnown(to))
    call.record({ kind: "discard", what: "commits", folder, branch: name.value, targets: [to.value] });
}

function checkout(call: Invocation): void {
  const { command, operands, dashes } = call;
  const isPath = (word: ShellWord): boolean =>
    isKnown(word)
      ? /^[.:]$|^:\/|\*/.test(word.value) || call.kindOf(word.value) !== undefined
      : word.from.some(({ name, args }) => name !== "git" || /^(?:diff|ls-files|status)$/.test(args[0]?.value ?? ""));
  const [first] = operands;
  resetBranch(call, call.words("-B")[0], first);
  const paths = dashes >= 0 ? command.args.slice(dashes + 1) : operands.slice(first && isPath(first) ? 0 : 1);
  // Taking a file from another commit can change it to anything.
  if (paths.length < operands.length) call.use("write", paths);
  if (paths.length > 0 && !call.has("-b -B")) discard(call, "changes", targetsOf(paths));
  else if (call.has("-f --force -p --patch --pathspec-from-file")) discard(call, "changes");
}

function restore(call: Invocation): void {
  if (call.has("-S --staged") && !call.has("-W --worktree")) return;
  if (call.has("-s --source")) call.use("write", call.operands);
  discard(call, "changes", targetsOf(call.operands));
}

function clean(call: Invocation): void {
  const named = targetsOf(call.operands);
  const spared = call.has("-X") ? [] : targetsOf(call.words("-e --exclude"));
  const targets = [...(named.length > 0 ? named : ["."]), ...spared.map((pattern) => `:(exclude)${pattern}`)];
  if (!call.has("-X")) discard(call, "untracked", targets);
  if (call.has("-x -X")) discard(call, "ignored", targets);
}

function stashIgnored(call: Invocation): void {
  if (call.context.session?.envFiles().length)
    call.record("credentials", "moves the env files into git's stash, from which git can print or push them");
}

function dropStash(call: Invocation, targets: readonly string[]): void {
  // The stash that goes may be one that this very line makes.
  const stashes = call.recorder.facts.slice(-100).filter((fact) => fact.kind === "git" && fact.subcommand === "stash");
  const made = stashes.flatMap(({ command }) => (command && command !== call.whole ? keptBy(command, []) : []));
  const { folder } = call.command;
  for (const what of ["changes", "untracked", "ignored"] as const) {
    if (made.includes(what)) call.record({ kind: "discard", what, folder, targets: [] });
  }
  discard(call, "stash", targets);
}

/** Whether a word comes, perhaps through filters, from a list of the branches that are merged. */
const listsMerged = ({ from }: ShellWord, depth = 0): boolean =>
  depth < 8 &&
  from.length > 0 &&
  from.every(
    ({ name, args, input }) =>
      (name === "git" && args.some(({ value }) => value.startsWith("--merged"))) ||
      (input !== undefined && listsMerged(input, depth + 1)),
  );

function branch(call: Invocation): void {
  const { operands } = call;
  if (!call.has("-D -M -C -f --force") || call.has("-r --remotes")) return;
  if (call.has("-D -d --delete")) {
    if (!operands.every((word) => listsMerged(word))) discard(call, "branch", targetsOf(operands));
  } else if (call.has("-M -C -m -c --move --copy")) resetBranch(call, operands.at(-1), operands.at(-2));
  else resetBranch(call, operands[0], operands[1]);
}

function switchBranch(call: Invocation): void {
  resetBranch(call, call.words("-C --force-create")[0], call.operands[0]);
  if (call.has("-f --force --discard-changes")) discard(call, "changes");
}

function resetHard(call: Invocation): void {
  const [revision] = call.operands;
  discard(call, "changes", [], revision !== undefined && revision.value !== HEAD.value);
  if (revision && isKnown(revision)) discard(call, "commits", [revision.value]);
}

const discardsAll = { handler: (call: Invocation): void => discard(call, "changes") };

/** Git's subcommands that throw work away. Without `--force`, most of them refuse to. */
export const GIT_LOSSES: ProgramTable = {
  reset: { when: { "--hard --har --ha": { handler: resetHard } } },
  checkout: { options: { text: "-b -B --orphan" }, handler: checkout },
  switch: { options: { text: "-c -C --create --force-create" }, handler: switchBranch },
  "checkout-index": { when: { "-f --force": discardsAll } },
  "read-tree": { when: { "--reset": discardsAll } },
  restore: { options: { text: "-s --source" }, handler: restore },
  clean: { options: { text: "-e --exclude" }, dryRun: "-n --dry-run", handler: clean },
  branch: { handler: branch },
  rm: {
    operands: ["move*"],
    when: { "--cached -n --dry-run": { operands: [] }, "-f --force": { operands: ["delete*"] } },
  },
  stash: {
    options: { text: "-m --message" },
    when: { "-a --al --all": { handler: stashIgnored } },
    verbs: {
      clear: { handler: (call): void => dropStash(call, []) },
      drop: {
        handler: (call): void => dropStash(call, call.operands.length > 0 ? targetsOf(call.operands) : ["stash@{0}"]),
      },
    },
  },
  worktree: {
    verbs: {
      add: { operands: ["write"], options: { text: "-b -B --reason" } },
      move: { operands: ["move", "write"] },
      repair: { operands: ["write*"] },
      remove: {
        operands: ["move"],
        when: { "-f --force": { handler: (call): void => discard(call, "worktree", targetsOf(call.operands)) } },
      },
    },
  },
  "filter-branch filter-repo": { facts: ["destructive"], what: "rewrites the repository's history" },
  "update-ref": { when: { "-d": { facts: ["destructive"], what: "deletes a reference" } } },
  reflog: { verbs: { "expire delete": { facts: ["destructive"], what: "deletes the record of earlier commits" } } },
  "gc prune": {
    matching: [[/--(?:prune|expire)=(?:now|all)/, "destructive", "deletes unreferenced commits for good"]],
  },
};
