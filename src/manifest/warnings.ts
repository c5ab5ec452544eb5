import { readTextFile } from "../config/read-file.ts";
import { readToml } from "../config/toml.ts";
import { Failure } from "../text/failure.ts";
import { fragmentsOf } from "./command-line.ts";
import { Evidence } from "./evidence.ts";
import { KNOWN_KEYS } from "./format.ts";
import type { Manifest } from "./load.ts";
import { placeholdersIn, valuesOf } from "./template.ts";

/** One line for each key that loads but means nothing, such as a misspelt `human_approval`. */
export function ignoredKeys(file: string): string[] {
  try {
    readToml(file, readTextFile(file), KNOWN_KEYS);
    return [];
  } catch (error) {
    if (error instanceof Failure) return error.message.split("\n");
    throw error;
  }
}

/** One line for each placeholder that names nothing, and so would be passed on as text. */
export function strayPlaceholders(manifest: Manifest): string[] {
  const { file, document, parameters } = manifest;
  const { exec, template, conditionals, env } = document.command;
  const templates = JSON.stringify([exec, template, conditionals, env, document.http]);
  const lookup = valuesOf(manifest, new Map(), new Evidence(document).generated);
  const fragments = fragmentsOf(document, parameters);
  // After `%`, `$` or a brace, it is a program's own syntax.
  const names = new Set(placeholdersIn(templates.replace(/[%${]\{+/g, "")));
  return [...names]
    .filter((name) => !name.startsWith("_secret:") && !lookup(name) && !fragments.has(name))
    .map((name) => `${file}: {${name}} names nothing, so it stays as text`);
}
