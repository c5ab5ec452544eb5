import { setOf } from "../../text/set-of.ts";
import { hasOption, splitArguments, valuesOf } from "../../text/shell/arguments.ts";
import { isKnown, literal, type ShellCommand, type ShellWord, UNKNOWN } from "../../text/shell/command.ts";
import { absolute } from "./setting.ts";

/** Commands that print a short token with no `/` in it. */
const TOKENS = setOf("date uname whoami hostname id seq nproc wc basename uuidgen arch expr md5sum sha256sum shasum");
/** Commands that pass on lines or columns of their input and add nothing. */
const FILTERS = setOf("sort uniq head tail grep egrep fgrep cut tac shuf tee cat xargs awk dirname realpath");
const SEARCHERS = setOf("grep egrep fgrep rg ag fd fdfind");
const GIT_LISTS = setOf("ls-files diff status grep ls-tree diff-tree rev-parse describe branch");
const VALUED = setOf("-e -t -g -n -d -f -k -c -A -B -C -m --type --glob --include --exclude --extension");
const MAX_STEPS = 64;
const LONGEST_FILTER = 1_000;

/** Unlike the shell, `find` and `grep` let a leading `*` match a leading dot. */
const withHidden = (pattern: string): string[] =>
  /^\*[^*]/.test(pattern)
    ? [pattern, `.${pattern}`, ...(/^\*\.\w/.test(pattern) ? [pattern.slice(1)] : [])]
    : [pattern];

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

/** Where `find` starts, and the names that it looks for. */
export function findTargets({ args }: ShellCommand): { roots: ShellWord[]; names: string[] } {
  const given = args.filter((word) => !/^-[HLPEXdsx]$/.test(word.value));
  const end = given.findIndex((word) => /^[-(!]/.test(word.value));
  const roots = end < 0 ? given : given.slice(0, end);
  const isWanted = (index: number): boolean =>
    /^-i?name$/.test(given[index - 1]?.value ?? "") &&
    !/^(?:!|-not)$/.test(given[index - 2]?.value ?? "") &&
    given[index + 1]?.value !== "-prune";
  const names = given.filter((_, index) => isWanted(index)).flatMap((word) => withHidden(word.value));
  const narrowed = given.some((word) => /^-(?:i?path|i?regex|empty|[amc](?:time|min)|newer|size)$/.test(word.value));
  return { roots: roots.length > 0 ? roots : [literal(".")], names: names.length > 0 ? names : [narrowed ? "_" : "*"] };
}

function listedBy(command: ShellCommand, budget: { steps: number }): string[] | undefined {
  const { name, args, input, folder } = command;
  if (--budget.steps < 0) return undefined;
  const under = (roots: readonly ShellWord[], names: readonly string[]): string[] | undefined =>
    roots.every(isKnown) && roots.length * names.length < 1_000
      ? roots.flatMap((root) => names.map((file) => absolute(absolute(folder, root.value), file)))
      : undefined;
  if (TOKENS.has(name)) return args.some((word) => name === "date" && word.value.includes("..")) ? undefined : ["_"];
  if (name === "which" || name === "command") return [`/usr/bin/${args.at(-1)?.value.replace(/[^\w-]/g, "")}`];
  if (name === "find") {
    const { roots, names } = findTargets(command);
    return args.some((word) => word.value === "-printf") ? undefined : under(roots, names);
  }
  if (name === "git") {
    if (args.some((word) => word.value === "--show-toplevel")) return [folder];
    return GIT_LISTS.has(args[0]?.value ?? "") ? ["_"] : undefined;
  }
  const split = splitArguments(args, VALUED);
  if (name === "ls") {
    const patterns = under(split.operands, [""])?.map((path, index) =>
      split.operands[index]?.glob ? path : `${path}/*`,
    );
    const listed = patterns?.length === 0 ? ["*"] : patterns;
    return hasOption(split, "-a", "-A") ? listed?.flatMap((path) => [path, path.replace(/\*$/, ".*")]) : listed;
  }
  const lists = name.startsWith("fd") || args.some((word) => /^-[a-zA-Z]*[lL]|^--files/.test(word.value));
  if (SEARCHERS.has(name) && lists) {
    const roots = split.operands.slice(valuesOf(split, "-e").length > 0 && !name.startsWith("fd") ? 0 : 1);
    return under(roots.length > 0 ? roots : [literal(".")], ["_"]);
  }
  const rewrites = name === "awk" && !/^\{ ?print \$\w+ ?\}$/.test(args.at(-1)?.value ?? "");
  const readsFiles = split.operands.length > (name.endsWith("grep") || name === "awk" ? 1 : 0);
  if (!FILTERS.has(name) || rewrites || readsFiles || !input) return undefined;
  return allListedBy(input.from, budget);
}

function allListedBy(commands: readonly ShellCommand[], budget: { steps: number }): string[] | undefined {
  const lists = commands.map((command) => listedBy(command, budget));
  return lists.length > 0 && lists.every((list) => list !== undefined) ? lists.flat() : undefined;
}

/**
 * Patterns that stand for a path with unknown pieces: the output of `find src` lies under `src`.
 * `undefined` means that it could be anywhere.
 */
export function standInsFor(word: ShellWord): string[] | undefined {
  const [before = "", ...after] = word.value.split(UNKNOWN);
  if (word.from.length === 0) {
    const inFolder = word.variables.length > 0 && /[^/]\/|^[^/]/.test(before);
    return inFolder ? [word.value.replaceAll(UNKNOWN, "*")] : undefined;
  }
  if (word.variables.length > 0 && before === "") return undefined;
  return allListedBy(word.from, { steps: MAX_STEPS })?.map((path) => before + path + after.join("_"));
}

/** Whether the unknown pieces of a word are no more than a date, a count or the like. */
export const holdsOnlyTokens = (word: ShellWord): boolean =>
  word.variables.length === 0 &&
  word.from.length > 0 &&
  word.from.every(({ name }) => name === "date" || name === "seq");
