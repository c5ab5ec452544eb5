import { byName, setOf } from "../../text/words.ts";
import { splitArguments } from "./arguments.ts";
import { isDescriptor, joinWords, programName, type ShellWord, type SimpleCommand } from "./command.ts";

export type ScriptLanguage = "shell" | "powershell" | "python" | "javascript" | "other";

/** The code that an interpreter is given. */
export interface InterpretedCode {
  readonly language: ScriptLanguage;
  /** Code on the command line or on standard input. */
  readonly code?: ShellWord | undefined;
  readonly file?: ShellWord | undefined;
  /** What the code gets as its own arguments. */
  readonly args: readonly ShellWord[];
  /** Set when the code is given in base64, as PowerShell takes it. */
  readonly isEncoded?: boolean;
  /** Set when the arguments are files that the code edits in place. */
  readonly editsArguments?: boolean;
  /** Set when `file` may instead be one of the interpreter's subcommands. */
  readonly mayBeSubcommand?: boolean;
}

interface Interpreter {
  readonly language: ScriptLanguage;
  /** Options whose value is code. */
  readonly inline?: string;
  /** Other options that take a value. */
  readonly valued?: string;
  /** Options with which it runs neither a file nor standard input. */
  readonly inert?: string;
  /** Whether `-i` makes it edit its arguments in place. */
  readonly editsInPlace?: boolean;
  /** Whether it has subcommands, among them `run` and `eval`. */
  readonly hasSubcommands?: boolean;
}

const JAVASCRIPT: Interpreter = {
  language: "javascript",
  inline: "-e -p -pe --eval --print",
  valued: "-r --require --import --loader --input-type --env-file",
  inert: "-v -c --check --test",
};

const INTERPRETERS = byName<Interpreter>({
  "sh bash zsh dash ksh mksh ash fish csh tcsh rbash": {
    language: "shell",
    valued: "-o -O --rcfile --init-file",
    inert: "-n",
  },
  "python pypy py ipython": { language: "python", inline: "-c", valued: "-W -X -m", inert: "-m -V" },
  "node nodejs tsx ts-node zx": JAVASCRIPT,
  "bun deno": { ...JAVASCRIPT, hasSubcommands: true },
  perl: { language: "other", inline: "-e -E", valued: "-I -M -m", inert: "-v -c", editsInPlace: true },
  ruby: { language: "other", inline: "-e", valued: "-I -r", inert: "-v -c", editsInPlace: true },
  php: { language: "other", inline: "-r -R", valued: "-d -c -S -t", inert: "-v -l -S -m -i" },
  "lua luajit rscript julia osascript groovy elixir": { language: "other", inline: "-e", valued: "-l" },
  "tclsh expect": { language: "other", inline: "-c" },
});

function fromFile(language: ScriptLanguage, [file, ...args]: readonly ShellWord[], input?: ShellWord): InterpretedCode {
  return !file || file.value === "-" || isDescriptor(file.value)
    ? { language, code: input, args }
    : { language, file, args };
}

function powershell({ args, input }: SimpleCommand): InterpretedCode {
  const language = "powershell";
  const after = (flag: RegExp): readonly ShellWord[] | undefined => {
    const index = args.findIndex((word) => flag.test(word.value));
    return index < 0 ? undefined : args.slice(index + 1);
  };
  const file = after(/^-f(?:ile)?$/i) ?? (args[0]?.value.endsWith(".ps1") ? args : undefined);
  if (file) return fromFile(language, file, input);
  const code = after(/^[-/]c(?:om(?:mand)?)?$/i) ?? args.filter((word) => !/^-\w+$/.test(word.value));
  return { language, code: code.length === 0 || code[0]?.value === "-" ? input : joinWords(code, " "), args: [] };
}

const interpreterNamed = (name: string): Interpreter | undefined =>
  INTERPRETERS.get(name.replace(/(?<=[a-z])\d[\d.]{0,6}$/, ""));

