// Where a path that a command computes can lead. In the patterns here, `_` stands for some ordinary name.
import { anyPattern, byName, setOf } from "../../text/words.ts";
import { splitArguments } from "../shell/arguments.ts";
import { isKnown, lineOf, literal, type ShellWord, type SimpleCommand, UNKNOWN, valuesOf } from "../shell/command.ts";
import { absolute } from "./context.ts";
import { findTargets, narrows, withHidden } from "./find-expression.ts";
import { TextSearch } from "./text-search.ts";
import { inToolchain } from "./toolchains.ts";

/** Commands that print a short token with no `/` in it. */
const TOKENS = setOf("uname whoami hostname id nproc wc basename uuidgen arch md5sum sha256sum shasum");
/** These do too, unless their arguments spell a path. */
const FORMATTERS = setOf("date seq expr");
/** Commands that pass on lines or columns of their input and add nothing, with their options that take a value. */
const FILTERS = byName({
  "sort uniq": "-k -t",
  "head tail shuf": "-n",
  "grep egrep fgrep rg": "-m -e",
  cut: "-d -f -c",
  awk: "-F",
  "tac tee cat xargs": "",
});
const SEARCHERS = setOf("grep egrep fgrep rg ag fd fdfind");
const SEARCH_VALUED = "-e -t -g -m --type --glob --include --exclude --exclude-dir --extension";
/** Git's subcommands that print names in the repository, with the arguments that make them do so. */
const GIT_LISTS = anyPattern([
  /^(?:ls-files|ls-tree|status|describe|branch|rev-list --count)\b/,
  /^diff(?:-tree)? .*--name-|^grep(?: .*)? -(?:[a-zA-Z]{0,4}l|-name-only|-files-with)/,
  /^rev-parse(?: --(?:short(?:=\d+)?|abbrev-ref|verify)| \w[\w/~^-]*)+$/,
]);
/** With these it prints text of the caller's choice, or the files that are kept out of the repository. */
const GIT_PRINTS_MORE = /^--(?:format|line-prefix|ignored|no-index|no-exclude)|^--(?:dirty|broken)=/;
const MAX_STEPS = 64;
const LONGEST_FILTER = 1_000;

/** The patterns in a search tool's filter, such as `*.{ts,tsx} !dist`, that let files in. */
export function wantedBy(filter: string): string[] {
  if (filter.length > LONGEST_FILTER) return ["*", ".*"];
  const spread = (pattern: string): string[] => {
    const [before, list, ...after] = pattern.split(/[{}]/);
    return list === undefined
      ? pattern.split(",")
      : list.split(",").map((one) => before + one + after.join("*").replace(/\*.*\*/s, "*"));
  };
  const patterns = filter.replaceAll("**/", "").split(/\s+/).flatMap(spread);
  return patterns.filter((pattern) => /^[^!]/.test(pattern)).flatMap(withHidden);
}

function printsToken({ name, args }: SimpleCommand): boolean {
  // A date's fields may have a dot or a slash between them.
  const isPlain = ({ value }: ShellWord): boolean =>
    /^[\w%:+=,@ -]*$/.test(value.replace(/(?<=%-?[^nt\W])[./](?=%)|(?<=\d)\.(?=\d)/g, ""));
  return TOKENS.has(name) || (FORMATTERS.has(name) && args.every(isPlain));
}

function under(folder: string, roots: readonly ShellWord[], names: readonly string[]): string[] | undefined {
  if (!roots.every(isKnown) || roots.length * names.length >= 1_000) return undefined;
  return roots.flatMap((root) => names.map((name) => absolute(absolute(folder, root.value), name)));
}

