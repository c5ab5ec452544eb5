import path from "node:path";

/** How a host starts this Toolfence. Every path is absolute, since a desktop app has a bare PATH. */
export interface Installation {
  readonly node: string;
  readonly script: string;
  /** The user's own config. The lock stands beside it. */
  readonly config: string;
  readonly state: string;
  /** Whether a variable chose the state folder. Hosts pass few variables on, so the command must then name it. */
  readonly stateMoved: boolean;
  readonly platform: NodeJS.Platform;
}

const ENV = "/usr/bin/env";
const STATE = "TOOLFENCE_HOME=";

/** The words that start one of the two doors. */
export function doorWords(installation: Installation, door: "proxy" | "hook"): string[] {
  const { node, script, config, state, stateMoved, platform } = installation;
  return [...(stateMoved && platform !== "win32" ? [ENV, STATE + state] : []), node, script, door, "--config", config];
}

/** What `doorWords` made, now or in another installation. */
export interface Door extends Pick<Installation, "node" | "script" | "config"> {
  readonly state: string | undefined;
  /** How many words it has. */
  readonly length: number;
}

const isAbsolute = (word: string): boolean => path.win32.isAbsolute(word);

export function doorIn(words: readonly string[], door: "proxy" | "hook"): Door | undefined {
  const state = words[0] === ENV && words[1]?.startsWith(STATE) ? words[1].slice(STATE.length) : undefined;
  const skipped = state === undefined ? 0 : 2;
  const [node = "", script = "", command, flag, config = ""] = words.slice(skipped);
  const isOurs = path.win32.basename(script) === "toolfence.cjs" && command === door && flag === "--config";
  return isOurs && [node, script].every(isAbsolute) && config
    ? { node, script, config, state, length: skipped + 5 }
    : undefined;
}

const PLAIN_WORD = /^[\w@%+=:,./-]+$/;
/** On Windows these hosts hand a hook to PowerShell, where a quoted first word is only a string. */
const POWERSHELL_HOSTS = ["gemini-cli", "cursor", "copilot-cli", "vscode"];

export function hookLine(installation: Installation, host: string, flags: readonly string[] = []): string {
  const words = [...doorWords(installation, "hook"), "--host", host, ...flags];
  if (installation.platform !== "win32")
    return words.map((word) => (PLAIN_WORD.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
  const line = words
    .map((word) => word.replaceAll("\\", "/"))
    .map((word) => (PLAIN_WORD.test(word) ? word : `"${word}"`))
    .join(" ");
  return line.startsWith('"') && POWERSHELL_HOSTS.includes(host) ? `& ${line}` : line;
}

const LINE_PART = /'([^']*)'|"([^"]*)"|\\(')|([\w@%+=:,./-]+)|( )|./gs;

/** The words of a line such as `hookLine` writes. One that does anything more in a shell has none. */
export function wordsOfLine(line: string): string[] {
  const words = [""];
  for (const [, single, double, escaped, plain, space] of line.replace(/^& /, "").matchAll(LINE_PART)) {
    const part = single ?? double ?? escaped ?? plain;
    if (space) words.push("");
    else if (part === undefined) return [];
    else words[words.length - 1] += part;
  }
  return words;
}
