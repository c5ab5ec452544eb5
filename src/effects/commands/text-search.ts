import picomatch from "picomatch";
import { isWithin } from "../../text/within.ts";
import { Arguments, splitArguments } from "../shell/arguments.ts";
import { baseName, isKnown, type SimpleCommand, valuesOf } from "../shell/command.ts";
import { resolved, type ShellContext } from "./context.ts";

/** The options of `grep`, `rg` and their like that take a value which is no file. */
export const SEARCH_OPTIONS = `-e -A -B -C -m -g -t -T -d -M --regexp --include --exclude --exclude-dir --glob --iglob --type
  --type-not --context --after-context --before-context --max-count --max-depth --replace --sort --sortr
  -j --threads --max-columns --max-filesize --engine --encoding --type-add --colors --label --binary-files`;

/** To `grep`, these are switches. */
export const RG_OPTIONS = "-r -E --color";

const LONGEST_PATTERN = 1_000;

/**
 * Whether a regular expression could match somewhere in a text. It is the caller's, so it is never compiled: the plain
 * pieces of one of its alternatives must all be there.
 */
export function mayMatch(pattern: string, text: string): boolean {
  if (pattern.length > LONGEST_PATTERN || /\)\\?[?*{]|\(\?|\\[xuopP\d]|\[\[|\[\^?\]/.test(pattern)) return true;
  return pattern
    .toLowerCase()
    .replace(/\[(\w)\]/g, "$1")
    .split(/\\?\||\n/)
    .map((branch) =>
      branch.split(/(?:\[[^\]]*\]?|\\?.)\\?(?:[*?]|\{[^}]*\})|\[[^\]]*\]?|\\[\w<>]|[.+^$()\\\0]|^[^[]*\]/),
    )
    .some((pieces) => pieces.every((piece) => text.toLowerCase().includes(piece)));
}

/** Whether a glob of the caller's matches a name. A long one, or one with many stars, would be slow to match. */
const matchesGlob = (glob: string, name: string): boolean =>
  glob !== "" &&
  glob.length < 100 &&
  glob.split("*").length < 6 &&
  picomatch(glob.replace(/^(?:\*\*)?\//, ""), { dot: true, nonegate: true })(name);

/** One run of `grep` or its like. */
export class TextSearch extends Arguments {
  readonly patterns: readonly string[];
  readonly files: readonly string[];
  readonly #command: SimpleCommand;

  static of(command: SimpleCommand): TextSearch | undefined {
    return /^(?:[ef]?grep|rg|ag|ack)$/.test(command.name) ? new TextSearch(command) : undefined;
  }

  private constructor(command: SimpleCommand) {
    const valued = `${SEARCH_OPTIONS} -f --file ${command.name === "rg" ? RG_OPTIONS : ""}`;
    const { options, operands } = splitArguments(command.args, valued);
    super(options, operands);
    this.#command = command;
    const hasPatternOption = this.has("-e --regexp -f --file");
    this.patterns = hasPatternOption ? this.values("-e --regexp") : valuesOf(operands.slice(0, 1));
    this.files = valuesOf(operands.slice(hasPatternOption ? 0 : 1));
  }

  /** Whether each line that it prints starts with a file's name. Given one file, it leaves the name out. */
  get namesFiles(): boolean {
    const searchesFolders = this.has("-r -R -H") && this.files.every((file) => !/[^./]\.\w+$/.test(file));
    const isPlain = this.options.every(({ name }) => /^-[rRHnieEFwI]$|^--(?:in|ex)clude/.test(name));
    return this.#command.name === "grep" && searchesFolders && isPlain;
  }

  get printsLines(): boolean {
    const quiet = this.has("-q -c -l --quiet --count --files-with-matches --files-without-match --files");
    // To ripgrep, `-L` means to follow links.
    return !quiet && !(this.has("-L") && this.#command.name !== "rg");
  }

  /** Whether it may print one of these lines of a file that holds `text`. */
  mayPrint(lines: readonly string[], text: string): boolean {
    if (lines.length === 0 || !this.printsLines) return false;
    if (this.has("-v --invert-match -f --file --passthru")) return true;
    const showsMore = this.options.some(({ name }) => /^-[ABCzU\d]$|context$|^--(?:null-data|multiline)$/.test(name));
    return this.patterns.some((pattern) => (showsMore ? [text] : lines).some((line) => mayMatch(pattern, line)));
  }

  /** Whether it goes through folders. With no `files`, that is the working folder. */
  get recurses(): boolean {
    // A long option may be cut short, as `--rec` for `--recursive`.
    return this.#command.name.endsWith("grep")
      ? this.options.some(({ name }) => /^-[rRd]$|^--(?:rec|der|di)/.test(name))
      : !this.#command.input || this.files.length > 0;
  }

  /** Whether a search of folders comes to this file. */
  reaches(file: string, { files, project }: ShellContext): boolean {
    const { name, folder, args } = this.#command;
    const isGrep = name.endsWith("grep");
    const roots = (this.files.length > 0 ? this.files : ["."]).map((root) =>
      resolved(folder, root).replace(/(?<=.)\/$/, ""),
    );
    const below = roots.filter((root) =>
      root.endsWith("/*") ? isWithin(file, root.slice(0, -1)) && file[root.length - 1] !== "." : isWithin(file, root),
    );
    if (!this.recurses || below.length === 0) return false;
    if (!args.every(isKnown)) return true;
    const matchesFile = (glob: string): boolean => matchesGlob(glob, baseName(file));
    const filters = this.values("-g --glob --iglob");
    const wanted = [...this.values("--include"), ...filters.filter((glob) => !glob.startsWith("!"))];
    const unwanted = [
      ...this.values("--exclude"),
      ...filters.flatMap((glob) => (glob.startsWith("!") ? glob.slice(1) : [])),
    ];
    if (wanted.length > 0) return wanted.some(matchesFile);
    if (unwanted.some(matchesFile)) return false;
    if (isGrep) return !this.#skipsFolders(below.map((root) => file.slice(root.length).split("/").slice(0, -1)));
    const isIgnored = (files.read(`${project}/.gitignore`) ?? "").split("\n").some((line) => matchesFile(line.trim()));
    return !this.#skipsByDefault(baseName(file).startsWith("."), isIgnored);
  }

  /** Whether `grep` leaves out one of the folders on each way to a file. */
  #skipsFolders(ways: readonly (readonly string[])[]): boolean {
    return this.values("--exclude-dir").some((glob) =>
      ways.every((way) => way.some((name) => matchesGlob(glob, name))),
    );
  }

  /** Whether ripgrep, or a tool like it, leaves an env file out. */
  #skipsByDefault(isHidden: boolean, isIgnored: boolean): boolean {
    const unrestricted = this.words("-u --unrestricted").length;
    const types = this.values("-t --type");
    return (
      (isHidden && unrestricted < 2 && !this.has("--hidden -.")) ||
      (isIgnored && unrestricted === 0 && !this.options.some(({ name }) => name.startsWith("--no-ignore"))) ||
      (types.length > 0 && !types.some((type) => /^(?:sh|all)$/.test(type)))
    );
  }
}
