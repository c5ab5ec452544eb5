// The command lines with which hosts start Toolfence: how `init` writes them, and how they are recognised again.
import path from "node:path";
import type { HookCommand } from "../knowledge/hosts/hook.ts";
import type { HookedHost } from "../knowledge/hosts/host.ts";
import type { Installation } from "./installation.ts";

const ENV = "/usr/bin/env";
const STATE = "TOOLFENCE_HOME=";

/** The words that start one of Toolfence's commands from a host's settings. */
export function ownCommandWords(installation: Installation, subcommand: "proxy" | "hook" | "exec"): string[] {
  const { node, script, config, state, stateMoved, platform } = installation;
  return [
    ...(stateMoved && platform !== "win32" ? [ENV, STATE + state] : []),
    node,
    script,
    subcommand,
    "--config",
    config,
  ];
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

const PLAIN_WORD = /^[\w@%+=:,./-]+$/;
/** PowerShell would turn status 2 into 1, and a program that is gone into 0. Either lets the tool run. */
const KEEP_STATUS = "; if ($LASTEXITCODE -ne 0) { exit 2 }";

export const hookWords = (installation: Installation, { id }: HookedHost, flags: readonly string[] = []): string[] => [
  ...ownCommandWords(installation, "hook"),
  "--host",
  id,
  ...flags,
];

/** The words as a line for the shell that this host has on this platform. */
export function shellLine(words: readonly string[], { hook }: HookedHost, platform: NodeJS.Platform): string {
  const slashed = platform === "win32" ? words.map((word) => word.replaceAll("\\", "/")) : words;
  const isPowerShell = platform === "win32" && hook.setup.onWindows === "powershell";
  // PowerShell takes curly quotes for straight ones.
  const escaped = (word: string): string =>
    isPowerShell ? word.replace(/['\u2018-\u201B]/g, "$&$&") : word.replaceAll("'", "'\\''");
  const isPlain = (word: string): boolean => PLAIN_WORD.test(word) && !(isPowerShell && /[@,]/.test(word));
  const line = slashed.map((word) => (isPlain(word) ? word : `'${escaped(word)}'`)).join(" ");
  // There, a quoted first word is only a string.
  return isPowerShell ? `& ${line}` : line;
}

/** How this host's settings are to start these words. */
export function hookCommand(words: readonly string[], host: HookedHost, platform: NodeJS.Platform): HookCommand {
  const form = platform === "win32" ? host.hook.setup.onWindows : "sh";
  if (form === "program") return { command: words[0] ?? "", args: words.slice(1) };
  return { command: shellLine(words, host, platform) + (form === "powershell" ? KEEP_STATUS : "") };
}

const LINE_PART = /'((?:[^']|'')*)'|"([^"]*)"|\\(')|([\w@%+=:,./-]+)|( )|./gs;

/** The words of a command such as `hookCommand` writes, now or in an earlier release. One that does more has none. */
export function wordsOfHook({ command, args }: HookCommand): string[] {
  if (args) return [command, ...args];
  const isPowerShell = command.startsWith("& ");
  const line = isPowerShell
    ? command.slice(2, command.endsWith(KEEP_STATUS) ? -KEEP_STATUS.length : undefined)
    : command;
  const words = [""];
  for (const [, single, double, escaped, plain, space] of line.matchAll(LINE_PART)) {
    const unquoted = isPowerShell ? single?.replace(/(['\u2018-\u201B])\1/g, "$1") : single?.replaceAll("''", "");
    const part = unquoted ?? double ?? escaped ?? plain;
    if (space) words.push("");
    else if (part === undefined) return [];
    else words[words.length - 1] += part;
  }
  return words;
}
