import { GIT_SUBCOMMANDS } from "../../knowledge/git.ts";
import { isWithin } from "../../text/within.ts";
import { type Fact, isChange } from "../facts.ts";
import { UNLISTED } from "../programs/conventions.ts";
import { FRAMEWORKS } from "../programs/frameworks.ts";
import { specOf } from "../programs/index.ts";
import { type Analyser, applySpec, lookUp, type ProgramSpec, type StoredScript, URL_LIKE } from "../programs/spec.ts";
import {
  baseName,
  inputFilesOf,
  isKnown,
  literal,
  programName,
  type ShellScript,
  type ShellWord,
  type SimpleCommand,
  SUBSTITUTED_FILE,
  UNKNOWN,
} from "../shell/command.ts";
import { codeGivenTo, type InterpretedCode, pythonModuleOf, type ScriptLanguage } from "../shell/interpreters.ts";
import { WorkMeter } from "../shell/limits.ts";
import { type ParseOptions, parseShell, parseShellFile } from "../shell/parse.ts";
import { startedBy } from "../shell/wrappers.ts";
import { factsOfCode, type ModuleReader, recordCode } from "./code.ts";
import { possiblePaths } from "./computed-paths.ts";
import { absolute, type ShellContext, unknownMachine } from "./context.ts";
import { DataFlow, type FileFlows, type ScriptOutputs } from "./data-flow.ts";
import { affectsOtherPrograms, recordVariables } from "./environment.ts";
import { parsePowerShell, recordExpressions } from "./powershell.ts";
import { FactRecorder } from "./recorder.ts";
import { repositoryOf } from "./repository.ts";
import { type ScriptReader, Scripts } from "./scripts.ts";
import { withShownSecrets } from "./shown-secrets.ts";
import { printsShellSetup } from "./toolchains.ts";

const COMMAND_LIMITS = { characters: 1_000_000, commands: 10_000, nestedTexts: 1_000, depth: 8 };
/** For the user's own scripts. Reading them takes nothing from the command's limits, and stopping early is no concern. */
const PREVIEW_LIMITS = { characters: 200_000, commands: 2_000, nestedTexts: 200, depth: 8 };