export const isInterpreter = (name: string): boolean =>
  interpreterNamed(name) !== undefined || /^(?:eval|source|pwsh|powershell|iex|invoke-expression|cmd)$/.test(name);

/** What `command` runs as code, if it is an interpreter. */
export function codeGivenTo(command: SimpleCommand): InterpretedCode | undefined {
  const { name, args, input } = command;
  if (name === "eval") return { language: "shell", code: joinWords(args, " "), args: [] };
  if (name === "source" || name === ".") return fromFile("shell", args, input);
  if (name === "at" || name === "batch") return { language: "shell", code: input, args: [] };
  if (name === "pwsh" || name === "powershell")
    return { ...powershell(command), isEncoded: args.some(({ value }) => /^[-/]e(?:c|n[a-z]*)?$/i.test(value)) };
  if (name === "iex" || name === "invoke-expression")
    return { language: "powershell", code: args.length > 0 ? joinWords(args, " ") : input, args: [] };
  if (name === "cmd") return { language: "powershell", code: joinWords(args.slice(1), " "), args: [] };
  const interpreter = interpreterNamed(name);
  const given = interpreter && fromArguments(interpreter, command);
  const editsArguments = interpreter?.editsInPlace && args.some(({ value }) => /^-[a-z\d]*i/.test(value));
  return given && { ...given, editsArguments, mayBeSubcommand: interpreter.hasSubcommands };
}

const LAUNCHERS = setOf("start-process saps start invoke-item ii msiexec open");
const EXECUTABLE = /\.(?:exe|msi|bat|cmd|ps1|vbs|scr|pkg|command)$/i;

/** The file that a command runs as a program: its own first word, or what it asks the system to open. */
export function executableOf({ name, program, args }: SimpleCommand): ShellWord | undefined {
  if (LAUNCHERS.has(name)) return args.find(({ value }) => EXECUTABLE.test(value));
  return program.value.includes("/") ? program : undefined;
}

function fromArguments(interpreter: Interpreter, { args, input }: SimpleCommand): InterpretedCode | undefined {
  const { language, inline = "", valued = "", inert = "" } = interpreter;
  const verb = interpreter.hasSubcommands ? args[0]?.value : undefined;
  const split = splitArguments(args.slice(verb === "run" || verb === "eval" ? 1 : 0), `${inline} ${valued}`, true);
  // `node -p` with no code takes it from standard input.
  const lines = split.words(inline).filter(({ value }) => value !== "" || !input);
  if (lines.length > 0) return { language, code: joinWords(lines, "\n"), args: split.operands };
  if (verb === "eval" || (language === "shell" && split.has("-c"))) {
    return { language, code: split.operands[0], args: split.operands.slice(1) };
  }
  if (split.has(`--version --help ${inert}`)) return undefined;
  if (language === "shell" && split.has("-s")) return { language, code: input, args: split.operands };
  return fromFile(language, split.operands, input);
}

/** The language that a script's `#!` line names. */
export function languageOfScript(source: string): ScriptLanguage | undefined {
  const words = /^#!.{1,200}/.exec(source)?.[0].split(/[\s/]+/) ?? [];
  return words.flatMap((word) => INTERPRETERS.get(word.replace(/[\d.]+$/, ""))?.language ?? [])[0];
}

/** The module that `python -m` runs, as a command of its own. */
export function pythonModuleOf(command: SimpleCommand): SimpleCommand | undefined {
  const at = /^py(?:thon[\d.]*)?$/.test(command.name)
    ? command.args.findIndex(({ value }) => /^-[BEIOPSsqu]*m/.test(value))
    : -1;
  if (at < 0) return undefined;
  const [flag, ...rest] = command.args.slice(at);
  const name = flag?.value.replace(/^[^m]*m/, "") || rest.shift()?.value;
  return name ? { ...command, name: programName(name), args: rest } : undefined;
}
