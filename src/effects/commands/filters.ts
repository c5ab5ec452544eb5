// What the filters of a pipeline let through of lines in the form `NAME=value`.

import { setOf } from "../../text/words.ts";
import { splitArguments } from "../shell/arguments.ts";
import { isKnown, type SimpleCommand, valuesOf } from "../shell/command.ts";
import { TextSearch } from "./text-search.ts";

/** What a search of the environment may ask for. Any other word may be part of a secret's name, as `GITHUB` is. */
const HARMLESS_TOPICS = setOf(`node npm nvm path lang lc term shell home user pwd editor display xdg ci debug port tz
  python virtual conda java jdk gopath goroot goos goarch goflags gobin cargo rust ruby cuda android ld cc cflags tmp
  locale color vite next_public react_app aws_profile aws_region aws_default_region [a-z]+_env`);
const HARMLESS_TOPIC = new RegExp(
  `^\\^?(?:${[...HARMLESS_TOPICS].join("|")})(?:_?(?:env|home|path|options|version|library_path))?[_=]?$`,
  "i",
);
/** A `jq` filter that picks, from what `docker inspect` prints, a field without the environment. */
const HARMLESS_FIELD =
  /^\.(?:\[0?\]\.?)?(?:State|NetworkSettings|Mounts|Name|Image|services ?\| ?keys)(?:\.\w+|\[\d*\])*$/;
