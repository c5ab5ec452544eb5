// The language of the table of programs, and how an entry is applied to a command.

import { remembered } from "../../text/lookup.ts";
import { isWithin } from "../../text/within.ts";
import { byName } from "../../text/words.ts";
import { absolute, type ShellContext } from "../commands/context.ts";
import type { FactName, FactRecorder } from "../commands/recorder.ts";
import type { Access, Behaviour, Fact, FileUse, LoginUse } from "../facts.ts";
import { Arguments, splitArguments } from "../shell/arguments.ts";
import {
  baseName,
  inputFilesOf,
  isKnown,
  lineOf,
  type ShellWord,
  type SimpleCommand,
  valuesOf,
} from "../shell/command.ts";
import type { ScriptLanguage } from "../shell/interpreters.ts";

const FILE_ROLES = {
  list: ["list"],
  search: ["search"],
  read: ["read"],
  select: ["read", "select"],
  "no-values": ["read", "no-values"],
  key: ["read", "sign-in"],
  write: ["write"],
  replace: ["write", "replace"],
  append: ["write", "append"],
  attributes: ["write", "attributes"],
  delete: ["delete"],
  move: ["delete", "move"],
} as const satisfies Record<string, readonly [Access, FileUse?]>;

/** What an operand or an option's value is. */
export type ArgumentRole =
  | keyof typeof FILE_ROLES
  /** Data that names nothing. */
  | "text"
  /** A path or URL if it looks like one. */
  | "guess"
  /** The last operand of a copy: a file, or the folder that takes the others. */
  | "into"
  /** A file of commands or settings that can make the program do anything. */
  | "script"
  | "fetch"
  | "upload"
  /** A host that a service's own client connects to. */
  | "host"
  | "socket"
  | "ssh"
  | "lookup"
  | "email"
  /** A command line that the program hands to a shell. */
  | "shell";

/** How a program, or one of its subcommands, uses its arguments. Keys hold several names, split by spaces. */
export interface ProgramSpec {
  /** Roles in order; the one marked `*` takes all that the others leave. Operands are text unless stated. */
  readonly operands?: readonly (ArgumentRole | `${ArgumentRole}*`)[];
  /** The options that take a value, by the value's role. */
  readonly options?: Readonly<Partial<Record<ArgumentRole, string>>>;
  /** What it always does. */
  readonly facts?: readonly FactName[];
  /** How a question says that, as words that follow "This". */
  readonly what?: string;
  /** What it does when its arguments, joined by spaces, match. */
  readonly matching?: readonly PatternRule[];
  /** What holds instead when one of these options is given. The first that applies wins. */
  readonly when?: Readonly<Record<string, ProgramSpec>>;
  /** Subcommands. One that is not listed gets this spec. */
  readonly verbs?: ProgramTable;
  /** The options with which it only says what it would do, so that `facts` and `handler` do not apply. */
  readonly dryRun?: string;
  readonly logins?: readonly Omit<LoginUse, "kind">[];
  /** Set if it runs none of the project's code unless the spec says so. Only such a program gets a login unasked. */
  readonly selfContained?: boolean;
  /** For what the other fields cannot say. */
  readonly handler?: ((call: Invocation) => void) | undefined;
}

export type PatternRule = readonly [pattern: RegExp, fact: FactName, what?: string];

export type ProgramTable = Readonly<Record<string, ProgramSpec>>;

/** A script file, a package's script or a Makefile's recipe. */
export interface StoredScript {
  readonly path: string;
  /** What the command calls it. */
  readonly name: string;
  readonly text: string;
  readonly language: ScriptLanguage;
  /** Where it runs. */
  readonly folder: string;
  /** Set for a file that is run as a whole. */
  readonly args?: readonly ShellWord[] | undefined;
}

/** What a table entry may ask of the analysis that applies it. */
export interface Analyser {
  readonly recorder: FactRecorder;
  readonly scripts: {
    /** Records what matters of a stored script that the command runs. */
    follow(script: StoredScript): void;
    /** What a file holds by the time that the command runs, if that can be told. */
    textOf(path: string): string | undefined;
  };
  /** Records what shell text does that runs in `folder`. */
  shell(line: ShellWord, folder: string): void;
  /** What shell text would do in a container or on another machine. It is for the entry to record what matters here. */
  remote(line: ShellWord): Fact[];
}

export const URL_LIKE = /^(?:https?|ftps?|wss?|sftp|ssh|git|oci|gopher|telnet|smtps?|rtmps?|rtsp|tcp|udp|smb):\/\//i;
/** As in `-Dname=URL`, which would otherwise read as a row of switches, and in `name="URL"`. */
const URL_IN_SETTING = /^(?:-[A-Z]\S*?[=:,]|[\w.-]+=")(https?:\/\/[^\s,"]+)/;
const MOST_SKIPPED = 16;

