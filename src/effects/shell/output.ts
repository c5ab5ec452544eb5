import { posix } from "node:path";
import { splitArguments } from "./arguments.ts";
import {
  isKnown,
  joinWords,
  literal,
  outputOf,
  type ShellWord,
  type SimpleCommand,
  UNKNOWN,
  valuesOf,
} from "./command.ts";

/** What this prints means to `gh` the same as its placeholders do. */
const OWN_REPOSITORY = /^repo view --json nameWithOwner (?:-q|--jq) \.nameWithOwner$/;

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

export function resolveIn(folder: string, file: string): string {
  const isRooted = /^(?:[/~]|[a-z]:[\\/])/i.test(file) || file.startsWith(UNKNOWN);
  const path = isRooted ? file : `${folder}/${file}`;
  // An unknown piece may be many segments, so no `..` cancels it.
  return path.includes(UNKNOWN) ? path : posix.normalize(path);
}

/** What the output of some commands depends on. */
export interface OutputContext {
  readonly temporary: string;
  /** The top of the repository that holds a folder. */
  readonly repositoryOf?: ((folder: string) => string | undefined) | undefined;
  /** The version or the number that a file holds, if it is sure to hold that when it is read. */
  readonly numberIn?: ((file: string) => string | undefined) | undefined;
}

/** What a command puts into a file that it writes, by a redirect or as `tee` does. */
export const textSavedBy = (command: SimpleCommand, context: OutputContext): string =>
  command.name === "tee" ? (command.input?.value ?? UNKNOWN) : textWrittenBy(command, context);

/** What a command writes to standard output, wherever that leads. */
export function textWrittenBy({ name, args, input, folder }: SimpleCommand, context: OutputContext): string {
  const values = valuesOf(args);
  const last = values.at(-1) ?? "";
  switch (name) {
    case "echo":
      return unescaped(values.slice(/^-[neE]+$/.test(values[0] ?? "") ? 1 : 0).join(" "));
    case "printf":
      return printf(values);
    case "cat":
      if (values.every((value) => value === "-")) return input?.value ?? UNKNOWN;
      return (
        (values.length === 1 &&
          !args[0]?.glob &&
          !last.includes("..") &&
          context.numberIn?.(resolveIn(folder, last))) ||
        UNKNOWN
      );
    case "pwd":
      return folder;
    case "git":
      return (values.join(" ") === "rev-parse --show-toplevel" && context.repositoryOf?.(folder)) || UNKNOWN;
    case "gh":
      return OWN_REPOSITORY.test(values.join(" ")) ? "{owner}/{repo}" : UNKNOWN;
    case "which":
    case "command":
      return /^(?:which|which -a|command -v) \w[\w.+-]*$/.test(`${name} ${values.join(" ")}`)
        ? `/usr/bin/${last}`
        : UNKNOWN;
    case "dirname":
      return last.includes(UNKNOWN) ? UNKNOWN : posix.dirname(last);
    case "basename":
      return values.length > 2 ? UNKNOWN : posix.basename(values[0] ?? "", values[1]);
    case "realpath":
    case "readlink":
      return resolveIn(folder, last);
    case "mktemp": {
      const split = splitArguments(args, "-p --suffix");
      const parent = split.values("-p --tmpdir")[0];
      const template = split.operands[0]?.value;
      if (template && parent === undefined && !split.has("-t")) return template;
      return posix.join(parent || context.temporary, template ?? "tmp.XXXXXXXXXX");
    }
    default:
      return UNKNOWN;
  }
}

/** A device, or a process substitution, may lead back to standard output. */
export const printsToFile = ({ output, redirects }: SimpleCommand): boolean =>
  output === "saved" &&
  redirects.some(({ writes }) => writes) &&
  !redirects.some(({ target }) => /\b(?:dev|proc)\/(?!null$)/.test(target.value));

/** What some commands print, as far as it can be told without running them. */
export function printedBy(commands: readonly SimpleCommand[], context: OutputContext): ShellWord {
  const printers = commands.filter((command) => command.name !== "cd" && command.name !== "" && !printsToFile(command));
  const words = printers.map((command): ShellWord => {
    const value = command.output ? UNKNOWN : textWrittenBy(command, context);
    const carried = value === UNKNOWN ? [] : command.args.filter((word) => word.glob || !isKnown(word));
    return { ...joinWords(carried, ""), value, from: [command] };
  });
  if (words.length === 0) return outputOf(commands, UNKNOWN);
  const all = joinWords(words, "\n");
  return words.every((word) => word.value === UNKNOWN) ? { ...literal(UNKNOWN), from: all.from } : all;
}
