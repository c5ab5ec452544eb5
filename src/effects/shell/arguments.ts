import { literal, type ShellWord } from "./command.ts";

interface Option {
  readonly name: string;
  /** Empty for a switch. */
  readonly value: ShellWord;
}

export interface Arguments {
  readonly options: readonly Option[];
  readonly operands: readonly ShellWord[];
}

const NO_VALUE = literal("");

/**
 * Splits arguments as getopt does: `-abc`, `-ovalue`, `-o value`, `--name=value`, `--name value`, `--`.
 * `valued` names the options that take a value. With `inOrder`, the first operand ends the options.
 */
export function splitArguments(
  args: readonly ShellWord[],
  valued: Pick<ReadonlySet<string>, "has">,
  inOrder = false,
): Arguments {
  const options: Option[] = [];
  const operands: ShellWord[] = [];
  for (let index = 0; index < args.length; index++) {
    const word = args[index] as ShellWord;
    const text = word.value;
    if (text === "--") return { options, operands: operands.concat(args.slice(index + 1)) };
    if (!text.startsWith("-") || text === "-") {
      if (inOrder) return { options, operands: args.slice(index) };
      operands.push(word);
      continue;
    }
    const equals = text.indexOf("=");
    const name = equals < 0 ? text : text.slice(0, equals);
    if (text.startsWith("--") || (name.length > 2 && valued.has(name))) {
      if (equals >= 0) options.push({ name, value: { ...word, value: text.slice(equals + 1) } });
      else options.push({ name, value: (valued.has(name) && args[++index]) || NO_VALUE });
      continue;
    }
    for (let at = 1; at < text.length; at++) {
      const letter = `-${text[at]}`;
      if (valued.has(letter)) {
        const attached = text.slice(at + 1);
        options.push({ name: letter, value: attached ? { ...word, value: attached } : (args[++index] ?? NO_VALUE) });
        break;
      }
      options.push({ name: letter, value: NO_VALUE });
    }
  }
  return { options, operands };
}

export const valuesOf = ({ options }: Arguments, ...names: readonly string[]): ShellWord[] =>
  options.filter((option) => names.includes(option.name)).map((option) => option.value);

export const hasOption = ({ options }: Arguments, ...names: readonly string[]): boolean =>
  options.some((option) => names.includes(option.name));
