import { namesSecret } from "../../knowledge/secret-names.ts";
import { setOf } from "../../text/words.ts";
import { comesFromElsewhere } from "../programs/packages.ts";
import type { Analyser } from "../programs/spec.ts";
import { isKnown, type ShellWord, type SimpleCommand, UNKNOWN } from "../shell/command.ts";
import { NAMES_PROGRAM } from "../shell/expand.ts";
import { absolute, type ShellContext } from "./context.ts";
import { isTemporary } from "./routine-paths.ts";
import { MOVES_TOOLCHAIN, printsToolchain } from "./toolchains.ts";

/** Variables that load code into other programs, with the values that do. */
const LOADERS: readonly (readonly [name: RegExp, value: RegExp])[] = [
  [/^(?:LD_PRELOAD|LD_AUDIT|DYLD_INSERT_LIBRARIES|BASH_ENV|ZDOTDIR|PROMPT_COMMAND|PYTHONSTARTUP|PERL5DB)$/, /\S/],
  [/^PS4$/, /[`\\\0]|\$[([]/],
  [/^(?:CLAUDE_CODE_SHELL_PREFIX|GIT_EXEC_PATH|GIT_CONFIG_(?:KEY_\d+|PARAMETERS)|npm_config_script_shell)$/i, /\S/],
  [/^NODE_OPTIONS$/, /data:/],
  [/^PERL5OPT$/, /\S/],
];
/** These name a file or a package, as the same option on the program's own command line could. */
const PRELOADERS: typeof LOADERS = [
  [/^NODE_OPTIONS$/, /(?:^|\s)(?:-r|--require|--import|--(?:experimental-)?loader)\b/],
  [/^(?:JAVA_TOOL_OPTIONS|RUBYOPT)$/, /-javaagent|(?:^|\s)-r/],
  [/^GIT_EXTERNAL_DIFF$/, /\S/],
];
const SEARCH_PATHS = setOf("PATH LD_LIBRARY_PATH DYLD_LIBRARY_PATH");
const NAMES_REGISTRY =
  /^(?:(?:npm|bun)_config_registry|yarn_(?:npm_)?registry(?:_server)?|(?:pip|uv)_(?:(?:extra_|default_)?index(?:_url)?|find_links))$/i;
const HOLDS_COMMAND =
  setOf(`GIT_SSH_COMMAND GIT_SSH GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_PAGER GIT_EXTERNAL_DIFF GIT_ASKPASS
  GIT_PROXY_COMMAND SSH_ASKPASS EDITOR VISUAL PAGER GH_PAGER AWS_PAGER MANPAGER BROWSER LESSOPEN`);
const REROUTES = /^(?:(?:https?|all)_proxy|goproxy|gh_host|docker_host)$/i;
const DATABASE_CLIENT = /^(?:psql|pgcli|pg_dump|pg_restore|pg_isready|mongosh|mysql|mysqldump|mariadb|redis-cli)$/;
/** Any other exported variable might point a known program at settings or code of the project's. */
const HARMLESS_EXPORT =
  /^(?:CI|TZ|LANG|LC_\w+|TERM|(?:NO|FORCE)_COLOR|GIT_(?:AUTHOR|COMMITTER)_\w+|GIT_TERMINAL_PROMPT|GH_(?:REPO|PROMPT_DISABLED)|AWS_(?:PROFILE|(?:DEFAULT_)?REGION)|DOCKER_BUILDKIT|COMPOSE_PROJECT_NAME|HUSKY|IFS)$/;
/** An assignment changes these for other programs without `export`, since the user's shell may export them already. */
const OFTEN_EXPORTED =
  /^(?:PATH|HOME|SHELL|TMPDIR|KUBECONFIG|(?:XDG|GIT|GH|SSH|LD|DYLD|AWS|CLOUDSDK|AZURE|DOCKER|NODE)_\w+|PYTHON\w+)$/;
const CHOOSES_ACCOUNT = /^(?:AWS|AZURE|CLOUDSDK|KUBE|HELM|FLY|HEROKU|DIGITALOCEAN)/;
const BUILD_PROGRAM =
  /^$|^(?:s?ccache |uv (?:run )?|poetry run |zig )?\S*(?:python|pypy|pip|npm|yarn|bun|cc|\+\+|clang|make|cargo|cross)[\w.-]*(?: -\S+)*$/;
const ONLY_TESTS = setOf("[ test : export local declare readonly");

/** Whether a familiar name could now start something else: a download, or what anyone left in a temporary folder. */
function shadowsPrograms(list: ShellWord, folder: string, context: ShellContext): boolean {
  const withDownloads = new Set(Array.from(context.downloads, (file) => file.slice(0, file.lastIndexOf("/"))));
  return list.value.split(":").some((entry) => {
    const path = absolute(folder, entry);
    return withDownloads.has(path) || (isTemporary(path, context) && !context.files.kind(`${path}/activate`));
  });
}

const isListed = (table: typeof LOADERS, name: string, value: string): boolean =>
  table.some(([names, values]) => names.test(name) && values.test(value));

/** Whether setting this variable in any way, as by `read` or `for`, changes what other programs load. */
export const affectsOtherPrograms = (name: string): boolean => OFTEN_EXPORTED.test(name) && !HARMLESS_EXPORT.test(name);

const isHarmless = (name: string): boolean => HARMLESS_EXPORT.test(name) || HOLDS_COMMAND.has(name);

/** Whether a variable with this value makes other programs load code. */
export const loadsCode = (name: string, value: string): boolean => isListed([...LOADERS, ...PRELOADERS], name, value);

/** A database's own client shows nothing of the address or the password that it is given. */
function signsInToDatabase(word: ShellWord, index: number, { name, args }: SimpleCommand): boolean {
  if (!DATABASE_CLIENT.test(name)) return false;
  const before = args[index - 1]?.value;
  const isAddress = word === args[0] || /^(?:-d|-u|--dbname|--uri)$/.test(before ?? "");
  if (word.value === UNKNOWN && isAddress) return word.variables.every((variable) => /_ur[il]$/i.test(variable));
  return /^(?:-p|--password=)\0$/.test(word.value)
    ? /^m[ay]/.test(name) && !/^-[eBN]*e$/.test(before ?? "")
    : name === "redis-cli" && before === "-a";
}

/** Records what the variables do that a command is given, and the secrets in those that it reads. */
export function recordVariables(command: SimpleCommand, analyser: Analyser): void {
  const { recorder } = analyser;
  for (const [name, word] of command.assignments) {
    const isSwitch =
      /^(?:[01]|true|false)$/.test(word.value) &&
      !OFTEN_EXPORTED.test(name) &&
      !/(?:CONF|CONFIG|PATH|HOME|FILE|DIR|RC|ENV)$(?<!NO_CONFIG)/i.test(name);
    if (!/^(?:|local)$/.test(command.name) && !isHarmless(name) && !isSwitch) recorder.add("project-code");
    if (isListed(LOADERS, name, word.value)) recorder.add("unreadable-code");
    if (SEARCH_PATHS.has(name) && shadowsPrograms(word, command.folder, recorder.context))
      recorder.add("unreadable-code");
    if (NAMES_REGISTRY.test(name) && comesFromElsewhere(word)) recorder.add("unknown-package");
    if (MOVES_TOOLCHAIN.has(name.toUpperCase()) && !word.from.some(printsToolchain)) recorder.toolchainMoved = true;
    // A script would run it, with arguments of its own, where it seems to run a compiler.
    if (NAMES_PROGRAM.has(name) && command.name !== "" && isKnown(word) && !BUILD_PROGRAM.test(word.value))
      recorder.add("unreadable-code");
    if (CHOOSES_ACCOUNT.test(name)) recorder.accountChoices.push(`${name}=${word.value}`);
    if (HOLDS_COMMAND.has(name)) analyser.shell(word, command.folder);
    if (REROUTES.test(name) && !/^(?:$|unix:|direct$|off$|https:\/\/proxy\.golang\.org(?:,direct)?$)/.test(word.value))
      recorder.host(word, { kind: "send" });
    if (name === "GIT_DIR" || name === "GIT_WORK_TREE") recorder.file("write", word, command.folder);
    if (name === "GH_REPO") recorder.send("name", word.value);
    // Arithmetic evaluates an array index, substitutions and all.
    if (/\w\[(?:\$\(|`)/.test(word.value)) recorder.add("unreadable-code");
    // These change how the words after them are split and where `cd` leads.
    if ((name === "CDPATH" || (name === "IFS" && /[^\s,:;|]/.test(word.value))) && command.name !== "read") {
      recorder.add("unreadable-code");
    }
  }
  if (ONLY_TESTS.has(command.name)) return;
  const words: ShellWord[] = [...command.args, ...(command.input ? [command.input] : [])];
  const read = words
    .filter((word, index) => word === command.input || !signsInToDatabase(word, index, command))
    .flatMap((word) => word.variables);
  for (const name of new Set(read.filter(namesSecret))) recorder.add({ kind: "secret", source: "variable", name });
}
