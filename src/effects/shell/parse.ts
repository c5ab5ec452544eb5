import { countBelow } from "../../text/lookup.ts";
import { literal, type ShellScript, type ShellWord } from "./command.ts";
import { SHELL_LIMITS, TooLarge, WorkMeter } from "./limits.ts";
import type { Folders } from "./simple-command.ts";
import { FOLDER, Variables } from "./variables.ts";
import { Walker } from "./walker.ts";

export interface ParseOptions extends Partial<Folders> {
  readonly folder?: string;
  /** Known variables. Without `HOME`, both `~` and `$HOME` come out as `~`. */
  readonly variables?: Readonly<Record<string, string>>;
  /** What `$@` holds, if that is known. */
  readonly args?: readonly ShellWord[] | undefined;
  readonly meter?: WorkMeter;
}

/** A file's loops and functions go over its words many times, and no host waits for the result. */
const SPARE_WORDS_IN_FILE = 2_000_000;

function walk(
  source: string,
  options: ParseOptions,
  sourceOffset: (offset: number) => number,
  spareWords = 0,
): ShellScript {
  if (source.length > SHELL_LIMITS.characters) return { commands: [], fault: "too-large" };
  // With no file system to ask, every `cd` works and a script starts at the top of its repository.
  const { folder = ".", variables, isFolder = (): boolean => true, repositoryOf = (): string => folder } = options;
  const scope = new Variables();
  for (const [name, value] of Object.entries({ HOME: "~", IFS: " ", PWD: folder, [FOLDER]: folder, ...variables })) {
    scope.set(name, [literal(value)]);
  }
  if (options.args) scope.setArguments([options.args]);
  const { meter = new WorkMeter(), numberIn, trustsRedirects } = options;
  // A word that stands in the text is paid for twice: when it is expanded, and as an argument.
  meter.freeWords = 2 * (source.match(/\s+|["$]/g)?.length ?? 0) + spareWords;
  const walker = new Walker({ isFolder, repositoryOf, numberIn, trustsRedirects }, sourceOffset, meter);
  try {
    walker.script(source, { scope, redirects: [], printers: [] });
  } catch (error) {
    if (!(error instanceof TooLarge || error instanceof RangeError)) throw error;
    return { commands: walker.commands, fault: "too-large" };
  }
  return { commands: walker.commands, assigned: walker.assigned, fault: walker.fault };
}

/** The simple commands that Bash would run for exactly this text. It runs nothing, and its cost is bounded. */
export const parseShell = (source: string, options: ParseOptions = {}): ShellScript =>
  walk(source, options, (offset) => offset);

/** As `parseShell`, for text out of a file: a byte-order mark and CRLF line ends make no difference. */
export function parseShellFile(source: string, options: ParseOptions = {}): ShellScript {
  const gaps: number[] = [];
  const clean = source.replace(/^\uFEFF|\r(?=\n)/g, (found, at: number) => {
    gaps.push(at - gaps.length + (found === "\r" ? 1 : 0));
    return "";
  });
  const sourceOffset = (offset: number): number => offset + countBelow(gaps, offset + 1, (gap) => gap);
  return walk(clean, options, sourceOffset, SPARE_WORDS_IN_FILE);
}
