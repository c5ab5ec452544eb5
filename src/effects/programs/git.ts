import { GIT_SUBCOMMANDS, isRiskyGitSetting } from "../../knowledge/git.ts";
import { isWithin } from "../../text/within.ts";
import { absolute, resolved } from "../commands/context.ts";
import {
  currentBranchOf,
  defaultRemoteOf,
  gitSetting,
  isUnprotected,
  remotesOf,
  repositoryName,
  repositoryUrl,
  runsHooks,
  runsOnReceiving,
} from "../commands/repository.ts";
import { factsOfKind } from "../facts.ts";
import { splitArguments } from "../shell/arguments.ts";
import { isKnown, literal, quoted, type ShellWord, UNKNOWN, valuesOf } from "../shell/command.ts";
import { patches } from "./files.ts";
import { GIT_LOSSES, targetsOf } from "./git-losses.ts";
import { captured, type Invocation, lookUp, type ProgramSpec, type ProgramTable } from "./spec.ts";

const HOLDS_COMMAND = /^core\.(?:editor|pager)=|^sequence\.editor=|^pager\.\w+=/i;
const TURNS_OFF = /^[\w.-]+=$|^core\.(?:hookspath=\/dev\/null|fsmonitor=false)$|^protocol\.file\.allow=always$/i;
const SHARED_BRANCH = /(?:^|[:/+])(?:main|master|trunk|develop|production|release\b.*)$/;
const GLOBAL_VALUED = "-C -c --git-dir --work-tree --namespace --config-env";

/** The addresses of a remote, named or given by its address. With none given, any of the repository's may be meant. */
function addressesOf({ command, context }: Invocation, remote: ShellWord | undefined): string[] {
  const remotes = remotesOf(command.folder, context.files);
  if (remote) return remotes.get(remote.value) ?? [remote.value];
  return remotes.get("origin") ?? [...remotes.values()].flat();
}

export function sendToRemote(call: Invocation, remote: ShellWord | undefined): void {
  const addresses = addressesOf(call, remote);
  if (addresses.length === 0) call.record("send", "sends to a repository that is not among this project's remotes");
  for (const address of addresses) {
    const name = address.includes(UNKNOWN) ? undefined : repositoryName(address);
    if (/^[./]/.test(address)) call.use("write", literal(address));
    else call.recorder.send("name", name ?? address, name && repositoryUrl(address)?.hostname);
  }
}

/** Records the login for each address, and the connection if the address is one of the repository's own. */
function signIn(call: Invocation, remote: ShellWord | undefined, optional: boolean): void {
  const all = [...remotesOf(call.command.folder, call.context.files).values()].flat();
  for (const address of call.has("--all") ? all : addressesOf(call, remote)) {
    const url = repositoryUrl(address);
    if (!url) continue;
    const login = url.protocol.startsWith("http") ? "git" : "ssh";
    // SSH has no anonymous fetch and cannot be looked into, so even a fetch needs the key and a way to send.
    call.record({ kind: "login", login, ...(login === "ssh" ? { hosts: [url.hostname] } : { optional }) });
    if (all.includes(address)) call.recorder.host(literal(url.host), { kind: "fetch", configured: true });
  }
}

/** The remotes that git may pick where a command names none. An earlier step may switch branches, or set an upstream. */
function defaultRemotes(
  { command: { folder }, context, recorder }: Invocation,
  pushes: boolean,
): (ShellWord | undefined)[] {
  const remotes = remotesOf(folder, context.files);
  const named = factsOfKind(recorder.facts.slice(-100), "git")
    .filter(({ subcommand }) => /^(?:checkout|switch|branch)$/.test(subcommand))
    .flatMap(({ command }) => valuesOf(command?.args.slice(-3) ?? []));
  const upstreams = named.map((word) => word.replace(/^-.*=|\/.*/g, "")).filter((name) => remotes.has(name));
  const branches = [currentBranchOf(folder, context.files), ...named];
  const picked = branches.map((branch) => defaultRemoteOf(branch, pushes, folder, context));
  return Array.from(new Set([...picked, ...upstreams]), (name) => (name === undefined ? name : literal(name)));
}

function push(call: Invocation): void {
  const named = call.operands[0] ?? call.words("--repo")[0];
  for (const remote of named ? [named] : defaultRemotes(call, true)) pushTo(call, remote);
}

