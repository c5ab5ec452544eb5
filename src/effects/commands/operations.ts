import type { Operation } from "../../kernel/operation.ts";
import { COMMANDS } from "../programs/index.ts";
import {
  baseName,
  isKnown,
  literal,
  programName,
  type ShellScript,
  type ShellWord,
  type SimpleCommand,
  UNKNOWN,
} from "../shell/command.ts";
import { traceHiddenCode } from "../shell/hidden-code.ts";
import { codeGivenTo, type InterpretedCode } from "../shell/interpreters.ts";
import { textWrittenBy } from "../shell/output.ts";
import { parseShell } from "../shell/parse.ts";
import { SHELL_LIMITS, type WorkMeter } from "../shell/walker.ts";
import { startedBy } from "../shell/wrappers.ts";
import { judgeVariables } from "./environment.ts";
import { Findings } from "./findings.ts";
import { judgeInlineCode } from "./inline-code.ts";
import { parsePowerShell } from "./powershell.ts";
import { repositoryOf } from "./repository.ts";
import { absolute, type FileView, type ShellSetting } from "./setting.ts";
import { showsSecrets } from "./shown-secrets.ts";
import { standInsFor } from "./unknown-words.ts";
import { applyUsage, type JudgeLine, lookUp, type ProgramSpec, URL_LIKE } from "./usage.ts";

const COMMAND_LIMITS = { characters: 1_000_000, commands: 10_000, nestedTexts: 1_000, depth: 8 } as const;

const REMEMBERED_DOWNLOADS = 1_000;
/** Programs differ, but they name alike the subcommands that print a secret. */
const ASKS_FOR_SECRET =
  /^(?:auth (?:print-)?token|(?:secret|credential|token)s?[ :](?:get|show|print|reveal|access)|export-key|config (?:get )?\S*(?:token|password|secret))\b|(?:^| )--(?:show|print|reveal)-(?:secret|token|password)s?\b/i;
const UNLISTED: ProgramSpec = { operands: ["guess*"], matching: [[ASKS_FOR_SECRET, "credentials"]] };
const GUARD_PROGRAM = /(?:^|\/)toolfence(?:\.[cm]?js|\/dist\/.+)?$/i;
/** The shell has run these already, and shows nothing of them when it runs them again. */
const PROFILE = /^\/\.(?:bashrc|bash_profile|profile|zshrc|zprofile|zshenv)$/;
/** Programs whose output is meant for `eval`. */
const SHELL_SETUP = /^(?:ssh-agent|pyenv|rbenv|nodenv|fnm|direnv|brew|conda|mamba|micromamba|mise|opam|minikube)$/;
/** No interpreters, but they do what their standard input says. */
const OBEYS_INPUT =
  /^(?:(?:psql|mysql|mariadb|sqlite3?|mongosh|patch|ed|ex)(?: |$)|git (?:apply|am)\b|uv run -$|(?:ssh|docker|kubectl) .* \w{0,2}sh(?: -s)?$|(?:kubectl|[gm]?awk|sed) .*-f ?-(?: |$))/;
const POWERSHELL_HIDES =
  /\b(?:iex|invoke-expression|frombase64string|add-type)\b|\bscriptblock\]::create|\.download(?:string|file|data)\b|reflection\.assembly/i;

const NO_FILES: FileView = { kind: () => undefined, list: () => [], realPath: (path) => path, read: () => undefined };

/** How much of its limits a call has used. */
interface Used extends WorkMeter {
  commands: number;
  texts: number;
  characters: number;
  depth: number;
  /** Whether some text went unread for that. */
  isPastLimit?: boolean;
}

/** The module that `python -m` runs, as a command of its own. */
function moduleOf(command: SimpleCommand): SimpleCommand | undefined {
  const at = /^py(?:thon[\d.]*)?$/.test(command.name)
    ? command.args.findIndex(({ value }) => /^-[BEIOPSsqu]*m/.test(value))
    : -1;
  if (at < 0) return undefined;
  const [flag, ...rest] = command.args.slice(at);
  const name = flag?.value.replace(/^[^m]*m/, "") || rest.shift()?.value;
  return name ? { ...command, name: programName(name), args: rest } : undefined;
}

class Analysis {
  readonly findings: Findings;
  /** Files that this call itself fills with known text. */
  readonly #written = new Map<string, ShellWord>();
  #unpacked = false;
  readonly #used: Used;

  constructor(setting: ShellSetting, field: string, used: Used) {
    this.findings = new Findings(setting, field, used);
    this.#used = used;
  }

