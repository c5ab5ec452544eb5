/** Stands in a word for a piece that is known only when the command runs. No real argument can hold it. */
export const UNKNOWN = "\u0000";

/** The name under which a command is given the output of `<(...)`. */
export const SUBSTITUTED_FILE = "/dev/fd/63";

/** Whether a path names a descriptor that the command already has. */
export const isDescriptor = (path: string): boolean => /^\/(?:dev\/stdin|(?:dev|proc\/self)\/fd\/\d)$/.test(path);

export interface ShellWord {
  /** With quotes removed and known expansions made. */
  readonly value: string;
  /** Whether the shell matches it against file names. */
  readonly glob: boolean;
  /** Whether its last path segment came out of a variable or a substitution. */
  readonly computed: boolean;
  /** Whether that segment was put together from several pieces. */
  readonly pieced?: boolean;
  /** The variables of the surrounding environment that it holds. */
  readonly variables: readonly string[];
  /** The commands whose output it holds, directly or through variables. */
  readonly from: readonly SimpleCommand[];
}

export interface Redirect {
  readonly writes: boolean;
  /** Whether it keeps what the file holds, as `>>` does. */
  readonly appends?: boolean;
  readonly target: ShellWord;
}

/** One simple command. A wrapper such as `sudo` and the command that it starts are two of these. */
export interface SimpleCommand {
  /** The program's lower-case base name without `.exe`; empty for a bare assignment or redirect. */
  readonly name: string;
  readonly program: ShellWord;
  readonly args: readonly ShellWord[];
  readonly assignments: ReadonlyMap<string, ShellWord>;
  readonly redirects: readonly Redirect[];
  /** Standard input, when it is not the caller's: a pipe, a file, a here-document or a here-string. */
  readonly input: ShellWord | undefined;
  /** Set when its own redirects send standard output to `/dev/null`, to a file, or to any other place. */
  readonly output?: "discarded" | "saved" | "diverted" | undefined;
  /** The command that starts this one: a wrapper, `find -exec`, `sh -c`, `eval`, a shell function. */
  readonly parent: SimpleCommand | undefined;
  /** The command before it in a chain of `&&`, which has succeeded whenever this one runs. */
  readonly after?: SimpleCommand | undefined;
  /** A file that a test has just found missing or empty whenever this one runs. */
  readonly missing?: string | undefined;
  /** Whether `!` inverts the status of its pipeline. */
  readonly negated?: boolean | undefined;
  /** The working folder. It is relative unless `parseShell` was given one, and may hold `UNKNOWN`. */
  readonly folder: string;
  /** Offsets into the source. Code nested in a string has those of the command that runs it. */
  readonly start: number;
  readonly end: number;
}

export interface ShellScript {
  /** Each comes after those whose output it uses. One appears once for each value that its variables may have. */
  readonly commands: readonly SimpleCommand[];
  /** The names of the variables that it sets, other than for one command only. */
  readonly assigned?: ReadonlySet<string>;
  /** Why the list may be incomplete. */
  readonly fault: "syntax" | "too-large" | undefined;
}

export const literal = (value: string): ShellWord => ({ value, glob: false, computed: false, variables: [], from: [] });

export const outputOf = (from: readonly SimpleCommand[], value: string = UNKNOWN): ShellWord => ({
  ...literal(value),
  from,
});

export const isKnown = (word: ShellWord): boolean => !word.value.includes(UNKNOWN);

export const valuesOf = (words: readonly ShellWord[]): string[] => words.map(({ value }) => value);

/** The words with spaces between them, for a pattern to be tested on. */
export const lineOf = (words: readonly ShellWord[]): string => valuesOf(words).join(" ");

export const commandLineOf = ({ name, args }: SimpleCommand): string => [name, ...valuesOf(args)].join(" ");

/** The files that are redirected to its input. */
export const inputFilesOf = ({ redirects }: SimpleCommand): ShellWord[] =>
  redirects.filter(({ writes }) => !writes).map(({ target }) => target);

/** Most words have no source or share one list, which then need not be copied. */
export const sourceListsOf = (words: readonly ShellWord[]): ShellWord["from"][] => [
  ...new Set(words.map(({ from }) => from).filter(({ length }) => length > 0)),
];

export function joinWords(words: readonly ShellWord[], separator: string): ShellWord {
  if (words.length === 1 && words[0]) return words[0];
  const sources = sourceListsOf(words);
  return {
    value: valuesOf(words).join(separator),
    glob: words.some((word) => word.glob),
    computed: words.some((word) => word.computed),
    variables: [...new Set(words.flatMap((word) => word.variables))],
    from: sources.length > 1 ? [...new Set(sources.flat())] : (sources[0] ?? []),
  };
}

/** A word as shell text that gives it back. */
export const quoted = (value: string): string => `'${value.replaceAll("'", "'\\''")}'`;

export const baseName = (file: string): string =>
  file.slice(Math.max(file.lastIndexOf("/"), file.lastIndexOf("\\")) + 1);

/** Some file systems ignore case, so `CURL` starts curl there. */
export const programName = (file: string): string =>
  baseName(file)
    .toLowerCase()
    .replace(/\.(?:exe|cmd)$/, "");
