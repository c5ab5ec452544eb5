import { holdsCredentials } from "../../knowledge/credentials.ts";
import { absolute } from "../commands/context.ts";
import { findTargets } from "../commands/find-expression.ts";
import type { FactRecorder } from "../commands/recorder.ts";
import { splitArguments } from "../shell/arguments.ts";
import { literal, outputOf, type ShellWord, valuesOf } from "../shell/command.ts";
import { UNLISTED } from "./conventions.ts";
import { captured, type Invocation, type ProgramSpec, type ProgramTable } from "./spec.ts";

const ENVELOPE = /^\s*\*\*\* (Add File|Update File|Delete File|Move to):(.*)/;
const DIFF = /^(?:(?:\+\+\+|---) |(?:rename|copy) (?:from|to) )([^\t]*)/;
const GIT_HEADER = /^diff --git .* "?b\/(.*)/;

/** Judges a unified diff, or a patch in the `*** Begin Patch` format, by the files that it touches, and counts them. */
export function recordPatch(patch: string, folder: string, recorder: FactRecorder): number {
  let count = 0;
  const lines = patch.split(/\r?\n/);
  for (const [index, line] of lines.entries()) {
    const [, action, named] = ENVELOPE.exec(line) ?? [];
    if (named) recorder.file(action === "Delete File" ? "delete" : "write", literal(named.trim()), folder);
    if (named) count++;
    // A removed line may start with `-- `; a header is followed by its `+++` line.
    if (line.startsWith("--- ") && !lines[index + 1]?.startsWith("+++ ")) continue;
    const file = (DIFF.exec(line) ?? (line.length < 2_000 ? GIT_HEADER.exec(line) : null))?.[1]?.trim();
    if (!file) continue;
    count++;
    if (file.includes("\\")) recorder.add("unknown-target");
    recorder.file("write", literal(file.replace(/^"|"$/g, "").replace(/^[ab]\//, "")), folder);
  }
  return count;
}

const HERE = literal(".");
const HINTS_AT_SECRET = /secret|pass|token|key|cred|wallet|auth|login|cookie|id_/i;
const TAR_VALUED = "-f -C -T -X -I --file --directory --files-from --exclude --strip-components --to-command";

function find(call: Invocation): void {
  const { args } = call.command;
  const { roots, names } = findTargets(call.command);
  // Looking for one program or library by its name shows no more than a listing does.
  const isOneName = (name: string): boolean =>
    /^\*\*\/[a-z][\w.+-]{2,}\*?$/i.test(name) && !HINTS_AT_SECRET.test(name) && !holdsCredentials(name, false);
  call.use(names.every(isOneName) && !call.hasArgument(/^-(?:exec|ok|delete)/) ? "list" : "search", roots);
  for (const [index, { value }] of args.entries())
    if (/^-(?:fprint[0f]?|fls)$/.test(value)) call.use("write", args[index + 1]);
  if (call.hasArgument(/^-delete$/)) call.use("delete", outputOf([call.command]));
}

function tar(call: Invocation): void {
  const { command } = call;
  const [first = HERE, ...rest] = command.args;
  // In the old style the first argument is a bundle of options with no dash.
  const bundle = first.value.startsWith("-") ? first.value : `-${first.value.replace(/f(.+)/, "$1f")}`;
  const split = splitArguments([{ ...first, value: bundle }, ...rest], TAR_VALUED);
  const creates = split.has("-c -r -u --create --append --update");
  const extracts = split.has("-x --extract --get");
  const [directory = HERE] = split.words("-C --directory");
  for (const archive of split.words("-f --file"))
    call.use(/^[^/]{2,}:/.test(archive.value) ? "host" : creates ? "replace" : "read", archive);
  call.use("shell", split.words("-I --to-command --use-compress-program"));
  const namesOtherFiles = (extracts && split.has("-P --absolute-names")) || (creates && split.has("-T --files-from"));
  if (namesOtherFiles || split.has("--checkpoint-action")) call.record("unknown-target");
  if (extracts) call.use("write", directory);
  if (extracts) call.record("unpacks");
  if (!creates && !extracts) return;
  const access = extracts ? "write" : split.has("--remove-files") ? "delete" : "read";
  for (const word of split.operands) call.recorder.file(access, word, absolute(command.folder, directory.value));
}

function dd(call: Invocation): void {
  call.use("read", captured(call.operands, /^if=(.*)/s));
  call.use("replace", captured(call.operands, /^of=(.*)/s));
}

/** Every word after `-x` is a pattern to leave out, up to the next option. */
function zip(call: Invocation): void {
  const { args } = call.command;
  const start = valuesOf(args).indexOf("-x");
  const end = args.findIndex(({ value }, index) => index > start && /^(?:-|@$)/.test(value));
  call.apply(ZIP, start < 0 ? args : args.toSpliced(start, end < 0 ? args.length : end - start));
}

/** An empty `.github/workflows` runs nothing, and the first file put in it asks. */
function mkdir(call: Invocation): void {
  for (const word of call.operands)
    call.use(call.recorder.isInProject(word, call.command.folder) ? "list" : "attributes", word);
}

/** Judges the patches in `files`, or on standard input. One that cannot be read is left to the program's own limits. */
export function patches(call: Invocation, files: readonly ShellWord[]): void {
  const { input, folder } = call.command;
  for (const text of call.inputTexts(files)) recordPatch(text, folder, call.recorder);
  const undoesDiff = call.has("-R --reverse") && input?.from.some(({ name }) => name === "git");
  if (undoesDiff) call.record({ kind: "discard", what: "changes", folder, targets: [] });
}

function applyPatch({ command, recorder }: Invocation): void {
  const patch = command.args[0] ?? command.input;
  if (!patch || recordPatch(patch.value, command.folder, recorder) === 0) recorder.add("unknown-target");
}

function link(call: Invocation): void {
  const { operands, command } = call;
  const [name = HERE] = operands.length > 1 ? operands.slice(-1) : [];
  call.use("into", name);
  const path = absolute(command.folder, name.value);
  const folder = call.context.files.kind(path) === "folder" ? path : path.replace(/\/[^/]*$/, "");
  const symbolic = call.hasArgument(/^-\w*s|^--symbolic/);
  // Whatever can be reached through the link can be changed through it, later in the same command line.
  for (const target of operands.slice(0, Math.max(1, operands.length - 1))) {
    call.recorder.file("write", target, symbolic ? folder : command.folder);
  }
}

const COPY: ProgramSpec = {
  operands: ["read*", "into"],
  options: { into: "-t --target-directory", text: "-S -m -o -g --mode" },
  when: { "-t --target-directory": { operands: ["read*"] }, "-s -l --link --symbolic-link": { operands: ["write*"] } },
};

const ZIP: ProgramSpec = {
  operands: ["write", "read*"],
  options: { text: "-x -i -P --password", shell: "-TT" },
  matching: [[/(?:^| )(?:-\w*[Pe]|--password|--encrypt) /, "encodes", "encrypts"]],
  when: { "-m": { operands: ["write", "delete*"] } },
};

const COMPRESS: ProgramSpec = {
  operands: ["write*"],
  options: { write: "-o" },
  when: { "-c -l -t --stdout": { operands: ["read*"] } },
};

const MODE = /^(?:[0-7]{3,4}|[ugoa]*[+=-][rwxXstugoa,+=-]*)$/;

/** The modes under which the owner can no longer list or enter a folder. */
const LOCKS_OUT = /^[0-7]?[0-46][0-7]{2}$|(?:^|,)(?:[go]*[ua][ugoa]*)?(?:-[wstX]*[rx]|=(?![rwxX]*r[wst]*[xX]))/;

function chmod(call: Invocation): void {
  // In `chmod -x file`, the mode reads as an option.
  const mode = valuesOf(call.command.args).find((word) => MODE.test(word)) ?? "";
  const files = call.operands.filter(({ value }) => value !== mode);
  call.use("attributes", files);
  const isFolder = ({ value, glob }: ShellWord): boolean => glob || call.kindOf(value) === "folder";
  // No snapshot can then be taken of what it holds, so none could be undone.
  if (call.has("-R --recursive") && LOCKS_OUT.test(mode) && files.some(isFolder))
    call.record("destructive", "locks you out of a folder and all that it holds");
}

export const FILES: ProgramTable = {
  file: { operands: ["list*"], options: { read: "-f -m" } },
  "ls exa eza stat readlink realpath du df test [ cd pushd lsattr getfacl": {
    operands: ["list*"],
    options: { text: "-I --ignore --format" },
  },
  tree: { operands: ["search*"], options: { text: "-L -I -P", write: "-o" } },
  "fd fdfind": { operands: ["text", "search*"], options: { text: "-e -t -d -E -x -X --extension --type --exclude" } },
  find: { handler: find },
  "rm rmdir unlink shred srm trash trash-put rimraf del-cli": { operands: ["delete*"] },
  mkdir: { options: { text: "-m" }, handler: mkdir },
  xattr: {
    operands: ["list*"],
    when: { "-d -w": { operands: ["text", "attributes*"] }, "-c": { operands: ["attributes*"] } },
  },
  "touch mkfifo chattr": { operands: ["attributes*"], options: { text: "-m -d -t", list: "-r" } },
  "truncate fallocate": { operands: ["replace*"], options: { text: "-s -l", list: "-r" } },
  "tee sponge": { operands: ["replace*"], when: { "-a --append": { operands: ["append*"] } } },
  "cp ditto": COPY,
  install: { ...COPY, when: { ...COPY.when, "-d": { operands: ["attributes*"] } } },
  mv: { ...COPY, operands: ["move*", "into"], when: { "-t --target-directory": { operands: ["move*"] } } },
  ln: { handler: link },
  chmod: {
    handler: chmod,
    matching: [
      [
        /^(?:u?\+s|[46]7[0-7]{2}) \S*\/(?:(?:ba|z|da)?sh|\.[^/\s]+)$/,
        "tampering",
        "leaves a shell that anyone can run as root",
      ],
      [
        /(?:^| )(?:0?(?:777|666)|[ao]\+r?wx?) \/(?:(?:etc|usr|bin|root)(?:\/(?:passwd|shadow|sudoers))?\/?)?$/,
        "tampering",
        "lets anyone change the system's files",
      ],
      [/(?:^|[ ,])(?:(?:[go]*[ua][ugoa]*)?[+=][rwx]*s|[4-7][0-7]{3} )/, "admin", "lets a program run as its owner"],
    ],
  },
  "chown chgrp setfacl": { operands: ["text", "attributes*"] },
  rename: { operands: ["text", "write*"] },
  dd: {
    handler: dd,
    matching: [[/^(?!.*\b(?:count=|of=\/dev\/))if=\/dev\/(?:zero|u?random) .*\bof=/, "tampering", "fills the disk"]],
  },
  "tar bsdtar gtar": { handler: tar },
  zip: { handler: zip },
  unzip: {
    operands: ["read", "write*"],
    options: { write: "-d", text: "-x -P" },
    facts: ["unpacks"],
    when: { "-l -p -t": { operands: ["read"] } },
  },
  "7z 7za 7zz rar": { options: { write: "-o" }, operands: ["text", "write", "read*"], facts: ["unpacks"] },
  cpio: { operands: ["guess*"], facts: ["unpacks"] },
  "gzip bzip2 xz zstd lz4 brotli": { ...COMPRESS, matching: [[/(?:^| )(?:-[a-z]?d|--de)/, "decodes"]] },
  "gunzip bunzip2 unxz unzstd": { ...COMPRESS, facts: ["decodes"] },
  "split csplit": { operands: ["read", "write"], options: { text: "-b -l -n -a" } },
  patch: {
    operands: ["write", "read"],
    facts: ["obeys-input"],
    options: { read: "-i --input", write: "-o -d --output --directory", text: "-p" },
    handler: (call): void => patches(call, [...call.words("-i --input"), ...call.operands.slice(1)]),
  },
  "apply_patch applypatch": { handler: applyPatch },
  "restic borg": {
    ...UNLISTED,
    selfContained: false,
    verbs: { "forget prune delete": { facts: ["destructive"], what: "deletes backups" } },
  },
  "vi vim nvim nano emacs ed ex": {
    operands: ["write*"],
    options: { text: "-c --cmd" },
    facts: ["obeys-input", "project-code"],
    matching: [[/(?:^|[ :+])!\s*\w|\bsystem\(/, "unreadable-code"]],
  },
};
