import { namesSecret } from "../../knowledge/secret-names.ts";
import { setOf } from "../../text/words.ts";
import { comesFromElsewhere } from "../programs/packages.ts";
import { type ShellWord, type SimpleCommand, UNKNOWN } from "../shell/command.ts";
import type { Findings } from "./findings.ts";
import { isTemporary } from "./places.ts";
import { absolute, type ShellSetting } from "./setting.ts";
import { MOVES_TOOLCHAIN, printsToolchain } from "./toolchains.ts";
import type { JudgeLine } from "./usage.ts";

const LOADS_CODE = setOf(`LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV ZDOTDIR PROMPT_COMMAND GIT_EXEC_PATH PS4
  PERL5OPT PERL5DB npm_config_script_shell NPM_CONFIG_SCRIPT_SHELL`);
const SEARCH_PATHS = setOf("PATH LD_LIBRARY_PATH DYLD_LIBRARY_PATH");
const NAMES_REGISTRY =
  /^(?:(?:npm|bun)_config_registry|yarn_(?:npm_)?registry(?:_server)?|(?:pip|uv)_(?:(?:extra_|default_)?index(?:_url)?|find_links))$/i;
const HOLDS_COMMAND =
  setOf(`GIT_SSH_COMMAND GIT_SSH GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_PAGER GIT_EXTERNAL_DIFF GIT_ASKPASS
  GIT_PROXY_COMMAND SSH_ASKPASS EDITOR VISUAL PAGER MANPAGER BROWSER LESSOPEN`);
const REROUTES = /^(?:(?:https?|all)_proxy|goproxy|gh_host|docker_host)$/i;
const DATABASE_CLIENT = /^(?:psql|pgcli|pg_dump|mongosh)$/;
const ONLY_TESTS = setOf("[ test : export local declare readonly");

/** Whether a familiar name could now start something else: a download, or what anyone left in a temporary folder. */
function shadowsPrograms(list: ShellWord, folder: string, setting: ShellSetting): boolean {
  const withDownloads = new Set(Array.from(setting.downloads, (file) => file.slice(0, file.lastIndexOf("/"))));
  return list.value.split(":").some((entry) => {
    const path = absolute(folder, entry);
    return withDownloads.has(path) || (isTemporary(path, setting) && !setting.files.kind(`${path}/activate`));
  });
}

/** Judges the variables that a command is given, and those that it reads. */
export function judgeVariables(command: SimpleCommand, findings: Findings, judgeLine: JudgeLine): void {
  for (const [name, word] of command.assignments) {
    if (LOADS_CODE.has(name) || /^GIT_CONFIG_(?:KEY|PARAMETERS)/.test(name)) findings.mark("hidden-code");
    if (name === "NODE_OPTIONS" && word.value.includes("data:")) findings.mark("hidden-code");
    if (SEARCH_PATHS.has(name) && shadowsPrograms(word, command.folder, findings.setting)) findings.mark("hidden-code");
    if (NAMES_REGISTRY.test(name) && comesFromElsewhere(word)) findings.mark("hidden-code");
    if (MOVES_TOOLCHAIN.has(name.toUpperCase()) && !word.from.some(printsToolchain)) findings.toolchainMoved = true;
    if (HOLDS_COMMAND.has(name)) judgeLine(word, command.folder);
    if (REROUTES.test(name) && !/^(?:$|unix:|direct$|off$|https:\/\/proxy\.golang\.org(?:,direct)?$)/.test(word.value))
      findings.host(word);
    if (name === "GIT_DIR" || name === "GIT_WORK_TREE") findings.file("write", word, command.folder);
    if (name === "GH_REPO") findings.send("name", word);
    // Arithmetic evaluates an array index, substitutions and all.
    if (/\w\[(?:\$\(|`)/.test(word.value)) findings.mark("hidden-code");
    // These change how the words after them are split and where `cd` leads.
    if ((name === "CDPATH" || (name === "IFS" && /[^\s,:;|]/.test(word.value))) && command.name !== "read") {
      findings.mark("hidden-code");
    }
  }
  if (ONLY_TESTS.has(command.name)) return;
  const words: ShellWord[] = [...command.args, ...(command.input ? [command.input] : [])];
  // A database's own client shows nothing of the address that it is given.
  const connects = (word: ShellWord): boolean =>
    DATABASE_CLIENT.test(command.name) &&
    word.value === UNKNOWN &&
    word.variables.every((name) => /_ur[il]$/i.test(name));
  if (words.some((word) => word.variables.some(namesSecret) && !(word === command.args[0] && connects(word))))
    findings.mark("credentials");
}
