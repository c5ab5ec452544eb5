// A shell also runs code that it does not name: a package's scripts and a Makefile's recipes.
import { recipesFor } from "../effects/commands/makefile.ts";
import type { Source } from "../surface/source.ts";
import type { ShellCommand } from "../surface/surface.ts";
import { child, entriesOf, textOf } from "../surface/tree.ts";
import { groupedBy, remembered } from "../text/lookup.ts";
import { matchesIn } from "../text/search.ts";
import { parseDocument } from "./syntax/syntax.ts";

/** It is read and pinned apart from its file, whose other tasks no extension runs, and which changes often. */
export interface Task {
  /** Such as `package.json#lint`. */
  readonly id: string;
  readonly command: ShellCommand;
}

const RUNS_PACKAGE_SCRIPT = /\b(?:p?npm|yarn|bun)(?: +(?:-\S+|run(?:-script)?)){0,8} +([\w:.-]+)/g;
const RUNS_MAKE = /\bmake(?<=(?:^|[;&|(])[ \t]{0,40}make)((?: +[\w./=-]+){0,50})(?![^\s;&|)])/gm;

/** A package's scripts by name. Of a repeated key, the package managers take the last. */
const scriptsOf = remembered((source: Source) => {
  const entries = entriesOf(child(parseDocument(source, "json").root, "scripts"));
  return new Map(entries.map(({ key, value }) => [key.value, textOf(value)]));
});

function scriptTasks(source: Source, names: readonly string[]): Task[] {
  return [...new Set(names.flatMap((name) => [`pre${name}`, name, `post${name}`]))].flatMap((name) => {
    const line = scriptsOf(source).get(name);
    return line ? { id: `${source.path}#${name}`, command: { ...line, origin: "script", subject: source.path } } : [];
  });
}

/** Each new call reads the Makefile anew. Past this many, all of it counts as one task. */
const MOST_MAKE_CALLS = 64;
const callsSeen = remembered((_: Source) => new Set<string>());

function makeTasks(source: Source, calls: readonly string[]): Task[] {
  const { path, content } = source;
  const task = (goal: string, value: string): Task => {
    // A recipe's variables are filled in, so a finding points at its goal.
    const start = content.indexOf(`\n${goal}:`) + 1;
    const span = { source, start, end: start };
    return { id: `${path}#${goal}`, command: { value, span, origin: "script", subject: path } };
  };
  const [seen, key] = [callsSeen(source), calls.join()];
  if (seen.size > MOST_MAKE_CALLS || seen.has(key)) return [];
  if (seen.add(key).size > MOST_MAKE_CALLS) return [task("*", content.replace(/^\t[@+-]*/gm, ""))];
  const goals = calls.map((words) => words.split(" ").filter((word) => /^[\w.][^=]*$/.test(word)));
  // With no goal, it makes the first.
  const runs = [
    ...(goals.some(({ length }) => length > 0) ? [goals.flat()] : []),
    ...(goals.some(({ length }) => length === 0) ? [[]] : []),
  ];
  const recipes = runs.flatMap((words) =>
    recipesFor([path], words, (file) => (file === path ? content : undefined), false),
  );
  return Array.from(
    groupedBy(recipes, ({ goal }) => goal),
    ([goal, parts]) => task(goal, parts.map(({ text }) => text).join("\n")),
  );
}

/** `nearest` gives the closest file of one of these names. */
export function tasksRunBy(command: string, nearest: (...names: string[]) => Source | undefined): Task[] {
  const callsOf = (pattern: RegExp): string[] => Array.from(matchesIn(command, pattern), ([, words = ""]) => words);
  const [scripts, makes] = [callsOf(RUNS_PACKAGE_SCRIPT), callsOf(RUNS_MAKE)];
  const manifest = scripts.length > 0 && nearest("package.json");
  const makefile = makes.length > 0 && nearest("GNUmakefile", "makefile", "Makefile");
  return [...(manifest ? scriptTasks(manifest, scripts) : []), ...(makefile ? makeTasks(makefile, makes) : [])];
}
