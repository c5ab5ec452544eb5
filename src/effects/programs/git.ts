import { setOf } from "../../text/words.ts";
import { absolute } from "../commands/context.ts";
import {
  isUnprotected,
  remotesOf,
  repositoryName,
  repositoryUrl,
  runsHooks,
  runsOnReceiving,
} from "../commands/repository.ts";
import { hasOption, splitArguments, valuesOf } from "../shell/arguments.ts";
import { isKnown, literal, type ShellWord, UNKNOWN } from "../shell/command.ts";
import { patches } from "./files.ts";
import { GIT_LOSSES, targetsOf } from "./git-losses.ts";
import { type Invocation, isDryRun, type ProgramSpec, type ProgramTable } from "./spec.ts";

const RUNS_A_PROGRAM =
  /^(?:alias\.|core\.(?:hookspath|fsmonitor|sshcommand|editor|pager|askpass|gitproxy|worktree)|credential\b|url\.|include|filter\.|remote\.(?!\w+\.(?:fetch|prune))|protocol\.|https?\.(?:.*\.)?(?:proxy|sslverify)|sequence\.editor|pager\.|gpg\..*program|init\.templatedir|(?:diff|merge)\S*\.(?:external|textconv|command|driver|cmd)|submodule\..*\.update)/i;
const HOLDS_COMMAND = /^core\.(?:editor|pager)=|^sequence\.editor=|^pager\.\w+=/i;
const TURNS_OFF = /^[\w.-]+=$|^core\.(?:hookspath=\/dev\/null|fsmonitor=false)$|^protocol\.file\.allow=always$/i;
const SHARED_BRANCH = /(?:^|[:/+])(?:main|master|trunk|develop|production|release\b.*)$/;
const GLOBAL_VALUED = setOf("-C -c --git-dir --work-tree --namespace --config-env");

/** The addresses of a remote, named or given by its address. With none given, any of the repository's may be meant. */
function addressesOf({ command, recorder }: Invocation, remote: ShellWord | undefined): string[] {
  const remotes = remotesOf(command.folder, recorder.context.files);
  if (remote) return remotes.get(remote.value) ?? [remote.value];
  return remotes.get("origin") ?? [...remotes.values()].flat();
}

export function sendToRemote(call: Invocation, remote: ShellWord | undefined): void {
  const addresses = addressesOf(call, remote);
  if (addresses.length === 0) call.recorder.mark("send");
  for (const address of addresses) {
    const name = address.includes(UNKNOWN) ? undefined : repositoryName(address);
    if (/^[./]/.test(address)) call.use("write", literal(address));
    else call.recorder.send("name", name ?? address, name && repositoryUrl(address)?.hostname);
  }
}

/** Records the login for each address, and the connection if the address is one of the repository's own. */
function signIn(call: Invocation, remote: ShellWord | undefined, optional: boolean): void {
  const { command, recorder } = call;
  const all = [...remotesOf(command.folder, recorder.context.files).values()].flat();
  for (const address of hasOption(call, "--all") ? all : addressesOf(call, remote)) {
    const url = repositoryUrl(address);
    if (!url) continue;
    const login = url.protocol.startsWith("http") ? "git" : "ssh";
    // SSH cannot be looked into, so even a fetch over it needs a way to send.
    recorder.add({ kind: "login", login, optional, hosts: login === "ssh" ? [url.hostname] : undefined });
    if (all.includes(address)) recorder.host(literal(url.host), { kind: "fetch", configured: true });
  }
}

function push(call: Invocation): void {
  const [remote = valuesOf(call, "--repo")[0], ...refs] = call.operands;
  signIn(call, remote, false);
  if (isDryRun(call, "-n")) return;
  sendToRemote(call, remote);
  const { sandboxed, files } = call.recorder.context;
  const local = addressesOf(call, remote).filter((address) => !repositoryUrl(address));
  if (sandboxed && local.some((address) => runsOnReceiving(absolute(call.command.folder, address), files)))
    call.recorder.mark("project-code");
  const sources = refs
    .map((ref) => ({ ...ref, value: ref.value.replace(/^\+|:.*/gs, "") }))
    .filter(({ value }) => value);
  const sets = call.options.map(({ name }) => name).filter((name) => /^--(?:all|tags)$/.test(name));
  if (hasOption(call, "--follow-tags")) sets.push("--tags", ...(sources.length === 0 ? ["HEAD"] : []));
  const everything = hasOption(call, "--mirror", "--branches") || !sources.every(isKnown);
  const targets = everything ? ["--all", "--tags"] : [...targetsOf(sources), ...sets];
  call.recorder.add({ kind: "git-push", folder: call.command.folder, targets });
  const forced = call.options.some(({ name }) => /^-[fd]$|^--(?:force|mir\w*|del\w*|pru\w*)$/.test(name));
  const leased = hasOption(call, "--force-with-lease") && refs.some((ref) => SHARED_BRANCH.test(ref.value));
  if (forced || leased || refs.some((ref) => /^[+:]/.test(ref.value)))
    call.recorder.mark("destructive", "overwrites or deletes a branch on the remote");
}

