import { isWithin } from "../../text/within.ts";
import { setOf } from "../../text/words.ts";
import { type Arguments, hasOption, splitArguments } from "../shell/arguments.ts";
import { baseName, isKnown, type ShellWord, type SimpleCommand } from "../shell/command.ts";
import type { Findings, Mark } from "./findings.ts";
import type { Access } from "./places.ts";
import { absolute } from "./setting.ts";

/** What an operand or an option's value is. */
type Role =
  | Access
  /** Data that names nothing. */
  | "text"
  /** A path or URL if it looks like one. */
  | "guess"
  /** The last operand of a copy: a file, or the folder that takes the others. */
  | "into"
  | "fetch"
  | "upload"
  | "host"
  | "lookup"
  | "email"
  /** A command line that the program hands to a shell. */
  | "shell"
  /** One that runs in a container or on another machine, where only the secrets that it shows are ours to judge. */
  | "remote-shell";

/** One command being judged. */
export interface Invocation extends Arguments {
  /** With the arguments that follow the subcommand. */
  readonly command: SimpleCommand;
  /** As it was written. */
  readonly whole: SimpleCommand;
  readonly findings: Findings;
  /** Judges a word in the given role. */
  use(role: Role, word: ShellWord): void;
  /** Judges the command again, by another usage. */
  apply(usage: ProgramSpec, command: SimpleCommand): void;
}

/** How a program, or one of its subcommands, uses its arguments. Keys hold several names, split by spaces. */
export interface ProgramSpec {
  /** Roles in order; the one marked `*` takes all that the others leave. Operands are text unless stated. */
  readonly operands?: readonly (Role | `${Role}*`)[];
  /** The options that take a value, by the value's role. */
  readonly options?: Readonly<Partial<Record<Role, string>>>;
  /** What holds instead when one of these options is given. The first that applies wins. */
  readonly when?: Readonly<Record<string, ProgramSpec>>;
  readonly marks?: readonly Mark[];
  /** Marks for when the arguments, joined by spaces, match. */
  readonly matching?: readonly (readonly [RegExp, Mark])[];
  /** Subcommands. One that is not listed gets this usage. */
  readonly verbs?: ProgramTable;
  /** For what the other fields cannot say. */
  readonly judge?: ((call: Invocation) => void) | undefined;
}

export type ProgramTable = Readonly<Record<string, ProgramSpec>>;

/** Judges shell text that runs in `folder`, or with none, somewhere other than this machine. */
export type JudgeLine = (line: ShellWord, folder: string | undefined) => void;

const MOST_SKIPPED = 16;

const indexes = new WeakMap<ProgramTable, ReadonlyMap<string, ProgramSpec>>();

export function lookUp(table: ProgramTable, name: string): ProgramSpec | undefined {
  let index = indexes.get(table);
  if (!index) {
    index = new Map(Object.entries(table).flatMap(([names, usage]) => [...setOf(names)].map((key) => [key, usage])));
    indexes.set(table, index);
  }
  return index.get(name);
}

const rolesOfOptions = ({ options = {} }: ProgramSpec): Map<string, Role> =>
  new Map(Object.entries(options).flatMap(([role, names]) => [...setOf(names)].map((name) => [name, role as Role])));

function roleAt(roles: NonNullable<ProgramSpec["operands"]>, index: number, count: number): Role {
  const rest = roles.findIndex((role) => role.endsWith("*"));
  const fromEnd = roles.length - (count - index);
  const at = rest < 0 || index < rest ? index : Math.max(rest, fromEnd);
  return (roles[at]?.replace("*", "") ?? "text") as Role;
}

export const URL_LIKE = /^(?:https?|ftps?|wss?|sftp|ssh|git|gopher|telnet|smtps?|rtmps?|rtsp|tcp|udp|smb):\/\//i;

function guess(word: ShellWord, { folder }: SimpleCommand, findings: Findings): void {
  const value = word.value.replace(/^[\w-]+=/, "").replace(/^@/, "");
  const { files, home } = findings.setting;
  const path = absolute(folder, value);
  if (URL_LIKE.test(value)) findings.url({ ...word, value }, true);
  else if (!isKnown(word) || value === "/" || value.length > 1_000) return;
  else if (word.glob || files.kind(path) || (isWithin(value, home) && !isWithin(value, findings.setting.project))) {
    findings.file("read", { ...word, value }, folder);
  }
}

