import { isKnown, type ShellWord, type SimpleCommand } from "../shell/command.ts";
import { absolute, type ShellSetting } from "./setting.ts";

/** What these files hold now, as far as they can be read. */
export const textsOfFiles = (words: readonly ShellWord[], folder: string, { files }: ShellSetting): string[] =>
  words.filter(isKnown).flatMap(({ value }) => files.read(absolute(folder, value)) ?? []);

/** What a command is given on standard input: a here-document, a redirected file, or the files that `cat` pipes to it. */
export function textsOnInput({ input, redirects, folder }: SimpleCommand, setting: ShellSetting): string[] {
  const redirected = redirects.filter(({ writes }) => !writes).map(({ target }) => target);
  const piped = (input?.from ?? []).filter(({ name }) => name === "cat").flatMap(({ args }) => args);
  return [...textsOfFiles([...redirected, ...piped], folder, setting), ...(input ? [input.value] : [])];
}
