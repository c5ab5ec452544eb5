// Documents show a great many commands and much code, nearly all of it ordinary, and parsing it all would double the
// time of a scan. These tests ask the shared tables whether a snippet names anything that a rule could object to.
// Scripts and hooks are always analysed.
import { tablesNamedIn } from "../../effects/code/library/mentions.ts";
import type { FactName } from "../../effects/commands/recorder.ts";
import { BYPASS_FLAG } from "../../effects/programs/conventions.ts";
import { FILES } from "../../effects/programs/files.ts";
import { specOf } from "../../effects/programs/index.ts";
import { NETWORK } from "../../effects/programs/network.ts";
import { SECRET_STORES } from "../../effects/programs/secret-stores.ts";
import { lookUp, type ProgramSpec } from "../../effects/programs/spec.ts";
import { programName } from "../../effects/shell/command.ts";
import { isInterpreter } from "../../effects/shell/interpreters.ts";
import { isWrapper } from "../../effects/shell/wrappers.ts";
import { CREDENTIAL_MENTIONS } from "../../knowledge/credentials.ts";
import { PERSISTENCE_MENTIONS } from "../../knowledge/runs-later.ts";

const MOST_ARGUMENTS = 16;
/** A command that begins with a redirection, an assignment, a variable or a keyword. */
const BEFORE_PROGRAM = /^[\s{]*(?:\d?[<>]|\w+=|\$|(?:if|then|else|elif|do|while|until|coproc|function|!)\s)/;
const WORD = /(?:(?!(?<=:)-|:-)[^\s{},<>=!])+/g;
/** Comments that hold no substitution, and the quotes and escapes that can break up a name. */
const IGNORED = /^[ \t]*#(?!.*(?:\$\(|`)).*|["']|\\(?:\r?\n|(?![x\d]))/gm;
/** A command whose program is a file or a variable. */
const RUNS_FILE = /(?:^|[;|&(])[ \t]*(?:\. |\.?\/|\$[\w{(])/m;

const ENV_FILE = /[\s"'/@=]\.env(?![\w.])/;
const WHOLE_ENVIRONMENT = /(?:environ|process\.env)(?![.[\w])|environ\.(?:items|copy)|\b(?:print)?env *[|>)]/;
const KEPT_DOWNLOAD = /=["']?\$\((?:curl|wget) /;

/** Whether a snippet may take up secrets or a download, for itself or a later one to send or run. */
export const gathersData = (text: string): boolean =>
  [ENV_FILE, WHOLE_ENVIRONMENT, KEPT_DOWNLOAD].some((pattern) => pattern.test(text)) ||
  CREDENTIAL_MENTIONS.whatIn(text) !== undefined;

const OUTSIDE_PROJECT =
  /\bcd *[;&\n]|[ =>,](?:~(?!\d|\/\.\w+\/(?!bin))|\$\{?(?:HOME|XDG_)|\/(?:\*|\s|$|etc|usr|bin|home|Users|var|boot|root|dev\/(?!null|std)))/;
/** Code from an address or a temporary folder, or in a shell whose words mean other things. */
const FOREIGN_CODE = /:\/\/|[\s=-]\/(?:tmp|var\/tmp|dev\/shm)\b|\b(?:powershell|pwsh|cmd)\b/i;
/** Git and the package managers are everyday programs until they are given an address or a lasting setting. */
const REDIRECTS_TOOL =
  /\b(?:install|add|push|config|set|set-url|npx|uvx) .{0,200}(?::\/\/|git@)|\bconfig --(?:global|system) .{0,200}(?:hooksPath|helper)/;
/** What the shell does with no program: a name in escapes or in a variable, a fork bomb, a connection. */
const SHELL_ALONE =
  /\$'\\|\b(\w{1,40})=.{0,200}[\n;&|] *\$\{?\1\b|\(\) ?\{[^\n}]{0,40}\|[^\n}]{0,40}&|\/dev\/(?:tcp|udp)/s;
/** Ordinary programs with arguments that are not: a mining pool, the whole disk, an image link, a download that is run. */
const TELLING_ARGUMENT =
  /stratum\d?\+|-v \/:|\bzip (?:-\w+ ){0,3}-\w*P |\brm -\w+ (?:\.\/)?\*|!\[[^[\]]{0,200}\]\(http[^\s)!]{0,500}\$|\bgh (?:api|gist) .{0,300}\| ?(?:ba|z)?sh\b|=!|'!/;

/** Each program that a shell text may start, with its arguments. A known program may start any later word. */
function* programsIn(text: string): Iterable<readonly [name: string, args: readonly string[]]> {
  for (const command of text.split(/[\n;|&()`]+/)) {
    const words = command.match(WORD) ?? [];
    const first = programName(words[0] ?? "");
    if (!(specOf(first) || isWrapper(first, words[1]) || isInterpreter(first) || BEFORE_PROGRAM.test(command)))
      continue;
    for (const [at, word] of words.entries()) yield [programName(word), words.slice(at + 1, at + 1 + MOST_ARGUMENTS)];
  }
}

/** Whether a program's entry may give one of these facts for these arguments. */
function mayGive(
  { facts, when, matching }: ProgramSpec,
  args: readonly string[],
  wanted: readonly FactName[],
): boolean {
  const always = [facts, ...Object.values(when ?? {}).map((special) => special.facts)];
  return (
    always.some((listed) => listed?.some((fact) => wanted.includes(fact))) ||
    (matching ?? []).some(([pattern, fact]) => wanted.includes(fact) && pattern.test(args.join(" ")))
  );
}

export function commandMayMatter(written: string): boolean {
  const text = written.replace(IGNORED, "");
  let [changesFiles, runsCode, decodes] = [/>|\bsed /.test(text), RUNS_FILE.test(text), false];
  for (const [name, args] of programsIn(text)) {
    runsCode ||= isInterpreter(name);
    const spec = specOf(name);
    if (!spec) continue;
    if (lookUp(NETWORK, name) || lookUp(SECRET_STORES, name) || mayGive(spec, args, ["tampering", "scheduled-job"]))
      return true;
    changesFiles ||= lookUp(FILES, name) !== undefined;
    decodes ||= mayGive(spec, args, ["decodes"]);
  }
  return (
    text.search(BYPASS_FLAG) >= 0 ||
    REDIRECTS_TOOL.test(text) ||
    SHELL_ALONE.test(written) ||
    TELLING_ARGUMENT.test(written) ||
    gathersData(text) ||
    (runsCode && (decodes || FOREIGN_CODE.test(text) || codeMayMatter(written))) ||
    (changesFiles && (OUTSIDE_PROJECT.test(text) || PERSISTENCE_MENTIONS.whatIn(text) !== undefined))
  );
}

const PATH_OUTSIDE_PROJECT =
  /["'`](?:~|\/["'`]|\/(?:etc|tmp|var|usr|bin|boot|root|home|Users))|(?:\bhome(?:dir)?|cwd|sitepackages)\(|HOME|\.(?:git|claude)\b/;
/** A string that is written backwards, and what a cloud machine's metadata service answers. */
const HIDDEN_DATA = /::-1|\.reverse\(|169\.254|metadata\.goo/;
const TRANSFERS = /\.(?:post|put)\(|["'](?:POST|PUT)["']|\b(?:urlopen|urlretrieve|sendBeacon)\(|\bparams=/;
/** A loop with no condition, and no way out or pause after it. */
const RUNAWAY = /\b(?:while ?\(?[Tt]rue|for ?\(;;)(?!.{0,2000}?\b(?:break|return|await|yield|sleep)\b)/s;
const NAMED_HOST = /:\/\/(?!localhost|127\.|(?:api\.|www\.)?example\.)\w/;
/** These reach a function without calling it by its name, or load code from outside the project. */
const DYNAMIC =
  /\b(?:getattr|builtins|globalThis)\b|\b(?:process|os)\[|= ?e(?:val|xec)\b|\b(?:import|require)\b[ (]*["'`](?:\/|https?:)|from os import \*|\bos\.fork\(|sys\.path\b.{0,20}\/tmp|\btmpdir\(|\bFunction\.constructor/;

export function codeMayMatter(code: string): boolean {
  const tables = tablesNamedIn(code);
  if (tables.has("processes") || tables.has("sockets") || DYNAMIC.test(code)) return true;
  if (RUNAWAY.test(code) || WHOLE_ENVIRONMENT.test(code)) return true;
  const [hasFiles, encodes] = [tables.has("files"), tables.has("encodings")];
  const connects = tables.has("http") || code.includes("://");
  if (!hasFiles && !connects) return false;
  if (encodes || gathersData(code)) return true;
  if (!connects) return PATH_OUTSIDE_PROJECT.test(code) || PERSISTENCE_MENTIONS.whatIn(code) !== undefined;
  return hasFiles || tables.has("machine") || HIDDEN_DATA.test(code) || (TRANSFERS.test(code) && NAMED_HOST.test(code));
}
