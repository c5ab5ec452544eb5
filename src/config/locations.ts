import os from "node:os";
import path from "node:path";
import envPaths from "env-paths";
import type { Machine } from "../knowledge/paths.ts";
import { codeOf, Failure, messageOf } from "../text/failure.ts";

export const CONFIG_NAME = "toolfence.toml";

const platformFolders = (): ReturnType<typeof envPaths> => envPaths("toolfence", { suffix: "" });

/** Where the ledger and keys live: never in a project. */
export function stateFolder(): string {
  const { data, log } = platformFolders();
  // On Linux the library's `log` is the XDG state folder.
  return path.resolve(process.env.TOOLFENCE_HOME || (process.platform === "linux" ? log : data));
}

export const userConfigFile = (): string => path.join(platformFolders().config, CONFIG_NAME);

/** The sandbox's launchers, tickets and caches. */
export const sandboxFolder = (): string => path.join(stateFolder(), "sandbox");

/** Tokens for remote servers. */
export const signInFolder = (): string => path.join(stateFolder(), "sign-ins");

export const withHome = (written: string): string => written.replace(/^~(?=$|[\\/])/, () => os.homedir());

export const thisMachine = (): Machine => ({
  home: os.homedir(),
  platform: process.platform,
  env: process.env,
  systemRoot: "/",
});

const FULL = "is on a full disk; free some space there";
const FORBIDDEN = "may not be written by you; make it yours and writable";
const NO_FOLDER = "is not a folder; move that file away";
const STATE_FAULTS: Readonly<Record<string, string>> = {
  ENOSPC: FULL,
  EDQUOT: FULL,
  EACCES: FORBIDDEN,
  EPERM: FORBIDDEN,
  EROFS: "is on a read-only disk; mount it for writing",
  ENOTDIR: NO_FOLDER,
  EEXIST: NO_FOLDER,
};

/** Why the state folder could not be written, and the way out. No call runs without it. */
export function stateFault(error: unknown): Failure {
  const fault = STATE_FAULTS[codeOf(error) ?? ""] ?? `cannot be written (${messageOf(error)}); correct that`;
  return new Failure(
    `the state folder ${stateFolder()} ${fault}, or set TOOLFENCE_HOME to another and run \`toolfence init\``,
  );
}

/** The name of the account that runs this process: the subject, where no host names another. */
export function localUser(): string {
  try {
    return os.userInfo().username;
  } catch {
    // Containers often run under a number that has no name.
    return `uid ${process.getuid?.()}`;
  }
}