const GUARD_PROGRAM = /(?:^|\/)toolfence(?:\.[cm]?js|\/dist\/.+)?$/i;
const SYSTEM_PROGRAM = /^(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/s?bin\/[^/]+$/;
/** Sourcing one of these again prints nothing of it, and runs nothing that the user's shell has not run. */
const PROFILE = /^\/\.(?:bashrc|bash_profile|profile|zshrc|zprofile|zshenv)$/;
const VERSION = /^(v?\d{1,7}(?:\.\d{1,7}){0,3}(?:-[a-z]{1,8}\.?\d{0,4})?)\n?$/;
export const FORK_BOMB = "starts a fork bomb";
const EDITS_FILES: ProgramSpec = { operands: ["write*"] };

/** How much of its limits a call has used. */
class Budget {
  readonly meter = new WorkMeter();
  readonly limits: typeof COMMAND_LIMITS;
  commands = 0;
  texts = 0;
  characters = 0;
  depth = 0;
  /** Whether some text went unread for that. */
  isPastLimit = false;

  constructor(limits = COMMAND_LIMITS) {
    this.limits = limits;
  }
}

/** Whether a reader cannot tell which program runs. A whole path in a variable is fine; a name built from pieces is not. */
function hasComputedName({ name, program, parent }: SimpleCommand): boolean {
  const forwarded = parent?.args.some((word) => word.value === program.value && !word.computed);
  const isFromVariable =
    isKnown(program) && !program.pieced && (program.from.length === 0 || program.value.includes("/"));
  return (
    name.includes(UNKNOWN) ||
    URL_LIKE.test(program.value) ||
    (program.computed && !forwarded && !isFromVariable) ||
    (program.glob && name !== "[")
  );
}

/** Goes through the simple commands of a text, and through the texts that they run in turn. */
class CommandAnalyser implements Analyser, ScriptReader {
  readonly recorder: FactRecorder;
  readonly scripts: Scripts;
  readonly flow: DataFlow;
  readonly #budget: Budget;
  readonly #previewBudget = new Budget(PREVIEW_LIMITS);

  constructor(context: ShellContext, budget: Budget, scripts?: Scripts) {
    this.scripts = scripts ?? new Scripts(this);
    this.recorder = new FactRecorder(context);
    this.flow = new DataFlow(this.recorder);
    this.#budget = budget;
  }

  parseOptions(folder: string, script?: StoredScript): ParseOptions {
    const { home, temporary, state } = this.recorder.context;
    const variables = {
      HOME: home,
      TMPDIR: temporary,
      TOOLFENCE_HOME: state,
      XDG_CONFIG_HOME: `${home}/.config`,
      XDG_STATE_HOME: `${home}/.local/state`,
      ...(script?.args && { 0: script.path, BASH_SOURCE: script.path }),
    };
    return { folder, variables, args: script?.args, meter: this.#budget.meter };
  }

  shell(line: ShellWord, folder: string, script?: StoredScript): void {
    const { files, numberIn } = this.recorder.context;
    this.#nested(line, () => {
      const parsed = (script ? parseShellFile : parseShell)(line.value, {
        ...this.parseOptions(folder, script),
        isFolder: (path): boolean => files.kind(path) === "folder",
        repositoryOf: (path): string | undefined => repositoryOf(path, files),
        numberIn,
      });
      // A string out of other code is only perhaps a command, so it need not parse.
      return line.computed && parsed.fault === "syntax" ? { ...parsed, fault: undefined } : parsed;
    });
  }

  powershell(line: ShellWord, folder: string): void {
    recordExpressions(line.value, this.recorder);
    this.#nested(line, () => parsePowerShell(line.value, this.recorder.context, folder));
  }

  read(script: StoredScript): void {
    this.#code(literal(script.text), script.language, script.folder, script);
  }

  preview(script: StoredScript): readonly Fact[] {
    const { context } = this.recorder;
    const other = new CommandAnalyser({ ...context, downloads: new Set() }, this.#previewBudget, this.scripts);
    other.read(script);
    return other.recorder.facts;
  }

  remote(line: ShellWord): Fact[] {
    const there = new CommandAnalyser(unknownMachine(), this.#budget);
    there.shell({ ...line, computed: true }, there.recorder.context.folder);
    if (this.#budget.isPastLimit) this.recorder.add("unreadable-code");
    return there.recorder.facts;
  }

  #program(command: SimpleCommand): void {
    const listed = specOf(command.name);
    if (!listed?.selfContained) this.recorder.add("project-code");
    const spec = listed ?? (startedBy(command).length > 0 ? undefined : UNLISTED);
    if (spec) applySpec(spec, command, this);
  }

  script({ commands, assigned = new Set() }: ShellScript, isOutermost: boolean): void {
    const { recorder } = this;
    const outer = recorder.location;
    const first = recorder.facts.length;
    for (const command of commands) {
      const { start, end } = isOutermost ? command : outer;
      const firstOwn = recorder.facts.length;
      recorder.location = { start, end, command };
      this.#command(command);
      this.flow.follow(command, firstOwn);
    }
    for (const fact of withShownSecrets(commands, recorder.facts.splice(first), recorder.context))
      recorder.facts.push(fact);
    recorder.location = outer;
    if ([...assigned].some(affectsOtherPrograms)) recorder.add("project-code");
  }

  #nested(line: ShellWord, parse: () => ShellScript): void {
    const { characters, commands, nestedTexts, depth } = this.#budget.limits;
    const used = this.#budget;
    // Each layer of a chain is read again, so all of them together count against the limit.
    used.characters += line.value.length;
    used.isPastLimit ||= used.characters > characters || ++used.texts > nestedTexts || used.depth > depth;
    const script = used.isPastLimit ? undefined : parse();
    used.commands += script?.commands.length ?? 0;
    used.isPastLimit ||= used.commands > commands || script?.fault === "too-large";
    if (used.isPastLimit || script?.fault) this.recorder.add("unreadable-code");
    if (!script || used.commands > commands) return;
    used.depth++;
    this.script(script, this.recorder.location.command === undefined && used.depth === 1);
    used.depth--;
  }

  #command(command: SimpleCommand): void {
    const { recorder } = this;
    const { name, program, folder, parent } = command;
    for (const { writes, appends, target } of command.redirects)
      recorder.file(writes ? "write" : "read", target, folder, writes ? (appends ? "append" : "replace") : undefined);
    recordVariables(command, this);
    if (hasComputedName(command)) recorder.add("unreadable-code");
    if (name === parent?.name && command.input?.from.some((from) => from.name === name && from.parent === parent)) {
      recorder.add("destructive", FORK_BOMB);
    }
    if (program.value.includes("/") && !SYSTEM_PROGRAM.test(program.value)) recorder.add("project-code");
    const given = codeGivenTo(command);
    if (given) this.#interpreter(command, given);
    else if (program.value.includes("/")) this.#runsFile(program, command, command.args);
    const module = pythonModuleOf(command);
    if (module) {
      recorder.add("project-code");
      this.scripts.runFile(absolute(folder, `${module.name.replaceAll(".", "/")}.py`), "python", folder, module.args);
    }
    if (parent?.name === "uv" && name.endsWith(".py"))
      this.#runsFile(literal(program.value), command, command.args, "python");
    if (module) this.#program(module);
    // An interpreter has been dealt with, unless it has an entry too, as `bun` does.
    else if (given ? specOf(name) : name !== "") this.#program(command);
  }

  #runsFile(file: ShellWord, command: SimpleCommand, args: readonly ShellWord[], language?: ScriptLanguage): void {
    const { files } = this.recorder.context;
    const path = absolute(command.folder, file.value);
    // The guard's own command is known under any name or link.
    const isKnownByName = baseName(file.value) === "toolfence" && file === command.program;
    if (!isKnownByName && [path, files.realPath(path)].some((name) => GUARD_PROGRAM.test(name)))
      this.#program({ ...command, name: "toolfence", args });
    const tool = file === command.program ? undefined : lookUp(FRAMEWORKS, programName(path));
    if (tool) applySpec(tool, { ...command, name: programName(path), args }, this);
    // A program that is not there yet may be one of those that the call unpacks.
    const source = this.flow.unpacked;
    const appears = source && !this.scripts.isWritten(path) && !path.endsWith("/bin/activate") && !files.kind(path);
    if (appears) this.recorder.add({ kind: "run", code: "unreadable", source });
    this.scripts.runFile(path, language, command.folder, args);
  }

  #code(code: ShellWord, language: ScriptLanguage, folder: string, script?: StoredScript): void {
    if (language === "shell") this.shell(code, folder, script);
    else if (language === "powershell") this.powershell(code, folder);
    else recordCode(code.value, language, folder, this);
  }

  #interpreter(command: SimpleCommand, given: InterpretedCode): void {
    const { language, code, file, args } = given;
    const { recorder } = this;
    const { name, folder, redirects } = command;
    const codeFiles = code === command.input ? inputFilesOf(command) : [];
    const sources = code?.from ?? file?.from ?? [];
    const isShellSetup = sources.length > 0 && sources.every(printsShellSetup);
    const isFromFile = codeFiles.length > 0 && sources.length === 0;
    const isUnknown = code ? code.value === UNKNOWN && !isFromFile : file?.value === SUBSTITUTED_FILE;
    if (isUnknown && !isShellSetup) recorder.add("unreadable-code");
    if (language !== "shell" || !code || !isKnown(code)) recorder.add("project-code");
    if (redirects.some(({ target }) => /^\/dev\/(?:tcp|udp)\//.test(target.value))) recorder.add("remote-shell");
    if (given.isEncoded)
      recorder.add({ kind: "run", code: "decoded", source: { kind: "decodes", ...recorder.location } });
    // Shell code has been followed already, by the parser.
    if (code && language !== "shell") this.#code(code, language, folder);
    const paths = file && (isKnown(file) ? [file.value] : possiblePaths(file));
    for (const word of [...(paths ?? []).map(literal), ...codeFiles]) this.#runsFile(word, command, args, language);
    const reloads = /^(?:source|\.)$/.test(name) && PROFILE.test(file?.value.replace(recorder.context.home, "") ?? "");
    if (file && !reloads && !given.mayBeSubcommand) recorder.file("read", file, folder, "sign-in");
    if (code && language === "shell") return;
    const rest = args.filter(({ value }) => !value.startsWith("--env-file"));
    applySpec(given.editsArguments ? EDITS_FILES : UNLISTED, { ...command, args: rest }, this);
  }
}