function listedByGit({ args, folder }: SimpleCommand, anyFile: string): string[] | undefined {
  const words = valuesOf(args);
  const line = words.join(" ");
  if (/^rev-parse --(?:absolute-git|git|git-common)-dir$/.test(line)) return [".git"];
  const shown =
    /^(?:show|log) .*--name-only\b/.test(line) && words.filter((word) => /^--(?:format|pretty|line-prefix)/.test(word));
  if (shown && shown.length > 0 && shown.every((word) => /^--(?:format=|pretty=(?:format:)?)$/.test(word)))
    return [anyFile];
  if (!GIT_LISTS.test(line) || words.some((word) => GIT_PRINTS_MORE.test(word))) return undefined;
  if (words[0] !== "ls-files") return [/^(?:diff|status|ls-tree)/.test(line) ? anyFile : "_"];
  const split = splitArguments(args.slice(1));
  if (split.has("-i")) return undefined;
  if (split.has("-o --others") && !split.has("--exclude-standard")) return undefined;
  const wanted = split.operands.filter(({ value }) => !value.startsWith(":"));
  if (split.has("-d --deleted")) return ["_"];
  if (wanted.length === 0) return [anyFile];
  const isPattern = ({ value }: ShellWord): boolean => value.includes("*");
  const folders = wanted.filter((word) => !isPattern(word));
  const inFolders = under(folder, folders, [anyFile]);
  const patterns = wanted
    .filter(isPattern)
    .map(({ value }) => value.replace(/[^/]*$/, (name) => (narrows(name) ? `**/${name}` : anyFile)));
  return inFolders && [...inFolders, ...patterns];
}

function listedByLs({ args, folder }: SimpleCommand): string[] | undefined {
  const split = splitArguments(args);
  const operands = split.operands.length > 0 ? split.operands : [literal(".")];
  const paths = under(folder, operands, [""])?.map((path, index) =>
    operands[index]?.glob || split.has("-d") ? path : `${path}/*`,
  );
  return split.has("-a -A") ? paths?.flatMap((path) => [path, path.replace(/\*$/, ".*")]) : paths;
}

function listedBySearch({ name, args, folder }: SimpleCommand, anyFile: string): string[] | undefined {
  const exec = name.startsWith("fd") ? args.findIndex(({ value }) => /^(?:-[xX]|--exec.*)$/.test(value)) : -1;
  const split = splitArguments(exec < 0 ? args : args.slice(0, exec), SEARCH_VALUED);
  const hasNoPattern = split.has("--files") || (split.has("-e") && !name.startsWith("fd"));
  const roots = split.operands.slice(hasNoPattern ? 0 : 1);
  const filters = [
    ...split.words("-e --extension -g --glob --include"),
    ...split.operands.slice(0, hasNoPattern ? 0 : 1),
  ];
  const isNarrow = filters.some(({ value }) => /^[^!]*\w/.test(value)) && !split.has("-L -v");
  const byExtension = name.startsWith("fd") ? split.words("-e --extension").filter(isKnown) : [];
  const names = byExtension.map(({ value }) => `**/*.${value.replace(/^\./, "")}`);
  const isByExtension = names.length > 0 && names.length === filters.length;
  return under(folder, roots.length > 0 ? roots : [literal(".")], isByExtension ? names : [isNarrow ? "_" : anyFile]);
}

function onlyFilters({ name, args }: SimpleCommand): boolean {
  if (name === "tr") return lineOf(args) === String.raw`\n \0`;
  const valued = FILTERS.get(name);
  if (valued === undefined || (name === "awk" && !/^\{ ?print \$\w+ ?\}$/.test(args.at(-1)?.value ?? ""))) return false;
  // Any operand but a pattern or a program is a file, which it would read in place of its input.
  const split = splitArguments(args, valued);
  const takesScript = name === "awk" || (SEARCHERS.has(name) && !split.has("-e"));
  return split.operands.length <= Number(takesScript) && !(name === "rg" && split.has("-r --replace"));
}

