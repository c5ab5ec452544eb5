// Which files a command or a script names, and so may run.
import { posix } from "node:path";
import { modulePaths } from "../effects/code/modules.ts";
import { groupedBy } from "../text/lookup.ts";
import { matchesIn, matchesWildcard } from "../text/search.ts";
import { pythonImportsIn, relativeImportsIn } from "./imports.ts";
import { foldersAbove } from "./layout.ts";
import { type RunAs, runAt, runInLoop } from "./run-as.ts";
import { type Candidate, isSkippedName } from "./walk.ts";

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
/** Node runs a module with any other ending as JavaScript. */
const SAYS_ITS_FORMAT = /\.(?:json|node|wasm|css|rb|[cm]?[jt]sx?)$/;

const partsOf = (text: string): string[] => text.toLowerCase().match(PART) ?? [];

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
    for (const name of pythonImportsIn(code))
      for (const file of this.#nearest(from, modulePaths(name, "python", "."))) yield { file };
    for (const name of relativeImportsIn(code)) {
      for (const path of modulePaths(name, "javascript", posix.dirname(from))) {
        const file = this.#at(path);
        if (file) yield { file, runAs: SAYS_ITS_FORMAT.test(path) ? undefined : "javascript" };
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
