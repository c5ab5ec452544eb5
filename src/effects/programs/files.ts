import { setOf } from "../../text/words.ts";
import { absolute } from "../commands/context.ts";
import { findTargets } from "../commands/find-expression.ts";
import { textsOfFiles, textsOnInput } from "../commands/input.ts";
import { recordPatch } from "../commands/patch.ts";
import { hasOption, splitArguments, valuesOf } from "../shell/arguments.ts";
import { literal, outputOf, type ShellWord } from "../shell/command.ts";
import type { Invocation, ProgramSpec, ProgramTable } from "./spec.ts";

const HERE = literal(".");
const TAR_VALUED = setOf("-f -C -T -X -I --file --directory --files-from --exclude --strip-components --to-command");

function find({ command, use }: Invocation): void {
  const { args } = command;
  const { roots } = findTargets(command);
  for (const root of roots) use("search", root);
  for (const [index, word] of args.entries()) {
    const file = args[index + 1];
    if (file && /^-(?:fprint[0f]?|fls)$/.test(word.value)) use("write", file);
  }
  if (args.some((word) => word.value === "-delete")) use("delete", outputOf([command]));
}

function tar({ command, recorder, use }: Invocation): void {
  const [first = HERE, ...rest] = command.args;
  // In the old style the first argument is a bundle of options with no dash.
  const bundle = first.value.startsWith("-") ? first.value : `-${first.value.replace(/f(.+)/, "$1f")}`;
  const split = splitArguments([{ ...first, value: bundle }, ...rest], TAR_VALUED);
  const creates = hasOption(split, "-c", "-r", "-u", "--create", "--append", "--update");
  const extracts = hasOption(split, "-x", "--extract", "--get");
  const [directory = HERE] = valuesOf(split, "-C", "--directory");
  for (const archive of valuesOf(split, "-f", "--file"))
    use(/^[^/]{2,}:/.test(archive.value) ? "host" : creates ? "replace" : "read", archive);
  for (const line of valuesOf(split, "-I", "--to-command", "--use-compress-program")) use("shell", line);
  if (
    hasOption(split, "--checkpoint-action") ||
    (extracts && hasOption(split, "-P", "--absolute-names")) ||
    (creates && hasOption(split, "-T", "--files-from"))
  ) {
    recorder.mark("unknown-target");
  }
  if (extracts) use("write", directory);
  if (extracts) recorder.mark("unpacks");
  if (!creates && !extracts) return;
  const access = extracts ? "write" : hasOption(split, "--remove-files") ? "delete" : "read";
  for (const word of split.operands) recorder.file(access, word, absolute(command.folder, directory.value));
}

function dd({ operands, use }: Invocation): void {
  for (const word of operands) {
    if (/^[io]f=/.test(word.value))
      use(word.value[0] === "i" ? "read" : "replace", { ...word, value: word.value.slice(3) });
  }
}

/** Judges the patches in `sources`, or on standard input. One that cannot be read is left to the program's own limits. */
export function patches({ command, recorder }: Invocation, sources: readonly ShellWord[]): void {
  const texts = [
    ...textsOfFiles(sources, command.folder, recorder.context),
    ...textsOnInput(command, recorder.context),
  ];
  for (const text of texts) recordPatch(text, command.folder, recorder);
}

function link({ operands, command, recorder, use }: Invocation): void {
  const [name = HERE] = operands.length > 1 ? operands.slice(-1) : [];
  use("into", name);
  const path = absolute(command.folder, name.value);
  const folder = recorder.context.files.kind(path) === "folder" ? path : path.replace(/\/[^/]*$/, "");
  const symbolic = command.args.some((word) => /^-\w*s|^--symbolic/.test(word.value));
  // Whatever can be reached through the link can be changed through it, later in the same command line.
  for (const target of operands.slice(0, Math.max(1, operands.length - 1))) {
    recorder.file("write", target, symbolic ? folder : command.folder);
  }
}

const COPY: ProgramSpec = {
  operands: ["read*", "into"],
  options: { into: "-t --target-directory", text: "-S -m -o -g --mode" },
  when: { "-t --target-directory": { operands: ["read*"] }, "-s -l --link --symbolic-link": { operands: ["write*"] } },
};

const ZIP: ProgramSpec = {
  operands: ["write", "read*"],
  options: { text: "-x -i -P", shell: "-TT" },
  when: { "-m": { operands: ["write", "delete*"] } },
};

