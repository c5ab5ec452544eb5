import { type Fact, type FactOf, factsOfKind } from "../facts.ts";
import { specOf } from "../programs/index.ts";
import type { StoredScript } from "../programs/spec.ts";
import { baseName, type ShellWord, type SimpleCommand, UNKNOWN, valuesOf } from "../shell/command.ts";
import { languageOfScript, type ScriptLanguage } from "../shell/interpreters.ts";
import { textSavedBy } from "../shell/output.ts";
import type { FactRecorder } from "./recorder.ts";

/** What following scripts needs of the analysis. */
export interface ScriptReader {
  readonly recorder: FactRecorder;
  /** Records all that a script does. */
  read(script: StoredScript): void;
  /** What a script does, with nothing recorded. */
  preview(script: StoredScript): readonly Fact[];
}

const LONGEST_UNCHANGED = 50_000;
const SCRIPT_ENDING = /\.(?:(?:ba|z)?sh|py|[cm]?[jt]s|rb|pl|php|ps1)$/;
/** The user wrote these to be run again and again, whatever they reset. */
const ROUTINE = /test|spec|e2e|check|lint|bench|coverage|^(?:ci|dev|start|serve|build|install|prepare|all)\b/i;
/** A script file may have a branch that wipes something. Its name or its arguments tell whether that one is meant. */
const MEANS_LOSS = /reset|drop|wipe|nuke|fresh|purge|destroy|teardown|recreate|restore|clean|release|publish/i;

/**
 * Follows the scripts that a call runs. One that the session wrote is judged like the command line, unless a sandbox
 * will hold it. Any other is the user's own, and is read only for a wipe, a push or a release, and for the scripts
 * that it runs.
 */
export class Scripts {
  readonly #reader: ScriptReader;
  readonly #followed = new Set<string>();
  /** The names and arguments of the scripts that are being followed. */
  readonly #names: string[] = [];

  constructor(reader: ScriptReader) {
    this.#reader = reader;
  }

  /** Whether this call puts text into the file that can be read beforehand. */
  isWritten(path: string): boolean {
    return this.#knownTexts(path).length > 0;
  }

  /** For a file of scripts, such as `package.json`. */
  textOf(path: string): string | undefined {
    const { recorder } = this.#reader;
    const texts = this.#knownTexts(path);
    const writes = this.#writesTo(path);
    const replacements = writes.filter(({ how }) => how !== "append").length;
    if (this.#judgesChanges && (writes.length > texts.length || replacements > 1)) recorder.add("unreadable-code");
    const parts = [replacements > 0 && texts.length > 0 ? undefined : recorder.context.files.read(path), ...texts];
    return parts.some((part) => part !== undefined) ? parts.join("\n") : undefined;
  }

  /** Follows a file that is run. `language` is that of its interpreter, and absent if it is run by its own name. */
  runFile(path: string, language: ScriptLanguage | undefined, folder: string, args: readonly ShellWord[]): void {
    const { recorder } = this.#reader;
    const { files } = recorder.context;
    const run = (text: string, origin = path): void => {
      const isBinary = !language && !this.isWritten(path) && /^[^\n]{0,80}\0/.test(text);
      const own = language ?? languageOfScript(text) ?? "shell";
      if (!isBinary) this.follow({ path: origin, name: baseName(path), text, language: own, folder, args });
    };
    const [texts, writes] = [this.#knownTexts(path), this.#writesTo(path)];
    if (texts.length > 0) run(texts.join("\n"));
    const isShell = (language ?? "shell") === "shell";
    const isReplaced = texts.length > 0 && writes.some(({ how }) => how === "replace");
    const stored = isReplaced || (!isShell && !this.#isChanged(path)) ? "" : files.read(path);
    if (stored) run(stored);
    if (!this.#judgesChanges) return;
    const isTooLarge =
      stored === undefined && files.kind(path) === "file" && (language !== undefined || SCRIPT_ENDING.test(path));
    if (isTooLarge && this.#isChanged(path)) recorder.add("unreadable-code");
    for (const { command } of writes.length > texts.length ? writes : []) {
      const copied = /^(?:cp|mv|cat|install)$/.test(command?.name ?? "") ? this.#readsOf(command) : [];
      for (const source of copied) run(this.textOf(source) ?? "", source);
      if (copied.length === 0 && isShell) recorder.add("unreadable-code");
    }
  }

  follow(script: StoredScript): void {
    const { path, name, text, folder, args } = script;
    const call = [name, ...valuesOf(args ?? [])].join(" ");
    const key = JSON.stringify([path, folder, call, script.language, text]);
    if (this.#followed.has(key)) return;
    this.#followed.add(key);
    const isChanged = this.#isChanged(path);
    this.#names.push(call);
    const isWorthReading = isChanged || (text.length < LONGEST_UNCHANGED && !path.includes("/node_modules/"));
    if (this.isWritten(path) || (isChanged && this.#judgesChanges)) this.#reader.read(script);
    else if (script.language === "shell" && isWorthReading) this.#recordLosses(script, isChanged);
    this.#names.pop();
  }

  #recordLosses(script: StoredScript, isChanged: boolean): void {
    const facts = this.#reader.preview(script);
    // Whoever wrote the script, the commits that it pushes may be the agent's.
    if (facts.some(({ kind }) => kind === "git-push"))
      for (const fact of factsOfKind(facts, "git-stage", "git-push")) this.#reader.recorder.add(fact);
    const losses = factsOfKind(facts, "wipes-database", "publishes");
    const isMeant = !script.args || MEANS_LOSS.test(this.#names.join(" "));
    const isRoutine = this.#names.some((name) => ROUTINE.test(name));
    if (isChanged || (isMeant && !isRoutine)) for (const fact of losses) this.#reader.recorder.add(fact);
  }

  get #judgesChanges(): boolean {
    const { session, sandboxed } = this.#reader.recorder.context;
    return session !== undefined && !sandboxed;
  }

  #isChanged(path: string): boolean {
    const { session, files } = this.#reader.recorder.context;
    return this.#writesTo(path).length > 0 || (session?.changed(files.realPath(path)) ?? false);
  }

  /** What this call puts into a file. What the user's own scripts write is their own, and is recorded apart. */
  #knownTexts(path: string): string[] {
    const { recorder } = this.#reader;
    return recorder
      .writesTo(path)
      .map(({ command, how }) => (command && how ? textSavedBy(command, recorder.context) : UNKNOWN))
      .filter((text) => text !== UNKNOWN);
  }

  /** What a compiler or a build writes is not meant to be read. */
  #writesTo(path: string): FactOf<"file">[] {
    const isPlain = ({ how, command }: FactOf<"file">): boolean =>
      how !== undefined || specOf(command?.name ?? "")?.selfContained === true;
    return this.#reader.recorder.writesTo(path).filter(isPlain);
  }

  #readsOf(command: SimpleCommand | undefined): string[] {
    return this.#reader.recorder.facts.flatMap((fact) =>
      fact.command === command && fact.kind === "file" && fact.access !== "write" ? fact.path : [],
    );
  }
}
