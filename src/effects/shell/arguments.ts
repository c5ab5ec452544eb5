import { setOf } from "../../text/words.ts";
import { literal, type ShellWord, valuesOf } from "./command.ts";

interface Option {
  readonly name: string;
  /** Empty for a switch. */
  readonly value: ShellWord;
}

/** The names of options, with spaces between them. Where only a few are switches, a test says which take a value. */
type OptionNames = string | Pick<ReadonlySet<string>, "has">;

const NO_VALUE = literal("");
const lists = new Map<string, ReadonlySet<string>>();

/** The lists are constants of the tables, so each is split once. */
function namesIn(list: string): ReadonlySet<string> {
  const names = lists.get(list) ?? setOf(list);
  lists.set(list, names);
  return names;
}

/** A command's arguments. Each method takes the names of options with spaces between them, as in `"-f --force"`. */
export class Arguments {
  readonly options: readonly Option[];
  readonly operands: readonly ShellWord[];

  constructor(options: readonly Option[], operands: readonly ShellWord[]) {
    this.options = options;
    this.operands = operands;
  }

  has(names: string): boolean {
    return this.words(names).length > 0;
  }

  /** What these options are given, in order. */
  words(names: string): ShellWord[] {
    return this.options.filter(({ name }) => namesIn(names).has(name)).map(({ value }) => value);
  }

  values(names: string): string[] {
    return valuesOf(this.words(names));
  }
}

/**
 * Splits arguments as getopt does: `-abc`, `-ovalue`, `-o value`, `--name=value`, `--name value`, `--`.
 * With `inOrder`, the first operand ends the options.
 */
export function splitArguments(args: readonly ShellWord[], takesValue: OptionNames = "", inOrder = false): Arguments {
  const valued = typeof takesValue === "string" ? namesIn(takesValue) : takesValue;
  const options: Option[] = [];
  const operands: ShellWord[] = [];
  for (let index = 0; index < args.length; index++) {
    const word = args[index] as ShellWord;
    const text = word.value;
    if (text === "--") return new Arguments(options, operands.concat(args.slice(index + 1)));
    if (!text.startsWith("-") || text === "-") {
      if (inOrder) return new Arguments(options, args.slice(index));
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
  return new Arguments(options, operands);
}
