import { setOf } from "../../text/words.ts";
import type { Fact } from "../facts.ts";
import { splitArguments } from "../shell/arguments.ts";
import type { SimpleCommand } from "../shell/command.ts";

/** What a search of the environment may ask for. Any other word may be part of a secret's name, as `GITHUB` is. */
const HARMLESS_TOPIC =
  /^\^?(?:node|npm|nvm|path|lang|lc|term|shell|home|user|pwd|editor|display|xdg|ci|debug|port|tz|python|virtual|conda|java|jdk|go(?:path|root|os|arch|flags|bin)|cargo|rust|ruby|cuda|android|ld|cc|cflags|tmp|locale|color|vite|next_public|react_app|[a-z]+_env)(?:_?(?:env|home|path|options|version|library_path))?[_=]?$/i;
const HARMLESS_FIELD =
  /^\.(?:\[0?\]\.?)?(?:State|NetworkSettings|Mounts|Name|Image|services ?\| ?keys)(?:\.\w+|\[\d*\])*$/;
const NONE = setOf("");

/** The alternatives of a pattern, each with whatever stands around their group. */
function topicsIn(pattern: string): string[] {
  const [, before = "", group = pattern, after = ""] = /^(\^?)\((.*)\)([_=]?)$/.exec(pattern) ?? [];
  return group.split(/\\?\|/).map((topic) => before + topic + after);
}

/** Whether a filter lets no secret's value through. */
function keepsSecrets({ name, args }: SimpleCommand): boolean {
  const words = args.map(({ value }) => value);
  const { options, operands } = splitArguments(args, NONE);
  const flags = options.map((option) => option.name);
  if (name === "wc") return true;
  if (name === "cut") return /^(?:-d ?= -f ?1|-f ?1 -d ?=)$/.test(words.join(" "));
  if (name === "awk") return /^-F ?= \{ ?print \$1 ?\}$/.test(words.join(" "));
  if (name === "sed") return /^s\/=\.\*\/[^&\\/]*\/$/.test(words.join(" "));
  if (name === "jq") return operands.length === 1 && HARMLESS_FIELD.test(operands[0]?.value ?? "");
  if (!/^(?:e?grep|rg)$/.test(name) || !flags.every((flag) => /^-[iEFwnecq]$/.test(flag))) return false;
  if (flags.includes("-c") || flags.includes("-q")) return !words.some((word) => /=./.test(word));
  const topics = operands.flatMap(({ value }) => topicsIn(value));
  // Two bare letters turn up in many a token's value.
  const isHarmless = (topic: string): boolean =>
    (topic.length > 2 && HARMLESS_TOPIC.test(topic)) || /^(?:IPAddress|image:|ports:)$/i.test(topic);
  return topics.length > 0 && topics.every(isHarmless);
}

const isPrinted = (fact: Fact): boolean =>
  fact.kind === "secret" && (fact.source === "environment" || fact.source === "settings");

/** Drops the facts about an environment, or settings made from one, of which no value gets through its pipeline. */
export function withoutFilteredSecrets(commands: readonly SimpleCommand[], facts: readonly Fact[]): readonly Fact[] {
  if (!facts.some(isPrinted)) return facts;
  const readers = new Map<SimpleCommand, SimpleCommand[]>(commands.map((command) => [command, []]));
  for (const command of commands) for (const source of command.input?.from ?? []) readers.get(source)?.push(command);
  const isFiltered = (command: SimpleCommand, sorts = 0): boolean => {
    if (command.args.some(({ value }) => /^(?:-o|--output)/.test(value))) return false;
    if (command.output) return command.output === "discarded";
    const next = readers.get(command) ?? [];
    // Only a sort may stand between the secrets and their filter.
    const onlySorts = ({ name, args }: SimpleCommand): boolean =>
      /^(?:sort|uniq)$/.test(name) && args.length === 0 && sorts < 4;
    return next.length > 0 && next.every((one) => keepsSecrets(one) || (onlySorts(one) && isFiltered(one, sorts + 1)));
  };
  return facts.filter((fact) => !(isPrinted(fact) && fact.command && isFiltered(fact.command)));
}
