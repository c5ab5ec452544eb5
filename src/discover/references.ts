// Which files a command or a script names, and so may run.
import { posix } from "node:path";
import { modulePaths } from "../effects/code/modules.ts";
import type { Language } from "../surface/surface.ts";
import { foldersAbove } from "./layout.ts";
import { languageNamed } from "./places.ts";
import type { Candidate } from "./walk.ts";

export interface Reference {
  readonly file: Candidate;
  /** The language that the text runs it as, if it plainly runs it. */
  readonly runAs?: Language | undefined;
}

const WORD = /[^\s"'`$(){}<>|;&=~@[\],]+/g;
const LONGEST_PATH = 300;
const PYTHON_IMPORT = /^[ \t]*(?:from +\.*([\w.]*) +import +\(?([\w, ]+)|import +([\w., ]+))/gm;
const RELATIVE_IMPORT = /(?:from|import|require(?:_relative)?)[ (]*["'](\.{1,2}\/[^"'\n]{1,200})["']/g;

/** The interpreter that stands before a word in its command, or that the word's file is piped into. */
function interpreterAt(text: string, start: number, end: number): Language | undefined {
  const before = text.slice(Math.max(0, start - LONGEST_PATH), start);
  const program = /(?:^|[\s/;&|("'])([\w.]+)(?: +(?:run|-[^c\s]\S*|<))* +\S*$/.exec(before)?.[1] ?? "";
  const piped = /^["']? *\| *(\w+)/.exec(text.slice(end, end + 20))?.[1] ?? "";
  if (program === "source" || program === "." || program === "exec") return "shell";
  return languageNamed(program) ?? (program === "cat" && piped.endsWith("sh") ? "shell" : undefined);
}

export class FileReferences {
  readonly #files: ReadonlyMap<string, Candidate>;
  /** What a path to one of the files can end in. */
  readonly #names: ReadonlySet<string>;
  readonly #findSkipped: (path: string) => Candidate | undefined;

  constructor(candidates: readonly Candidate[], findSkipped: (path: string) => Candidate | undefined) {
    this.#files = new Map(candidates.map((candidate) => [candidate.path, candidate]));
    this.#names = new Set(candidates.map(({ path }) => posix.basename(path)));
    this.#findSkipped = findSkipped;
  }

  /** The files that a text in the file `from` names, such as `${CLAUDE_PLUGIN_ROOT}/hooks/check.sh`. */
  *namedIn(written: string, from: string): Iterable<Reference> {
    const text = written.replaceAll("\\", "/");
    for (const { 0: word, index } of text.matchAll(WORD)) {
      const name = word.replace(/^[A-Z_]+(?=\/)/, "").replace(/(?<=\w)\.$/, "");
      const mayBeSkipped = /(?:^|\/)(?:\.\w|__|node_modules|venv|site-packages)/.test(name);
      if (word.length > LONGEST_PATH || !(mayBeSkipped || this.#names.has(posix.basename(name)))) continue;
      const runAs = interpreterAt(text, index, index + word.length);
      if (!runAs && !/[./]/.test(word)) continue;
      for (const folder of foldersAbove(from)) {
        const file = this.#at(posix.join(folder || ".", name));
        if (file) yield { file, runAs };
      }
    }
  }

  /** The modules beside a script that it imports. */
  *importedBy(code: string, from: string): Iterable<Candidate> {
    const folder = posix.dirname(from);
    const python = Array.from(code.matchAll(PYTHON_IMPORT)).flatMap(([, parent, members, modules]) => {
      const names = (members ?? modules ?? "").split(",").map((name) => name.trim().split(" ")[0]);
      const dotted = parent ? [parent, ...names.map((name) => `${parent}.${name}`)] : names;
      return dotted.flatMap((name = "") => modulePaths(name, "python", folder));
    });
    const others = Array.from(code.matchAll(RELATIVE_IMPORT)).flatMap(([, path = ""]) =>
      modulePaths(path, "javascript", folder),
    );
    for (const path of [...python, ...others]) {
      const file = this.#at(path);
      if (file) yield file;
    }
  }

  #at(path: string): Candidate | undefined {
    return this.#files.get(path) ?? this.#findSkipped(path);
  }
}
