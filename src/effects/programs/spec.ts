import { remembered } from "../../text/lookup.ts";
import { isWithin } from "../../text/within.ts";
import { setOf } from "../../text/words.ts";
import { absolute } from "../commands/context.ts";
import type { FactRecorder, Mark } from "../commands/recorder.ts";
import type { Access, Fact, FileUse, LoginUse } from "../facts.ts";
import { type Arguments, hasOption, splitArguments } from "../shell/arguments.ts";
import { baseName, isKnown, type ShellWord, type SimpleCommand } from "../shell/command.ts";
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
  /** What holds instead when one of these options is given. The first that applies wins. */
  readonly when?: Readonly<Record<string, ProgramSpec>>;
  readonly marks?: readonly Mark[];
  /** What the marks mean here, as words that follow the program's name. */
  readonly what?: string;
  /** Marks for when the arguments, joined by spaces, match. */
  readonly matching?: readonly Matching[];
  /** Subcommands. One that is not listed gets this spec. */
  readonly verbs?: ProgramTable;
  readonly logins?: readonly Omit<LoginUse, "kind">[];
  /** Set if it runs none of the project's code unless the spec says so. Only such a program gets a login unasked. */
  readonly selfContained?: boolean;
  /** For what the other fields cannot say. */
  readonly judge?: ((call: Invocation) => void) | undefined;
}

export type Matching = readonly [pattern: RegExp, mark: Mark, what?: string];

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
  /** Records what shell text does that runs in `folder`. */
  shell(line: ShellWord, folder: string): void;
  /** Records what a command does that another one starts. */
  program(command: SimpleCommand): void;
  /** Records what matters of a stored script that the command runs. */
  follow(script: StoredScript): void;
  /** What a file holds by the time that the command runs, if that can be told. */
  textOf(path: string): string | undefined;
  /** What shell text would do in a container or on another machine. It is for the entry to record what matters here. */
  remote(line: ShellWord): Fact[];
}

/** One command, with its arguments split by its spec. */
export interface Invocation extends Arguments {
  /** With the arguments that follow the subcommand. */
  readonly command: SimpleCommand;
  /** As it was written. */
  readonly whole: SimpleCommand;
  readonly recorder: FactRecorder;
  readonly analyser: Analyser;
  /** Records what a word does in the given role. */
  use(role: ArgumentRole, word: ShellWord): void;
  /** Reads the command again, by another spec. */
  apply(spec: ProgramSpec, command: SimpleCommand): void;
}

const MOST_SKIPPED = 16;

const indexes = new WeakMap<ProgramTable, ReadonlyMap<string, ProgramSpec>>();

export function lookUp(table: ProgramTable, name: string): ProgramSpec | undefined {
  let index = indexes.get(table);
  if (!index) {
    index = new Map(Object.entries(table).flatMap(([names, spec]) => [...setOf(names)].map((key) => [key, spec])));
    indexes.set(table, index);
  }
  return index.get(name);
}

export const alsoMatching = (spec: ProgramSpec, ...matching: Matching[]): ProgramSpec => ({
  ...spec,
  matching: [...(spec.matching ?? []), ...matching],
});

export const selfContained = (table: ProgramTable): ProgramTable =>
  Object.fromEntries(Object.entries(table).map(([names, spec]) => [names, { selfContained: true, ...spec }]));

const rolesOfOptions = remembered(
  ({ options = {} }: ProgramSpec): ReadonlyMap<string, ArgumentRole> =>
    new Map(
      Object.entries(options).flatMap(([role, names]) => [...setOf(names)].map((name) => [name, role as ArgumentRole])),
    ),
);

function roleAt(roles: NonNullable<ProgramSpec["operands"]>, index: number, count: number): ArgumentRole {
  const rest = roles.findIndex((role) => role.endsWith("*"));
  const fromEnd = roles.length - (count - index);
  const at = rest < 0 || index < rest ? index : Math.max(rest, fromEnd);
  return (roles[at]?.replace("*", "") ?? "text") as ArgumentRole;
}

export const URL_LIKE = /^(?:https?|ftps?|wss?|sftp|ssh|git|gopher|telnet|smtps?|rtmps?|rtsp|tcp|udp|smb):\/\//i;

function guess(word: ShellWord, { command: { folder }, recorder }: Invocation): void {
  const value = word.value.replace(/^[\w-]+=/, "").replace(/^@/, "");
  const { files, home, project } = recorder.context;
  if (URL_LIKE.test(value)) recorder.url({ ...word, value }, { kind: "send" });
  else if (!isKnown(word) || value === "/" || value.length > 1_000) return;
  else if (word.glob || files.kind(absolute(folder, value)) || (isWithin(value, home) && !isWithin(value, project))) {
    recorder.file("read", { ...word, value }, folder, "guess");
  }
}

/** With a backup or a link, the old file's content stays within reach, so the write is more than a replacement. */
function copyUse(call: Invocation): FileUse | undefined {
  const isNone = call.options.some(({ name, value }) => name === "--update" && value.value.startsWith("none"));
  if (!/^(?:cp|mv|install)$/.test(call.command.name)) return undefined;
  if (hasOption(call, "-b", "--backup", "-S", "--suffix", "--exchange")) return undefined;
  return (hasOption(call, "-n", "--no-clobber") && !hasOption(call, "-f")) || isNone ? "create" : "replace";
}