function download(call: Invocation): void {
  const { operands, recorder, use } = call;
  const [source] = operands;
  signIn(call, source, true);
  if (!source) return;
  if (source.value.includes("::")) recorder.mark("unreadable-code");
  else if (source.value.includes("://")) recorder.url(source, { kind: "fetch" });
  else if (/^[^/]{2,}:/.test(source.value) || !isKnown(source)) recorder.host(source, { kind: "fetch" });
  else if (/^[./]/.test(source.value)) use("read", source);
}

function clone(call: Invocation): void {
  download(call);
  const [source] = call.operands;
  if (!source || !call.recorder.isInProject(source, call.command.folder) || source.value.includes(":"))
    call.recorder.mark("downloads");
  call.recorder.mark("unpacks");
}

function add(call: Invocation): void {
  if (isDryRun(call, "-n")) return;
  const force = hasOption(call, "-f", "--force");
  if (force) for (const word of call.operands) call.use("read", word);
  call.recorder.add({ kind: "git-stage", folder: call.command.folder, targets: targetsOf(call.operands), force });
}

function commit(call: Invocation): void {
  if (!hasOption(call, "-a", "--all") && call.operands.length === 0) return;
  call.recorder.add({ kind: "git-stage", folder: call.command.folder, targets: targetsOf(call.operands) });
}

function config(call: Invocation): void {
  const [key, value] = call.operands.filter((word) => !/^(?:set|get|list)$/.test(word.value));
  const changes = value ?? hasOption(call, "--unset", "--unset-all", "-e", "--edit");
  if (!changes && /extraheader/i.test(key?.value ?? "")) call.recorder.mark("credentials");
  if (!changes || hasOption(call, "--get", "--get-all", "--get-regexp")) return;
  if (!key || !isKnown(key) || RUNS_A_PROGRAM.test(key.value) || hasOption(call, "--global", "--system")) {
    call.recorder.mark("runs-later", "changes a git setting that can run a program");
  }
  for (const file of valuesOf(call, "-f", "--file")) call.use("write", file);
}

/** `git show HEAD:.env` reads a file too. */
function show({ operands, whole, use }: Invocation): void {
  // Given a path outside the repository, `git diff` compares any two files.
  const comparesFiles = operands.some(({ value }) => /^(?:\/|\.\.\/)/.test(value));
  const words = whole.args.map(({ value }) => value);
  const asksForLines = words.some((word) =>
    /^-(?:[a-z]*[pu]|U\d+|-patch\S*|-unified\S*|-cc|-word-diff\S*)$/.test(word),
  );
  const showsLines = asksForLines || !words.some((word) => /^log$|^--(?:stat|name-|quiet)/.test(word));
  for (const word of operands) {
    const [, file] = /^[^:]*:([^:/].*)$/.exec(word.value) ?? [];
    if (file && isKnown(word)) use("read", literal(file));
    if (comparesFiles || showsLines) use("guess", word);
  }
}

const MESSAGE: ProgramSpec = { options: { text: "-m --message", read: "-F --file -t" } };
const DOWNLOAD: ProgramSpec = {
  options: { text: "-b --branch --depth -o --origin -j --filter", shell: "--upload-pack", guess: "--template" },
  matching: [[/(?:^| )(?:-c|--config)[ =]core\./, "unreadable-code"]],
  judge: download,
};

