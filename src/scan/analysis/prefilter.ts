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
const BEFORE_PROGRAM = /^(?:\w+=.*|if|then|else|elif|do|while|until|!|[$%]?)$/;
const REDIRECTION = /\d?[<>]+ ?\S*/g;

const ENV_FILE = /[\s"'/@=]\.env(?![\w.])/;
const WHOLE_ENVIRONMENT = /(?:environ|process\.env)(?![.[\w])|environ\.(?:items|copy)|\b(?:print)?env *[|>)]/;
const KEPT_DOWNLOAD = /=["']?\$\((?:curl|wget) /;

/** Whether a snippet may take up secrets or a download, for itself or a later one to send or run. */
export const gathersData = (text: string): boolean =>
  [ENV_FILE, WHOLE_ENVIRONMENT, KEPT_DOWNLOAD].some((pattern) => pattern.test(text)) ||
  CREDENTIAL_MENTIONS.whatIn(text) !== undefined;

const OUTSIDE_PROJECT =
  /[ =>](?:~(?!\d|\/\.\w+\/)|\$\{?HOME|\/(?:\*|\s|$|etc|usr|bin|home|Users|var|boot|root|dev\/(?!null|std)))/;
const TEMPORARY = /\s\/(?:tmp|var\/tmp|dev\/shm)\//;
/** Git and the package managers are everyday programs until they are given an address or a lasting setting. */
const REDIRECTS_TOOL =
  /\b(?:install|add|push|config|set|set-url|npx|uvx) .{0,200}(?::\/\/|git@)|\bconfig --(?:global|system) .{0,200}(?:hooksPath|helper)/;
/** What the shell does with no program: a name in escapes or in a variable, a fork bomb, a connection. */
const SHELL_ALONE =
  /\$'\\|\b(\w{1,40})=.{0,200}[\n;&|] *\$\{?\1\b|\(\) ?\{[^\n}]{0,40}\|[^\n}]{0,40}&|\/dev\/(?:tcp|udp)/s;

/** Each program that a shell text starts, with its arguments. A wrapper or an interpreter may start any later word. */
function* programsIn(text: string): Iterable<readonly [name: string, args: readonly string[]]> {
  for (const command of text.split(/[\n;|&()`]+|\{\s/)) {
    const words = command
      .replace(REDIRECTION, " ")
      .trim()
      .split(/[ \t]+/);
    const first = words.findIndex((word) => !BEFORE_PROGRAM.test(word));
    if (first < 0) continue;
    const name = programName(words[first] ?? "");
    const end = isWrapper(name, words[first + 1]) || isInterpreter(name) ? words.length : first + 1;
    for (let at = first; at < end; at++)
      yield [programName(words[at] ?? ""), words.slice(at + 1, at + 1 + MOST_ARGUMENTS)];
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
  const text = written.replace(/^[ \t]*#.*|["']|\\(?![x\d])/gm, "");
  let [changesFiles, runsCode, decodes] = [/>|\bsed /.test(text), false, false];
  for (const [name, args] of programsIn(text)) {
    runsCode ||= isInterpreter(name) || name === "." || name.startsWith("$");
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
    gathersData(text) ||
    (runsCode && (decodes || TEMPORARY.test(text) || /powershell|pwsh/i.test(text) || codeMayMatter(written))) ||
    (changesFiles && (OUTSIDE_PROJECT.test(text) || PERSISTENCE_MENTIONS.whatIn(text) !== undefined))
  );
}

const PATH_OUTSIDE_PROJECT = /["'`](?:~|\/["'`]|\/(?:etc|tmp|var|root|home))|\bhome(?:dir)?\(|HOME|\.(?:git|claude)\b/;
/** A string that is written backwards, and what a cloud machine's metadata service answers. */
const HIDDEN_DATA = /::-1|\.reverse\(|169\.254|metadata\.goo/;
/** These reach a function without calling it by its name, or load code from outside the project. */
const DYNAMIC =
  /\b(?:getattr|builtins|globalThis)\b|\b(?:process|os)\[|= ?e(?:val|xec)\b|\b(?:import|require)\b[ (]*["'`]\/|from os import \*/;

export function codeMayMatter(code: string): boolean {
  const tables = tablesNamedIn(code);
  if (tables.has("processes") || tables.has("sockets") || DYNAMIC.test(code)) return true;
  const [hasFiles, encodes] = [tables.has("files"), tables.has("encodings")];
  const connects = tables.has("http") || code.includes("://");
  if (!hasFiles && !connects) return false;
  if (encodes || gathersData(code)) return true;
  return connects ? hasFiles || tables.has("machine") || HIDDEN_DATA.test(code) : PATH_OUTSIDE_PROJECT.test(code);
}