/** A pattern that can match only a variable's name. One for part of a value would tell whether a guess was right. */
const ONLY_NAME =
  /^(?:\.|\^?(?:#|\$|\\s\*|\[\[:space:\]\]\*|export )*(?:[A-Z_]|[A-Z]\d|[a-z]{3}[a-z_]*(?![a-z_])|\[[A-Za-z\d_-]{3,}\][*+]?|\.\*)*(?:=(?:\.[+*]?|\$)?)?)$/;
/** A pattern for `grep -o` that stops at the `=`. */
const PRINTS_NAMES = /^\^(?:\[(?:[A-Za-z\d_-]+|\^#?=#?)\]|\\w|\w)(?:\\?[*+]|\[[A-Za-z\d_-]+\]|\w)*=?$/;
/** A substitution or a deletion, perhaps after an address. Neither prints, runs or saves anything. */
const SED_EDIT =
  /\s*(?:\/(?<address>(?:\\.|[^\\/\n])+)\/ ?)?(?:d|s(?<mark>[/|#,@])(?<pattern>(?:\\.|(?!\k<mark>)[^\\\n])*)\k<mark>(?:\\.|(?!\k<mark>)[^\\\n])*\k<mark>[gI]*) *(?:[;\n]|$)/gy;
const CUTS_VALUE_OFF = /^s([/#|])=\.[*+]\$?\1[^&\\/#|\n]*\1[pg]?$/;
const NAME_WITH_WILDCARDS = /^\^?(?:[A-Z_]|\[A-Z(?:0-9)?_(?:0-9)?\][*+]?)+=?$/;
const LONGEST_SCRIPT = 2_000;
const VALUED = "-d -f -F -n -e --delimiter --fields";

/** The alternatives of a pattern, each with whatever stands around their group. */
function topicsIn(pattern: string): string[] {
  const [, before = "", group = pattern, after = ""] = /^(\^?)\((.*)\)(_?|=\.?[+*]?)$/.exec(pattern) ?? [];
  return group.split(/\\?\|/).map((topic) => before + topic + after);
}

const hasOnly = ({ options }: TextSearch, flags: RegExp): boolean => options.every(({ name }) => flags.test(name));

const asksOnlyNames = ({ patterns }: TextSearch): boolean =>
  patterns.flatMap(topicsIn).every((topic) => topic.length < 200 && ONLY_NAME.test(topic));

/** Whether all that it prints is some of the lines that it reads, unchanged. */
export function passesLines(command: SimpleCommand): boolean {
  const search = TextSearch.of(command);
  if (search) return hasOnly(search, /^-[iEFwvehs]$/) && asksOnlyNames(search);
  return (
    /^(?:cat|sort|uniq|head|tail)$/.test(command.name) &&
    command.args.every(({ value }) => !/^-(?![nur]?\d*$)/.test(value))
  );
}

/** Whether it prints no value, whatever lines it reads. */
export function hidesValues(command: SimpleCommand): boolean {
  const { name, args } = command;
  const { options, operands } = splitArguments(args, name === "sed" ? "-e" : VALUED);
  const given = options
    .map((option) => option.name + option.value.value)
    .sort()
    .join(" ");
  const script = operands[0]?.value ?? "";
  const search = TextSearch.of(command);
  if (!args.every(isKnown)) return false;
  if (name === "wc") return true;
  if (name === "cut") return /^(?:-d= -f1(?: -s)?|--delimiter= --fields1)$/.test(given);
  if (name === "awk")
    return given === "-F=" && /^(?:(?:!?\/[^/=]*=?\/|NF(?: ?> ?1)?) ?)?\{ ?print \$1(?:,? ?"[^"]*")? ?\}$/.test(script);
  if (name === "sed") {
    // With `-e`, every operand is a file.
    const scripts = options.filter((one) => one.name === "-e").map(({ value }) => value.value);
    const isPlain = options.every((one) => /^-[Enre]$/.test(one.name));
    return isPlain && CUTS_VALUE_OFF.test(scripts.length > 0 ? scripts.join("\n") : script);
  }
  if (name === "jq") return operands.length === 1 && HARMLESS_FIELD.test(script);
  if (!search || !hasOnly(search, /^-[iEFPwnecqlLosxvh]$|^--(?:quiet|count)$/)) return false;
  if (!search.printsLines) return asksOnlyNames(search);
  return search.has("-o") && search.patterns.every((pattern) => PRINTS_NAMES.test(pattern));
}

/** Whether it keeps only the file's name of what a search of folders prints. */
export const keepsFileNames = ({ name, args }: SimpleCommand): boolean =>
  /^(?:cut -d ?: -f ?1|awk -F ?: \{ ?print \$1 ?\})$/.test([name, ...valuesOf(args)].join(" "));

/** Whether a search prints only names. Wildcards alone, or in either letter case, would match a value too. */
export const printsOnlyNames = (search: TextSearch): boolean =>
  search.has("-o --only-matching") &&
  hasOnly(search, /^-[rRohHnEPwseIg]$|^--(?:only-matching|hidden|no-|(?:in|ex)clude)/) &&
  search.patterns.every((pattern) => NAME_WITH_WILDCARDS.test(pattern) && /^\^|[A-Z]{2}_|_[A-Z]{2}/.test(pattern));

/** What a plain `sed -i` changes: the patterns of the lines, and the ending of the backup that it leaves. */
export function inPlaceEditOf({ name, args }: SimpleCommand): { patterns: string[]; backup: string } | undefined {
  const words = valuesOf(args).filter(Boolean);
  const flags = words.filter((word) => word.startsWith("-"));
  const [backup] = flags.flatMap((flag) => /^(?:-[Er]*i|--in-place=?)([\w.~]*)$/.exec(flag)?.[1] ?? []);
  const isPlain = flags.filter((flag) => !/^-[Ere]+$/.test(flag)).length === 1 && args.every(isKnown);
  if (!/^g?sed$/.test(name) || !isPlain || backup === undefined) return undefined;
  const given = words.filter((_, index) => /^-[Er]*e$/.test(words[index - 1] ?? ""));
  const script = (given.length > 0 ? given : words.filter((word) => !flags.includes(word)).slice(0, 1)).join("\n");
  const edits = script.length < LONGEST_SCRIPT ? [...script.matchAll(SED_EDIT)] : [];
  if (edits.length === 0 || edits.map(([edit]) => edit).join("") !== script) return undefined;
  return { patterns: edits.map(({ groups }) => groups?.address ?? groups?.pattern ?? ""), backup };
}

/** Whether it picks, out of an environment, only harmless variables. A proxy's is one only if its password is masked. */
export function picksHarmlessLines(command: SimpleCommand, isMasked = false): boolean {
  const search = TextSearch.of(command);
  const topics = search && hasOnly(search, /^-[iEFwne]$/) ? search.patterns.flatMap(topicsIn) : [];
  // Two bare letters turn up in many a token's value.
  const isHarmless = (topic: string): boolean =>
    (topic.length > 2 && HARMLESS_TOPIC.test(topic)) ||
    (isMasked && /^\^?\w*proxy=?$/i.test(topic)) ||
    /^(?:IPAddress|image:|ports:)$/i.test(topic);
  return topics.length > 0 && topics.every(isHarmless);
}