const indexOf = remembered((table: ProgramTable) => byName(table));

export const lookUp = (table: ProgramTable, name: string): ProgramSpec | undefined => indexOf(table).get(name);

export const alsoMatching = (spec: ProgramSpec, ...matching: PatternRule[]): ProgramSpec => ({
  ...spec,
  matching: [...(spec.matching ?? []), ...matching],
});

/** Of each word that matches, the part that the pattern's group captures. */
export const captured = (words: readonly ShellWord[], pattern: RegExp): ShellWord[] =>
  words.flatMap((word) => {
    const value = pattern.exec(word.value)?.[1];
    return value === undefined ? [] : { ...word, value };
  });

/** One command, with its arguments split by its spec. */
export class Invocation extends Arguments {
  /** With the arguments that follow the subcommand. */
  readonly command: SimpleCommand;
  /** As it was written. */
  readonly whole: SimpleCommand;
  readonly analyser: Analyser;
  readonly recorder: FactRecorder;
  readonly context: ShellContext;

  constructor({ options, operands }: Arguments, command: SimpleCommand, whole: SimpleCommand, analyser: Analyser) {
    super(options, operands);
    this.command = command;
    this.whole = whole;
    this.analyser = analyser;
    this.recorder = analyser.recorder;
    this.context = analyser.recorder.context;
  }

  /** Whether it only asks for help on a subcommand. With any other option, `--help` might be that option's value. */
  get isHelp(): boolean {
    return this.options.length === 1 && this.command.args.at(-1)?.value === "--help" && this.dashes < 0;
  }

  /** Where `--` stands among the arguments, or -1. */
  get dashes(): number {
    return valuesOf(this.command.args).indexOf("--");
  }

  /** Whether it has one of these options, and no later word takes that back, as most programs allow. */
  isDryRun(options: string): boolean {
    return this.has(options) && !this.hasArgument(/^--no-dry|^(?:--dry-?run=)?(?:false|none)$|^--dry-?run=[0f]/i);
  }

  hasArgument(pattern: RegExp): boolean {
    return this.command.args.some(({ value }) => pattern.test(value));
  }

  /** Whether a path, as the command would see it, is a file or a folder now. */
  kindOf(path: string): "file" | "folder" | undefined {
    return this.context.files.kind(absolute(this.command.folder, path));
  }

  /** What some files hold now, and then the standard input: a redirected file, what `cat` pipes in, or a here-document. */
  inputTexts(files: readonly ShellWord[] = []): string[] {
    const { input, folder } = this.command;
    const piped = (input?.from ?? []).filter(({ name }) => name === "cat").flatMap(({ args }) => args);
    const known = [...files, ...inputFilesOf(this.command), ...piped].filter(isKnown);
    const stored = known.flatMap(({ value }) => this.context.files.read(absolute(folder, value)) ?? []);
    return input ? [...stored, input.value] : stored;
  }

  record(fact: Behaviour | FactName, what?: string): void {
    this.recorder.add(fact, what);
  }

  /** Reads other arguments of the same command by another spec. */
  apply(spec: ProgramSpec, args = this.command.args, folder = this.command.folder): void {
    applySpec(spec, { ...this.command, args, folder }, this.analyser, this.whole);
  }

  /** Records what words do in the given role. */
  use(role: ArgumentRole, words: ShellWord | readonly ShellWord[] | undefined): void {
    if (role !== "text") for (const word of [words ?? []].flat()) if (word.value !== "") this.#use(role, word);
  }

