import picomatch from "picomatch";
import { isWithin } from "../../text/within.ts";
import { setOf } from "../../text/words.ts";
import { type Arguments, hasOption, splitArguments, valuesOf } from "../shell/arguments.ts";
import { baseName, isKnown, type SimpleCommand } from "../shell/command.ts";
import { resolved, type ShellContext } from "./context.ts";

/** The options of `grep`, `rg` and their like that take a value which is no file. */
export const SEARCH_OPTIONS = `-e -A -B -C -m -g -t -T -d -M --regexp --include --exclude --exclude-dir --glob --iglob --type
  --type-not --context --after-context --before-context --max-count --max-depth --replace --sort --sortr
  -j --threads --max-columns --max-filesize --engine --encoding --type-add --colors --label --binary-files`;
const VALUED = setOf(`${SEARCH_OPTIONS} -f --file`);
/** To `grep`, these are switches. */
export const RG_OPTIONS = "-r -E --color";
const RG_VALUED = new Set([...VALUED, ...setOf(RG_OPTIONS)]);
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

/** One run of `grep` or its like. */
export class TextSearch {
  readonly split: Arguments;
  readonly patterns: readonly string[];
  readonly files: readonly string[];
  readonly #command: SimpleCommand;

  static of(command: SimpleCommand): TextSearch | undefined {
    return /^(?:[ef]?grep|rg|ag|ack)$/.test(command.name) ? new TextSearch(command) : undefined;
  }

  private constructor(command: SimpleCommand) {
    this.#command = command;
    this.split = splitArguments(command.args, command.name === "rg" ? RG_VALUED : VALUED);
    const operands = this.split.operands.map(({ value }) => value);
    const given = valuesOf(this.split, "-e", "--regexp").map(({ value }) => value);
    this.patterns = given.length > 0 || this.has("-f", "--file") ? given : operands.splice(0, 1);
    this.files = operands;
  }

  has(...options: string[]): boolean {
    return hasOption(this.split, ...options);
  }

  /** Whether each line that it prints starts with a file's name. Given one file, it leaves the name out. */
  get namesFiles(): boolean {
    const searchesFolders = this.has("-r", "-R", "-H") && this.files.every((file) => !/[^./]\.\w+$/.test(file));
    const isPlain = this.split.options.every(({ name }) => /^-[rRHnieEFwI]$|^--(?:in|ex)clude/.test(name));
    return this.#command.name === "grep" && searchesFolders && isPlain;
  }

  get printsLines(): boolean {
    const quiet = this.has(
      "-q",
      "-c",
      "-l",
      "--quiet",
      "--count",
      "--files-with-matches",
      "--files-without-match",
      "--files",
    );
    // To ripgrep, `-L` means to follow links.
    return !quiet && !(this.has("-L") && this.#command.name !== "rg");
  }

  /** Whether it may print one of these lines of a file that holds `text`. */
  mayPrint(lines: readonly string[], text: string): boolean {
    if (lines.length === 0 || !this.printsLines) return false;
    if (this.has("-v", "--invert-match", "-f", "--file", "--passthru")) return true;
    const showsMore = this.split.options.some(({ name }) =>
      /^-[ABCzU\d]$|context$|^--(?:null-data|multiline)$/.test(name),
    );
    return this.patterns.some((pattern) => (showsMore ? [text] : lines).some((line) => mayMatch(pattern, line)));
  }

  /** Whether a search of folders comes to this file. */
  reaches(file: string, { files, project }: ShellContext): boolean {
    const { name, folder, input, args } = this.#command;
    const isGrep = name.endsWith("grep");
    const recurses = isGrep
      ? this.has("-r", "-R", "--recursive", "--dereference-recursive", "-d", "--directories")
      : !input || this.files.length > 0;
    const roots = (this.files.length > 0 ? this.files : ["."]).map((root) =>
      resolved(folder, root).replace(/(?<=.)\/$/, ""),
    );
    const below = roots.filter((root) =>
      root.endsWith("/*") ? isWithin(file, root.slice(0, -1)) && file[root.length - 1] !== "." : isWithin(file, root),
    );
    if (!recurses || below.length === 0 || !args.every(isKnown)) return recurses && below.length > 0;
    const globs = (...options: string[]): string[] => valuesOf(this.split, ...options).map(({ value }) => value);
    const matches = (glob: string, text = baseName(file)): boolean =>
      glob !== "" &&
      glob.length < 100 &&
      glob.split("*").length < 6 &&
      picomatch(glob.replace(/^(?:\*\*)?\//, ""), { dot: true, nonegate: true })(text);
    const filters = globs("-g", "--glob", "--iglob");
    const wanted = [...globs("--include"), ...filters.filter((glob) => !glob.startsWith("!"))];
    const unwanted = [
      ...globs("--exclude"),
      ...filters.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)),
    ];
    if (wanted.some((glob) => matches(glob))) return true;
    if (wanted.length > 0 || unwanted.some((glob) => matches(glob))) return false;
    if (isGrep)
      return !globs("--exclude-dir").some((glob) =>
        below.every((root) =>
          file
            .slice(root.length)
            .split("/")
            .slice(0, -1)
            .some((part) => matches(glob, part)),
        ),
      );
    const unrestricted = this.split.options.filter((option) => /^(?:-u|--unrestricted)$/.test(option.name)).length;
    const ignored = (files.read(`${project}/.gitignore`) ?? "").split(/\r?\n/).some((glob) => matches(glob.trim()));
    const skipsHidden = baseName(file).startsWith(".") && unrestricted < 2 && !this.has("--hidden", "-.");
    const skipsIgnored =
      ignored && unrestricted === 0 && !this.split.options.some((option) => option.name.startsWith("--no-ignore"));
    return (
      !skipsHidden &&
      !skipsIgnored &&
      !(this.has("-t", "--type") && !globs("-t", "--type").some((type) => /^(?:sh|all)$/.test(type)))
    );
  }
}