function copyInto(target: ShellWord, { command, options, operands, findings }: Invocation): void {
  const { folder, name } = command;
  // With an option, a copy may keep the old file under another name.
  if (name === "cp" && options.every((option) => /^-[nf]$/.test(option.name))) findings.fill(target, folder);
  else findings.file("write", target, folder);
  if (!target.value.endsWith("/") && findings.setting.files.kind(absolute(folder, target.value)) !== "folder") return;
  for (const source of operands.filter((other) => other !== target && isKnown(other))) {
    for (const path of findings.namesOf(source, folder)) {
      findings.file("write", { ...target, value: `${target.value}/${baseName(path)}` }, folder);
    }
  }
}

function callOf(
  command: SimpleCommand,
  whole: SimpleCommand,
  split: Arguments,
  findings: Findings,
  judgeLine: JudgeLine,
): Invocation {
  const { folder } = command;
  const use = (role: Role, word: ShellWord): void => {
    if (role === "text" || word.value === "") return;
    if (role === "guess") guess(word, command, findings);
    else if (role === "fetch" || role === "upload") findings.url(word, role === "upload");
    else if (role === "host" || role === "lookup") findings.host(word, role === "lookup");
    else if (role === "email") findings.send("email", word);
    else if (role === "shell") judgeLine(word, folder);
    else if (role === "remote-shell") judgeLine(word, undefined);
    else if (role === "into") copyInto(word, call);
    else findings.file(role, word, folder);
  };
  const apply = (usage: ProgramSpec, other: SimpleCommand): void =>
    applyUsage(usage, other, findings, judgeLine, whole);
  const call: Invocation = { ...split, command, whole, findings, use, apply };
  return call;
}

/** Whether a command only says what it would do. Most programs let a later word take that back. */
export function isDryRun(call: Invocation, ...alsoSpelled: readonly string[]): boolean {
  const takenBack = call.command.args.some(({ value }) =>
    /^--no-dry|^(?:--dry-?run=)?(?:false|none)$|^--dry-?run=[0f]/i.test(value),
  );
  return hasOption(call, "--dry-run", ...alsoSpelled) && !takenBack;
}

interface Subcommand {
  readonly usage: ProgramSpec;
  /** The options that come before it. */
  readonly options: Arguments["options"];
  readonly args: readonly ShellWord[];
}

function subcommandIn(
  verbs: ProgramTable,
  args: readonly ShellWord[],
  valued: ReadonlySet<string>,
  findings: Findings,
): Subcommand | undefined {
  let [options, rest]: [Arguments["options"], readonly ShellWord[]] = [[], args];
  for (let skipped = 0; skipped < MOST_SKIPPED; skipped++) {
    const leading = splitArguments(rest, valued, true);
    const [word, ...after] = leading.operands;
    if (!word) return undefined;
    if (!isKnown(word)) break;
    options = options.concat(leading.options);
    const usage = lookUp(verbs, word.value);
    if (usage) return { usage, options, args: after };
    // No table knows every option, so the word may be the value of the one before it. `+nightly` picks a toolchain.
    const last = leading.options.at(-1);
    const mayBeValue = last !== undefined && !valued.has(last.name) && last.value.value === "";
    if (!mayBeValue && !word.value.startsWith("+")) return undefined;
    options = options.concat({ name: "", value: word });
    rest = after;
  }
  findings.mark("unknown-target");
  return undefined;
}

/** Tells `findings` what a command does, by its entry in the table. */
export function applyUsage(
  entry: ProgramSpec,
  command: SimpleCommand,
  findings: Findings,
  judgeLine: JudgeLine,
  whole: SimpleCommand = command,
): void {
  const roles = rolesOfOptions(entry);
  const valued = new Set(roles.keys());
  const chosen = entry.verbs && subcommandIn(entry.verbs, command.args, valued, findings);
  const split = chosen ? { options: chosen.options, operands: [] } : splitArguments(command.args, valued);
  const call = callOf(command, whole, split, findings, judgeLine);
  for (const { name, value } of split.options) {
    call.use(roles.get(name) ?? (entry.operands?.includes("guess*") ? "guess" : "text"), value);
  }
  const line = entry.matching && command.args.map((word) => word.value).join(" ");
  for (const [pattern, mark] of entry.matching ?? []) if (pattern.test(line ?? "")) findings.mark(mark);
  if (chosen) {
    call.apply(chosen.usage, { ...command, args: chosen.args });
    return;
  }
  const special = Object.entries(entry.when ?? {}).find(([names]) => hasOption(split, ...setOf(names)));
  const { operands = [], marks = [], judge } = { ...entry, ...special?.[1] };
  for (const [index, word] of split.operands.entries()) call.use(roleAt(operands, index, split.operands.length), word);
  const asksForHelp = command.args.length === 1 && hasOption(split, "--help", "--version");
  if (asksForHelp) return;
  for (const mark of marks) findings.mark(mark);
  judge?.(call);
}
