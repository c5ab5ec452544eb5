import { literal, type ShellScript } from "./command.ts";
import { FOLDER, Scope } from "./scope.ts";
import { type Folders, SHELL_LIMITS, TooLarge, Walker } from "./walker.ts";

interface ShellSetting extends Partial<Folders> {
  readonly folder?: string;
  /** Known variables. Without `HOME`, both `~` and `$HOME` come out as `~`. */
  readonly variables?: Readonly<Record<string, string>>;
}

function walk(source: string, setting: ShellSetting, sourceOffset: (offset: number) => number): ShellScript {
  if (source.length > SHELL_LIMITS.characters) return { commands: [], fault: "too-large" };
  // With no file system to ask, every `cd` works and a script starts at the top of its repository.
  const { folder = ".", variables, isFolder = (): boolean => true, repositoryOf = (): string => folder } = setting;
  const scope = new Scope();
  for (const [name, value] of Object.entries({ HOME: "~", IFS: " ", PWD: folder, [FOLDER]: folder, ...variables })) {
    scope.set(name, [literal(value)]);
  }
  const walker = new Walker({ isFolder, repositoryOf }, sourceOffset);
  try {
    walker.script(source, { scope, redirects: [], printers: [] });
  } catch (error) {
    if (!(error instanceof TooLarge || error instanceof RangeError)) throw error;
    return { commands: walker.commands, fault: "too-large" };
  }
  return { commands: walker.commands, fault: walker.fault };
}

/** The simple commands that Bash would run for exactly this text. It runs nothing, and its cost is bounded. */
export const parseShell = (source: string, setting: ShellSetting = {}): ShellScript =>
  walk(source, setting, (offset) => offset);

/** As `parseShell`, for text out of a file: a byte-order mark and CRLF line ends make no difference. */
export function parseShellFile(source: string): ShellScript {
  const gaps: number[] = [];
  const clean = source.replace(/^\uFEFF|\r(?=\n)/g, (found, at: number) => {
    gaps.push(at - gaps.length + (found === "\r" ? 1 : 0));
    return "";
  });
  return walk(clean, {}, (offset) => {
    let [low, high] = [0, gaps.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((gaps[middle] as number) <= offset) low = middle + 1;
      else high = middle;
    }
    return offset + low;
  });
}
