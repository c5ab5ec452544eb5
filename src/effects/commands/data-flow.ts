import { holdsCredentials } from "../../knowledge/credentials.ts";
import { isMetadataService } from "../../knowledge/endpoints.ts";
import { GIT_SUBCOMMANDS } from "../../knowledge/git.ts";
import { setOf } from "../../text/words.ts";
import { type Fact, factsOfKind } from "../facts.ts";
import { baseName, inputFilesOf, type ShellWord, type SimpleCommand, UNKNOWN } from "../shell/command.ts";
import { codeGivenTo, executableOf } from "../shell/interpreters.ts";
import { resolved } from "./context.ts";
import { loadsCode } from "./environment.ts";
import type { FactRecorder } from "./recorder.ts";

/** Where the text in a stream, a variable or a file came from. */
interface Content {
  /** The request or the decoding that brought it in. */
  readonly origin?: Fact | undefined;
  /** The files and secrets that it was read from. */
  readonly reads: readonly Fact[];
}

/** The reads and downloads that went into files, by the files' names alone, since scripts spell a folder differently. */
export type FileFlows = ReadonlyMap<string, readonly Fact[]>;

/** Where a script's data ends up, for other scripts to take up. */
export interface ScriptOutputs {
  readonly files: FileFlows;
  readonly printed: readonly Fact[];
  /** What code writes into those files. A shell command shows that by itself. */
  readonly texts?: ReadonlyMap<string, string>;
}

export const METADATA_SECRET = { kind: "secret", source: "program", name: "the cloud's metadata service" } as const;

const NOTHING: Content = { reads: [] };
/** Given a file's name, these pass on nothing of its content. */
const OPENS_NO_FILE = setOf("echo printf [ test local basename dirname readlink realpath");
const MOST_READS = 64;
const REMEMBERED_DOWNLOADS = 1_000;
const EARLIER_DOWNLOAD: Content = { origin: { kind: "downloads", start: 0, end: 0 }, reads: [] };

const downloads = (fact: Fact): boolean =>
  fact.kind === "downloads" ||
  ((fact.kind === "send" || fact.kind === "fetch") && /^(?:http|socket|dns)$/.test(fact.channel ?? ""));

/** Whether a command's output holds what this fact of it read. */
export const isRead = (fact: Fact): boolean =>
  (fact.kind === "git" && GIT_SUBCOMMANDS.printContent.has(fact.subcommand)) ||
  fact.kind === "secret" ||
  fact.kind === "observes" ||
  fact.kind === "encodes" ||
  (fact.kind === "file" && fact.access === "read" && fact.how !== "sign-in" && fact.how !== "no-values");

const secretReads = new WeakMap<Fact, boolean>();

function isSecret(fact: Fact): boolean {
  const answer = secretReads.get(fact) ?? (fact.kind !== "file" || holdsCredentials(fact.path, false));
  secretReads.set(fact, answer);
  return answer;
}

export const holdsSecret = (sources: readonly Fact[]): boolean =>
  sources.some((fact) => fact.kind === "secret" || (fact.kind === "file" && isSecret(fact)));

/** Each of these sources once, up to a limit. Padding with ordinary files does not push a secret off the list. */
export function bounded(sources: readonly Fact[]): readonly Fact[] {
  if (sources.length < 2) return sources;
  const all = [...new Set(sources)];
  return all.length > MOST_READS ? [...new Set([...all.filter(isSecret), ...all])].slice(0, MOST_READS) : all;
}

function merged(contents: readonly (Content | undefined)[]): Content {
  const filled = new Set(contents);
  filled.delete(undefined);
  filled.delete(NOTHING);
  if (filled.size < 2) return [...filled][0] ?? NOTHING;
  let origin: Fact | undefined;
  const reads = new Set<Fact>();
  for (const content of filled) {
    if (content?.origin && (!origin || (downloads(content.origin) && !downloads(origin)))) origin = content.origin;
    for (const read of content?.reads ?? []) reads.add(read);
  }
  return { origin, reads: bounded([...reads]) };
}

function contentOf(facts: readonly Fact[], origin = facts.find(({ kind }) => kind === "decodes")): Content {
  const reads = facts.filter(isRead);
  return origin || reads.length > 0 ? { origin, reads } : NOTHING;
}

