import { posix } from "node:path";
import { setOf } from "../set-of.ts";
import { hasOption, splitArguments, valuesOf } from "./arguments.ts";
import { isKnown, joinWords, literal, outputOf, type ShellCommand, type ShellWord, UNKNOWN } from "./command.ts";

const MKTEMP_VALUED = setOf("-p --suffix");

/** Escapes other than line ends and tabs can spell anything. */
const unescaped = (text: string): string =>
  /\\[^nt"'\\]/.test(text) ? UNKNOWN : text.replaceAll("\\n", "\n").replaceAll("\\t", "\t");

function printf([format = "", ...values]: readonly string[]): string {
  const slots = format.split("%s");
  if (slots.some((text) => text.includes("%")) || format.length * values.length > 100_000) return UNKNOWN;
  let text = "";
  let next = 0;
  do text += slots.map((slot, index) => (index > 0 ? (values[next++] ?? "") : "") + unescaped(slot)).join("");
  while (slots.length > 1 && next < values.length);
  return text;
}

export const resolveIn = (folder: string, file: string): string => {
  if (/^(?:[/~]|[a-z]:[\\/])/i.test(file) || file.startsWith(UNKNOWN)) return posix.normalize(file);
  return posix.join(folder, file);
};

function text({ name, args, input, folder }: ShellCommand, temporary: string): string {
  const values = args.map((word) => word.value);
  const last = values.at(-1) ?? "";
  switch (name) {
    case "echo":
      return unescaped(values.slice(/^-[neE]+$/.test(values[0] ?? "") ? 1 : 0).join(" "));
    case "printf":
      return printf(values);
    case "cat":
      return values.every((value) => value === "-") ? (input?.value ?? UNKNOWN) : UNKNOWN;
    case "pwd":
      return folder;
    case "dirname":
      return last.includes(UNKNOWN) ? UNKNOWN : posix.dirname(last);
    case "basename":
      return values.length > 2 ? UNKNOWN : posix.basename(values[0] ?? "", values[1]);
    case "realpath":
    case "readlink":
      return resolveIn(folder, last);
    case "mktemp": {
      const split = splitArguments(args, MKTEMP_VALUED);
      const parent = valuesOf(split, "-p", "--tmpdir")[0]?.value;
      const template = split.operands[0]?.value;
      if (template && parent === undefined && !hasOption(split, "-t")) return template;
      return posix.join(parent || temporary, template ?? "tmp.XXXXXXXXXX");
    }
    default:
      return UNKNOWN;
  }
}

/** What some commands print, as far as it can be told without running them. */
export function printedBy(commands: readonly ShellCommand[], temporary: string): ShellWord {
  const printers = commands.filter((command) => command.name !== "cd" && command.name !== "");
  const words = printers.map((command): ShellWord => {
    const value = text(command, temporary);
    const carried = value === UNKNOWN ? [] : command.args.filter((word) => word.glob || !isKnown(word));
    return { ...joinWords(carried, ""), value, from: [command] };
  });
  if (words.length === 0) return outputOf(commands, UNKNOWN);
  const all = joinWords(words, "\n");
  return words.every((word) => word.value === UNKNOWN) ? { ...literal(UNKNOWN), from: all.from } : all;
}