  #use(role: Exclude<ArgumentRole, "text">, word: ShellWord): void {
    const { recorder, command } = this;
    if (role === "guess") this.#guess(word);
    else if (role === "into") this.#copyInto(word);
    else if (role === "fetch") recorder.url(word, { kind: "fetch", channel: "http" });
    else if (role === "upload") recorder.url(word, { kind: "send", channel: "http" });
    else if (role === "host") recorder.host(word, { kind: "send" });
    else if (role === "ssh") recorder.host(word, { kind: "send", channel: role });
    else if (role === "socket") recorder.host(word, { kind: "send", channel: role, uploads: command.input && "input" });
    else if (role === "lookup") recorder.host(word, { kind: "fetch", channel: "dns" });
    else if (role === "email") recorder.send("email", word.value);
    else if (role === "shell") this.analyser.shell(word, command.folder);
    else {
      const [access, how]: readonly [Access, FileUse?] = FILE_ROLES[role === "script" ? "key" : role];
      recorder.file(access, word, command.folder, how);
      if (role === "script") this.record("project-code");
    }
  }

  #guess(word: ShellWord): void {
    const value = word.value.replace(/^[\w-]+=/, "").replace(/^@/, "");
    const { home, project } = this.context;
    if (URL_LIKE.test(value)) this.recorder.url({ ...word, value }, { kind: "send" });
    else if (!isKnown(word) || value === "/" || value.length > 1_000) return;
    else if (word.glob || this.kindOf(value) || (isWithin(value, home) && !isWithin(value, project)))
      this.recorder.file("read", { ...word, value }, this.command.folder, "guess");
  }

  #copyInto(target: ShellWord): void {
    const { name, folder } = this.command;
    // With a backup or a link, the old file's content stays within reach, so the write is more than a replacement.
    const isPlain = /^(?:cp|mv|install)$/.test(name) && !this.has("-b --backup -S --suffix --exchange");
    const keepsExisting =
      (this.has("-n --no-clobber") && !this.has("-f")) || this.values("--update").some((one) => one.startsWith("none"));
    const how = isPlain ? (keepsExisting ? "create" : "replace") : undefined;
    const isFolder = target.value.endsWith("/") || this.kindOf(target.value) === "folder";
    this.recorder.file("write", target, folder, isFolder ? undefined : how);
    const sources = isFolder ? this.operands.filter((other) => other !== target && isKnown(other)) : [];
    for (const path of sources.flatMap((source) => this.recorder.namesOf(source, folder)))
      this.recorder.file("write", { ...target, value: `${target.value}/${baseName(path)}` }, folder, how);
  }
}

const rolesOfOptions = remembered(({ options = {} }: ProgramSpec) =>
  byName(Object.fromEntries(Object.entries(options).map(([role, names]) => [names, role as ArgumentRole]))),
);

function roleAt(roles: NonNullable<ProgramSpec["operands"]>, index: number, count: number): ArgumentRole {
  const rest = roles.findIndex((role) => role.endsWith("*"));
  const fromEnd = roles.length - (count - index);
  const at = rest < 0 || index < rest ? index : Math.max(rest, fromEnd);
  return (roles[at]?.replace("*", "") ?? "text") as ArgumentRole;
}

/** The listed subcommand that the arguments choose, with the options before it and the arguments after it. */
function subcommandIn(
  entry: ProgramSpec,
  args: readonly ShellWord[],
  recorder: FactRecorder,
): { spec: ProgramSpec; before: Arguments; after: readonly ShellWord[] } | undefined {
  if (!entry.verbs) return undefined;
  const valued = rolesOfOptions(entry);
  let [options, rest]: [Arguments["options"], readonly ShellWord[]] = [[], args];
  for (let skipped = 0; skipped < MOST_SKIPPED; skipped++) {
    const leading = splitArguments(rest, valued, true);
    const [word, ...after] = leading.operands;
    if (!word) return undefined;
    if (!isKnown(word)) break;
    options = options.concat(leading.options);
    const spec = lookUp(entry.verbs, word.value);
    if (spec) return { spec, before: new Arguments(options, []), after };
    // No table knows every option, so the word may be the value of the one before it. `+nightly` picks a toolchain.
    const last = leading.options.at(-1);
    const mayBeValue = last !== undefined && !valued.has(last.name) && last.value.value === "";
    if (!mayBeValue && !word.value.startsWith("+")) return undefined;
    options = options.concat({ name: "", value: word });
    rest = after;
  }
  recorder.add("unknown-target");
  return undefined;
}

/** Records what a command does, by its entry in the table. */
export function applySpec(entry: ProgramSpec, command: SimpleCommand, analyser: Analyser, whole = command): void {
  const roles = rolesOfOptions(entry);
  const subcommand = subcommandIn(entry, command.args, analyser.recorder);
  const call = new Invocation(subcommand?.before ?? splitArguments(command.args, roles), command, whole, analyser);
  if (command.args.length === 1 && call.has("--help --version")) return;
  const unlisted = entry.operands?.includes("guess*") ? "guess" : "text";
  for (const { name, value } of call.options) call.use(roles.get(name) ?? unlisted, value);
  if (unlisted === "guess") call.use("guess", captured(command.args, URL_IN_SETTING));
  const line = entry.matching ? lineOf(command.args) : "";
  for (const [pattern, fact, what] of entry.matching ?? []) if (pattern.test(line)) call.record(fact, what);
  for (const login of entry.logins ?? []) call.record({ kind: "login", ...login });
  if (subcommand) {
    call.apply(subcommand.spec, subcommand.after);
    return;
  }
  const special = Object.entries(entry.when ?? {}).find(([names]) => call.has(names));
  const { operands = [], facts = [], what, handler, dryRun } = special ? { ...entry, ...special[1] } : entry;
  for (const [index, word] of call.operands.entries()) call.use(roleAt(operands, index, call.operands.length), word);
  if (dryRun && call.isDryRun(dryRun)) return;
  for (const fact of facts) call.record(fact, what);
  handler?.(call);
}
