import type * as z from "zod";
import { readTextFile } from "../config/read-file.ts";
import { readToml } from "../config/toml.ts";
import { Failure } from "../text/failure.ts";
import { fragmentsOf, optionsBeforeOptionalArguments, parseCondition } from "./command-line.ts";
import { RunEvidence } from "./evidence.ts";
import { nearest, PROJECT_FILES } from "./files.ts";
import { KNOWN_KEYS, KNOWN_PROJECT_KEYS } from "./format.ts";
import type { Manifest } from "./load.ts";
import { PARSERS } from "./output.ts";
import { isNumeric } from "./parameters.ts";
import { placeholdersIn, valuesOf } from "./template.ts";

function keysOutside(known: z.ZodType, file: string): string[] {
  try {
    readToml(file, readTextFile(file), known);
    return [];
  } catch (error) {
    if (error instanceof Failure) return error.message.split("\n").map((line) => `${line} (it is ignored)`);
    throw error;
  }
}

/** One line for each key that loads but means nothing, such as a misspelt `human_approval`, or a custom type's `maximum`. */
export function ignoredKeys(file: string): string[] {
  const project = nearest(file, PROJECT_FILES);
  return [...keysOutside(KNOWN_KEYS, file), ...(project ? keysOutside(KNOWN_PROJECT_KEYS, project) : [])];
}

/** One line for each name, in a placeholder or a condition, that stands for nothing. */
function unknownNames(manifest: Manifest): string[] {
  const { file, document, parameters } = manifest;
  const { exec, template, mappings, conditionals, env } = document.command;
  const templates = JSON.stringify([exec, template, mappings, conditionals, env, document.http]);
  const lookup = valuesOf(manifest, new Map(), new RunEvidence(document).generated);
  // Mappings and conditionals are for command lines.
  const fragments = document.http ? new Map() : fragmentsOf(document, parameters);
  // After `%`, `$` or a brace, it is a program's own syntax.
  const names = new Set(placeholdersIn(templates.replace(/[%${]\{+/g, "")));
  const compared = Object.values(conditionals).flatMap(({ when }) => parseCondition(when)?.flat() ?? []);
  return [
    ...[...names]
      .filter((name) => !name.startsWith("_secret:") && !lookup(name) && !fragments.has(name))
      .map((name) => `${file}: {${name}} names nothing, so it stays as text`),
    ...compared
      .filter(({ name }) => !lookup(name))
      .map(({ name }) => `${file}: ${name} in a condition names nothing, so it is always empty`),
  ];
}

const ignoredBounds = ({ file, document, parameters }: Manifest): string[] =>
  [...parameters.values()]
    .filter((parameter) => !isNumeric(parameter))
    .filter(({ name }) => Object.keys(document.args[name] ?? {}).some((key) => /^(?:min|max)(?:_float)?$/.test(key)))
    .map(({ name }) => `${file}: ${name} is not a number, so its min and max are ignored; use a pattern`);

/** What loads, but is probably not what its author meant. */
export function warningsAbout(manifest: Manifest): string[] {
  const { file, document, parameters } = manifest;
  const { format = "text", parser } = document.output ?? {};
  return [
    ...ignoredKeys(file),
    ...unknownNames(manifest),
    ...ignoredBounds(manifest),
    ...optionsBeforeOptionalArguments(document, parameters).map(
      ([option, name]) =>
        `${file}: if ${name} is left out, ${option} may take the next argument; give it a default, or use a conditional`,
    ),
    ...(parser !== undefined || PARSERS.has(format)
      ? []
      : [`${file}: output.format is not one of ${[...PARSERS.keys()].join(", ")}, so it is read as text`]),
  ];
}
