import type { Source } from "../surface/source.ts";
import type { Draft, Language, ScannedFile, ShippedFile } from "../surface/surface.ts";
import { verbatim } from "../surface/text.ts";
import { type DataFile, readData } from "./data-file.ts";
import { isGenerated, isInstalled, isTestFile, type Layout } from "./layout.ts";
import { addCode, addPrompt } from "./markdown.ts";
import { isConfig, isMarkdown, isSkillFile, isToolList, languageOfPath, languageOfShebang } from "./places.ts";
import { isCompiled, type Reader } from "./reader.ts";
import type { RunAs } from "./run-as.ts";
import { readSkill } from "./skills.ts";
import { syntaxOf } from "./syntax/syntax.ts";
import { type Candidate, isLocalBytecode } from "./walk.ts";

export const MCP_LIBRARY =
  /@modelcontextprotocol\/(?:sdk|server)["'/]|\bfastmcp\b|\b(?:from|import) mcp\b|["']mcp(?:\[\w+\])?\s?[>=~"']/;
export const CLINE_HOOK = /(?:\.clinerules|Cline)\/hooks\/(\w+)(?:\.ps1)?$/i;
/** They quote what was scanned, which would then be reported twice. */
const OWN_RECORDS = /(?:^|\/)(?:toolfence\.(?:lock|baseline)|\.toolward[.-](?:lock|baseline))\.json$/;
/** What stands under these names is pinned apart from its skill, since tools also write there by themselves. */
const CACHE = /(?:^|\/)(?:__pycache__|\.(?:git|hg|svn|DS_Store|(?:pytest|mypy|ruff)_cache))(?:\/|$)/;
/** With no ending and no `#!` line, a shell runs a file as its own. */
const NO_ENDING = /(?:^|\/)(?!LICEN[CS]E|NOTICE|README|AUTHORS|COPYING|CHANGE)\.?[^./]+$/i;
const MAY_BE_COMPILED = /(?:^|\/)[^./]+$|\.(?:py[cod]|jar|class|node|wasm|so|dylib|dll|exe|bin|out)$/i;
/** Longer code that no extension uses is a bundle, whose findings nobody would act on. */
const LONGEST_UNUSED_CODE = 100_000;
const COMPILED = "it is compiled code, which cannot be reviewed; delete it, or ignore it if you trust it";

/** Why a file that no host loads by its own name is read. */
export interface FileReason {
  /** For a config or a document: the place that it is read as. */
  readonly place?: string | undefined;
  readonly runAs?: RunAs | undefined;
  /** Set if it is only run as a server or as the project's test. What it imports changes with the project, and is not followed. */
  readonly isProjectCode?: boolean | undefined;
}

export interface Script {
  readonly text: string;
  readonly isShell: boolean;
}

type ReadAs = Omit<ScannedFile, "source">;

/** Reads the files that no host loads by their place: scripts, references and data. Each is read by what it holds. */
export class OtherFiles {
  readonly #layout: Layout;
  readonly #reader: Reader;
  readonly #draft: Draft;
  readonly #bySkill = new Map<string, ShippedFile[]>();
  /** The paths of the files that a lock will hold. */
  readonly #pinned = new Set<string>();
  /** Each file's index in the draft, and the languages that it was read in. Another file may yet turn out to run it. */
  readonly #known = new Map<string, { index: number; languages: Set<Language> }>();

  constructor(layout: Layout, reader: Reader, draft: Draft) {
    this.#layout = layout;
    this.#reader = reader;
    this.#draft = draft;
  }

  filesOf(skill: string): ShippedFile[] {
    const files = this.#bySkill.get(skill) ?? [];
    this.#bySkill.set(skill, files);
    return files;
  }

  /** Lists a file under the skill that holds it, if one does. */
  addToSkill(candidate: Candidate): void {
    const skill = this.#layout.skillOf(candidate.path);
    if (skill === undefined || isSkillFile(candidate.place)) return;
    const path = candidate.path.slice(skill.length);
    const content = this.#reader.content(candidate);
    if (CACHE.test(path)) this.#pin(candidate);
    else if (content !== undefined) this.filesOf(skill).push({ path, content });
    this.#pinned.add(candidate.path);
  }