/** A search for a plain word leaves, of all the names in a folder, those that hold it. */
function filtered(paths: readonly string[], { name, args }: SimpleCommand): string[] {
  const [, start, text, end] =
    (name.endsWith("grep") && args.length === 1 && /^(\^?)((?:[\w-]|\\?\.)+)(\$?)$/.exec(args[0]?.value ?? "")) || [];
  const pattern = text && `${start ? "" : "*"}${text.replaceAll("\\", "")}${end ? "" : "*"}`;
  return paths.map((path) => (pattern && narrows(pattern) ? path.replace(/(?<=^|\/)\*$/, pattern) : path));
}

interface ListingContext {
  steps: number;
  /** Stands for files that a command lists without choosing among them. */
  readonly anyFile: string;
  readonly toolchainMoved: boolean;
}

function listedBy(command: SimpleCommand, listing: ListingContext): string[] | undefined {
  const { name, args, input, folder } = command;
  if (--listing.steps < 0) return undefined;
  if (printsToken(command)) return ["_"];
  if (name === "git") return listedByGit(command, listing.anyFile);
  if (name === "gh") return /^pr diff (?:\d+ )?--name-only$/.test(lineOf(args)) ? [listing.anyFile] : undefined;
  if (name === "dirname" && args.length === 1 && args[0]?.value === UNKNOWN && args[0].variables.length === 0) {
    // What is found may be the starting folder itself, so its parent counts too.
    const paths = allListedBy(args[0].from, listing);
    return paths?.map((path) => path.replace(/(?:\*\*\/)?[^/]*$/, path.endsWith("*") ? "../_" : "_"));
  }
  if (name === "ls") return listedByLs(command);
  if (name === "find") {
    const { roots: given, names } = findTargets(command);
    const roots = given.map((root) => (listing.toolchainMoved ? root : literal(inToolchain(root) ?? root.value)));
    return args.some((word) => word.value === "-printf") ? undefined : under(folder, roots, names);
  }
  const lists = name.startsWith("fd") || args.some((word) => /^-[a-zA-Z]*[lL]|^--files/.test(word.value));
  if (SEARCHERS.has(name) && lists) return listedBySearch(command, listing.anyFile);
  const [search] = input?.from ?? [];
  const takesNames = name === "cut" && /^-d ?: -f ?1$/.test(lineOf(args));
  if (takesNames && search && input?.from.length === 1 && TextSearch.of(search)?.namesFiles)
    return listedBySearch(search, listing.anyFile);
  const listed = input && onlyFilters(command) ? allListedBy(input.from, listing) : undefined;
  return listed && filtered(listed, command);
}

function allListedBy(commands: readonly SimpleCommand[], listing: ListingContext): string[] | undefined {
  const lists = commands.map((command) => listedBy(command, listing));
  return lists.length > 0 && lists.every((list) => list !== undefined) ? lists.flat() : undefined;
}

/**
 * Patterns that stand for a path with unknown pieces: the output of `find src` lies under `src`.
 * `undefined` means that it could be anywhere. Reading a whole listing counts as reading an ordinary file, since tracked
 * files hold no secret. Deleting one counts as deleting everything.
 */
export function possiblePaths(word: ShellWord, deletes = false, toolchainMoved = true): string[] | undefined {
  const [before = "", ...after] = word.value.split(UNKNOWN);
  if (word.from.length === 0) {
    const inFolder = word.variables.length > 0 && /[^/]\/|^[^/]/.test(before);
    return inFolder ? [word.value.replaceAll(UNKNOWN, "*")] : undefined;
  }
  if (word.variables.length > 0 && before === "") return undefined;
  return allListedBy(word.from, { steps: MAX_STEPS, anyFile: deletes ? "**/*" : "_", toolchainMoved })?.map(
    (path) => before + path + after.join("_"),
  );
}

/** Whether the unknown pieces of a word are no more than a date or a count. */
export const holdsOnlyTokens = ({ variables, from }: ShellWord): boolean =>
  variables.length === 0 &&
  from.length > 0 &&
  from.every((source) => FORMATTERS.has(source.name) && printsToken(source));
