import { setOf } from "../../text/words.ts";
import { hasOption, splitArguments, valuesOf } from "./arguments.ts";
import { joinWords, type ShellWord, type SimpleCommand } from "./command.ts";

export type ScriptLanguage = "shell" | "powershell" | "python" | "javascript" | "other";

/** The code that an interpreter is given. */
export interface InterpretedCode {
  readonly language: ScriptLanguage;
  /** Code on the command line or on standard input. */
  readonly code?: ShellWord | undefined;
  readonly file?: ShellWord | undefined;
  /** What the code gets as its own arguments. */
  readonly args: readonly ShellWord[];
}

interface Interpreter {
  readonly language: ScriptLanguage;
  /** Options whose value is code. */
  readonly inline: readonly string[];
  readonly valued: ReadonlySet<string>;
  /** Options with which it runs neither a file nor standard input. */
  readonly inert: readonly string[];
}

function family(
  names: string,
  language: ScriptLanguage,
  inline: string,
  valued = "",
  inert = "",
): [string, Interpreter][] {
  const interpreter = {
    language,
    inline: [...setOf(inline)],
    valued: setOf(`${inline} ${valued}`),
    inert: [...setOf(`--version --help ${inert}`)],
  };
  return Array.from(setOf(names), (name) => [name, interpreter]);
}

const INTERPRETERS = new Map([
  ...family("sh bash zsh dash ksh mksh ash fish csh tcsh rbash", "shell", "", "-o -O --rcfile --init-file", "-n"),
  ...family("python pypy py ipython", "python", "-c", "-W -X -m", "-m -V"),
  ...family(
    "node nodejs bun deno tsx ts-node zx",
    "javascript",
    "-e -p -pe --eval --print",
    "-r --require --import --loader --input-type --env-file",
    "-v -c --check --test",
  ),
  ...family("perl", "other", "-e -E", "-I -M -m", "-v -c"),
  ...family("ruby", "other", "-e", "-I -r", "-v -c"),
  ...family("php", "other", "-r -R", "-d -c -S -t", "-v -l -S -m -i"),
  ...family("lua luajit rscript julia osascript groovy elixir", "other", "-e", "-l"),
  ...family("tclsh expect", "other", "-c"),
]);

const STANDARD_INPUT = setOf("- /dev/stdin /dev/fd/0 /proc/self/fd/0");

function fromFile(language: ScriptLanguage, [file, ...args]: readonly ShellWord[], input?: ShellWord): InterpretedCode {
  return !file || STANDARD_INPUT.has(file.value) ? { language, code: input, args } : { language, file, args };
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
  if (name === "pwsh" || name === "powershell") return powershell(command);
  if (name === "iex" || name === "invoke-expression") {
    return { language: "powershell", code: args.length > 0 ? joinWords(args, " ") : input, args: [] };
  }
  if (name === "cmd") return { language: "powershell", code: joinWords(args.slice(1), " "), args: [] };
  const interpreter = interpreterNamed(name);
  if (!interpreter) return undefined;
  const { language } = interpreter;
  const verb = name === "deno" || name === "bun" ? args[0]?.value : undefined;
  const split = splitArguments(args.slice(verb === "run" || verb === "eval" ? 1 : 0), interpreter.valued, true);
  // `node -p` with no code takes it from standard input.
  const inline = valuesOf(split, ...interpreter.inline).filter(({ value }) => value !== "" || !input);
  if (inline.length > 0) return { language, code: joinWords(inline, "\n"), args: split.operands };
  if (verb === "eval" || (language === "shell" && hasOption(split, "-c"))) {
    return { language, code: split.operands[0], args: split.operands.slice(1) };
  }
  if (hasOption(split, ...interpreter.inert)) return undefined;
  if (language === "shell" && hasOption(split, "-s")) return { language, code: input, args: split.operands };
  return fromFile(language, split.operands, input);
}

/** The language that a script's `#!` line names. */
export function languageOfScript(source: string): ScriptLanguage | undefined {
  const words = /^#!.{1,200}/.exec(source)?.[0].split(/[\s/]+/) ?? [];
  return words.flatMap((word) => INTERPRETERS.get(word.replace(/[\d.]+$/, ""))?.language ?? [])[0];
}
