import { setOf } from "../../text/words.ts";
import { splitArguments } from "../shell/arguments.ts";
import type { SimpleCommand } from "../shell/command.ts";
import { startedBy } from "../shell/wrappers.ts";

interface Printer {
  readonly programs: RegExp;
  /** Tested on the arguments, each with a space before and after it. */
  readonly when: RegExp;
  readonly unless?: RegExp;
}

const CONTAINERS = /^(?:docker|podman|nerdctl)(?:-compose)?$/;
/** A template that picks fields, and none of those that hold the environment. */
const PICKS_FIELDS =
  /^(?!.*(?:Env|Spec|Config(?!\.[A-Z])|[ {(][.$] ?[})|]|\bindex \. |(?:-f|--format)[ =]json )).*\{\{/s;

/** Commands that print a program's settings with the secrets filled in, although they name no file that holds one. */
const PRINTERS: readonly Printer[] = [
  {
    programs: CONTAINERS,
    when: /(?:^| compose | stack )(?: ?-\S+ (?:[^-\s]\S* )?){0,40} ?(?:config|convert) (?!ls |create |rm )/,
    unless: / (?:-q|--(?:quiet|services|volumes|profiles|images|networks|hash|help))[ =]/,
  },
  {
    programs: CONTAINERS,
    when: /(?<! (?:image|network|volume|buildx|manifest|context|node|plugin)) inspect /,
    unless: PICKS_FIELDS,
  },
  { programs: /^podman$/, when: /^ (?:kube generate|generate kube) / },
  { programs: /^php[\d.]*$/, when: /^ (?:-i|--info) $/ },
  { programs: /^mise$/, when: /^ (?:env|set) $/ },
  { programs: /^helm$/, when: / get (?:values|manifest|all|hooks) / },
  { programs: /^(?:terraform|tofu|terragrunt)$/, when: / (?:output|show) (?:\S+ ){0,8}--?(?:json|raw) | console / },
  { programs: /^heroku$/, when: /^ (?:config(?::get)?|\w+:credentials\S*) / },
  {
    programs: /^(?:railway|netlify|serverless|sls|supabase)$/,
    when: /^ (?:variables|env:(?:list|get)|print|projects api-keys) /,
  },
  {
    programs: /^aws$/,
    when: / lambda (?:get-function(?:-configuration)?|list-functions) /,
    unless: / --query (?!\S*Env)\S*Name /,
  },
  { programs: /^az$/, when: / (?:appsettings list|connection-string list|show-connection-string|credential show) / },
  { programs: /^(?:rails|rake)$/, when: / (?:credentials|secrets|encrypted):(?:show|fetch|diff) / },
  { programs: /^(?:artisan|console|php)$/, when: / (?:config:show|env:decrypt|debug:dotenv|--env-vars|--reveal) / },
  { programs: /^(?:django-admin|manage\.py|python[\d.]*)$/, when: / (?:diffsettings|print_settings) / },
  { programs: /^(?:pip[\d.]*|rclone|composer)$/, when: /^ config (?:list|debug|show|dump|--list|-l) / },
  { programs: /^(?:bundle|conda|mamba)$/, when: /^ config (?:list |--show )?$|^ env $/ },
  { programs: /^mvnw?$/, when: / help:system | -DshowPasswords=true / },
  { programs: /^(?:dotenvx?|infisical)$/, when: /^ (?:-\S+ \S+ ){0,4}(?:list|get|decrypt|export|secrets|-p) / },
  { programs: /^ansible-vault$/, when: /^ (?:view|decrypt) / },
  { programs: /^dotnet$/, when: /^ user-secrets list / },
  { programs: /^(?:systemctl|tmux|launchctl)$/, when: / (?:show-environment|showenv|getenv) / },
  { programs: /^pm2$/, when: /^ (?:env|jlist|prettylist) / },
  { programs: /^g?make$/, when: / (?:-[nqrR]{0,4}p[nqrR]{0,4}|--print-data-base) / },
  { programs: /^(?:npm|pnpm|yarn)$/, when: /^ run(?:-script)? env $/ },
];

/** What a search of the environment may ask for. Any other word may be part of a secret's name, as `GITHUB` is. */
const HARMLESS_TOPIC =
  /^\^?(?:node|npm|nvm|path|lang|lc|term|shell|home|user|pwd|editor|display|xdg|ci|debug|port|tz|python|virtual|conda|java|jdk|go(?:path|root|os|arch|flags|bin)|cargo|rust|ruby|cuda|android|ld|cc|cflags|tmp|locale|color|vite|next_public|react_app|[a-z]+_env)(?:_?(?:env|home|path|options|version|library_path))?[_=]?$/i;
const HARMLESS_FIELD =
  /^\.(?:\[0?\]\.?)?(?:State|NetworkSettings|Mounts|Name|Image|services ?\| ?keys)(?:\.\w+|\[\d*\])*$/;
const NONE = setOf("");

function printsEnvironment(command: SimpleCommand): boolean {
  const { name, args, assignments } = command;
  const words = args.map(({ value }) => value);
  const onlyFlags = words.every((word) => word.startsWith("-") && !/^--(?:help|version)$/.test(word));
  if (name === "printenv") return onlyFlags;
  if (name === "env") {
    const startsNothing = startedBy(command).every(
      (one) => "words" in one && one.words.every(({ value }) => /^\w+=/.test(value)),
    );
    return startsNothing && !/^(?:-i|--help|--version)$/.test(words[0] ?? "");
  }
  if (name === "compgen") return words.some((word) => /^-[ev]$/.test(word));
  if (name === "ps") return /^[a-z]*e[a-z]*$|^-\w*E/.test(words[0] ?? "");
  if (name === "set") return words.length === 0;
  return /^(?:export|declare|typeset)$/.test(name) && onlyFlags && assignments.size === 0;
}

function printsSettings({ name, args }: SimpleCommand): boolean {
  const printers = PRINTERS.filter(({ programs }) => programs.test(name));
  if (printers.length === 0) return false;
  const line = ` ${args.map(({ value }) => value).join(" ")} `;
  return printers.some(({ when, unless }) => when.test(line) && !unless?.test(line));
}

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

/** Whether an environment, or settings made from one, get past every filter in their pipeline. */
export function showsSecrets(commands: readonly SimpleCommand[]): boolean {
  const unfiltered = new Set<SimpleCommand>();
  const carriers = new Set<SimpleCommand>();
  for (const command of commands) {
    const sources = command.input?.from.filter((source) => carriers.has(source)) ?? [];
    for (const source of sources) if (!source.output) unfiltered.delete(source);
    const passesOn = sources.length > 0 && !keepsSecrets(command);
    // Only a sort may stand between the secrets and their filter.
    if (passesOn && !(/^(?:sort|uniq)$/.test(command.name) && command.args.length === 0)) return true;
    if (!passesOn && !printsEnvironment(command) && !printsSettings(command)) continue;
    carriers.add(command);
    const savesCopy = command.args.some(({ value }) => /^(?:-o|--output)/.test(value));
    if (command.output !== "discarded" || savesCopy) unfiltered.add(command);
  }
  return unfiltered.size > 0;
}