const COMPRESS: ProgramSpec = {
  operands: ["write*"],
  options: { write: "-o" },
  when: { "-c -l -t --stdout": { operands: ["read*"] } },
};

const MODE = /^(?:[0-7]{3,4}|[ugoa]*[+=-][rwxXstugoa,+=-]*)$/;

export const FILES: ProgramTable = {
  file: { operands: ["list*"], options: { read: "-f -m" } },
  "ls exa eza stat readlink realpath du df test [ cd pushd lsattr getfacl": {
    operands: ["list*"],
    options: { text: "-I --ignore --format" },
  },
  tree: { operands: ["search*"], options: { text: "-L -I -P", write: "-o" } },
  "fd fdfind": { operands: ["text", "search*"], options: { text: "-e -t -d -E -x -X --extension --type --exclude" } },
  find: { judge: find },
  "rm rmdir unlink shred srm trash trash-put rimraf del-cli": { operands: ["delete*"] },
  mkdir: {
    options: { text: "-m" },
    judge: ({ operands, command, recorder, use }): void => {
      // An empty `.github/workflows` runs nothing, and the first file put in it asks.
      for (const word of operands) use(recorder.isInProject(word, command.folder) ? "list" : "attributes", word);
    },
  },
  "touch mkfifo chattr": { operands: ["attributes*"], options: { text: "-m -d -t", list: "-r" } },
  "truncate fallocate": { operands: ["replace*"], options: { text: "-s -l", list: "-r" } },
  "tee sponge": { operands: ["replace*"], when: { "-a --append": { operands: ["append*"] } } },
  "cp ditto": COPY,
  install: { ...COPY, when: { ...COPY.when, "-d": { operands: ["attributes*"] } } },
  mv: { ...COPY, operands: ["move*", "into"], when: { "-t --target-directory": { operands: ["move*"] } } },
  ln: { judge: link },
  chmod: {
    // In `chmod -x file`, the mode reads as an option.
    judge: ({ operands, use }): void => {
      for (const word of operands.slice(MODE.test(operands[0]?.value ?? "") ? 1 : 0)) use("attributes", word);
    },
    matching: [
      [/^(?:u?\+s|[46]7[0-7]{2}) \S*\/(?:ba|z|da)?sh$/, "tampering", "leaves a shell that anyone can run as root"],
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
  dd: { judge: dd },
  "tar bsdtar gtar": { judge: tar },
  zip: {
    // Every word after `-x` is a pattern to leave out, up to the next option.
    judge: ({ command, apply }): void => {
      const start = command.args.findIndex(({ value }) => value === "-x");
      const end = command.args.findIndex(({ value }, index) => index > start && /^(?:-|@$)/.test(value));
      const args =
        start < 0 ? command.args : command.args.toSpliced(start, end < 0 ? command.args.length : end - start);
      apply(ZIP, { ...command, args });
    },
  },
  unzip: {
    operands: ["read", "write*"],
    options: { write: "-d", text: "-x -P" },
    marks: ["unpacks"],
    when: { "-l -p -t": { operands: ["read"] } },
  },
  "7z 7za 7zz rar": { options: { write: "-o" }, operands: ["text", "write", "read*"], marks: ["unpacks"] },
  cpio: { operands: ["guess*"], marks: ["unpacks"] },
  "gzip bzip2 xz zstd lz4 brotli": { ...COMPRESS, matching: [[/(?:^| )(?:-[a-z]?d|--de)/, "decodes"]] },
  "gunzip bunzip2 unxz unzstd": { ...COMPRESS, marks: ["decodes"] },
  "split csplit": { operands: ["read", "write"], options: { text: "-b -l -n -a" } },
  patch: {
    operands: ["write", "read"],
    marks: ["obeys-input"],
    options: { read: "-i --input", write: "-o -d --output --directory", text: "-p" },
    judge: (call): void => patches(call, [...valuesOf(call, "-i", "--input"), ...call.operands.slice(1)]),
  },
  "apply_patch applypatch": {
    judge: ({ command, recorder }): void => {
      const patch = command.args[0] ?? command.input;
      if (!patch || recordPatch(patch.value, command.folder, recorder) === 0) recorder.mark("unknown-target");
    },
  },
  "vi vim nvim nano emacs ed ex": {
    operands: ["write*"],
    options: { text: "-c --cmd" },
    marks: ["obeys-input", "project-code"],
    matching: [[/(?:^|[ :+])!\s*\w|\bsystem\(/, "unreadable-code"]],
  },
};