  readonly #judgeLine: JudgeLine = (line, folder): void =>
    folder === undefined ? this.#remote(line) : this.bash(line, folder);

  bash(line: ShellWord, folder: string): void {
    const { home, temporary, state, files } = this.findings.setting;
    const variables = {
      HOME: home,
      TMPDIR: temporary,
      TOOLFENCE_HOME: state,
      XDG_CONFIG_HOME: `${home}/.config`,
      XDG_STATE_HOME: `${home}/.local/state`,
    };
    const folders = {
      isFolder: (path: string): boolean => files.kind(path) === "folder",
      repositoryOf: (path: string): string | undefined => repositoryOf(path, files),
    };
    this.#nested(line, () => {
      const script = parseShell(line.value, { folder, variables, meter: this.#used, ...folders });
      // A string out of other code is only perhaps a command, so it need not parse.
      return line.computed && script.fault === "syntax" ? { ...script, fault: undefined } : script;
    });
  }

  powershell(line: ShellWord, folder: string): void {
    if (POWERSHELL_HIDES.test(line.value.replace(/'[^']*'|`/g, ""))) this.findings.mark("hidden-code");
    this.#nested(line, () => parsePowerShell(line.value, this.findings.setting, folder));
  }

  /** Another machine's files are not in any scope, but a secret that it prints reaches the model all the same. */
  #remote(line: ShellWord): void {
    const { setting } = this.findings;
    const there = new Analysis({ ...setting, files: NO_FILES, downloads: new Set() }, "", this.#used);
    there.bash({ ...line, computed: true }, "/remote");
    const showsSecret = ({ effects, destinations, hazards }: Operation): boolean =>
      hazards?.includes("credentials") ||
      (effects.includes("read") &&
        destinations.some(({ value }) => setting.namesCredentials(value.replaceAll("*", ""))));
    if (there.findings.operations().some(showsSecret)) this.findings.mark("credentials");
    if (this.#used.isPastLimit) this.findings.mark("hidden-code");
  }

  #nested(line: ShellWord, parse: () => ShellScript): void {
    const { characters, nestedTexts, depth } = COMMAND_LIMITS;
    // Each layer of a chain is read again, so all of them together count against the limit.
    this.#used.characters += line.value.length;
    if (
      this.#used.isPastLimit ||
      this.#used.characters > characters ||
      ++this.#used.texts > nestedTexts ||
      this.#used.depth > depth
    ) {
      this.#used.isPastLimit = true;
      this.findings.mark("hidden-code");
      return;
    }
    this.#used.depth++;
    this.#script(parse());
    this.#used.depth--;
  }

  #script(script: ShellScript): void {
    this.#used.commands += script.commands.length;
    const tooMany = this.#used.commands > COMMAND_LIMITS.commands;
    if (tooMany || script.fault || this.#runsDownload(script)) this.findings.mark("hidden-code");
    if (tooMany || script.fault === "too-large") this.#used.isPastLimit = true;
    if (tooMany) return;
    if (showsSecrets(script.commands)) this.findings.mark("credentials");
    for (const command of script.commands) this.#command(command);
  }

  #runsDownload(script: ShellScript): boolean {
    const { downloads } = this.findings.setting;
    const { found, saved, unpacked, fed } = traceHiddenCode(script, [...downloads]);
    downloads.clear();
    for (const file of saved.slice(-REMEMBERED_DOWNLOADS)) downloads.add(file);
    this.#unpacked ||= unpacked;
    return (
      found.length > 0 ||
      fed.some(({ name, args }) => OBEYS_INPUT.test([name, ...args.map(({ value }) => value)].join(" ")))
    );
  }

  #command(command: SimpleCommand): void {
    const { findings } = this;
    const { name, program, folder, parent } = command;
    for (const { writes, target } of command.redirects) {
      if (writes) findings.fill(target, folder);
      else findings.file("read", target, folder);
      if (writes) this.#remember(target, command);
    }
    if (name === "tee")
      for (const target of command.args) this.#remember(target, { ...command, name: "cat", args: [] });
    judgeVariables(command, findings, this.#judgeLine);
    const forwarded = parent?.args.some((word) => word.value === program.value && !word.computed);
    if (
      name.includes(UNKNOWN) ||
      URL_LIKE.test(program.value) ||
      (program.computed && !forwarded) ||
      (program.glob && name !== "[")
    ) {
      findings.mark("hidden-code");
    }
    // A function that pipes into itself is a fork bomb.
    if (name === parent?.name && command.input?.from.some((from) => from.name === name && from.parent === parent)) {
      findings.mark("destructive");
    }
    const interpreted = codeGivenTo(command);
    if (interpreted) this.#interpreter(command, interpreted);
    else if (program.value.includes("/")) this.#runsFile(program, command, command.args, "shell");
    const module = moduleOf(command);
    if (module) this.#apply(module);
    else if (!interpreted || lookUp(COMMANDS, name)) this.#apply(command);
  }

  #apply(command: SimpleCommand): void {
    const listed =
      lookUp(COMMANDS, command.name) ?? lookUp(COMMANDS, command.name.replace(/(?<=^mkfs)\..*|[\d.]{1,8}$/, ""));
    const usage = listed ?? (startedBy(command).length > 0 ? undefined : UNLISTED);
    if (usage) applyUsage(usage, command, this.findings, this.#judgeLine);
  }

  #remember(target: ShellWord, command: SimpleCommand): void {
    const text = textWrittenBy(command, this.findings.setting);
    const path = absolute(command.folder, target.value);
    if (text === UNKNOWN || text.length > COMMAND_LIMITS.characters) return;
    const earlier = this.#written.get(path)?.value;
    this.#written.set(path, literal(earlier === undefined ? text : `${earlier}\n${text}`));
  }

