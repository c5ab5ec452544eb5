import { byName, setOf } from "../../text/words.ts";
import {
  literal,
  outputOf,
  programName,
  type Redirect,
  type ShellScript,
  type ShellWord,
  type SimpleCommand,
  UNKNOWN,
} from "../shell/command.ts";
import { absolute, type ShellContext } from "./context.ts";
import type { FactRecorder } from "./recorder.ts";

/** Cmdlets, their aliases and the commands of `cmd`, under the name of the POSIX command that does the same. */
const EQUIVALENTS = byName({
  "remove-item ri del erase rd rmdir": "rm",
  "get-content gc type import-csv import-clixml format-hex": "cat",
  "set-content add-content ac out-file new-item ni clear-content export-csv tee-object": "tee",
  "copy-item copy cpi xcopy robocopy compress-archive expand-archive": "cp",
  "move-item move mi rename-item ren": "mv",
  "get-childitem gci dir get-item test-path resolve-path": "ls",
  "set-location sl chdir push-location": "cd",
  "select-string sls findstr": "grep",
  "write-output write-host where-object foreach-object select-object sort-object": "echo",
  "invoke-webrequest iwr invoke-restmethod irm start-bitstransfer": "curl",
  "stop-process spps taskkill": "pkill",
});
const CURL_OPTIONS: Readonly<Record<string, string>> = {
  "-body": "-d",
  "-infile": "-T",
  "-outfile": "-o",
  "-destination": "-o",
  "-method": "-X",
  "-headers": "-H",
  "-contenttype": "-A",
  "-timeoutsec": "-m",
};
/** Methods of .NET, as the command that goes before their first argument and the option that goes before their last. */
const METHODS = byName<readonly string[]>({
  "downloadstring downloaddata": ["curl"],
  downloadfile: ["curl", "-o"],
  uploadfile: ["curl", "-T"],
  "uploadstring uploaddata uploadvalues": ["curl", "-d"],
  "readalltext readallbytes readalllines": ["cat"],
});
const TEXT_PARAMETERS = setOf("-value -encoding -itemtype -erroraction -filter -include -exclude -totalcount -tail");
const TOKEN =
  /'[^']*'?|"(?:[^"`]|`[\s\S])*"?|@\{[^}]*\}?|\d?>>?(?:&\d)?|&&|\|\||[;|&(){}\n]|#[^\n]*|(?:\$\{[\w:]+\}|`[\s\S]|[^\s;|&(){}>'"`])+/g;
const VARIABLE = /\$\{?(env:)?(\w+)\}?|%(\w+)%|^~/gi;
const MAX_DEPTH = 8;

const HIDES_CODE =
  /\b(?:iex|invoke-expression|frombase64string|add-type)\b|\bscriptblock\]::create|\.download(?:string|file|data)\b|reflection\.assembly/i;
const EVALUATES = /\b(?:iex|invoke-expression)\b|scriptblock\]::create/i;
const FETCHES = /\b(?:iwr|irm|invoke-webrequest|invoke-restmethod|download(?:string|file|data)|curl|wget|tcpclient)\b/i;

/** Expressions are not parsed, so a text that both evaluates and fetches or decodes is taken to run the result. */
export function recordExpressions(source: string, recorder: FactRecorder): void {
  const bare = source.replace(
    /'[^'\n]*'|`|(?<!\S)#.*/g,
    (text) => " ".repeat(text.length - 1) + (text === "`" ? "" : " "),
  );
  if (HIDES_CODE.test(bare)) recorder.add("unreadable-code");
  const kind = FETCHES.test(bare) ? "downloads" : /base64/i.test(bare) ? "decodes" : undefined;
  if (kind) recorder.add(kind);
  const origin = kind && recorder.facts.at(-1);
  if (kind === "downloads") recorder.add("unpacks");
  const found = EVALUATES.exec(bare);
  if (!found) return;
  const code = kind === "downloads" ? "downloaded" : kind ? "decoded" : "unreadable";
  const { location } = recorder;
  // In a file of its own, the finding points at the word.
  const place = location.command ? location : { start: found.index, end: found.index + found[0].length };
  recorder.facts.push({
    kind: "run",
    code,
    source: origin && { ...origin, ...place },
    evaluated: !location.command,
    ...place,
  });
}

function wordOf(token: string, known: ReadonlyMap<string, string>): ShellWord {
  if (token.startsWith("'")) return literal(token.replaceAll("'", "").replaceAll("\\", "/"));
  const variables: string[] = [];
  const value = token.replace(/["`]/g, "").replace(VARIABLE, (_, env?: string, name?: string, percent?: string) => {
    const variable = name ?? percent ?? "home";
    const found = known.get(variable.toLowerCase());
    if (found === undefined && (env || percent)) variables.push(variable);
    return found ?? UNKNOWN;
  });
  const computed = /[$%]/.test(token.split(/[\\/]/).at(-1) ?? "");
  return { value: value.replaceAll("\\", "/"), glob: /[*?]/.test(value), computed, variables, from: [] };
}

/** A cmdlet's arguments as its POSIX equivalent would take them. */
function translated(name: string, args: readonly ShellWord[]): ShellWord[] {
  if (name === "rm" && args.some(({ value }) => /^-whatif$/i.test(value))) return [literal("")];
  const filter = args.find((_, index) => /^-(?:filter|include)$/i.test(args[index - 1]?.value ?? ""));
  if (name === "ls" && filter) {
    const [folder = literal(".")] = translated("", args);
    return filter.value
      .split(",")
      .map((pattern) => ({ ...folder, value: `${folder.value}/**/${pattern}`, glob: true }));
  }
  return args.flatMap((word, index) => {
    const flag = word.value.toLowerCase();
    if (TEXT_PARAMETERS.has(args[index - 1]?.value.toLowerCase() ?? "") || /^\/[a-z]{1,2}$/.test(flag)) return [];
    if (name === "curl" && Object.hasOwn(CURL_OPTIONS, flag)) return [literal(CURL_OPTIONS[flag] as string)];
    return /^-\w{2,}/.test(flag) ? [] : [word];
  });
}