function copyInto(target: ShellWord, call: Invocation): void {
  const { command, operands, recorder } = call;
  const { folder } = command;
  const isFolder =
    target.value.endsWith("/") || recorder.context.files.kind(absolute(folder, target.value)) === "folder";
  const how = copyUse(call);
  recorder.file("write", target, folder, isFolder ? undefined : how);
  for (const source of isFolder ? operands.filter((other) => other !== target && isKnown(other)) : []) {
    for (const path of recorder.namesOf(source, folder)) {
      recorder.file("write", { ...target, value: `${target.value}/${baseName(path)}` }, folder, how);
    }
  }
}

function useWord(role: ArgumentRole, word: ShellWord, call: Invocation): void {
  const { recorder, command } = call;
  if (role === "text" || word.value === "") return;
  if (role === "guess") guess(word, call);
  else if (role === "into") copyInto(word, call);
  else if (role === "fetch") recorder.url(word, { kind: "fetch", channel: "http" });
  else if (role === "upload") recorder.url(word, { kind: "send", channel: "http" });
  else if (role === "host") recorder.host(word, { kind: "send" });
  else if (role === "ssh") recorder.host(word, { kind: "send", channel: role });
  else if (role === "socket") recorder.host(word, { kind: "send", channel: role, uploads: command.input && "input" });
  else if (role === "lookup") recorder.host(word, { kind: "fetch", channel: "dns" });
  else if (role === "email") recorder.send("email", word.value);
  else if (role === "shell") call.analyser.shell(word, command.folder);
  else if (role === "script") {
    recorder.file("read", word, command.folder, "sign-in");
    recorder.mark("project-code");
  } else {
    const [access, how]: readonly [Access, FileUse?] = FILE_ROLES[role];
    recorder.file(access, word, command.folder, how);
  }
}

/** Whether it only asks for help on a subcommand. With any other option, `--help` might be that option's value. */
export const isHelp = ({ options, command: { args } }: Invocation): boolean =>
  options.length === 1 && args.at(-1)?.value === "--help" && !args.some(({ value }) => value === "--");

/** Whether a command only says what it would do. Most programs let a later word take that back. */
export function isDryRun(call: Invocation, ...alsoSpelled: readonly string[]): boolean {
  const takenBack = call.command.args.some(({ value }) =>
    /^--no-dry|^(?:--dry-?run=)?(?:false|none)$|^--dry-?run=[0f]/i.test(value),
  );
  return hasOption(call, "--dry-run", ...alsoSpelled) && !takenBack;
}

interface Subcommand {
  readonly spec: ProgramSpec;
  /** The options that come before it. */
  readonly options: Arguments["options"];
  readonly args: readonly ShellWord[];
}

function subcommandIn(
  verbs: ProgramTable,
  args: readonly ShellWord[],
  valued: ReadonlyMap<string, ArgumentRole>,
  recorder: FactRecorder,
): Subcommand | undefined {
  let [options, rest]: [Arguments["options"], readonly ShellWord[]] = [[], args];
  for (let skipped = 0; skipped < MOST_SKIPPED; skipped++) {
    const leading = splitArguments(rest, valued, true);
    const [word, ...after] = leading.operands;
    if (!word) return undefined;
    if (!isKnown(word)) break;
    options = options.concat(leading.options);
    const spec = lookUp(verbs, word.value);
    if (spec) return { spec, options, args: after };
    // No table knows every option, so the word may be the value of the one before it. `+nightly` picks a toolchain.
    const last = leading.options.at(-1);
    const mayBeValue = last !== undefined && !valued.has(last.name) && last.value.value === "";
    if (!mayBeValue && !word.value.startsWith("+")) return undefined;
    options = options.concat({ name: "", value: word });
    rest = after;
  }
  recorder.mark("unknown-target");
  return undefined;
}

/** Records what a command does, by its entry in the table. */
export function applySpec(
  entry: ProgramSpec,
  command: SimpleCommand,
  analyser: Analyser,
  whole: SimpleCommand = command,
): void {
  const { recorder } = analyser;
  const roles = rolesOfOptions(entry);
  const chosen = entry.verbs && subcommandIn(entry.verbs, command.args, roles, recorder);
  const split = chosen ? { options: chosen.options, operands: [] } : splitArguments(command.args, roles);
  if (command.args.length === 1 && hasOption(split, "--help", "--version")) return;
  const call: Invocation = {
    ...split,
    command,
    whole,
    recorder,
    analyser,
    use: (role, word): void => useWord(role, word, call),
    apply: (spec, other): void => applySpec(spec, other, analyser, whole),
  };
  for (const { name, value } of split.options) {
    call.use(roles.get(name) ?? (entry.operands?.includes("guess*") ? "guess" : "text"), value);
  }
  const line = entry.matching && command.args.map((word) => word.value).join(" ");
  for (const [pattern, mark, what] of entry.matching ?? []) if (pattern.test(line ?? "")) recorder.mark(mark, what);
  for (const login of entry.logins ?? []) recorder.add({ kind: "login", ...login });
  if (chosen) {
    call.apply(chosen.spec, { ...command, args: chosen.args });
    return;
  }
  const special = Object.entries(entry.when ?? {}).find(([names]) => hasOption(split, ...setOf(names)));
  const { operands = [], marks = [], what, judge } = special ? { ...entry, ...special[1] } : entry;
  for (const [index, word] of split.operands.entries()) call.use(roleAt(operands, index, split.operands.length), word);
  for (const mark of marks) recorder.mark(mark, what);
  judge?.(call);
}
