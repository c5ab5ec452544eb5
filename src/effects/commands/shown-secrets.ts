import { isEnvFile } from "../../knowledge/credentials.ts";
import { isLoopback } from "../../knowledge/endpoints.ts";
import { secretsAmong, variablesIn } from "../../knowledge/env-file.ts";
import { namesSecret } from "../../knowledge/secret-names.ts";
import { isWithin } from "../../text/within.ts";
import { type Fact, type FactOf, factsOfKind } from "../facts.ts";
import { baseName, isKnown, type SimpleCommand } from "../shell/command.ts";
import { resolved, type ShellContext } from "./context.ts";
import {
  hidesValues,
  inPlaceEditOf,
  keepsFileNames,
  passesLines,
  picksHarmlessLines,
  printsOnlyNames,
} from "./filters.ts";
import { mayMatch, TextSearch } from "./text-search.ts";

const LONGEST_PIPELINE = 16;
const MOST_SEARCHES = 200;

/** The names and the lines of an env file that hold a secret. */
function secretsOf(text: string): { names: string[]; lines: string[] } {
  const variables = variablesIn(text);
  const secrets = [
    ...secretsAmong(variables, true),
    ...variables.filter(([name, value]) => value && namesSecret(name)),
  ];
  const isSecret = (line: string): boolean =>
    secrets.some(([name, value]) => (value.length < 8 ? line.includes(name) : line.includes(value)));
  return { names: secrets.map(([name]) => name), lines: text.split("\n").filter(isSecret) };
}

