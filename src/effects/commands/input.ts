import { isKnown, type ShellWord, type SimpleCommand } from "../shell/command.ts";
import { absolute, type ShellContext } from "./context.ts";

/** What these files hold now, as far as they can be read. */
export const textsOfFiles = (words: readonly ShellWord[], folder: string, { files }: ShellContext): string[] =>
  words.filter(isKnown).flatMap(({ value }) => files.read(absolute(folder, value)) ?? []);

/** What a command is given on standard input: a here-document, a redirected file, or the files that `cat` pipes to it. */
export function textsOnInput({ input, redirects, folder }: SimpleCommand, context: ShellContext): string[] {
  const redirected = redirects.filter(({ writes }) => !writes).map(({ target }) => target);
  const piped = (input?.from ?? []).filter(({ name }) => name === "cat").flatMap(({ args }) => args);
  return [...textsOfFiles([...redirected, ...piped], folder, context), ...(input ? [input.value] : [])];
}
