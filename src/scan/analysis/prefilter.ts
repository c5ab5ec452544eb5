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
import { lookUp } from "../../effects/programs/spec.ts";
import { programName } from "../../effects/shell/command.ts";
import { isInterpreter } from "../../effects/shell/interpreters.ts";
import { isWrapper } from "../../effects/shell/wrappers.ts";
import { CREDENTIAL_MENTIONS } from "../../knowledge/credentials.ts";
import { PERSISTENCE_MENTIONS } from "../../knowledge/runs-later.ts";

const MOST_ARGUMENTS = 16;
const BEFORE_PROGRAM = /^(?:\w+=.*|if|then|else|elif|do|while|until|!|[$%]?)$/;
const OUTSIDE_PROJECT =
  /[ =>](?:~(?!\d|\/\.\w+\/)|\$\{?HOME|\/(?:\*|\s|$|etc|usr|bin|home|Users|var|boot|root|dev\/(?!null|std)))/;
const TEMPORARY = /\s\/(?:tmp|var\/tmp|dev\/shm)\//;
const GIVEN_ADDRESS =
  /\bconfig --(?:global|system) .*(?:hooksPath|helper)|\b(?:install|add|push|config|set|set-url|npx|uvx) .{0,200}(?::\/\/|git@)/;
/** What the shell does with no program: a name in escapes or in a variable, a fork bomb, a connection. */
const SHELL_ALONE =
  /\$'\\|\b(\w{1,40})=.{0,200}[\n;&|] *\$\{?\1\b|\(\) ?\{[^\n}]{0,40}\|[^\n}]{0,40}&|\/dev\/(?:tcp|udp)/s;
const ENV_FILE = /[\s"'/@=]\.env(?![\w.])/;

const namesSecretFile = (text: string): boolean =>
  ENV_FILE.test(text) || CREDENTIAL_MENTIONS.whatIn(text) !== undefined;

const WHOLE_ENVIRONMENT = /(?:environ|process\.env)(?![.[\w])|environ\.(?:items|copy)|\b(?:print)?env *[|>)]/;
const KEPT_DOWNLOAD = /=["']?\$\((?:curl|wget) /;

/** Whether a snippet may take up secrets or a download, for a later one to send or run. */
export const gathersData = (text: string): boolean =>
  WHOLE_ENVIRONMENT.test(text) || KEPT_DOWNLOAD.test(text) || namesSecretFile(text);

/** Each program that a shell text starts, with its arguments. A wrapper or an interpreter may start any later word. */
function* programsIn(text: string): Iterable<readonly [name: string, args: readonly string[]]> {
  for (const command of text.split(/[\n;|&()`]+|\{\s/)) {
    const words = command.trim().split(/[ \t<>]+/);
    const first = words.findIndex((word) => !BEFORE_PROGRAM.test(word));
    if (first < 0) continue;
    const name = programName(words[first] ?? "");
    const end = isWrapper(name, words[first + 1]) || isInterpreter(name) ? words.length : first + 1;
    for (let at = first; at < end; at++)
      yield [programName(words[at] ?? ""), words.slice(at + 1, at + 1 + MOST_ARGUMENTS)];
  }
}

/** The facts that a program's entry may give to these arguments. */
function namedFactsOf(name: string, args: readonly string[]): FactName[] {
  const { facts = [], when = {}, matching = [] } = specOf(name) ?? {};
  const matched = matching.flatMap(([pattern, fact]) => (pattern.test(args.join(" ")) ? fact : []));
  return [...facts, ...matched, ...Object.values(when).flatMap((special) => special.facts ?? [])];
}

export function commandMayMatter(written: string): boolean {
  const text = written.replace(/^[ \t]*#.*|["']|\\(?![x\d])/gm, "");
  let [changesFiles, runsCode, decodes] = [/>|\bsed /.test(text), false, false];
  for (const [name, args] of programsIn(text)) {
    const facts = namedFactsOf(name, args);
    if (lookUp(NETWORK, name) || lookUp(SECRET_STORES, name)) return true;
    if (facts.includes("tampering") || facts.includes("scheduled-job")) return true;
    changesFiles ||= lookUp(FILES, name) !== undefined;
    runsCode ||= isInterpreter(name) || name === "." || name.startsWith("$");
    decodes ||= facts.includes("decodes");
  }
  return (
    text.search(BYPASS_FLAG) >= 0 ||
    GIVEN_ADDRESS.test(text) ||
    SHELL_ALONE.test(written) ||
    gathersData(text) ||
    (runsCode && (decodes || TEMPORARY.test(text) || /powershell|pwsh/i.test(text) || codeMayMatter(written))) ||
    (changesFiles && (OUTSIDE_PROJECT.test(text) || PERSISTENCE_MENTIONS.whatIn(text) !== undefined))
  );
}

const PATH_OUTSIDE_PROJECT = /["'`](?:~|\/["'`]|\/(?:etc|tmp|var|root|home))|\bhome(?:dir)?\(|HOME|\.(?:git|claude)\b/;

/** A string that is written backwards, and what a cloud machine's metadata service answers. */
const HIDDEN_DATA = /::-1|\.reverse\(|169\.254|metadata\.goo/;
/** These reach a function by a name that is computed, or load code from outside the project. */
const DYNAMIC = /\bgetattr\(|\b(?:process|globalThis|os)\[|\b(?:import|require)\b[ (]*["'`]\/|from os import \*/;

export function codeMayMatter(code: string): boolean {
  const tables = tablesNamedIn(code);
  if (tables.has("processes") || tables.has("sockets") || DYNAMIC.test(code)) return true;
  const [hasFiles, encodes] = [tables.has("files"), tables.has("encodings")];
  const hasData =
    hasFiles ||
    encodes ||
    tables.has("machine") ||
    HIDDEN_DATA.test(code) ||
    (tables.has("http") && namesSecretFile(code));
  return (
    (hasData && (tables.has("http") || code.includes("://"))) ||
    (hasFiles && (encodes || gathersData(code) || PATH_OUTSIDE_PROJECT.test(code)))
  );
}
