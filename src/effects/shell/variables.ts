import { splitArguments } from "./arguments.ts";
import { literal, outputOf, type ShellWord, type SimpleCommand, UNKNOWN, valuesOf } from "./command.ts";
import { resolveIn } from "./output.ts";

/** The values that something may have, depending on which branches ran. Never empty. */
export type Choices = readonly ShellWord[];

// These are kept as variables, under names that no script can write, so that they follow branches and subshells.
/** The working folder. */
export const FOLDER = ".";
/** Whether `shift` has run, after which `$1` may be any argument. */
export const SHIFTED = "<";
/** The word that holds the code being walked. */
export const CODE = ">";
/** What `exec` has opened for the commands after it to read. */
export const INPUT = "<&";

export function distinct(choices: Choices): Choices {
  const seen = new Map<SimpleCommand | undefined, Set<string>>();
  return choices.filter(({ value, variables, from: [source] }) => {
    const known = seen.get(source) ?? new Set();
    seen.set(source, known);
    return known.size < known.add(`${variables[0]} ${value}`).size;
  });
}

/** Variables. A subshell or a branch is a child, so that entering one copies nothing. */
export class Variables {
  readonly #own = new Map<string, Choices>();
  readonly #parent: Variables | undefined;
  #otherArguments: readonly Choices[] | undefined;

  constructor(parent?: Variables) {
    this.#parent = parent;
  }

  get(name: string): Choices | undefined {
    return this.#own.get(name) ?? this.#parent?.get(name);
  }

  set(name: string, choices: Choices): void {
    this.#own.set(name, choices);
  }

  /** What `$@` may be instead of its own value, where a function is called with values that branches chose. */
  get otherArguments(): readonly Choices[] {
    return this.#otherArguments ?? this.#parent?.otherArguments ?? [];
  }

  setArguments([args = [], ...others]: readonly Choices[]): void {
    this.#otherArguments = others;
    this.set("@", args);
    this.set(SHIFTED, [literal("")]);
  }

  /** What was set here and not above. */
  changes(): Iterable<[string, Choices]> {
    return this.#own;
  }
}

/** The variables that a built-in command sets. The working folder is one of them. */
export function variablesSetBy(command: SimpleCommand, scope: Variables): [string, ShellWord][] {
  const { name, args, input, folder } = command;
  switch (name) {
    case "cd":
    case "pushd":
    case "popd": {
      const [target] = splitArguments(args).operands;
      const remembered = name === "popd" || target?.value === "-" ? "OLDPWD" : "HOME";
      const to = (remembered === "HOME" && target) || scope.get(remembered)?.[0] || literal(UNKNOWN);
      const next = literal(resolveIn(folder, to.value));
      return [
        [FOLDER, next],
        ["PWD", next],
        ["OLDPWD", literal(folder)],
      ];
    }
    case "read":
    case "mapfile":
    case "readarray": {
      const names = valuesOf(splitArguments(args, name === "read" ? "-d -n -N -p -t -u -i" : "").operands);
      const line = { ...outputOf(input?.from.length ? input.from : [command]), variables: input?.variables ?? [] };
      return [...names, "REPLY"].map((variable) => [variable, line]);
    }
    case "printf":
      return args[0]?.value === "-v" && args[1] ? [[args[1].value, outputOf([command])]] : [];
    case "shift":
      return [[SHIFTED, literal("yes")]];
    case "unset":
      return args.map((word) => [word.value, literal("")]);
    default:
      return [];
  }
}