const withoutScheme = ({ value }: { readonly value: string }): string => value.replace(/^https?:\/\//, "");

/** Names that are known only at run time stand for one file if they come from the same variable or command. */
function fileKey({ folder, program, args, redirects }: SimpleCommand, name: string): string {
  const path = resolved(folder, name);
  if (baseName(path) !== UNKNOWN) return path;
  const words = [program, ...args, ...redirects.map(({ target }) => target)];
  const word = words.find(({ value }) => resolved(folder, value) === path);
  return `${path}${word?.variables[0] ?? word?.from[0]?.start ?? ""}`;
}

/**
 * Follows text through pipes, substitutions, variables and files. It tells each send what it carries, and records
 * where downloaded or decoded text is run.
 */
export class DataFlow {
  /** A download that has filled files whose names cannot be told, as an archive or a repository does. */
  unpacked: Fact | undefined;
  readonly #recorder: FactRecorder;
  readonly #outputs = new Map<SimpleCommand, Content>();
  readonly #files = new Map<string, Content>();

  readonly #words = new WeakMap<readonly SimpleCommand[], Content>();
  /** What other scripts have put into files. */
  inherited: FileFlows = new Map();

  constructor(recorder: FactRecorder) {
    this.#recorder = recorder;
  }

  get outputs(): ScriptOutputs {
    const files = Array.from(this.#files, ([path, { origin, reads }]): [string, Fact[]] => [
      baseName(path),
      origin ? [origin, ...reads] : [...reads],
    ]);
    const taken = new Set([...this.#outputs.keys()].flatMap(({ input }) => input?.from ?? []));
    const printed = Array.from(this.#outputs, ([command, output]) =>
      command.output || taken.has(command) ? undefined : output,
    );
    return { files: new Map(files), printed: merged(printed).reads };
  }

  /** Takes in a command, whose facts are those recorded from index `first` on. */
  follow(command: SimpleCommand, first: number): void {
    const { facts } = this.#recorder;
    const own = facts.slice(first).filter((fact) => fact.command === command);
    const inFile = (word: ShellWord): Content => merged([this.#inWord(word), this.#inFile(command, word.value)]);
    const input = merged([this.#inWord(command.input), ...inputFilesOf(command).map(inFile)]);
    const files = factsOfKind(own, "file");
    const read = files.filter(({ access }) => access !== "write").map(({ path }) => this.#inFile(command, path));
    const words = command.program.value.includes("/") ? [command.program, ...command.args] : command.args;
    const named = OPENS_NO_FILE.has(command.name)
      ? words.map((word) => this.#inWord(word))
      : [...words.map(inFile), ...read];
    const taken = merged([input, ...named]);
    const reads = own
      .filter(isRead)
      .map((fact) =>
        fact.kind === "encodes" ? { ...fact, hidesSecret: holdsSecret([...taken.reads, ...own]) } : fact,
      );
    const passed = merged([taken, contentOf(reads)]);

    const decoded = new Set(command.args.filter((word) => this.#isDecoded(word)).map(withoutScheme));
    // A request that code makes knows already which of the code's own reads it carries.
    for (const [index, fact] of facts.slice(first).entries()) {
      if ((fact.kind !== "send" && fact.kind !== "fetch") || fact.command !== command) continue;
      const carries = [...(fact.carries ?? []), ...(fact.carries ? input : passed).reads];
      const disguised = fact.disguised ?? (fact.to !== undefined && decoded.has(withoutScheme(fact.to)));
      facts[first + index] = { ...fact, carries, disguised };
    }
    this.#recordRun(command, own, input);

    const request = own.find(downloads);
    // A response holds nothing of what was sent for it.
    const output = request
      ? {
          origin: request,
          reads: "host" in request && isMetadataService(request.host ?? "") ? [{ ...request, ...METADATA_SECRET }] : [],
        }
      : merged([contentOf(own.filter(({ kind }) => kind === "decodes")), passed]);
    this.#outputs.set(command, output);
    if (own.some(({ kind }) => kind === "unpacks")) this.unpacked ??= output.origin;
    if (!output.origin && output.reads.length === 0) return;
    // A target may be a folder that does not exist yet, which takes each source under its own name.
    const names = files.filter(({ path }) => this.#inFile(command, path)).map(({ path }) => `/${baseName(path)}`);
    for (const { access, how, path } of files) {
      if (access !== "write" || how === "attributes" || path.startsWith("/dev/null")) continue;
      for (const name of ["", ...names.slice(0, MOST_READS)]) this.#save(fileKey(command, path + name), output);
    }
  }

  #inWord(word: ShellWord | undefined): Content {
    if (!word?.from.length) return NOTHING;
    const content = this.#words.get(word.from) ?? merged(word.from.map((source) => this.#outputs.get(source)));
    this.#words.set(word.from, content);
    return content;
  }

  #isDecoded(word: ShellWord): boolean {
    if (!withoutScheme(word).startsWith(UNKNOWN)) return false;
    const { origin, reads } = this.#inWord(word);
    return origin?.kind === "decodes" && origin.command?.name !== "tr" && reads.length === 0;
  }

  #inFile(command: SimpleCommand, name: string): Content | undefined {
    const { downloads: earlier } = this.#recorder.context;
    if (this.#files.size + earlier.size + this.inherited.size === 0) return undefined;
    const path = fileKey(command, name);
    const left = this.inherited.get(baseName(path));
    if (left) return merged([this.#files.get(path), contentOf(left, left.find(downloads))]);
    return this.#files.get(path) ?? (earlier.has(path) ? EARLIER_DOWNLOAD : undefined);
  }

  #save(path: string, content: Content): void {
    const { downloads: saved } = this.#recorder.context;
    this.#files.set(path, merged([content, this.#files.get(path)]));
    if (content.origin) saved.add(path);
    const [oldest] = saved;
    if (oldest && saved.size > REMEMBERED_DOWNLOADS) saved.delete(oldest);
  }

  #recordRun(command: SimpleCommand, own: readonly Fact[], input: Content): void {
    const { program, assignments } = command;
    const given = codeGivenTo(command);
    const evaluatesInput = given?.language !== "shell" && own.some((fact) => fact.kind === "run" && fact.evaluated);
    const runsInput = given && !given.file && (given.code === command.input || evaluatesInput);
    const file = given?.file ?? executableOf(command);
    const { origin: source } = merged([
      runsInput ? input : undefined,
      this.#inWord(given?.code),
      this.#inWord(given?.file),
      file && this.#inFile(command, file.value),
      ...Array.from(assignments, ([name, { value }]) =>
        loadsCode(name, value) ? this.#inFile(command, value.replace(/^-\S+[ =]/, "")) : undefined,
      ),
      program.computed ? this.#inWord(program) : undefined,
    ]);
    if (source) {
      const code = downloads(source) ? "downloaded" : "decoded";
      this.#recorder.add({ kind: "run", code, source, evaluated: command.name === "eval" });
      // Once a person has let it run, it is not asked about again.
      if (file) this.#recorder.context.downloads.delete(fileKey(command, file.value));
    } else if (input.origin && downloads(input.origin) && own.some(({ kind }) => kind === "obeys-input")) {
      this.#recorder.add("unreadable-code");
    }
  }
}
