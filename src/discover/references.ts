// Which files a command or a script names, and so may run.
import { posix } from "node:path";
import { modulePaths } from "../effects/code/modules.ts";
import type { Language } from "../surface/surface.ts";
import { groupedBy } from "../text/lookup.ts";
import { matchesIn, matchesWildcard } from "../text/search.ts";
import { foldersAbove } from "./layout.ts";
import { languageNamed } from "./places.ts";
import { type Candidate, isSkippedName } from "./walk.ts";

/** How a text runs a file: in an interpreter's language, or as a `program`, which says its language itself. */
export type RunAs = Language | "program";

export interface Reference {
  readonly file: Candidate;
  /** Set if the text plainly runs it. */
  readonly runAs?: RunAs | undefined;
}

const WORD = /[^\s"'`$(){}<>|;&=~[\],]+/g;
const PART = /[^\s"'`$(){}<>|;&=~[\],/]+/g;
const LONGEST_PATH = 300;
/** What stands for a folder at the start of a path, or marks an import. */
const PLACEHOLDER = /^(?:%\w+%|[A-Z_]+(?=\/)|@)/;
const IN_SKIPPED_FOLDER = /(?:^|\/)(?:\.\w|__|node_modules|venv|site-packages)/;

/** What stands before a word within its own argument, such as `"$(dirname "$0")`. A lookbehind reads backwards, once. */
const START_OF_ARGUMENT = /$(?<=((?:\$\([^()\n]*\)|\\ |[^\s;&|()[])*))/;
const INTERPRETER = /$(?<=(?:^|[\s/;&|("'])([\w.]+)(?:["'],)?((?: +(?:run|-[^c\s]\S*|<))* +))/;
/** They run a file in a language that no code fence is read as. */
const OTHER_INTERPRETER = /^(?:[gm]?awk|go|java|swift|tclsh|expect)$/;
const START_OF_COMMAND = /$(?<=(?:^|[;&|{]|(?<!\\\r?)\n|\$\(|\b(?:then|do|else|if|sudo|nohup) |-c ["'])[ \t]*)/;
const STARTS_PROCESS = /$(?<=\b(?:run|call|Popen|system|check_\w+|(?:exec|spawn)\w*)\(\[?\s*)/;

const PYTHON_IMPORT =
  /(?:^|[;:"'])[ \t]*(?:from +([\w.]{1,200}) +import +(\([^()]*|[\w, ]+)|import +([\w., ]{1,300}))|\bpython[\d.]* (?:-\w+ )*?-m ([\w.]{1,200})/gm;
const RELATIVE_IMPORT =
  /(?:from|import|require)[ (]*["'`](\.{1,2}\/[^"'`\n]{1,200})["'`]|require_relative[ (]*["']([^"'\n]{1,200})["']/g;

const partsOf = (text: string): string[] => text.toLowerCase().match(PART) ?? [];
const textBefore = (text: string, end: number): string => text.slice(Math.max(0, end - LONGEST_PATH), end);

/** How the word at this place is run: by the interpreter before it, by the shell that it is piped into, or by itself. */
function runAt(text: string, start: number, end: number): RunAs | undefined {
  const [head, after] = [textBefore(text, start), text.slice(end, end + 20)];
  const argument = START_OF_ARGUMENT.exec(head)?.[1] ?? "";
  const before = head.slice(0, head.length - argument.length);
  const [, program = "", options = ""] = INTERPRETER.exec(before) ?? [];
  if (program === "source" || program === ".")
    return START_OF_COMMAND.test(before.slice(0, -(program + options).length)) ? "shell" : undefined;
  if (program === "cat") return /^["']? *\| *\w*sh\b/.test(after) ? "shell" : undefined;
  const language = OTHER_INTERPRETER.test(program) ? "other" : languageNamed(program);
  // A list of files has a path at the start of each line too, but not one like `./a` or `$ROOT/a` with no comma after it.
  const whole = argument + text.slice(start, end);
  const isPath =
    whole.includes("/") && !whole.includes("=") && (/^["']*[./$~%]/.test(whole) || !/[\n|{]\s*$/.test(before));
  const isCommand = STARTS_PROCESS.test(before) || (START_OF_COMMAND.test(before) && !/^["']?[,:]/.test(after));
  return language ?? (program === "exec" || (isPath && isCommand) ? "program" : undefined);
}

/** How the files of `for NAME in PATTERN` are run within the loop. */
function runInLoop(text: string, start: number): RunAs | undefined {
  const name = /\bfor (\w+) in [^;\n]*$/.exec(textBefore(text, start))?.[1];
  if (!name) return undefined;
  const uses = text.slice(start, start + LONGEST_PATH).matchAll(new RegExp(`\\$\\{?${name}\\b`, "g"));
  return Array.from(uses, ({ 0: use, index }) => runAt(text, start + index, start + index + use.length)).find(Boolean);
}

/** By the last word of their paths. */
type FilesByName = ReadonlyMap<string | undefined, readonly Candidate[]>;

export class FileReferences {
  readonly #files: ReadonlyMap<string, Candidate>;
  /** The last word of each file's path. */
  readonly #names: ReadonlySet<string | undefined>;
  /** Each file with the words of its path, by the rarest of them: many skills have a script of the same name. */
  readonly #byPart: ReadonlyMap<string | undefined, readonly { file: Candidate; parts: string[] }[]>;
  readonly #byFolder: ReadonlyMap<string, readonly Candidate[]>;
  readonly #findSkipped: (path: string) => Candidate | undefined;

  constructor(candidates: readonly Candidate[], findSkipped: (path: string) => Candidate | undefined) {
    this.#files = new Map(candidates.map((candidate) => [candidate.path, candidate]));
    this.#findSkipped = findSkipped;
    const entries = candidates.map((file) => ({ file, parts: partsOf(file.path) }));
    const uses = groupedBy(
      entries.flatMap(({ parts }) => parts),
      (part) => part,
    );
    const count = (part: string): number => uses.get(part)?.length ?? 0;
    this.#names = new Set(entries.map(({ parts }) => parts.at(-1)));
    this.#byPart = groupedBy(entries, ({ parts }) => parts.toSorted((a, b) => count(a) - count(b))[0]);
    this.#byFolder = groupedBy(candidates, ({ path }) => posix.dirname(path));
  }

  /** The files that a text in the file `from` names, such as `${CLAUDE_PLUGIN_ROOT}/hooks/check.sh`. */
  *namedIn(written: string, from: string): Iterable<Reference> {
    const text = written.replace(/\\(?![ \r\n])/g, "/");
    const seen = new Set<string>();
    let mentioned: FilesByName | undefined;
    for (const { 0: word, index } of matchesIn(text, WORD)) {
      // Node adds the ending itself.
      const isModule = text.endsWith("node ", index);
      if (!isModule && !this.#mayName(word, from)) continue;
      const isPattern = word.includes("*");
      const name = word.replace(text[index - 1] === "$" ? /^\w+/ : PLACEHOLDER, "").replace(/(?<=\w)\.$/, "");
      const runAs = isPattern ? runInLoop(text, index) : runAt(text, index, index + word.length);
      if (!runAs && (isPattern || !/[./]/.test(word))) continue;
      const key = `${runAs} ${name}`;
      if (seen.has(key)) continue;
      seen.add(key);
      mentioned ??= this.#mentionedIn(`${from} ${text.replaceAll("\\", "")}`);
      const files = isPattern ? this.#matching(name, from) : this.#resolve(name, from, mentioned);
      if (isModule) files.push(...this.#nearest(from, modulePaths(`./${name}`, "javascript", ".")));
      for (const file of files) yield { file, runAs };
    }
  }

  /** The modules that a script or a command imports. */
  *importedBy(code: string, from: string): Iterable<Reference> {
    for (const [, parent, members, modules, main] of matchesIn(code, PYTHON_IMPORT)) {
      const listed = (members ?? modules ?? `${main}.__main__`).replace(/#.*/g, "").match(/[\w.]{1,200}/g) ?? [];
      const dotted = listed.map((name) => (parent ? `${parent.replace(/\w$/, "$&.")}${name}` : name));
      // Importing `a.b.c` runs `a` and `a.b` first.
      const steps = new Set(
        dotted.flatMap((name) =>
          Array.from(name.matchAll(/\w+/g), (step) => name.slice(0, step.index + step[0].length)),
        ),
      );
      for (const step of steps)
        for (const file of this.#nearest(from, modulePaths(step, "python", "."))) yield { file };
    }
    for (const [, path, beside] of matchesIn(code, RELATIVE_IMPORT)) {
      // TypeScript imports a source file by the name that it has once compiled.
      const names = new Set([path ?? `./${beside}`, path?.replace(/\.([cm]?)js$/, ".$1ts") ?? ""]);
      for (const name of [...names].flatMap((one) => modulePaths(one, "javascript", posix.dirname(from)))) {
        const file = this.#at(name);
        if (file)
          yield { file, runAs: /\.(?:json|node|wasm|css|rb|[cm]?[jt]sx?)$/.test(name) ? undefined : "javascript" };
      }
    }
  }

  /** The first of these files in the nearest folder above `from` that has one. */
  above(from: string, names: readonly string[]): Candidate | undefined {
    return this.#nearest(from, names)[0];
  }

  /** Most words of a script name no file, and this is what they cost. */
  #mayName(word: string, from: string): boolean {
    if (!/[./@]/.test(word)) return this.#names.has(word) || this.#names.has(word.toLowerCase());
    if (word.length > LONGEST_PATH) return false;
    const last = word.slice(word.lastIndexOf("/") + 1).toLowerCase();
    if (this.#names.has(last.replace(/^@|\.$/g, ""))) return true;
    if (!word.includes("/")) return isSkippedName(word);
    return last.includes("*") || IN_SKIPPED_FOLDER.test(word) || !this.#files.has(from);
  }

  /** The files of whose paths a text holds every word. */
  #mentionedIn(text: string): FilesByName {
    const words = new Set(partsOf(text));
    const files = [...words]
      .flatMap((word) => this.#byPart.get(word) ?? [])
      .flatMap(({ file, parts }) => (parts.every((part) => words.has(part)) ? file : []));
    return groupedBy(files, ({ path }) => partsOf(path).at(-1));
  }

  #resolve(name: string, from: string, mentioned: FilesByName): Candidate[] {
    const paths = new Set([
      posix.normalize(name),
      ...foldersAbove(from).map((folder) => posix.join(folder || ".", name)),
    ]);
    const exact = [...paths].flatMap((path) => this.#at(path) ?? []);
    // The rest of the path may stand elsewhere in the text: after `cd`, in a variable, or before a space.
    const tail = name.replace(/^(?:\.{0,2}\/)+/, "").toLowerCase();
    const pieced = (mentioned.get(posix.basename(tail)) ?? []).filter(
      ({ path, identity }) => name === identity || path.toLowerCase().endsWith(tail),
    );
    return [...exact, ...pieced];
  }

  #matching(pattern: string, from: string): Candidate[] {
    const fits = (wanted: string, found: string): boolean => matchesWildcard(wanted.split("*"), found);
    return foldersAbove(from)
      .map((above) => posix.join(above || ".", posix.dirname(pattern)))
      .flatMap((folder) =>
        folder.includes("*") ? [...this.#byFolder.keys()].filter((one) => fits(folder, one)) : folder,
      )
      .flatMap((folder) => this.#byFolder.get(folder) ?? [])
      .filter(({ path }) => fits(posix.basename(pattern), posix.basename(path)));
  }

  /** Those of the paths that exist in the nearest folder above `from` that has any. */
  #nearest(from: string, paths: readonly string[]): Candidate[] {
    for (const folder of foldersAbove(from)) {
      const files = paths.flatMap((path) => this.#at(path[0] === "." ? posix.join(folder, path) : folder + path) ?? []);
      if (files.length > 0) return files;
    }
    return [];
  }

  #at(path: string): Candidate | undefined {
    return this.#files.get(path) ?? this.#findSkipped(path);
  }
}
