import { namesSecret } from "../../knowledge/secret-names.ts";
import { setOf, wordPattern } from "../../text/words.ts";
import { signsInToDatabase } from "../programs/databases.ts";
import { comesFromElsewhere } from "../programs/packages.ts";
import type { Analyser } from "../programs/spec.ts";
import { isKnown, type ShellWord, type SimpleCommand } from "../shell/command.ts";
import { NAMES_PROGRAM } from "../shell/expand.ts";
import { absolute, type ShellContext } from "./context.ts";
import { NAMES_PORT } from "./recorder.ts";
import { isTemporary } from "./routine-paths.ts";
import { MOVES_TOOLCHAIN, printsToolchain } from "./toolchains.ts";

/** Pairs of a pattern for variables' names and one for their values. */
type Assignments = readonly (readonly [name: RegExp, value: RegExp])[];

/** These load code into other programs, in a way that cannot be followed. */
const LOADERS: Assignments = [
  [wordPattern("LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV ZDOTDIR PROMPT_COMMAND PYTHONSTARTUP"), /\S/],
  [wordPattern("PERL5DB PERL5OPT CLAUDE_CODE_SHELL_PREFIX npm_config_script_shell", "i"), /\S/],
  [wordPattern("GIT_EXEC_PATH GIT_CONFIG_KEY_* GIT_CONFIG_PARAMETERS", "i"), /\S/],
  [/^PS4$/, /[`\\\0]|\$[([]/],
  [/^NODE_OPTIONS$/, /data:/],
];
/** These name a file or a package to load, as the same option on the program's own command line could. */
const PRELOADERS: Assignments = [
  [/^NODE_OPTIONS$/, /(?:^|\s)(?:-r|--require|--import|--(?:experimental-)?loader)\b/],
  [/^(?:JAVA_TOOL_OPTIONS|RUBYOPT)$/, /-javaagent|(?:^|\s)-r/],
  [/^GIT_EXTERNAL_DIFF$/, /\S/],
];
/** These change where `cd` leads and how words are split, so the rest of the line may not mean what it seems to. */
const SHELL_SETTINGS: Assignments = [
  [/^CDPATH$/, /^/],
  [/^IFS$/, /[^\s,:;|]/],
];
/** Arithmetic evaluates an array index, substitutions and all. */
const RUNS_IN_ARITHMETIC = /\w\[(?:\$\(|`)/;

const SEARCH_PATHS = setOf("PATH LD_LIBRARY_PATH DYLD_LIBRARY_PATH");
const NAMES_REGISTRY = wordPattern("*_config_registry yarn_*registry* pip_*index* uv_*index* *_find_links", "i");
const HOLDS_COMMAND = setOf(`GIT_SSH_COMMAND GIT_SSH GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_PAGER GIT_EXTERNAL_DIFF
  GIT_ASKPASS GIT_PROXY_COMMAND SSH_ASKPASS EDITOR VISUAL PAGER GH_PAGER AWS_PAGER MANPAGER BROWSER LESSOPEN`);
const NAMES_SERVER = wordPattern("http_proxy https_proxy all_proxy goproxy gh_host docker_host", "i");
const USUAL_SERVER = /^(?:$|unix:|direct$|off$|https:\/\/proxy\.golang\.org(?:,direct)?$)/;
const CHOOSES_ACCOUNT = wordPattern("AWS* AZURE* CLOUDSDK* KUBE* HELM* FLY* HEROKU* DIGITALOCEAN*");
/** Any other exported variable might point a known program at settings or code of the project's. */
const HARMLESS_EXPORT = wordPattern(`CI TZ LANG LC_* TERM NO_COLOR FORCE_COLOR GIT_AUTHOR_* GIT_COMMITTER_* IFS HUSKY
  GIT_TERMINAL_PROMPT GH_REPO GH_PROMPT_DISABLED AWS_PROFILE AWS_REGION AWS_DEFAULT_REGION DOCKER_BUILDKIT
  COMPOSE_PROJECT_NAME`);
/** An assignment changes these for other programs without `export`, since the user's shell may export them already. */
const OFTEN_EXPORTED = wordPattern(`PATH HOME SHELL TMPDIR KUBECONFIG XDG_* GIT_* GH_* SSH_* LD_* DYLD_* AWS_*
  CLOUDSDK_* AZURE_* DOCKER_* NODE_* PYTHON*`);
const BUILD_TOOL = /(?:python|pypy|pip|npm|yarn|bun|cc|\+\+|clang|make|cargo|cross)[\w.-]{0,60}/.source;
const BUILD_PROGRAM = new RegExp(`^$|^(?:s?ccache |uv (?:run )?|poetry run |zig )?\\S*${BUILD_TOOL}(?: -\\S+)*$`);
/** These print nothing of their arguments. */
const SHOWS_NOTHING = setOf("[ test : export local declare readonly");

/** Whether a familiar name could now start something else: a download, or what anyone left in a temporary folder. */
function shadowsPrograms(list: ShellWord, folder: string, context: ShellContext): boolean {
  const withDownloads = new Set(Array.from(context.downloads, (file) => file.slice(0, file.lastIndexOf("/"))));
  return list.value.split(":").some((entry) => {
    const path = absolute(folder, entry);
    return withDownloads.has(path) || (isTemporary(path, context) && !context.files.kind(`${path}/activate`));
  });
}

const isListed = (table: Assignments, name: string, value: string): boolean =>
  table.some(([names, values]) => names.test(name) && values.test(value));

/** Whether setting this variable in any way, as by `read` or `for`, changes what other programs load. */
export const affectsOtherPrograms = (name: string): boolean =>
  OFTEN_EXPORTED.test(name) && !HARMLESS_EXPORT.test(name) && !NAMES_PROGRAM.has(name);

/** Whether a variable with this value makes other programs load code. */
export const loadsCode = (name: string, value: string): boolean => isListed([...LOADERS, ...PRELOADERS], name, value);

/** Whether giving a program this variable cannot make it load the project's settings or code. */
function isHarmless(name: string, value: string): boolean {
  const mayNameFile =
    OFTEN_EXPORTED.test(name) || /(?:CONF|CONFIG|PATH|HOME|FILE|DIR|RC|ENV)$(?<!NO_CONFIG)/i.test(name);
  const isSwitch = /^(?:[01]|true|false)$/.test(value) && !mayNameFile;
  return isSwitch || HARMLESS_EXPORT.test(name) || HOLDS_COMMAND.has(name);
}

function hidesCode(name: string, word: ShellWord, command: SimpleCommand, context: ShellContext): boolean {
  if (SEARCH_PATHS.has(name) && shadowsPrograms(word, command.folder, context)) return true;
  // A script would run it, with arguments of its own, where it seems to run a compiler.
  if (NAMES_PROGRAM.has(name) && command.name !== "" && isKnown(word) && !BUILD_PROGRAM.test(word.value)) return true;
  if (command.name !== "read" && isListed(SHELL_SETTINGS, name, word.value)) return true;
  return isListed(LOADERS, name, word.value) || RUNS_IN_ARITHMETIC.test(word.value);
}

/** Records what the variables do that a command is given, and the secrets in those that it reads. */
export function recordVariables(command: SimpleCommand, analyser: Analyser): void {
  const { recorder } = analyser;
  for (const [name, word] of command.assignments) {
    const isExported = command.name !== "" && command.name !== "local";
    if (isExported && !isHarmless(name, word.value)) recorder.add("project-code");
    if (hidesCode(name, word, command, recorder.context)) recorder.add("unreadable-code");
    if (NAMES_REGISTRY.test(name) && comesFromElsewhere(word)) recorder.add("unknown-package");
    if (MOVES_TOOLCHAIN.has(name.toUpperCase()) && !word.from.some(printsToolchain)) recorder.toolchainMoved = true;
    if (NAMES_PORT.test(name) && word.value.includes("@")) recorder.add("unknown-target");
    if (CHOOSES_ACCOUNT.test(name)) recorder.accountChoices.push(`${name}=${word.value}`);
    if (HOLDS_COMMAND.has(name)) analyser.shell(word, command.folder);
    if (NAMES_SERVER.test(name) && !USUAL_SERVER.test(word.value)) recorder.host(word, { kind: "send" });
    if (name === "GIT_DIR" || name === "GIT_WORK_TREE") recorder.file("write", word, command.folder);
    if (name === "GH_REPO") recorder.send("name", word.value);
  }
  if (SHOWS_NOTHING.has(command.name)) return;
  const shown = command.args.filter((_, index) => !signsInToDatabase(command, index));
  const read = [...shown, ...(command.input ? [command.input] : [])].flatMap(({ variables }) => variables);
  for (const name of new Set(read.filter(namesSecret))) recorder.add({ kind: "secret", source: "variable", name });
}