const VERBS: ProgramTable = {
  ...GIT_LOSSES,
  "tag merge notes": MESSAGE,
  commit: { ...MESSAGE, judge: commit },
  "diff log show cat-file blame whatchanged": {
    options: { write: "--output", read: "--contents", text: "-S -G -L --grep --format --pretty --author" },
    when: { "--no-index": { operands: ["read*"] } },
    judge: show,
  },
  "archive format-patch": { options: { write: "-o --output --output-directory", host: "--remote" } },
  grep: { options: { shell: "-O --open-files-in-pager" }, when: { "--no-index": { operands: ["text", "read*"] } } },
  "add stage": { judge: add },
  "hash-object": { operands: ["read*"] },
  mv: { operands: ["move*", "into"] },
  "apply am": {
    operands: ["read*"],
    marks: ["obeys-input"],
    matching: [[/--unsafe-paths/, "unknown-target"]],
    when: { "--check --stat": { judge: undefined } },
    judge: (call): void => {
      patches(call, call.operands);
      const undoesDiff =
        hasOption(call, "-R", "--reverse") && call.command.input?.from.some(({ name }) => name === "git");
      if (undoesDiff) call.recorder.add({ kind: "discard", what: "changes", folder: call.command.folder, targets: [] });
    },
  },
  init: { operands: ["write"], options: { text: "-b --initial-branch" } },
  clone: { ...DOWNLOAD, judge: clone, operands: ["text", "write"] },
  "fetch pull ls-remote": DOWNLOAD,
  push: { options: { text: "-o --push-option --repo", shell: "--receive-pack --exec" }, judge: push },
  "send-email": { operands: ["guess*"], options: { email: "--to --cc --bcc" }, marks: ["send"] },
  "daemon instaweb send-pack http-push": { marks: ["send"] },
  bundle: { verbs: { create: { operands: ["write"] } } },
  remote: { verbs: { "add set-url": { marks: ["runs-later"], what: "changes where git pushes to" } } },
  config: { options: { read: "-f --file" }, judge: config },
  "credential credential-store credential-cache credential-osxkeychain credential-manager": { marks: ["credentials"] },
  "rebase difftool": { options: { shell: "-x --exec --extcmd" } },
  bisect: { verbs: { run: { judge: runsOperands } } },
  submodule: {
    verbs: {
      foreach: { judge: runsOperands },
      add: { ...DOWNLOAD, operands: ["text", "write"] },
      deinit: {
        when: { "-f --force": { marks: ["destructive"], what: "discards a submodule's uncommitted changes" } },
      },
    },
  },
  maintenance: { verbs: { "start register": { marks: ["runs-later"] } } },
};

function runsOperands({ command, use }: Invocation): void {
  const words = command.args.map((word) => word.value).filter((value, index) => index > 0 || !value.startsWith("--"));
  use("shell", literal(words.join(" ")));
}

export const GIT_READS = setOf(
  `status log diff show branch rev-parse describe ls-files blame remote shortlog grep tag merge-base rev-list cat-file
  ls-tree show-ref for-each-ref check-ignore diff-tree name-rev`,
);

/** Git's own options come before the subcommand, and change where and how it runs. */
function git(call: Invocation): void {
  const { command, recorder, use } = call;
  const split = splitArguments(command.args, GLOBAL_VALUED, true);
  const folder = valuesOf(split, "-C").reduce((from, word) => absolute(from, word.value), command.folder);
  const access = GIT_READS.has(split.operands[0]?.value ?? "") ? "read" : "write";
  if (folder !== recorder.context.folder) recorder.file(access, literal("."), folder);
  for (const word of valuesOf(split, "--work-tree")) use(access, word);
  if (valuesOf(split, "--exec-path").some(({ value }) => value)) recorder.mark("unreadable-code");
  for (const word of valuesOf(split, "--git-dir")) use("script", word);
  for (const word of valuesOf(split, "-c", "--config-env")) {
    if (TURNS_OFF.test(word.value) && !hasOption(split, "--config-env")) continue;
    if (HOLDS_COMMAND.test(word.value)) use("shell", { ...word, value: word.value.replace(/^[^=]*=/, "") });
    else if (RUNS_A_PROGRAM.test(word.value) || !/^[\w.-]+(?:=|$)/.test(word.value)) recorder.mark("unreadable-code");
  }
  const subcommand = split.operands[0]?.value ?? "";
  recorder.add({ kind: "git", subcommand });
  // In a sandbox this decides who gets the login, and who may change the files that run later.
  const { context } = recorder;
  if (context.sandboxed && (runsHooks(folder, subcommand, context.files) || isUnprotected(folder, context)))
    recorder.mark("project-code");
  call.apply({ verbs: VERBS }, { ...command, args: split.operands, folder });
}

export const GIT: ProgramTable = {
  git: { judge: git },
  "hg svn": {
    operands: ["guess*"],
    selfContained: false,
    matching: [
      [
        /^(?:revert .{0,500}(?:--all|-a|-R|--recursive)\b|purge\b(?!.{0,500}(?:-p|--print)\b)|up(?:date)? .{0,500}(?:-C|--clean)\b)/,
        "destructive",
        "discards uncommitted changes",
      ],
    ],
  },
};