/** A line with no name, as in a private key, gets through a filter that cuts values off. */
const hasBareLines = (text: string): boolean =>
  text.split("\n").some((line) => !/^\s*(?:#|$|(?:export )?[\w.-]+ ?=)/.test(line));

/** Follows the secrets that a text's commands read to where they would be printed. */
class SecretFlow {
  readonly #commands: readonly SimpleCommand[];
  readonly #facts: readonly Fact[];
  readonly #context: ShellContext;
  /** The commands that take each command's output, on standard input or as arguments. */
  #readers: Map<SimpleCommand, SimpleCommand[]> | undefined;
  readonly #byCommand: Map<SimpleCommand | undefined, Fact[]>;
  #searches = 0;

  constructor(commands: readonly SimpleCommand[], facts: readonly Fact[], context: ShellContext) {
    this.#commands = commands;
    this.#facts = facts;
    this.#context = context;
    this.#byCommand = new Map(commands.map((command) => [command, []]));
    for (const fact of facts) this.#byCommand.get(fact.command)?.push(fact);
  }

  /** Few scripts need these, and in a large one they take longer to find than all else. */
  #readersOf(source: SimpleCommand): readonly SimpleCommand[] {
    if (!this.#readers) {
      this.#readers = new Map(this.#commands.map((command) => [command, []]));
      for (const command of this.#commands) {
        const sources = new Set([command.input ?? [], command.args].flat().flatMap(({ from }) => from));
        for (const each of sources) this.#readers.get(each)?.push(command);
      }
    }
    return this.#readers.get(source) ?? [];
  }

  /** The fact, corrected for what the filters after its command hold back. A secret that none would print is dropped. */
  revised(fact: Fact): Fact[] {
    const { command } = fact;
    if (!command || !this.#byCommand.has(command)) return [fact];
    if (fact.kind === "file" && fact.access === "read") {
      if (isEnvFile(fact.path) && this.#showsNoValue(fact, command)) return [{ ...fact, how: "no-values" }];
      return [{ ...fact, mayFailAfter: this.#mayFailAfter(command) }];
    }
    if (fact.kind === "file" && fact.access === "write" && this.#editsNoSecret(fact, command))
      return [{ ...fact, how: "no-values" }];
    if (fact.kind !== "secret") return [fact];
    if (fact.source === "variable") {
      const isCounted =
        /^(?:echo|printf|printenv)$/.test(command.name) && this.#isFiltered(command, ({ name }) => name === "wc");
      return (isCounted && !this.#context.sandboxed) || this.#staysOnMachine(fact, command) ? [] : [fact];
    }
    const isPrinted = fact.source === "environment" || fact.source === "settings";
    const isMasked = fact.source === "environment" && this.#isMasked(command);
    const withholds = (next: SimpleCommand): boolean => hidesValues(next) || picksHarmlessLines(next, isMasked);
    return isPrinted && this.#isFiltered(command, withholds) ? [] : [fact];
  }

  /** The env files of which a search of folders, or a read of all that `find` finds, would show a secret unmasked. */
  searchedBy(command: SimpleCommand): string[] {
    const { session, files } = this.#context;
    const search = TextSearch.of(command);
    if (!session || (!search && !command.args.some(({ from }) => from.length > 0))) return [];
    // A mask covers only a value that is printed whole.
    const isWhole =
      !search?.has("-o --only-matching --replace -M --max-columns") && !(command.name === "rg" && search?.has("-r"));
    if (isWhole && this.#isMasked(command)) return [];
    const found = this.#own(command, "file").filter(
      ({ access, anyDepth, how }) => access === "read" && anyDepth && how !== "no-values",
    );
    const isFound = (file: string): boolean =>
      found.some(
        ({ path }) =>
          isWithin(file, resolved(path, "..")) && (baseName(path) === "*" || baseName(path) === baseName(file)),
      );
    return session.envFiles().filter((file) => {
      if (!isFound(file) && !search?.reaches(file, this.#context)) return false;
      if (++this.#searches > MOST_SEARCHES) return true;
      const text = files.read(file) ?? "";
      const { lines } = secretsOf(text);
      const drops = (next: SimpleCommand): boolean =>
        next.name === "wc" ||
        (search?.namesFiles === true && keepsFileNames(next)) ||
        this.#dropsFile(next, file, lines);
      const mayShow = search ? search.mayPrint(lines, text) && !printsOnlyNames(search) : lines.length > 0;
      return mayShow && !this.#isFiltered(command, drops);
    });
  }

  #own<Kind extends Fact["kind"]>(command: SimpleCommand, ...kinds: Kind[]): FactOf<Kind>[] {
    return factsOfKind(this.#byCommand.get(command) ?? [], ...kinds);
  }

  /** Whether each way that a command's output takes ends in a filter that `withholds` its secrets back. */
  #isFiltered(command: SimpleCommand, withholds: (next: SimpleCommand) => boolean, length = 0): boolean {
    if (command.args.some(({ value }) => /^(?:-o|--output)/.test(value)) && !TextSearch.of(command)) return false;
    if (command.output) return command.output === "discarded";
    const isSafe = (next: SimpleCommand): boolean => {
      const asArgument = next.args.some(({ from }) => from.includes(command));
      if (asArgument) return next.name === "export" && withholds(next);
      const passesOn = passesLines(next) || (next.name === "xargs" && next.args.length === 0);
      return (
        withholds(next) || (passesOn && length < LONGEST_PIPELINE && this.#isFiltered(next, withholds, length + 1))
      );
    };
    const readers = this.#readersOf(command);
    return readers.length > 0 && readers.length < LONGEST_PIPELINE && readers.every(isSafe);
  }

  #dropsFile(command: SimpleCommand, file: string, lines: readonly string[]): boolean {
    const search = TextSearch.of(command);
    const [pattern = ""] = search?.patterns ?? [];
    if (!search) return false;
    if (search.has("-v"))
      return search.options.length === 1 && pattern !== "" && baseName(file).includes(pattern.replaceAll("\\", ""));
    const printed = lines.map((line) => `${file}:${line}`);
    return !search.mayPrint(printed, file + lines.join("\n"));
  }

  #showsNoValue({ path }: FactOf<"file">, command: SimpleCommand): boolean {
    const text = this.#context.files.read(path);
    if (++this.#searches > MOST_SEARCHES) return false;
    // It is on another machine, or not there yet.
    if (text === undefined) {
      const withholds = (one: SimpleCommand): boolean => hidesValues(one) || picksHarmlessLines(one);
      const isPlain = !/[*?[\0]/.test(path) && !this.#context.files.kind(path);
      return isPlain && (withholds(command) || (passesLines(command) && this.#isFiltered(command, withholds)));
    }
    const { names, lines } = secretsOf(text);
    const withholds = (one: SimpleCommand): boolean => {
      if (/^(?:source|\.|export)$/.test(one.name)) return !this.#mayPrintVariable(names);
      const search = TextSearch.of(one);
      if (search?.printsLines && passesLines(one) && !search.mayPrint(lines, text)) return true;
      return hidesValues(one) && (search !== undefined || one.name === "wc" || !hasBareLines(text));
    };
    if (command.name === "cp") {
      const written = this.#own(command, "file").filter(({ access }) => access === "write");
      return command.args.length < 4 && isEnvFile(written.at(-1)?.path ?? "") && written.at(-1)?.how !== undefined;
    }
    return withholds(command) || (passesLines(command) && this.#isFiltered(command, withholds));
  }

  #editsNoSecret({ path, how }: FactOf<"file">, command: SimpleCommand): boolean {
    const edit = how === undefined && isEnvFile(path) ? inPlaceEditOf(command) : undefined;
    const text = edit && isEnvFile(path + edit.backup) ? this.#context.files.read(path) : undefined;
    if (!edit || text === undefined || ++this.#searches > MOST_SEARCHES) return false;
    return !secretsOf(text).lines.some((line) => edit.patterns.some((pattern) => mayMatch(pattern, line)));
  }

  /** Whether the line may print one of these variables. One that is named like a secret is asked about at its use. */
  #mayPrintVariable(names: readonly string[]): boolean {
    const plainlyNamed = names.filter((name) => !namesSecret(name));
    return this.#commands.some(({ name, args, input, assignments }) => {
      const words = [...args, ...assignments.values(), ...(input ? [input] : [])];
      const traces =
        /^(?:set|bash|sh|zsh)$/.test(name) && args.some(({ value }) => /^-[a-z]*[xv]|^(?:xtrace|verbose)$/.test(value));
      return (
        traces || words.some(({ value, variables }) => [value, ...variables].some((one) => plainlyNamed.includes(one)))
      );
    });
  }

  /** A key that is only sent to a server on this machine is not shown. The sandbox, though, withholds the user's own. */
  #staysOnMachine({ name = "" }: FactOf<"secret">, command: SimpleCommand): boolean {
    const requests = this.#own(command, "send", "fetch");
    const echoes = command.args.some(({ value }) =>
      /^-[a-zA-Z]*[vw]|^--(?:verbose|trace|write-out|libcurl|debug)/.test(value),
    );
    const isLocal =
      requests.length > 0 && requests.every(({ host, channel }) => channel === "http" && isLoopback(host ?? ""));
    const isInHeader = command.args.every(
      ({ value, variables }) => !variables.includes(name) || /^[\w-]+: /.test(value),
    );
    if (command.name !== "curl" || !isLocal || echoes || !isInHeader) return false;
    const defines = ({ path }: FactOf<"file">): boolean =>
      isEnvFile(path) && variablesIn(this.#context.files.read(path) ?? "").some(([defined]) => defined === name);
    return !this.#context.sandboxed || factsOfKind(this.#facts, "file").slice(0, MOST_SEARCHES).some(defines);
  }

  #isMasked(command: SimpleCommand): boolean {
    return this.#context.session?.masksResults === true && !this.#mayFailAfter(command);
  }

  /** A line is sure to succeed only if the command's files exist, only `cd` comes before it, and only filters after it. */
  #mayFailAfter(command: SimpleCommand): boolean {
    const commands = this.#commands;
    const at = commands.length > LONGEST_PIPELINE ? -1 : commands.indexOf(command);
    if (at < 0 || command.parent || command.negated) return true;
    const isFilter = (one: SimpleCommand, index: number): boolean =>
      one.input?.from[0] === commands[at + index] && passesLines(one) && this.#own(one, "file").length === 0;
    // As in `|| true`, or `; echo done`.
    const cannotFail = (one: SimpleCommand): boolean =>
      /^(?:true|:|echo)$/.test(one.name) &&
      !one.negated &&
      !one.input &&
      one.redirects.length === 0 &&
      one.args.every(isKnown);
    const isMissing = ({ path }: FactOf<"file">): boolean =>
      !/[*?[]|^\/dev\/null$/.test(path) && !this.#context.files.kind(path);
    return (
      commands.slice(0, at).some(({ name }) => name !== "cd") ||
      !commands.slice(at + 1).every((one, index) => isFilter(one, index) || cannotFail(one)) ||
      this.#own(command, "file").some(isMissing)
    );
  }
}

/** The facts of a text's commands, less the secrets that a filter holds back, and with those that a search turns up. */
export function withShownSecrets(
  commands: readonly SimpleCommand[],
  facts: readonly Fact[],
  context: ShellContext,
): Fact[] {
  const flow = new SecretFlow(commands, facts, context);
  const searched = commands.flatMap((command) =>
    flow
      .searchedBy(command)
      .map(
        (name): Fact => ({ kind: "secret", source: "search", name, start: command.start, end: command.end, command }),
      ),
  );
  return [...facts.flatMap((fact) => flow.revised(fact)), ...searched];
}
