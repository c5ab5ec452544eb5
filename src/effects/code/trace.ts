import { type FileFlows, isRead, type ScriptOutputs } from "../commands/data-flow.ts";
import type { Behaviour, Fact, FileAccess, Location } from "../facts.ts";
import { baseName, UNKNOWN } from "../shell/command.ts";
import { derivedFrom, isListed, isMark, LISTED, sourcesOf, unionOf, unknown, type Value } from "./value.ts";

/** `other` is Perl, Ruby, PHP and the like. */
export type CodeLanguage = "python" | "javascript" | "other";

/** What the analysis needs to know of where the code runs. */
export interface CodeContext {
  /** Gives the facts of a command line that the code starts. */
  factsOfLine(line: string): readonly Fact[];
  /** Makes absolute a path that is relative or under `~`. */
  place(path: string): string;
  /** The text of a module that should be followed too, by its path from the folder of the code. */
  readModule(path: string): string | undefined;
  /** What other scripts have put into files. */
  readonly inherited?: FileFlows | undefined;
  /** Whether the value of the last statement is printed, as by `node -p`. */
  readonly printsResult?: boolean | undefined;
}

export const isDownload = ({ kind }: Fact): boolean => kind === "fetch" || kind === "send" || kind === "downloads";

/** Whether a request that is given this source gives something away. */
export const isCarried = (source: Fact): boolean => !isDownload(source) && source.kind !== "decodes" && !isMark(source);

/** What a file is known by. A command may spell its folder differently, so the folder counts only if the name is unknown. */
const keyOf = (path: string): string => (baseName(path) === UNKNOWN ? path : baseName(path));

/** The facts of one piece of code, and what it has done so far to its surroundings. */
export class Trace {
  readonly source: string;
  readonly language: CodeLanguage;
  readonly context: CodeContext;
  /** The call that is being followed. */
  location: Location = { start: 0, end: 0 };
  /** Where the code has moved to, if it has. */
  folder: string | undefined;
  readonly #written = new Map<string, Value>();
  /** The folder that the code has unpacked a download into, with that download. */
  unpacked: { readonly folder: string; readonly source: Fact } | undefined;
  /** Whether the code has encrypted the files that it finds in a folder. */
  encryptsFolder = false;
  readonly #printed = new Set<Fact>();
  readonly #hostsHeard = new Set<string | undefined>();
  readonly #lines = new Map<string, readonly Fact[]>();
  readonly #recorded = new Set<Fact>();
  readonly #known = new Map<string, Fact>();
  readonly #ids = new Map<Fact, number>();

  constructor(source: string, language: CodeLanguage, context: CodeContext) {
    this.source = source;
    this.language = language;
    this.context = context;
    for (const [name, sources] of context.inherited ?? []) this.#written.set(name, unknown(sources));
  }

  get outputs(): ScriptOutputs {
    const files = Array.from(
      this.#written,
      ([name, content]) => [name, sourcesOf(content).filter((source) => !isMark(source))] as const,
    );
    const texts = Array.from(
      this.#written,
      ([name, content]) => [name, content.texts.toReversed().join("\n")] as const,
    );
    return { files: new Map(files), texts: new Map(texts), printed: [...this.#printed].filter(isRead) };
  }

  get facts(): Fact[] {
    return Array.from(this.#recorded, (fact) =>
      fact.kind === "send" && this.#hostsHeard.has(fact.host) ? { ...fact, ignoresReply: false } : fact,
    );
  }

  /** Notes that the code looks into a value, which may be a server's answer. */
  lookInto({ sources }: Value): void {
    for (const source of sources) if (source.kind === "send") this.#hostsHeard.add(source.host);
  }

  factsOfLine(line: string): readonly Fact[] {
    const facts = this.#lines.get(line) ?? this.context.factsOfLine(line);
    this.#lines.set(line, facts);
    return facts;
  }

  /** A fact at the current call, not yet recorded. A call that is followed again gives the same object. */
  fact(behaviour: Behaviour): Fact {
    const fact: Fact = { ...behaviour, ...this.location, command: undefined };
    const key = JSON.stringify(fact, (_, part: Fact) => this.#ids.get(part) ?? part);
    const known = this.#known.get(key);
    if (known) return known;
    this.#known.set(key, fact);
    this.#ids.set(fact, this.#ids.size);
    return fact;
  }

  record(behaviour: Behaviour): Fact {
    const fact = this.fact(behaviour);
    this.#recorded.add(fact);
    return fact;
  }

  /**
   * Records an access to each path that the value may be. A piece that cannot be told stands as a wildcard. A path of
   * which nothing can be told is recorded only if `evenUnknown`, since most scripts open what they are given.
   */
  access(paths: Value | undefined, details: Omit<FileAccess, "kind" | "path">, evenUnknown = false): Fact[] {
    return (paths?.texts ?? []).map((written) => {
      const isUnknown = !/[^\0/]/.test(written) && written.includes(UNKNOWN);
      const pattern = isUnknown ? UNKNOWN : written.replace(/\0+/g, "*");
      const path = this.folder && !/^[/~\0]/.test(pattern) ? `${this.folder}/${pattern}` : pattern;
      const fact = { kind: "file", path: this.context.place(path), ...details } as const;
      return (isUnknown && !evenUnknown) || written === "" ? this.fact(fact) : this.record(fact);
    });
  }

  /** What the code has put into any of these files. */
  savedIn(paths: readonly string[]): Value {
    return unionOf(paths.flatMap((path) => this.#written.get(keyOf(path)) ?? []));
  }

  hasSaved(path: string): boolean {
    return this.#written.has(keyOf(path));
  }

  /** The content of files. */
  read(paths: Value | undefined): Value {
    const reads = this.access(paths, { access: "read" });
    const content = this.savedIn(paths?.texts ?? []);
    return { texts: content.texts, sources: [...reads, ...sourcesOf(content), ...(isListed(paths) ? [LISTED] : [])] };
  }

  save(paths: Value | undefined, data: Value): void {
    for (const name of paths?.texts.map(keyOf) ?? []) {
      const earlier = this.#written.get(name);
      if (/[^\0/]/.test(name)) this.#written.set(name, earlier ? unionOf([data, earlier]) : data);
    }
  }

  /** A secret variable is recorded only where its value is shown. Using one is what it is there for. */
  show(data: Value): void {
    for (const source of sourcesOf(data)) {
      this.#printed.add(source);
      if (source.kind === "secret") this.#recorded.add(source);
    }
  }

  /** Records that text is run as code, if it was downloaded or decoded. Says whether it was. */
  runHidden(code: Value, evaluated: boolean): boolean {
    const { sources } = derivedFrom(code);
    const source = sources.find(isDownload) ?? sources.find(({ kind }) => kind === "decodes");
    if (source) this.record({ kind: "run", code: isDownload(source) ? "downloaded" : "decoded", source, evaluated });
    return source !== undefined;
  }
}
