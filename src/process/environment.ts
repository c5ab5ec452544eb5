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
