// What this process takes from its own environment.
import fs from "node:fs";
import path from "node:path";
import { Failure } from "../text/failure.ts";

const VARIABLE = /\$\{(\w+)\}/g;

/** The names that a text refers to as `${NAME}`. */
export const variablesIn = (text: string): string[] => Array.from(text.matchAll(VARIABLE), ([, name = ""]) => name);

/** Replaces each `${NAME}` in the values with that environment variable. */
export const fromEnvironment = (values: Readonly<Record<string, string>>): Record<string, string> =>
  Object.fromEntries(
    Object.entries(values).map(([key, written]) => [
      key,
      written.replace(VARIABLE, (_, name: string) => {
        const value = process.env[name];
        if (value === undefined) throw new Failure(`${key} needs the environment variable ${name}, which is not set`);
        return value;
      }),
    ]),
  );

const SYSTEM_FOLDER = /^\/(?:usr\/(?:local\/)?)?s?bin$/;

/**
 * Finds a program that the guard runs outside any sandbox. The front of a PATH often leads into a project, where a
 * command can have put its own, so the system's copy wins, and failing that the last.
 */
export function systemCopyOf(name: string): string | undefined {
  const folders = (process.env.PATH ?? "/usr/bin:/bin").split(":").filter(path.isAbsolute);
  return [...folders.filter((folder) => SYSTEM_FOLDER.test(folder)), ...folders.reverse()]
    .map((folder) => path.join(folder, name))
    .find((file) => fs.existsSync(file));
}