function pushTo(call: Invocation, remote: ShellWord | undefined): void {
  const refs = call.operands.slice(1);
  signIn(call, remote, false);
  if (call.isDryRun("-n --dry-run")) return;
  sendToRemote(call, remote);
  const { sandboxed, files } = call.context;
  const local = addressesOf(call, remote).filter((address) => !repositoryUrl(address));
  if (sandboxed && local.some((address) => runsOnReceiving(absolute(call.command.folder, address), files)))
    call.record("project-code");
  const sources = refs
    .map((ref) => ({ ...ref, value: ref.value.replace(/^\+|:.*/gs, "") }))
    .filter(({ value }) => value);
  const sets = call.options.map(({ name }) => name).filter((name) => /^--(?:all|tags)$/.test(name));
  if (call.has("--follow-tags")) sets.push("--tags", ...(sources.length === 0 ? ["HEAD"] : []));
  const everything = call.has("--mirror --branches") || !sources.every(isKnown);
  const targets = everything ? ["--all", "--tags"] : [...targetsOf(sources), ...sets];
  call.record({ kind: "git-push", folder: call.command.folder, targets, remote: remote?.value });
  const forced = call.options.some(({ name }) => /^-[fd]$|^--(?:force|mir\w*|del\w*|pru\w*)$/.test(name));
  const branches = (refs.length > 0 ? valuesOf(refs) : ["HEAD"]).map((ref) =>
    /^(?:HEAD|@|\0)$/.test(ref) ? currentBranchOf(call.command.folder, files) : ref,
  );
  const leased = call.has("--force-with-lease") && branches.some((branch) => SHARED_BRANCH.test(branch));
  if (forced || leased || refs.some((ref) => /^[+:]/.test(ref.value)))
    call.record("destructive", "overwrites or deletes a branch on the remote");
}

function download(call: Invocation): void {
  const [source] = call.operands;
  for (const remote of source ? [source] : defaultRemotes(call, false)) signIn(call, remote, true);
  if (!source) return;
  if (source.value.includes("::")) call.record("unreadable-code");
  else if (source.value.includes("://")) call.recorder.url(source, { kind: "fetch" });
  else if (/^[^/]{2,}:/.test(source.value) || !isKnown(source)) call.recorder.host(source, { kind: "fetch" });
  else if (/^[./]/.test(source.value)) call.use("read", source);
}

function clone(call: Invocation): void {
  download(call);
  const [source] = call.operands;
  if (!source || !call.recorder.isInProject(source, call.command.folder) || source.value.includes(":"))
    call.record("downloads");
  call.record("unpacks");
}