/** What stands in the brackets after `callee`, as a command if that is a known method. */
function asCommand(callee: string, tokens: string[]): string[] {
  const [program, option] = METHODS.get(/[.:](\w+)$/.exec(callee)?.[1]?.toLowerCase() ?? "") ?? [];
  const [first = "", ...rest] = tokens
    .flatMap((token) => (/^["']/.test(token) ? token : token.split(",")))
    .filter(Boolean);
  return program ? [program, first, ...(option ? [option, ...rest.slice(-1)] : [])] : tokens;
}

/** Reads PowerShell or `cmd` text as plain commands with arguments. Operators and types are not understood. */
export function parsePowerShell(source: string, context: ShellContext, start: string, depth = 0): ShellScript {
  const { home, temporary } = context;
  const known = new Map(
    Object.entries({
      home,
      userprofile: home,
      appdata: `${home}/AppData/Roaming`,
      localappdata: `${home}/AppData/Local`,
      profile: `${home}/Documents/PowerShell/Microsoft.PowerShell_profile.ps1`,
      temp: temporary,
      tmp: temporary,
      pwd: start,
      null: "/dev/null",
    }),
  );
  const commands: SimpleCommand[] = [];
  let folder = start;
  let tokens: string[] = [];
  let input: ShellWord | undefined;
  let called = false;
  const extent = { start: 0, end: 0 };
  /** The commands whose output each variable holds. */
  const outputs = new Map<string, readonly SimpleCommand[]>();
  /** The commands that wait for a bracket to close. */
  const waiting: { tokens: string[]; called: boolean; input: ShellWord | undefined; start: number }[] = [];
  let fault: ShellScript["fault"];

  const finish = (): void => {
    const assigned = tokens[1] === "=" ? tokens.splice(0, 2)[0] : undefined;
    const words = tokens.map((token) => ({
      ...wordOf(token, known),
      from: [token, ...(token.toLowerCase().match(/\$\w+/g) ?? [])].flatMap((variable) => outputs.get(variable) ?? []),
    }));
    const isValue = /^["'$[@.\d-]/.test(tokens[0] ?? "") && !/^\.+[\\/]/.test(tokens[0] ?? "") && !called;
    if (assigned) known.set(assigned.slice(1).toLowerCase(), isValue ? (words[0]?.value ?? UNKNOWN) : UNKNOWN);
    const redirects: Redirect[] = words.flatMap((target, index) =>
      /^\d?>>?$/.test(tokens[index - 1] ?? "")
        ? [{ writes: true, appends: tokens[index - 1]?.endsWith(">>"), target }]
        : [],
    );
    const plain = words.filter(
      (_, index) => !/^\d?>/.test(tokens[index] ?? "") && !/^\d?>>?$/.test(tokens[index - 1] ?? ""),
    );
    const [program, ...given] = isValue ? [literal("echo"), ...plain] : plain;
    tokens = [];
    called = false;
    if (!program) return;
    const posix = EQUIVALENTS.get(programName(program.value));
    const listsEnvironment = posix === "ls" && given.some((word) => /^env:/i.test(word.value));
    const name = listsEnvironment ? "printenv" : (posix ?? programName(program.value));
    const args = listsEnvironment ? [] : posix ? translated(posix, given) : given;
    // `Remove-Item` deletes what is piped into it.
    if (name === "rm" && args.length === 0 && input) args.push(input);
    const none = { assignments: new Map(), parent: undefined, ...extent };
    commands.push({ name, program, args, redirects, input, folder, ...none });
    if (assigned) outputs.set(assigned.toLowerCase(), commands.slice(-1));
    if (name === "cd") folder = absolute(folder, args[0]?.value ?? home);
  };

  // What a group evaluates to is an argument of the command around it.
  const closeGroup = (): void => {
    const outer = waiting.pop();
    tokens = asCommand(outer?.tokens.at(-1) ?? "", tokens);
    finish();
    if (!outer) return;
    const result = `$_${commands.length}`;
    outputs.set(result, commands.slice(-1));
    ({ tokens, called, input, start: extent.start } = outer);
    tokens.push(result);
  };

  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    if (token.startsWith("#")) continue;
    const inner = token.startsWith('"') ? token.indexOf("$(") : token.startsWith("@{") ? token.indexOf("(") - 1 : -1;
    if (inner >= 0 && depth === MAX_DEPTH) fault = "too-large";
    else if (inner >= 0) {
      const nested = parsePowerShell(token.slice(inner + 1, -1), context, folder, depth + 1).commands;
      outputs.set(token, nested);
      commands.push(...nested);
    }
    if (tokens.length === 0) extent.start = index;
    if (token === "(") {
      waiting.push({ tokens, called, input, start: extent.start });
      [tokens, called, input] = [[], false, undefined];
    } else if (token === ")") closeGroup();
    else if (/^(?:[;|&{}\n]|&&|\|\|)$/.test(token)) {
      finish();
      called = token === "&";
      input = token === "|" ? outputOf(commands.slice(-1)) : undefined;
    } else {
      extent.end = index + token.length;
      tokens.push(token);
    }
  }
  while (waiting.length > 0) closeGroup();
  finish();
  return { commands, fault };
}
