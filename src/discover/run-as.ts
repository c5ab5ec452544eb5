// Whether a text runs the file that one of its words names, going by what stands around the word.
import type { Language } from "../surface/surface.ts";
import { languageNamed } from "./places.ts";

/** How a text runs a file: in an interpreter's language, or as a `program`, which says its language itself. */
export type RunAs = Language | "program";

/** How far from the word that is looked for. */
const REACH = 300;
/** What stands before a word within its own argument, such as `"$(dirname "$0")`. A lookbehind reads backwards, once. */
const START_OF_ARGUMENT = /$(?<=((?:\$\([^()\n]*\)|\\ |[^\s;&|()[])*))/;
const INTERPRETER = /$(?<=(?:^|[\s/;&|("'])([\w.]+)(?:["'],)?((?: +(?:run|-[^c\s]\S*|<))* +))/;
/** They run a file in a language that no code fence is read as. */
const OTHER_INTERPRETER = /^(?:[gm]?awk|go|java|swift|tclsh|expect)$/;
const START_OF_COMMAND = /$(?<=(?:^|[;&|{]|(?<!\\\r?)\n|\$\(|\b(?:then|do|else|if|sudo|nohup) |-c ["'])[ \t]*)/;
const STARTS_PROCESS = /$(?<=\b(?:run|call|Popen|system|check_\w+|(?:exec|spawn)\w*)\(\[?\s*)/;

const textBefore = (text: string, end: number): string => text.slice(Math.max(0, end - REACH), end);

/** How the word at this place is run: by the interpreter before it, by the shell that it is piped into, or by itself. */
export function runAt(text: string, start: number, end: number): RunAs | undefined {
  const [head, after] = [textBefore(text, start), text.slice(end, end + 20)];
  const argument = START_OF_ARGUMENT.exec(head)?.[1] ?? "";
  const before = head.slice(0, head.length - argument.length);
  const [, program = "", options = ""] = INTERPRETER.exec(before) ?? [];
  if (program === "source" || program === ".")
    return START_OF_COMMAND.test(before.slice(0, -(program + options).length)) ? "shell" : undefined;
  if (program === "cat") return /^["']? *\| *\w*sh\b/.test(after) ? "shell" : undefined;
  const language = OTHER_INTERPRETER.test(program) ? "other" : languageNamed(program);
  // A list of files has a path at the start of each line too, but not one like `./a` or `$ROOT/a` with no comma after it.
  const whole = argument + text.slice(start, end);
  const isPath =
    whole.includes("/") && !whole.includes("=") && (/^["']*[./$~%]/.test(whole) || !/[\n|{]\s*$/.test(before));
  const isCommand = STARTS_PROCESS.test(before) || (START_OF_COMMAND.test(before) && !/^["']?[,:]/.test(after));
  return language ?? (program === "exec" || (isPath && isCommand) ? "program" : undefined);
}

/** How the files of `for NAME in PATTERN` are run within the loop. */
export function runInLoop(text: string, start: number): RunAs | undefined {
  const name = /\bfor (\w+) in [^;\n]*$/.exec(textBefore(text, start))?.[1];
  if (!name) return undefined;
  const uses = text.slice(start, start + REACH).matchAll(new RegExp(`\\$\\{?${name}\\b`, "g"));
  return Array.from(uses, ({ 0: use, index }) => runAt(text, start + index, start + index + use.length)).find(Boolean);
}