  #runsFile(
    file: ShellWord,
    command: SimpleCommand,
    args: readonly ShellWord[],
    language: InterpretedCode["language"],
  ): void {
    const path = absolute(command.folder, file.value);
    const listed = baseName(file.value) === "toolfence" && file === command.program;
    if (!listed && [path, this.findings.setting.files.realPath(path)].some((name) => GUARD_PROGRAM.test(name))) {
      this.#apply({ ...command, name: "toolfence", args });
    }
    const code = this.#written.get(path);
    this.#written.delete(path);
    // A program that is not there yet may be one of those that the call unpacks.
    const appears =
      this.#unpacked && !code && !path.endsWith("/bin/activate") && !this.findings.setting.files.kind(path);
    if (appears) this.findings.mark("hidden-code");
    const other = code && /^#!.*(?:python|node|perl|ruby)/.test(code.value);
    if (code) this.#code(code, other ? "other" : language, command.folder);
  }

  #code(code: ShellWord, language: InterpretedCode["language"], folder: string): void {
    if (language === "shell") this.bash(code, folder);
    else if (language === "powershell") this.powershell(code, folder);
    else judgeInlineCode(code, language, folder, this.findings, this.#judgeLine);
  }

  #interpreter(command: SimpleCommand, { language, code, file, args }: InterpretedCode): void {
    const { findings } = this;
    const { folder, redirects } = command;
    const fromFile = code === command.input && redirects.some(({ writes }) => !writes);
    const sources = code?.from ?? file?.from ?? [];
    const setUp = sources.length > 0 && sources.every(({ name }) => SHELL_SETUP.test(name));
    const unread = code ? code.value === UNKNOWN && !fromFile : file?.value === "/dev/fd/63";
    const overSocket = redirects.some(({ target }) => /^\/dev\/(?:tcp|udp)\//.test(target.value));
    if ((unread && !setUp) || overSocket) findings.mark("hidden-code");
    // Shell code has been followed already, by the parser.
    if (code && language !== "shell") this.#code(code, language, folder);
    for (const path of file ? ((isKnown(file) ? [file.value] : standInsFor(file)) ?? []) : []) {
      this.#runsFile(literal(path), command, args, language);
    }
    const { home } = findings.setting;
    const reloads = /^(?:source|\.)$/.test(command.name) && PROFILE.test(file?.value.replace(home, "") ?? "");
    if (file && !reloads && !lookUp(COMMANDS, command.name)) findings.file("read", file, folder);
    if (code && language === "shell") return;
    const inPlace = /^(?:perl|ruby)$/.test(command.name) && command.args.some((word) => /^-[a-z\d]*i/.test(word.value));
    const rest = { ...command, args: inPlace ? args : args.filter((word) => !word.value.startsWith("--env-file")) };
    applyUsage(inPlace ? { operands: ["write*"] } : UNLISTED, rest, findings, this.#judgeLine);
  }
}

export type Dialect = "bash" | "powershell";

/** What a command line does that the policy must hear of. An ordinary build or test command gives nothing. */
export function commandOperations(line: string, dialect: Dialect, setting: ShellSetting, field: string): Operation[] {
  const used = { commands: 0, texts: 0, characters: 0, depth: 0, work: 0 };
  const analysis = new Analysis(setting, field, used);
  analysis[dialect](literal(line), setting.folder);
  if (used.work > SHELL_LIMITS.work) analysis.findings.mark("hidden-code");
  return analysis.findings.operations();
}
