import type { ShellScript, SimpleCommand as Step } from "../../effects/shell/command.ts";
import { parseShellFile } from "../../effects/shell/parse.ts";
import type { Span } from "../../surface/source.ts";
import type { ShellCommand as Command, Surface } from "../../surface/surface.ts";
import { locate } from "../../surface/text.ts";
import { remembered } from "../../text/lookup.ts";
import { isOnlyShown } from "./standing.ts";

export type { Step };

/** One reading of a command's text, or of the part that begins at `offset`. */
export interface Reading {
  readonly command: Command;
  readonly script: ShellScript;
  readonly offset: number;
}

const readings = new WeakMap<Command, readonly Reading[]>();

/** Documents write prompts and placeholders that no shell would take. The length stays, and so do the offsets. */
const asTyped = (text: string): string =>
  text.replace(/^([ \t]{0,12})[$>%] /gm, "$1  ").replace(/<([A-Za-z][\w .:/-]{0,60})(?<! )>/g, "_$1_");

function read(command: Command): Reading[] {
  const text = isOnlyShown(command.origin) ? asTyped(command.value) : command.value;
  const whole = { command, script: parseShellFile(text), offset: 0 };
  if (!whole.script.fault || !text.trimEnd().includes("\n")) return [whole];
  // One stray quote must not hide the lines after it.
  const lines = Array.from(text.matchAll(/\S.*?(?:(?<![\\|]|&&|\r)(?=\r?\n)|$)/gs), ({ 0: line, index }) => ({
    command,
    script: parseShellFile(line),
    offset: index,
  }));
  return [whole, ...lines];
}

export function readingsOf(command: Command): readonly Reading[] {
  const known = readings.get(command) ?? read(command);
  readings.set(command, known);
  return known;
}

/** Commands that a rule began to read and that passed the parser's limits. Tests and the like run nothing. */
export const tooLargeIn = ({ commands }: Surface): Command[] =>
  commands.filter(
    (command) => command.origin !== "bystander" && readings.get(command)?.[0]?.script.fault === "too-large",
  );

type Hint = Pick<RegExp, "test">;

/** Each command's text without its quoting, if a document merely shows it. */
const shownTextsOf = remembered(({ commands }: Surface) =>
  commands.map(({ origin, value }) => (isOnlyShown(origin) ? value.replace(/["'\\]/g, "") : undefined)),
);

/** Readings of every command. What documents merely show is parsed only if it holds something like `hint`. */
export function readingsIn(surface: Surface, hint: Hint): Reading[] {
  const shown = shownTextsOf(surface);
  return surface.commands
    .filter((_, index) => shown[index] === undefined || hint.test(shown[index]))
    .flatMap(readingsOf);
}

/** Each simple command of those readings. */
export function* stepsIn(surface: Surface, hint: Hint): Iterable<readonly [Step, Reading]> {
  for (const reading of readingsIn(surface, hint)) for (const step of reading.script.commands) yield [step, reading];
}

/** Where these steps are written. Of a command given as words, the word that holds `clue`. */
export function spanOf({ command, offset }: Reading, steps: readonly Step[], clue?: string): Span {
  const { words } = command;
  if (words) {
    const wanted = clue ?? steps[0]?.name ?? "";
    const near = words.slice(0, 200);
    const word = near.find(({ value }) => value === wanted) ?? near.find(({ value }) => value.includes(wanted));
    return word?.span ?? command.span;
  }
  const start = Math.min(...steps.map((step) => step.start));
  return locate(command, offset + start, offset + Math.max(...steps.map((step) => step.end)));
}

export const argumentsOf = (step: Step): string[] => step.args.map(({ value }) => value);

/** Whether the host runs it by itself, with no model and no question in between. */
export const runsUnasked = ({ origin }: Command): boolean =>
  origin === "server" || origin === "hook" || origin === "setting" || origin === "expansion";
