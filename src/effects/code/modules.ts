import { posix } from "node:path";
import type { CodeLanguage } from "./trace.ts";
import { unionOf, unknown, type Value } from "./value.ts";

const ENDINGS = ["", ".js", ".mjs", ".cjs", ".ts", ".rb", "/index.js", "/index.ts"];

/** The files that an import may mean, from the importer's `folder`. A package has none. */
export function modulePaths(specifier: string, language: CodeLanguage, folder: string): string[] {
  if (language !== "python")
    return specifier.startsWith(".") ? ENDINGS.map((end) => posix.join(folder, specifier + end)) : [];
  const [, dots = "", dotted = ""] = /^(\.*)(.*)$/s.exec(specifier) ?? [];
  const stem = posix.join(folder, "../".repeat(Math.max(0, dots.length - 1)), dotted.replaceAll(".", "/"));
  return [`${stem}.py`, `${stem}/__init__.py`];
}

/** What importing a module gives: its top-level names, and whatever it assigned to `module.exports`. */
export function exportsOf(names: ReadonlyMap<string, { readonly value: Value }>): Value {
  const assigned = names.get("module")?.value.fields?.get("exports") ?? unknown();
  const fields = new Map(Array.from(names, ([name, { value }]) => [name, value]));
  return unionOf([assigned, { ...unknown(), fields }]);
}
