import { literal, type ShellWord } from "./command.ts";

/** The values that something may have, depending on which branches ran. Never empty. */
export type Choices = readonly ShellWord[];

/** The working folder is kept as a variable that no script can name. */
export const FOLDER = ".";

/** So is whether `shift` has run, after which `$1` may be any argument. */
export const SHIFTED = "<";

/** And so is the word that holds the code being walked. */
export const CODE = ">";

export const distinct = (choices: Choices): Choices =>
  choices.length < 2
    ? choices
    : choices.filter(
        (word, index) =>
          index ===
          choices.findIndex(
            (other) =>
              other.value === word.value && other.from[0] === word.from[0] && other.variables[0] === word.variables[0],
          ),
      );

/** Variables. A subshell or a branch is a child, so that entering one copies nothing. */
export class Variables {
  readonly #own = new Map<string, Choices>();
  readonly #parent: Variables | undefined;

  constructor(parent?: Variables) {
    this.#parent = parent;
  }

  get(name: string): Choices | undefined {
    return this.#own.get(name) ?? this.#parent?.get(name);
  }

  set(name: string, choices: Choices): void {
    this.#own.set(name, choices);
  }

  setArguments(args: readonly ShellWord[]): void {
    this.set("@", args);
    this.set(SHIFTED, [literal("")]);
  }

  /** What was set here and not above. */
  changes(): Iterable<[string, Choices]> {
    return this.#own;
  }
}
