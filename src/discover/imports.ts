// The names of the modules that a script or a command imports.
import { matchesIn } from "../text/search.ts";

const PYTHON_IMPORT =
  /(?:^|[;:"'])[ \t]*(?:from +([\w.]{1,200}) +import +(\([^()]*|[\w, ]+)|import +([\w., ]{1,300}))|\bpython[\d.]* (?:-\w+ )*?-m ([\w.]{1,200})/gm;
const RELATIVE_IMPORT =
  /(?:from|import|require)[ (]*["'`](\.{1,2}\/[^"'`\n]{1,200})["'`]|require_relative[ (]*["']([^"'\n]{1,200})["']/g;

/** Dotted names, each with those of its packages: importing `a.b.c` runs `a` and `a.b` first. */
export function pythonImportsIn(code: string): Set<string> {
  const names = new Set<string>();
  for (const [, parent = "", members, modules, main] of matchesIn(code, PYTHON_IMPORT)) {
    const listed = (members ?? modules ?? `${main}.__main__`).replace(/#.*/g, "").match(/[\w.]{1,200}/g) ?? [];
    for (const name of listed.map((one) => parent.replace(/\w$/, "$&.") + one))
      for (const { 0: step, index } of name.matchAll(/\w+/g)) names.add(name.slice(0, index + step.length));
  }
  return names;
}

/** Paths from the script's folder, in JavaScript or Ruby. */
export function relativeImportsIn(code: string): Set<string> {
  const paths = Array.from(matchesIn(code, RELATIVE_IMPORT), ([, path, beside]) => path ?? `./${beside}`);
  // TypeScript imports a source file by the name that it has once compiled.
  return new Set(paths.flatMap((path) => [path, path.replace(/\.([cm]?)js$/, ".$1ts")]));
}