  /** A file that an extension ships or names must be readable. Any other is read if it can be. */
  read(candidate: Candidate, reason: FileReason | undefined): Script | undefined {
    const { path, place } = candidate;
    const used = reason !== undefined || candidate.named;
    const shipped = used || this.#layout.isShipped(candidate) || isConfig(place);
    if (!used && OWN_RECORDS.test(place)) return undefined;
    if (!shipped && !isToolList(place) && isGenerated(candidate.pathInTarget)) return undefined;
    const mayBeRun = (reason !== undefined && !reason.isProjectCode) || this.#layout.isShippedToAgent(candidate);
    const bytes = mayBeRun ? this.#bytesOf(candidate, used) : undefined;
    if (bytes && isCompiled(path, bytes)) {
      if (used || !isLocalBytecode(candidate.identity, bytes))
        this.#reader.markUnread(candidate, COMPILED, { isCompiled: true });
      this.#pin(candidate);
      return undefined;
    }
    const runAs = reason?.runAs === "program" ? undefined : reason?.runAs;
    const isCode = Boolean(runAs ?? languageOfPath(place)) || (bytes?.[0] === 0x23 && bytes[1] === 0x21);
    const source = this.#reader.text(candidate, (shipped && (isCode || isMarkdown(place))) || isToolList(place));
    if (!source) return undefined;
    const own = languageOfPath(place) ?? languageOfShebang(source.content);
    const isShell = reason?.runAs === "program" || CLINE_HOOK.test(place) || (mayBeRun && NO_ENDING.test(place));
    // One file may be valid in two languages, and be run as either.
    const languages = [runAs ?? own ?? (isShell ? "shell" : undefined), own].flatMap((language) => language ?? []);
    const isTest = !shipped && isTestFile(candidate.pathInTarget);
    const isScript = languages.length > 0 && (shipped || (!isTest && MCP_LIBRARY.test(source.content)));
    const known = this.#known.get(path) ?? {
      index: this.#add(source, candidate, shipped, isScript),
      languages: new Set(),
    };
    this.#known.set(path, known);
    if (!isScript && (isTest || source.content.length >= LONGEST_UNUSED_CODE)) return undefined;
    for (const language of new Set(languages)) {
      if (!known.languages.has(language))
        addCode(verbatim(source), language, isScript ? "script" : "unused", path, this.#draft);
      if (isScript) known.languages.add(language);
    }
    if (!isScript) return undefined;
    this.#draft.files[known.index] = { ...this.#draft.files[known.index], source, kind: "script" };
    if (mayBeRun) this.#pin(candidate);
    return { text: source.content, isShell: languages.includes("shell") };
  }

  /** Adds a file with what it holds besides code, and gives its index. */
  #add(source: Source, candidate: Candidate, shipped: boolean, isScript: boolean): number {
    const { path, place } = candidate;
    const whole = verbatim(source);
    const event = CLINE_HOOK.exec(place)?.[1];
    if (event) this.#draft.hooks.push({ kind: "command", event: { value: event, span: whole.span }, action: whole });
    const syntax = syntaxOf(place);
    const { fault, ...read }: DataFile = syntax
      ? readData(source, syntax, { ...candidate, shipped }, this.#draft)
      : this.#readDocument(source, candidate, shipped);
    if (fault && !isScript) this.#reader.markUnread(candidate, fault);
    const isReference = read.kind === "other" && shipped && this.#layout.skillOf(path) !== undefined;
    return this.#draft.files.push({ source, ...read, kind: isReference ? "reference" : read.kind }) - 1;
  }

  /** The content of a binary file that may be a program. Installed packages are full of those. */
  #bytesOf(candidate: Candidate, used: boolean): Uint8Array | undefined {
    const { path } = candidate;
    const isWorthOpening = used || this.#pinned.has(path) || MAY_BE_COMPILED.test(path);
    const content = isWorthOpening && !isInstalled(path) ? this.#reader.content(candidate) : undefined;
    return typeof content === "string" ? undefined : content;
  }

  #pin(candidate: Candidate): void {
    const content = this.#pinned.has(candidate.path) ? undefined : this.#reader.content(candidate);
    if (content !== undefined) this.#draft.runnable.push({ path: candidate.path, content });
    this.#pinned.add(candidate.path);
  }

  #readDocument(source: Source, { path, place }: Candidate, shipped: boolean): ReadAs {
    const inSkill = shipped && this.#layout.skillOf(path) !== undefined;
    const isInAgentFolder = /(?:^|\/)(?:(?:sub)?agents|commands)\//i.test(place);
    if (isMarkdown(place) && isInAgentFolder && !inSkill && /^---\s/.test(source.content)) {
      const kind = /(?:^|\/)commands\//i.test(place) ? "command" : "agent";
      return { kind: "instructions", root: readSkill(source, place, kind, [], this.#draft) };
    }
    if (isMarkdown(place) || (inSkill && /\.txt$/i.test(place))) {
      addPrompt({ ...verbatim(source), role: inSkill ? "reference" : "document", subject: path }, this.#draft);
    }
    return { kind: "other" };
  }
}
