import os from "node:os";
import path from "node:path";
import envPaths from "env-paths";

export const CONFIG_NAME = "toolfence.toml";

const platformFolders = (): ReturnType<typeof envPaths> => envPaths("toolfence", { suffix: "" });

/** Where the ledger and keys live: never in a project. */
export function stateFolder(): string {
  const { data, log } = platformFolders();
  // On Linux the library's `log` is the XDG state folder.
  return path.resolve(process.env.TOOLFENCE_HOME || (process.platform === "linux" ? log : data));
}

export const userConfigFile = (): string => path.join(platformFolders().config, CONFIG_NAME);

/** Tokens for remote servers. */
export const signInFolder = (): string => path.join(stateFolder(), "sign-ins");

export const withHome = (written: string): string => written.replace(/^~(?=$|[\\/])/, () => os.homedir());