export type ShellDialect = "bash" | "powershell";

function factsOfLine(line: string, dialect: ShellDialect, context: ShellContext): Fact[] {
  const budget = new Budget();
  const analyser = new CommandAnalyser(context, budget);
  analyser.recorder.location = { start: 0, end: line.length };
  analyser[dialect === "bash" ? "shell" : "powershell"](literal(line), context.folder);
  if (budget.meter.isExhausted) analyser.recorder.add("unreadable-code");
  return analyser.recorder.facts;
}

/** What a command line would do. It runs nothing, and its cost is bounded. */
export function commandFacts(line: string, dialect: ShellDialect, context: ShellContext): Fact[] {
  const { files, session } = context;
  const relied = new Set<string>();
  const numberIn = (file: string): string | undefined => {
    const real = files.realPath(file);
    const number = session && !session.changed(real) ? VERSION.exec(files.read(real) ?? "")?.[1] : undefined;
    if (number) relied.add(real);
    return number;
  };
  const mayChangeOne = (fact: Fact): boolean => {
    if (fact.kind === "git") return !GIT_SUBCOMMANDS.keepCheckout.has(fact.subcommand);
    if (fact.kind !== "file") return fact.kind === "unpacks";
    return isChange(fact.access) && [...relied].some((file) => isWithin(file, files.realPath(fact.path)));
  };
  // `$(cat VERSION)` is what the file holds now, unless the line turns out to change that.
  const facts = factsOfLine(line, dialect, { ...context, numberIn });
  if (relied.size === 0) return facts;
  const lastRead = facts.findLastIndex((fact) => fact.kind === "file" && relied.has(files.realPath(fact.path)));
  // Code that runs first can write anything there, and with no sandbox nothing bounds what the line then does with it.
  const followsCode = !context.sandboxed && facts.some(({ kind }, index) => kind === "run" && index < lastRead);
  return followsCode || facts.some(mayChangeOne) ? factsOfLine(line, dialect, context) : facts;
}

export interface ScriptFacts {
  readonly facts: readonly Fact[];
  /** Why the facts may be incomplete. */
  readonly fault: ShellScript["fault"];
  readonly outputs: ScriptOutputs;
}

/** What a text out of a file would do on any machine. Paths are those of `unknownMachine`. */
export function scriptFacts(
  source: string,
  language: ScriptLanguage = "shell",
  readModule: ModuleReader = (): undefined => undefined,
  inherited: FileFlows = new Map(),
): ScriptFacts {
  const budget = new Budget();
  const analyser = new CommandAnalyser(unknownMachine(), budget);
  const { facts, context } = analyser.recorder;
  analyser.flow.inherited = inherited;
  let fault: ScriptFacts["fault"];
  if (language === "shell") {
    const options = { ...analyser.parseOptions(context.folder), meter: new WorkMeter(), trustsRedirects: true };
    const script = parseShellFile(source, options);
    analyser.script(script, true);
    fault = script.fault;
  } else if (language === "powershell") analyser.powershell(literal(source), context.folder);
  else return factsOfCode(source, language, context.folder, analyser, { readModule, inherited });
  return { facts, fault: budget.isPastLimit ? "too-large" : fault, outputs: analyser.flow.outputs };
}