function add(call: Invocation): void {
  const force = call.has("-f --force");
  const [{ folder }, targets] = [call.command, targetsOf(call.operands)];
  // From the index, git can print an env file that came in with a whole folder or a pattern.
  const mayHold = (file: string): boolean =>
    targets.length === 0 ||
    targets.some((one) => one.startsWith(":") || isWithin(file, resolved(folder, one.replace(/[^/]*[*?[].*/, ""))));
  if (force)
    call.use("read", [...call.operands, ...(call.context.session?.envFiles().filter(mayHold).map(literal) ?? [])]);
  call.record({ kind: "git-stage", folder, targets, force });
}

function commit(call: Invocation): void {
  if (!call.has("-a --all") && call.operands.length === 0) return;
  call.record({ kind: "git-stage", folder: call.command.folder, targets: targetsOf(call.operands) });
}

function config(call: Invocation): void {
  const [key, value] = call.operands.filter((word) => !/^(?:set|get|list)$/.test(word.value));
  const changes = value ?? call.has("--unset --unset-all -e --edit");
  if (!changes && /extraheader/i.test(key?.value ?? "")) call.record("credentials");
  if (!changes || call.has("--get --get-all --get-regexp")) return;
  if (!key || !isKnown(key) || isRiskyGitSetting(key.value) || call.has("--global --system")) {
    call.record("runs-later", "changes a git setting that can run a program");
  }
  call.use("write", call.words("-f --file"));
}

/** `git show HEAD:.env` reads a file too. */
function show(call: Invocation): void {
  const { operands, whole } = call;
  // Given a path outside the repository, `git diff` compares any two files.
  const comparesFiles = operands.some(({ value }) => /^(?:\/|\.\.\/)/.test(value));
  const words = valuesOf(whole.args);
  const asksForLines = words.some((word) =>
    /^-(?:[a-z]*[pu]|U\d+|-patch\S*|-unified\S*|-cc|-word-diff\S*)$/.test(word),
  );
  const showsLines = asksForLines || !words.some((word) => /^log$|^--(?:stat|name-|quiet)/.test(word));
  for (const word of operands) {
    const [, file] = /^(?!:[!^(])[^:]*:([^:/].*)$/.exec(word.value) ?? [];
    if (file && isKnown(word)) call.use("read", literal(file));
    if (comparesFiles || showsLines) call.use("guess", word);
  }
}

function runsOperands(call: Invocation): void {
  const words = valuesOf(call.command.args).filter((value, index) => index > 0 || !value.startsWith("--"));
  call.use("shell", literal(words.join(" ")));
}

/** For a command that may push any branch. */
export function recordPushOfBranches(call: Invocation): void {
  for (const remote of defaultRemotes(call, true))
    call.record({ kind: "git-push", folder: call.command.folder, targets: ["HEAD", "--all"], remote: remote?.value });
}

/** The branch that it names is the remote's. The commits come from the current one. */
function pushSubtree(call: Invocation): void {
  push(call);
  call.record({ kind: "git-push", folder: call.command.folder, targets: ["HEAD"], remote: call.operands[0]?.value });
}

const PUSHES: ProgramSpec = { handler: recordPushOfBranches };
const SENDS: ProgramSpec = { ...PUSHES, facts: ["send"], what: "sends the repository's content to another machine" };
/** With no path given, it comes to the env files too. */
const SEARCHES_IGNORED: ProgramSpec = {
  operands: ["text", "read*"],
  handler: (call): void =>
    call.use("select", call.operands.length < 2 ? { ...literal(".env*"), glob: true } : undefined),
};
const MESSAGE: ProgramSpec = { options: { text: "-m --message", read: "-F --file -t" } };
const DOWNLOAD: ProgramSpec = {
  options: { text: "-b --branch --depth -o --origin -j --filter", shell: "--upload-pack", guess: "--template" },
  matching: [[/(?:^| )(?:-c|--config)[ =]core\./, "unreadable-code"]],
  handler: download,
};

const VERBS: ProgramTable = {
  ...GIT_LOSSES,
  "tag merge notes": MESSAGE,
  commit: { ...MESSAGE, handler: commit },
  "diff log show cat-file blame whatchanged": {
    options: { write: "--output", read: "--contents", text: "-S -G -L --grep --format --pretty --author" },
    when: { "--no-index": { operands: ["read*"] } },
    handler: show,
  },
  "archive format-patch": { options: { write: "-o --output --output-directory", host: "--remote" } },
  grep: {
    options: { shell: "-O --open-files-in-pager" },
    when: { "--no-index --no-exclude-standard": SEARCHES_IGNORED },
  },
  "add stage": { dryRun: "-n --dry-run", handler: add },
  "hash-object": { operands: ["read*"] },
  mv: { operands: ["move*", "into"] },
  "apply am": {
    operands: ["read*"],
    facts: ["obeys-input"],
    matching: [[/--unsafe-paths/, "unknown-target"]],
    when: { "--check --stat": { handler: undefined } },
    handler: (call): void => patches(call, call.operands),
  },
  init: { operands: ["write"], options: { text: "-b --initial-branch" } },
  clone: { ...DOWNLOAD, handler: clone, operands: ["text", "write"] },
  "fetch pull ls-remote": DOWNLOAD,
  push: { options: { text: "-o --push-option --repo", shell: "--receive-pack --exec" }, handler: push },
  "send-email": { ...SENDS, operands: ["guess*"], options: { email: "--to --cc --bcc" } },
  "daemon instaweb send-pack http-push imap-send": SENDS,
  "svn p4": { verbs: { "dcommit submit": SENDS } },
  "review sync propose ship": PUSHES,
  town: { verbs: { "sync propose ship": PUSHES } },
  flow: { verbs: { "feature release hotfix bugfix": { verbs: { "publish finish": PUSHES } } } },
  lfs: { verbs: { push: { handler: push } } },
  subtree: { verbs: { push: { options: { text: "-P --prefix" }, handler: pushSubtree } } },
  bundle: { verbs: { create: { operands: ["write"] } } },
  remote: { verbs: { "add set-url": { facts: ["runs-later"], what: "changes where git pushes to" } } },
  config: { options: { read: "-f --file" }, handler: config },
  "credential credential-store credential-cache credential-osxkeychain credential-manager": { facts: ["credentials"] },
  "rebase difftool": { options: { shell: "-x --exec --extcmd" } },
  bisect: { verbs: { run: { handler: runsOperands } } },
  submodule: {
    verbs: {
      foreach: { handler: runsOperands },
      add: { ...DOWNLOAD, operands: ["text", "write"] },
      deinit: {
        when: { "-f --force": { facts: ["destructive"], what: "discards a submodule's uncommitted changes" } },
      },
    },
  },
  maintenance: { verbs: { "start register": { facts: ["runs-later"] } } },
};

const SUBCOMMANDS: ProgramSpec = { verbs: VERBS };

/** `--template`, `--separate-git-dir` and `--config`, by any prefix, give a new repository hooks or settings. */
const SETS_UP_REPOSITORY = /^(?:--te|--sep|--co|-c)/;

/** Whether git could run something that a sandboxed program has written. */
export function mayRunPlantedCode({ command, context }: Invocation, subcommand: string, folder: string): boolean {
  const words = valuesOf(command.args);
  const options = /^(?:init|clone)$/.test(subcommand) ? words.slice(words.indexOf(subcommand)) : [];
  const setsUp = options.some((word) => SETS_UP_REPOSITORY.test(word));
  return setsUp || runsHooks(folder, subcommand, context) || isUnprotected(folder, context);
}

/** Git's own options come before the subcommand, and change where and how it runs. */
function git(call: Invocation): void {
  const { command, context } = call;
  const split = splitArguments(command.args, GLOBAL_VALUED, true);
  const folder = split.values("-C").reduce(absolute, command.folder);
  const subcommand = split.operands[0]?.value ?? "";
  const access = GIT_SUBCOMMANDS.read.has(subcommand) ? "read" : "write";
  if (folder !== call.context.folder) call.recorder.file(access, literal("."), folder);
  call.use(access, split.words("--work-tree"));
  if (split.values("--exec-path").some(Boolean)) call.record("unreadable-code");
  call.use("script", split.words("--git-dir"));
  for (const word of split.words("-c --config-env")) {
    if (TURNS_OFF.test(word.value) && !split.has("--config-env")) continue;
    call.use("shell", captured([word], /^[\w.-]+=!(.*)/s));
    if (HOLDS_COMMAND.test(word.value)) call.use("shell", { ...word, value: word.value.replace(/^[^=]*=/, "") });
    else if (isRiskyGitSetting(word.value) || !/^[\w.-]+(?:=|$)/.test(word.value)) call.record("unreadable-code");
  }
  const alias =
    GIT_SUBCOMMANDS.read.has(subcommand) || lookUp(VERBS, subcommand)
      ? undefined
      : gitSetting(`alias.${subcommand.toLowerCase()}`, folder, context);
  if (alias) {
    const args = split.operands.slice(1).map(({ value }) => ` ${quoted(value)}`);
    call.analyser.shell(literal((alias.startsWith("!") ? alias.slice(1) : `git ${alias}`) + args.join("")), folder);
  }
  // In a sandbox this decides who gets the login, and who may change the files that run later.
  call.record({ kind: "git", subcommand, folder });
  const isUnlisted = subcommand !== "" && !alias && !GIT_SUBCOMMANDS.known.has(subcommand);
  if (context.sandboxed && (isUnlisted || mayRunPlantedCode(call, subcommand, folder))) call.record("project-code");
  call.apply(SUBCOMMANDS, split.operands, folder);
}

const GUESSES: ProgramSpec = { operands: ["guess*"] };
const DISCARDS: ProgramSpec = { facts: ["destructive"], what: "discards uncommitted changes" };

export const GIT: ProgramTable = {
  git: { handler: git },
  "hg svn": {
    operands: ["guess*"],
    selfContained: false,
    verbs: {
      revert: { ...GUESSES, when: { "-a --all -R --recursive": DISCARDS } },
      purge: { ...DISCARDS, dryRun: "-p --print" },
      "up update": { ...GUESSES, when: { "-C --clean": DISCARDS } },
    },
  },
};
