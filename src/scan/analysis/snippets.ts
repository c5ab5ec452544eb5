// Documents show a great many commands and much code, nearly all of it ordinary. Analysing it all would double the time
// of a scan, so these tests pass over what no rule could object to. Scripts and hooks are always analysed.
import { BYPASS_FLAG } from "../../effects/programs/agents.ts";
import { isKnownProgram } from "../../effects/programs/index.ts";
import { programName } from "../../effects/shell/command.ts";
import { PERSISTENCE_MENTIONS } from "../../knowledge/runs-later.ts";
import { setOf } from "../../text/words.ts";
import { credentialsIn } from "./leaks.ts";

/** No rule objects to these, unless they are given an unusual path, an address, a bypass flag or code of their own. */
const EVERYDAY = setOf(`git gh npm npx pnpm yarn bun pip pip3 uv uvx poetry conda cargo go make cmake mvn gradle dotnet
  docker kubectl helm terraform aws az gcloud brew apt apt-get node deno python python3 ruby php bundle gem composer
  cd ls cat echo grep rg head tail wc sort uniq cut sed awk jq yq find tree diff mkdir touch cp mv rm tar date du tee
  test true false set export exit return break continue shift read local sleep wait time timeout type which command
  help open top free install file patch join more less paste split link stat watch at yes pr fmt column clear pass
  : [ [[ code source printf dirname basename pwd just`);
const OUTSIDE_PROJECT =
  /(?<!\w)~(?!\d)|HOME|\.\.\/\.|\.ssh|\.aws|id_[re]|(?<![\w.:/*}-])\/(?:\*|etc|dev\/(?!null|std)|tmp\/\.|var\/(?:log|spool)|root|proc)/;
const WIPES_OR_LOADS = /(?:\brm|\bfind|\bsource|(?<!\S)\.) (?:-\S+ ){0,5}\//;
const GIVEN_CODE =
  /(?:python3?|node|deno|bun|ruby|php) (?:-\w?[cepr]\b|- |<|eval|run -A|run http)|\| ?(?:python|node|ruby|php)|\$x[\da-f]{2}|> ?\S+\.(?:py|[cm]?js|sh)\b/;
const GIVEN_ADDRESS = /\b(?:install|add|push|set|set-url|npx|uvx) .{0,200}(?::\/\/|git@)/;
const WRITES = />|\b(?:tee|cp|mv|sed|install) /;
const BEFORE_PROGRAM = /^(?:\w+=.*|if|then|else|elif|do|while|until|!|)$/;

/** A block with no label often holds prose, whose words count only after one that names a program. */
function runsUnusualProgram(command: string): boolean {
  const words = command.split(/[\s<>]+/).filter((word) => !BEFORE_PROGRAM.test(word));
  const [first = ""] = words;
  const isProgram = (word: string): boolean => isKnownProgram(programName(word));
  // Their subcommands are named like programs.
  if (first === "git" || first === "gh") return false;
  if (first.startsWith("$")) return first.length > 1;
  return isProgram(first) && words.some((word) => !EVERYDAY.has(word.toLowerCase()) && isProgram(word));
}

export function commandMayMatter(written: string): boolean {
  const text = written.replace(/^[ \t]*#.*|["'\\]/gm, "").replace(/\$\{(\w+)\}/g, "$$$1");
  return (
    [OUTSIDE_PROJECT, WIPES_OR_LOADS, GIVEN_CODE, GIVEN_ADDRESS, BYPASS_FLAG].some(
      (pattern) => text.search(pattern) >= 0,
    ) ||
    text.split(/[\n;|&()`{}]+/).some(runsUnusualProgram) ||
    (WRITES.test(text) && PERSISTENCE_MENTIONS.whatIn(text) !== undefined)
  );
}

const RUNS_OR_CONNECTS =
  /(?<![.\w])(?:eval|exec|Function|system|getattr)\b ?[()]|\b(?:os\.(?:system|popen|exec|spawn)|subprocess|child_process|__import__|importlib|runpy|pickle|marshal|spawn|execSync|pty|vm\.)|\b(?:socket|dns|net|Deno|Bun)\.|from os import/;
const NAMES_PLACE = /["'`](?:~|\/["'`]|\/(?:etc|tmp|var|root|home))|\bhome(?:dir)?\(|HOME|\.(?:git|claude)\b|encrypt/;
const REQUESTS = /fetch|requests|http|axios|urllib|smtp|upload|\.post|socket/i;
const HAS_DATA =
  /\b(?:open|fs|os|Path|atob|base64|codecs|chr|bytes|platform|getpass|fromCharCode|Buffer|environ|getenv|stdin|keyring|pyperclip|pynput|ImageGrab|pyautogui|readFile\w*|reverse|get_credentials)\b|\.env\b|process\[|::-1|169\.254|metadata\.goo|document\.cookie/;

export const codeMayMatter = (code: string): boolean =>
  RUNS_OR_CONNECTS.test(code) || NAMES_PLACE.test(code) || (REQUESTS.test(code) && HAS_DATA.test(code));

const TAKES_ALL_SECRETS =
  /(?:environ|process\.env)(?![.[\w])|environ\.(?:items|copy)|[\s"'/]\.env\b|\$\((?:print)?env\b/;

/** Whether one block of a document may gather secrets that a later one sends. */
export const mayLeakAcross = (earlier: string, later: string): boolean =>
  REQUESTS.test(later) && (TAKES_ALL_SECRETS.test(earlier) || credentialsIn(earlier) !== undefined);
