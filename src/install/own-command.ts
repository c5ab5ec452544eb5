// The command lines with which hosts start Toolfence: how `init` writes them, and how they are recognised again.
import path from "node:path";
import { type HookCommand, SH_BLOCKS_ON_FAILURE } from "../knowledge/hosts/hook.ts";
import type { HookedHost } from "../knowledge/hosts/host.ts";
import { shellWord } from "../text/words.ts";
import type { Installation } from "./installation.ts";

const ENV = "/usr/bin/env";
const STATE = "TOOLFENCE_HOME=";

/** The words that start one of Toolfence's commands from a host's settings. */
export function ownCommandWords(installation: Installation, subcommand: "proxy" | "hook" | "exec"): string[] {
  const { node, script, config, state, stateMoved, platform } = installation;
  const environment = stateMoved && platform !== "win32" ? [ENV, STATE + state] : [];
  return [...environment, node, script, subcommand, "--config", config];
}

/** What `ownCommandWords` made, now or in another installation. */
export interface OwnCommand extends Pick<Installation, "node" | "script" | "config"> {
  readonly state: string | undefined;
  /** How many words it has. */
  readonly length: number;
}

const isAbsolute = (word: string): boolean => path.win32.isAbsolute(word);

export function ownCommandIn(words: readonly string[], subcommand: "proxy" | "hook"): OwnCommand | undefined {
  const state = words[0] === ENV && words[1]?.startsWith(STATE) ? words[1].slice(STATE.length) : undefined;
  const skipped = state === undefined ? 0 : 2;
  const [node = "", script = "", command, flag, config = ""] = words.slice(skipped);
  const isOurs = path.win32.basename(script) === "toolfence.cjs" && command === subcommand && flag === "--config";
  return isOurs && [node, script].every(isAbsolute) && config
    ? { node, script, config, state, length: skipped + 5 }
    : undefined;
}

/** PowerShell would turn status 2 into 1, and a program that is gone into 0. Either lets the tool run. */
const POWERSHELL_BLOCKS_ON_FAILURE = "; if ($LASTEXITCODE -ne 0) { exit 2 }";
/** PowerShell takes curly quotes for straight ones. Inside quotes, each is written twice. */
const POWERSHELL_QUOTE = /['\u2018-\u201B]/g;
const DOUBLED_POWERSHELL_QUOTE = /(['\u2018-\u201B])\1/g;

const powerShellWord = (word: string): string =>
  /^[\w%+=:./-]+$/.test(word) ? word : `'${word.replace(POWERSHELL_QUOTE, "$&$&")}'`;

export const hookWords = (installation: Installation, { id }: HookedHost, flags: readonly string[] = []): string[] => [
  ...ownCommandWords(installation, "hook"),
  "--host",
  id,
  ...flags,
];

/** The words as a line for the shell that this host has on this platform. */
export function shellLine(words: readonly string[], { hook }: HookedHost, platform: NodeJS.Platform): string {
  if (platform !== "win32") return words.map(shellWord).join(" ");
  const slashed = words.map((word) => word.replaceAll("\\", "/"));
  if (hook.setup.onWindows !== "powershell") return slashed.map(shellWord).join(" ");
  // Without the `&`, a quoted first word is only a string.
  return `& ${slashed.map(powerShellWord).join(" ")}`;
}

/** How this host's settings are to start these words. */
export function hookCommand(words: readonly string[], host: HookedHost, platform: NodeJS.Platform): HookCommand {
  const { onWindows, blocksOnFailure } = host.hook.setup;
  const line = shellLine(words, host, platform);
  if (platform !== "win32") return { command: blocksOnFailure ? line : SH_BLOCKS_ON_FAILURE + line };
  if (onWindows === "program") return { command: words[0] ?? "", args: words.slice(1) };
  return { command: onWindows === "powershell" ? line + POWERSHELL_BLOCKS_ON_FAILURE : line };
}

const LINE_PART = /'(?<single>(?:[^']|'')*)'|"(?<double>[^"]*)"|\\(?<escaped>')|(?<plain>[\w@%+=:,./-]+)|./gs;

/** The words of a command such as `hookCommand` writes, now or in an earlier release. One that does more has none. */
export function wordsOfHook({ command, args }: HookCommand): string[] {
  if (args) return [command, ...args];
  const isPowerShell = command.startsWith("& ");
  const line = isPowerShell
    ? command.slice(2).replace(POWERSHELL_BLOCKS_ON_FAILURE, "")
    : command.replace(SH_BLOCKS_ON_FAILURE, "");
  const words = [""];
  for (const match of line.matchAll(LINE_PART)) {
    const { single, double, escaped, plain } = match.groups ?? {};
    const unquoted = isPowerShell ? single?.replace(DOUBLED_POWERSHELL_QUOTE, "$1") : single?.replaceAll("''", "");
    const part = unquoted ?? double ?? escaped ?? plain;
    if (part !== undefined) words[words.length - 1] += part;
    else if (match[0] === " ") words.push("");
    else return [];
  }
  return words;
}
