// Which files the extensions use: those that they name, and all that these run in turn.
import type { Source } from "../surface/source.ts";
import type { CodeOrigin, Draft } from "../surface/surface.ts";
import { isInstalled, isTestFile, type Layout } from "./layout.ts";
import type { FileReason, Script } from "./other-files.ts";
import { languageOfPath } from "./places.ts";
import type { Reader } from "./reader.ts";
import type { FileReferences } from "./references.ts";
import { tasksRunBy } from "./tasks.ts";
import type { Candidate } from "./walk.ts";

const MAY_RUN_FILE =
  /sh\b|\b(?:python|node|deno|bun|ruby|perl|php|lua|source|exec)|\.(?:py|[cm]?[jt]s|rb|p[ls]|bat|cmd)|(?:^|\s)\.[ /]/;

export class FileUses {
  readonly #layout: Layout;
  readonly #references: FileReferences;
  readonly #reader: Reader;
  readonly #draft: Draft;
  /** Whether a host loads the file itself. */
  readonly #isLoaded: (file: Candidate) => boolean;
  readonly #reasons = new Map<Candidate, FileReason>();
  readonly #pending = new Map<Candidate, FileReason>();
  /** The scripts and tasks whose references have been followed. */
  readonly #followed = new Set<string>();

  constructor(
    layout: Layout,
    references: FileReferences,
    reader: Reader,
    draft: Draft,
    isLoaded: (file: Candidate) => boolean,
  ) {
    this.#layout = layout;
    this.#references = references;
    this.#reader = reader;
    this.#draft = draft;
    this.#isLoaded = isLoaded;
  }

  of(file: Candidate): FileReason | undefined {
    return this.#reasons.get(file);
  }

  add(file: Candidate, use: FileReason): void {
    const known = this.#reasons.get(file);
    const place = known?.place ?? use.place;
    const runAs = known?.runAs === "program" ? (use.runAs ?? known.runAs) : (known?.runAs ?? use.runAs);
    const isProjectCode = Boolean(use.isProjectCode && (known?.isProjectCode ?? true));
    if (known && place === known.place && runAs === known.runAs && isProjectCode === known.isProjectCode) return;
    const reason = { place, runAs, isProjectCode };
    this.#reasons.set(file, reason);
    this.#pending.set(file, reason);
  }

  /** The files that have a new reason to be read, with those added meanwhile, so that a chain is followed to its end. */
  *pending(): Iterable<[Candidate, FileReason]> {
    for (const entry of this.#pending) {
      this.#pending.delete(entry[0]);
      yield entry;
    }
  }

  followScript({ text, isShell }: Script, from: Candidate, isProjectCode: boolean): void {
    if (!this.#isFirst(`${from.path} ${isShell} ${isProjectCode}`)) return;
    if (isShell) this.followCommand(text, "script", from, isProjectCode);
    else if (!isProjectCode && !isInstalled(from.path)) this.#follow(text, "script", from);
  }

  followCommand(line: string, origin: CodeOrigin, from: Candidate, isProjectCode = origin === "server"): void {
    if (origin === "unused" || (origin === "snippet" && !MAY_RUN_FILE.test(line))) return;
    this.#follow(line, origin, from, () => isProjectCode);
    if (!isProjectCode && origin !== "snippet" && !isInstalled(from.path)) this.#followTasks(line, from);
  }

  #followTasks(line: string, from: Candidate): void {
    // A project's tests import all of its sources, and each edit of those would then differ from the lock.
    const isProjectTest = (file: Candidate): boolean =>
      isTestFile(file.pathInTarget) && !this.#layout.isInExtension(file);
    // An array's iterator sees what is added meanwhile, as when one task runs another.
    const lines = [{ line, path: from.path }];
    for (const { line, path } of lines) {
      const nearest = (...names: string[]): Source | undefined => {
        const file = this.#references.above(path, names);
        return file && this.#reader.text(file, true);
      };
      for (const { id, command } of tasksRunBy(line, nearest).filter(({ id }) => this.#isFirst(id))) {
        this.#draft.commands.push(command);
        this.#draft.runnable.push({ path: id, content: command.value });
        this.#follow(
          command.value,
          "script",
          { ...from, path: command.subject, pathInTarget: command.subject, identity: id },
          isProjectTest,
        );
        lines.push({ line: command.value, path: command.subject });
      }
    }
  }

  /** Notes the files that a command or a script may run. */
  #follow(code: string, origin: CodeOrigin, from: Candidate, isProjectCode = (_: Candidate): boolean => false): void {
    // A command that the host starts is short, and all that it names counts. Longer texts name much that is only data.
    const takesAll = origin !== "snippet" && origin !== "script";
    // A file that is merely shipped, such as a skill's reference, may speak of the project's own sources.
    const takesScripts = this.#reasons.has(from) || this.#isLoaded(from);
    for (const { file, runAs } of this.#references.namedIn(code, from.path)) {
      if (takesAll || runAs || (takesScripts && this.#isScript(file)))
        this.add(file, { runAs, isProjectCode: isProjectCode(file) });
    }
    if (isProjectCode(from) || origin === "snippet" || isInstalled(from.path)) return;
    for (const { file, runAs } of this.#references.importedBy(code, from.path)) this.add(file, { runAs });
  }

  #isScript(file: Candidate): boolean {
    return Boolean(languageOfPath(file.path) ?? this.#reader.text(file, false)?.content.startsWith("#!"));
  }

  #isFirst(script: string): boolean {
    return !this.#followed.has(script) && Boolean(this.#followed.add(script));
  }
}
